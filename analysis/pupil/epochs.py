"""Cut one eye's cleaned pupil into epochs, and set each against its baseline.

An *epoch* runs from an event, such as the outcomes' onset, to the end of its trial. Its *baseline*
is the diameter in its first 50 ms, before the pupil can respond (Mathot and Vilotijevic, 2022), and
its values are the change from that in percent. An epoch is left out if it has no baseline, if most
of it was not measured, or if its baseline is unusual for this recording.
"""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.gaze.sampling import Floats, Period
from gazebias.analysis.pupil.cleaning import (
    LONGEST_BRIDGED_GAP_MS,
    Bins,
    CleanPupil,
    PupilSamples,
    clean,
    in_bins,
)
from gazebias.analysis.pupil.position import BIN_MS, PositionEffect

BASELINE_MS = 50
LEAST_MEASURED_SHARE = 0.5
BASELINE_LIMIT_SDS = 2
# Baselines that differ by less than about 1% are never told apart, however alike the rest are.
SMALLEST_BASELINE_SD = 0.005
DECIMALS = 3

# What became of an epoch.
KEPT = "kept"
NO_BASELINE = "no pupil at the baseline"
MOSTLY_MISSING = "over half not measured"
UNUSUAL_BASELINE = "baseline beyond 2 SD"


class Stretch(NamedTuple):
    """One trial's samples, with the period of them to clean and the epoch within that."""

    trial: int
    samples: PupilSamples
    recorded: Period
    epoch: Period


class Epoch(NamedTuple):
    """One trial's pupil. The arrays have an entry for each bin, which is NaN in a long gap."""

    trial: int
    status: str
    change_percent: NDArray[np.float32]
    uncorrected_percent: NDArray[np.float32]
    baseline_diameter: float
    measured_share: float
    gaze_shift_deg: float


class Epochs(NamedTuple):
    """Every epoch of one eye in one session or recording, including those that are left out."""

    epochs: list[Epoch]
    position_effect: PositionEffect

    def summary(self) -> pd.DataFrame:
        """Return a row for each epoch, with what became of it."""
        table = pd.DataFrame(self.epochs, columns=Epoch._fields)
        return table.drop(columns=["change_percent", "uncorrected_percent"]).round(DECIMALS)

    def time_courses(self) -> pd.DataFrame:
        """Return a row for each bin of each epoch that was kept."""
        kept = [epoch for epoch in self.epochs if epoch.status == KEPT]
        lengths = np.array([len(epoch.change_percent) for epoch in kept], dtype=int)

        def joined(arrays: Iterable[NDArray[np.number]]) -> Floats:
            return np.concatenate([np.empty(0), *arrays]).round(DECIMALS)

        return pd.DataFrame(
            {
                "trial": np.array([epoch.trial for epoch in kept], dtype=int).repeat(lengths),
                "time_ms": BIN_MS * joined(map(np.arange, lengths)).astype(int),
                "change_percent": joined(epoch.change_percent for epoch in kept),
                "uncorrected_percent": joined(epoch.uncorrected_percent for epoch in kept),
            }
        )


def cut_epochs(stretches: Iterable[Stretch]) -> Epochs:
    """Clean the trials of one eye together, and cut their epochs.

    Together, they give the limit on speed and the effect of position. So they are laid end to end,
    with a gap between them that is too long to bridge. Each is binned from its own epoch's start.
    """
    gap = Bins.unrecorded(LONGEST_BRIDGED_GAP_MS // BIN_MS + 1)
    pieces, rows_by_trial, first_row = [gap], {}, len(gap.log_diameter)
    for trial, samples, recorded, epoch in stretches:
        bins_before = max(0, math.floor((epoch.start_ms - recorded.start_ms) / BIN_MS))
        # A period that the frames made a little short still has all of its bins.
        epoch_bins = max(0, round(epoch.duration_ms / BIN_MS))
        bins_from_start = max(epoch_bins, math.ceil((recorded.end_ms - epoch.start_ms) / BIN_MS))
        count = bins_before + bins_from_start
        pieces += [in_bins(samples, epoch.start_ms - bins_before * BIN_MS, count), gap]
        rows_by_trial[trial] = slice(first_row + bins_before, first_row + bins_before + epoch_bins)
        first_row += count + len(gap.log_diameter)
    pupil = clean(Bins(*map(np.concatenate, zip(*pieces, strict=True))))
    epochs = [_epoch(trial, pupil, rows) for trial, rows in rows_by_trial.items()]
    return Epochs(_with_unusual_baselines_marked(epochs), pupil.position_effect)


def _epoch(trial: int, pupil: CleanPupil, rows: slice) -> Epoch:
    first_bins = pupil.log_diameter[rows][: BASELINE_MS // BIN_MS]
    baseline = rows.start + np.flatnonzero(np.isfinite(first_bins))
    if not len(baseline):
        nothing = np.empty(0, dtype=np.float32)
        return Epoch(trial, NO_BASELINE, nothing, nothing, math.nan, math.nan, math.nan)

    def percent(log_diameter: Floats) -> NDArray[np.float32]:
        ratios = np.exp(log_diameter[rows] - log_diameter[baseline].mean())
        return (100 * (ratios - 1)).astype(np.float32)

    shifts_deg = np.hypot(
        pupil.x_deg[rows] - pupil.x_deg[baseline].mean(),
        pupil.y_deg[rows] - pupil.y_deg[baseline].mean(),
    )
    measured_share = float(pupil.is_measured[rows].mean())
    return Epoch(
        trial=trial,
        status=KEPT if measured_share >= LEAST_MEASURED_SHARE else MOSTLY_MISSING,
        change_percent=percent(pupil.log_diameter),
        uncorrected_percent=percent(pupil.uncorrected_log_diameter),
        baseline_diameter=math.exp(pupil.log_diameter[baseline].mean()),
        measured_share=measured_share,
        gaze_shift_deg=float(np.fmax.reduce(shifts_deg)),
    )


def _with_unusual_baselines_marked(epochs: list[Epoch]) -> list[Epoch]:
    """Leave out epochs whose baseline is far from the mean, as a missed blink would make it."""
    baselines = np.array([epoch.baseline_diameter for epoch in epochs if epoch.status == KEPT])
    if not len(baselines):
        return epochs
    mean = baselines.mean()
    limit = BASELINE_LIMIT_SDS * max(baselines.std(), SMALLEST_BASELINE_SD * mean)
    return [
        epoch._replace(status=UNUSUAL_BASELINE)
        if epoch.status == KEPT and abs(epoch.baseline_diameter - mean) > limit
        else epoch
        for epoch in epochs
    ]


def left_out_in_words(statuses: pd.Series) -> str:
    """Count the epochs that were left out by cause, as in "3 (baseline beyond 2 SD)", or "none"."""
    counts: Mapping[str, int] = statuses[statuses != KEPT].value_counts().to_dict()
    return ", ".join(f"{count:,} ({status})" for status, count in counts.items()) or "none"
