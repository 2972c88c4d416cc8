"""Learn from earlier draws the coordinates in which the sampler moves next (see hierarchy.py).

Near those draws, a person's log likelihood is roughly a quadratic in their numbers x:

    linear @ x - x @ curvature @ x / 2

With normal priors that makes everything normal, so the people's numbers can be integrated out
exactly. That is done one row at a time, from the last. The quadratic at a row's turn describes it
given the rows before it, and what is left at the end describes the group's coefficients. Nothing
here knows any model. design.py defines coefficient, effect and row.
"""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.draws import Draws, evenly_spaced, pooled
from gazebias.analysis.modelling.fitting.faults import refusal
from gazebias.analysis.modelling.fitting.hierarchy import Coordinates, coupled_rows
from gazebias.analysis.modelling.fitting.posterior import Posterior

# Each draw is replayed once for each of a person's numbers, so with many numbers fewer are used.
MOST_DRAWS, FEWEST_DRAWS, REPLAYS = 24, 4, 1000
# The step of derivatives by finite differences. It stands out from single precision's rounding.
NUDGE = 4e-3


class Quadratic(NamedTuple):
    """`linear` is (row, person), and `curvature` is (row, row, person)."""

    linear: Floats
    curvature: Floats


def around_priors(design: Design) -> Coordinates:
    """Return non-centred coordinates for the first draws. A unit is a quarter of a prior's SD."""
    prior_means, prior_sds = _priors_of_coefficients(design)
    widths = np.array([effect.prior.scale for effect in design.effects])
    rows, people = design.row_count, len(design.choices.people)
    return Coordinates(
        centre=prior_means,
        spread=np.diag(prior_sds / 4),
        scale_unit=widths / 4,
        scale_start=np.full(len(widths), 2.0),
        linear=np.zeros((rows, people)),
        curvature=np.zeros((rows, rows, people)),
        mean_matrix=design.mean_matrix,
    )


def learned_from(posterior: Posterior, draws: Draws) -> Coordinates:
    """Return coordinates in which a posterior that is like these draws is nearly standard."""
    design, scales = posterior.design, pooled(draws.scales)
    count = min(MOST_DRAWS, max(FEWEST_DRAWS, REPLAYS // design.row_count))
    people = evenly_spaced(pooled(draws.people), count)
    # BLAS rounds a long sum differently on each number of threads, and that changes the draws.
    with threadpool_limits(1):
        likelihood = _quadratic_likelihood(posterior, people)
        by_row, remaining = _integrate_people_out(design, likelihood, draws, people)
        centre, spread = _posterior_of_coefficients(design, remaining)
    # The second term keeps a unit above 0 if a chain has not moved.
    widths = np.array([effect.prior.scale for effect in design.effects])
    scale_unit = 0.7 * scales.std(axis=0) + 0.01 * widths
    return Coordinates(
        centre=centre,
        spread=spread,
        scale_unit=scale_unit,
        scale_start=scales.mean(axis=0) / scale_unit,
        linear=by_row.linear,
        curvature=by_row.curvature,
        mean_matrix=design.mean_matrix,
    )


def _quadratic_likelihood(posterior: Posterior, draws: Floats) -> Quadratic:
    """Fit the quadratic to draws of (draw, row, person), by its gradient and Fisher information.

    Let s be a trial's score: the slopes of its log likelihood by each row. Then, summed over a
    person's trials and averaged over the draws,

        gradient = s        curvature = outer(s, s)

    and linear = gradient + curvature @ (the mean of the draws).
    """
    count, rows, people = draws.shape
    # The first copy of the draws is as it is, and each further one has one row nudged.
    nudges = NUDGE * np.eye(rows + 1, rows, k=-1)
    nudged = (draws + nudges[:, None, :, None]).reshape(-1, rows, people)
    gradient, curvature = np.empty((people, rows)), np.empty((people, rows, rows))
    for part, outputs in posterior.log_densities(nudged):
        _, trials, people_in_part = outputs.shape
        # The axes become (person, copy, every trial of every draw).
        by_copy = outputs.reshape(rows + 1, count * trials, people_in_part)
        by_trial = np.ascontiguousarray(by_copy.transpose(2, 0, 1))
        if not np.isfinite(by_trial).all():
            failing = ~np.isfinite(outputs).all(axis=(1, 2))
            raise refusal(posterior.design, nudged[failing][:1])
        scores = (by_trial[:, 1:] - by_trial[:, :1]).astype(float) / NUDGE
        gradient[part] = scores.sum(axis=-1) / count
        curvature[part] = scores @ scores.mT / count
    linear = gradient + np.einsum("pji,ip->pj", curvature, draws.mean(axis=0))
    return Quadratic(linear.T, curvature.T)


def _integrate_people_out(
    design: Design, likelihood: Quadratic, draws: Draws, people: Floats
) -> tuple[Quadratic, Quadratic]:
    """Return each row's quadratic at its turn, and the quadratic in the group means at the end.

    Integrating x[j] over its normal prior, with the scale at its posterior mean, leaves a quadratic
    of the same form with the group mean in place of x[j]. With c for row j of the curvature:

        gain = c * scale**2 / (1 + c[j] * scale**2)
        linear -= gain * linear[j]        curvature -= outer(gain, c)
    """
    linear, curvature = likelihood
    at_turn = Quadratic(np.zeros_like(linear), np.zeros_like(curvature))
    coefficients = pooled(draws.coefficients).mean(axis=0)
    estimated_means = np.einsum("jkp,k->jp", design.mean_matrix, coefficients)
    usual_group_means = _fixed_means(design)[:, None] + estimated_means
    usual_numbers = people.mean(axis=0)
    scales = design.by_row(pooled(draws.scales).mean(axis=0))
    for j, scale in reversed(list(enumerate(scales))):
        row, coupled = curvature[j].copy(), coupled_rows(design, j)
        at_turn.curvature[j, coupled] = row[coupled]
        # Rows that are not coupled to this one are held at their usual values.
        held = np.concatenate([usual_numbers[:j], usual_group_means[j:]])
        at_turn.linear[j] = linear[j] - ((row - at_turn.curvature[j]) * held).sum(axis=0)
        gain = row * scale**2 / (1 + row[j] * scale**2)
        linear, curvature = linear - gain * linear[j], curvature - gain[:, None] * row
    return at_turn, Quadratic(linear, curvature)


def _posterior_of_coefficients(design: Design, of_means: Quadratic) -> tuple[Floats, Floats]:
    """Return the mean of the coefficients' normal posterior, and a square root of its covariance.

    A person's group means are M @ coefficients + fixed, so that, summing over people,

        precision = the priors' precision + M' @ curvature @ M
        precision @ mean = the priors' precision @ their mean + M' @ (linear - curvature @ fixed)
    """
    prior_means, prior_sds = _priors_of_coefficients(design)
    # Transposing puts the people first: (person, coefficient, row) and (person, row, row).
    m_transposed, curvature = design.mean_matrix.T, of_means.curvature.T
    precision = np.diag(prior_sds**-2) + (m_transposed @ curvature @ m_transposed.mT).sum(axis=0)
    linear = of_means.linear - np.einsum("jip,i->jp", of_means.curvature, _fixed_means(design))
    from_people = np.einsum("jkp,jp->k", design.mean_matrix, linear)
    mean = np.linalg.solve(precision, from_people + prior_means / prior_sds**2)
    return mean, np.linalg.inv(np.linalg.cholesky(precision)).T


def _fixed_means(design: Design) -> Floats:
    return np.array(design.by_row([effect.fixed_mean for effect in design.effects]), float)


def _priors_of_coefficients(design: Design) -> tuple[Floats, Floats]:
    priors = design.coefficients.values()
    means, sds = [prior.mean for prior in priors], [prior.sd for prior in priors]
    return np.array(means, float), np.array(sds, float)
