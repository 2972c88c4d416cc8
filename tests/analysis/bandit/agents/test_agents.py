import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from gazebias.analysis.bandit.agents import kernel
from gazebias.analysis.bandit.agents.simulate import arrange_agents, simulate_agents
from gazebias.analysis.bandit.agents.strategies import PAPER, fitted_population, grid_rates
from gazebias.analysis.bandit.models import CELLS, find_model
from gazebias.analysis.bandit.simulation.play import by_fact
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.bandit.schedule import main_schedules
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.errors import GazebiasError

SHORT = BanditSettings(main_trials=24)


@pytest.fixture(scope="module")
def paper():
    return simulate_agents(PAPER, BanditSettings(), seed=5, experiments=50_000)


def test_the_strategies_match_an_independent_simulation(paper):
    assert paper.strategies["strategy"].tolist() == ["observed", "highest", "average"]
    late, early = (paper.strategies[f"{part}_reward"].tolist() for part in ("late", "early"))
    assert late == pytest.approx([0.6504, 0.6425, 0.6445], abs=0.002)
    assert early == pytest.approx([0.570, 0.582, 0.573], abs=0.002)
    assert paper.benchmarks["reward"].tolist() == pytest.approx([0.672, 0.762, 0.5], abs=0.002)


def test_only_a_confirming_bias_pays_and_only_in_moderation(paper):
    grids = paper.grids.set_index(["grid", "first_rate", "second_rate"])["late_reward"]
    assert grids["confirmation"].idxmax() == (0.15, 0.05)
    assert grids["confirmation", 0.15, 0] == pytest.approx(0.641, abs=0.002)
    for grid in ("reward", "choice"):
        assert grids[grid].idxmax() == (0.1, 0.1)
        assert grids[grid].max() == pytest.approx(0.645, abs=0.002)


def test_the_curves_add_up_to_the_late_reward(paper):
    late = paper.curves[paper.curves["trial"] > 120].groupby("strategy", sort=False)["reward"]
    assert late.mean().tolist() == pytest.approx(paper.strategies["late_reward"].tolist())


@given(
    rates=st.lists(st.floats(0.01, 0.99), min_size=4, max_size=4),
    initial_value=st.sampled_from([0, 0.5]),
    seed=st.integers(0, 1000),
)
def test_an_agent_plays_like_the_learner_that_the_analysis_fits(rates, initial_value, seed):
    rng = np.random.default_rng(seed)
    arms, _, rewards = main_schedules(BanditSettings(main_trials=60), 1, rng)
    noise = rng.logistic(size=(1, 60))
    agents = arrange_agents(np.tile(rates, (20, 1)), initial_value)
    experiments = kernel.Experiments(arms, rewards, (noise / 8).astype(np.float32), 30)
    late, by_trial = kernel.play(experiments, agents)

    both, chosen, rewarded, neither = logit(rates)
    terms = {"intercept": neither, "chosen": chosen - neither, "rewarded": rewarded - neither}
    terms |= {"interaction": both - chosen - rewarded + neither, "log_tau": np.log(8)}
    step, earned = find_model("m5", BanditAnalysisSettings(initial_value=initial_value)).step, []
    learner = Learners(step.needed_updates, terms, {"symbol": arms[0, ..., None]})
    for trial, (paid, threshold) in enumerate(zip(rewards[0].tolist(), noise[0], strict=True)):
        learner.meet(trial, by_fact({"reward_of_zero": (0, 0)}))
        chose_left = bool(learner.compute(step.logit).item() > threshold)
        learner.learn(
            by_fact({"chosen": (chose_left, not chose_left), "reward": paid, "seen": (1, 1)})
        )
        earned.append(paid[not chose_left])
    assert by_trial[0, 0].tolist() == earned
    assert (late[0, :20] == sum(earned[30:])).all()


def test_monte_carlo_errors_are_those_of_the_experiments_played():
    played = []

    def play(experiments, agents):
        played.append(kernel.play(experiments, agents)[1])
        return kernel.play(experiments, agents)

    results = simulate_agents(PAPER, SHORT, 1, 5000, workers=1, play=play)
    rewards = np.concatenate(played, axis=1).astype(float)
    assert len(played) > 1
    assert not np.array_equal(played[0][:, :100], played[1][:, :100])
    for table, name, values in (
        (results.strategies, "late_reward", rewards[..., 12:].mean(axis=2)),
        (results.strategies, "early_reward", rewards[..., :20].mean(axis=2)),
        (results.curves[-3:], "reward", rewards[..., -1]),
    ):
        for column, each in ((name, values), (f"{name}_gap", values - values[0])):
            assert table[column].tolist() == pytest.approx(each.mean(axis=1))
            se = each.std(axis=1, ddof=1) / np.sqrt(5000)
            assert table[f"{column}_se"].tolist() == pytest.approx(se)


def test_results_do_not_depend_on_the_number_of_workers():
    one, three = (simulate_agents(PAPER, SHORT, 1, 9000, workers=count) for count in (1, 3))
    pd.testing.assert_frame_equal(one.grids, three.grids, check_exact=True)
    pd.testing.assert_frame_equal(one.curves, three.curves, check_exact=True)


def test_the_grids_reach_a_fast_learners_rates():
    fast = replace(PAPER, rates=dict.fromkeys(CELLS, 0.6))
    assert grid_rates(PAPER)["first_rate"].max() == 0.5
    assert grid_rates(fast)["first_rate"].max() == 1


def fitted(rate):
    bandit = {
        "learning_rates": dict.fromkeys(CELLS, rate),
        "outcome_shares": dict.fromkeys(CELLS, 0.25),
        "learning_rates_model": "m5",
        "models": {"m5": {"mean": {"log_tau": 2}}},
        "initial_value": 0.5,
    }
    return json.dumps({"bandit": bandit})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        ("<html>", "no fitted learning rates"),
        ("[]", "no fitted learning rates"),
        ('{"saccade": {}}', "no fitted learning rates"),
        (fitted(None), "no fitted learning rates"),
        (fitted(7), "out of range"),
    ],
)
def test_results_without_usable_rates_are_refused_with_a_remedy(tmp_path, content, message):
    if content:
        (tmp_path / "results.json").write_text(content, encoding="utf-8")
    with pytest.raises(GazebiasError, match=f"{message}.*gazebias analyze"):
        fitted_population(tmp_path)


def test_the_compiled_walk_gives_a_sessions_own_schedule():
    task = BanditSettings(walk_step_probability=0.13)
    plain = main_schedules(task, 5, np.random.default_rng(1))
    compiled = main_schedules(task, 5, np.random.default_rng(1), kernel.compiled_walk)
    assert all(map(np.array_equal, plain, compiled))
