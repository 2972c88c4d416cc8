"""Judge whether a tracker's calibration is good enough for the task.

In a tracker's set-up the operator makes any number of *attempts*. Each is a calibration, or a
validation that measures the calibration's error in degrees. The last attempt is the one that
stands. The `SessionController` pauses if it failed or is over the task's limits.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gazebias.sessions.settings.rig import TrackerSettings
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.records import Calibration, SessionInfo

REDO = "Calibrate again, or continue to accept it."


class ErrorLimits(NamedTuple):
    """How far gaze may be from the dots of a validation or a gaze check."""

    mean_deg: float
    worst_deg: float


def error_limits(study: Study, task: Task) -> ErrorLimits:
    """Look up a task's limits, which each task's settings declare with their own defaults."""
    settings = getattr(study, task)
    return ErrorLimits(settings.gaze_error_limit_deg, settings.worst_gaze_error_limit_deg)


def last_attempt(attempts: Sequence[Calibration], tracker: TrackerSettings) -> Calibration | None:
    """Return the last attempt for the eye that the task follows, or None if there was none.

    With both eyes tracked, each attempt is reported twice. If the operator changed eyes on the
    tracker, the other eye's attempt is the one that counts.
    """
    last_round = attempts[-2:] if tracker.binocular else attempts[-1:]
    ours = [attempt for attempt in last_round if attempt.eye in (None, tracker.eye)]
    candidates = ours or last_round
    return candidates[-1] if candidates else None


def is_measured(attempts: Sequence[Calibration], tracker: TrackerSettings) -> bool:
    """Say whether the tracker gave the error of the calibration that now stands."""
    last = last_attempt(attempts, tracker)
    return last is not None and last.mean_error_deg is not None


def validation_problem(attempts: Sequence[Calibration], info: SessionInfo) -> str | None:
    """Tell the operator what is wrong with the last attempt, or return None if nothing is.

    It is None too if the tracker gave no error. Our own gaze check then takes its place.
    """
    last = last_attempt(attempts, info.rig.tracker)
    if last and not last.succeeded:
        return f"The last {last.kind} failed or was broken off. {REDO}"
    if last is None or last.mean_error_deg is None:
        return None
    worst_deg = last.max_error_deg or last.mean_error_deg
    excess = excess_error("The validation", last.mean_error_deg, worst_deg, info)
    return f"{excess} {REDO}" if excess else None


def excess_error(subject: str, mean_deg: float, worst_deg: float, info: SessionInfo) -> str | None:
    """Say that `subject` is off by more than the task allows. Return None if it is not."""
    limits = error_limits(info.study, info.task)
    if mean_deg <= limits.mean_deg and worst_deg <= limits.worst_deg:
        return None
    return (
        f"{subject} is off by {mean_deg:.2f} degrees on average and {worst_deg:.2f} at worst; this "
        f"task allows {limits.mean_deg:g} and {limits.worst_deg:g}."
    )
