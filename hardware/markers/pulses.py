"""Send markers one after another, so that their pulses never overlap, without ever sleeping.

A marker's *pulse* lasts `pulse_ms`, and the lines then rest at 0 for `gap_ms`. Without that rest,
an amplifier would miss a repeated code, or read a mixture of two. A marker that comes sooner waits
in a queue. Whoever owns a `PulseLine` calls `advance` again when its `due_ms` has come.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from gazebias.hardware.markers.ports import MarkerPort
from gazebias.sessions.settings.markers import MarkerSettings

# Whatever the owner wants back when a marker has left.
Label = TypeVar("Label")


class _Waiting(NamedTuple, Generic[Label]):
    code: int
    event_ms: float
    label: Label


class PulseLine(Generic[Label]):
    """One port's queue. `on_sent` is given each marker's label, and the time at which it left."""

    def __init__(
        self,
        port: MarkerPort,
        settings: MarkerSettings,
        now_ms: Callable[[], float],
        on_sent: Callable[[Label, float], None],
    ) -> None:
        self._port, self._settings = port, settings
        self._now_ms, self._on_sent = now_ms, on_sent
        self._queue: deque[_Waiting[Label]] = deque()
        self._is_pulse_on = False
        # When the pulse or the rest that is under way ends. Infinite while the line is free.
        self.due_ms = math.inf

    def open(self) -> None:
        """Open the port. Markers that a failure left waiting are too old to be of use."""
        self._queue.clear()
        self._port.open()
        self._is_pulse_on = False
        self._rest()

    def send(self, code: int, event_ms: float, label: Label) -> None:
        """Send the marker of an event that took place at `event_ms`, as soon as the line allows."""
        self._queue.append(_Waiting(code, event_ms, label))
        self.advance()

    def advance(self) -> None:
        """Do whatever is due: end the pulse, end the rest, or start the next pulse."""
        if self._now_ms() >= self.due_ms:
            self.due_ms = math.inf
            if self._is_pulse_on:
                self._is_pulse_on = False
                self._port.end_pulse()
                self._rest()
        if self._queue and self.due_ms == math.inf:
            marker = self._queue.popleft()
            self._port.send(marker.code, self._now_ms() - marker.event_ms)
            sent_ms = self._now_ms()
            if self._port.has_pulses:
                self._is_pulse_on = True
                self.due_ms = sent_ms + self._settings.pulse_ms
            self._on_sent(marker.label, sent_ms)

    def close(self) -> None:
        """Release the port, without leaving a pulse standing on it."""
        try:
            if self._is_pulse_on:
                time.sleep(self._settings.pulse_ms / 1000)
                self._port.end_pulse()
        finally:
            self._port.close()

    def _rest(self) -> None:
        """Count the rest from now, so that a pulse which ended late does not shorten it."""
        self.due_ms = self._now_ms() + self._settings.gap_ms if self._port.has_pulses else math.inf
