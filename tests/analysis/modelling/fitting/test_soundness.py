"""A model whose compiled form would be wrong is refused, and a hopeless fit ends with a reason."""

import numpy as np
import pytest

import gazebias as gb
from gazebias import Model, Parameter, exp, log, logistic
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.modelling.compiler.density import Density
from gazebias.analysis.modelling.fitting import convergence, rounds, sampler
from gazebias.analysis.modelling.fitting.design import make_design
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.reparameterisation import around_priors
from gazebias.analysis.modelling.fitting.soundness import (
    require_sound_density,
    require_sound_likelihood,
)
from support.bandit_cohorts import cohort_trials
from support.plain_model import plain_log_likelihood

RATE = Parameter(-1, 1)


def learn(p, left, right):
    for arm in (left, right):
        arm.value += arm.seen * logistic(p.rate) * (arm.points - arm.value)


def made(choose, start=0, **parameters):
    return Model(
        "mine", choose, learn, state={"value": start}, parameters={"rate": RATE, **parameters}
    )


def posterior_of(model, trials):
    return Posterior(make_design(model, arrange(trials)))


def near(points, trials):
    return trials.assign(
        left_reward=trials["left_reward"] + points, right_reward=trials["right_reward"] + points
    )


def softmax(p, left, right):
    weights = [exp(exp(p.log_tau) * arm.value) for arm in (left, right)]
    return log(weights[0]) - log(weights[1])


@pytest.mark.parametrize("points", [100, -100])
def test_a_softmax_on_large_outcomes_is_refused_before_sampling(points, monkeypatch):
    monkeypatch.setattr(convergence, "sample", None)
    model = made(softmax, points, log_tau=Parameter(0, 1))
    with pytest.raises(
        gb.GazebiasError, match=r"(?s)weights = .*takes exp of.*Do not write a soft"
    ):
        gb.fit(near(points, cohort_trials(3, trials=36)), model)


def test_a_softmax_that_can_be_computed_has_the_likelihood_of_its_text():
    model, trials = made(softmax, log_tau=Parameter(0, 1)), cohort_trials(1, trials=36)
    posterior = posterior_of(model, trials)
    require_sound_density(posterior)
    expected = plain_log_likelihood(gb.MODELS["m1"], {"intercept": -1, "log_tau": 2}, trials)
    point = np.array([[[-1.0], [2.0]]])
    assert posterior.log_likelihood(point) == pytest.approx(expected, abs=1e-4)
    assert posterior.plain_log_likelihood(point) == pytest.approx(expected, abs=1e-9)


def test_a_softmax_that_fails_only_where_the_sampler_went_is_refused_too():
    model = made(softmax, 10, log_tau=Parameter(0, 1))
    posterior = posterior_of(model, near(10, cohort_trials(2, trials=36)))
    require_sound_density(posterior)
    coordinates = around_priors(posterior.design)
    start = posterior.starting_point(coordinates, 0)[None, None]
    draws = posterior.draws_at(coordinates, start, np.zeros((1, 1), bool))
    require_sound_likelihood(posterior, draws)
    with pytest.raises(gb.GazebiasError, match=r"compiled log likelihood differs.*takes exp of"):
        require_sound_likelihood(posterior, draws._replace(people=draws.people + 3))


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda density, gradient: (density + 0.2, gradient), "log density"),
        (lambda density, gradient: (density, gradient * 1.1), "gradient"),
    ],
)
def test_a_fault_in_the_compiler_would_be_caught(spoil, named, monkeypatch):
    call = Density.__call__
    monkeypatch.setattr(Density, "__call__", lambda *arguments: spoil(*call(*arguments)))
    with pytest.raises(gb.GazebiasError, match=f"The compiled {named} differs"):
        gb.fit(cohort_trials(2, trials=36), "m1")


def test_a_model_that_jumps_is_not_taken_for_a_mismatch():
    def greedy(p, left, right):
        return p.greed * (1.0 * (left.value > right.value) - (right.value > left.value))

    require_sound_density(posterior_of(made(greedy, greed=Parameter(1, 1)), cohort_trials(8)))


def bounded(p, left, right):
    """It is finite only for a `tau` under 6, which these people's data press against."""
    return (p.tau + 1e-3 * log(6 - p.tau)) * (left.value - right.value)


@pytest.mark.slow
def test_a_model_that_fails_only_after_the_pilot_is_refused_with_its_line(capfd):
    trials = cohort_trials(16, model="m1", mean={"log_tau": 3})
    with pytest.raises(gb.GazebiasError, match=r"(?s)log\(6 - p.tau\).*takes the log of a number"):
        gb.fit(trials, made(bounded, tau=Parameter(2, 1)))
    assert capfd.readouterr().err == ""


def test_chains_that_cannot_start_give_the_line_and_no_backtrace():
    posterior = posterior_of(made(bounded, tau=Parameter(20, 1)), cohort_trials(2, trials=12))
    with pytest.raises(gb.GazebiasError, match=r"(?s)log\(6 - p.tau\).*takes the log of a number"):
        sampler.sample(posterior, around_priors(posterior.design), rounds.PILOT, 1)


def test_a_run_is_stopped_once_it_has_taken_too_many_steps(monkeypatch):
    monkeypatch.setattr(sampler, "SECONDS_BETWEEN_COUNTS", 0.01)
    posterior = posterior_of(gb.MODELS["m1"], cohort_trials(2, trials=36))
    endless = sampler.SamplingPlan(2, 10, 10**6, 0.8, most_steps=2000)
    with pytest.raises(sampler.OutOfStepsError):
        sampler.sample(posterior, around_priors(posterior.design), endless, 1)


@pytest.mark.slow
def test_a_hopeless_fit_ends_within_its_budget_and_says_why(monkeypatch):
    def two_signs(p, left, right):
        return p.root**2 * (left.value - right.value)

    sample, steps = convergence.sample, []

    def counting(*arguments):
        run = sample(*arguments)
        steps.append(run.steps)
        return run

    monkeypatch.setattr(convergence, "sample", counting)
    monkeypatch.setattr(rounds, "MOST_STEPS", 40_000)
    with pytest.warns(UserWarning, match="given up because the chains .* x and -x"):
        fit = gb.fit(cohort_trials(12, trials=60), made(two_signs, root=Parameter(0, 3)))
    assert not fit.is_reliable
    assert sum(steps[1:]) <= 40_000
