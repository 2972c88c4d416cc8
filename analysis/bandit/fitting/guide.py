"""Coordinates in which the posterior is nearly a standard normal, so that NUTS needs few steps.

Each person's log likelihood is roughly `pull @ terms - terms @ information @ terms / 2`. Given the
group's means and scales, that makes their terms roughly normal, and the sampler moves in the
standard units of that normal. This is a change of variables with its Jacobian: a poor guide slows
sampling but cannot alter the posterior. With no information it is the usual non-centred form.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gazebias.analysis.bandit.fitting.choices import Choices, Person
from gazebias.analysis.bandit.fitting.likelihood import replay
from gazebias.analysis.bandit.models import Model
from gazebias.sessions.settings.bandit_analysis import BanditPriors

Floats = NDArray[np.float64]

GUIDE_DRAWS = 40
NUDGE = 1e-5
KNEE_SHARE = 0.7


class Guide(NamedTuple):
    """Group means are `centre + spread @ position`, and scales `knee * softplus(position)`.

    Unlike a log scale, that leaves no long tail when people may not differ at all.
    """

    information: Floats
    pull: Floats
    centre: Floats
    spread: Floats
    knee: Floats
    typical_scale: Floats


def prior_of_means(model: Model, priors: BanditPriors) -> tuple[Floats, Floats]:
    mean, sd = (
        np.array([getattr(group, term) for term in model.terms], dtype=float)
        for group in (priors.mean, priors.sd)
    )
    return mean, sd


def first_guide(choices: Choices, model: Model, priors: BanditPriors) -> Guide:
    """Non-centred coordinates around the priors."""
    mean, sd = prior_of_means(model, priors)
    pull = np.zeros((len(choices.people), len(mean)))
    information = np.zeros((*pull.shape, len(mean)))
    scale = np.full(len(mean), priors.scale_sd / 2)
    return Guide(information, pull, mean, np.diag(sd / 4), scale / 2, scale)


def guide_from(draws: Floats, choices: Choices, model: Model, priors: BanditPriors) -> Guide:
    """Learn from earlier draws, shaped (draw, means and scales and people, term)."""
    gain = gains(draws[:, 0], choices, model)
    few, few_gains = evenly_spaced(draws, GUIDE_DRAWS), evenly_spaced(gain, GUIDE_DRAWS)
    quadratics = [
        _quadratic(person, model, few[:, row], few_gains, choices.initial_value)
        for row, person in enumerate(choices.people.values(), start=2)
    ]
    information, pull = map(np.array, zip(*quadratics, strict=True))
    scales = draws[:, 1] / gain
    scale = scales.mean(axis=0)
    # What each person says about the group means once their own offsets are integrated out.
    shrink = np.linalg.inv(np.eye(len(scale)) + information * scale**2)
    prior_mean, prior_sd = prior_of_means(model, priors) / gain.mean(axis=0)
    covariance = np.linalg.inv(np.diag(prior_sd**-2) + (shrink @ information).sum(axis=0))
    centre = covariance @ (prior_mean / prior_sd**2 + np.einsum("pij,pj->i", shrink, pull))
    knee = KNEE_SHARE * scales.std(axis=0) + 0.01 * priors.scale_sd
    return Guide(information, pull, centre, np.linalg.cholesky(covariance), knee, scale)


def gains(means: Floats, choices: Choices, model: Model) -> Floats:
    """The unit in which the guide measures each term, given draws of the group means.

    A trace's variance grows with its rate, so a slow trace leaves stickiness far less certain. In
    fixed units that makes a funnel whenever people do not perseverate.
    """
    gain = np.ones_like(means)
    if model.has_trace:
        gain[:, -2] = (trace_floor(choices) + expit(means[:, -1])) ** -0.5
    return gain


def trace_floor(choices: Choices) -> float:
    """Roughly the trace rate below which the prior says more of stickiness than the data do."""
    return 1 / len(choices.people)


def evenly_spaced(draws: Floats, count: int, axis: int = 0) -> Floats:
    """At most `count` of the draws."""
    length = draws.shape[axis]
    return draws.take(np.linspace(0, length - 1, min(count, length), dtype=int), axis)


def _quadratic(
    person: Person, model: Model, draws: Floats, gain: Floats, initial_value: float
) -> tuple[Floats, Floats]:
    """The Fisher information averaged over the draws, and the pull that gives their mean slope."""
    count = draws.shape[1]
    nudged = draws[:, None] + NUDGE * gain[:, None] * np.eye(count + 1, count, k=-1)
    logits = replay(person, model, nudged.reshape(-1, count), initial_value).logits
    logits = logits.reshape(len(draws), count + 1, -1)
    jacobian = (logits[:, 1:] - logits[:, :1]) / NUDGE
    p_other = expit(-logits[:, :1])
    information = np.mean((jacobian * (p_other * (1 - p_other))) @ jacobian.mT, axis=0)
    slope = (jacobian * p_other).sum(axis=2).mean(axis=0)
    return information, slope + information @ (draws / gain).mean(axis=0)
