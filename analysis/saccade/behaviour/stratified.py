"""The Cochran-Mantel-Haenszel test: an association within strata, whatever differs between them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from gazebias.analysis.resampling import Z_95

# Less information than this is rounding error.
NO_INFORMATION = 1e-9


@dataclass(frozen=True)
class Effect:
    """In log odds, with a 95% interval and a two-sided test against zero."""

    estimate: float
    error: float

    @property
    def low(self) -> float:
        return self.estimate - Z_95 * self.error

    @property
    def high(self) -> float:
        return self.estimate + Z_95 * self.error

    @property
    def p_value(self) -> float:
        return float(2 * special.ndtr(-abs(self.estimate) / self.error))

    def side(self, alpha: float) -> int:
        """+1 or -1 if it is significantly above or below zero, else 0."""
        return int(np.sign(self.estimate)) * (self.p_value < alpha)

    def as_dict(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("estimate", "low", "high", "p_value")}


def stratified_effect(
    cause: ArrayLike, outcome: ArrayLike, strata: list[ArrayLike]
) -> Effect | None:
    """Peto's log odds of a 0 or 1 outcome per unit of `cause`. None if no stratum varies in both.

    With no association its mean is exactly zero, however lopsided a stratum's outcomes are.
    """
    stratum, _ = pd.MultiIndex.from_arrays(strata).factorize()
    sizes = np.bincount(stratum)
    cause_gap, outcome_gap = (
        values - (np.bincount(stratum, values) / sizes)[stratum]
        for values in np.array([cause, outcome], float)
    )
    squares = np.bincount(stratum, cause_gap**2) * np.bincount(stratum, outcome_gap**2)
    information = (squares / np.maximum(sizes - 1, 1)).sum()
    if information < NO_INFORMATION:
        return None
    return Effect(float(cause_gap @ outcome_gap / information), float(information**-0.5))


def expected_effect(
    cause: np.ndarray, outcome: np.ndarray, stratum: np.ndarray, frequencies: np.ndarray
) -> np.ndarray:
    """The estimate in a large sample that holds each case as often as the last axis says."""
    members = stratum[:, None] == np.unique(stratum)
    sizes = frequencies @ members
    x, y, xx, xy = (
        (frequencies * values) @ members / sizes
        for values in (cause, outcome, cause**2, cause * outcome)
    )
    return (sizes * (xy - x * y)).sum(axis=-1) / (sizes * (xx - x**2) * y * (1 - y)).sum(axis=-1)
