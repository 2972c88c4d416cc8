"""The EyeLink as a `Tracker`, which is all that the rest of gazebias sees of it.

The tracker's own computer, the *host*, writes a file (the EDF) and sends samples over a network
*link*. This class keeps the order of things: connect, calibrate, record each episode, and fetch
the file. The other modules in this folder do the steps. docs/rig.md lists what is sent.

An *episode* is one recorded trial or gaze check. `host_name` is always the name of a file on the
host, and never a network name.
"""

import contextlib
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from ipaddress import IPv4Address
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from gazebias.hardware.eyelink.calibration import run_setup
from gazebias.hardware.eyelink.configure import configure, identify, open_file
from gazebias.hardware.eyelink.host_screen import draw_areas, show_title
from gazebias.hardware.eyelink.link import HostLink, load_pylink
from gazebias.hardware.eyelink.messages import TrialMessages, send
from gazebias.hardware.eyelink.stream import Stream
from gazebias.hardware.eyelink.transfer import fetch_file
from gazebias.hardware.tracker import Tracker, TrackerError
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.storage.records import Calibration, RecordingStart
from gazebias.sessions.storage.samples import Samples
from gazebias.sessions.trackers.eyelink import SAMPLE_RATES_HZ
from gazebias.stimuli.geometry import Rectangle, Screen
from gazebias.stimuli.scene import Scene

if TYPE_CHECKING:
    from gazebias.hardware.window import Window

Part = TypeVar("Part")
TARGET_DIAMETER_DEG = 0.5
# The host needs this long to write out a file.
FLUSH_MS = 500


def require_eyelink(rig: Rig) -> IPv4Address:
    """Return the host's address, after checking that pylink loads. Nothing is sent."""
    if rig.tracker.address is None:
        raise GazebiasError(
            "rig.yaml gives no tracker.address, and there is no default. Enter the EyeLink Host "
            "PC's address there, or use --tracker mouse for a dry run."
        )
    if rig.tracker.sample_rate_hz not in SAMPLE_RATES_HZ:
        raise GazebiasError(
            f"tracker.sample_rate_hz in rig.yaml is {rig.tracker.sample_rate_hz}, and an EyeLink "
            f"takes {', '.join(map(str, SAMPLE_RATES_HZ))}. Correct it, or name another tracker."
        )
    load_pylink()
    return rig.tracker.address


class EyeLinkTracker(Tracker):
    """An EyeLink 1000 or later. Without a window it cannot calibrate, but can fetch files."""

    has_host_file = True
    needs_calibration = True
    setup_help = "Calibrate with C, Space, Enter. Validate with V, Space, Enter. Leave with Escape."
    missing_samples_help = (
        "Join the two computers by one cable with no switch, and let the firewall pass that link."
    )
    late_samples_help = (
        "Turn off power saving and interrupt moderation on the network card, or lower "
        "tracker.link_filter_level."
    )

    def __init__(self, rig: Rig, now_ms: Callable[[], float], window: "Window | None") -> None:
        self._address = require_eyelink(rig)
        self._rig, self._now_ms, self._window = rig, now_ms, window
        self._link: HostLink | None = None
        # What the host's screen is to show during the next recording.
        self._title = "gazebias"
        self._areas: Sequence[Rectangle] = ()
        # These two exist only while it records.
        self._stream: Stream | None = None
        self._messages: TrialMessages | None = None
        self._has_open_file = False
        # In a continuous recording, this stays true between episodes.
        self._is_host_recording = False

    def connect(self, host_name: str | None, session_id: str, /) -> dict[str, Any]:
        """Connect, open a new file of this name with the session's id in it, and set the host up.

        Without a name, it connects only so that an earlier file can be fetched. Returns facts
        about the tracker for the journal.
        """
        self.close()
        if host_name is not None:
            self._require_matching_window()
        link = self._link = HostLink(self._address, self._wait)
        facts = identify(link)
        link.require("setOfflineMode")
        if host_name is None:
            # A run that crashed or lost its link has left its file open.
            self._close_file(link)
            return facts
        self._has_open_file = True
        open_file(link, host_name, session_id)
        return facts | configure(link, self._rig, facts["host_software"])

    def calibrate(self) -> list[Calibration]:
        """Hand the window to the host's set-up screen, and return the attempts made there."""
        link = _present(self._link, "connected")
        if self._window is None:
            raise TrackerError("The EyeLink cannot be calibrated without a window.")
        show_title(link, "gazebias: set-up")
        self._stop_host_recording(link)
        target_px = Screen.of(self._rig.screen).whole_px(TARGET_DIAMETER_DEG)
        # The task sets `must_leave_setup`, by which it can end the set-up, as on Ctrl-C.
        attempts = run_setup(link, self._window, target_px, self.must_leave_setup)
        show_title(link, "gazebias")
        return attempts

    def preview(self, title: str, areas: Sequence[Rectangle]) -> None:
        self._title, self._areas = title, areas

    def start_recording(self, episode_number: int, /) -> RecordingStart:
        link = _present(self._link if self._has_open_file else None, "connected to an open file")
        show_title(link, self._title)
        runs_on = self._is_host_recording
        if not runs_on:
            link.require("setOfflineMode")
            # The host cannot draw while it records, and one episode's areas do not suit the next.
            draw_areas(link, () if self.records_continuously else self._areas, self._rig.screen)
        self._messages = TrialMessages(link, self._now_ms, episode_number)
        self._is_host_recording = True
        # Making the stream starts the recording. Its `start` holds the eye and the clock's offset.
        self._stream = Stream(link, self._now_ms, self._rig.tracker, runs_on=runs_on)
        return self._stream.start

    def read(self) -> Samples:
        return _present(self._stream, "recording").read()

    def mark(self, scene: Scene, flip_ms: float) -> None:
        """Write a message into the file that this scene appeared, dated back to its flip."""
        _present(self._messages, "recording").mark(scene, flip_ms)

    def note_marker(self, code: int, /) -> None:
        if self._link and self._has_open_file:
            self._link.require_live()
            # EYE-EEG reads a keyword and a whole number, but not after a leading offset.
            send(self._link, f"MARKER {code}")

    def stop_recording(self, variables: Mapping[str, object]) -> None:
        """End the episode, and write its interest areas and these variables into the file."""
        stream = _present(self._stream, "recording")
        messages = _present(self._messages, "recording")
        messages.send_interest_areas()
        stream.run_out()
        if not self.records_continuously:
            _present(self._link, "connected").require("stopRecording")
            self._is_host_recording = False
        self._stream = self._messages = None
        # A loss is one occasion on which the link reported that it had dropped data.
        messages.send_result({**variables, "link_losses": stream.losses})
        stream.raise_fault()

    def fetch(
        self, host_name: str, session_id: str, destination: Path, trial_ids: Collection[int] = ()
    ) -> None:
        """Copy a file from the host, and check that it has this session's id and these trials."""
        link = _present(self._link, "connected")
        if self._has_open_file:
            self._close_file(link)
        if window := self._window:
            link.during_transfers(lambda: window.idle(window.now_ms(), eager=True))
        fetch_file(link, host_name, session_id, destination, trial_ids)

    def close(self) -> None:
        link, self._link = self._link, None
        if link is None:
            return
        with contextlib.closing(link), contextlib.suppress(TrackerError):
            link.require_live()
            if self._has_open_file:
                self._close_file(link)
        self._stream = self._messages = None
        self._has_open_file = self._is_host_recording = False

    def _stop_host_recording(self, link: HostLink) -> None:
        """Stop any recording, and leave the host idle."""
        if self._is_host_recording:
            link.require("stopRecording")
        self._stream = self._messages = None
        self._is_host_recording = False
        link.require("setOfflineMode")

    def _close_file(self, link: HostLink) -> None:
        """Stop any recording, and have the host write its file out and close it."""
        show_title(link, "gazebias: closing the file")
        self._stop_host_recording(link)
        link.wait(FLUSH_MS)
        # A host may refuse when no file is open.
        if (refusal := link.refusal("closeDataFile")) and self._has_open_file:
            raise TrackerError(f"The EyeLink did not close its file ({refusal}).")
        self._has_open_file = False

    def _wait(self, duration_ms: float) -> None:
        """Let time pass while other threads run and the window stays responsive."""
        if self._window is None:
            time.sleep(duration_ms / 1000)
            return
        until_ms = self._now_ms() + duration_ms
        while self._now_ms() < until_ms:
            self._window.idle(until_ms, eager=False)

    def _require_matching_window(self) -> None:
        """Refuse a window of another size than rig.yaml's, which is what the host is told."""
        size_px = self._rig.screen.width_px, self._rig.screen.height_px
        if self._window and self._window.size_px != size_px:
            raise TrackerError(
                "The window's size differs from the screen in rig.yaml, so gaze would be "
                "misplaced. Correct screen.width_px and height_px."
            )


def _present(part: Part | None, state: str) -> Part:
    """Return a part of the tracker that exists only in some state, or say that it is not in it."""
    if part is None:
        raise TrackerError(f"The EyeLink is not {state}.")
    return part
