from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from itertools import permutations

import numpy as np
import pytest

from gazebias.analysis.bandit.simulation import viewing
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.session import read_session
from gazebias.sessions.storage.records import Pause
from gazebias.stimuli.scene import Phase
from support.visits import durations_ms, trials_csv, visit

pytestmark = pytest.mark.slow

PUBLISHED = ("bandit.practice_trials=20", "bandit.main_trials=240", "bandit.break_every_trials=60")
FRAME_MS = 1000 / 120


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return visit(tmp_path_factory.mktemp("study"), "bandit", *PUBLISHED)


def test_practice_has_its_own_symbols_at_fixed_rates(session):
    practice = trials_csv(session).query("practice == 1")
    assert len(practice) == 20
    assert set(practice.left) == set(practice.right) == {"E", "F"}
    assert practice.groupby("left").left_p.nunique().tolist() == [1, 1]
    assert set(practice.left_p) == {0.25, 0.75}


def test_main_trials_follow_the_published_design(session):
    main = trials_csv(session).query("practice == 0")
    assert len(main) == 240
    for _, block in main.groupby("block"):
        assert sorted(zip(block.left, block.right, strict=True)) == list(permutations("ABCD", 2))
    for symbol, start in zip(session.info.cell.symbols, (0.2, 0.4, 0.6, 0.8), strict=True):
        shown = main[(main.left == symbol) | (main.right == symbol)]
        rates = np.where(shown.left == symbol, shown.left_p, shown.right_p)
        assert rates[0] == start
        inside = (rates[1:] > 0) & (rates[1:] < 1)
        assert np.abs(np.diff(rates))[inside] == pytest.approx(0.03)


def test_outcomes_follow_a_second_of_fixation_and_last_three(session):
    for episode in session.episodes("bandit")[::7]:
        phases, lengths_ms = zip(*durations_ms(episode), strict=True)
        assert phases == ("blank", "choice", "hold", "outcomes")
        assert lengths_ms[3] == pytest.approx(3000, abs=FRAME_MS / 2)
        samples, onset_ms = session.samples(episode), episode.flips[3].flip_ms
        away = np.hypot(samples["x_px"] - 960, samples["y_px"] - 540) > 100
        left_ms = samples["time_ms"][away & (samples["time_ms"] < onset_ms)].max()
        assert 1000 <= onset_ms - left_ms <= 1000 + 2 * FRAME_MS


def test_colours_are_counterbalanced_and_mean_the_reward(tmp_path):
    colours = set()
    for participant in ("a", "b"):
        session = visit(tmp_path, "bandit", participant=participant)
        colours.add(session.info.cell.reward_colour)
        rewarding = getattr(session.info.study.bandit, session.info.cell.reward_colour)
        for episode in session.episodes("bandit"):
            boxes = [item for item in episode.flips[3].drawn if item.kind == "box"]
            assert [(box.width_px, box.height_px) for box in boxes] == [(400, 329)] * 2
            assert [int(box.value == rewarding) for box in boxes] == episode.plan["rewards"]
    assert colours == {"orange", "purple"}


def test_pay_counts_main_trials_only(session):
    main = trials_csv(session).query("practice == 0")
    rewards = int(np.where(main.choice == "left", main.left_reward, main.right_reward).sum())
    exact = 10 + rewards * Decimal("0.0208")
    assert pay_for(session).total == exact.quantize(Decimal("0.01"), ROUND_HALF_UP)


def test_dwell_is_what_the_eye_did_and_lost_gaze_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(viewing, "draw_dwells", lambda *_: np.array([0.1, 0.45]))
    seen = trials_csv(visit(tmp_path, "bandit", "synthetic.gaze_loss_probability=0"))
    on_left = np.where(seen.choice == "left", 0.1, 0.45)
    assert seen.left_dwell.to_numpy() == pytest.approx(on_left, abs=0.005)
    assert seen.right_dwell.to_numpy() == pytest.approx(0.55 - on_left, abs=0.005)
    lost = visit(tmp_path, "bandit", "synthetic.gaze_loss_probability=1", participant="lost")
    assert trials_csv(lost)[["left_dwell", "right_dwell"]].isna().all(axis=None)


def test_a_choice_is_on_disk_before_the_hold_starts(tmp_path):
    holds = []

    def on_scene(scene, *_):
        if scene.phase == Phase.HOLD:
            stored = read_session(tmp_path / "data/synthetic/sub-007/bandit-1")
            holds.append(len(stored.all(Choice)))

    visit(tmp_path, "bandit", on_scene=on_scene)
    assert holds == list(range(1, 9))


@pytest.mark.parametrize("phase", [Phase.CHOICE, Phase.HOLD, Phase.OUTCOMES])
def test_stopping_in_any_phase_shows_each_outcome_once_and_in_full(tmp_path, phase):
    console, shown = OperatorConsole(), Counter()

    def on_scene(scene, *_):
        shown[scene.phase] += 1
        if scene.phase == phase and shown[phase] == 4:
            console.request = Request.QUIT

    stopped = visit(tmp_path, "bandit", console=console, on_scene=on_scene)
    before = trials_csv(stopped)
    assert not stopped.is_finished
    assert len(before) == (3 if phase == Phase.CHOICE else 4)

    session = visit(tmp_path, "bandit", resume=True, on_scene=on_scene)
    after = trials_csv(session)
    assert session.is_finished
    assert shown[Phase.OUTCOMES] == 8
    assert after.trial.tolist() == list(range(1, 9))
    assert after.choice[: len(before)].tolist() == before.choice.tolist()
    assert not after.interrupted.any()
    assert replay_session(session).differences == []


def test_a_fixation_that_never_comes_calls_the_operator_who_can_waive_it(tmp_path):
    holds = []

    def on_scene(scene, person, at_ms):
        if scene.phase == Phase.HOLD:
            holds.append(at_ms)
            if len(holds) in (2, 3):
                person.eye.blink(at_ms, 10_100 if len(holds) == 2 else 1500)
        if scene.phase == Phase.MENU:
            person.presses.clear()
            person.press("g", at_ms + 500)
            person.press("return", at_ms + 600)

    session = visit(tmp_path, "bandit", on_scene=on_scene)
    (pause,) = session.all(Pause)
    assert "did not settle" in pause.cause
    assert trials_csv(session).gaze_gated.tolist() == [1, 0, 1, 1, 1, 1, 1, 1]
