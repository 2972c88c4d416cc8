import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.experiments.trigger import SaccadeTrigger
from gazebias.sessions.saccade.trigger_settings import TriggerSettings

# Gaze is x + iy from the fixation point, y downward. The targets are below it, left and right.
FIXATION = 5 - 3j
TARGETS = 2.88 * np.exp(1j * np.radians([60, 120]))
AIM = TARGETS[0] / abs(TARGETS[0])
TIME_MS = np.arange(-300.0, 200)
BENCHMARK = [sys.executable, Path(__file__).parents[2] / "benchmarks/trigger.py"]


def new_trigger(targets=TARGETS, **settings):
    points = [(point.real, point.imag) for point in FIXATION + np.array([0, *targets])]
    return SaccadeTrigger(TriggerSettings(**settings), points[0], points[1:])


def feed(gaze, time_ms=TIME_MS, trigger=None):
    gaze = gaze + FIXATION
    return (trigger or new_trigger()).feed(time_ms, gaze.real, gaze.imag)


def move(step, duration_ms=25, time_ms=TIME_MS):
    return step * (1 - np.cos(np.pi * np.clip(time_ms / duration_ms, 0, 1))) / 2


def noise(sd_deg, time_ms=TIME_MS, seed=0):
    return np.random.default_rng(seed).normal(0, sd_deg, (len(time_ms), 2)) @ [1, 1j]


def held(gaze, every_ms):
    """As a mouse reports it: in whole pixels, and only now and then."""
    return np.round(gaze[np.arange(len(gaze)) // every_ms * every_ms] * 40) / 40


@pytest.mark.parametrize("rate_hz", [250, 500, 1000, 2000])
@pytest.mark.parametrize("sd_deg", [0, 0.01, 0.03])
@pytest.mark.parametrize("target", [0, 1])
def test_a_saccade_is_decided_in_its_first_third(rate_hz, sd_deg, target):
    time_ms = np.arange(-300, 60, 1000 / rate_hz)
    gaze = move(TARGETS[target], time_ms=time_ms) + noise(sd_deg, time_ms) + (0.4 - 0.3j)
    fired = feed(gaze, time_ms)
    assert fired.target == target
    assert 0 < fired.decided_ms <= 8
    assert fired.onset_ms == pytest.approx(0, abs=4)


@given(st.lists(st.integers(0, 500), max_size=30), st.integers(0, 99), st.sampled_from([25, 150]))
def test_the_answer_depends_neither_on_the_calls_nor_on_later_samples(cuts, seed, duration_ms):
    gaze = move(TARGETS[1], duration_ms) + noise(0.05, seed=seed)
    gaze[np.random.default_rng(seed).random(len(gaze)) < 0.1] = np.nan
    whole, trigger = feed(gaze), new_trigger()
    assert whole.target == 1
    fed_ms = -np.inf
    for rows in np.split(np.arange(len(gaze)), sorted(cuts)):
        fed_ms = max([fed_ms, *TIME_MS[rows]])
        expected = whole if fed_ms >= whole.decided_ms else None
        assert feed(gaze[rows], TIME_MS[rows], trigger) == expected


@given(st.floats(0, 1e9), st.floats(0.9999, 1.0001))
def test_the_clocks_origin_and_drift_do_not_matter(origin_ms, pace):
    gaze = move(TARGETS[0]) + noise(0.01)
    decided_ms = (feed(gaze, origin_ms + pace * TIME_MS).decided_ms - origin_ms) / pace
    assert decided_ms == pytest.approx(feed(gaze).decided_ms, abs=1e-3)


def test_samples_stamped_alike_at_2000_hz_are_coped_with():
    time_ms = np.arange(-300, 60, 0.5)
    assert 0 < feed(move(TARGETS[0], time_ms=time_ms), np.floor(time_ms)).decided_ms <= 8


def test_a_faster_tracker_gives_noise_no_more_chances():
    time_ms = np.arange(-300, 60, 0.5)
    answers = []
    for seed in range(60):
        gaze = move(0.6 * AIM, 16, time_ms) + noise(0.03, time_ms, seed)
        answers.append(feed(gaze, time_ms))
        assert answers[-1] == feed(gaze[::2], time_ms[::2])
    assert 0 < answers.count(None) < len(answers)


def test_the_end_of_the_last_saccade_neither_fires_it_nor_slows_it():
    since_ms = TIME_MS - TIME_MS[0]
    wobble = -AIM * np.exp(-since_ms / 15) * np.cos(2 * np.pi * since_ms / 25)
    gaze = move(TARGETS[1]) + noise(0.02)
    assert feed(gaze + wobble) == feed(gaze)


def test_noise_raises_the_threshold():
    gaze = noise(0.12)
    assert feed(gaze) is None
    assert feed(gaze, trigger=new_trigger(noise_multiple=0))
    assert feed(gaze + move(TARGETS[0])).target == 0


NO_SACCADE = {
    "microsaccade": move(0.5 * AIM, 16),
    "one wild sample": np.where(TIME_MS == 0, 0.6 * AIM, 0),
    "one sample on the target": np.where(TIME_MS == 0, TARGETS[0], 0),
    "tracker jump": np.where(TIME_MS >= 0, 0.5 * AIM, 0),
    "saccade elsewhere": move(-TARGETS[0]),
    "saccade between the targets": move(2.88j),
    "closing lid": np.where(TIME_MS < 20, move(20j, 40), np.nan),
    "sweep through a target": np.where(TIME_MS < 20, 0.6 * AIM * TIME_MS.clip(0), np.nan),
    "opening lid": np.where(abs(TIME_MS + 50) < 50, np.nan, (TIME_MS >= 0) * (move(AIM, 15) - AIM)),
    "no gaze": np.full(len(TIME_MS), np.nan),
}


@pytest.mark.parametrize("name", NO_SACCADE)
def test_other_movements_do_not_fire_it(name):
    assert feed(NO_SACCADE[name] + noise(0.01)) is None


def test_a_saccade_that_starts_between_the_targets_waits_until_it_is_clear():
    done = move(1.0)
    gaze = 2.88 * done * np.exp(1j * np.radians(85 + 35 * done))
    assert feed(gaze + noise(0.01)).target == 1


def test_a_saccade_is_decided_across_a_few_lost_samples():
    gaze = np.where((TIME_MS > -3) & (TIME_MS < 5), np.nan, move(TARGETS[0]) + noise(0.01))
    assert 5 <= feed(gaze).decided_ms <= 8


@pytest.mark.parametrize("every_ms", [1, 8, 16])
@pytest.mark.parametrize("duration_ms", [1, 60, 150])
def test_a_mouse_fires_it_by_reaching_a_target_but_not_by_a_nudge(every_ms, duration_ms):
    assert feed(held(move(0.7 * AIM, duration_ms), every_ms)) is None
    fired = feed(held(move(TARGETS[0], duration_ms), every_ms))
    assert fired.target == 0
    assert -every_ms <= fired.onset_ms < fired.decided_ms <= duration_ms + every_ms + 10


def test_a_slow_drift_fires_once_it_has_stayed_on_a_target():
    fired = feed(TARGETS[1] * np.clip(TIME_MS / 200, 0, 1))
    assert fired == (69, 141, 1)


def test_one_target_is_enough():
    assert feed(move(TARGETS[0]), trigger=new_trigger(TARGETS[:1])).decided_ms <= 8


@pytest.mark.slow
def test_real_saccades_change_the_display_in_flight(shared):
    scorer = [shared / "tools/score_trigger.py", shared / "recordings/trigger_cases.csv"]
    printed = subprocess.check_output([sys.executable, *scorer, "--", *BENCHMARK])
    scores = json.loads(printed)["product"]
    assert scores.pop("in_flight") >= 0.985
    assert max(scores.values()) <= 0.005


@pytest.mark.slow
def test_the_benchmark_gives_a_landing_where_the_samples_show_one(tmp_path):
    gaze = move(TARGETS[1])
    whole = pd.DataFrame({"t_ms": TIME_MS, "x_deg": gaze.real, "y_deg": gaze.imag})
    targets = {"a_x": 1.44, "a_y": 2.49, "b_x": -1.44, "b_y": 2.49}
    cases = pd.concat([whole.assign(case=1), whole.query("t_ms < 12").assign(case=2)])
    cases.assign(**targets).to_csv(tmp_path / "in.csv")
    subprocess.run([*BENCHMARK, tmp_path / "in.csv", tmp_path / "out.csv"], check=True)
    answers = pd.read_csv(tmp_path / "out.csv")
    assert answers["target"].tolist() == ["b", "b"]
    assert answers["landing_ms"].tolist() == pytest.approx([24, np.nan], abs=1, nan_ok=True)
