"""What the runner relies on, from every source of gaze."""

import numpy as np
import pytest

from gazebias.experiments.synthetic.devices import SyntheticTracker
from gazebias.experiments.synthetic.eye import SyntheticEye
from gazebias.hardware.eyelink.tracker import EyeLinkTracker
from gazebias.hardware.mouse import MouseTracker
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.records import Calibration
from gazebias.sessions.samples import SAMPLE
from gazebias.sessions.settings.rig import Rig, TrackerSettings
from gazebias.stimuli.geometry import Point, Screen
from gazebias.stimuli.scene import BLANK
from support.fake_pylink import ADDRESS, installed
from support.fake_pylink_host import Host
from support.fake_pylink_session import seat_at

RIG = Rig(tracker=TrackerSettings(address=ADDRESS))
# Near the top left and the bottom right, so that a mirrored axis or another origin shows.
CORNERS = Point(200, 100), Point(1500, 1000)


class Seat:
    """One eye, watched by one kind of tracker."""

    def __init__(self, kind, host):
        self.display = VirtualDisplay(120)
        self.now_ms = self.display.now_ms
        self.eye = SyntheticEye(Screen.of(RIG.screen), 0.01, np.random.default_rng(1))
        if kind == "eyelink":
            window = seat_at(host, self.display, self.eye.gaze_px, RIG)
            self.tracker = EyeLinkTracker(RIG, self.now_ms, window)
        elif kind == "mouse":
            self.tracker = MouseTracker(self.now_ms, self._pointer)
        else:
            self.tracker = SyntheticTracker(self.eye, self.now_ms, {})
        self.facts = self.tracker.connect("GCONTRAC" if self.tracker.has_host_file else None, "id")

    def _pointer(self):
        (gaze,) = self.eye.gaze_px(np.array([self.now_ms()]))
        return None if np.isnan(gaze) else Point(gaze.real, gaze.imag)

    def wait(self, duration_ms):
        self.display.idle(self.now_ms() + duration_ms, False)

    def watch(self, duration_ms, poll_ms=2.3):
        batches = []
        for _ in range(round(duration_ms / poll_ms)):
            self.wait(poll_ms)
            batches.append(self.tracker.read())
            assert (batches[-1]["time_ms"] <= self.now_ms()).all()
        return np.concatenate(batches)


@pytest.fixture(params=["eyelink", "mouse", "synthetic"])
def seat(request):
    with installed(Host()) as host:
        seat = Seat(request.param, host)
        yield seat
        seat.tracker.close()


def test_samples_come_once_in_order_at_the_stated_rate(seat):
    offset_ms = seat.tracker.start_recording(1).clock.offset_ms
    samples = np.concatenate([seat.watch(100, 0.4), seat.watch(1500, 500)])
    assert samples.dtype == SAMPLE
    assert np.diff(samples["time_ms"]) == pytest.approx(1000 / seat.facts["sample_rate_hz"])
    assert samples["time_ms"] - samples["tracker_ms"] == pytest.approx(offset_ms)
    assert seat.now_ms() - samples["time_ms"][-1] < 5
    again = seat.tracker.read()
    assert (len(again), again.dtype) == (0, SAMPLE)


def test_gaze_is_in_pixels_from_the_top_left(seat):
    seat.tracker.start_recording(1)
    for corner in CORNERS:
        seat.eye.look_at(corner, seat.now_ms())
        last = seat.watch(150)[-1]
        assert (last["x_px"], last["y_px"]) == pytest.approx(corner, abs=25)


def test_a_blink_is_nan_at_its_own_time_and_no_fault(seat):
    seat.tracker.start_recording(1)
    start_ms = seat.now_ms() + 50
    seat.eye.blink(start_ms, 400)
    samples = seat.watch(600)
    lost = samples[np.isnan(samples["x_px"])]
    assert np.isnan([lost["y_px"], lost["pupil"]]).all()
    assert lost["time_ms"][[0, -1]] == pytest.approx([start_ms, start_ms + 400], abs=4)


def test_a_recording_holds_nothing_from_before_it(seat):
    seat.tracker.start_recording(1)
    seat.tracker.mark(BLANK, seat.display.show(BLANK))
    seat.wait(500)
    seat.tracker.stop_recording({"trial": 1, "note": "naïve\n100%"})
    seat.wait(500)
    asked_ms = seat.now_ms()
    seat.tracker.start_recording(2)
    assert seat.watch(20)["time_ms"][0] >= asked_ms


def test_a_tracker_that_needs_calibration_reports_its_error(seat):
    attempts = seat.tracker.calibrate()
    assert all(isinstance(attempt, Calibration) for attempt in attempts)
    assert bool(attempts and attempts[-1].mean_error_deg) == seat.tracker.needs_calibration


def test_it_closes_in_any_state_and_starts_afresh(seat, tmp_path):
    tracker = seat.tracker
    tracker.start_recording(1)
    tracker.close()
    tracker.close()
    tracker.connect("GCONTRA2" if tracker.has_host_file else None, "id")
    tracker.start_recording(2)
    assert len(seat.watch(20)) > 10
    tracker.stop_recording({})
    tracker.fetch("GCONTRAC", "id", tmp_path / "a.edf")
    assert (tmp_path / "a.edf").exists() == tracker.has_host_file
