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
    few = evenly_spaced(draws, GUIDE_DRAWS)
    quadratics = [
        _quadratic(person, model, few[:, row], choices.initial_value)
        for row, person in enumerate(choices.people.values(), start=2)
    ]
    information, pull = map(np.array, zip(*quadratics, strict=True))
    scale = draws[:, 1].mean(axis=0)
    # What each person says about the group means once their own offsets are integrated out.
    shrink = np.linalg.inv(np.eye(len(scale)) + information * scale**2)
    prior_mean, prior_sd = prior_of_means(model, priors)
    covariance = np.linalg.inv(np.diag(prior_sd**-2) + (shrink @ information).sum(axis=0))
    centre = covariance @ (prior_mean / prior_sd**2 + np.einsum("pij,pj->i", shrink, pull))
    knee = KNEE_SHARE * draws[:, 1].std(axis=0) + 0.01 * priors.scale_sd
    return Guide(information, pull, centre, np.linalg.cholesky(covariance), knee, scale)


def evenly_spaced(draws: Floats, count: int) -> Floats:
    """At most `count` of the draws."""
    return draws[np.linspace(0, len(draws) - 1, min(count, len(draws)), dtype=int)]


def _quadratic(
    person: Person, model: Model, draws: Floats, initial_value: float
) -> tuple[Floats, Floats]:
    """The Fisher information averaged over the draws, and the pull that gives their mean slope."""
    count = draws.shape[1]
    nudged = draws[:, None] + NUDGE * np.eye(count + 1, count, k=-1)
    logits = replay(person, model, nudged.reshape(-1, count), initial_value).logits
    logits = logits.reshape(len(draws), count + 1, -1)
    jacobian = (logits[:, 1:] - logits[:, :1]) / NUDGE
    p_other = expit(-logits[:, :1])
    information = np.mean((jacobian * (p_other * (1 - p_other))) @ jacobian.mT, axis=0)
    slope = (jacobian * p_other).sum(axis=2).mean(axis=0)
    return information, slope + information @ draws.mean(axis=0)
