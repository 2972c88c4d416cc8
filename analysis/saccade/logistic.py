"""Logistic regression with a normal prior, which stays finite under perfect separation."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special


@dataclass(frozen=True)
class LogisticFit:
    """The posterior's mode, and the standard errors of its Laplace approximation."""

    coefficients: np.ndarray
    errors: np.ndarray


def fit_logistic(predictors: np.ndarray, outcomes: np.ndarray, prior_sd: float) -> LogisticFit:
    """`outcomes` are +1 or -1. Add a column of ones to `predictors` for an intercept."""
    signed = predictors * outcomes[:, None]
    precision = np.eye(predictors.shape[1]) / prior_sd**2

    def cost_and_slope(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        margins, pull = signed @ coefficients, precision @ coefficients
        cost = coefficients @ pull / 2 - special.log_expit(margins).sum()
        return cost, pull - special.expit(-margins) @ signed

    def curvature(coefficients: np.ndarray) -> np.ndarray:
        chances = special.expit(signed @ coefficients)
        return precision + (signed.T * (chances * (1 - chances))) @ signed

    start = np.zeros(len(precision))
    mode = optimize.minimize(
        cost_and_slope, start, jac=True, hess=curvature, method="trust-exact"
    ).x
    return LogisticFit(mode, np.sqrt(np.diag(np.linalg.inv(curvature(mode)))))
