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


def validation_problem(attempts: Sequence[Calibration], info: SessionInfo) -> str | None:
    last = last_attempt(attempts, info.rig.tracker)
    if last is None or last.kind != "validation" or not last.succeeded:
        return f"The calibration was not validated, so its error is unknown. {REDO}"
    if last.mean_error_deg is None:
        return f"The tracker did not pass on the validation's error: read it on the host. {REDO}"
    limits = getattr(info.study, info.task)
    worst_deg = last.max_error_deg or last.mean_error_deg
    if (
        last.mean_error_deg <= limits.gaze_error_limit_deg
        and worst_deg <= limits.worst_gaze_error_limit_deg
    ):
        return None
    return (
        f"The validation's error is {last.mean_error_deg:.2f} degrees on average and "
        f"{worst_deg:.2f} at worst; this task allows {limits.gaze_error_limit_deg:g} and "
        f"{limits.worst_gaze_error_limit_deg:g}. {REDO}"
    )
