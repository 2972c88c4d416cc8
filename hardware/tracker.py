"""What the runner needs from a source of gaze."""

import base64
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.records import Calibration, RecordingStart
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.scene import Scene


def wall_clock_ms() -> float:
    """A clock for a tracker that is used without a display."""
    return time.perf_counter() * 1000


def fresh_host_name() -> str:
    """Not seeded: two studies with one seed and one ID must not share a file on the host."""
    return "G" + base64.b32encode(uuid.uuid4().bytes).decode()[:7]


class TrackerError(GazebiasError):
    """The tracker failed. The visit pauses; `close`, then `connect`, starts afresh."""


class Tracker(ABC):
    """Any method may raise TrackerError, and none raises anything else when the device fails.

    A visit calls `connect`, then for each episode `preview`, `start_recording`, `read` and `mark`
    many times, and `stop_recording`; then `fetch` for each host file, and `close`.
    """

    # Whether it writes an EyeLink file of its own, which `connect` opens and `fetch` retrieves.
    has_host_file = False
    # Whether its gaze can be off, so that it is calibrated and checked against known targets.
    needs_calibration = False
    # What the operator must do in `calibrate`.
    setup_help = ""
    # `calibrate` asks this as it waits for the operator, and returns once the answer is yes.
    must_leave_setup: Callable[[], bool] = staticmethod(lambda: False)

    @abstractmethod
    def connect(self, host_name: str | None, session_id: str, /) -> dict[str, Any]:
        """Get ready to record, and return facts for the journal.

        `host_name` is eight letters and digits that no other file has had. With None, no file is
        opened: that is enough for `fetch`.
        """

    @abstractmethod
    def start_recording(self, episode_number: int, /) -> RecordingStart: ...

    @abstractmethod
    def read(self) -> Samples:
        """Every sample of this recording that has arrived since the last call, in order."""

    def calibrate(self) -> list[Calibration]:
        """Let the operator calibrate and validate, and return every attempt, oldest first."""
        return []

    def preview(self, title: str, areas: Sequence[Rectangle]) -> None:  # noqa: B027
        """Name the next episode and the places that matter in it, for the operator's screen."""

    def mark(self, scene: Scene, flip_ms: float) -> None:  # noqa: B027
        """Note a change of the display. It is called in timed phases, so it must be quick."""

    def stop_recording(self, variables: Mapping[str, object]) -> None:  # noqa: B027
        """End the episode. `variables` describe it for other programs."""

    def fetch(  # noqa: B027
        self, host_name: str, session_id: str, destination: Path, trial_ids: Collection[int] = ()
    ) -> None:
        """Copy a host file, closing it first if it is open. It is checked for `trial_ids`."""

    def close(self) -> None:  # noqa: B027
        """Release the device. This never raises, and may be called in any state."""
