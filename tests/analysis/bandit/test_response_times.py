"""Models that predict times, gaze and ratings, as a user fits and reads them."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gazebias as gb
from gazebias import GazebiasError, Model, Parameter

M1 = gb.MODELS["m1"]
TWO_TRIALS = pd.DataFrame(
    {"trial": [1, 2], "rt_s": [0.5, 1.0], "confidence": [3, None], "first_look": ["right", "left"]}
).assign(participant="p", left="A", right="B", choice="left", left_reward=1, right_reward=0)


def model_of(choose, observe=None):
    parameters = {"x": Parameter(0, 1)}
    return Model("mine", choose, lambda *_: None, observe=observe, parameters=parameters)


def at(x, model, trials=TWO_TRIALS):
    return gb.log_likelihood(trials, model, pd.DataFrame({"participant": ["p"], "x": x}))["p"]


def test_a_trial_without_a_time_is_not_predicted_and_one_too_early_is_impossible():
    model = model_of(lambda p, *_: gb.Diffusion(1, 2, p.x))
    assert at(0.3, model) == pytest.approx(-0.104782 - 0.458156, abs=1e-5)
    without_first = TWO_TRIALS.assign(rt_s=[np.nan, 1.0])
    assert at(0.3, model, without_first) == pytest.approx(-0.458156, abs=1e-5)
    assert at(0.6, model) == -np.inf


def test_the_fastest_response_is_each_persons_own_and_never_a_forced_one():
    model = model_of(lambda p, left, right, trial: gb.Diffusion(1, 2, p.x * trial.fastest_s))
    assert at(0.6, model) == pytest.approx(-0.104782 - 0.458156, abs=1e-5)
    assert at(0.3, model, TWO_TRIALS.assign(forced=[1, 0])) == pytest.approx(-0.458156, abs=1e-5)


def test_observed_columns_add_their_densities_where_they_are_known():
    def observe(p, left, right):
        return {"confidence": gb.Normal(p.x * left.reward, 2), "first_look": gb.Bernoulli(p.x)}

    of_choices, of_rating = 2 * np.log(0.5), stats.norm.logpdf(3, np.log(3), 2)
    expected = of_choices + of_rating + np.log(0.25) + np.log(0.75)
    assert at(np.log(3), model_of(lambda *_: 0, observe)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("choose", "observe", "words"),
    [
        (lambda p, *_: gb.Normal(p.x, 1), None, "return it from `observe`"),
        (lambda p, *_: p.x, lambda p, *_: gb.Normal(p.x, 1), "for each column"),
        (lambda p, *_: gb.Diffusion(1, p.x, 0.1), None, "a separation above 0"),
        (lambda p, *_: gb.Ballistic(p.x, 1, 2, 1, 0.1), None, "threshold of start_range or more"),
        (lambda p, a, b, trial: gb.Diffusion(p.x / trial.rt_ms, 1, 0), None, "reads rt_ms before"),
        (
            lambda p, *_: p.x,
            lambda p, a, b, trial: {"confidence": gb.Normal(trial.confidence, 1)},
            "reads confidence before",
        ),
        (lambda p, *_: p.x, lambda *_: {"pupil": gb.Normal(0, 1)}, "--column pupil="),
        (lambda p, *_: p.x, lambda *_: {"confidence": gb.Bernoulli(0)}, "0, 1, left or right"),
        (lambda p, left, right: p.x * left.choice_dwell, None, "left_choice_dwell"),
    ],
)
def test_a_mistake_is_named(choose, observe, words):
    with pytest.raises(GazebiasError, match=words):
        at(-1.0, model_of(choose, observe))


def test_what_a_timed_model_cannot_do_is_refused_with_the_reason():
    with pytest.raises(GazebiasError, match="rt_ms=THEIR_NAME"):
        gb.fit(TWO_TRIALS.drop(columns="rt_s"), "m1+diffusion")
    with pytest.raises(GazebiasError, match="two accounts of time"):
        gb.fit(TWO_TRIALS, "m1+diffusion+ballistic")
    with pytest.raises(GazebiasError, match="no logit"):
        gb.with_lapses(gb.with_diffusion(M1))
    with pytest.raises(GazebiasError, match="a separation above 0"):
        gb.simulate(model_of(lambda p, *_: gb.Diffusion(1, p.x, 0.1)), 9, trials=12)
    with pytest.raises(GazebiasError, match="participant p"):
        gb.log_likelihood(TWO_TRIALS, M1, pd.DataFrame(0, [0], ["participant", *M1.parameters]))


@pytest.mark.slow
def test_one_anticipation_does_not_set_a_persons_non_decision_time():
    trials, truth = gb.simulate("m1+diffusion", 12, trials=96, seed=2, with_truth=True)
    trials.loc[trials["trial"] == 30, "rt_ms"] = 40.0
    fit = gb.fit(trials, "m1+diffusion")
    fitted = fit.people.query("term == 'log_non_decision'")["mean"].to_numpy()
    assert np.abs(np.exp(fitted) - np.exp(truth["log_non_decision"])).max() < 0.08
    with pytest.raises(GazebiasError, match="predict different things"):
        gb.compare(fit, gb.fit(trials, "m1"))


@pytest.mark.slow
def test_the_report_words_a_timed_model_and_ranks_it_apart(tmp_path):
    name = "m1+gaze+diffusion"
    shifts = {"group": {"a": {}, "b": {"log_separation": 0.5}}}
    trials = gb.simulate(
        name, 14, trials=96, mean={"choice_gaze": 3}, scale={"log_separation": 0.1}, shifts=shifts
    )
    difference = gb.fit(trials, name, by={"log_separation": "group"}).group["mean"]
    assert difference["log_separation:group[b - a]"] == pytest.approx(0.5, abs=0.2)
    page = gb.analyze(trials.drop(columns="group"), tmp_path, models=["m1", name])
    results = json.loads((tmp_path / "results.json").read_bytes())["bandit"]
    assert results["elpd_differences"] == []
    times = results["response_times"][name]
    assert times["non_decision_s"]["mean"] == pytest.approx(0.36, abs=0.1)
    assert times["quantiles_covered"] >= 7
    text = page.read_text("utf-8")
    assert "chosen more often than its value predicts" in text
    assert "This is an association" in text


def test_the_ballistic_model_gives_hayess_published_likelihoods(shared):
    def choose(p, left, right):
        drifts = (
            p.value_weight * arm.value + p.gaze_weight * arm.choice_dwell for arm in (left, right)
        )
        return gb.Ballistic(*drifts, p.start_range, p.threshold, p.non_decision_s, drift_sd=100)

    def learn(p, left, right):
        for arm, other in ((left, right), (right, left)):
            rank = (arm.points > other.points) + 0.5 * (arm.points == other.points)
            target = (1 - p.relative) * (arm.points - 12) / 27 + p.relative * rank
            arm.value += arm.seen * p.rate * (target - arm.value)

    columns = {"participant": "subject", "trial": "trial_number", "rt_ms": "RT"}
    for side in ("left", "right"):
        columns |= {side: f"{side}_index", f"{side}_reward": f"{side}_outcome"}
        columns[f"{side}_choice_dwell"] = f"pre_fix_{side}"
    trials = gb.read_trials(shared / "choices/hayes2026_exp2.csv", columns=columns)
    trials["rt_ms"] = trials["rt_ms"].where(trials["rt_ms"].between(250, 10_000))
    fits = pd.read_csv(shared / "choices/hayes2026_exp2_fits.csv")
    priors = dict.fromkeys(fits.columns[1:8], Parameter(0, 1))
    model = Model("hayes", choose, learn, state={"value": 0.5}, parameters=priors)
    found = gb.log_likelihood(trials, model, fits)[fits["participant"].astype(str)]
    np.testing.assert_allclose(found, fits["log_likelihood"], atol=0.005)


@pytest.mark.slow
def test_a_synthetic_participant_answers_and_looks_as_the_model_says(tmp_path):
    parameters = {
        "choice_gaze": 10,
        "log_tau": -3,
        "log_non_decision": np.log(1.5),
        "log_separation": 0,
    }
    changes = ["synthetic.bandit.model=m1+gaze+diffusion", "bandit.main_trials=48"]
    for name, mean in parameters.items():
        changes += [f"synthetic.bandit.mean.{name}={mean}", f"synthetic.bandit.scale.{name}=0"]
    command = [sys.executable, "-m", "gazebias.cli"]
    subprocess.run([*command, "init", tmp_path, "--seed=1"], check=True)
    options = [f"--set={change}" for change in changes]
    subprocess.run(
        [*command, "simulate", "bandit", "--participants=1", *options], cwd=tmp_path, check=True
    )
    trials = gb.read_trials(tmp_path, "bandit").dropna(subset="left_choice_dwell")
    assert 1500 < trials["rt_ms"].quantile(0.15) < trials["rt_ms"].median() < 1800
    looked_longer_at_left = trials["left_choice_dwell"] > trials["right_choice_dwell"]
    assert (looked_longer_at_left == (trials["choice"] == "left")).mean() > 0.75
