"""Take every measure of one session's quality. What could not be measured is NaN.

Accuracy and timing come from the journal. Precision and loss come from the samples, through the
`GazeSurvey`. A *flip* is a change of the display, and an *episode* is one stretch of recording.
"""

import math
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.gaze.quality import Loss, pooled_loss
from gazebias.analysis.measures import timed_episodes
from gazebias.analysis.study.quality.accuracy import (
    VALIDATION,
    AccuracyCheck,
    accuracy_checks,
    trial_drifts,
)
from gazebias.analysis.study.quality.records import Quality, Summary, TimedPhase, main_results
from gazebias.analysis.study.survey import GazeSurvey, set_rate_hz
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import Comprehension, Episode, Pause, SegmentStart

MOUSE_NOTE = (
    "With a mouse, accuracy, precision, drift and the share of display changes made in flight "
    "have no meaning, so they are left out."
)
# A flip's time stamp is good to about this much.
STAMP_TOLERANCE_MS = 1.0


def measure_quality(session: Session, survey: GazeSurvey) -> Quality:
    """Measure a session whose trials have their measures, as `with_measures` gives them."""
    has_eye = session.info.tracker != "mouse"
    checks = accuracy_checks(session)
    drifts = trial_drifts(session) if has_eye else trial_drifts(session).head(0)
    interruptions = _interruptions(session)
    summary = {
        **_trial_counts(session),
        **_accuracy(checks, drifts["drift_deg"]),
        "precision_rms_deg": survey.precision.rms_deg if has_eye else math.nan,
        "precision_sd_deg": survey.precision.sd_deg if has_eye else math.nan,
        **_loss(session, survey),
        **_timing(session),
        **_course(session, interruptions),
    }
    task_tables: dict[str, pd.DataFrame] = {}
    for task in ANALYSED_TASKS.values():
        findings = task.quality.measure(session)
        summary |= findings.summary
        task_tables |= findings.tables
    abort_reasons = Counter(map(str, main_results(session, "abort_reason")))
    loss_rows = [(phase, *loss) for phase, loss in survey.loss_by_phase.items()]
    return Quality(
        summary=summary,
        abort_reasons=dict(abort_reasons.most_common()),
        checks=checks,
        drifts=drifts,
        loss=pd.DataFrame(loss_rows, columns=["phase", *Loss._fields]),
        durations=_phase_durations(session),
        interruptions=interruptions,
        task_tables=task_tables,
    )


def _trial_counts(session: Session) -> Summary:
    info = session.info
    return {
        "finished": session.is_finished,
        "trials": len(ANALYSED_TASKS[info.task].quality.answers(session)),
        "planned_trials": info.study.of_task(info.task).planned_trials,
        "aborted_trials": main_results(session, "aborted").count(1),
    }


def _accuracy(checks: list[AccuracyCheck], drifts_deg: pd.Series) -> Summary:
    def errors_deg(kind: str) -> list[float]:
        standing = [check for check in checks if check.kind == kind and check.stands]
        return [check.mean_error_deg for check in standing] or [math.nan]

    before_deg, after_deg = errors_deg("before")[0], errors_deg("after")[-1]
    return {
        # Unlike Python's, this maximum passes over NaN.
        "validation_deg": pd.Series(errors_deg(VALIDATION)).max(),
        "accuracy_before_deg": before_deg,
        "accuracy_after_deg": after_deg,
        "accuracy_change_deg": after_deg - before_deg,
        "drift_deg": drifts_deg.median(),
    }


def _loss(session: Session, survey: GazeSurvey) -> Summary:
    loss = pooled_loss(survey.loss_by_phase.values())
    return {
        "invalid_share": loss.invalid_share,
        "missing_share": loss.missing_share,
        "real_rate_hz": loss.real_rate_hz,
        "set_rate_hz": set_rate_hz(session),
        "unread_sample_files": len(survey.unread_episodes),
    }


def _timing(session: Session) -> Summary:
    missed = _missed_refreshes(session)
    trials = session.episodes(session.info.task)
    return {
        "flips": len(missed),
        "late_flips": int((missed > 0).sum()),
        "dropped_frames": int(missed.sum()),
        "unfocused_trials": sum(trial.had_focus is False for trial in trials),
    }


def _missed_refreshes(session: Session) -> NDArray[np.int_]:
    """Count, for each flip of the session, the refreshes of the screen that it missed.

    A flip is due give or take half a frame, so the count is
    ceil((flip - due - tolerance) / frame - 1/2), or 0 if that is negative.
    """
    frames_late = [
        (flip.flip_ms - flip.due_ms - STAMP_TOLERANCE_MS) / frame_ms
        for episode, frame_ms in timed_episodes(session)
        for flip in episode.flips
    ]
    return np.ceil(np.array(frames_late) - 0.5).clip(0).astype(int)


def _phase_durations(session: Session) -> pd.DataFrame:
    """Return a row for each phase and set length, with the lengths that the phase really had.

    The trials of a jittered phase share one row, in which the error of each is added to the mean
    of their set lengths.
    """
    task = session.info.task
    real_ms: dict[tuple[str, float], list[float]] = defaultdict(list)
    jittered: dict[str, list[TimedPhase]] = defaultdict(list)
    for episode in session.episodes(task):
        study = session.info.study.under(task, episode.plan.get("condition"))
        drawn_ms = episode.plan.get("intervals_ms", {}).values()
        for phase in ANALYSED_TASKS[task].quality.timed_phases(episode, study):
            if phase.intended_ms in drawn_ms:
                jittered[phase.name].append(phase)
            else:
                real_ms[phase.name, phase.intended_ms].append(phase.real_ms)
    for name, phases in jittered.items():
        mean_ms = float(round(np.mean([phase.intended_ms for phase in phases])))
        real_ms[f"{name} (jittered, around its mean)", mean_ms] = [
            mean_ms + phase.real_ms - phase.intended_ms for phase in phases
        ]
    rows = [
        (name, intended_ms, len(lengths_ms), np.mean(lengths_ms), min(lengths_ms), max(lengths_ms))
        for (name, intended_ms), lengths_ms in real_ms.items()
    ]
    columns = ["phase", "intended_ms", "count", "mean_ms", "shortest_ms", "longest_ms"]
    return pd.DataFrame(rows, columns=columns)


def _course(session: Session, interruptions: pd.DataFrame) -> Summary:
    """Count the pauses, the resumes and the rounds of the comprehension check."""
    pauses_s = interruptions.loc[interruptions["kind"] == "pause", "duration_s"]
    gaps_s = interruptions.loc[interruptions["kind"] == "gap", "duration_s"]
    rounds_passed = [all(check.correct) for check in session.all(Comprehension)]
    return {
        "pauses": len(pauses_s),
        "paused_s": float(pauses_s.sum()),
        "resumes": len(gaps_s),
        "gap_s": float(gaps_s.sum()),
        "comprehension_rounds": len(rounds_passed),
        "comprehension_passed": any(rounds_passed) if rounds_passed else math.nan,
    }


def _interruptions(session: Session) -> pd.DataFrame:
    rows, last_trial = [], 0
    for record in session.records:
        if isinstance(record, Pause):
            rows.append(("pause", last_trial, record.duration_s, record.cause))
        elif isinstance(record, SegmentStart) and record.gap_s is not None:
            rows.append(("gap", last_trial, record.gap_s, "The session was resumed."))
        elif isinstance(record, Episode):
            last_trial = record.plan.get("trial", last_trial)
    return pd.DataFrame(rows, columns=["kind", "at_trial", "duration_s", "cause"])
