"""The device behind hardware/trackers/lsl.py: a fake of pylsl, on the display's clock."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from gazebias.experiments.synthetic.devices import WatchedDisplay
from gazebias.experiments.visit.equipment import Equipment, synthetic_participant
from gazebias.hardware.trackers import real_tracker
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.storage.records import KeyPress
from support.fake_pylink_session import PollingDisplay

NAME = "Gaze"
LABELS = ["counter", "x", "y", "pupil", "valid"]
SETTINGS = (
    f"tracker.stream.name={NAME}",
    "tracker.stream.channels={x: x, y: y, pupil: pupil, validity: valid}",
)
# LSL's clock is ahead of the task's by the first, and the sender's ahead of LSL's by the second.
LSL_AHEAD_MS, SENDER_AHEAD_MS = 7_654_321.25, 12_000.5


def values_of(gaze_px, size_px=(1920, 1080)):
    """Shares of the screen and a diameter. A lost eye is flagged, with a position all the same."""
    is_seen = np.isfinite(gaze_px)
    gaze_px = np.where(is_seen, gaze_px, 300 + 300j)
    shares = gaze_px.real / size_px[0], gaze_px.imag / size_px[1]
    return np.column_stack([0 * is_seen, *shares, 4 * is_seen, is_seen]).astype(np.float32)


@dataclass
class Sender:
    """A tracker's program, its stream's description, and our inlet, in one."""

    rate_hz: float = 1000
    declared_hz: float | None = None
    names: tuple = (NAME,)
    labels: list | None = field(default_factory=lambda: LABELS)
    # Each is given the true times of samples.
    stamp_ms: object = lambda times_ms: times_ms
    is_sent: object = lambda times_ms: np.full(len(times_ms), True)
    delay_ms: float = 2
    is_gone: bool = False

    def attach(self, display, gaze_px):
        self.display, self.gaze_px = display, gaze_px

    def wait(self, span_s):
        VirtualDisplay.idle(self.display, self.display.now_ms() + 1000 * span_s, False)

    def local_clock(self):
        return (self.display.now_ms() + LSL_AHEAD_MS) / 1000

    def resolve_streams(self, wait_s):
        self.wait(wait_s)
        return [SimpleNamespace(name=lambda name=name: name) for name in self.names]

    def StreamInlet(self, _stream, max_buflen, recover):
        self._buffer_count, self.is_gone = int(max_buflen * self.rate_hz), False
        return self

    def info(self, _timeout_s):
        return SimpleNamespace(
            nominal_srate=lambda: self.rate_hz if self.declared_hz is None else self.declared_hz,
            channel_count=lambda: len(LABELS),
            get_channel_labels=lambda: self.labels,
        )

    def time_correction_ex(self, _timeout_s):
        return -SENDER_AHEAD_MS / 1000, 0.0, 0.0002

    def open_stream(self, _timeout_s):
        self._next = self._due_count()

    def _due_count(self):
        return int((self.display.now_ms() - self.delay_ms) * self.rate_hz / 1000) + 1

    def pull_chunk(self, wait_s, most, as_numpy):
        if self.is_gone:
            raise RuntimeError("the stream has been lost.")
        self.wait(wait_s)
        due = self._due_count()
        numbers = np.arange(max(self._next, due - self._buffer_count), due)
        numbers = numbers[self.is_sent(numbers * 1000 / self.rate_hz)][:most]
        self._next = numbers[-1] + 1 if len(numbers) == most else due
        times_ms = numbers * 1000 / self.rate_hz
        stamps_s = (self.stamp_ms(times_ms) + LSL_AHEAD_MS + SENDER_AHEAD_MS) / 1000
        return values_of(self.gaze_px(times_ms)), stamps_s


class AttendedWindow:
    """The display, with an operator who presses Enter on the page that asks for a calibration."""

    def __init__(self, display):
        self._display = display

    def __getattr__(self, name):
        return getattr(self._display, name)

    def presses(self):
        return [KeyPress("return", self._display.now_ms())]


@contextmanager
def installed(sender):
    with patch("gazebias.hardware.gaze_stream.tracker.load_lsl", lambda _settings: sender):
        yield sender


@contextmanager
def plugged_in(display, gaze_px, rig):
    """Gives the tracker's window."""
    with installed(Sender(rig.tracker.sample_rate_hz)) as sender:
        sender.attach(display, gaze_px)
        yield AttendedWindow(display)


def room_with(sender, make_display=PollingDisplay):
    """Equipment in which a synthetic participant sits at a real kind of tracker.

    `sender` is given their eye.
    """

    class Room(Equipment):
        def open_display(self):
            return make_display(self.plan.rig.screen.refresh_hz)

        def attach_tracker(self, display, session):
            player = synthetic_participant(session)
            sender.attach(display, player.eye.gaze_px)
            plan, window = self.plan, AttendedWindow(display)
            tracker = real_tracker(plan.tracker, plan.rig, display.now_ms, window)
            return WatchedDisplay(display, player), tracker

    return Room
