"""Data quality from arrays of samples in order of time. Invalid samples are NaN."""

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


class Precision(NamedTuple):
    rms_deg: float
    sd_deg: float
    windows: int


class Loss(NamedTuple):
    invalid_share: float
    missing_share: float
    real_rate_hz: float
    duration_ms: float


def pooled_precision(noises_deg: Iterable[Floats]) -> Precision:
    """The precision over the windows of several trials or blocks."""
    windows = np.concatenate([np.empty((0, 3)), *noises_deg])
    if not len(windows):
        return Precision(math.nan, math.nan, 0)
    rms_deg, sd_deg = np.median(windows[:, :2], axis=0).tolist()
    return Precision(rms_deg, sd_deg, len(windows))


def window_noise_deg(
    time_ms: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, fixations: Iterable[Period]
) -> Floats:
    """A row for each steady window: its RMS, its SD and the time at which it starts."""
    times_ms = np.asarray(time_ms, dtype=float)
    interval_ms, after_gap = sampling_of(times_ms)
    if not interval_ms <= WINDOW_MS / 2:
        return np.empty((0, 3))
    size = round(WINDOW_MS / interval_ms)
    settled = [(start_ms + SETTLE_MS, end_ms - SETTLE_MS) for start_ms, end_ms in fixations]
    firsts = [
        first
        for start, stop in zip(*spans_of(times_ms, settled), strict=True)
        for first in range(start, stop - size + 1, size)
    ]
    rows = np.add.outer(np.array(firsts, dtype=np.intp), np.arange(size))
    x, y = np.asarray(x_deg, dtype=float)[rows], np.asarray(y_deg, dtype=float)[rows]
    mean_square_steps = (np.diff(x) ** 2 + np.diff(y) ** 2).mean(axis=1)
    variances = x.var(axis=1, ddof=1) + y.var(axis=1, ddof=1)
    is_steady = np.isfinite(variances) & ~after_gap[rows[:, 1:]].any(axis=1)
    noise_deg = np.sqrt([mean_square_steps, variances])
    return np.column_stack([*noise_deg, times_ms[rows[:, 0]]])[is_steady]


def pooled_loss(parts: Iterable[Loss]) -> Loss:
    """Each part weighs as much as it lasted."""
    rows = np.array([part for part in parts if part.duration_ms > 0])
    if not len(rows):
        return Loss(math.nan, math.nan, math.nan, 0.0)
    invalid, missing, rate_hz = np.average(rows[:, :3], axis=0, weights=rows[:, 3]).tolist()
    return Loss(invalid, missing, rate_hz, float(rows[:, 3].sum()))


def loss(
    time_ms: ArrayLike, x: ArrayLike, periods: Iterable[Period], rate_hz: float = math.nan
) -> Loss:
    """Loss over the periods together. Give the tracker's `rate_hz` where it is known: without
    it the usual step stands in, which cannot show that every second sample is missing."""
    times_ms, values = np.asarray(time_ms, dtype=float), np.asarray(x, dtype=float)
    periods = [(start_ms, end_ms) for start_ms, end_ms in periods if end_ms > start_ms]
    if not periods:
        return Loss(math.nan, math.nan, math.nan, 0.0)
    duration_ms = float(sum(end_ms - start_ms for start_ms, end_ms in periods))
    interval_ms = 1000 / rate_hz if rate_hz > 0 else sampling_of(times_ms).interval_ms
    spans = list(zip(*spans_of(times_ms, periods), strict=True))
    arrived = int(sum(stop - start for start, stop in spans))
    invalid = int(sum(np.count_nonzero(np.isnan(values[start:stop])) for start, stop in spans))
    real_rate_hz = 1000 * arrived / duration_ms
    if math.isnan(interval_ms):
        return Loss(0.0, 1.0, real_rate_hz, duration_ms)
    # A period rarely holds a whole number of intervals, and the fraction is no missing sample.
    whole = sum(math.floor((end - start) / interval_ms + 1e-6) for start, end in periods)
    expected = max(arrived, whole, 1)
    return Loss(invalid / expected, 1 - arrived / expected, real_rate_hz, duration_ms)
