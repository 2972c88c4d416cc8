"""Whether a calibration is good enough for the task."""

from collections.abc import Sequence

from gazebias.sessions.records import Calibration, SessionInfo

REDO = "Press C to calibrate again, or Enter to accept it."


def validation_problem(attempts: Sequence[Calibration], info: SessionInfo) -> str | None:
    """Judges the last attempt for the eye that the task follows."""
    ours = [attempt for attempt in attempts if attempt.eye in (None, info.rig.tracker.eye)]
    last = ours[-1] if ours else None
    if last is None or last.kind != "validation" or last.mean_error_deg is None:
        return f"The calibration was not validated, so its error is unknown. {REDO}"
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
