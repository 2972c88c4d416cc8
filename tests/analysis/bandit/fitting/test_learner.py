import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.bandit.learner import Learner, draw_dwells, simulate_cohort
from gazebias.analysis.bandit.models import MODELS, find_models
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.settings.bandit_analysis import BanditCohort
from gazebias.sessions.tables import check_trials
from support.bandit_cohorts import cohort_trials

REWARDS = st.tuples(st.integers(0, 1), st.integers(0, 1))


def test_models_are_chosen_once_each_in_the_tables_order():
    assert [model.name for model in find_models(["m6", "m1", "m6"])] == ["m1", "m6"]
    assert MODELS["m1p"].terms == ("intercept", "log_tau", "stickiness", "trace_rate")
    with pytest.raises(GazebiasError, match=r"no model named 'm7'.*m1, m2"):
        find_models(["m7"])


def test_a_learner_moves_both_values_and_both_traces():
    learner = Learner({"interaction": np.log(3), "stickiness": 2.0}, initial_value=0.5)
    assert learner.p_left("A", "B") == 0.5
    learner.learn("A", "B", True, (1, 0), (0.0, 0.0))
    assert learner.values == pytest.approx({"A": 0.875, "B": 0.25})
    assert learner.traces == pytest.approx({"A": 0.5, "B": 0})
    assert learner.p_left("B", "A") == pytest.approx(1 / (1 + np.exp(0.625 + 1)))


@given(st.integers(0, 2**32), st.booleans(), REWARDS)
def test_dwells_can_be_played_within_the_feedback_period(seed, chose_left, rewards):
    rng = np.random.default_rng(seed)
    dwells = np.array([draw_dwells(rng, chose_left, rewards) for _ in range(50)])
    assert dwells.sum(axis=1).max() <= 0.85
    assert ((dwells == 0) | (dwells >= 0.04)).all()


def test_looks_follow_the_papers_pattern():
    trials = cohort_trials(20)
    assert (trials["left_dwell"] + trials["right_dwell"] == 0).mean() == pytest.approx(
        0.48, abs=0.04
    )
    means = trials["left_dwell"].groupby([trials["choice"] == "left", trials["left_reward"]]).mean()
    assert (means.idxmax(), means.idxmin()) == ((False, 1), (False, 0))


def test_a_cohort_is_a_valid_table_fixed_by_its_seed():
    trials = cohort_trials(2, trials=24)
    pd.testing.assert_frame_equal(trials, cohort_trials(2, trials=24))
    assert len(check_trials(trials)) == 48


def test_a_cohort_has_only_its_models_terms():
    rng = np.random.default_rng(0)
    _, terms = simulate_cohort(BanditCohort(), BanditSettings(main_trials=1), 400, rng, "m1")
    assert list(terms) == ["participant", "intercept", "log_tau"]
    assert terms["intercept"].agg(["mean", "std"]).tolist() == pytest.approx([-1.8, 0.4], abs=0.06)
