"""Columns that parameters may depend on, and their design matrices (by formulaic)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.factors import Factor
from gazebias.sessions.errors import GazebiasError

# The names of the columns that are multiplied. The intercept has none.
Term = tuple[str, ...]


def terms_of(formula: str, columns: Iterable[str]) -> list[Term]:
    """Of a column's name, or a formula such as "group * condition + age"."""
    if formula in columns:
        return [(), (formula,)]
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    try:
        parsed: Any = Formula(formula.strip().removeprefix("~"))
        named = [[f.expr for f in term.factors if f.expr != "1"] for term in parsed]
    except (FormulaicError, AttributeError, SyntaxError) as error:
        raise GazebiasError(
            f"{formula!r} is neither a column nor a formula of columns, like 'group + age'."
        ) from error
    return with_lower_terms(named)


def with_lower_terms(terms: Iterable[Sequence[str]]) -> list[Term]:
    """An interaction needs its main effects, and everything needs the intercept."""
    found = {(): None} | {
        part: None
        for term in terms
        for size in range(len(term))
        for part in combinations(sorted(term), size + 1)
    }
    return sorted(found, key=len)


def crossed(factors: Mapping[str, Factor], table: pd.DataFrame) -> list[Term]:
    """Categories crossed with each other, and all that varies between people with all within."""
    parts = []
    for is_within in (False, True):
        own = [each for each in factors.values() if each.is_within == is_within]
        additive = with_lower_terms([each.name] for each in own)
        full = with_lower_terms([*additive, [each.name for each in own if each.levels]])
        usable = [t for t in (full, additive) if Matrix.of(t, factors, table).has_full_rank]
        if not usable:
            raise GazebiasError(
                f"The effects of {', '.join(each.name for each in own)} cannot be told apart, as "
                "one of these columns follows from the others. Leave one out."
            )
        parts.append(usable[0])
    return with_lower_terms((*a, *b) for a in parts[0] for b in parts[1])


@dataclass(frozen=True, eq=False)
class Matrix:
    """A design matrix. Columns are centred, and a category's are differences of adjacent levels.

    So the intercept is the mean over levels, and a number's coefficient is per SD. `labels` name
    the columns, with "" for the intercept, and `terms` says whose each is.
    """

    values: np.ndarray
    labels: list[str]
    terms: list[Term]
    factors: list[Factor]
    table: pd.DataFrame
    specification: Any = None
    _mean_rows: dict[tuple, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls, terms: Sequence[Term], factors: Mapping[str, Factor], table: pd.DataFrame
    ) -> "Matrix":
        used = [factors[name] for name in dict.fromkeys(name for term in terms for name in term)]
        if not used:
            return cls(np.ones((len(table), 1)), [""], [()], [], table)
        from formulaic import model_matrix

        # formulaic evaluates a formula as Python, so a lab's own names stay out of it.
        coded = {
            each.name: f"C(x{index}, contr.diff)" if each.levels else f"x{index}"
            for index, each in enumerate(used)
        }
        formula = " + ".join(":".join(coded[name] for name in term) or "1" for term in terms)
        matrix = model_matrix(formula, _coded(used, table), context={})
        parts = [re.findall(r"x(\d+)(?:, contr.diff\)\[D.(\d+))?", name) for name in matrix]
        return cls(
            matrix.to_numpy(float),
            [":".join(used[int(x)].label(int(level or 0)) for x, level in part) for part in parts],
            [tuple(sorted(used[int(x)].name for x, _ in part)) for part in parts],
            used,
            table,
            matrix.model_spec,
        )

    @property
    def has_full_rank(self) -> bool:
        return bool(np.linalg.matrix_rank(np.unique(self.values, axis=0)) == len(self.labels))

    def mean_row(self, setting: Mapping[str, Any]) -> np.ndarray:
        """The average row, had these columns held these values throughout."""
        own = tuple(
            (each.name, setting[each.name]) for each in self.factors if each.name in setting
        )
        if own not in self._mean_rows:
            rows = self.values
            if own:
                data = _coded(self.factors, self.table.assign(**dict(own)))
                rows = self.specification.get_model_matrix(data).to_numpy(float)
            self._mean_rows[own] = rows.mean(axis=0)
        return self._mean_rows[own]


def _coded(factors: Sequence[Factor], table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({f"x{i}": each.coded(table[each.name]) for i, each in enumerate(factors)})
