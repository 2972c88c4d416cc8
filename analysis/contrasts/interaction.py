"""An interaction: whether one column's effect on the bias depends on another column.

This is the question of a two-by-two design. A *cell* is one level of each of the two columns, such
as patients in the loss condition. The interaction is a difference of differences between cells:

    (patient, loss) - (patient, gain) - [(control, loss) - (control, gain)]

It is the same whichever column is taken first. With more than two levels there is one for each
pair of levels other than the references. A score takes part through its slope, and its cells lie at
its mean and one SD to either side. As for a contrast (contrast.py), each task estimates the bias in
its own way, and hands it over in this one form.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.contrasts.contrast import (
    SLOPE,
    Bias,
    Tested,
    difference_name,
    level_values,
)
from gazebias.analysis.contrasts.factors import Factor, Level
from gazebias.analysis.contrasts.matrices import Term
from gazebias.analysis.estimate import Estimate
from gazebias.sessions.settings.base import CROSSED


class Cell(NamedTuple):
    """The names of a level of a Crossing's first factor and of its second."""

    first: str
    second: str

    @property
    def name(self) -> str:
        """As in "loss:patient"."""
        return CROSSED.join(self)


class Step(NamedTuple):
    """A change along one factor: (the bias at `upper` - the bias at `lower`) / `length`."""

    name: str
    lower: str
    upper: str
    length: int = 1


class Crossing(NamedTuple):
    """Two factors whose interaction is in the model, in the sorted order of their names."""

    first: Factor
    second: Factor

    @property
    def name(self) -> str:
        """As in "condition:group"."""
        return f"{self.first.name}{CROSSED}{self.second.name}"

    @property
    def situations(self) -> dict[Cell, dict[str, Level]]:
        """The values of the two columns in each cell."""
        firsts, seconds = level_values(self.first), level_values(self.second)
        return {
            Cell(first, second): {self.first.name: firsts[first], self.second.name: seconds[second]}
            for first, second in product(firsts, seconds)
        }

    @property
    def steps(self) -> dict[str, tuple[Step, Step]]:
        """The step along the first factor and along the second, by the interaction's name."""
        return {
            interaction_name(first.name, second.name): (first, second)
            for first, second in product(_steps(self.first), _steps(self.second))
        }

    def changes(self, biases: Mapping[Cell, Bias]) -> dict[str, Bias]:
        """Work out each difference of differences from the cells' biases, as numbers or draws."""
        changes = {}
        for name, (first, second) in self.steps.items():
            at_upper, at_lower = (
                biases[Cell(level, second.upper)] - biases[Cell(level, second.lower)]
                for level in (first.upper, first.lower)
            )
            changes[name] = (at_upper - at_lower) / (first.length * second.length)
        return changes

    def sizes(self, table: pd.DataFrame) -> dict[Cell, int]:
        """Count the people behind each cell. At a score's level, that is people of every score."""
        categories = [factor.name for factor in self if factor.levels]
        rows = table[["participant", *categories]].drop_duplicates()
        sizes = {}
        for cell, situation in self.situations.items():
            is_in_cell = rows[categories] == [situation[name] for name in categories]
            sizes[cell] = rows.loc[is_in_cell.all(axis="columns"), "participant"].nunique()
        return sizes


def crossings_among(terms: Iterable[Term], factors: Mapping[str, Factor]) -> list[Crossing]:
    """List a model's interactions of two factors. Those of more are fitted, and averaged over."""
    pairs = sorted({tuple(sorted(term)) for term in terms if len(term) == 2})
    return [Crossing(factors[first], factors[second]) for first, second in pairs]


def interaction_name(first_change: str, second_change: str) -> str:
    """Name a difference of differences, as in "(loss - gain) x (patient - control)"."""
    return f"({first_change}) x ({second_change})"


def _steps(factor: Factor) -> list[Step]:
    if not factor.levels:
        return [Step(SLOPE, "-1 SD", "+1 SD", length=2)]
    reference, *others = level_values(factor)
    return [Step(difference_name(reference, level), reference, level) for level in others]


@dataclass(frozen=True)
class Interaction(Tested):
    """The bias in each cell, the number of people there, and the `changes` of a Crossing."""

    crossing: Crossing
    cells: Mapping[Cell, Estimate]
    sizes: Mapping[Cell, int]

    @property
    def name(self) -> str:
        return self.crossing.name

    @property
    def results(self) -> dict[str, object]:
        """What belongs under interactions.<a>:<b> in results.json."""
        cells: dict[str, dict[str, object]] = {}
        for cell, bias in self.cells.items():
            cells.setdefault(cell.first, {})[cell.second] = self.level_results(
                cell.name, bias, self.sizes[cell]
            )
        return {"cells": cells, **self.change_results("difference")}
