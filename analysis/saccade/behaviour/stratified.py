"""Test an association within strata, so that whatever differs between strata cannot cause it.

This is the Cochran-Mantel-Haenszel test, with Peto's one-step estimate of the log odds ratio. The
verdict uses it to ask whether the belief predicts a saccade among saccades with the same history,
and aborts.py to ask whether the stimuli predict an abort within each person.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, special

from gazebias.analysis.estimate import Estimate

# Less information than this is rounding error.
NO_INFORMATION = 1e-9


@dataclass(frozen=True)
class LogOdds:
    """An effect in log odds, whose sampling error is taken to be normal."""

    value: float
    standard_error: float

    @property
    def estimate(self) -> Estimate:
        """The value with its 95% interval."""
        return Estimate.from_standard_error(self.value, self.standard_error)

    @property
    def p_value(self) -> float:
        """The result of the two-sided z test against zero."""
        return float(2 * special.ndtr(-abs(self.value) / self.standard_error))

    def side(self, alpha: float) -> int:
        """Return +1 or -1 if the effect is significantly above or below zero, and else 0."""
        return int(np.sign(self.value)) if self.p_value < alpha else 0

    def as_dict(self) -> dict[str, float]:
        """Give the numbers for results.json or a table's row."""
        return self.estimate.as_dict("estimate") | {"p_value": self.p_value}


def stratified_effect(
    cause: ArrayLike, outcome: ArrayLike, strata: Sequence[ArrayLike]
) -> LogOdds | None:
    """Estimate how much one unit of `cause` adds to the log odds of a 0 or 1 `outcome`.

    All arrays have a value for each case, and cases share a stratum if they agree in every array of
    `strata`. With x and y the cause and the outcome less their stratum's means, and n its size:

        information    = sum over strata of sum(x^2) * sum(y^2) / (n - 1)
        effect         = sum(x * y) / information
        standard error = 1 / sqrt(information)

    With no association the effect's mean is exactly zero, however lopsided a stratum's outcomes
    are. The result is None if no stratum varies in both the cause and the outcome.
    """
    stratum = stratum_numbers(strata)
    sizes = np.bincount(stratum)

    def centred(given: ArrayLike) -> np.ndarray:
        values = np.asarray(given, float)
        return values - (np.bincount(stratum, values) / sizes)[stratum]

    x, y = centred(cause), centred(outcome)
    squares = np.bincount(stratum, x**2) * np.bincount(stratum, y**2)
    information = (squares / np.maximum(sizes - 1, 1)).sum()
    if information < NO_INFORMATION:
        return None
    return LogOdds(float(x @ y / information), float(information**-0.5))


def expected_effect(
    cause: np.ndarray, outcome: np.ndarray, strata: Sequence[ArrayLike], frequencies: np.ndarray
) -> np.ndarray:
    """Compute what `stratified_effect` would find in an endless sample.

    `cause`, `outcome` and `strata` have a value for each kind of case, and `frequencies`, with the
    axes (sample, kind of case), says how common each is. The result has a value for each sample.
    With w a stratum's total frequency, it is

        sum over strata of w * cov(cause, outcome) / sum of w * var(cause) * var(outcome)
    """
    cases = np.arange(len(cause))
    is_member = sparse.csr_array((np.ones(len(cases)), (cases, stratum_numbers(strata))))
    sizes = frequencies @ is_member

    def stratum_means(values: np.ndarray) -> np.ndarray:
        # A stratum that never occurs has no mean, and no weight either.
        sums = (frequencies * values) @ is_member
        return np.divide(sums, sizes, out=np.zeros_like(sums), where=sizes > 0)

    mean_cause, mean_outcome = stratum_means(cause), stratum_means(outcome)
    covariance = stratum_means(cause * outcome) - mean_cause * mean_outcome
    cause_variance = stratum_means(cause**2) - mean_cause**2
    information = sizes * cause_variance * mean_outcome * (1 - mean_outcome)
    return (sizes * covariance).sum(axis=-1) / information.sum(axis=-1)


def stratum_numbers(strata: Sequence[ArrayLike]) -> np.ndarray:
    """Number the cases' strata from 0. Cases share one if they agree in every array."""
    numbers, _ = pd.MultiIndex.from_arrays(strata).factorize()
    return numbers
