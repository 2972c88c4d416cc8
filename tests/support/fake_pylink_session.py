"""The real EyeLink adapter on a virtual display, against the fake pylink."""

from dataclasses import dataclass
from functools import partial

from gazebias.experiments.synthetic.devices import WatchedDisplay
from gazebias.experiments.visit.equipment import Equipment, synthetic_participant
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.eyelink.tracker import EyeLinkTracker
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.rig import Rig, TrackerSettings
from gazebias.sessions.settings.template import create_study
from support.fake_pylink import ADDRESS, installed
from support.fake_pylink_host import Host

SHORT_PROTOCOL = (
    "bandit.practice_trials=0",
    "bandit.main_trials=6",
    "saccade.fovea_test.trials=0",
    "saccade.training_trials=0",
    "saccade.blocks=1",
    "saccade.trials_per_block=6",
)


def play_eyelink_session(
    study_folder,
    task="bandit",
    participant="1",
    *,
    overrides=(),
    host=None,
    console=None,
    **request,
):
    """Play a short, whole, "real" session and return it. Its edf/ file holds ASC text.

    A study is made if the folder has none. Pass a `Host` to inject faults or to look at it later.
    """
    if not (study_folder / "study.yaml").exists():
        settings = [f"tracker.address={ADDRESS}", *SHORT_PROTOCOL, *overrides]
        create_study(study_folder, *load_settings(study_folder, settings, 1, required=False))
    visit = VisitRequest(study_folder, participant, task, overrides=overrides, **request)
    with installed(host or Host()) as host:
        return run_visit(visit, console, partial(FakeRig, host=host))


class PollingDisplay(VirtualDisplay):
    """Its clock takes short steps, so that the link is read throughout, as in a window."""

    def idle(self, until_ms, eager):
        super().idle(min(until_ms, self.now_ms() + 100), eager)


@dataclass(kw_only=True)
class FakeRig(Equipment):
    host: Host

    def open_display(self):
        return PollingDisplay(self.plan.rig.screen.refresh_hz)

    def attach_tracker(self, display, session):
        player = synthetic_participant(session)
        window = attach_host(self.host, display, player.eye.gaze_px, self.plan.rig)
        tracker = EyeLinkTracker(self.plan.rig, display.now_ms, window)
        return WatchedDisplay(display, player), tracker


def attach_host(host, display, gaze_px, rig):
    """Put the host on this display's clock, and return a window for the adapter."""
    # The host's clock runs on from one process to the next.
    if host.files:
        host.clock_start_ms = host.clock_ms() + 60_000
    host.now_ms, host.gaze_px = display.now_ms, gaze_px
    host.wait = lambda span_ms: VirtualDisplay.idle(display, display.now_ms() + span_ms, False)
    host.screen_px = rig.screen.width_px, rig.screen.height_px
    return VirtualWindow(display, host.screen_px)


class VirtualWindow:
    """As much of a Window, and of PsychoPy's inside it, as the adapter uses."""

    color, is_closed = (186, 186, 186), False

    def __init__(self, display, size_px):
        self.now_ms, self.size_px, self.psychopy_window = display.now_ms, size_px, self
        self._display, self.flips, self.idles = display, 0, 0
        self.hears_other_windows = True

    def flip(self):
        self.flips += 1

    def idle(self, until_ms, eager):
        self.idles += 1
        self._display.idle(until_ms, eager)

    def reclaim_keyboard(self):
        self.hears_other_windows = True


class Desktop:
    """The adapter alone, with a host and a clock that the test moves."""

    SESSION_ID, HOST_NAME = "5e5510", "GTEST001"

    def __init__(self, host, **tracker_settings):
        self.host, self.display = host, VirtualDisplay(120)
        self.rig = Rig(tracker=TrackerSettings(address=ADDRESS, **tracker_settings))
        self.window = attach_host(host, self.display, host.gaze_px, self.rig)
        self.tracker = EyeLinkTracker(self.rig, self.display.now_ms, self.window)

    def connect(self):
        return self.tracker.connect(self.HOST_NAME, self.SESSION_ID)

    def record(self):
        self.connect()
        return self.tracker.start_recording(1)

    def read_after(self, duration_ms):
        self.host.wait(duration_ms)
        return self.tracker.read()

    def fetch(self, destination):
        self.tracker.fetch(self.HOST_NAME, self.SESSION_ID, destination)
        return destination

    @property
    def messages(self):
        return [text for _, text in self.host.files[f"{self.HOST_NAME}.EDF"].messages]
