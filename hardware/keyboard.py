"""Key presses with the time at which they were made, however short the tap."""

from collections import deque

from psychopy.hardware.keyboard import KeyboardDevice

from gazebias.sessions.storage.records import KeyPress


class Keyboard:
    def __init__(self) -> None:
        self._device = KeyboardDevice()
        self.reclaim()
        self._reported: deque[KeyPress] = deque(maxlen=64)

    def reclaim(self) -> None:
        """Let a participant's keys count even when the operator's terminal has the focus.

        The vendor's calibration graphics undo this on Windows and macOS, as they share the device.
        """
        self._device.muteOutsidePsychopy = False

    def presses(self) -> list[KeyPress]:
        # The first call leaves out keys that were released already, the second those still held.
        keys = self._device.getKeys(waitRelease=False) + self._device.getKeys(waitRelease=True)
        seen = {KeyPress(str(key.name), float(key.tDown) * 1000) for key in keys}
        fresh = sorted(seen.difference(self._reported), key=lambda press: press.time_ms)
        self._reported.extend(fresh)
        return fresh
