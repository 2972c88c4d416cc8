"""The tables of one recording's quality: loss, precision, and the accuracy in force in each trial.

Loss and precision are measured in the samples of each track, which is one eye in one recording
block; analysis/gaze/quality.py defines them. Accuracy is what the tracker reported at its
validations, in which the participant looks at known targets after a calibration.
"""

from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.quality import pooled_loss, pooled_precision
from gazebias.analysis.gaze.sampling import Floats, Indices, clipped
from gazebias.analysis.recording.tracks import Track, TrackPart, TrialGaze

# The course of quality over time has at most this many points, each over at least this long.
MAX_STRETCHES = 30
MIN_STRETCH_MS = 2000
QUALITY_COLUMNS = [
    *("recorded_s", "real_rate_hz", "invalid_share", "missing_share"),
    *("rms_deg", "sd_deg", "steady_windows"),
]
NO_ROW = -1

# The values that a row of a quality table is for, such as an eye and a block.
RowKey = tuple[str | float, ...]


class RecordingAccuracy(NamedTuple):
    calibrations: pd.DataFrame
    """The recording's own table, with the number of `trials` that relied on each row."""
    by_trial: pd.DataFrame
    """A row for each trial and eye, with the `result` and the errors of its worst validation."""


def quality_table(tracks: list[Track], by: list[str]) -> pd.DataFrame:
    """Return the quality of each group of tracks that agree in the fields named in `by`."""
    groups: dict[RowKey, list[TrackPart]] = defaultdict(list)
    for track in tracks:
        if track.has_samples:
            groups[tuple(getattr(track, name) for name in by)].append(
                TrackPart(track, track.period)
            )
    return _pooled_quality(groups, by)


def quality_course(tracks: list[Track]) -> pd.DataFrame:
    """Return each eye's quality in equal stretches of recorded time, with the pauses left out."""
    tracks = [track for track in tracks if track.has_samples]
    durations_ms = {track.block: track.period.duration_ms for track in tracks}
    *running_ms, total_ms = accumulate(durations_ms.values(), initial=0.0)
    recorded_before_ms = dict(zip(durations_ms, running_ms, strict=True))
    stretch_count = int(np.clip(total_ms // MIN_STRETCH_MS, 1, MAX_STRETCHES))
    edges_ms = np.linspace(0, total_ms, stretch_count + 1)
    groups: dict[RowKey, list[TrackPart]] = defaultdict(list)
    for track in tracks:
        tracker_edges_ms = edges_ms + track.period.start_ms - recorded_before_ms[track.block]
        for period in clipped(tracker_edges_ms[:-1], tracker_edges_ms[1:], track.period):
            stretch_number = np.searchsorted(tracker_edges_ms, period.start_ms, "right")
            middle_s = round((stretch_number - 0.5) * total_ms / stretch_count / 1000, 3)
            groups[track.eye, middle_s].append(TrackPart(track, period))
    return _pooled_quality(groups, ["eye", "at_s"])


def _pooled_quality(groups: dict[RowKey, list[TrackPart]], key_columns: list[str]) -> pd.DataFrame:
    rows = []
    for key, parts in groups.items():
        lost = pooled_loss(track.loss(period) for track, period in parts)
        precision = pooled_precision(track.noise.starting_in(period) for track, period in parts)
        shares = lost.invalid_share, lost.missing_share
        rows.append((*key, lost.duration_ms / 1000, lost.real_rate_hz, *shares, *precision))
    return pd.DataFrame(rows, columns=key_columns + QUALITY_COLUMNS)


def accuracy_of(calibrations: pd.DataFrame, gazes: list[TrialGaze]) -> RecordingAccuracy:
    """Work out which calibration and which validation each trial relied on.

    A validation holds until the next one, or until a calibration that was not aborted.
    """
    table = calibrations.sort_values("time_ms", kind="stable", ignore_index=True)
    times_ms, errors_deg = table["time_ms"].to_numpy(), table["mean_error_deg"].to_numpy()
    is_calibration = (table["kind"] == "calibration") & (table["result"] != "aborted")
    is_validation = (table["kind"] == "validation") & table["mean_error_deg"].notna()
    calibration_rows, validation_rows = {}, {}
    for eye in {gaze.eye for gaze in gazes}:
        # A result can hold for both eyes, and a file of samples alone does not name its eye.
        is_of_eye = table["eye"].isin([eye, "both"]) | (eye == "unknown")
        calibration_rows[eye] = np.flatnonzero(is_calibration & is_of_eye)
        validation_rows[eye] = np.flatnonzero(is_validation & is_of_eye)

    trials_of_row: dict[int, set[int]] = defaultdict(set)
    worst_rows = []
    for gaze in gazes:
        validations = []
        for part in gaze.parts:
            calibration = _latest(calibration_rows[gaze.eye], times_ms, part.period.start_ms)
            validation = _latest(validation_rows[gaze.eye], times_ms, part.period.start_ms)
            trials_of_row[calibration].add(gaze.number)
            if validation > calibration:
                trials_of_row[validation].add(gaze.number)
                validations.append(validation)
        worst_rows.append(max(validations, key=lambda row: errors_deg[row], default=NO_ROW))

    relying = [trials_of_row[row] for row in table.index]
    counts = pd.Series([len(trials) for trials in relying], dtype="Int64")
    counted = table.assign(
        trials=counts.mask(table["kind"] == "drift check"),
        first_trial=pd.array([min(trials, default=None) for trials in relying], "Int64"),
        last_trial=pd.array([max(trials, default=None) for trials in relying], "Int64"),
    )
    by_trial = pd.DataFrame(
        [(gaze.number, gaze.eye, *gaze.span) for gaze in gazes],
        columns=["trial", "eye", "start_ms", "end_ms"],
    )
    # NO_ROW is not in the table's index, so it gives empty cells.
    in_force = table.reindex(worst_rows)[["result", "mean_error_deg", "max_error_deg"]]
    return RecordingAccuracy(counted, by_trial.join(in_force.reset_index(drop=True)))


def _latest(rows: Indices, times_ms: Floats, until_ms: float) -> int:
    """Return the last of these rows whose time is not after `until_ms`, or NO_ROW."""
    count = np.searchsorted(times_ms[rows], until_ms, "right")
    return int(rows[count - 1]) if count else NO_ROW
