"""Clean the pupil's size by the steps of Kret and Sjak-Shie (2019).

Samples are first averaged into *bins* of 10 ms, which is fine enough for the pupil (Mathot and
Vilotijevic, 2022) and makes the later steps the same at any sampling rate. Then:

1. Bins at which the diameter changes impossibly fast are rejected, and *islands*: the few bins that
   are left between two gaps.
2. So are the bins around a blink, when the lid covers part of the pupil.
3. Short gaps are bridged by a straight line. Longer ones stay missing.
4. The effect of the eye's position is estimated (position.py).
5. The result is filtered at 4 Hz.

Sizes are kept as the natural log of the diameter. The tracker's unit is then a constant that a
baseline takes away, and the effect of position, which is a factor, can be subtracted.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.gaze.sampling import Flags, Floats, Indices
from gazebias.analysis.pupil.position import BIN_MS, PositionEffect, fit_position_effect

SPEED_LIMIT_MADS = 16
# In a recording with little noise, 16 MADs would be slower than a real light reflex. This is the
# lowest limit, in log diameter: a change of about 1% in 10 ms.
LOWEST_SPEED_LIMIT_PER_MS = 0.001
SHORTEST_KEPT_ISLAND_MS = 50
SHORTEST_PADDED_GAP_MS = 75
PADDING_MS = 50
# A gap's length includes its padding.
LONGEST_BRIDGED_GAP_MS = 600
# A tracker that is slower than 100 Hz leaves bins empty. Gaps up to this long count as measured.
LONGEST_UNCOUNTED_GAP_MS = 30
CUTOFF_HZ = 4
# A Gaussian filter with this SD, 33 ms, halves the power at the cutoff. It has no delay or ringing.
FILTER_SD_MS = 1000 * math.sqrt(math.log(2)) / (2 * math.pi * CUTOFF_HZ)

SizeMeasure = Literal["area", "diameter"]


class PupilSamples(NamedTuple):
    """One eye's samples in order of time. What was not measured is NaN."""

    time_ms: Floats
    size: NDArray[np.floating]
    measure: SizeMeasure
    x_px: NDArray[np.floating]
    y_px: NDArray[np.floating]
    # NaN if it is unknown, or if gaze is not on the screen. Position is then not corrected for.
    px_per_deg: float


class Bins(NamedTuple):
    """The mean of the samples in each bin, or NaN. Gaze counts from the screen's corner."""

    log_diameter: Floats
    x_deg: Floats
    y_deg: Floats
    # Whether any sample came, valid or not.
    is_recorded: Flags

    @classmethod
    def unrecorded(cls, count: int) -> "Bins":
        nothing = np.full(count, np.nan)
        return cls(nothing, nothing, nothing, np.zeros(count, dtype=bool))


class CleanPupil(NamedTuple):
    """The arrays have an entry for each bin, which is NaN in a gap that was too long to bridge."""

    # Without the effect of the eye's position, and with it.
    log_diameter: Floats
    uncorrected_log_diameter: Floats
    x_deg: Floats
    y_deg: Floats
    # False where the value is missing, or lies on a bridge.
    is_measured: Flags
    position_effect: PositionEffect


def in_bins(samples: PupilSamples, start_ms: float, count: int) -> Bins:
    """Average the samples into `count` bins, of which the first begins at `start_ms`."""
    edges = np.searchsorted(samples.time_ms, start_ms + BIN_MS * np.arange(count + 1))
    rows = slice(edges[0], edges[-1])
    size, x_px, y_px = samples.size[rows], samples.x_px[rows], samples.y_px[rows]
    edges -= edges[0]
    log_size = np.log(_bin_means(size, size > 0, edges))
    has_gaze = np.isfinite(x_px)
    return Bins(
        log_size / 2 if samples.measure == "area" else log_size,
        _bin_means(x_px, has_gaze, edges) / samples.px_per_deg,
        _bin_means(y_px, has_gaze, edges) / samples.px_per_deg,
        is_recorded=edges[1:] > edges[:-1],
    )


def _bin_means(values: NDArray[np.floating], is_valid: Flags, edges: Indices) -> Floats:
    """Return the mean of the valid values in each `values[edges[i]:edges[i + 1]]`."""
    means = np.full(len(edges) - 1, np.nan)
    has_samples = edges[1:] > edges[:-1]
    starts = edges[:-1][has_samples]
    sums = np.add.reduceat(np.where(is_valid, values, 0), starts, dtype=float)
    counts = np.add.reduceat(is_valid, starts, dtype=np.int32)
    means[has_samples] = sums / np.where(counts > 0, counts, np.nan)
    return means


def clean(bins: Bins) -> CleanPupil:
    """Take one eye's bins through all of the steps."""
    is_valid = _without_islands(_without_jumps(bins.log_diameter))
    is_valid = _without_lid(is_valid, bins.is_recorded)
    gap_ms = _gap_lengths_ms(is_valid)
    is_usable = gap_ms <= LONGEST_BRIDGED_GAP_MS
    is_measured = gap_ms <= LONGEST_UNCOUNTED_GAP_MS
    log_diameter = _bridged(bins.log_diameter, is_valid)
    x_deg, y_deg = _bridged(bins.x_deg, is_valid), _bridged(bins.y_deg, is_valid)
    effect = fit_position_effect(log_diameter, x_deg, y_deg, is_measured)
    corrected = log_diameter - effect.at(x_deg, y_deg)
    return CleanPupil(
        log_diameter=_low_pass(corrected, is_usable),
        uncorrected_log_diameter=_low_pass(log_diameter, is_usable),
        x_deg=np.where(is_usable, x_deg, np.nan),
        y_deg=np.where(is_usable, y_deg, np.nan),
        is_measured=is_measured,
        position_effect=effect,
    )


def _without_jumps(log_diameter: Floats) -> Flags:
    """Say which bins have a value that changes no faster than a pupil can.

    A bin's speed is the greater of those to its two valid neighbours. The limit is the median
    speed plus 16 times the median absolute deviation (MAD) of the speeds.
    """
    is_valid = np.isfinite(log_diameter)
    rows = np.flatnonzero(is_valid)
    if len(rows) < 2:
        return np.zeros_like(is_valid)
    steps = np.abs(np.diff(log_diameter[rows])) / (np.diff(rows) * BIN_MS)
    speeds = np.maximum(np.append(steps, 0), np.append(0, steps))
    median = np.median(speeds)
    limit = median + SPEED_LIMIT_MADS * np.median(np.abs(speeds - median))
    is_valid[rows[speeds > max(limit, LOWEST_SPEED_LIMIT_PER_MS)]] = False
    return is_valid


def _without_islands(is_valid: Flags) -> Flags:
    """Also reject each short run of bins between two gaps.

    At the bottom of a half blink the lid stands still for a moment, so speed alone would keep it.
    """
    is_in_gap = _gap_lengths_ms(is_valid) > LONGEST_UNCOUNTED_GAP_MS
    # A run of bins is itself a gap between the gaps.
    run_ms = _gap_lengths_ms(is_in_gap)
    return is_valid & (run_ms >= SHORTEST_KEPT_ISLAND_MS)


def _without_lid(is_valid: Flags, is_recorded: Flags) -> Flags:
    """Also reject the bins on either side of each gap that is long enough for a blink.

    A time in which nothing was recorded, as between trials, is no blink.
    """
    is_blink = is_recorded & (_gap_lengths_ms(is_valid) > SHORTEST_PADDED_GAP_MS)
    return is_valid & (_convolved(is_blink, np.ones(2 * PADDING_MS // BIN_MS + 1)) == 0)


def _gap_lengths_ms(is_valid: Flags) -> Floats:
    """Return the length of the gap that each bin lies in, or 0. One with an open end is endless."""
    times_ms = np.arange(len(is_valid)) * float(BIN_MS)
    last_valid_ms = np.maximum.accumulate(np.where(is_valid, times_ms, -np.inf))
    next_valid_ms = np.minimum.accumulate(np.where(is_valid, times_ms, np.inf)[::-1])[::-1]
    return np.maximum(next_valid_ms - last_valid_ms - BIN_MS, 0)


def _bridged(values: Floats, is_valid: Flags) -> Floats:
    """Return the valid values, with straight lines between them."""
    rows = np.flatnonzero(is_valid & np.isfinite(values))
    if not len(rows):
        return np.full(len(values), np.nan)
    return np.interp(np.arange(len(values)), rows, values[rows])


def _low_pass(values: Floats, is_usable: Flags) -> Floats:
    """Return the Gaussian-weighted mean of the usable bins around each usable bin."""
    reach = math.ceil(3 * FILTER_SD_MS / BIN_MS)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) * BIN_MS / FILTER_SD_MS) ** 2)
    total_weights = np.where(is_usable, _convolved(is_usable, weights), np.nan)
    return _convolved(np.where(is_usable, values, 0), weights) / total_weights


def _convolved(values: Floats | Flags, weights: Floats) -> Floats:
    """Convolve with an odd number of weights, and keep the length even of a shorter `values`."""
    full = np.convolve(values, weights).astype(float, copy=False)
    return full[len(weights) // 2 :][: len(values)]
