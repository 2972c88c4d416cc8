"""The tones that tell a participant whether an answer was right. hardware/speaker.py plays them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RAMP_MS = 8
AMPLITUDE = 0.4


class Tone(NamedTuple):
    """A pure tone."""

    pitch_hz: float
    duration_ms: float

    def waveform(self, rate_hz: float) -> NDArray[np.float32]:
        """Return its samples from -1 to 1, faded in and out so that it does not click."""
        time_ms = np.arange(round(self.duration_ms * rate_hz / 1000)) * 1000 / rate_hz
        envelope = (np.minimum(time_ms, time_ms[::-1]) / RAMP_MS).clip(0, 1)
        wave = np.sin(2 * np.pi * self.pitch_hz * time_ms / 1000)
        return (AMPLITUDE * envelope * wave).astype(np.float32)
