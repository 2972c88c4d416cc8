"""What is amiss with a session, and what to do about it. Advice only: it excludes nobody."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gazebias.analysis.study.quality.measures import Quality, main_answers
from gazebias.sessions.session import Session
from gazebias.sessions.storage.records import SegmentStart

USABLE, CAUTION, DOUBTFUL = "usable", "usable with cautions", "doubtful"


class Limits(NamedTuple):
    """A value above the first is a caution, and above the second a serious fault."""

    caution: float
    serious: float = math.inf


ERROR_IN_TASK_LIMITS = Limits(1, 2)
PRECISION_RMS_DEG = Limits(0.1, 0.3)
INVALID_SHARE = Limits(0.15, 0.5)
MISSING_SHARE = Limits(0.01, 0.2)
GAZE_LOST_TRIALS_SHARE = Limits(0.1, 0.5)
ABORTED_SHARE = Limits(0.3, 0.6)
LATE_FLIPS_SHARE = Limits(0.01, 0.1)
LATE_CHANGES_SHARE = Limits(0.1, 0.5)
ONE_KEY_SHARE = Limits(0.9, 0.97)
MIN_ANSWERS_FOR_ONE_KEY = 20

CHECK_NAMES = {
    "validation": "a validation that was accepted",
    "before": "the check before the task",
    "drift": "a drift check",
    "after": "the check after the task",
}
CAMERA_REMEDY = "Check the camera's focus and thresholds, and for glasses, make-up or a low lid."
ABORT_REMEDIES = {
    "blink": "Ask the participant to blink between trials.",
    "early_saccade": "Remind the participant to wait until the fixated patch vanishes.",
    "late_saccade": "Remind the participant to move as soon as the fixated patch vanishes.",
    "no_answer": "Remind the participant of the keys and of the time allowed.",
}


class Problem(NamedTuple):
    is_serious: bool
    finding: str
    remedy: str


def find_problems(session: Session, quality: Quality) -> list[Problem]:
    """The serious ones come first."""
    found = [*_completeness(session, quality), *_timing(session, quality)]
    if session.info.tracker != "mouse":
        found += [*_accuracy(session, quality), *_signal(quality)]
    found += _behaviour(session, quality)
    return sorted(found, key=lambda problem: not problem.is_serious)


def verdict_of(problems: list[Problem]) -> str:
    if any(problem.is_serious for problem in problems):
        return DOUBTFUL
    return CAUTION if problems else USABLE


def _past(limits: Limits, value: float, finding: str, remedy: str) -> Iterator[Problem]:
    if value > limits.caution:
        yield Problem(bool(value > limits.serious), finding, remedy)


def _completeness(session: Session, quality: Quality) -> Iterator[Problem]:
    summary, info = quality.summary, session.info
    done = f"{summary['trials']} of {summary['planned_trials']} main trials"
    is_empty = not summary["trials"]
    if not session.is_finished:
        command = f"gazebias run {info.task} --participant {info.participant} --visit {info.visit}"
        command += " --pilot" * (info.source == "pilot")
        finding = f"The session stopped after {done}."
        yield Problem(is_empty, finding, f"To go on: {command} --resume")
    elif summary["trials"] < summary["planned_trials"]:
        finding = f"Aborts used up the replacements, which left {done}."
        yield Problem(is_empty, finding, "Consider a further visit.")
    if names := session.unfetched_host_names():
        finding = f"The tracker's file has not been fetched ({', '.join(names)})."
        yield Problem(False, finding, "Run gazebias fetch-edf while the Host PC is on.")
    if unread := summary["unread_sample_files"]:
        finding = f"Sample files missing or damaged: {unread}. Choices and dwell are safe."
        remedy = "Restore them from the backup. Failing that, the analysis uses the EDF if it can."
        yield Problem(False, finding, remedy)


def _accuracy(session: Session, quality: Quality) -> Iterator[Problem]:
    task = getattr(session.info.study, session.info.task)
    limit_deg, point_limit_deg = task.gaze_error_limit_deg, task.worst_gaze_error_limit_deg
    remedy = "Gaze may be misplaced in some trials. Steady the head, and recalibrate sooner."
    standing = [check for check in quality.checks if check.stands]
    seen = [check for check in standing if not math.isnan(check.mean_error_deg)]
    if worst := max(seen, key=lambda check: check.mean_error_deg, default=None):
        finding = (
            f"Gaze was off by {worst.mean_error_deg:.2f}° in {CHECK_NAMES[worst.kind]}; this task "
            f"allows {limit_deg:g}°."
        )
        yield from _past(ERROR_IN_TASK_LIMITS, worst.mean_error_deg / limit_deg, finding, remedy)
    points_deg = [check.worst_error_deg for check in seen if check.kind == "validation"]
    if too_far_deg := [error_deg for error_deg in points_deg if error_deg > point_limit_deg]:
        finding = (
            f"One point of an accepted validation was off by {max(too_far_deg):.2f}°; this task "
            f"allows {point_limit_deg:g}°."
        )
        yield Problem(False, finding, "Redo a calibration that has such a point.")
    # Some hosts pass on no errors. Our own check before the trials then takes their place.
    is_host_silent = all(
        math.isnan(check.mean_error_deg) for check in quality.checks if check.kind == "validation"
    )
    is_validated = any(check.kind == "validation" for check in standing)
    if is_host_silent and any(check.kind == "before" for check in seen):
        standing, is_validated = [check for check in standing if check.kind != "validation"], True
    if unseen := [check for check in standing if check not in seen]:
        yield Problem(False, f"No error is known for {CHECK_NAMES[unseen[0].kind]}.", CAMERA_REMEDY)
    if quality.summary["trials"] and not is_validated:
        finding = "The calibration that the trials used was not validated."
        yield Problem(False, finding, "Validate after every calibration.")


def _signal(quality: Quality) -> Iterator[Problem]:
    summary = quality.summary
    rms_deg, invalid, missing = (
        summary[name] for name in ("precision_rms_deg", "invalid_share", "missing_share")
    )
    finding = f"Gaze is noisy: {rms_deg:.2f}° RMS from sample to sample."
    yield from _past(PRECISION_RMS_DEG, rms_deg, finding, CAMERA_REMEDY)
    finding = f"The eye was not seen in {invalid:.0%} of the samples."
    yield from _past(INVALID_SHARE, invalid, finding, CAMERA_REMEDY)
    finding = f"{missing:.1%} of the samples never arrived."
    remedy = "Check the link's cable and the host's sampling rate with gazebias check."
    yield from _past(MISSING_SHARE, missing, finding, remedy)
    lost, trials = summary["gaze_lost_trials"], summary["trials"]
    finding = f"Dwell is missing in {lost} of {trials} main trials. Their choices still count."
    yield from _past(GAZE_LOST_TRIALS_SHARE, lost / max(trials, 1), finding, CAMERA_REMEDY)


def _timing(session: Session, quality: Quality) -> Iterator[Problem]:
    summary = quality.summary
    remedy = "Close other programs and run gazebias check before the next participant."
    is_dry_run = session.info.source in ("mouse", "synthetic")
    if any(each.display.get("is_synced") is False for each in session.all(SegmentStart)):
        finding = "Flips were not tied to the screen's refresh, so their times are unreliable."
        yield Problem(not is_dry_run, finding, "Turn on vertical sync in the graphics driver.")
    late, flips = summary["late_flips"], summary["flips"]
    finding = f"{late} of {flips} changes of the display missed their refresh."
    limits = Limits(LATE_FLIPS_SHARE.caution) if is_dry_run else LATE_FLIPS_SHARE
    yield from _past(limits, late / max(flips, 1), finding, remedy)
    if session.info.task == "saccade" and (unfocused := summary["unfocused_trials"]):
        finding = f"The window lost the focus in {unfocused} of the trials, which can delay frames."
        yield Problem(False, finding, "Type in the terminal during breaks, not during trials.")
    late_share = 1 - summary["in_flight_share"]
    finding = f"{late_share:.0%} of the display changes came after the eye had landed."
    remedy += " The setting analysis.saccade.exclude_late_changes leaves those trials out."
    yield from _past(LATE_CHANGES_SHARE, late_share, finding, remedy)


def _behaviour(session: Session, quality: Quality) -> Iterator[Problem]:
    summary = quality.summary
    if quality.abort_reasons:
        share = summary["aborted_trials"] / (summary["aborted_trials"] + summary["trials"])
        reason = next(iter(quality.abort_reasons))
        finding = f"{share:.0%} of the main trials were aborted, most often for: {reason}."
        remedy = ABORT_REMEDIES.get(reason, "Recalibrate, and check the head's position.")
        yield from _past(ABORTED_SHARE, share, finding.replace("_", " "), remedy)
    remedy = "Ask the participant what they took the task to be, before they leave."
    if summary["comprehension_passed"] is False:
        yield Problem(False, "The comprehension check was never passed.", remedy)
    if summary["fovea_test_passed"] is False:
        finding = "The test at the fovea was not passed: this person may not see the patches."
        yield Problem(True, finding, "Unless you know another cause, use gazebias exclude.")
    answers = main_answers(session)
    if len(answers) >= MIN_ANSWERS_FOR_ONE_KEY:
        share = max(Counter(answers).values()) / len(answers)
        finding = f"{share:.0%} of the answers were given with the same key."
        yield from _past(ONE_KEY_SHARE, share, finding, f"Test both keys. {remedy}")
