"""Every quality measure of one session. What could not be measured is NaN."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gazebias.analysis.gaze.quality import Loss, pooled_loss
from gazebias.analysis.study.quality.accuracy import (
    VALIDATION,
    Check,
    accuracy_checks,
    trial_drifts,
)
from gazebias.analysis.study.quality.timing import frames_late, phase_durations, saccade_timing
from gazebias.analysis.study.survey import GazeSurvey, set_rate_hz
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Choice, Comprehension, FoveaTest, Pause, SegmentStart

MOUSE_NOTE = (
    "With a mouse, accuracy, precision, drift and the share of display changes made in flight "
    "have no meaning, so they are left out."
)


@dataclass(frozen=True)
class Quality:
    summary: dict[str, Any]  # one value for each measure
    abort_reasons: dict[str, int]
    checks: list[Check]
    drifts: pd.DataFrame
    loss: pd.DataFrame
    durations: pd.DataFrame
    saccades: pd.DataFrame
    interruptions: pd.DataFrame


def measure_quality(session: Session, survey: GazeSurvey) -> Quality:
    """`session` must have its measures, as `with_measures` gives them."""
    has_eye = session.info.tracker != "mouse"
    checks, saccades = accuracy_checks(session), saccade_timing(session)
    drifts = trial_drifts(session)[: None if has_eye else 0]
    interruptions = _interruptions(session)
    summary = {
        **_trial_counts(session),
        **_accuracy(checks, drifts["drift_deg"]),
        "precision_rms_deg": survey.precision.rms_deg if has_eye else math.nan,
        "precision_sd_deg": survey.precision.sd_deg if has_eye else math.nan,
        **_loss(session, survey),
        **_timing(session, saccades),
        **_course(session, interruptions),
        **_fovea_test(session),
    }
    reasons = Counter(_main_results(session, "abort_reason"))
    loss = pd.DataFrame(
        [(phase, *lost) for phase, lost in survey.loss_by_phase.items()],
        columns=["phase", *Loss._fields],
    )
    return Quality(
        summary,
        dict(reasons.most_common()),
        checks,
        drifts,
        loss,
        phase_durations(session),
        saccades,
        interruptions,
    )


def main_answers(session: Session) -> list[Any]:
    """The choice in each main trial that is over: None if its deadline was missed."""
    if session.info.task == "saccade":
        return _main_results(session, "choice")
    sides = {choice.trial: choice.side for choice in session.all(Choice)}
    return [sides[p.trial] for p in session.info.schedule if p.trial in sides and not p.practice]


def _main_results(session: Session, name: str) -> list[Any]:
    return [
        episode.result[name]
        for episode in session.episodes(session.info.task)
        if episode.result and name in episode.result and not episode.plan["practice"]
    ]


def _trial_counts(session: Session) -> dict[str, Any]:
    study, trials = session.info.study, len(main_answers(session))
    is_bandit = session.info.task == "bandit"
    with_gaze = {
        episode.plan["trial"]
        for episode in session.episodes("bandit")
        if episode.measures.get("left_dwell") is not None and not episode.plan["practice"]
    }
    answered = sum(answer is not None for answer in main_answers(session))
    return {
        "finished": session.is_finished,
        "trials": trials,
        "planned_trials": study.of_task(session.info.task).planned_trials,
        "aborted_trials": sum(_main_results(session, "aborted")),
        "gaze_lost_trials": answered - len(with_gaze) if is_bandit else math.nan,
    }


def _accuracy(checks: list[Check], drifts_deg: pd.Series) -> dict[str, float]:
    def errors_deg(kind: str) -> list[float]:
        return [c.mean_error_deg for c in checks if c.kind == kind and c.stands] or [math.nan]

    before_deg, after_deg = errors_deg("before")[0], errors_deg("after")[-1]
    return {
        "validation_deg": pd.Series(errors_deg(VALIDATION)).max(),
        "accuracy_before_deg": before_deg,
        "accuracy_after_deg": after_deg,
        "accuracy_change_deg": after_deg - before_deg,
        "drift_deg": drifts_deg.median(),
    }


def _loss(session: Session, survey: GazeSurvey) -> dict[str, float]:
    lost = pooled_loss(survey.loss_by_phase.values())
    return {
        "invalid_share": lost.invalid_share,
        "missing_share": lost.missing_share,
        "real_rate_hz": lost.real_rate_hz,
        "set_rate_hz": set_rate_hz(session),
        "unread_sample_files": len(survey.unread_episodes),
    }


def _timing(session: Session, saccades: pd.DataFrame) -> dict[str, float]:
    late, judged = frames_late(session), saccades.dropna(subset="in_flight")
    return {
        "flips": len(late),
        "late_flips": int((late > 0).sum()),
        "dropped_frames": int(late.sum()),
        "unfocused_trials": sum(e.had_focus is False for e in session.episodes(session.info.task)),
        "landed_saccades": len(judged),
        "in_flight_share": judged["in_flight"].astype(float).mean(),
        "median_spare_ms": judged["spare_ms"].median(),
    }


def _course(session: Session, interruptions: pd.DataFrame) -> dict[str, Any]:
    rounds = session.all(Comprehension)
    pauses_s, gaps_s = (
        interruptions.loc[interruptions["kind"] == kind, "duration_s"] for kind in ("pause", "gap")
    )
    return {
        "pauses": len(pauses_s),
        "paused_s": float(pauses_s.sum()),
        "resumes": len(gaps_s),
        "gap_s": float(gaps_s.sum()),
        "comprehension_rounds": len(rounds),
        "comprehension_passed": any(all(each.correct) for each in rounds) if rounds else None,
    }


def _fovea_test(session: Session) -> dict[str, Any]:
    """Of the last round. Only a first visit of the saccade task has any."""
    rounds = session.all(FoveaTest)
    last = rounds[-1] if rounds else None
    return {
        "fovea_test_rounds": len(rounds) or math.nan,
        "fovea_test_accuracy": last.correct / last.answered if last and last.answered else math.nan,
        "fovea_test_passed": last.passed if last else None,
    }


def _interruptions(session: Session) -> pd.DataFrame:
    rows, trial = [], 0
    for record in session.records:
        if isinstance(record, Pause):
            rows.append(("pause", trial, record.duration_s, record.cause))
        elif isinstance(record, SegmentStart) and record.gap_s is not None:
            rows.append(("gap", trial, record.gap_s, "The session was resumed."))
        trial = getattr(record, "plan", {}).get("trial", trial)
    return pd.DataFrame(rows, columns=["kind", "at_trial", "duration_s", "cause"])
