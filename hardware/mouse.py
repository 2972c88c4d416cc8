"""The mouse as a tracker, for dry runs: the pointer is gaze, and the right button is a blink.

This is the shortest example of a `Tracker`. The window supplies the pointer's position.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gazebias.hardware.tracker import Tracker
from gazebias.sessions.storage.records import RecordingStart
from gazebias.sessions.storage.samples import Samples, lost_samples
from gazebias.stimuli.geometry import Point

NOWHERE = Point(math.nan, math.nan)


class MouseTracker(Tracker):
    """Gives a sample for every millisecond, as an EyeLink would.

    `pointer` returns the position in the screen's pixels, or None in a blink. It can be read only
    at each poll, so the samples in between repeat the last position.
    """

    def __init__(self, now_ms: Callable[[], float], pointer: Callable[[], Point | None]) -> None:
        self._now_ms = now_ms
        self._pointer = pointer
        self._held = NOWHERE
        self._read_to_ms = 0

    def connect(self, _host_name: str | None, _session_id: str, /) -> dict[str, Any]:
        return {"model": "mouse", "sample_rate_hz": 1000}

    def start_recording(self, _episode_number: int, /) -> RecordingStart:
        self._read_to_ms = math.floor(self._now_ms())
        self._held = self._pointer() or NOWHERE
        return RecordingStart()

    def read(self) -> Samples:
        times_ms = np.arange(self._read_to_ms, math.floor(self._now_ms())) + 1
        samples = lost_samples(len(times_ms))
        if len(samples):
            samples["time_ms"] = samples["tracker_ms"] = times_ms
            # Only the newest sample shows where the pointer is now.
            samples["x_px"], samples["y_px"] = self._held
            self._held = self._pointer() or NOWHERE
            samples["x_px"][-1], samples["y_px"][-1] = self._held
            self._read_to_ms = int(times_ms[-1])
        return samples
