"""A simulated eye as a tracker would report it, for synthetic participants and the rig check.

Saccades and blinks are planned ahead, and gaze at any time follows from those plans. A saccade of
amplitude A degrees lasts SACCADE_BASE_MS + SACCADE_MS_PER_DEG * A, and has covered the share
(1 - cos(pi * t)) / 2 of its path when the share t of that time has passed. The tracker's error is
added to this: noise in every sample, a slow drift, and a fixed offset.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.stimuli.geometry import Point, Screen

# The main sequence: a saccade's duration grows in step with its size.
SACCADE_BASE_MS = 21
SACCADE_MS_PER_DEG = 2.2
OFFSET_SD_DEG = 0.1
DRIFT_SD_DEG = 0.06
# The drift runs straight between random points this far apart.
DRIFT_KNOT_MS = 400
# The noise repeats after this many samples, which makes it a function of time alone.
NOISE_SAMPLES = 60_000
PUPIL_AREA = 1000.0


class Blink(NamedTuple):
    start_ms: float
    end_ms: float


class Movement(NamedTuple):
    """A saccade, with how far it takes the eye as x + iy."""

    start_ms: float
    end_ms: float
    shift_px: complex


class SyntheticEye:
    """Positions are complex, x + iy in screen pixels. Plans must be made in order of time."""

    def __init__(self, screen: Screen, noise_deg: float, rng: np.random.Generator) -> None:
        self._px_per_deg = screen.px_per_deg
        # Where the eye was before the first of the movements that are still remembered.
        self._rest_px = complex(*screen.centre)
        self._movements: list[Movement] = []
        self._blinks: list[Blink] = []

        def scatter(sd_deg: float, count: int) -> NDArray[np.complex128]:
            """Draw points x + iy whose x and y are independent and normal."""
            return rng.normal(0, sd_deg, 2 * count).view(np.complex128)

        white = scatter(noise_deg, NOISE_SAMPLES)
        # The tracker's filter makes neighbouring samples alike.
        noise = (white + np.roll(white, 1)) / math.sqrt(2)
        knots_ms = np.arange(0, NOISE_SAMPLES, DRIFT_KNOT_MS)
        wander = scatter(DRIFT_SD_DEG, len(knots_ms))
        drift = np.interp(np.arange(NOISE_SAMPLES), knots_ms, wander, period=NOISE_SAMPLES)
        self._error_px = (noise + drift + scatter(OFFSET_SD_DEG, 1)) * screen.px_per_deg

    @property
    def goal(self) -> Point:
        """Where the eye will be when its plans are done."""
        goal_px = self._rest_px + sum(movement.shift_px for movement in self._movements)
        return Point(goal_px.real, goal_px.imag)

    @property
    def blinks(self) -> list[Blink]:
        """The blinks that are planned, under way or just past."""
        return self._blinks

    def errors_deg(self, count: int) -> NDArray[np.float64]:
        """Return how far off the reported gaze is at `count` evenly spread moments."""
        return np.abs(self._error_px[:: NOISE_SAMPLES // count][:count]) / self._px_per_deg

    def look_at(self, point: Point, start_ms: float) -> float:
        """Plan a saccade, to start no sooner than the last has ended. Return when it will land."""
        shift_px = complex(*point) - complex(*self.goal)
        if self._movements:
            start_ms = max(start_ms, self._movements[-1].end_ms)
        end_ms = start_ms + SACCADE_BASE_MS + SACCADE_MS_PER_DEG * abs(shift_px) / self._px_per_deg
        self._movements.append(Movement(start_ms, end_ms, shift_px))
        return end_ms

    def blink(self, start_ms: float, duration_ms: float) -> None:
        self._blinks.append(Blink(start_ms, start_ms + duration_ms))

    def drop_plans(self, now_ms: float) -> None:
        """Cancel what has not begun, and forget what is long past."""
        past_ms = now_ms - 1000
        self._rest_px += sum(move.shift_px for move in self._movements if move.end_ms < past_ms)
        self._movements = [
            move for move in self._movements if move.end_ms >= past_ms and move.start_ms <= now_ms
        ]
        self._blinks = [
            blink for blink in self._blinks if blink.end_ms >= past_ms and blink.start_ms <= now_ms
        ]

    def still_until_ms(self, now_ms: float) -> float:
        """Return when the next saccade starts, which is in the past while one is under way."""
        return next((move.start_ms for move in self._movements if move.end_ms > now_ms), math.inf)

    def gaze_px(self, times_ms: NDArray[np.float64]) -> NDArray[np.complex128]:
        """Return what a tracker would report at these increasing times, with NaN in a blink."""
        gaze = self._rest_px + self._error_px[times_ms.astype(np.int64) % NOISE_SAMPLES]
        if not len(times_ms):
            return gaze
        for start_ms, end_ms, shift_px in self._movements:
            if end_ms <= times_ms[0]:
                gaze += shift_px
            elif start_ms < times_ms[-1]:
                progress = ((times_ms - start_ms) / (end_ms - start_ms)).clip(0, 1)
                gaze += shift_px * (1 - np.cos(np.pi * progress)) / 2
        for start_ms, end_ms in self._blinks:
            gaze[(times_ms >= start_ms) & (times_ms < end_ms)] = complex(math.nan, math.nan)
        return gaze
