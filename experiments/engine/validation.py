"""Whether a calibration is good enough for the task."""

from collections.abc import Sequence

from gazebias.sessions.settings.rig import TrackerSettings
from gazebias.sessions.storage.records import Calibration, SessionInfo

REDO = "Press C to calibrate again, or Enter to accept it."


def last_attempt(attempts: Sequence[Calibration], tracker: TrackerSettings) -> Calibration | None:
    """For the eye that the task follows, which is the other one if the operator changed eyes."""
    last_round = attempts[-2:] if tracker.binocular else attempts[-1:]
    ours = [attempt for attempt in last_round if attempt.eye in (None, tracker.eye)]
    return next(reversed(ours or last_round), None)


def is_measured(attempts: Sequence[Calibration], tracker: TrackerSettings) -> bool:
    """Whether the tracker gave the error of the calibration that now stands."""
    last = last_attempt(attempts, tracker)
    return last is not None and last.mean_error_deg is not None


def validation_problem(attempts: Sequence[Calibration], info: SessionInfo) -> str | None:
    """None too if the tracker does not say: our own gaze check then takes its place."""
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
    task = getattr(info.study, info.task)
    if mean_deg <= task.gaze_error_limit_deg and worst_deg <= task.worst_gaze_error_limit_deg:
        return None
    return (
        f"{subject} is off by {mean_deg:.2f} degrees on average and {worst_deg:.2f} at worst; this "
        f"task allows {task.gaze_error_limit_deg:g} and {task.worst_gaze_error_limit_deg:g}."
    )
