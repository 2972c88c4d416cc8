"""No tracker: a real session of choices alone, for a lab that has none.

It gives no samples, so every measure of gaze is missing. A task or a design that cannot do without
gaze is refused before it starts, by `experiments/visit/suitability.py`.
"""

from collections.abc import Callable
from typing import Any

from gazebias.hardware.tracker import Tracker
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.storage.records import RecordingStart
from gazebias.sessions.storage.samples import Samples, lost_samples


class NoTracker(Tracker):
    def connect(self, _host_name: str | None, _session_id: str, /) -> dict[str, Any]:
        return {"model": "none"}

    def start_recording(self, _episode_number: int, /) -> RecordingStart:
        return RecordingStart()

    def read(self) -> Samples:
        return lost_samples(0)


def make_tracker(_rig: Rig, _now_ms: Callable[[], float], _window: object) -> Tracker:
    return NoTracker()
