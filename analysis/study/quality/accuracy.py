"""How far a session's gaze lay from known targets, from what its journal holds.

There are three sources. A *validation* is the tracker's own test of a calibration. A *gaze check*
is ours, made before the task, after it, or between blocks (where it is called a drift check). And
each trial's *drift* is the distance of gaze from the fixation mark just before its stimuli.
"""

import math
from typing import NamedTuple

import pandas as pd

from gazebias.sessions.session import Session
from gazebias.sessions.settings.rig import Eye
from gazebias.sessions.storage.records import Calibration, Episode, Pause, SegmentStart

VALIDATION = "validation"
# The action of a pause in which the operator chose to repeat a gaze check that had failed.
REPEAT_CHECK = "repeat the check"
# Checks of these kinds tell of the trials before them, so a new calibration does not undo them.
LOOKING_BACK = ("drift", "after")


class AccuracyCheck(NamedTuple):
    """One validation or gaze check. Its errors are NaN if gaze was not seen."""

    # validation, before, drift or after.
    kind: str
    # The last trial before it, or 0.
    after_trial: int
    mean_error_deg: float
    worst_error_deg: float
    # Whether it speaks for some trial, as it does unless it or the calibration was redone first.
    stands: bool = True


def followed_eyes(session: Session) -> set[Eye]:
    """Return the eyes that the task followed. The operator may have overruled rig.yaml's choice."""
    return {episode.recording.eye for episode in session.all(Episode) if episode.recording.eye}


def accuracy_checks(session: Session) -> list[AccuracyCheck]:
    """Return the validations of the followed eye and the gaze checks, in the order of play."""
    eyes = followed_eyes(session) or {session.info.rig.tracker.eye}
    checks: list[AccuracyCheck] = []
    last_trial = 0
    # The checks from this index on have not yet been followed by a trial.
    first_unused = 0
    is_repeat = False
    for record in session.records:
        is_calibration = isinstance(record, Calibration) and record.eye in (None, *eyes)
        if is_calibration or isinstance(record, SegmentStart):
            is_repeat = False
            for index in range(first_unused, len(checks)):
                if checks[index].kind not in LOOKING_BACK:
                    checks[index] = checks[index]._replace(stands=False)
        if isinstance(record, Calibration) and is_calibration and record.kind == VALIDATION:
            errors_deg = _or_nan(record.mean_error_deg), _or_nan(record.max_error_deg)
            checks.append(AccuracyCheck(VALIDATION, last_trial, *errors_deg))
        elif isinstance(record, Pause) and record.action == REPEAT_CHECK:
            is_repeat = True
        elif isinstance(record, Episode) and record.kind != "gaze_check":
            last_trial, first_unused = record.plan.get("trial", last_trial), len(checks)
        elif isinstance(record, Episode) and record.result:
            if is_repeat:
                checks[-1] = checks[-1]._replace(stands=False)
            is_repeat = False
            checks.append(_gaze_check(record, last_trial))
    return checks


def trial_drifts(session: Session) -> pd.DataFrame:
    """Return a row for each trial whose drift was measured, with its `trial` and `drift_deg`."""
    rows = [
        (episode.plan["trial"], episode.measures["drift_deg"])
        for episode in session.episodes(session.info.task)
        # Where the operator waived the fixation, gaze may have been anywhere.
        if episode.measures.get("drift_deg") is not None and episode.plan.get("gaze_gated", True)
    ]
    return pd.DataFrame(rows, columns=["trial", "drift_deg"]).astype({"drift_deg": float})


def _gaze_check(episode: Episode, last_trial: int) -> AccuracyCheck:
    purpose, result = episode.plan["purpose"], episode.result or {}
    if result["mean_error_deg"] is None:
        return AccuracyCheck(purpose, last_trial, math.nan, math.nan)
    worst_deg = max(target["error_deg"] or 0 for target in result["targets"])
    return AccuracyCheck(purpose, last_trial, result["mean_error_deg"], worst_deg)


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value
