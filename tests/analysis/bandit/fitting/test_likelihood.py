import ctypes
from math import log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from threadpoolctl import threadpool_limits

from gazebias.analysis.bandit.fitting.choices import arrange
from gazebias.analysis.bandit.fitting.guide import Guide, first_guide, guide_from
from gazebias.analysis.bandit.fitting.likelihood import choice_logits, prediction_errors
from gazebias.analysis.bandit.fitting.quadratics import Quadratic
from gazebias.analysis.bandit.fitting.rounds import PILOT
from gazebias.analysis.bandit.fitting.sampler import Posterior, pooled, sample
from gazebias.analysis.bandit.kernels.density import density_callback, expand_callback
from gazebias.analysis.bandit.kernels.knots import PERSON_KNOTS
from gazebias.analysis.bandit.learner import Learner, simulate_cohort
from gazebias.analysis.bandit.models import MODELS
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.settings.bandit_analysis import BanditCohort, BanditPriors
from support.bandit_cohorts import cohort_trials
from support.stated_posterior import log_density_at, terms_at

PRIORS = BanditPriors(scale_sd=0.8)
COLUMNS = ["left", "right", "choice", "left_reward", "right_reward", "left_dwell", "right_dwell"]
SEEDS = st.integers(0, 2**32)
ANY_MODEL = st.sampled_from(list(MODELS.values()))


def table(rows, participant="a", visit=1):
    frame = pd.DataFrame(rows, columns=COLUMNS)
    return frame.assign(participant=participant, visit=visit, trial=range(len(frame)))


def ragged_trials(rng, most_trials=25, participants="ab"):
    """People with their own numbers of symbols, visits and trials, some of them missed."""
    visits = []
    for participant in participants:
        symbols = [f"s{index}" for index in range(rng.integers(2, 12))]
        for visit in range(1, rng.integers(2, 4)):
            rows = [
                (
                    *rng.choice(symbols, 2, replace=False),
                    None if trial % 7 == 3 else rng.choice(["left", "right"]),
                    *rng.integers(0, 2, 2).astype(float),
                    *(rng.random(2) * rng.integers(0, 2, 2) / 2),
                )
                for trial in range(rng.integers(most_trials // 8, most_trials) + 1)
            ]
            visits.append(table(rows, participant, visit))
    return pd.concat(visits, ignore_index=True)


def learner_chances(rows, terms, initial_value):
    """The chance that the plain Python learner gives each choice made."""
    chances = []
    for _, visit in rows.dropna(subset="choice").groupby("visit"):
        learner = Learner(terms, initial_value)
        for left, right, choice, *outcome in visit[COLUMNS].itertuples(index=False):
            order = (left, right) if choice == "left" else (right, left)
            chances.append(learner.p_left(*order))
            learner.learn(left, right, choice == "left", outcome[:2], outcome[2:])
    return np.array(chances)


def random_guide(rng, people, model):
    knots, terms = rng.choice([1, 5, 12]), len(model.terms)
    spread = np.triu(rng.uniform(-0.1, 0.1, (knots, terms, terms))) + 0.4 * np.eye(terms)
    centre, knee = rng.normal(0, 0.5, (knots, 1, terms)), rng.uniform(0.1, 0.4, (knots, 1, terms))
    # The last mean says where the knots are read, so it is the same at all of them.
    spread[:, -1, -1], centre[:, 0, -1] = 0.4, 0.2
    group = np.concatenate([spread, centre, knee], axis=1)
    root = rng.normal(size=(people, terms, terms))
    rows = Quadratic(root @ root.mT, rng.normal(size=(people, terms))).rows
    if not model.has_trace:
        return Guide(group, knee[0, 0], rows, rows[:, :0])
    # The knots may end before a person's rate is reached.
    roots = root[:, None, :-1].repeat(rng.choice([30, 38, len(PERSON_KNOTS)]), axis=1)
    roots[:, :, -1] += rng.normal(0, 0.3, roots[:, :, -1].shape)
    given = Quadratic(roots @ roots.mT, rng.normal(size=roots.shape[:-1])).rows
    rows[:, :-1, :-1] = given[:, 0]
    return Guide(group, knee[0, 0], rows, given[..., -1])


def call(callback, posterior, sizes, *arrays):
    types = callback.ctypes.argtypes[len(sizes) :]
    arrays = (*arrays, posterior.study)
    pointers = [ctypes.cast(a.ctypes.data, kind) for a, kind in zip(arrays, types, strict=True)]
    return callback.ctypes(*sizes, *pointers)


def density(posterior, position):
    gradient, result = np.empty_like(position), np.empty(1)
    code = call(density_callback(), posterior, [position.size], position, gradient, result)
    return result[0], gradient, code


def expanded(posterior, position):
    out = np.empty_like(position)
    call(expand_callback(), posterior, [position.size] * 2, position, out)
    return out


def differences(function, position, shape, step=1e-5):
    """Of a function that takes many points at once."""
    nudges = step * np.eye(position.size)
    ahead, behind = (function((position + way * nudges).reshape(-1, *shape)) for way in (1, -1))
    return (ahead - behind) / (2 * step)


def random_posterior(seed, model, most_trials=25, participants="ab"):
    rng = np.random.default_rng(seed)
    choices = arrange(
        ragged_trials(rng, most_trials, participants), 0.3, with_gaze=model.needs_gaze
    )
    guide = random_guide(rng, len(participants), model)
    posterior = Posterior(choices, model, PRIORS, guide)
    return choices, posterior, rng.normal(size=posterior.shape).ravel()


def guide_after_pilot(choices, model):
    first = Posterior(choices, model, PRIORS, first_guide(choices, model, PRIORS))
    return guide_from(pooled(sample(first, PILOT, seed=1).thinned), choices, model, PRIORS)


def test_a_case_worked_by_hand():
    rows = [
        ("A", "B", "left", 1, 0, 0.5, 0),
        ("B", "C", "right", 1, 0, 0, 0),
        ("B", "A", "left", 0, 0, 0, 0),
    ]
    # Rates: 1/2, or 1/4 if rewarded and unchosen, or 3/4 after the look on trial 1.
    terms = [0, -log(3), 0, log(3), 2 * log(3), log(2), 1, 0]
    person = arrange(table(rows), 0, with_gaze=True).people["a"]
    given = person, MODELS["m6p"], np.array([terms]), 0
    logits, errors = choice_logits(*given), prediction_errors(*given)
    # On trial 3, B is worth 1/4 with trace 0, and A is worth 3/4 with trace 1/2.
    np.testing.assert_allclose(logits[0], [0, 0, 2 * (0.25 - 0.75) + (0 - 0.5)], atol=1e-6)
    np.testing.assert_allclose(errors, [[1, 0], [0, 1], [-0.25, -0.75]], atol=1e-6)


def test_a_gradient_worked_by_hand():
    rows = [("A", "B", "left", 1, 0, 0, 0)] * 2
    choices, model = arrange(table(rows), 0, with_gaze=False), MODELS["m1"]
    guide = first_guide(choices, model, PRIORS)
    guide.group[0, -2:] = [[0], [1]]
    _, gradient, _ = density(Posterior(choices, model, PRIORS, guide), np.zeros(6))
    # The second logit is tau x rate = 1/2. Its slopes are 1/4 and 1/2, and each scale is log 2.
    np.testing.assert_allclose(
        gradient[4:], expit(-0.5) * np.array([0.25, 0.5]) * log(2), rtol=1e-6
    )


@given(SEEDS, ANY_MODEL, st.sampled_from([0, 0.5]))
def test_the_kernel_agrees_with_the_learner(seed, model, initial_value):
    rng = np.random.default_rng(seed)
    trials, terms = ragged_trials(rng), rng.normal(0, 2, len(model.terms))
    person = arrange(trials, initial_value, with_gaze=model.needs_gaze).people["b"]
    named = dict(zip(model.terms, terms, strict=True))
    expected = learner_chances(trials[trials["participant"] == "b"], named, initial_value)
    # Draws go through the kernel eight at a time.
    draws = np.insert(rng.normal(size=(10, len(terms))), place := seed % 11, terms, axis=0)
    logits = choice_logits(person, model, draws, initial_value)
    errors = prediction_errors(person, model, draws, initial_value)
    np.testing.assert_allclose(expit(logits[place]), expected, atol=2e-5)
    singly = [prediction_errors(person, model, draw[None], initial_value) for draw in draws]
    np.testing.assert_allclose(errors, np.mean(singly, axis=0), atol=1e-12)


@given(SEEDS, ANY_MODEL, st.sampled_from(["a", "abcdefgh", "abcdefghij"]))
def test_the_gradient_matches_finite_differences(seed, model, participants):
    choices, posterior, position = random_posterior(seed, model, participants=participants)
    given = posterior.guide, choices, model, PRIORS
    expected = differences(lambda points: log_density_at(points, *given), position, posterior.shape)
    np.testing.assert_allclose(density(posterior, position)[1], expected, rtol=2e-5, atol=1e-4)


def test_the_pilots_gradient_is_right_with_a_trace_and_no_knots():
    model = MODELS["m6p"]
    choices, _, position = random_posterior(1, model)
    posterior = Posterior(choices, model, PRIORS, first_guide(choices, model, PRIORS))
    given = posterior.guide, choices, model, PRIORS
    expected = differences(lambda points: log_density_at(points, *given), position, posterior.shape)
    np.testing.assert_allclose(density(posterior, position)[1], expected, rtol=2e-5, atol=1e-4)


@pytest.mark.parametrize("participants", ["a", "abcdefghi"])
@pytest.mark.parametrize(("name", "most_trials"), [("m1", 9000), ("m6", 25), ("m6p", 25)])
def test_any_guide_leaves_the_stated_posterior(name, most_trials, participants):
    """The density is likelihood x priors x Jacobian, up to a constant."""
    model = MODELS[name]
    choices, posterior, start = random_posterior(1, model, most_trials, participants)
    guide, shape = posterior.guide, posterior.shape

    def excess(position):
        point = position.reshape(1, *shape)
        terms, log_jacobian = terms_at(point, guide)
        jacobian = differences(lambda points: terms_at(points, guide)[0], position, shape)
        numeric = np.linalg.slogdet(jacobian.reshape(position.size, -1))[1]
        np.testing.assert_allclose(log_jacobian, numeric, atol=1e-5)
        np.testing.assert_allclose(expanded(posterior, position), terms.ravel(), atol=2e-6)
        stated = log_density_at(point, guide, choices, model, PRIORS).item()
        return density(posterior, position)[0] - stated

    assert excess(start) == pytest.approx(excess(-1.5 * start), abs=1e-3)


@pytest.mark.parametrize(("people", "trials", "initial_value"), [(100, 240, 0), (3, 4800, 0.5)])
def test_rounding_leaves_the_posterior_as_it_is(people, trials, initial_value):
    """A log density that is off by 0.0003 gives a draw 0.03% too much weight."""
    model = MODELS["m6p"]
    choices = arrange(cohort_trials(people, trials, seed=4), initial_value, with_gaze=True)
    guide = guide_after_pilot(choices, model)
    posterior = Posterior(choices, model, PRIORS, guide)
    points = np.array([posterior.starting_point(seed) for seed in range(40)])
    stated = log_density_at(points.reshape(-1, *posterior.shape), guide, choices, model, PRIORS)
    assert np.std([density(posterior, point)[0] for point in points] - stated) < 0.0003


def test_an_impossible_point_is_a_divergence():
    _, posterior, position = random_posterior(1, MODELS["m6"])
    assert density(posterior, position)[2] == 0
    assert density(posterior, position * 1e200)[2] > 0


def test_lost_gaze_becomes_the_persons_mean_for_that_outcome_or_else_the_groups():
    seen = [("A", "B", "left", 1, 0, 0.2, 0.1), ("A", "B", "right", 0, 1, 0.3, 0.4)]
    other = ("A", "B", "left", 1, 0, 0.9, 0.05)
    lost = ("A", "B", "right", 0, 1, np.nan, np.nan)
    trials = pd.concat([table([*seen, lost], "a"), table([other], "b"), table([lost], "c")])
    filled = arrange(trials, 0, with_gaze=True).table[["left_dwell", "right_dwell"]].to_numpy()
    np.testing.assert_allclose(filled[[2, 4]], [[0.2, 0.3], [0.15, 0.5]])


def test_a_learned_guide_moves_the_trace_rate_by_its_own_position_alone():
    """The Jacobian is triangular only if that holds at every knot."""
    model = MODELS["m5p"]
    choices, posterior, _ = random_posterior(2, model)
    positions = np.random.default_rng(2).normal(size=(30, np.prod(posterior.shape)))
    draws = np.array([expanded(posterior, at).reshape(posterior.shape) for at in positions])
    learned = Posterior(choices, model, PRIORS, guide_from(draws, choices, model, PRIORS))
    last = len(model.terms) - 1
    rates = np.array([expanded(learned, 3 * at)[last] for at in positions])
    assert len(learned.guide.group) > 1
    assert np.corrcoef(rates, positions[:, last])[0, 1] == pytest.approx(1, abs=1e-12)


def test_a_learned_guide_follows_each_persons_own_trace_rate():
    """A poor guide gives the same posterior, so only its distance from a normal shows a fault."""
    cohort = BanditCohort(mean={"stickiness": 1}, scale={"stickiness": 0.5, "trace_rate": 2})
    model, rng = MODELS["m5p"], np.random.default_rng(3)
    trials, _ = simulate_cohort(cohort, BanditSettings(), 30, rng, model.name)
    choices = arrange(trials, 0, with_gaze=False)
    guide = guide_after_pilot(choices, model)
    positions = rng.normal(size=(20, 32, len(model.terms)))
    positions[:, 0], positions[:, 1] = 0, guide.scale_position

    def misfit(guide):
        """A standard normal's gradient is minus the position."""
        posterior = Posterior(choices, model, PRIORS, guide)
        gradients = [density(posterior, at.ravel())[1].reshape(at.shape) for at in positions]
        return np.std((gradients + positions)[:, 2:, :-1])

    at_groups_rate = np.searchsorted(PERSON_KNOTS, guide.group[0, -2, -1])
    alike = guide._replace(stickiness=guide.stickiness[:, [at_groups_rate]])
    assert misfit(guide) < min(0.25, 0.9 * misfit(alike))


@pytest.mark.parametrize(("people", "trials"), [(60, 240), (2, 2400)])
def test_a_guide_has_the_same_last_digit_on_any_number_of_cores(people, trials):
    """Chains that start a rounding error apart soon have nothing in common."""
    model, choices = MODELS["m6p"], arrange(cohort_trials(people, trials), 0, with_gaze=True)
    draws = np.random.default_rng(0).random((60, people + 2, len(model.terms)))

    def guide_on(cores):
        with threadpool_limits(cores):
            return guide_from(draws, choices, model, PRIORS)

    for cores in (2, 4):
        np.testing.assert_equal(guide_on(cores), guide_on(1))
