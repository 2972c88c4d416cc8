"""A tracker that streams over LSL: its settings, its faults, and whole sessions on a fake."""

import math

import numpy as np
import pytest

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.analysis.study.methods.section import methods_section
from gazebias.analysis.study.review import review_session
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.gaze_stream.channels import ChannelReader
from gazebias.hardware.tracker import TrackerError
from gazebias.hardware.trackers import real_tracker
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Episode, Pause, TrackerConnected
from support.device_lsl import SETTINGS, Sender, installed, room_with
from support.visits import trials_csv

SHORT = ("bandit.practice_trials=0", "bandit.main_trials=6", "synthetic.gaze_loss_probability=0")


@pytest.fixture
def rig_with(tmp_path):
    return lambda *changes: load_settings(tmp_path, (*SETTINGS, *changes), required=False)[1]


def connected(sender, rig):
    display = VirtualDisplay(120)
    sender.attach(display, lambda times_ms: np.full(len(times_ms), 500 + 400j))
    with installed(sender):
        tracker = real_tracker("lsl", rig, display.now_ms, None)
    tracker.connect(None, "id")
    return tracker


@pytest.mark.parametrize(
    ("units", "origin", "values"),
    [
        ("share", "top_left", (0.25, 0.1)),
        ("share", "centre", (-0.25, 0.4)),
        ("px", "bottom_left", (480, 972)),
        ("cm", "centre", (-15.25, 13.72)),
        ("MM", "top_left", (152.5, 34.3)),
    ],
)
def test_every_unit_and_origin_gives_pixels_from_the_top_left(rig_with, units, origin, values):
    stream = f"tracker.stream={{units: {units}, origin: {origin}, channels: {{x: 2, y: 1}}}}"
    (sample,) = ChannelReader(rig_with(stream), [None, None]).samples(np.array([values[::-1]]))
    assert (sample["x_px"], sample["y_px"]) == pytest.approx((480, 108))


def test_each_way_of_marking_a_lost_eye_is_missing_and_a_diameter_becomes_an_area(rig_with):
    rig = rig_with("tracker.binocular=true", "tracker.stream.other_eye_channels={x: 5, y: 6}")
    seen = [[0.5, 0, 4, 1], [0.5, 0.5, -1, 1]]
    lost = [[0.5, 0.5, 4, 0], [0, 0, 4, 1], [-1, -1, 4, 1], [0.5, np.nan, 4, 1], [np.inf, 1, 4, 1]]
    values = np.column_stack([seen + lost, np.full((7, 2), 0.25)])
    samples = ChannelReader(rig, ["x", "y", "pupil", "valid", None, None]).samples(values)
    assert samples["x_px"][:2].tolist() == [960, 960]
    assert samples["pupil"][:2] == pytest.approx([4 * math.pi, np.nan], nan_ok=True)
    assert np.isnan([samples[name][2:] for name in ("x_px", "y_px", "pupil")]).all()
    assert (samples["other_x_px"] == 480).all()


@pytest.mark.parametrize(
    ("sender", "change", "words"),
    [
        ({"names": ("EEG",)}, None, "No LSL stream is named 'Gaze'. Streams found: 'EEG'"),
        ({}, "tracker.stream.name=", "has been chosen. Streams found: 'Gaze'"),
        ({"names": ("Gaze", "Gaze")}, None, "2 LSL streams"),
        ({"rate_hz": 60}, None, "has 60 samples a second.* is 1000"),
        ({"rate_hz": 150, "declared_hz": 0}, "tracker.sample_rate_hz=120", "has 150 samples"),
        ({}, "tracker.stream.channels.y=GazeY", r"'GazeY'.* 3 \(y\)"),
        ({}, "tracker.stream.channels.y=0", "'0', which is not"),
        ({}, "tracker.stream.channels.y=2", "another as y"),
        ({"labels": None}, None, r"1 \(no label\)"),
        ({}, "tracker.binocular=true", "other_eye_channels"),
        ({"stamp_ms": lambda times_ms: times_ms + 9e11}, None, "from LSL's clock"),
        ({"stamp_ms": lambda times_ms: times_ms - 7e6}, None, "from LSL's clock"),
        ({"is_sent": lambda times_ms: times_ms < 0}, None, "stalled"),
    ],
)
def test_a_stream_that_does_not_suit_the_rig_is_named(rig_with, sender, change, words):
    with pytest.raises(TrackerError, match=words):
        connected(Sender(**sender), rig_with(*filter(None, [change])))


def test_a_wrong_stream_is_refused_before_anything_is_stored(tmp_path, monkeypatch):
    create_study(tmp_path)
    sender, display = Sender(names=()), VirtualDisplay(120)
    sender.attach(display, None)
    with installed(sender), pytest.raises(GazebiasError, match="Streams found: none"):
        run_visit(VisitRequest(tmp_path, "1", "bandit", tracker="lsl", overrides=SETTINGS))
    assert not (tmp_path / "data").exists()


def test_latency_dates_samples_back(rig_with):
    sender = Sender()
    tracker = connected(sender, rig_with("tracker.stream.latency_ms=30"))
    tracker.start_recording(1)
    sender.wait(0.1)
    assert sender.display.now_ms() - tracker.read()["time_ms"][-1] == pytest.approx(32, abs=1)


def test_a_silent_blink_is_no_fault_but_a_closed_program_is(rig_with):
    sender = Sender(is_sent=lambda times_ms: (times_ms < 2100) | (times_ms > 2700))
    tracker = connected(sender, rig_with())
    tracker.start_recording(1)
    for _ in range(10):
        sender.wait(0.1)
        samples = tracker.read()
    assert len(samples) == 100
    sender.is_gone = True
    with pytest.raises(TrackerError, match="was lost"):
        tracker.read()


def test_an_eyelink_still_refuses_a_rate_that_it_lacks(rig_with):
    rig = rig_with("tracker.sample_rate_hz=600", "tracker.address=127.0.0.1")
    with pytest.raises(GazebiasError, match="is 600, and an EyeLink takes 250, 500"):
        real_tracker("eyelink", rig, lambda: 0, None)


def play(folder, sender, *changes):
    create_study(folder)
    overrides = (*SETTINGS, *SHORT, f"tracker.sample_rate_hz={sender.rate_hz}", *changes)
    request = VisitRequest(folder, "007", "bandit", tracker="lsl", overrides=overrides)
    with installed(sender):
        return run_visit(request, make_equipment=room_with(sender))


@pytest.mark.slow
@pytest.mark.parametrize("rate_hz", [60, 600])
def test_dwell_on_an_unsteady_stream_is_that_at_1000_hz(tmp_path, rate_hz):
    rng = np.random.default_rng(1)
    sender = Sender(
        rate_hz,
        stamp_ms=lambda times_ms: times_ms + rng.exponential(2, len(times_ms)),
        is_sent=lambda times_ms: np.rint(times_ms * rate_hz / 1000) % 20 != 0,
    )
    session = play(tmp_path / "a", sender, "tracker.stream.make_and_model=Acme 5")
    ours = trials_csv(session)
    steady = trials_csv(play(tmp_path / "b", Sender(1000)))
    assert not session.all(Pause) and ours["gaze_gated"].all()
    for column in ("left_dwell", "right_dwell"):
        assert ours[column].tolist() == pytest.approx(steady[column].tolist(), abs=0.02)
    assert ours["gaze_lost_share"].median() == pytest.approx(0.05, abs=0.01)
    assert replay_session(session).differences == []

    review = review_session(session.folder)
    assert review.quality.summary["missing_share"] == pytest.approx(0.05, abs=0.01)
    assert review.quality.summary["accuracy_before_deg"] < 0.5
    data = gather([tmp_path / "a"], Selection())
    methods = methods_section(data, [review], Study(), {"bandit": {}}).results["methods"]
    apparatus = methods["bandit"]["apparatus"]
    assert f"right eye was recorded at {rate_hz} Hz by an eye tracker (Acme 5)" in apparatus
    assert "SR Research" not in apparatus


@pytest.mark.slow
def test_a_stall_is_a_pause_and_is_followed_by_a_gaze_check(tmp_path):
    class Stalling(Sender):
        connections = 0

        def open_stream(self, timeout_s):
            super().open_stream(timeout_s)
            self.connections += 1
            stall_ms = self.display.now_ms() + 35_000 if self.connections == 1 else math.inf
            self.is_sent = lambda times_ms: times_ms < stall_ms

    session = play(tmp_path, Stalling(60))
    (pause,) = session.all(Pause)
    assert "stalled" in pause.cause and len(session.all(TrackerConnected)) == 2
    later = session.records[session.records.index(pause) :]
    kinds = [record.kind for record in later if isinstance(record, Episode)]
    assert kinds[:2] == ["gaze_check", "bandit"]
    assert session.is_finished and len(trials_csv(session)) == 6
    assert replay_session(session).differences == []
