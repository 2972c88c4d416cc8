"""Deciding, a few milliseconds into a saccade, which target the eye is heading for."""

import cmath
import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.settings.trigger import TriggerSettings


class Trigger(NamedTuple):
    onset_ms: float
    decided_ms: float
    target: int


class SaccadeTrigger:
    def __init__(
        self,
        settings: TriggerSettings,
        fixation_deg: tuple[float, float],
        targets_deg: Sequence[tuple[float, float]],
    ) -> None:
        self._settings = settings
        self._fixation = complex(*fixation_deg)
        self._targets = [complex(*target) - self._fixation for target in targets_deg]
        self._times: list[float] = []
        self._gaze: list[complex] = []
        self._trigger: Trigger | None = None

    def feed(
        self, time_ms: NDArray[np.float64], x_deg: NDArray[np.float64], y_deg: NDArray[np.float64]
    ) -> Trigger | None:
        for time, x, y in zip(time_ms.tolist(), x_deg.tolist(), y_deg.tolist(), strict=True):
            if self._trigger:
                break
            if math.isfinite(x + y):
                self._times.append(time)
                self._gaze.append(complex(x, y) - self._fixation)
                self._trigger = self._decide()
        return self._trigger

    def _decide(self) -> Trigger | None:
        times, gaze, settings = self._times, self._gaze, self._settings
        now, here = times[-1], gaze[-1]
        before, rest = bisect_right(times, now - 4) - 1, bisect_right(times, now - 16) - 1
        if rest < 0:
            return None
        for index, target in enumerate(self._targets):
            if max(abs(here - target), abs(gaze[before] - target)) < settings.arrival_radius_deg:
                return Trigger(times[rest], now, index)
        travel = here - gaze[rest]
        speed = 1000 * abs(here - gaze[before]) / (now - times[before])
        moving = gaze[-1] != gaze[-2] != gaze[-3]
        if moving and speed > settings.min_speed_deg_s and abs(travel) > settings.min_travel_deg:
            for index, target in enumerate(self._targets):
                if abs(math.degrees(cmath.phase(travel / target))) < settings.max_angle_deg:
                    return Trigger(times[before], now, index)
        return None
