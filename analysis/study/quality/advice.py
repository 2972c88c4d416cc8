"""Say what is amiss with a session and what to do about it, from its measures of quality.

The limits are rules of thumb, which docs/report.md lists. This is advice, and excludes nobody.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from gazebias.analysis.study.quality.accuracy import VALIDATION
from gazebias.analysis.study.quality.physiology import physiology_problems
from gazebias.analysis.study.quality.records import (
    CAMERA_REMEDY,
    TIMING_REMEDY,
    Limits,
    Quality,
    QualityProblem,
)
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.commands import suggest
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import SegmentStart

USABLE, CAUTION, DOUBTFUL = "usable", "usable with cautions", "doubtful"

# A check's mean error, as a multiple of the task's own limit.
RELATIVE_GAZE_ERROR = Limits(1, 2)
PRECISION_RMS_DEG = Limits(0.1, 0.3)
INVALID_SHARE = Limits(0.15, 0.5)
MISSING_SHARE = Limits(0.01, 0.2)
LATE_FLIPS_SHARE = Limits(0.01, 0.1)
ONE_KEY_SHARE = Limits(0.9, 0.97)
MIN_ANSWERS_FOR_ONE_KEY = 20

CHECK_NAMES = {
    VALIDATION: "a validation that was accepted",
    "before": "the check before the task",
    "drift": "a drift check",
    "after": "the check after the task",
}


def find_problems(session: Session, quality: Quality) -> list[QualityProblem]:
    """Return all that is amiss with a session, the serious problems first."""
    problems = [*_completeness(session, quality), *_timing(session, quality)]
    if session.info.has_eye:
        problems += [*_gaze_errors(session, quality), *_unchecked_gaze(quality), *_signal(quality)]
    problems += ANALYSED_TASKS[session.info.task].quality.problems(session, quality)
    problems += physiology_problems(session)
    problems += _understanding(session, quality)
    return sorted(problems, key=lambda problem: not problem.is_serious)


def verdict_of(problems: Sequence[QualityProblem]) -> str:
    """Sum up a session's problems as usable, usable with cautions, or doubtful."""
    if any(problem.is_serious for problem in problems):
        return DOUBTFUL
    return CAUTION if problems else USABLE


def _completeness(session: Session, quality: Quality) -> Iterator[QualityProblem]:
    summary, info = quality.summary, session.info
    done = f"{summary['trials']} of {summary['planned_trials']} main trials"
    is_empty = not summary["trials"]
    if not session.is_finished:
        words = ["run", info.task, "--participant", info.participant, "--visit", str(info.visit)]
        if info.source == "pilot":
            words.append("--pilot")
        remedy = f"To go on, run {suggest(*words, '--resume')} in the study's folder."
        yield QualityProblem(is_empty, f"The session stopped after {done}.", remedy)
    elif summary["trials"] < summary["planned_trials"]:
        finding = f"Aborts used up the replacements, which left {done}."
        yield QualityProblem(is_empty, finding, "Consider a further visit.")
    if names := session.unfetched_host_names():
        finding = f"The tracker's file has not been fetched ({', '.join(names)})."
        remedy = f"While the Host PC is on, run {suggest('fetch-edf')} in the study's folder."
        yield QualityProblem(False, finding, remedy)
    if unread := summary["unread_sample_files"]:
        finding = f"Sample files missing or damaged: {unread}. Choices and dwell are safe."
        remedy = "Restore them from the backup. Failing that, the analysis uses the EDF if it can."
        yield QualityProblem(False, finding, remedy)


def _timing(session: Session, quality: Quality) -> Iterator[QualityProblem]:
    """In a dry run nothing depends on timing, so these problems are never serious there."""
    is_dry_run = session.info.source in ("mouse", "synthetic")
    if any(segment.display.get("is_synced") is False for segment in session.all(SegmentStart)):
        finding = "Flips were not tied to the screen's refresh, so their times are unreliable."
        remedy = "Turn on vertical sync in the graphics driver."
        yield QualityProblem(not is_dry_run, finding, remedy)
    late, flips = quality.summary["late_flips"], quality.summary["flips"]
    finding = f"{late} of {flips} changes of the display missed their refresh."
    limits = Limits(LATE_FLIPS_SHARE.caution) if is_dry_run else LATE_FLIPS_SHARE
    yield from limits.problems(late / max(flips, 1), finding, TIMING_REMEDY)


def _gaze_errors(session: Session, quality: Quality) -> Iterator[QualityProblem]:
    """Hold the validations and checks that count to the task's two limits."""
    settings = session.info.study.of_task(session.info.task)
    mean_limit_deg = settings.gaze_error_limit_deg
    point_limit_deg = settings.worst_gaze_error_limit_deg
    measured = [
        check for check in quality.checks if check.stands and not math.isnan(check.mean_error_deg)
    ]
    if worst := max(measured, key=lambda check: check.mean_error_deg, default=None):
        yield from RELATIVE_GAZE_ERROR.problems(
            worst.mean_error_deg / mean_limit_deg,
            f"Gaze was off by {worst.mean_error_deg:.2f}° in {CHECK_NAMES[worst.kind]}; this task "
            f"allows {mean_limit_deg:g}°.",
            "Gaze may be misplaced in some trials. Steady the head, and recalibrate sooner.",
        )
    points_deg = [check.worst_error_deg for check in measured if check.kind == VALIDATION]
    if too_far_deg := [error_deg for error_deg in points_deg if error_deg > point_limit_deg]:
        finding = (
            f"One point of an accepted validation was off by {max(too_far_deg):.2f}°; this task "
            f"allows {point_limit_deg:g}°."
        )
        yield QualityProblem(False, finding, "Redo a calibration that has such a point.")


def _unchecked_gaze(quality: Quality) -> Iterator[QualityProblem]:
    """Find a check that gave no error, and trials whose calibration was never tested."""
    standing = [check for check in quality.checks if check.stands]
    is_validated = any(check.kind == VALIDATION for check in standing)
    # Some trackers pass on no errors. Our own check before the trials then takes their place.
    is_tracker_silent = all(
        math.isnan(check.mean_error_deg) for check in quality.checks if check.kind == VALIDATION
    )
    has_check_before = any(
        check.kind == "before" and not math.isnan(check.mean_error_deg) for check in standing
    )
    if is_tracker_silent and has_check_before:
        standing = [check for check in standing if check.kind != VALIDATION]
        is_validated = True
    if unmeasured := [check for check in standing if math.isnan(check.mean_error_deg)]:
        finding = f"No error is known for {CHECK_NAMES[unmeasured[0].kind]}."
        yield QualityProblem(False, finding, CAMERA_REMEDY)
    if quality.summary["trials"] and not is_validated:
        finding = "The calibration that the trials used was not validated."
        yield QualityProblem(False, finding, "Validate after every calibration.")


def _signal(quality: Quality) -> Iterator[QualityProblem]:
    rms_deg = quality.summary["precision_rms_deg"]
    finding = f"Gaze is noisy: {rms_deg:.2f}° RMS from sample to sample."
    yield from PRECISION_RMS_DEG.problems(rms_deg, finding, CAMERA_REMEDY)

    invalid_share = quality.summary["invalid_share"]
    finding = f"The eye was not seen in {invalid_share:.0%} of the samples."
    yield from INVALID_SHARE.problems(invalid_share, finding, CAMERA_REMEDY)

    missing_share = quality.summary["missing_share"]
    finding = f"{missing_share:.1%} of the samples never arrived."
    remedy = (
        f"Check the tracker's cable and its sampling rate with {suggest('check')}, in the "
        "study's folder."
    )
    yield from MISSING_SHARE.problems(missing_share, finding, remedy)


def _understanding(session: Session, quality: Quality) -> Iterator[QualityProblem]:
    """Find signs that the participant did not understand the task."""
    remedy = "Ask the participant what they took the task to be, before they leave."
    if quality.summary["comprehension_rounds"] and not quality.summary["comprehension_passed"]:
        yield QualityProblem(False, "The comprehension check was never passed.", remedy)
    answers = ANALYSED_TASKS[session.info.task].quality.answers(session)
    if len(answers) >= MIN_ANSWERS_FOR_ONE_KEY:
        share = max(Counter(answers).values()) / len(answers)
        finding = f"{share:.0%} of the answers were given with the same key."
        yield from ONE_KEY_SHARE.problems(share, finding, f"Test both keys. {remedy}")
