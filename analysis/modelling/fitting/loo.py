"""How well a fit predicts each trial when that trial is left out (leave-one-out, or LOO).

The measure is the expected log predictive density (ELPD). No model is fitted again. The draws of
the whole fit are reweighted by 1 / p, where p is the likelihood that a draw gives the trial:

    ELPD of a trial = log(sum(weight * p) / sum(weight)) = -log(mean(1 / p))

Outlying weights are tamed by Pareto smoothed importance sampling, from arviz-stats. Its by-product,
the Pareto k, says how far that trial's estimate can be trusted.
"""

import math
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray
from scipy.special import logsumexp

# Smoothing is by far the dearest step. A trial in which no draw weighs this many times the average
# has no outlying weight, so its weights are used as they are.
OUTLYING_WEIGHT = 2
# Above this, a trial's estimate is unreliable.
MAX_PARETO_K = 0.7


class Loo(NamedTuple):
    """A value for each predicted trial. Pareto k is NaN where there was no weight to smooth."""

    elpd: NDArray[np.float64]
    pareto_k: NDArray[np.float64]


def leave_one_out(log_likelihoods: NDArray[np.float64]) -> Loo:
    """Take the trials' log likelihoods, as (draw, trial), from nearly independent draws."""
    # Each trial's weights are divided by their largest, so that none overflows.
    lowest = log_likelihoods.min(axis=0)
    weights = np.exp(lowest - log_likelihoods)
    mean_weight = weights.mean(axis=0)
    elpd, pareto_k = lowest - np.log(mean_weight), np.full(len(mean_weight), np.nan)
    outlying = weights.max(axis=0) > OUTLYING_WEIGHT * mean_weight
    if outlying.any():
        of_outlying = log_likelihoods.T[outlying]
        log_weights, pareto_k[outlying] = array_stats.psislw(of_outlying)
        elpd[outlying] = logsumexp(log_weights + of_outlying, axis=1)
    return Loo(elpd, pareto_k)


def standard_error_of_sum(terms: NDArray[np.float64]) -> float:
    """Return sqrt(n) * SD of n independent terms, or NaN if there is only one."""
    if len(terms) < 2:
        return math.nan
    return math.sqrt(len(terms)) * float(terms.std(ddof=1))
