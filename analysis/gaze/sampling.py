"""The rhythm of a stream of samples: its interval and its gaps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
# start_ms, end_ms; the end itself lies outside.
Period = tuple[float, float]

# A step this many times the usual one has skipped a sample.
GAP_STEPS = 1.5


class Sampling(NamedTuple):
    interval_ms: float
    """The mean step outside gaps; NaN when there is no step to measure."""
    after_gap: Flags
    """Per sample: it is the first, or samples are missing before it, or the clock went back."""


def sampling_of(time_ms: Floats) -> Sampling:
    steps_ms = np.diff(time_ms)
    after_gap = np.ones(len(time_ms), dtype=bool)
    # At 2000 Hz a tracker may stamp two samples alike, so a step of zero is not the usual one.
    forward_ms = steps_ms[steps_ms > 0]
    if not len(forward_ms):
        return Sampling(np.nan, after_gap)
    is_gap = (steps_ms > GAP_STEPS * rough_median(forward_ms)) | (steps_ms < 0)
    after_gap[1:] = is_gap
    return Sampling(float(steps_ms[~is_gap].mean()), after_gap)


def rough_median(values: Floats) -> float:
    """The lower median of about a thousand evenly spread values, quick enough between trials."""
    spread = np.sort(values[:: len(values) // 1000 | 1])
    return float(spread[(len(spread) - 1) // 2])


def runs(labels: NDArray[np.generic], after_gap: Flags) -> tuple[Indices, Indices]:
    """The start and stop indices of each run of equal labels. A gap ends a run."""
    is_start = after_gap.copy()
    is_start[1:] |= labels[1:] != labels[:-1]
    bounds = np.append(np.flatnonzero(is_start), len(labels))
    return bounds[:-1], bounds[1:]


def spans_of(time_ms: Floats, periods: Iterable[Period]) -> tuple[Indices, Indices]:
    """The start and stop indices of each period's samples. Time must not run backwards."""
    starts, stops = np.searchsorted(time_ms, np.reshape(list(periods), (-1, 2))).T
    return starts, np.maximum(starts, stops)
