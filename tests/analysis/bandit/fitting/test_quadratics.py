import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.bandit.fitting.choices import arrange
from gazebias.analysis.bandit.fitting.quadratics import Quadratic, near_draws
from gazebias.analysis.bandit.kernels.knots import PERSON_KNOTS
from gazebias.analysis.bandit.models import MODELS
from support.bandit_cohorts import cohort_trials

SEEDS = st.integers(0, 2**32)
KNOTS = st.integers(0, len(PERSON_KNOTS) - 1)
(PERSON,) = arrange(cohort_trials(1, trials=60), 0.5, with_gaze=True).people.values()


@given(SEEDS, st.sampled_from(["m1p", "m5p", "m6p"]), KNOTS, st.booleans())
def test_a_knot_has_the_quadratic_of_a_draw_at_that_trace_rate(seed, name, knot, is_sticky):
    """A draw with no stickiness has the same logits at every rate, so its own may be any."""
    model = MODELS[name]
    draw = np.random.default_rng(seed).normal(size=(1, len(model.terms)))
    draw[:, -2:] = (draw[0, -2], PERSON_KNOTS[knot]) if is_sticky else (0, draw[0, -1])
    _, given_rate = near_draws(PERSON, model, draw, 0.5)
    draw[:, -1] = rate = PERSON_KNOTS[knot]
    (information, pull), _ = near_draws(PERSON, model, draw, 0.5)
    np.testing.assert_allclose(given_rate.information[knot], information[:-1, :-1], atol=0.01)
    expected = pull[:-1] - information[:-1, -1] * rate
    np.testing.assert_allclose(given_rate.pull[knot], expected, atol=0.01)


@given(SEEDS)
def test_integrating_offsets_out_adds_their_variance_and_keeps_the_peak(seed):
    rng = np.random.default_rng(seed)
    root, peak, scales = rng.normal(size=(3, 6)), rng.normal(size=3), rng.random(3)
    information = root @ root.T
    blurred = Quadratic(information, information @ peak).about_means(scales)
    expected = np.linalg.inv(information) + np.diag(scales**2)
    np.testing.assert_allclose(np.linalg.inv(blurred.information), expected, atol=1e-9)
    np.testing.assert_allclose(blurred.pull, blurred.information @ peak, atol=1e-9)
