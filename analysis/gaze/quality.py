"""The quality of gaze data: its precision, and how much of it was lost.

The functions take one eye's samples in order of time, with NaN as the position of an invalid one.
FORMULAS defines each measure in the words that the reports print.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazebias.analysis.gaze.sampling import Floats, Period, sampling_of, spans_of

# The eye still wobbles after it lands, and stirs before it leaves.
SETTLE_MS = 20
# The SD grows with the stretch that it is taken over, so the stretch is fixed.
WINDOW_MS = 100

FORMULAS = {
    "accuracy": (
        "Accuracy is the distance in degrees between a known target and the median gaze position "
        "while it was looked at, averaged over targets."
    ),
    "precision": (
        f"Precision is measured in {WINDOW_MS} ms windows of fixation, at least {SETTLE_MS} ms "
        "from its ends and free of gaps and invalid samples. RMS is the root of the mean squared "
        "distance between successive samples, SD is the root of the summed variances of x and y, "
        "and each is the median over windows."
    ),
    "loss": (
        "Invalid samples arrived without a position, as in a blink; missing samples never "
        "arrived. Each is a share of the samples that the time recorded should have given."
    ),
    "rate": "The real sampling rate is the number of samples that arrived per second recorded.",
}


class NoiseWindows(NamedTuple):
    """The noise in short windows of steady fixation. Each array has an entry for each window."""

    rms_deg: Floats
    sd_deg: Floats
    start_ms: Floats

    @classmethod
    def joined(cls, parts: Iterable["NoiseWindows"]) -> "NoiseWindows":
        """Put several sets one after the other. No sets give no windows."""
        return cls(*np.concatenate([np.empty((3, 0)), *parts], axis=1))

    def starting_in(self, period: Period) -> "NoiseWindows":
        is_kept = (period.start_ms <= self.start_ms) & (self.start_ms < period.end_ms)
        return NoiseWindows(self.rms_deg[is_kept], self.sd_deg[is_kept], self.start_ms[is_kept])


class Precision(NamedTuple):
    """The median noise over some windows of steady fixation, and their number."""

    rms_deg: float
    sd_deg: float
    windows: int


class Loss(NamedTuple):
    """How much gaze was lost in a recorded time of `duration_ms`."""

    invalid_share: float
    missing_share: float
    real_rate_hz: float
    duration_ms: float

    @property
    def lost_share(self) -> float:
        """The share without a position, for either reason. With nothing recorded, all is lost."""
        return self.invalid_share + self.missing_share if self.duration_ms > 0 else 1.0


NOTHING_RECORDED = Loss(math.nan, math.nan, math.nan, 0.0)


def window_noise_deg(
    time_ms: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, fixations: Iterable[Period]
) -> NoiseWindows:
    """Cut the fixations into windows, and measure the noise in each one that is unbroken.

    RMS = sqrt(mean(dx^2 + dy^2)) over successive samples, and SD = sqrt(var x + var y).
    """
    times_ms = np.asarray(time_ms, dtype=float)
    interval_ms, after_gap = sampling_of(times_ms)
    if math.isnan(interval_ms) or interval_ms > WINDOW_MS / 2:
        return NoiseWindows.joined([])
    window_samples = round(WINDOW_MS / interval_ms)
    settled = [Period(start_ms + SETTLE_MS, end_ms - SETTLE_MS) for start_ms, end_ms in fixations]
    first_rows = [
        first_row
        for start, stop in zip(*spans_of(times_ms, settled), strict=True)
        for first_row in range(start, stop - window_samples + 1, window_samples)
    ]
    # `rows`, x and y have the axes (windows, samples in a window).
    rows = np.add.outer(np.array(first_rows, dtype=np.intp), np.arange(window_samples))
    x, y = np.asarray(x_deg, dtype=float)[rows], np.asarray(y_deg, dtype=float)[rows]
    mean_square_steps = (np.diff(x) ** 2 + np.diff(y) ** 2).mean(axis=1)
    variances = x.var(axis=1, ddof=1) + y.var(axis=1, ddof=1)
    is_unbroken = np.isfinite(variances) & ~after_gap[rows[:, 1:]].any(axis=1)
    return NoiseWindows(
        rms_deg=np.sqrt(mean_square_steps[is_unbroken]),
        sd_deg=np.sqrt(variances[is_unbroken]),
        start_ms=times_ms[rows[is_unbroken, 0]],
    )


def pooled_precision(parts: Iterable[NoiseWindows]) -> Precision:
    """Return the precision over the windows of several trials or recording blocks."""
    windows = NoiseWindows.joined(parts)
    count = len(windows.start_ms)
    if count == 0:
        return Precision(math.nan, math.nan, 0)
    return Precision(float(np.median(windows.rms_deg)), float(np.median(windows.sd_deg)), count)


def loss(
    time_ms: ArrayLike, x: ArrayLike, periods: Iterable[Period], rate_hz: float = math.nan
) -> Loss:
    """Measure the loss over the periods together. `x` is a position, in any unit.

    Give the tracker's `rate_hz` where it is known. Without it the usual step between samples
    stands in, which cannot show that every second sample is missing.
    """
    times_ms, positions = np.asarray(time_ms, dtype=float), np.asarray(x, dtype=float)
    periods = [Period(start_ms, end_ms) for start_ms, end_ms in periods if end_ms > start_ms]
    if not periods:
        return NOTHING_RECORDED
    duration_ms = float(sum(period.duration_ms for period in periods))
    arrived = invalid = 0
    for start, stop in zip(*spans_of(times_ms, periods), strict=True):
        arrived += int(stop - start)
        invalid += int(np.count_nonzero(np.isnan(positions[start:stop])))
    real_rate_hz = 1000 * arrived / duration_ms

    interval_ms = 1000 / rate_hz if rate_hz > 0 else sampling_of(times_ms).interval_ms
    if math.isnan(interval_ms):
        return Loss(0.0, 1.0, real_rate_hz, duration_ms)
    # A period rarely holds a whole number of intervals, and the fraction is no missing sample.
    whole_intervals = sum(math.floor(period.duration_ms / interval_ms + 1e-6) for period in periods)
    expected = max(arrived, whole_intervals, 1)
    return Loss(invalid / expected, 1 - arrived / expected, real_rate_hz, duration_ms)


def pooled_loss(parts: Iterable[Loss]) -> Loss:
    """Return the loss over several parts, each of which weighs as much as it lasted."""
    recorded = [part for part in parts if part.duration_ms > 0]
    if not recorded:
        return NOTHING_RECORDED
    durations_ms = np.array([part.duration_ms for part in recorded])
    measures = [(part.invalid_share, part.missing_share, part.real_rate_hz) for part in recorded]
    invalid, missing, rate_hz = np.average(measures, axis=0, weights=durations_ms).tolist()
    return Loss(invalid, missing, rate_hz, float(durations_ms.sum()))
