"""Write quality.html: one page about a session, which the operator reads before the person leaves.

It gives a verdict, the pay, what is amiss, and the measures behind that. Every run ends by writing
it, so it loads no plotting library. Its template is `analysis/report/quality.html`.
"""

import math
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.report.pages import BANNERS, render
from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.quality.advice import find_problems, verdict_of
from gazebias.analysis.study.quality.measures import MOUSE_NOTE, measure_quality
from gazebias.analysis.study.quality.records import PageLines, Quality
from gazebias.analysis.study.survey import GazeSurvey, survey_gaze
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.cohort.payment import Pay, pay_for
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import FORMAT_VERSION, write_text
from gazebias.sessions.storage.records import Episode, Note, Stop

QUALITY_FILE = "quality.html"
NOT_MEASURED = "not measured"
# The drift chart reaches this far above its highest point or line.
CHART_HEADROOM = 1.15


class PlacedNote(NamedTuple):
    """An operator's note, with the time and the point in the session at which it was saved."""

    when: str
    text: str


class DriftChart(NamedTuple):
    """Each trial's drift and the task's limit, placed in percent across and down the chart."""

    points: list[tuple[float, float]]
    limit_down: float
    limit_deg: str
    last_trial: int


def write_quality_page(session: Session, survey: GazeSurvey | None = None) -> Path:
    """Write the page in the session's folder. A `survey` saves reading the samples again."""
    session, info = with_measures(session), session.info
    quality = measure_quality(session, survey or survey_gaze(session))
    problems, pay = find_problems(session, quality), pay_for(session)
    banner, gaze_lines = BANNERS[info.source], _sample_lines(quality)
    if info.tracker == "mouse":
        banner += f" {MOUSE_NOTE}"
    elif not info.has_gaze:
        gaze_lines = {"Tracker": "none, so gaze was not recorded"}
    else:
        gaze_lines = _eye_lines(quality) | gaze_lines
    page = render(
        "quality.html",
        title=f"Quality: {session.label}",
        format_version=FORMAT_VERSION,
        banner=banner,
        verdict=verdict_of(problems),
        problems=problems,
        pay=pay.in_words(pay.total),
        parts_of_pay=_parts_of_pay(session, pay),
        notes=_notes(session),
        groups={
            "Trials": _trial_lines(session, quality),
            "Gaze": gaze_lines,
            "Screen": _screen_lines(session, quality),
            "Loss by phase (invalid, missing)": {
                row.phase: f"{row.invalid_share:.1%}, {row.missing_share:.1%}"
                for row in quality.loss.itertuples()
            },
        },
        drift=_drift_chart(quality.drifts, info.study.of_task(info.task).gaze_error_limit_deg),
    )
    write_text(session.folder / QUALITY_FILE, page)
    return session.folder / QUALITY_FILE


def _parts_of_pay(session: Session, pay: Pay) -> str:
    if not ANALYSED_TASKS[session.info.task].quality.has_bonus:
        return "the fee"
    settings = pay.settings
    return (
        f"the fee of {settings.currency} {settings.fee_per_visit} and {pay.rewards} rewards at "
        f"{settings.currency} {settings.pay_per_reward}"
    )


def _notes(session: Session) -> list[PlacedNote]:
    """Return the operator's notes. They may name a person, so no `Quality` or report holds them."""
    notes, place = [], "before the trials"
    for record in session.records:
        if isinstance(record, Episode) and "trial" in record.plan:
            place = f"at trial {record.plan['trial']}"
        elif isinstance(record, Stop) and record.finished:
            place = "after the trials"
        elif isinstance(record, Note):
            notes.append(PlacedNote(f"{record.at:%H:%M}, {place}", record.text))
    return notes


def _trial_lines(session: Session, quality: Quality) -> PageLines:
    summary = quality.summary
    return {
        "Main trials completed": f"{summary['trials']} of {summary['planned_trials']}",
        **ANALYSED_TASKS[session.info.task].quality.trial_lines(session, quality),
        "Rounds of the comprehension check": str(summary["comprehension_rounds"]),
        "Pauses": f"{summary['pauses']} ({summary['paused_s']:.0f} s)",
        "Resumes": f"{summary['resumes']} ({summary['gap_s']:.0f} s)",
    }


def _eye_lines(quality: Quality) -> PageLines:
    summary = quality.summary
    noise_deg = summary["precision_rms_deg"], summary["precision_sd_deg"]
    return {
        "Worst accepted validation": _if_measured("{:.2f}°", summary["validation_deg"]),
        "Accuracy before the task": _if_measured("{:.2f}°", summary["accuracy_before_deg"]),
        "Accuracy after the task": _if_measured("{:.2f}°", summary["accuracy_after_deg"]),
        "Median drift": _if_measured("{:.2f}°", summary["drift_deg"]),
        "Precision": _if_measured("{:.3f}° RMS, {:.3f}° SD", *noise_deg),
    }


def _sample_lines(quality: Quality) -> PageLines:
    summary = quality.summary
    shares = summary["invalid_share"], summary["missing_share"]
    rates_hz = summary["real_rate_hz"], summary["set_rate_hz"]
    return {
        "Samples lost": _if_measured("{:.1%} invalid, {:.1%} missing", *shares),
        "Real sampling rate": _if_measured("{:.1f} of {:g} Hz", *rates_hz),
    }


def _screen_lines(session: Session, quality: Quality) -> PageLines:
    summary = quality.summary
    lines = {"Dropped frames": f"{summary['dropped_frames']} in {summary['flips']} changes"}
    if summary["unfocused_trials"]:
        lines["Trials without the window's focus"] = str(summary["unfocused_trials"])
    lines |= ANALYSED_TASKS[session.info.task].quality.screen_lines(session, quality)
    for row in quality.durations.itertuples():
        label = f"{row.phase.capitalize()} ({row.intended_ms:g} ms)"
        lines[label] = f"{row.shortest_ms:.0f} to {row.longest_ms:.0f} ms"
    return lines


def _if_measured(layout: str, *values: float) -> str:
    return NOT_MEASURED if any(map(math.isnan, values)) else layout.format(*values)


def _drift_chart(drifts: pd.DataFrame, limit_deg: float) -> DriftChart | None:
    if drifts.empty:
        return None
    last_trial = drifts["trial"].max()
    top_deg = CHART_HEADROOM * max(limit_deg, drifts["drift_deg"].max())
    across = 100 * drifts["trial"] / (last_trial + 1)
    down = 100 - 100 * drifts["drift_deg"] / top_deg
    return DriftChart(
        points=list(zip(across.round(1), down.round(1), strict=True)),
        limit_down=round(100 - 100 * limit_deg / top_deg, 1),
        limit_deg=f"{limit_deg:g}",
        last_trial=last_trial,
    )
