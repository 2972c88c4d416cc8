"""Time in a stream of gaze samples: periods, the sampling interval, and gaps.

A gap is a place where samples that should have come are missing. It differs from an invalid
sample, which did come but has no position, as during a blink.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

# A step between time stamps that is this many times the usual one has skipped a sample.
GAP_STEPS = 1.5
ROUGH_MEDIAN_VALUES = 1000


class Period(NamedTuple):
    """A stretch of time. It includes its start, and does not include its end."""

    start_ms: float
    end_ms: float

    @property
    def duration_ms(self) -> float:
        return self.end_ms - self.start_ms

    def within(self, other: "Period") -> "Period":
        """Return the part that lies in the other period. With no such part, it lasts 0 or less."""
        return Period(max(self.start_ms, other.start_ms), min(self.end_ms, other.end_ms))


class Sampling(NamedTuple):
    """How regularly the samples of a stream came."""

    interval_ms: float
    """The mean step between time stamps, outside gaps. It is NaN if there is no step to measure."""
    after_gap: Flags
    """True for the first sample, and for any that follows a gap or a clock that went back."""


class RowRanges(NamedTuple):
    """Ranges of samples: range i is `samples[starts[i]:stops[i]]`."""

    starts: Indices
    stops: Indices


def sampling_of(time_ms: Floats) -> Sampling:
    """Measure the sampling interval and find the gaps, from the time stamps alone."""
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
    """Return the lower median of about a thousand evenly spread values.

    This is quick enough to run between trials, however long the recording is.
    """
    stride = len(values) // ROUGH_MEDIAN_VALUES
    if stride % 2 == 0:
        # Values can alternate, as at 2000 Hz, and an even stride would see only one kind.
        stride += 1
    spread = np.sort(values[::stride])
    return float(spread[(len(spread) - 1) // 2])


def runs(labels: NDArray[np.generic], after_gap: Flags) -> RowRanges:
    """Split the samples into runs that have the same label. A gap also ends a run."""
    is_start = after_gap.copy()
    is_start[1:] |= labels[1:] != labels[:-1]
    bounds = np.append(np.flatnonzero(is_start), len(labels))
    return RowRanges(bounds[:-1], bounds[1:])


def spans_of(time_ms: Floats, periods: Iterable[Period]) -> RowRanges:
    """Find the samples that lie in each period. Time must not run backwards."""
    starts, stops = np.searchsorted(time_ms, np.reshape(list(periods), (-1, 2))).T
    return RowRanges(starts, np.maximum(starts, stops))


def clipped(starts_ms: Floats, ends_ms: Floats, period: Period) -> list[Period]:
    """Return the parts of these stretches of time that lie in the period."""
    first_ms, last_ms = period
    starts_ms, ends_ms = np.maximum(starts_ms, first_ms), np.minimum(ends_ms, last_ms)
    overlaps = starts_ms < ends_ms
    return list(map(Period, starts_ms[overlaps].tolist(), ends_ms[overlaps].tolist()))


def covered_ms(periods: Iterable[Period]) -> float:
    """Return the time that the periods cover. Where they overlap, it counts only once."""
    total_ms, reached_ms = 0.0, -np.inf
    for start_ms, end_ms in sorted(periods):
        total_ms += max(0.0, end_ms - max(start_ms, reached_ms))
        reached_ms = max(reached_ms, end_ms)
    return total_ms
