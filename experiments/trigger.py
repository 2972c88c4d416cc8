"""The saccade trigger: decide, a few ms into a saccade, which target the eye is heading for.

A display that changes while the eye is in flight is not seen to change, and a saccade of a few
degrees lasts only about 25 ms. So the trigger *fires* at the first sample that shows a movement
which is fast, possible for an eye, and clearly aimed at one target. Failing that, it fires once
gaze has arrived at a target. docs/trigger.md gives each rule's purpose and the measured accuracy.

Positions and velocities are complex numbers, x + iy, in degrees and degrees a second, with the
fixation point at zero. A *span* is the time over which a velocity is measured. Samples are judged
one by one in plain Python, which is faster than NumPy for the one or two that a poll brings.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.saccade.trigger_settings import TriggerSettings

# The short span answers first in clean data, the long one in noisy data.
SHORT_SPAN_MS, LONG_SPAN_MS = 2, 4
# Times that were mapped from the tracker's clock are not exact multiples of the sample period.
CLOCK_SLACK_MS = 0.25
# Each sample that is judged is another chance for noise to pass the tests, so chances are
# counted in time: of a faster tracker's samples, one a millisecond is taken.
INTERVAL_MS = 1.0
# A saccade is recognised within this time of its start, so older samples show the eye at rest.
TAKE_OFF_MS = 10
# Noise is measured over this much of the fixation, at about this many samples, and this often.
NOISE_WINDOW_MS, NOISE_SAMPLES, NOISE_KEPT_MS = 200, 40, 20
# A longer gap in the samples is taken for a blink, after which gaze must settle again.
BLINK_MS = 25
# Gaze has arrived at a target once it has stayed near it this long.
ARRIVAL_MS = 10
# A saccade's onset is dated to when its speed passed this.
ONSET_SPEED_DEG_S = 20
# Beyond what an eye does in a saccade of a few degrees, but not a lid, a glitch or a mouse.
MAX_SPEED_DEG_S, MAX_ACCELERATION_DEG_S2 = 500, 50_000
# A change of velocity may exceed that limit by this many times the noise.
JUMP_NOISE_MULTIPLE = 5
# As a span, this means the step from the previous sample, however long ago that was.
ONE_STEP = 0
# Saccades curve. For targets 60 degrees apart, this is 10 degrees clear of the line between them.
MIN_LEAD = math.sin(math.radians(10))


class Trigger(NamedTuple):
    """When gaze set off, the time of the sample that decided, and the target's index."""

    onset_ms: float
    decided_ms: float
    target: int


class SaccadeTrigger:
    """Watches one fixation, from the landing that starts it to the saccade that ends it."""

    def __init__(
        self,
        settings: TriggerSettings,
        fixation_deg: tuple[float, float],
        targets_deg: Sequence[tuple[float, float]],
    ) -> None:
        self._settings = settings
        self._fixation = complex(*fixation_deg)
        self._targets = [complex(*target) - self._fixation for target in targets_deg]
        self._halfway_deg = min(map(abs, self._targets), default=math.inf) / 2
        self._path = _Path()
        # The time of the newest sample that was taken.
        self._latest_ms = -math.inf
        # Before this time the eye may still be wobbling, and nothing fires.
        self._settled_ms = math.inf
        # When gaze last moved quickly from one sample to the next.
        self._quick_step_ms = -math.inf
        # Quick is a hair under the least speed, so that rounding hides no step.
        self._quick_deg_ms = 0.999 * settings.min_speed_deg_s / 1000
        self._trigger: Trigger | None = None

    def feed(
        self, time_ms: NDArray[np.float64], x_deg: NDArray[np.float64], y_deg: NDArray[np.float64]
    ) -> Trigger | None:
        """Take the next samples, and return the decision if there is one yet.

        The three arrays have an item for each sample, with NaN positions for a lost one. Once the
        trigger has fired, the answer stays the same.
        """
        for now_ms, x, y in zip(time_ms.tolist(), x_deg.tolist(), y_deg.tolist(), strict=True):
            if self._trigger:
                break
            if math.isfinite(x + y) and now_ms > self._latest_ms + INTERVAL_MS - CLOCK_SLACK_MS:
                self._trigger = self._take(now_ms, complex(x, y) - self._fixation)
        return self._trigger

    def _take(self, now_ms: float, gaze: complex) -> Trigger | None:
        """Add one valid sample to the path, and fire if it decides."""
        path = self._path
        elapsed_ms = now_ms - self._latest_ms
        if elapsed_ms > BLINK_MS:
            self._settled_ms = now_ms + max(self._settings.settle_ms, TAKE_OFF_MS + LONG_SPAN_MS)
        if path.gaze and abs(gaze - path.gaze[-1]) >= self._quick_deg_ms * elapsed_ms:
            self._quick_step_ms = now_ms
        self._latest_ms = now_ms
        path.times_ms.append(now_ms)
        path.gaze.append(gaze)
        if now_ms < self._settled_ms:
            return None
        # No span is fast unless one of its steps is, which spares most samples the work.
        if now_ms - self._quick_step_ms < LONG_SPAN_MS:
            for span_ms in (SHORT_SPAN_MS, LONG_SPAN_MS):
                if trigger := self._in_flight(span_ms):
                    return trigger
        return self._arrived() if abs(gaze) > self._halfway_deg else None

    def _in_flight(self, span_ms: float) -> Trigger | None:
        """Fire if the last span shows a saccade to a target, well above the noise."""
        path, settings = self._path, self._settings
        speed_deg_s = abs(path.velocity(span_ms))
        if not settings.min_speed_deg_s <= speed_deg_s < MAX_SPEED_DEG_S:
            return None
        noise_deg_s = settings.noise_multiple * path.noise_deg_s(span_ms)
        if speed_deg_s < settings.min_speed_deg_s + noise_deg_s:
            return None
        heading = path.velocity(LONG_SPAN_MS)
        target = self._aimed_at(heading)
        if target is None or path.jumped(span_ms):
            return None
        return Trigger(path.onset_ms(heading), self._latest_ms, target)

    def _aimed_at(self, heading: complex) -> int | None:
        """Return the index of the target that a velocity clearly points at, if any.

        The velocity's component toward that target must be most of its size, and must exceed the
        component toward any other by more than noise or a curved path could explain.
        """
        path, settings = self._path, self._settings
        start = path.gaze[path.before(TAKE_OFF_MS)]
        if not self._targets or abs(start) >= self._halfway_deg:
            return None
        # An offset from the fixation point may be real or the calibration's: allow for half.
        towards = [_along(heading, target - start / 2) for target in self._targets]
        best, runner_up = sorted([*towards, -math.inf], reverse=True)[:2]
        noise_deg_s = settings.noise_multiple * path.noise_deg_s(LONG_SPAN_MS)
        aimed = best > abs(heading) * math.cos(math.radians(settings.max_angle_deg))
        clear = best - runner_up > max(noise_deg_s, MIN_LEAD * abs(heading))
        return towards.index(best) if aimed and clear else None

    def _arrived(self) -> Trigger | None:
        """Fire if gaze has stayed near a target, as after a slow drift or with a mouse."""
        path, radius_deg = self._path, self._settings.arrival_radius_deg
        stay = path.gaze[path.before(ARRIVAL_MS) :]
        for index, target in enumerate(self._targets):
            nearest = all(
                abs(stay[-1] - target) <= abs(stay[-1] - rival) for rival in self._targets
            )
            if nearest and all(abs(gaze - target) < radius_deg for gaze in stay):
                return Trigger(path.left_ms(radius_deg), self._latest_ms, index)
        return None


class _Noise(NamedTuple):
    speed_deg_s: float
    measured_ms: float


class _Path:
    """The valid samples so far. Methods look back from the newest, or from the index `at`."""

    def __init__(self) -> None:
        self.times_ms: list[float] = []
        self.gaze: list[complex] = []
        self._noise_of_span: dict[float, _Noise] = {}

    def before(self, span_ms: float, at: int = -1) -> int:
        """Return the index of the newest sample that is at least `span_ms` older, or else 0."""
        back_ms = CLOCK_SLACK_MS / 2 if span_ms == ONE_STEP else span_ms - CLOCK_SLACK_MS
        return bisect_right(self.times_ms, self.times_ms[at] - back_ms, lo=1) - 1

    def velocity(self, span_ms: float, at: int = -1) -> complex:
        """Return the change of position over the span, divided by its time, in degrees a second."""
        start = self.before(span_ms, at)
        elapsed_ms = self.times_ms[at] - self.times_ms[start]
        return (self.gaze[at] - self.gaze[start]) * 1000 / elapsed_ms

    def noise_deg_s(self, span_ms: float) -> float:
        """Return the median speed at rest. Wobble and microsaccades are too brief to raise it."""
        now_ms = self.times_ms[-1]
        noise = self._noise_of_span.get(span_ms)
        if noise is None or now_ms - noise.measured_ms > NOISE_KEPT_MS:
            last = max(self.before(TAKE_OFF_MS), 1)
            first = min(bisect_left(self.times_ms, now_ms - NOISE_WINDOW_MS), last - 1)
            stride = max(1, (last - first) // NOISE_SAMPLES)
            speeds = [abs(self.velocity(span_ms, at)) for at in range(last, first, -stride)]
            noise = self._noise_of_span[span_ms] = _Noise(median(speeds), now_ms)
        return noise.speed_deg_s

    def jumped(self, span_ms: float) -> bool:
        """Say whether gaze changed its velocity within the span faster than an eye can."""
        allowance_deg_s = JUMP_NOISE_MULTIPLE * self.noise_deg_s(ONE_STEP)
        for earlier, later in pairwise(range(max(self.before(span_ms), 1), len(self.gaze))):
            # From the middle of one step to the middle of the next.
            elapsed_s = (self.times_ms[later] - self.times_ms[earlier - 1]) / 2 / 1000
            change_deg_s = abs(self.velocity(ONE_STEP, later) - self.velocity(ONE_STEP, earlier))
            if change_deg_s > MAX_ACCELERATION_DEG_S2 * elapsed_s + allowance_deg_s:
                return True
        return False

    def onset_ms(self, heading: complex) -> float:
        """Return the time of the last sample before gaze began to move this way."""
        at = len(self.gaze) - 2
        while at and _along(self.velocity(SHORT_SPAN_MS, at), heading) > ONSET_SPEED_DEG_S:
            at -= 1
        return self.times_ms[at]

    def left_ms(self, radius_deg: float) -> float:
        """Return the time at which gaze was last this near the fixation point."""
        near = (at for at in reversed(range(len(self.gaze))) if abs(self.gaze[at]) < radius_deg)
        return self.times_ms[next(near, 0)]


def _along(vector: complex, direction: complex) -> float:
    """Return the component of a vector along a direction of any length."""
    return (vector * direction.conjugate()).real / abs(direction)
