"""Learn the tables of hierarchy.py from earlier draws. Nothing here knows any model.

Near those draws a person's log likelihood is roughly `linear @ x - x @ curvature @ x / 2`. Their
numbers are integrated out of that one by one, from the last. The row that each has at its turn
describes it given those before, and what is left at the end describes the group's coefficients.
"""

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.draws import Draws, evenly_spaced, pooled
from gazebias.analysis.modelling.fitting.hierarchy import coupled_rows
from gazebias.analysis.modelling.fitting.posterior import Posterior, Tables

# Each draw is replayed once for each of a person's numbers, so with many numbers fewer are used.
MOST_DRAWS, FEWEST_DRAWS, REPLAYS = 24, 4, 1000
# For derivatives by finite differences. It stands out from single precision's rounding.
NUDGE = 4e-3


def around_priors(design: Design) -> Tables:
    """Non-centred coordinates, for the first draws."""
    mean, sd = _priors(design)
    widths = np.array([each.prior.scale for each in design.effects])
    rows, people = design.row_count, len(design.choices.people)
    return {
        "centre": mean,
        "spread": np.diag(sd / 4),
        "scale_unit": widths / 4,
        "scale_start": np.full(len(widths), 2.0),
        "linear": np.zeros((rows, people)),
        "curvature": np.zeros((rows, rows, people)),
        "mean_matrix": design.mean_matrix,
    }


def learned_from(posterior: Posterior, draws: Draws) -> Tables:
    # BLAS rounds a long sum differently on each number of threads, and that changes the draws.
    with threadpool_limits(1):
        return _learned(posterior, draws)


def _learned(posterior: Posterior, draws: Draws) -> Tables:
    design, scales = posterior.design, pooled(draws.scales)
    count = min(MOST_DRAWS, max(FEWEST_DRAWS, REPLAYS // design.row_count))
    few = evenly_spaced(pooled(draws.people), count)
    linear, curvature = _quadratics(posterior, few)
    own_linear, own_curvature = np.zeros_like(linear), np.zeros_like(curvature)
    matrix, fixed = design.mean_matrix, design.by_row([each.fixed_mean for each in design.effects])
    expected = np.einsum("jkp,k->jp", matrix, pooled(draws.coefficients).mean(axis=0))
    usual = np.array(fixed)[:, None] + expected, few.mean(axis=0)
    for j, scale in reversed(list(enumerate(design.by_row(scales.mean(axis=0))))):
        row, kept = curvature[j].copy(), coupled_rows(design, j)
        own_curvature[j, kept] = row[kept]
        # Rows that are not coupled to this one are held at their usual values.
        held = np.concatenate([usual[1][:j], usual[0][j:]])
        own_linear[j] = linear[j] - ((row - own_curvature[j]) * held).sum(axis=0)
        gain = row * scale**2 / (1 + row[j] * scale**2)
        linear, curvature = linear - gain * linear[j], curvature - gain[:, None] * row

    mean, sd = _priors(design)
    precision = np.diag(sd**-2) + (matrix.T @ curvature.T @ matrix.T.mT).sum(axis=0)
    of_group = np.einsum("jkp,jp->k", matrix, linear - np.einsum("jip,i->jp", curvature, fixed))
    widths = np.array([each.prior.scale for each in design.effects])
    scale_unit = 0.7 * scales.std(axis=0) + 0.01 * widths
    return {
        "centre": np.linalg.solve(precision, of_group + mean / sd**2),
        "spread": np.linalg.inv(np.linalg.cholesky(precision)).T,
        "scale_unit": scale_unit,
        "scale_start": scales.mean(axis=0) / scale_unit,
        "linear": own_linear,
        "curvature": own_curvature,
        "mean_matrix": matrix,
    }


def _quadratics(posterior: Posterior, draws: Floats) -> tuple[Floats, Floats]:
    """From the draws' mean gradient and Fisher information. Both end with the people."""
    count, rows, people = draws.shape
    nudged = draws + NUDGE * np.eye(rows + 1, rows, k=-1)[:, None, :, None]
    linear, curvature = np.empty((people, rows)), np.empty((people, rows, rows))
    for part, logits in posterior.choice_logits(nudged.reshape(-1, rows, people)):
        # As (person, nudged row, draw and trial).
        logits = np.ascontiguousarray(
            logits.reshape(rows + 1, -1, logits.shape[-1]).transpose(2, 0, 1)
        )
        counts = posterior.design.choices.facts["predicted"][: logits.shape[-1] // count, part]
        changes, errors = (logits[:, 1:] - logits[:, :1]) / NUDGE, expit(-logits[:, :1])
        weighted = changes * (errors * np.tile(counts.T[:, None] / count, count)).astype(np.float32)
        linear[part] = weighted.sum(axis=-1, dtype=float)
        curvature[part] = (weighted * (1 - errors)).astype(float) @ changes.astype(float).mT
    linear += np.einsum("pji,ip->pj", curvature, draws.mean(axis=0))
    return linear.T, curvature.T


def _priors(design: Design) -> Floats:
    return np.array([*design.coefficients.values()], float).reshape(-1, 2).T
