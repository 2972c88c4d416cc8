"""Which calibration and validation was in force in each trial."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.recording.dwell import TrialGaze


class Accuracy(NamedTuple):
    calibrations: pd.DataFrame
    """The recording's, with the count of `trials` that relied on each, and the first and last."""
    by_trial: pd.DataFrame
    """A row for each trial and eye, with the `result` and errors of its worst validation."""


def accuracy_of(calibrations: pd.DataFrame, gazes: list[TrialGaze]) -> Accuracy:
    """A validation holds until the next one, or until a calibration that was not aborted."""
    table = calibrations.sort_values("time_ms", kind="stable", ignore_index=True)
    is_calibration = (table["kind"] == "calibration") & (table["result"] != "aborted")
    is_validation = (table["kind"] == "validation") & table["mean_error_deg"].notna()
    times_ms, errors_deg = table["time_ms"].to_numpy(), table["mean_error_deg"].to_numpy()
    # The tracker names no eye where a result holds for both, and a file of samples names none.
    rows_by_eye = {
        eye: [
            np.flatnonzero(is_kind & (table["eye"].isin([eye, "both"]) | (eye == "unknown")))
            for is_kind in (is_calibration, is_validation)
        ]
        for eye in {gaze.eye for gaze in gazes}
    }

    def latest(rows: np.ndarray, time_ms: float) -> int:
        count = np.searchsorted(times_ms[rows], time_ms, "right")
        return int(rows[count - 1]) if count else -1

    users: dict[int, set[int]] = defaultdict(set)
    worst = []
    for gaze in gazes:
        validations = []
        for _, (start_ms, _) in gaze.parts:
            calibration, validation = (latest(rows, start_ms) for rows in rows_by_eye[gaze.eye])
            validations.append(validation if validation > calibration else -1)
            users[calibration].add(gaze.number)
            users[validations[-1]].add(gaze.number)
        worst.append(max(validations, key=lambda row: errors_deg[row] if row >= 0 else -1))

    numbers = [users[row] for row in table.index]
    by_trial = pd.DataFrame(
        [(g.number, g.eye, g.parts[0][1][0], g.parts[-1][1][1]) for g in gazes],
        columns=["trial", "eye", "start_ms", "end_ms"],
    )
    in_force = table.reindex(worst)[["result", "mean_error_deg", "max_error_deg"]]
    return Accuracy(
        table.assign(
            trials=pd.array([len(each) for each in numbers], "Int64"),
            first_trial=pd.array([min(each, default=None) for each in numbers], "Int64"),
            last_trial=pd.array([max(each, default=None) for each in numbers], "Int64"),
        ).pipe(_without_counts_for_drift_checks),
        by_trial.join(in_force.reset_index(drop=True)),
    )


def _without_counts_for_drift_checks(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(trials=table["trials"].mask(table["kind"] == "drift check"))
