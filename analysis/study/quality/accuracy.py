"""Gaze against known targets: the host's validations, our own checks, and each trial's drift."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazebias.sessions.session import Session
from gazebias.sessions.settings.rig import Eye
from gazebias.sessions.storage.records import Calibration, Episode, Pause, SegmentStart

VALIDATION = "validation"
# The action of a pause in which the operator chose to repeat a gaze check that had failed.
REPEAT_CHECK = "repeat the check"


class Check(NamedTuple):
    kind: str  # validation, before, drift or after
    after_trial: int
    mean_error_deg: float  # NaN if gaze was not seen
    worst_error_deg: float
    # Whether it speaks for some trial, as it does unless it or the calibration was redone.
    stands: bool = True


def followed_eyes(session: Session) -> set[Eye]:
    """The operator may have chosen another eye on the host than the one in rig.yaml."""
    return {episode.recording.eye for episode in session.all(Episode) if episode.recording.eye}


def accuracy_checks(session: Session) -> list[Check]:
    """In the order in which they were made, for the eye that the task follows."""
    checks: list[Check] = []
    trial = since_trial = 0
    is_repeat = False
    eyes = followed_eyes(session) or {session.info.rig.tracker.eye}
    for record in session.records:
        is_ours = isinstance(record, Calibration) and record.eye in (None, *eyes)
        if is_ours or isinstance(record, SegmentStart):
            is_repeat = False
            # A check between two blocks still tells of the trials that came before it.
            checks[since_trial:] = [
                check._replace(stands=check.stands and check.kind in ("drift", "after"))
                for check in checks[since_trial:]
            ]
        if is_ours and isinstance(record, Calibration) and record.kind == VALIDATION:
            mean_deg, worst_deg = np.array([record.mean_error_deg, record.max_error_deg], float)
            checks.append(Check(VALIDATION, trial, mean_deg, worst_deg))
        elif isinstance(record, Episode) and record.kind != "gaze_check":
            trial, since_trial = record.plan.get("trial", trial), len(checks)
        elif isinstance(record, Pause) and record.action == REPEAT_CHECK:
            is_repeat = True
        elif isinstance(record, Episode) and record.result:
            if is_repeat:
                checks[-1] = checks[-1]._replace(stands=False)
            is_repeat = False
            checks.append(Check(record.plan["purpose"], trial, *_errors_deg(record.result)))
    return checks


def trial_drifts(session: Session) -> pd.DataFrame:
    """How far gaze lay from the fixation mark just before each trial's stimuli."""
    rows = [
        (episode.plan["trial"], episode.measures["drift_deg"])
        for episode in session.episodes(session.info.task)
        # Where the operator waived the fixation, gaze may have been anywhere.
        if episode.measures.get("drift_deg") is not None and episode.plan.get("gaze_gated", True)
    ]
    return pd.DataFrame(rows, columns=["trial", "drift_deg"]).astype({"drift_deg": float})


def _errors_deg(result: dict[str, Any]) -> tuple[float, float]:
    if result["mean_error_deg"] is None:
        return np.nan, np.nan
    return result["mean_error_deg"], max(each["error_deg"] or 0 for each in result["targets"])
