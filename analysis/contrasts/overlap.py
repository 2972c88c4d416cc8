"""Notice when one compared column nearly follows from others, as age does if all patients are old.

Each column's effect is adjusted for the others. With such an *overlap* (collinearity), that means
comparing the groups at an age at which hardly anyone was seen. The estimate then rests on a
straight line, and its sign can be the opposite of the plain difference between the groups.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import subspace_angles

from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.report.wording import listed

# From this correlation on, half of a column's variance is the others', and adjusting for them
# doubles the variance of its effect.
HIGH_CORRELATION = 0.7


class Overlap(NamedTuple):
    """How closely a `column` goes with some `others`: a correlation, without its sign."""

    column: str
    others: tuple[str, ...]
    correlation: float

    @property
    def warning(self) -> str:
        """The same words for the terminal, for Python's warning and for the report."""
        others = listed(self.others)
        return (
            f"Caution: {self.column} nearly follows from {others} (r = {self.correlation:.2f}), so "
            "these data can hardly tell their effects apart. Adjusting one for the other can "
            "shrink or even reverse a difference. Also run the analysis with only one of them."
        )


def overlaps_among(factors: Mapping[str, Factor], table: pd.DataFrame) -> dict[str, Overlap]:
    """Find the factors that overlap with others. `table` has participant and their columns.

    The correlation is the largest canonical one between a factor's coded columns and the others'.
    For two groups and a score it is Pearson's r. Each combination of values counts once for each
    person who has it, however many trials that is.
    """
    if len(factors) < 2:
        return {}
    rows = table[list(dict.fromkeys(["participant", *factors]))].drop_duplicates()
    coded = {name: _centred_columns(factor, rows[name]) for name, factor in factors.items()}

    def overlap(name: str, others: list[str]) -> Overlap:
        angles = subspace_angles(coded[name], np.hstack([coded[other] for other in others]))
        return Overlap(name, tuple(others), float(np.cos(angles.min())))

    overlaps = {}
    for name in factors:
        others = [other for other in factors if other != name]
        pairs = [overlap(name, [other]) for other in others]
        closest = max(pairs, key=lambda pair: pair.correlation)
        # One column is blamed if it is enough, and else all of them together.
        if closest.correlation < HIGH_CORRELATION:
            closest = overlap(name, others)
        if closest.correlation >= HIGH_CORRELATION:
            overlaps[name] = closest
    return overlaps


def overlap_warnings(overlaps: Mapping[str, Overlap]) -> list[str]:
    """Warn once about each set of overlapping columns, and not once from each one's side."""
    by_columns = {
        frozenset([overlap.column, *overlap.others]): overlap for overlap in overlaps.values()
    }
    return [overlap.warning for overlap in by_columns.values()]


def _centred_columns(factor: Factor, values: pd.Series) -> np.ndarray:
    """Give (row, column): a score itself, or an indicator of each level but the first."""
    coded = factor.coded(values)
    if factor.levels:
        columns = pd.get_dummies(coded, drop_first=True).to_numpy(float)
    else:
        columns = coded[:, None]
    return columns - columns.mean(axis=0)
