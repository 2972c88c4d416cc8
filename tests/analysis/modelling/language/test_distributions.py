"""Each distribution against formulas and simulations that share no code with it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import gazebias as gb
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.models import find_model
from gazebias.analysis.modelling.fitting.design import make_design
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.soundness import require_sound_density, with_what_it_reads
from gazebias.analysis.modelling.language.distributions import Response

TIMES_S = np.geomspace(1e-4, 400, 20_001)
QUADRATURE = special.roots_legendre(600)


def cumulative(distribution, chose_left):
    densities = np.exp(distribution.log_density(Response(chose_left, TIMES_S)))
    return integrate.cumulative_trapezoid(densities, TIMES_S, initial=0)


def distance(distribution, drawn, total=1.0):
    """The largest gap between the drawn and the stated chance of each side by each time."""
    gaps = []
    for side in (0, 1):
        times_s = np.sort(drawn.time_s[drawn.chose_left == side])
        shares = np.searchsorted(times_s, TIMES_S) / len(drawn.time_s)
        gaps.append(np.abs(shares - cumulative(distribution, side) / total).max())
    return max(gaps)


def test_the_wiener_density_has_the_values_of_other_packages():
    found = gb.Diffusion(1, 2, 0.3).log_density(Response(1, np.array([0.5, 1, 2])))
    np.testing.assert_allclose(found, [-0.104782, -0.458156, -2.188856], atol=2e-6)


@given(st.floats(-8, 8), st.floats(0.5, 6), st.floats(0.1, 0.9))
def test_the_wiener_density_integrates_to_the_chance_of_each_bound(drift, separation, start):
    diffusion = gb.Diffusion(drift, separation, 0, start)
    to_left, to_right = (cumulative(diffusion, side)[-1] for side in (1, 0))
    exponent = -2 * drift * separation
    expected = start * special.exprel(exponent * start) / special.exprel(exponent)
    assert (to_left, to_left + to_right) == pytest.approx((expected, 1), abs=2e-5)


def test_the_wiener_density_agrees_with_a_plain_random_walk():
    rng, step_s, walks = np.random.default_rng(1), 1e-3, 20_000
    # A walk in steps misses some crossings, which this margin makes up for.
    margin = 0.5826 * np.sqrt(step_s)
    position, time_s = np.full(walks, 0.35 * 1.2), np.full(walks, 0.2)
    while (running := (margin < position) & (position < 1.2 - margin)).any():
        position[running] += rng.normal(0.8 * step_s, np.sqrt(step_s), running.sum())
        time_s[running] += step_s
    assert distance(gb.Diffusion(0.8, 1.2, 0.2, 0.35), Response(position > 0.6, time_s)) < 0.012


@pytest.mark.parametrize(
    "distribution",
    [
        gb.Diffusion(0, 1, 0.3),
        gb.Diffusion(-1.5, 2, 0.1, 0.73),
        gb.Diffusion(12, 3, 0, 0.2),
        gb.Ballistic(4, 3, 0.8, 1.5, 0.2),
        gb.Ballistic(400, 450, 0, 300, 0.1, 100),
        gb.WithStrays(gb.Diffusion(1, 1.5, 0.4), 0.2),
    ],
)
def test_draws_follow_the_density(distribution):
    assert distance(distribution, distribution.draw(np.random.default_rng(2), (40_000,))) < 0.009


def test_a_race_that_may_never_end_is_drawn_among_those_that_do():
    race, ends = gb.Ballistic(0.5, -0.2, 0.5, 1, 0), 1 - stats.norm.cdf(-0.5) * stats.norm.cdf(0.2)
    assert distance(race, race.draw(np.random.default_rng(3), (40_000,)), total=ends) < 0.009


def long_wiener(drift, separation, start, time_s):
    """At the lower bound, with hundreds of terms."""
    u, k = time_s / separation**2, np.arange(-200, 201)
    if u < 1:
        log_sum = special.logsumexp(-((start + 2 * k) ** 2) / (2 * u), b=start + 2 * k)
        log_sum -= np.log(2 * np.pi * u**3) / 2
    else:
        weights = np.pi * k * np.sin(k * np.pi * start) / 2
        log_sum = special.logsumexp(-(k**2) * np.pi**2 * u / 2, b=weights)
    return log_sum - drift * separation * start - drift**2 * time_s / 2 - 2 * np.log(separation)


def race_by_quadrature(winner, loser, start_range, threshold, time_s):
    nodes, weights = QUADRATURE
    speeds = (threshold - start_range * (nodes + 1) / 2) / time_s
    finishing = special.logsumexp(stats.norm.logpdf(speeds - winner), b=weights * speeds / 2)
    running = special.logsumexp(special.log_ndtr(speeds - loser), b=weights / 2)
    return finishing + running - np.log(time_s)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "exact", "lowest", "highest"),
    [
        (
            lambda p: gb.Diffusion(p.x0, p.x1, 0, p.x2),
            long_wiener,
            (-8, 0.3, 0.03),
            (8, 6, 0.97),
        ),
        (
            lambda p: gb.Ballistic(p.x1, p.x0, p.x2, p.x3, 0),
            race_by_quadrature,
            (-6, -6, 0.2, 1.6),
            (15, 15, 1.5, 3),
        ),
    ],
)
def test_compiled_densities_are_accurate_far_into_their_tails(make, exact, lowest, highest):
    times_s = np.geomspace(0.03, 12, 12)
    trials = pd.DataFrame({"rt_ms": 1000 * times_s, "trial": range(12)}).assign(
        participant="p", visit=1, left="A", right="B", choice="right", forced=0
    )
    priors = {f"x{index}": gb.Parameter(0, 1) for index in range(len(lowest))}
    model = gb.Model("tails", lambda p, *_: make(p), lambda *_: None, parameters=priors)
    choices = with_what_it_reads(model, arrange(trials.assign(left_reward=1, right_reward=0)))
    draws = np.random.default_rng(4).uniform(lowest, highest, (40, len(lowest)))
    [(_, found)] = Posterior(make_design(model, choices)).log_densities(draws[..., None])
    expected = np.array([[exact(*draw, time_s) for time_s in times_s] for draw in draws])
    assert expected.min() < -400
    np.testing.assert_allclose(found[..., 0], expected, rtol=1e-4, atol=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["m1+gaze+ballistic", "m5p+side+diffusion"])
def test_the_compiled_gradient_of_a_ready_model_agrees_with_numpy(name):
    trials, model = gb.simulate(name, 3, trials=24, seed=1), find_model(name)
    trials.loc[::7, "rt_ms"] = np.nan
    posterior = Posterior(make_design(model, with_what_it_reads(model, arrange(trials))))
    require_sound_density(posterior)
    assert posterior.design.is_counted.sum() == trials["rt_ms"].count() < len(trials)
