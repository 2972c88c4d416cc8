"""A stand-in for an MRI scanner and its operator, for synthetic runs of a scanner study."""

import math

from gazebias.sessions.storage.records import KeyPress
from gazebias.stimuli.scene import Phase, Scene

# From the task's request to the first volume, and from one volume to the next.
START_UP_MS = 8000
VOLUME_MS = 2000


class SyntheticScanner:
    """It is started when the task waits for it, and stopped at the next page or pause."""

    def __init__(self, key: str) -> None:
        self._key = key
        self.next_volume_ms = math.inf

    def see(self, scene: Scene, at_ms: float) -> None:
        if scene.phase == Phase.SCANNER:
            self.next_volume_ms = at_ms + START_UP_MS
        elif scene.phase in (Phase.PAGE, Phase.MENU):
            self.next_volume_ms = math.inf

    def presses(self, now_ms: float) -> list[KeyPress]:
        """Return a press for each volume since the last call."""
        presses = []
        while self.next_volume_ms <= now_ms:
            presses.append(KeyPress(self._key, self.next_volume_ms))
            self.next_volume_ms += VOLUME_MS
        return presses
