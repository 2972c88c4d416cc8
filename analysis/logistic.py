"""Logistic regression: plain, with a normal prior, or with a random intercept for each group."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import approx_fprime, minimize
from scipy.optimize.elementwise import find_root
from scipy.special import expit, log_expit

Floats = NDArray[np.float64]

GRADIENT_TOLERANCE = 1e-7
# Under separation a coefficient runs off, and its error in logits with it.
LARGEST_SE = 20.0


class Regression(NamedTuple):
    """`covariance` is NaN throughout when the data do not determine the coefficients."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: float
    intercept_sd: float = 0.0

    @property
    def se(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))


def fit_logistic(design: Floats, outcome: NDArray, prior_sd: float = np.inf) -> Regression:
    """Of a 0 or 1 outcome. A normal prior keeps the coefficients finite under separation.

    With one, this is Laplace's approximation, and `log_likelihood` includes the prior's penalty.
    """

    def log_likelihood(coefficients: Floats) -> tuple[float, Floats]:
        logit, shrinkage = design @ coefficients, coefficients / prior_sd**2
        value = _bernoulli(logit, outcome) - float(coefficients @ shrinkage) / 2
        return value, (outcome - expit(logit)) @ design - shrinkage

    return _maximise(log_likelihood, np.zeros(design.shape[1]), len(outcome))


def fit_random_intercept(design: Floats, outcome: Floats, group: NDArray[np.intp]) -> Regression:
    """Laplace's approximation, as in lme4's glmer. Groups are numbered from 0 without gaps."""
    plain = fit_logistic(design, outcome)
    if group.max() == 0 or np.isnan(plain.se).any():
        return plain
    start = np.append(plain.coefficients, 1.0)
    fit = _maximise(lambda terms: _laplace(terms, design, outcome, group), start, len(outcome), -1)
    return Regression(
        fit.coefficients[:-1], fit.covariance, fit.log_likelihood, abs(fit.coefficients[-1])
    )


def _bernoulli(logit: Floats, outcome: Floats) -> float:
    return float(log_expit((2 * outcome - 1) * logit).sum())


def _maximise(
    log_likelihood: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    rows: int,
    reported: int | None = None,
) -> Regression:
    """The covariance is given for the terms before index `reported`."""

    def loss(terms: Floats) -> tuple[float, Floats]:
        value, gradient = log_likelihood(terms)
        return -value / rows, -gradient / rows

    best = minimize(loss, start, jac=True, method="BFGS", options={"gtol": GRADIENT_TOLERANCE})
    curvature = rows * np.atleast_2d(approx_fprime(best.x, lambda terms: loss(terms)[1], 1e-5))
    strengths, directions = np.linalg.eigh((curvature + curvature.T) / 2)
    covariance = (directions / strengths.clip(min=1e-12) @ directions.T)[:reported, :reported]
    if covariance.max() > LARGEST_SE**2 or np.abs(best.jac).max() > 100 * GRADIENT_TOLERANCE:
        covariance[:] = np.nan
    return Regression(best.x, covariance, -rows * best.fun)


def _laplace(
    terms: Floats, design: Floats, outcome: Floats, group: NDArray[np.intp]
) -> tuple[float, Floats]:
    """The marginal log likelihood and its gradient. The last term is the intercepts' SD."""
    fixed, sd = design @ terms[:-1], terms[-1]
    modes = _modes(fixed, sd, outcome, group)
    logit = fixed + sd * modes[group]
    p = expit(logit)
    weight, residual = p * (1 - p), outcome - p
    skew = weight * (1 - 2 * p)
    group_weight, group_skew, group_residual = (
        np.bincount(group, values) for values in (weight, skew, residual)
    )
    curvature = 1 + sd**2 * group_weight
    value = _bernoulli(logit, outcome) - (modes @ modes + np.log(curvature).sum()) / 2

    # The curvature depends on a logit directly, and through the mode that the logit moves.
    by_weight = -(sd**2) / (2 * curvature)
    by_mode = by_weight * sd * group_skew / curvature
    by_logit = residual + by_weight[group] * skew - (sd * by_mode)[group] * weight
    by_sd = (
        by_logit @ modes[group] + by_mode @ group_residual - sd * (group_weight / curvature).sum()
    )
    return value, np.append(by_logit @ design, by_sd)


def _modes(fixed: Floats, sd: float, outcome: Floats, group: NDArray[np.intp]) -> Floats:
    """Each group's most likely intercept, in SDs."""
    sizes = np.bincount(group)
    modes = np.zeros(len(sizes))

    def gradient(tried: Floats, unsettled: NDArray[np.intp]) -> Floats:
        modes[unsettled] = tried
        residual = np.bincount(group, outcome - expit(fixed + (sd * modes)[group]))
        return sd * residual[unsettled] - tried

    bound = abs(sd) * sizes + 1
    tolerances = {"xatol": 1e-12, "fatol": 1e-11}
    return find_root(
        gradient, (-bound, bound), args=(np.arange(len(sizes)),), tolerances=tolerances
    ).x
