"""Read key presses with the time at which they were made, however short the tap.

The window holds one `Keyboard`. It reads the device through psychtoolbox, so it hears keys
whichever window has the focus. experiments/engine/keystrokes.py tells responses from the operator's
typing.
"""

from collections import deque

from psychopy.hardware.keyboard import KeyboardDevice

from gazebias.sessions.storage.records import KeyPress

# More keys than can be held down at once.
REMEMBERED_PRESSES = 64


class Keyboard:
    """Reports each press once, although PsychoPy gives it while held and again when released."""

    def __init__(self) -> None:
        self._device = KeyboardDevice()
        self.reclaim()
        self._reported: deque[KeyPress] = deque(maxlen=REMEMBERED_PRESSES)

    def reclaim(self) -> None:
        """Let a participant's keys count even when the operator's terminal has the focus.

        The vendor's calibration graphics undo this on Windows and macOS, as they share the device.
        """
        self._device.muteOutsidePsychopy = False

    def presses(self) -> list[KeyPress]:
        """Return the presses since the last call, oldest first."""
        # The first call leaves out keys that were released already, the second those still held.
        keys = self._device.getKeys(waitRelease=False) + self._device.getKeys(waitRelease=True)
        seen = {KeyPress(str(key.name), float(key.tDown) * 1000) for key in keys}
        fresh = sorted(seen.difference(self._reported), key=lambda press: press.time_ms)
        self._reported.extend(fresh)
        return fresh
