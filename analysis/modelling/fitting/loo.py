"""Leave-one-trial-out predictive fit by Pareto smoothed importance sampling (arviz-stats)."""

import math
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray

# Smoothing tames outlying importance weights and is by far the dearest step. A trial in which no
# draw weighs this many times the average has none, so its weights are used as they are.
OUTLYING_WEIGHT = 2
MAX_PARETO_K = 0.7
LOWEST_LOGIT = -600.0


class Loo(NamedTuple):
    """A value for each trial. Pareto k is NaN where there was no outlying weight to smooth."""

    elpd: NDArray[np.float64]
    pareto_k: NDArray[np.float64]


def leave_one_out(logits: NDArray[np.float64]) -> Loo:
    """From the logits of the choices made, as (draw, trial). The draws are thinned."""
    weights = 1 + np.exp(-np.maximum(logits, LOWEST_LOGIT))
    mean_weight = weights.mean(axis=0)
    elpd, pareto_k = -np.log(mean_weight), np.full(len(mean_weight), np.nan)
    outlying = weights.max(axis=0) > OUTLYING_WEIGHT * mean_weight
    if outlying.any():
        likelihood = 1 / weights.T[outlying]
        log_weights, pareto_k[outlying] = array_stats.psislw(np.log(likelihood))
        elpd[outlying] = np.log((np.exp(log_weights) * likelihood).sum(axis=1))
    return Loo(elpd, pareto_k)


def standard_error_of_sum(pointwise: NDArray[np.float64]) -> float:
    return (
        math.sqrt(len(pointwise)) * float(pointwise.std(ddof=1)) if len(pointwise) > 1 else math.nan
    )
