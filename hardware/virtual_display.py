"""A `Display` that draws nothing, on a clock that jumps instead of waiting.

With a synthetic participant, it lets the real tasks play an hour's session in seconds and without
a screen. That is what `--headless`, `gazebias simulate` and most tests use.
"""

import math
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from gazebias.hardware.display import DRAWING_MS
from gazebias.sessions.storage.records import KeyPress
from gazebias.stimuli.scene import Scene, Stimulus
from gazebias.stimuli.tones import Tone


class VirtualDisplay:
    """A perfect screen: it never drops a frame, loses the focus or is closed."""

    has_sound = has_focus = is_visible = True
    is_closed = False

    def __init__(self, refresh_hz: float) -> None:
        self.frame_ms = 1000 / refresh_hz
        self.lead_ms = self.frame_ms / 2 + DRAWING_MS
        self._now_ms = 0.0

    def take_focus(self) -> None:
        """It never loses the focus."""

    def raised_priority(self) -> AbstractContextManager[None]:
        return nullcontext()

    def now_ms(self) -> float:
        return self._now_ms

    def prepare(self, stimuli: Iterable[Stimulus]) -> None:
        """There is nothing to build."""

    def show(self, _scene: Scene, /) -> float:
        """Jump to the first refresh that leaves time to draw, and return its time."""
        self._now_ms = math.ceil((self._now_ms + DRAWING_MS) / self.frame_ms) * self.frame_ms
        return self._now_ms

    def idle(self, until_ms: float, /, eager: bool) -> None:  # noqa: ARG002
        self._now_ms = max(self._now_ms, until_ms)

    def presses(self) -> list[KeyPress]:
        return []

    def play(self, _tone: Tone, /) -> float:
        return 0.0

    def describe(self) -> dict[str, Any]:
        return {"kind": "virtual"}

    def close(self) -> None:
        """There is nothing to release."""
