"""Logistic regression: plain, with a normal prior, or with a random intercept for each group.

Both tasks use it for their regressions of behaviour, such as choice on dwell, or answers on
patches. In every function `design` has the axes (row, coefficient) and holds its own intercept
column, and `outcome` is 0 or 1 for each row. Coefficients are in log odds.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import approx_fprime, minimize
from scipy.optimize.elementwise import find_root
from scipy.special import expit, log_expit

Floats = NDArray[np.float64]

# The optimiser stops when no slope of the mean log likelihood is steeper than this.
GRADIENT_TOLERANCE = 1e-7
# When a predictor separates the outcomes, its coefficient runs off, and its error with it.
LARGEST_SE = 20.0
# The step for differencing the gradient, and the least curvature that is inverted.
CURVATURE_STEP = 1e-5
LEAST_CURVATURE = 1e-12


class Regression(NamedTuple):
    """A fitted regression. `covariance` is NaN throughout if the data do not determine it."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: float
    # The SD of the groups' intercepts, in a model that has them.
    intercept_sd: float = 0.0

    @property
    def se(self) -> Floats:
        """Each coefficient's standard error."""
        return np.sqrt(np.diag(self.covariance))


class _ValueAndGradient(NamedTuple):
    value: float
    gradient: Floats


def fit_logistic(design: Floats, outcome: NDArray, prior_sd: float = np.inf) -> Regression:
    """Fit logit P(outcome) = design @ b, by maximising log likelihood - sum(b^2) / (2 prior_sd^2).

    A finite `prior_sd` keeps the coefficients finite when the outcomes separate. The result is then
    Laplace's approximation to the posterior, and `log_likelihood` includes the prior's penalty.
    """

    def log_posterior(coefficients: Floats) -> _ValueAndGradient:
        logit, shrinkage = design @ coefficients, coefficients / prior_sd**2
        value = _bernoulli_log_likelihood(logit, outcome) - float(coefficients @ shrinkage) / 2
        return _ValueAndGradient(value, (outcome - expit(logit)) @ design - shrinkage)

    coefficient_count = design.shape[1]
    return _maximise(log_posterior, np.zeros(coefficient_count), len(outcome), coefficient_count)


def fit_random_intercept(design: Floats, outcome: Floats, group: NDArray[np.intp]) -> Regression:
    """Fit logit P(outcome) = design @ b + sd * u[group], where each group's u is standard normal.

    The u are integrated out by Laplace's approximation, as in lme4's glmer. `group` numbers each
    row's group from 0, without gaps. With one group, or undetermined data, this is the plain fit.
    """
    plain = fit_logistic(design, outcome)
    if group.max() == 0 or np.isnan(plain.se).any():
        return plain
    fit = _maximise(
        lambda unknowns: _marginal_log_likelihood(unknowns, design, outcome, group),
        start=np.append(plain.coefficients, 1.0),
        rows=len(outcome),
        coefficient_count=design.shape[1],
    )
    coefficients, sd = fit.coefficients[:-1], fit.coefficients[-1]
    return Regression(coefficients, fit.covariance, fit.log_likelihood, abs(sd))


def _bernoulli_log_likelihood(logit: Floats, outcome: Floats) -> float:
    return float(log_expit((2 * outcome - 1) * logit).sum())


def _maximise(
    log_likelihood: Callable[[Floats], _ValueAndGradient],
    start: Floats,
    rows: int,
    coefficient_count: int,
) -> Regression:
    """Find the maximum by BFGS, and invert the curvature there for the covariance.

    The covariance is given for the first `coefficient_count` unknowns only.
    """

    def loss(unknowns: Floats) -> _ValueAndGradient:
        # Dividing by the rows lets one tolerance serve tables of any size.
        value, gradient = log_likelihood(unknowns)
        return _ValueAndGradient(-value / rows, -gradient / rows)

    best = minimize(loss, start, jac=True, method="BFGS", options={"gtol": GRADIENT_TOLERANCE})
    slopes = approx_fprime(best.x, lambda unknowns: loss(unknowns).gradient, CURVATURE_STEP)
    hessian = rows * np.atleast_2d(slopes)
    # Inverting by eigenvalues turns a flat direction into a huge variance, and not an exception.
    curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
    inverse = directions / curvatures.clip(min=LEAST_CURVATURE) @ directions.T
    covariance = inverse[:coefficient_count, :coefficient_count]
    stopped_short = np.abs(best.jac).max() > 100 * GRADIENT_TOLERANCE
    if covariance.max() > LARGEST_SE**2 or stopped_short:
        covariance[:] = np.nan
    return Regression(best.x, covariance, -rows * best.fun)


def _marginal_log_likelihood(
    unknowns: Floats, design: Floats, outcome: Floats, group: NDArray[np.intp]
) -> _ValueAndGradient:
    """Evaluate Laplace's approximation at `unknowns`, which are the coefficients and then the SD.

    With each group's u at its mode, and p each row's fitted chance:

        curvature = 1 + sd^2 * sum over the group's rows of p (1 - p)
        value     = log likelihood - sum over groups of (u^2 + log curvature) / 2
    """
    fixed_logit, sd = design @ unknowns[:-1], unknowns[-1]
    modes = _intercept_modes(fixed_logit, sd, outcome, group)
    logit = fixed_logit + sd * modes[group]
    p = expit(logit)
    weight, residual = p * (1 - p), outcome - p
    weight_slope = weight * (1 - 2 * p)  # The weight's derivative by the logit.
    group_weight = np.bincount(group, weight)
    curvature = 1 + sd**2 * group_weight
    value = (
        _bernoulli_log_likelihood(logit, outcome) - (modes @ modes + np.log(curvature).sum()) / 2
    )

    # Each by_x is the value's derivative by x. A logit moves the curvature directly, and also
    # through its group's mode, which shifts by 1 / curvature for each unit of pull on it.
    by_weight = -(sd**2) / (2 * curvature)
    by_pull = by_weight * sd * np.bincount(group, weight_slope) / curvature
    by_logit = residual + by_weight[group] * weight_slope - (sd * by_pull)[group] * weight
    by_sd = (
        by_logit @ modes[group]
        + by_pull @ np.bincount(group, residual)
        - sd * (group_weight / curvature).sum()
    )
    return _ValueAndGradient(value, np.append(by_logit @ design, by_sd))


def _intercept_modes(
    fixed_logit: Floats, sd: float, outcome: Floats, group: NDArray[np.intp]
) -> Floats:
    """Find each group's most likely u, which solves sd * sum(outcome - p) - u = 0."""
    sizes = np.bincount(group)
    modes = np.zeros(len(sizes))

    def pull(tried: Floats, unsettled: NDArray[np.intp]) -> Floats:
        # SciPy passes only the groups whose root it is still looking for.
        modes[unsettled] = tried
        residual = np.bincount(group, outcome - expit(fixed_logit + (sd * modes)[group]))
        return sd * residual[unsettled] - tried

    # No residual exceeds 1, so the root lies within this bound.
    bound = abs(sd) * sizes + 1
    tolerances = {"xatol": 1e-12, "fatol": 1e-11}
    groups = np.arange(len(sizes))
    return find_root(pull, (-bound, bound), args=(groups,), tolerances=tolerances).x
