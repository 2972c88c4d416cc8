"""One model fitted to one table of trials."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings


@dataclass(frozen=True)
class Diagnostics:
    min_ess: float
    max_rhat: float
    divergences: int
    draws: int
    sampling_s: float
    problems: tuple[str, ...]


@dataclass(frozen=True)
class Fit:
    """`group` is indexed by term, with columns mean, sd, low, high (95%) and scale.

    `people` has a row for each participant and term: participant, term, mean, sd, low, high.
    """

    model: str
    group: pd.DataFrame
    people: pd.DataFrame
    diagnostics: Diagnostics
    elpd: float
    elpd_se: float
    pointwise_elpd: NDArray[np.float64]
    pareto_k: NDArray[np.float64]

    @property
    def is_reliable(self) -> bool:
        return not self.diagnostics.problems


def fit_model(trials: pd.DataFrame, model: str, settings: BanditAnalysisSettings, seed: int) -> Fit:
    """LOO is computed only when `elpd`, `pointwise_elpd` or `pareto_k` is first read."""
    raise NotImplementedError
