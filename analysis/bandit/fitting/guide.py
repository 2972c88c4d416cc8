"""Coordinates in which the posterior is nearly a standard normal, so that NUTS needs few steps.

Each person's log likelihood is roughly `pull @ terms - terms @ information @ terms / 2`. Given the
group's means and scales, that makes their terms roughly normal, and the sampler moves in the
standard units of that normal. This is a change of variables with its Jacobian: a poor guide slows
sampling but cannot alter the posterior. With no information it is the usual non-centred form.

What stickiness can explain depends on the trace's rate, which the data leave open when nobody
perseverates. So a model with a trace has a guide at each of several knots along the group's trace
rate, and the density blends them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gazebias.analysis.bandit.fitting.choices import Choices, Person
from gazebias.analysis.bandit.fitting.likelihood import choice_logits
from gazebias.analysis.bandit.kernels.coordinates import KNOT_STEP
from gazebias.analysis.bandit.models import Model
from gazebias.sessions.settings.bandit_analysis import BanditPriors

Floats = NDArray[np.float64]

GUIDE_DRAWS = 40
DRAWS_AT_A_KNOT = 14
KNOT_PLACES = np.sinh(KNOT_STEP * np.arange(-8, 9))
# Large enough to stand out from single precision's rounding.
NUDGE = 4e-3
KNEE_SHARE = 0.7
# Places among the free terms of a model with a trace.
STICKINESS, TRACE_RATE = -2, -1


class Guide(NamedTuple):
    """`group` is (knot, row, term): the rows of an upper triangular spread, a centre and a knee.

    Group means are `centre + spread @ position`, and scales `knee * softplus(position)`. Unlike a
    log scale, that leaves no long tail when people may not differ at all. `people` is (person,
    knot, row, term): the rows of the information, and the pull. Chains start near `scale_position`.
    """

    group: Floats
    people: Floats
    scale_position: Floats


class Quadratic(NamedTuple):
    """The log posterior of the group means near some draws, and each person's log likelihood."""

    precision: Floats
    pull: Floats
    people: Floats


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
    people = np.zeros((len(choices.people), 1, count + 1, count))
    return Guide(group[None], people, np.full(count, 2.0))


def guide_from(draws: Floats, choices: Choices, model: Model, priors: BanditPriors) -> Guide:
    """Learn from earlier draws, shaped (draw, means and scales and people, term)."""
    (overall,) = _quadratics(evenly_spaced(draws, GUIDE_DRAWS)[None], choices, model, priors)
    spread = _spread(overall.precision)
    if model.has_trace:
        return _guide_with_knots(draws, spread[TRACE_RATE, TRACE_RATE], choices, model, priors)
    knee, scale_position = _knee(draws[:, 1], priors)
    group = np.vstack([spread, np.linalg.solve(overall.precision, overall.pull), knee])
    return Guide(group[None], overall.people[:, None], scale_position)


def evenly_spaced(draws: Floats, count: int, axis: int = 0) -> Floats:
    """At most `count` of the draws."""
    length = draws.shape[axis]
    return draws.take(np.linspace(0, length - 1, min(count, length), dtype=int), axis)


def _guide_with_knots(
    draws: Floats, least_width: float, choices: Choices, model: Model, priors: BanditPriors
) -> Guide:
    rates = draws[:, 0, TRACE_RATE]
    middle, width = rates.mean(), max(rates.std(), least_width)
    knots, few = middle + width * KNOT_PLACES, evenly_spaced(draws, DRAWS_AT_A_KNOT)
    moved = np.array([_moved_to(knot, few) for knot in knots])
    quadratics = _quadratics(moved, choices, model, priors)

    # N people, whose information on stickiness adds up to I, fix the square of its scale to within
    # about sqrt(2 N) / I.
    information = np.array([near.precision[STICKINESS, STICKINESS] for near in quadratics])
    units = np.ones((len(knots), len(model.terms)))
    units[:, STICKINESS] = (
        priors.scale_sd**-2 + information / np.sqrt(2 * len(choices.people))
    ) ** -0.5
    scales = draws[:, 1].copy()
    scales[:, STICKINESS] /= np.interp(rates, knots, units[:, STICKINESS])
    knee, scale_position = _knee(scales, priors)

    tables = []
    for knot, near, unit in zip(knots, quadratics, units, strict=True):
        # The other means, given this trace rate.
        precision, pull = near.precision[:-1, :-1], near.pull[:-1] - near.precision[:-1, -1] * knot
        spread = np.pad(_spread(precision), (0, 1))
        spread[TRACE_RATE, TRACE_RATE] = width
        tables.append(np.vstack([spread, [*np.linalg.solve(precision, pull), middle], knee * unit]))
    people = np.stack([near.people for near in quadratics], axis=1)
    return Guide(np.array(tables), people, scale_position)


def _spread(precision: Floats) -> Floats:
    return np.triu(np.linalg.inv(np.linalg.cholesky(precision)).T)


def _knee(scales: Floats, priors: BanditPriors) -> tuple[Floats, Floats]:
    """With the position of the mean scale."""
    knee = KNEE_SHARE * scales.std(axis=0) + 0.01 * priors.scale_sd
    return knee, scales.mean(axis=0) / knee


def _moved_to(rate: float, draws: Floats) -> Floats:
    """The draws as they might be if the group's trace rate were `rate`.

    A trace's variance grows with its rate, so stickiness shrinks to keep its sway on a choice.
    Below the floor, the prior limits stickiness more than the data do.
    """
    own_rates, floor = draws[:, :1, TRACE_RATE], (draws.shape[1] - 2) ** -0.5 / 2
    moved = draws.copy()
    moved[..., STICKINESS] *= np.sqrt((floor + expit(own_rates)) / (floor + expit(rate)))
    moved[..., TRACE_RATE] += rate - own_rates
    moved[:, 1, TRACE_RATE] = draws[:, 1, TRACE_RATE]
    return moved


def _quadratics(
    draws: Floats, choices: Choices, model: Model, priors: BanditPriors
) -> list[Quadratic]:
    """One for each knot, from draws shaped (knot, draw, row, term)."""
    people = [
        _person_tables(person, model, draws[:, :, row], choices.initial_value)
        for row, person in enumerate(choices.people.values(), start=2)
    ]
    knots = zip(np.stack(people, axis=1), draws[:, :, 1].mean(axis=1), strict=True)
    return [_quadratic(tables, scale, model, priors) for tables, scale in knots]


def _quadratic(people: Floats, scale: Floats, model: Model, priors: BanditPriors) -> Quadratic:
    information, pull = people[:, :-1], people[:, -1]
    # What each person says about the group means once their own offsets are integrated out.
    shrink = np.linalg.inv(np.eye(len(scale)) + information * scale**2)
    prior_mean, prior_sd = prior_of_means(model, priors)
    return Quadratic(
        np.diag(prior_sd**-2) + (shrink @ information).sum(axis=0),
        prior_mean / prior_sd**2 + np.einsum("pij,pj->i", shrink, pull),
        people,
    )


def _person_tables(person: Person, model: Model, draws: Floats, initial_value: float) -> Floats:
    """At each knot, the draws' mean Fisher information and the pull that gives their mean slope."""
    knot_count, draw_count, term_count = draws.shape
    nudged = draws[:, None] + NUDGE * np.eye(term_count + 1, term_count, k=-1)[:, None]
    logits = choice_logits(person, model, nudged.reshape(-1, term_count), initial_value)
    logits = logits.reshape(knot_count, term_count + 1, -1)
    changes, p_other = logits[:, 1:] - logits[:, :1], expit(-logits[:, :1])
    slope = (p_other @ changes.mT) / (NUDGE * draw_count)
    changes *= np.sqrt(p_other * (1 - p_other))
    information = (changes @ changes.mT) / (NUDGE**2 * draw_count)
    return np.hstack([information, slope + draws.mean(axis=1, keepdims=True) @ information])
