"""Coordinates in which the posterior is nearly a standard normal, so that NUTS needs few steps.

Each person's log likelihood is roughly quadratic. Given the group's means and scales, that makes
their terms roughly normal, and the sampler moves in the standard units of that normal. This is a
change of variables with its Jacobian: a poor guide slows sampling but cannot alter the posterior.
With no information it is the usual non-centred form.

What stickiness can explain depends on the trace's rate, which the data leave open when nobody
perseverates. So a model with a trace places that rate first, and the other terms given it: the
group's means at knots along the group's rate, and a person's terms at knots along their own.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from gazebias.analysis.bandit.fitting.choices import Choices
from gazebias.analysis.bandit.fitting.quadratics import (
    STICKINESS,
    TRACE_RATE,
    Floats,
    Quadratic,
    near_draws,
)
from gazebias.analysis.bandit.kernels.knots import GROUP_KNOTS, PERSON_KNOT_STEP, PERSON_KNOTS
from gazebias.analysis.bandit.models import Model
from gazebias.sessions.settings.bandit_analysis import BanditPriors

GUIDE_DRAWS = 40
KNEE_SHARE = 0.7


class Guide(NamedTuple):
    """`group` is (knot, row, term): the rows of an upper triangular spread, a centre and a knee.

    Group means are `centre + spread @ position`, and scales `knee * softplus(position)`. Unlike a
    log scale, that leaves no long tail when people may not differ at all. Chains start near
    `scale_position`.

    `people` is (person, row, term), with the rows of a Quadratic for each. If `stickiness` has
    knots, there are two: the other terms' from the top left corner, and the trace rate's own in the
    bottom right. `stickiness` is (person, knot, row), and is the last column of the first of these.
    """

    group: Floats
    scale_position: Floats
    people: Floats
    stickiness: Floats


def prior_of_means(model: Model, priors: BanditPriors) -> tuple[Floats, Floats]:
    mean, sd = (
        np.array([getattr(group, term) for term in model.terms], dtype=float)
        for group in (priors.mean, priors.sd)
    )
    return mean, sd


def first_guide(choices: Choices, model: Model, priors: BanditPriors) -> Guide:
    """Non-centred coordinates around the priors."""
    mean, sd = prior_of_means(model, priors)
    count = len(mean)
    group = np.vstack([np.diag(sd / 4), mean, np.full(count, priors.scale_sd / 4)])
    people = np.zeros((len(choices.people), count + 1, count))
    return Guide(group[None], np.full(count, 2.0), people, stickiness=people[:, :0])


# BLAS rounds a long sum differently for each number of threads, and a last digit changes the draws.
@ThreadpoolController().wrap(limits=1)
def guide_from(draws: Floats, choices: Choices, model: Model, priors: BanditPriors) -> Guide:
    """Learn from earlier draws, shaped (draw, means and scales and people, term)."""
    few = evenly_spaced(draws, GUIDE_DRAWS)
    each_person = [
        near_draws(person, model, few[:, row], choices.initial_value)
        for row, person in enumerate(choices.people.values(), start=2)
    ]
    people, *given_rate = map(Quadratic.stacked, zip(*each_person, strict=True))
    information, pull = people.about_means(draws[:, 1].mean(axis=0))
    everyone = Quadratic(information.sum(axis=0), pull.sum(axis=0))
    means = _spread_and_centre(everyone, model, priors)
    if given_rate:
        rates = draws[:, 0, TRACE_RATE]
        width = max(rates.std(), means[:-1][TRACE_RATE, TRACE_RATE])
        return _trace_guide(draws, width, people, given_rate[0], model, priors)
    knee, scale_position = _knee(draws[:, 1], priors)
    return Guide(np.vstack([means, knee])[None], scale_position, people.rows, people.rows[:, :0])


def evenly_spaced(draws: Floats, count: int, axis: int = 0) -> Floats:
    """At most `count` of the draws."""
    length = draws.shape[axis]
    return draws.take(np.linspace(0, length - 1, min(count, length), dtype=int), axis)


def _trace_guide(
    draws: Floats,
    width: float,
    people: Quadratic,
    given_rate: Quadratic,
    model: Model,
    priors: BanditPriors,
) -> Guide:
    """`width` is that of the group's trace rate. `given_rate` is for each person and knot."""
    (mean, scale), rates = draws[:, :2].mean(axis=0), draws[:, 0, TRACE_RATE]
    knots, own_rate = mean[TRACE_RATE] + width * GROUP_KNOTS, _own_rate(people, mean, scale)
    weights = _chances_of_rates(own_rate, knots, scale[TRACE_RATE])

    # N people, whose information on stickiness adds up to I, fix the square of its scale to within
    # about sqrt(2 N) / I.
    alike = given_rate.about_means(np.append(scale[:STICKINESS], 0)).weighted(weights)
    sharpness = alike.information[:, -1, -1] / np.sqrt(2 * len(people.pull))
    units = np.ones((len(knots), len(scale)))
    units[:, STICKINESS] = (priors.scale_sd**-2 + sharpness) ** -0.5
    scales = draws[:, 1] / _interpolated(rates, knots, units)
    knee, scale_position = _knee(scales, priors)

    by_rate = (scales.mean(axis=0) * _interpolated(PERSON_KNOTS, knots, units))[:, :TRACE_RATE]
    others = _spread_and_centre(given_rate.about_means(by_rate).weighted(weights), model, priors)
    group = np.zeros((len(knots), len(scale) + 2, len(scale)))
    spread, centre = group[:, :-2], group[:, -2]
    spread[:, :-1, :-1], centre[:, :-1] = others[:, :-1], others[:, -1]
    spread[:, -1, -1], centre[:, -1] = width, mean[TRACE_RATE]
    group[:, -1] = knee * units

    tables, given_rows = np.zeros_like(people.rows), given_rate.rows
    tables[:, :-1, :-1], tables[:, -2:, -1:] = given_rows[:, 0], own_rate.rows
    return Guide(group, scale_position, tables, given_rows[..., -1])


def _own_rate(people: Quadratic, mean: Floats, scale: Floats) -> Quadratic:
    """In each person's trace rate alone, when their other terms come from the group's."""
    information, pull = people.about_means(np.append(scale[:TRACE_RATE], 0))
    pull = pull[:, TRACE_RATE:] - information[:, TRACE_RATE:, :TRACE_RATE] @ mean[:TRACE_RATE]
    return Quadratic(information[:, TRACE_RATE:, TRACE_RATE:], pull)


def _chances_of_rates(own_rate: Quadratic, group_rates: Floats, scale: float) -> Floats:
    """That a person's rate is at each of PERSON_KNOTS, as (group's rate, person, knot)."""
    variance = scale**2 + PERSON_KNOT_STEP**2
    information = own_rate.information[:, 0] + 1 / variance
    pull = own_rate.pull + group_rates[:, None, None] / variance
    return softmax(pull * PERSON_KNOTS - information * PERSON_KNOTS**2 / 2, axis=-1)


def _interpolated(places: Floats, knots: Floats, rows: Floats) -> Floats:
    return np.column_stack([np.interp(places, knots, column) for column in rows.T])


def _spread_and_centre(likelihood: Quadratic, model: Model, priors: BanditPriors) -> Floats:
    """Of the first group means, as many as `likelihood` is in."""
    mean, sd = (part[: likelihood.pull.shape[-1]] for part in prior_of_means(model, priors))
    precision, pull = likelihood.information + np.diag(sd**-2), likelihood.pull + mean / sd**2
    spread = np.triu(np.linalg.inv(np.linalg.cholesky(precision)).mT)
    return np.concatenate([spread, np.linalg.solve(precision, pull[..., None]).mT], axis=-2)


def _knee(scales: Floats, priors: BanditPriors) -> tuple[Floats, Floats]:
    """With the position of the mean scale."""
    knee = KNEE_SHARE * scales.std(axis=0) + 0.01 * priors.scale_sd
    return knee, scales.mean(axis=0) / knee
