"""A contrast: the bias at each level of a column, and how it changes between the levels.

Both tasks estimate their bias in their own way, and hand it over in this one form, which
blocks.py turns into the report. The column is a Factor (factors.py): either a category with
levels, such as group, or a numeric "score", such as age.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.contrasts.factors import Factor, Level, level_name
from gazebias.analysis.contrasts.overlap import Overlap
from gazebias.analysis.estimate import Estimate

# The name of a score's one change: the slope of the bias, for each SD of the score.
SLOPE = "per SD"
# A score has no levels, so its bias is given at these distances from its mean, in SDs.
SCORE_LEVELS = {"-1 SD": -1, "mean": 0, "+1 SD": 1}
# Fewer people than this at both visits give no test-retest reliability.
FEWEST_FOR_RELIABILITY = 4

Bias = TypeVar("Bias", float, NDArray[np.float64])


@dataclass(frozen=True, kw_only=True)
class Tested:
    """What a contrast and an interaction share: changes in the bias, each of which is one test.

    `doubts` says, by a change's name, why it is no finding although its interval excludes 0.
    `adjusted_for` names the model's other columns. Where a study has more than one kind of bias,
    `measures` says which is meant at each level or cell, by its name.
    """

    changes: Mapping[str, Estimate]
    doubts: Mapping[str, str] = field(default_factory=dict)
    adjusted_for: Sequence[str] = ()
    measures: Mapping[str, str] = field(default_factory=dict)

    def is_found(self, change: str) -> bool:
        """Say whether the report claims this change."""
        return self.changes[change].sign != 0 and change not in self.doubts

    @property
    def has_finding(self) -> bool:
        """Whether the report claims any of the changes."""
        return any(self.is_found(change) for change in self.changes)

    def level_results(self, name: str, bias: Estimate, people: int) -> dict[str, object]:
        """Give one level or cell as results.json has it."""
        measure = {"measure": self.measures[name]} if name in self.measures else {}
        return {**bias.as_dict(), "participants": people, **measure}

    def change_results(self, key_of_only_change: str) -> dict[str, object]:
        """Give the changes as results.json has them: one under this key, or several by name."""
        changes = {
            name: {**change.as_dict(), "found": self.is_found(name)}
            for name, change in self.changes.items()
        }
        results: dict[str, object] = {"adjusted_for": list(self.adjusted_for)}
        if len(changes) == 1:
            (results[key_of_only_change],) = changes.values()
        else:
            results["differences"] = changes
        return results


@dataclass(frozen=True)
class Contrast(Tested):
    """One factor's effect on the bias.

    `levels` has the bias under each name of `level_values`. `changes` has the difference of each
    pair of levels, named as in "patient - control", or else a score's SLOPE. `people` has each
    person's own bias, in the columns participant, level and bias; for a score, level is their
    value of it. `reliability` is the test-retest correlation, where the factor is the visit.
    `overlap` is given if the factor nearly follows from those that it is adjusted for.
    """

    factor: Factor
    levels: Mapping[str, Estimate]
    people: pd.DataFrame
    reliability: Estimate | None = None
    overlap: Overlap | None = None

    @property
    def name(self) -> str:
        return self.factor.name

    def size_at(self, level: str) -> int:
        """Count the people behind a level's estimate. For a score that is everyone."""
        people = self.people[self.people["level"] == level] if self.factor.levels else self.people
        return people["participant"].nunique()

    @property
    def results(self) -> dict[str, object]:
        """What belongs under by.<column> in results.json."""
        results: dict[str, object] = {
            "within_people": self.factor.is_within,
            "levels": {
                name: self.level_results(name, bias, self.size_at(name))
                for name, bias in self.levels.items()
            },
            **self.change_results("difference" if self.factor.levels else "slope"),
        }
        if self.factor.levels:
            results["reference"] = next(iter(self.levels))
        if self.overlap is not None:
            results["overlap"] = {"with": self.overlap.others, "r": self.overlap.correlation}
        if self.reliability is not None:
            results["reliability"] = self.reliability.as_dict()
        return results


def level_values(factor: Factor) -> dict[str, Level]:
    """Give the column's values at which the bias is reported, under their names in the report."""
    if factor.levels:
        return {level_name(level): level for level in factor.levels}
    return {name: factor.mean + sds * factor.sd for name, sds in SCORE_LEVELS.items()}


def difference_name(earlier: str, later: str) -> str:
    """Name the change from one level to another, as in "patient - control"."""
    return f"{later} - {earlier}"


def changes_between(factor: Factor, biases: Mapping[str, Bias]) -> dict[str, Bias]:
    """Work out every change from the bias at each of `level_values`, as numbers or as draws."""
    if not factor.levels:
        return {SLOPE: (biases["+1 SD"] - biases["-1 SD"]) / 2}
    return {
        difference_name(earlier, later): biases[later] - biases[earlier]
        for earlier, later in combinations(biases, 2)
    }


def contrast_of(
    factor: Factor, draws_at: Callable[[Level], NDArray[np.float64]], people: pd.DataFrame
) -> Contrast:
    """Summarise a posterior as a Contrast.

    `draws_at` gives the draws of the group's bias when the column has a value. They must come
    from one joint posterior, in the same order each time, as they are subtracted draw by draw.
    """
    level_draws = {name: draws_at(value) for name, value in level_values(factor).items()}
    change_draws = changes_between(factor, level_draws)
    return Contrast(
        factor,
        {name: Estimate.of(draws) for name, draws in level_draws.items()},
        people,
        changes={name: Estimate.of(draws) for name, draws in change_draws.items()},
    )


def reliability_of(biases: NDArray[np.float64]) -> Estimate | None:
    """Estimate how well people's true biases at one visit agree with those at another.

    `biases` is (draw, visit, person), with NaN where someone did not come. Pearson's correlation
    over people is taken within each draw, so that the noise of the estimates does not shrink it,
    and is averaged over the pairs of visits. It is None if too few people came twice.
    """
    correlations = []
    for first, second in combinations(np.moveaxis(biases, 1, 0), 2):
        came_twice = np.isfinite(first + second).all(axis=0)
        if came_twice.sum() >= FEWEST_FOR_RELIABILITY:
            correlations.append(_correlation_by_draw(first[:, came_twice], second[:, came_twice]))
    return Estimate.of(np.mean(correlations, axis=0)) if correlations else None


def _correlation_by_draw(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give Pearson's correlation over people in each draw, from two arrays of (draw, person)."""
    x = x - x.mean(axis=1, keepdims=True)
    y = y - y.mean(axis=1, keepdims=True)
    return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
