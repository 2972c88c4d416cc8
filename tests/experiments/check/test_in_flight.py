"""The predicted share of changes in flight, against sessions, and the refusal of a slow rig."""

import re

import numpy as np
import pytest

from gazebias.experiments.check.context import CheckContext
from gazebias.experiments.check.findings import Grade
from gazebias.experiments.check.task_checks import LiveRig
from gazebias.experiments.saccade.in_flight import RigSpeed, in_flight_share
from gazebias.experiments.saccade.rig_check import check_in_flight
from gazebias.experiments.synthetic.devices import LINK_DELAY_MS, SyntheticTracker
from gazebias.experiments.synthetic.eye import SyntheticEye
from gazebias.experiments.visit.planning import VisitRequest, plan_visit
from gazebias.experiments.visit.run import run_visit
from gazebias.experiments.visit.suitability import require_suitable_rig
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.rig import Rig, ScreenSettings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import KeyPress
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.scene import Phase
from support.visits import trials_csv, visit


class Operator(VirtualDisplay):
    """Someone who presses the space bar on a page, and may follow the dot."""

    def __init__(self, study, rig, follows):
        super().__init__(rig.screen.refresh_hz)
        noise_deg = study.synthetic.gaze_noise_deg
        self.eye = SyntheticEye(Screen.of(rig.screen), noise_deg, np.random.default_rng(1))
        self.follows, self.phase = follows, None

    def show(self, scene):
        flip_ms, self.phase = super().show(scene), scene.phase
        if scene.phase == Phase.TARGET and self.follows:
            self.eye.look_at(scene.items[0].centre, flip_ms + 180)
        return flip_ms

    def idle(self, until_ms, eager):
        super().idle(min(until_ms, self.now_ms() + 100), eager)

    def presses(self):
        return [KeyPress("space", self.now_ms())] if self.phase == Phase.PAGE else []


def predict(folder, *changes, delay_ms=LINK_DELAY_MS, follows=True):
    study, rig = load_settings(folder, changes, required=False)
    operator = Operator(study, rig, follows)
    tracker = SyntheticTracker(operator.eye, operator.now_ms, {})
    live = LiveRig(tracker, delay_ms, CheckContext(study, rig, operator))
    return check_in_flight(study, rig, live)


def share_in(finding):
    return int(re.match(r"About (\d+)%", finding.text)[1]) / 100


def test_the_share_is_the_chance_that_a_refresh_comes_in_time():
    # At 100 Hz, 3 ms of link, 1 of drawing, 5 to mid-screen and 2 of lag leave 0, 4 and 14 ms.
    speed = RigSpeed(ScreenSettings(refresh_hz=100, lag_ms=2), 1000, 3)
    assert in_flight_share(np.array([11, 15, 25]), speed) == pytest.approx((0 + 0.4 + 1) / 3)


@pytest.mark.slow
@pytest.mark.parametrize("screen", ["screen.lag_ms=9", "screen.refresh_hz=75"])
def test_the_prediction_is_what_a_session_on_that_rig_then_finds(tmp_path, screen):
    finding = predict(tmp_path, screen)
    assert "24 of your saccades" in finding.text
    trials = trials_csv(visit(tmp_path, "saccade", screen, "saccade.trials_per_block=20"))
    real_share = np.nanmean(trials.filter(regex=r"^in_flight_\d").to_numpy(float))
    assert 0.2 < real_share < 0.9
    assert share_in(finding) == pytest.approx(real_share, abs=0.12)


def test_it_names_only_what_would_help(tmp_path):
    assert predict(tmp_path, "screen.refresh_hz=240").status == "pass"
    slow_link = predict(tmp_path, delay_ms=14)
    assert slow_link.status == "fail"
    assert "a link with 3 ms" in slow_link.text and "tracker.delay_ms to 14.0" in slow_link.text
    assert "ms of lag (" not in slow_link.text and "tracking at" not in slow_link.text
    slow_tracker = predict(tmp_path, "tracker.sample_rate_hz=60")
    assert slow_tracker.status == "fail" and "tracking at 1000 Hz" in slow_tracker.text
    assert "cannot time a landing" in slow_tracker.text


def test_the_best_case_can_fail_a_rig_but_never_pass_it():
    assert check_in_flight(Study(), Rig(), None).status == Grade.UNKNOWN
    assert check_in_flight(Study(), Rig(screen=ScreenSettings(lag_ms=20)), None).status == "fail"


def test_an_eye_that_stays_put_is_not_passed_off_as_measured(tmp_path):
    assert "typical saccades without noise, as only 0" in predict(tmp_path, follows=False).text


@pytest.mark.parametrize(
    "change", ["tracker.sample_rate_hz=60", "screen.lag_ms=20", "tracker.delay_ms=18"]
)
def test_a_hopeless_rig_is_refused_before_anything_is_stored(tmp_path, change):
    create_study(tmp_path)
    with pytest.raises(GazebiasError, match=r"only about \d+%.*would raise it.*--pilot"):
        run_visit(VisitRequest(tmp_path, "1", "saccade", overrides=[change]))
    assert not (tmp_path / "data").exists()


def test_a_pilot_is_warned_and_the_bandit_and_a_lowered_limit_go_on(tmp_path):
    create_study(tmp_path)

    def told(task, *changes, pilot=False):
        messages, overrides = [], ["screen.lag_ms=20", *changes]
        request = VisitRequest(tmp_path, "1", task, pilot=pilot, overrides=overrides)
        require_suitable_rig(plan_visit(request), messages.append)
        return " ".join(messages)

    assert "A real run would refuse" in told("saccade", pilot=True)
    assert told("bandit") == told("saccade", "min_in_flight_share=0") == ""
