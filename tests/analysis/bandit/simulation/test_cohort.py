import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.models import MODELS
from gazebias.analysis.bandit.simulation.play import play
from gazebias.analysis.bandit.simulation.viewing import draw_dwells
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import check_trials
from support.bandit_cohorts import awkward_trials, cohort, cohort_trials
from support.plain_model import plain_logits


@given(st.integers(0, 2**32))
def test_dwells_can_be_played_within_the_feedback_period(seed):
    rng = np.random.default_rng(seed)
    dwells = draw_dwells(rng, rng.integers(2, size=(2, 200)))
    assert dwells.sum(axis=0).max() <= 0.85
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


def test_a_cohort_has_only_its_models_parameters():
    _, truth = cohort(400, trials=1, model="m1")
    assert list(truth) == ["participant", "intercept", "log_tau"]
    assert truth["intercept"].agg(["mean", "std"]).tolist() == pytest.approx([-1.8, 0.4], abs=0.06)
    with pytest.raises(GazebiasError, match="'intercpt', which is not a parameter of m6p"):
        cohort(1, mean={"intercpt": 0})


def test_simulated_choices_follow_the_chances_of_the_models_text():
    trials, truth = cohort(20, model="m6p", mean={"stickiness": 1})
    people = zip(truth.to_dict("records"), trials.groupby("participant"), strict=True)
    chances = expit(
        np.hstack([plain_logits(MODELS["m6p"], own, rows) for own, (_, rows) in people])
    )
    surplus = ((trials["choice"] == "left") - chances).groupby(pd.qcut(chances, 6), observed=True)
    assert (abs(surplus.mean()) < 3.5 * surplus.sem()).all()


def test_a_replay_keeps_forced_choices_and_what_the_chosen_and_other_side_showed():
    choices = arrange(awkward_trials(5, 4))
    played = play(
        MODELS["m1"].step, {"intercept": 0, "log_tau": 0}, choices, np.random.default_rng(0), 3
    )
    chosen, seen = choices.sides("chosen")[..., None], choices.sides("seen")[..., None]
    is_same = (played["chosen"] == chosen).all(axis=(1, 3))
    assert is_same[choices.facts["predicted"] == 0].all()
    assert not is_same.all()
    assert ((played["seen"] * played["chosen"]).sum(1) == (seen * chosen).sum(1)).all()
    assert (played["seen"].sum(1) == seen.sum(1)).all()
