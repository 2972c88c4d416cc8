"""The bandit's posterior in plain double precision, to check the kernels against.

Positions and their terms are (point, row, term), with rows for means, scales and each person.
"""

import numpy as np
from scipy.special import log_expit
from scipy.stats import norm

from gazebias.analysis.bandit.fitting.guide import prior_of_means
from gazebias.analysis.bandit.kernels.knots import GROUP_KNOT_STEP, PERSON_KNOT_STEP, PERSON_KNOTS
from gazebias.analysis.bandit.learner import Learner


def terms_at(positions, guide):
    """With the log Jacobian of each point."""
    count, knot_count = positions.shape[-1], len(guide.group)
    places = np.arcsinh(positions[:, 0, -1]) / GROUP_KNOT_STEP + (knot_count - 1) / 2
    group = np.einsum("nk,kij->nij", _knot_weights(places, knot_count), guide.group)
    spread, centre, knee = group[:, :count], group[:, count], group[:, -1]
    means = (centre + np.matvec(spread, positions[:, 0]))[:, None]
    scales = (knee * np.logaddexp(0, positions[:, 1]))[:, None]
    log_jacobian = np.linalg.slogdet(spread)[1] + (np.log(knee) + log_expit(positions[:, 1])).sum(1)

    def placed(rows, terms):
        information, pull, variances = rows[..., :-1, :], rows[..., -1, :], scales[..., terms] ** 2
        precision = information + np.eye(rows.shape[-1]) / variances[..., None]
        root = np.linalg.cholesky(precision)
        log_jacobian[:] -= np.linalg.slogdet(root)[1].sum(axis=1)
        drive = pull + means[..., terms] / variances + np.matvec(root, positions[:, 2:, terms])
        return np.linalg.solve(precision, drive[..., None])[..., 0]

    if not guide.stickiness.size:
        return np.hstack([means, scales, placed(guide.people, slice(None))]), log_jacobian
    rates = placed(guide.people[:, -2:, -1:], slice(-1, None))
    places = (rates[..., 0] - PERSON_KNOTS[0]) / PERSON_KNOT_STEP
    weights = _knot_weights(places, guide.stickiness.shape[1])
    rows = np.tile(guide.people[:, :-1, :-1], (len(positions), 1, 1, 1))
    rows[..., -1] = np.einsum("npk,pkj->npj", weights, guide.stickiness)
    rows[..., -2, :] = rows[..., :-1, -1]
    people = np.dstack([placed(rows, slice(-1)), rates])
    return np.hstack([means, scales, people]), log_jacobian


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
    knots = np.arange(-1, count + 1)
    gaps = abs(places.clip(-0.5, count - 0.5)[..., None] - knots)
    weights = np.where(gaps < 0.5, 0.75 - gaps**2, 0.5 * np.maximum(1.5 - gaps, 0) ** 2)
    return weights @ np.eye(count)[knots.clip(0, count - 1)]
