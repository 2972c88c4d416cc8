"""A bias at each level of a column, and how it changes between them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.contrasts.factors import Factor, level_name
from gazebias.analysis.estimate import Estimate

SLOPE = "per SD"
# Where a score's bias is given, in SDs from its mean.
SCORE_LEVELS = {"-1 SD": -1, "mean": 0, "+1 SD": 1}
FEWEST_FOR_RELIABILITY = 4


@dataclass(frozen=True)
class Contrast:
    """`changes` has the later level minus the earlier for each pair, or else SLOPE.

    `people` has each person's own estimate, in the columns participant, level and bias; a score's
    level is its value. `doubts` says why a change whose interval excludes 0 is still no finding.
    """

    factor: Factor
    levels: Mapping[str, Estimate]
    changes: Mapping[str, Estimate]
    people: pd.DataFrame
    reliability: Estimate | None = None
    doubts: Mapping[str, str] = field(default_factory=dict)

    def is_found(self, change: str) -> bool:
        return bool(self.changes[change].sign) and change not in self.doubts

    @property
    def results(self) -> dict[str, Any]:
        """What belongs under by.<column> in results.json."""
        changes: dict[str, Any] = {
            name: each._asdict() | {"found": self.is_found(name)}
            for name, each in self.changes.items()
        }
        if len(changes) == 1:
            changes = {"difference" if self.factor.levels else "slope": [*changes.values()][-1]}
        else:
            changes = {"differences": changes}
        reliability = {"reliability": self.reliability._asdict()} if self.reliability else {}
        return {
            "within_people": self.factor.is_within,
            "levels": {name: each._asdict() for name, each in self.levels.items()},
            **changes,
            **reliability,
        }


def level_values(factor: Factor) -> dict[str, Any]:
    """The column's values at which the bias is given, by their names."""
    if factor.levels:
        return {level_name(level): level for level in factor.levels}
    return {name: factor.mean + sds * factor.sd for name, sds in SCORE_LEVELS.items()}


def changes_between(factor: Factor, levels: Mapping[str, Any]) -> dict[str, Any]:
    """From a number, or draws, for each of level_values."""
    if not factor.levels:
        return {SLOPE: (levels["+1 SD"] - levels["-1 SD"]) / 2}
    return {f"{b} - {a}": levels[b] - levels[a] for a, b in combinations(levels, 2)}


def contrast_of(
    factor: Factor, draws_at: Callable[[Any], NDArray], people: pd.DataFrame
) -> Contrast:
    """`draws_at` gives the group's bias when the column has a value, from one joint posterior."""
    draws = {name: draws_at(value) for name, value in level_values(factor).items()}
    levels, changes = (
        {name: Estimate.of(each) for name, each in part.items()}
        for part in (draws, changes_between(factor, draws))
    )
    return Contrast(factor, levels, changes, people)


def reliability_of(draws: NDArray) -> Estimate | None:
    """The correlation of people's true biases between visits, averaged over pairs of visits.

    `draws` is (draw, visit, person), with NaN where someone did not come.
    """
    correlations = []
    for first, second in combinations(np.moveaxis(draws, 1, 0), 2):
        came = np.isfinite(first + second).all(axis=0)
        if came.sum() >= FEWEST_FOR_RELIABILITY:
            a, b = (x[:, came] - x[:, came].mean(axis=1, keepdims=True) for x in (first, second))
            correlations.append((a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum(1)))
    return Estimate.of(np.mean(correlations, axis=0)) if correlations else None
