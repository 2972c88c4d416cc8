"""What the runner relies on, from every source of gaze, and that one file adds another."""

import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module

import numpy as np
import pytest

from gazebias.experiments.check.link import LinkReport
from gazebias.experiments.check.run import CheckRequest, check_rig
from gazebias.experiments.synthetic.devices import SyntheticTracker, WatchedDisplay
from gazebias.experiments.synthetic.eye import SyntheticEye
from gazebias.experiments.visit import equipment
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware import trackers
from gazebias.hardware.gaze_stream.tracker import StreamTracker
from gazebias.hardware.mouse import MouseTracker
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.rig import Rig, TrackerSettings
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Calibration
from gazebias.sessions.storage.samples import SAMPLE
from gazebias.stimuli.geometry import Point, Screen
from gazebias.stimuli.scene import BLANK
from support.fake_pylink import ADDRESS
from support.visits import SHORT, trials_csv

STREAM = {"name": "Gaze", "channels": {"x": "x", "y": "y", "pupil": "pupil", "validity": "valid"}}
RIG = Rig(tracker=TrackerSettings(address=ADDRESS, stream=STREAM))
# Near the top left and the bottom right, so that a mirrored axis or another origin shows.
CORNERS = Point(200, 100), Point(1500, 1000)


def pointer_of(eye, now_ms):
    (gaze,) = eye.gaze_px(np.array([now_ms]))
    return None if np.isnan(gaze) else Point(gaze.real, gaze.imag)


class TrackedEye:
    """One eye, watched by one kind of tracker."""

    def __init__(self):
        self.display = VirtualDisplay(120)
        self.now_ms = self.display.now_ms
        self.eye = SyntheticEye(Screen.of(RIG.screen), 0.01, np.random.default_rng(1))

    @contextmanager
    def watched_by(self, name):
        if name == "mouse":
            yield MouseTracker(self.now_ms, lambda: pointer_of(self.eye, self.now_ms()))
        elif name == "synthetic":
            yield SyntheticTracker(self.eye, self.now_ms, {})
        else:
            device = import_module(f"support.device_{name}")
            with device.plugged_in(self.display, self.eye.gaze_px, RIG) as window:
                yield trackers.real_tracker(name, RIG, self.now_ms, window)

    def connect(self, tracker):
        self.tracker = tracker
        self.facts = self.tracker.connect("GCONTRAC" if self.tracker.has_host_file else None, "id")

    def wait(self, duration_ms):
        self.display.idle(self.now_ms() + duration_ms, False)

    def watch(self, duration_ms, poll_ms=2.3):
        batches = []
        for _ in range(round(duration_ms / poll_ms)):
            self.wait(poll_ms)
            batches.append(self.tracker.read())
            assert (batches[-1]["time_ms"] <= self.now_ms()).all()
        return np.concatenate(batches)


@pytest.fixture(params=[name for name in trackers.tracker_names() if name != "none"])
def tracked(request):
    tracked = TrackedEye()
    with tracked.watched_by(request.param) as tracker:
        tracked.connect(tracker)
        yield tracked
        tracker.close()


def test_no_tracker_keeps_the_order_of_calls_and_gives_no_samples():
    tracker = trackers.real_tracker("none", RIG, VirtualDisplay(120).now_ms, None)
    assert "sample_rate_hz" not in tracker.connect(None, "id")
    assert tracker.start_recording(1).eye is None
    assert (len(tracker.read()), tracker.read().dtype) == (0, SAMPLE)
    assert not (tracker.needs_calibration or tracker.has_host_file)


def test_samples_come_once_in_order_at_the_stated_rate(tracked):
    offset_ms = tracked.tracker.start_recording(1).clock.offset_ms
    samples = np.concatenate([tracked.watch(100, 0.4), tracked.watch(1500, 500)])
    assert samples.dtype == SAMPLE
    assert np.diff(samples["time_ms"]) == pytest.approx(1000 / tracked.facts["sample_rate_hz"])
    assert samples["time_ms"] - samples["tracker_ms"] == pytest.approx(offset_ms)
    assert tracked.now_ms() - samples["time_ms"][-1] < 5
    again = tracked.tracker.read()
    assert (len(again), again.dtype) == (0, SAMPLE)


def test_gaze_is_in_pixels_from_the_top_left(tracked):
    tracked.tracker.start_recording(1)
    for corner in CORNERS:
        tracked.eye.look_at(corner, tracked.now_ms())
        last = tracked.watch(150)[-1]
        assert (last["x_px"], last["y_px"]) == pytest.approx(corner, abs=25)


def test_a_blink_is_nan_at_its_own_time_and_no_fault(tracked):
    tracked.tracker.start_recording(1)
    start_ms = tracked.now_ms() + 50
    tracked.eye.blink(start_ms, 400)
    samples = tracked.watch(600)
    lost = samples[np.isnan(samples["x_px"])]
    assert np.isnan([lost["y_px"], lost["pupil"]]).all()
    assert lost["time_ms"][[0, -1]] == pytest.approx([start_ms, start_ms + 400], abs=4)


def test_a_recording_holds_nothing_from_before_it(tracked):
    tracked.tracker.start_recording(1)
    tracked.tracker.mark(BLANK, tracked.display.show(BLANK))
    tracked.wait(500)
    tracked.tracker.stop_recording({"trial": 1, "note": "naïve\n100%"})
    tracked.wait(500)
    asked_ms = tracked.now_ms()
    tracked.tracker.start_recording(2)
    assert tracked.watch(20)["time_ms"][0] >= asked_ms


def test_a_calibration_reports_its_error_or_leaves_that_to_the_gaze_check(tracked):
    attempts = tracked.tracker.calibrate()
    assert all(isinstance(attempt, Calibration) for attempt in attempts)
    calibrates_elsewhere = isinstance(tracked.tracker, StreamTracker)
    has_error = bool(attempts and attempts[-1].mean_error_deg)
    assert has_error == (tracked.tracker.needs_calibration and not calibrates_elsewhere)


def test_it_closes_in_any_state_and_starts_afresh(tracked, tmp_path):
    tracker = tracked.tracker
    tracker.start_recording(1)
    tracker.close()
    tracker.close()
    tracker.connect("GCONTRA2" if tracker.has_host_file else None, "id")
    tracker.start_recording(2)
    assert len(tracked.watch(20)) > 10
    tracker.stop_recording({})
    tracker.fetch("GCONTRAC", "id", tmp_path / "a.edf")
    assert (tmp_path / "a.edf").exists() == tracker.has_host_file


NEW_TRACKER = """
from gazebias.hardware.mouse import MouseTracker
from gazebias.sessions.storage.records import Calibration


class Acme(MouseTracker):
    needs_calibration = True

    def connect(self, host_name, session_id):
        return {"model": "Acme", "sample_rate_hz": 1000}

    def calibrate(self):
        return [Calibration(kind="validation", succeeded=True, mean_error_deg=0.2)]


def make_tracker(rig, now_ms, window):
    return Acme(now_ms, lambda: window.gaze())
"""


@pytest.fixture
def acme(tmp_path, monkeypatch):
    """A folder that counts as part of hardware/trackers, with one new file."""
    (folder := tmp_path / "trackers").mkdir()
    (folder / "acme.py").write_text(NEW_TRACKER, encoding="utf-8")
    monkeypatch.setattr(trackers, "__path__", [*trackers.__path__, str(folder)])
    yield folder
    sys.modules.pop(f"{trackers.__name__}.acme", None)


def test_one_new_file_runs_a_real_session(acme, tmp_path):
    class Room(equipment.Equipment):
        def open_display(self):
            return VirtualDisplay(120)

        def attach_tracker(self, display, session):
            player, idle = equipment.synthetic_participant(session), display.idle
            display.idle = lambda until_ms, eager: idle(min(until_ms, display.now_ms() + 20), eager)
            display.gaze = lambda: pointer_of(player.eye, display.now_ms())
            return WatchedDisplay(display, player), super().attach_tracker(display, session)[1]

    create_study(tmp_path)
    request = VisitRequest(tmp_path, "1", "bandit", overrides=(*SHORT, "tracker.kind=Acme"))
    session = run_visit(request, make_equipment=Room)
    assert (session.info.tracker, session.info.source) == ("acme", "real")
    assert session.all(Calibration)
    assert trials_csv(session).left_dwell.max() > 0.1
    assert replay_session(session).differences == []


def test_one_new_file_is_checked(acme, tmp_path, monkeypatch):
    def no_window(*_, **__):
        raise GazebiasError("No window.")

    monkeypatch.setattr("gazebias.experiments.check.run.open_window", no_window)
    monkeypatch.setattr("gazebias.experiments.check.gaze.check_link", lambda *_: LinkReport([]))
    request = CheckRequest(tmp_path, *load_settings(tmp_path, required=False), "acme")
    findings = {finding.name: finding.text for finding in check_rig(request)}
    assert findings["tracker"] == "Connected to the Acme tracker."
    assert "calibration" in findings


def test_one_new_file_is_offered_without_being_loaded(acme):
    (acme / "acme.py").write_text("raise ImportError", encoding="utf-8")
    program = (
        "import sys; from gazebias.hardware import trackers; "
        "trackers.__path__.append(sys.argv.pop()); from gazebias.cli.main import main; main()"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, "run", "--help", acme])
    assert b"none, acme, mouse, synthetic" in b" ".join(printed.split())


def test_an_unknown_tracker_is_refused_before_anything_is_stored(tmp_path):
    create_study(tmp_path)
    with pytest.raises(GazebiasError, match=r"'tobii'. Allowed: .*eyelink.*mouse, synthetic"):
        run_visit(VisitRequest(tmp_path, "1", tracker="tobii"))
    assert not (tmp_path / "data").exists()
