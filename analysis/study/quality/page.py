"""quality.html: one page that the operator reads before the participant leaves."""

import math
from pathlib import Path

import pandas as pd

from gazebias.analysis.report.pages import BANNERS, render
from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.quality.advice import find_problems, verdict_of
from gazebias.analysis.study.quality.measures import MOUSE_NOTE, Quality, measure_quality
from gazebias.analysis.study.survey import GazeSurvey, survey_gaze
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import FORMAT_VERSION, write_text
from gazebias.sessions.storage.records import Episode, FoveaTest, Note, Stop

QUALITY_FILE = "quality.html"
NOT_MEASURED = "not measured"
Lines = dict[str, str]


def write_quality_page(session: Session, survey: GazeSurvey | None = None) -> Path:
    """Give the `survey` that the session's tables were made from, to read the samples once."""
    session = with_measures(session)
    quality = measure_quality(session, survey or survey_gaze(session))
    problems, info = find_problems(session, quality), session.info
    is_mouse = info.tracker == "mouse"
    page = render(
        "quality.html",
        title=f"Quality: {session.label}",
        format_version=FORMAT_VERSION,
        banner=BANNERS[info.source] + (f" {MOUSE_NOTE}" if is_mouse else ""),
        verdict=verdict_of(problems),
        problems=problems,
        pay=_pay(session),
        notes=_notes(session),
        groups={
            "Trials": _trial_lines(session, quality),
            "Gaze": ({} if is_mouse else _eye_lines(quality)) | _sample_lines(quality),
            "Screen": _screen_lines(session, quality),
            "Loss by phase (invalid, missing)": {
                row.phase: f"{row.invalid_share:.1%}, {row.missing_share:.1%}"
                for row in quality.loss.itertuples()
            },
        },
        drift=_drift_chart(quality.drifts, getattr(info.study, info.task).gaze_error_limit_deg),
    )
    write_text(session.folder / QUALITY_FILE, page)
    return session.folder / QUALITY_FILE


def _pay(session: Session) -> tuple[str, str]:
    pay = pay_for(session)
    currency = pay.settings.currency
    parts = "the fee"
    if session.info.task == "bandit":
        parts += f" of {currency} {pay.settings.fee_per_visit}"
        parts += f" and {pay.rewards} rewards at {currency} {pay.settings.pay_per_reward}"
    return pay.in_words(pay.total), parts


def _notes(session: Session) -> list[tuple[str, str]]:
    """When each was saved, and its text. They may name a person, so no `Quality` holds them."""
    notes, place = [], "before the trials"
    for record in session.records:
        if isinstance(record, Episode) and "trial" in record.plan:
            place = f"at trial {record.plan['trial']}"
        elif isinstance(record, Stop) and record.finished:
            place = "after the trials"
        elif isinstance(record, Note):
            notes.append((f"{record.at:%H:%M}, {place}", record.text))
    return notes


def _trial_lines(session: Session, quality: Quality) -> Lines:
    summary = quality.summary
    lines = {"Main trials completed": f"{summary['trials']} of {summary['planned_trials']}"}
    if session.info.task == "bandit":
        lines["Without gaze"] = str(summary["gaze_lost_trials"])
    else:
        reasons = ", ".join(f"{why} {count}" for why, count in quality.abort_reasons.items())
        lines["Aborted"] = reasons.replace("_", " ") or "0"
    if rounds := session.all(FoveaTest):
        scores = (f"{each.correct} of {each.answered}" for each in rounds)
        lines["Right in the test at the fovea"] = ", then ".join(scores)
    return lines | {
        "Rounds of the comprehension check": str(summary["comprehension_rounds"]),
        "Pauses": f"{summary['pauses']} ({summary['paused_s']:.0f} s)",
        "Resumes": f"{summary['resumes']} ({summary['gap_s']:.0f} s)",
    }


def _eye_lines(quality: Quality) -> Lines:
    names = {
        "Worst accepted validation": "validation_deg",
        "Accuracy before the task": "accuracy_before_deg",
        "Accuracy after the task": "accuracy_after_deg",
        "Median drift": "drift_deg",
    }
    lines = {label: _shown("{:.2f}°", quality.summary[name]) for label, name in names.items()}
    noise_deg = quality.summary["precision_rms_deg"], quality.summary["precision_sd_deg"]
    return lines | {"Precision": _shown("{:.3f}° RMS, {:.3f}° SD", *noise_deg)}


def _sample_lines(quality: Quality) -> Lines:
    summary = quality.summary
    shares = summary["invalid_share"], summary["missing_share"]
    rates_hz = summary["real_rate_hz"], summary["set_rate_hz"]
    return {
        "Samples lost": _shown("{:.1%} invalid, {:.1%} missing", *shares),
        "Real sampling rate": _shown("{:.1f} of {:g} Hz", *rates_hz),
    }


def _screen_lines(session: Session, quality: Quality) -> Lines:
    summary = quality.summary
    lines = {"Dropped frames": f"{summary['dropped_frames']} in {summary['flips']} changes"}
    if summary["unfocused_trials"]:
        lines["Trials without the window's focus"] = str(summary["unfocused_trials"])
    if summary["landed_saccades"]:
        in_flight = f"{summary['in_flight_share']:.1%} of {summary['landed_saccades']}"
        is_lag_known = session.info.rig.screen.lag_ms is not None
        lines["Changed in flight"] = in_flight + ("" if is_lag_known else " (lag not measured)")
        lines["Median time to spare"] = f"{summary['median_spare_ms']:.1f} ms"
    for row in quality.durations.itertuples():
        label = f"{row.phase.capitalize()} ({row.intended_ms:g} ms)"
        lines[label] = f"{row.shortest_ms:.0f} to {row.longest_ms:.0f} ms"
    return lines


def _shown(layout: str, *values: float) -> str:
    return NOT_MEASURED if any(map(math.isnan, values)) else layout.format(*values)


def _drift_chart(drifts: pd.DataFrame, limit_deg: float) -> dict[str, object] | None:
    """Places as percentages across and down the chart."""
    if drifts.empty:
        return None
    last, top_deg = drifts["trial"].max(), 1.15 * max(limit_deg, drifts["drift_deg"].max())
    across, down = 100 * drifts["trial"] / (last + 1), 100 - 100 * drifts["drift_deg"] / top_deg
    return {
        "points": list(zip(across.round(1), down.round(1), strict=True)),
        "limit_down": round(100 - 100 * limit_deg / top_deg, 1),
        "limit_deg": f"{limit_deg:g}",
        "last_trial": last,
    }
