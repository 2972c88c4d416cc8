"""The bandit's posterior in plain double precision, to check the kernels against.

Positions and their terms are (point, row, term), with rows for means, scales and each person.
"""

import numpy as np
from scipy.special import log_expit
from scipy.stats import norm

from gazebias.analysis.bandit.fitting.guide import prior_of_means
from gazebias.analysis.bandit.kernels.coordinates import KNOT_STEP
from gazebias.analysis.bandit.learner import Learner


def terms_at(positions, guide):
    """With the log Jacobian of each point."""
    count = positions.shape[-1]
    weights = _knot_weights(positions[:, 0, -1], len(guide.group))
    group = np.einsum("nk,kij->nij", weights, guide.group)
    people = np.einsum("nk,pkij->npij", weights, guide.people)
    spread, centre, knee = group[:, :count], group[:, count], group[:, -1]
    information, pull = people[:, :, :count], people[:, :, count]

    means = (centre + np.matvec(spread, positions[:, 0]))[:, None]
    scales = (knee * np.logaddexp(0, positions[:, 1]))[:, None]
    precision = information + np.eye(count) / scales[..., None] ** 2
    root = np.linalg.cholesky(precision)
    drive = pull + means / scales**2 + np.matvec(root, positions[:, 2:])
    terms = np.linalg.solve(precision, drive[..., None])[..., 0]
    log_jacobian = (
        np.linalg.slogdet(spread)[1]
        + (np.log(knee) + log_expit(positions[:, 1])).sum(axis=1)
        - np.linalg.slogdet(root)[1].sum(axis=1)
    )
    return np.hstack([means, scales, terms]), log_jacobian


def log_density_at(positions, guide, choices, model, priors):
    terms, total = terms_at(positions, guide)
    means, scales, people = terms[:, :1], terms[:, 1:2], terms[:, 2:]
    for log_prior in (
        norm.logpdf(means, *prior_of_means(model, priors)),
        norm.logpdf(scales, 0, priors.scale_sd),
        norm.logpdf(people, means, scales),
    ):
        total += log_prior.sum(axis=(1, 2))
    for person, own in zip(choices.people.values(), people.transpose(1, 2, 0), strict=True):
        learner = Learner(dict(zip(model.terms, own, strict=True)), choices.initial_value)
        for pair, *outcome in zip(person.symbols, person.rewards, person.dwells, strict=True):
            total += np.log(learner.p_left(*pair))
            learner.learn(*pair, True, *outcome)
    return total


def _knot_weights(places, count):
    """A quadratic B-spline whose outer knots repeat."""
    knots = np.arange(-40, count + 40)
    gaps = abs(np.arcsinh(places)[:, None] / KNOT_STEP + (count - 1) / 2 - knots)
    weights = np.where(gaps < 0.5, 0.75 - gaps**2, 0.5 * np.maximum(1.5 - gaps, 0) ** 2)
    return weights @ np.eye(count)[knots.clip(0, count - 1)]
