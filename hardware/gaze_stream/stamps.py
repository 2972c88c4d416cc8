"""Turn a stream's unsteady time stamps into the regular times at which its samples were taken.

A camera is regular, but many programs stamp a sample only as it reaches them. Such stamps *jitter*:
they come late, in bunches, or even out of order. Every later step would take that for lost gaze.

`StampSmoother` is an alpha-beta filter. It expects each sample one interval after the last, and
moves the time and the interval a little toward what the stamp says. A stamp that is later than
jitter explains is held back until the next ones show why. If they catch up, it was only delayed.
If they stay late, samples were lost, and the *gap* is kept. LSL's own smoothing would spread a gap
over the samples around it. No sample is added or dropped, so counts of loss stay true.
"""

import math
from collections import deque
from collections.abc import Iterable

# The shares of a stamp's error by which the time and the interval are corrected. This ratio lets
# the filter settle without overshoot, in about 40 samples.
TIME_GAIN = 0.05
INTERVAL_GAIN = TIME_GAIN**2 / 4
# How far the real interval may be from the stated one, as a share of it.
MAX_INTERVAL_ERROR = 0.05
# No step differs from the interval by more than this share, so that none is taken for a gap.
MAX_CORRECTION = 0.25
# Times that have run far ahead of the stamps take steps of this share of an interval.
CATCH_UP_STEP = 0.25
# Jitter is measured as the mean time by which stamps are early, since lost samples only ever make
# them late. For normal jitter this multiple of that mean is four standard deviations.
JITTER_MULTIPLE = 10
JITTER_GAIN = 0.02
# Stamps that stay late for this long, and for at least this many intervals, follow a gap.
STAYS_LATE_MS, STAYS_LATE_INTERVALS = 5, 1.5


class StampSmoother:
    """Smooths the stamps of one stream. How they are batched makes no difference to the times."""

    def __init__(self, rate_hz: float) -> None:
        self._stated_interval_ms = self._interval_ms = 1000 / rate_hz
        self._stays_late_ms = max(STAYS_LATE_MS, STAYS_LATE_INTERVALS * self._interval_ms)
        # The time of the last sample that has been given one.
        self._time_ms = math.nan
        self._mean_early_ms = 0.0
        self._waiting_ms: deque[float] = deque()

    def feed(self, stamps_ms: Iterable[float]) -> list[float]:
        """Take the next stamps, and return the times that can now be given, on the same clock.

        They always rise. They belong to the oldest stamps that have had none, and may be fewer.
        """
        self._waiting_ms.extend(stamps_ms)
        times_ms = []
        while self._waiting_ms:
            if math.isnan(self._time_ms):
                self._time_ms = self._waiting_ms[0] - self._interval_ms
            gap_ms = self._gap_ms()
            if gap_ms is None:
                break
            self._time_ms += gap_ms
            self._step(self._waiting_ms.popleft())
            times_ms.append(self._time_ms)
        return times_ms

    @property
    def _jitter_limit_ms(self) -> float:
        return max(self._interval_ms / 2, JITTER_MULTIPLE * self._mean_early_ms)

    def _gap_ms(self) -> float | None:
        """Return the time lost before the oldest waiting stamp, or None if it is not yet clear."""
        least_late_ms = math.inf
        for steps, stamp_ms in enumerate(self._waiting_ms, start=1):
            late_ms = stamp_ms - (self._time_ms + steps * self._interval_ms)
            if late_ms <= self._jitter_limit_ms:
                return 0.0
            least_late_ms = min(least_late_ms, late_ms)
            if stamp_ms - self._waiting_ms[0] >= self._stays_late_ms:
                return round(least_late_ms / self._interval_ms) * self._interval_ms
        return None

    def _step(self, stamp_ms: float) -> None:
        """Move the time on to the next sample, which has this stamp and follows no gap."""
        interval_ms, limit_ms = self._interval_ms, self._jitter_limit_ms
        late_ms = stamp_ms - (self._time_ms + interval_ms)
        # A wild stamp counts for no more than the limit.
        error_ms = _within(late_ms, -limit_ms, limit_ms)
        self._mean_early_ms += JITTER_GAIN * (max(-error_ms, 0) - self._mean_early_ms)
        if late_ms < -limit_ms:
            self._time_ms += CATCH_UP_STEP * interval_ms
            return
        most_ms = MAX_CORRECTION * interval_ms
        self._time_ms += interval_ms + _within(TIME_GAIN * error_ms, -most_ms, most_ms)
        self._interval_ms = _within(
            interval_ms + INTERVAL_GAIN * error_ms,
            (1 - MAX_INTERVAL_ERROR) * self._stated_interval_ms,
            (1 + MAX_INTERVAL_ERROR) * self._stated_interval_ms,
        )


def _within(value: float, lowest: float, highest: float) -> float:
    return min(max(value, lowest), highest)
