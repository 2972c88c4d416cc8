"""The whole bandit on the real LSL library and the real clock, with jitter, gaps and a stall."""

import threading
import time

import numpy as np
import pytest

from gazebias.analysis.study.review import review_session
from gazebias.experiments.engine import gaze_check
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.replay import replay_session
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import Pause
from support.device_lsl import LABELS, NAME, SETTINGS, room_with, values_of
from support.private_network import private_lsl
from support.visits import trials_csv

FEEDBACK_MS = 1500
SHORT = (
    *("bandit.practice_trials=0", "bandit.main_trials=3", f"bandit.feedback_ms={FEEDBACK_MS}"),
    *("bandit.fixation_hold_ms=300", "synthetic.gaze_loss_probability=0"),
)
GAP_MS, GAP_EVERY_MS, STALL_MS = 75, 1500, 1500


class RealTimeDisplay(VirtualDisplay):
    """It draws nothing, but its time is real."""

    def now_ms(self):
        return 1000 * time.perf_counter()

    def show(self, _scene):
        return self.now_ms()

    def idle(self, until_ms, eager):
        time.sleep(np.clip(until_ms - self.now_ms(), 0, 10) / 1000)


class Outlet(threading.Thread):
    """A tracker's program. It stalls once, when the first trial has been stored."""

    def __init__(self, rate_hz, study_folder):
        super().__init__(daemon=True)
        self.lsl, self.rate_hz, self.study_folder = private_lsl(), rate_hz, study_folder
        description = self.lsl.StreamInfo(NAME, "Gaze", len(LABELS), rate_hz, "float32", "camera")
        description.set_channel_labels(LABELS)
        self.outlet, self.stopping = self.lsl.StreamOutlet(description), threading.Event()
        # Each sample that was sent, with its true time.
        self.sent_ms, self.sent_px = [], []

    def attach(self, display, gaze_px):
        self.now_ms, self.gaze_px = display.now_ms, gaze_px
        self.start()

    def run(self):
        rng, interval_ms = np.random.default_rng(1), 1000 / self.rate_hz
        to_lsl_ms = 1000 * self.lsl.local_clock() - self.now_ms()
        next_ms, stall_ms = self.now_ms(), np.inf
        while not self.stopping.wait(0.01):
            if stall_ms == np.inf and any(self.study_folder.glob("data/*/*/*/samples/00002.*")):
                stall_ms = next_ms + 300
            times_ms = np.arange(next_ms, self.now_ms(), interval_ms)
            next_ms += len(times_ms) * interval_ms
            is_stalled = (times_ms >= stall_ms) & (times_ms < stall_ms + STALL_MS)
            times_ms = times_ms[~is_stalled & (times_ms % GAP_EVERY_MS >= GAP_MS)]
            if len(times_ms):
                stamps_s = (times_ms + to_lsl_ms + rng.normal(0, 2, len(times_ms))) / 1000
                gaze_px = self.gaze_px(times_ms)
                self.outlet.push_chunk(values_of(gaze_px), stamps_s.tolist())
                self.sent_ms += times_ms.tolist()
                self.sent_px += gaze_px.tolist()

    def share_in_box(self, episode, side):
        """The share of the feedback period for which samples in that side's box were sent."""
        start = next(flip for flip in episode.flips if flip.phase == "outcomes")
        start_ms, end_ms = start.flip_ms, episode.flips[-1].flip_ms
        left, right = sorted(item for item in start.drawn if item.kind == "box")
        box = left if side == "left" else right
        times_ms, x_px = np.array(self.sent_ms), np.real(self.sent_px)
        is_inside = np.abs(x_px - box.x_px) < box.width_px / 2
        count = (is_inside & (times_ms >= start_ms) & (times_ms < end_ms)).sum()
        return count * 1000 / self.rate_hz / (end_ms - start_ms)


@pytest.mark.slow
@pytest.mark.private_network
@pytest.mark.parametrize("rate_hz", [60, 600])
def test_the_bandit_runs_whole_on_a_real_stream(tmp_path, monkeypatch, rate_hz):
    # Two dots, since a session has three gaze checks and the clock is real.
    monkeypatch.setattr(gaze_check, "TARGETS", gaze_check.TARGETS[1:3])
    monkeypatch.setattr(gaze_check, "SETTLING_MS", 400)
    monkeypatch.setattr("gazebias.experiments.synthetic.participant.READING_MS", 50)
    monkeypatch.setattr("gazebias.experiments.bandit.synthetic.DECIDING_MS", 300)
    create_study(tmp_path)
    outlet = Outlet(rate_hz, tmp_path)
    overrides = (*SETTINGS, *SHORT, f"tracker.sample_rate_hz={rate_hz}")
    request = VisitRequest(tmp_path, "1", "bandit", tracker="lsl", overrides=overrides)
    try:
        session = run_visit(request, make_equipment=room_with(outlet, RealTimeDisplay))
    finally:
        outlet.stopping.set()

    assert session.is_finished and session.info.source == "real"
    assert any("stalled" in pause.cause for pause in session.all(Pause))
    trials = trials_csv(session)
    assert len(trials) == 3 and trials["gaze_gated"].all()
    episodes = [episode for episode in session.episodes("bandit") if episode.result]
    # Dwell leaves out the saccades within a box, and may lose a sample at each end of a fixation.
    tolerance = 0.03 + 4 * (1000 / rate_hz) / FEEDBACK_MS
    for side in ("left", "right"):
        sent_shares = [outlet.share_in_box(episode, side) for episode in episodes]
        assert trials[f"{side}_dwell"].tolist() == pytest.approx(sent_shares, abs=tolerance)
    assert trials[["left_dwell", "right_dwell"]].max(axis=None) > 0.1
    assert trials["gaze_lost_share"].median() == pytest.approx(GAP_MS / GAP_EVERY_MS, abs=0.02)
    assert review_session(session.folder).quality.summary["accuracy_after_deg"] < 0.5
    assert replay_session(session).differences == []
