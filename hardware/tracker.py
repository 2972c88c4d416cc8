"""What a session needs from a source of gaze: an eye tracker, the mouse or a synthetic eye.

An *episode* is one stretch of recording, such as a trial. The *host* is the tracker's own computer,
if it has one. It keeps a fuller record than it sends to us, in a *host file* (an EyeLink's EDF)
that is copied over when the session ends. Gaze is in pixels from the screen's top left corner, and
its times are ms on the task's clock.
"""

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
    """Read a clock that stands in for the task's when there is no display."""
    return time.perf_counter() * 1000


def fresh_host_name() -> str:
    """Make up a name for a host file, of the eight characters that an EyeLink allows.

    It is not seeded: two studies with one seed and one ID must not share a file on the host.
    """
    return "G" + base64.b32encode(uuid.uuid4().bytes).decode()[:7]


class TrackerError(GazebiasError):
    """The tracker failed. The visit pauses; `close`, then `connect`, starts afresh."""


class Tracker(ABC):
    """A source of gaze. When the device fails, any method raises TrackerError and nothing else.

    A visit calls `connect`. For each episode it then calls `preview` and `start_recording`, `read`
    and `mark` many times, and `stop_recording`. At the end it calls `fetch` for each host file, and
    `close`.
    """

    # Whether it writes an EyeLink file of its own, which `connect` opens and `fetch` retrieves.
    has_host_file = False
    # Whether its gaze can be off, so that it is calibrated and checked against known targets.
    needs_calibration = False
    # What the operator must do in `calibrate`.
    setup_help = ""
    # What the rig check advises if samples are missing, if they are late, and if gaze is misplaced.
    missing_samples_help = "Check the tracker's cables and its own program."
    late_samples_help = "Turn off power saving on this computer, and close other programs."
    misplaced_gaze_help = ""
    # Whether its own file, if it writes one, is to run on from one episode to the next.
    records_continuously = False
    # `calibrate` asks this as it waits for the operator, and returns once the answer is yes.
    must_leave_setup: Callable[[], bool] = staticmethod(lambda: False)

    @abstractmethod
    def connect(self, host_name: str | None, session_id: str, /) -> dict[str, Any]:
        """Get ready to record, and return facts for the journal.

        `host_name` is eight letters and digits that no other file has had. With None, no file is
        opened: that is enough for `fetch`.
        """

    @abstractmethod
    def start_recording(self, episode_number: int, /) -> RecordingStart:
        """Begin an episode, and say which eye is followed and how the clocks were aligned."""

    @abstractmethod
    def read(self) -> Samples:
        """Return every sample of this recording that has come since the last call, in order."""

    def probe(self) -> None:  # noqa: B027
        """Raise TrackerError if the device does not suit rig.yaml, and leave it unconnected.

        This comes before a session is stored, while its settings can still be corrected.
        """

    def calibrate(self) -> list[Calibration]:
        """Let the operator calibrate and validate, and return every attempt, oldest first."""
        return []

    def preview(self, title: str, areas: Sequence[Rectangle]) -> None:  # noqa: B027
        """Name the next episode and the places that matter in it, for the operator's screen."""

    def mark(self, scene: Scene, flip_ms: float) -> None:  # noqa: B027
        """Note a change of the display. It is called in timed phases, so it must be quick."""

    def note_marker(self, code: int, /) -> None:  # noqa: B027
        """Note a marker that has just gone to an amplifier. This may come at any time."""

    def stop_recording(self, variables: Mapping[str, object]) -> None:  # noqa: B027
        """End the episode. `variables` describe it for other programs."""

    def fetch(  # noqa: B027
        self, host_name: str, session_id: str, destination: Path, trial_ids: Collection[int] = ()
    ) -> None:
        """Copy a host file, closing it first if it is open.

        The copy is checked for the session's ID and for the episodes numbered `trial_ids`.
        """

    def close(self) -> None:  # noqa: B027
        """Release the device. This never raises, and may be called in any state."""
