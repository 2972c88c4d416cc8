"""Turn the columns that a user compares by into the terms of a linear model, and its matrix.

A *term* is the intercept, one factor's main effect, or an interaction of several factors (see
factors.py). A user gives either a list of columns, for which `crossed` picks the terms, or a
formula, which states them. compared_by.py takes both. A model that the data cannot estimate, or
that is too large, is refused before any large array is made. `Matrix` holds the resulting design
matrix, which the library formulaic builds.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.factors import Factor, Level, level_name
from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from formulaic import ModelSpec

# The names of the factors that are multiplied. The intercept has none.
Term = tuple[str, ...]
INTERCEPT: Term = ()
# The most columns that a design matrix may have.
MOST_COEFFICIENTS = 500
# How formulaic names one factor's part in a column: x3 for a score, and C(x3, contr.diff)[D.2]
# for a category's step up to its level 2.
CODED_NAME = re.compile(r"x(?P<factor>\d+)(?:, contr.diff\)\[D.(?P<level>\d+))?")


class Predictors(NamedTuple):
    """The factors that a user asked for, by name, and the terms that are made of them."""

    factors: dict[str, Factor]
    terms: list[Term]


def require_estimable(
    terms: Sequence[Term], factors: Mapping[str, Factor], table: pd.DataFrame
) -> None:
    """Refuse terms that are too many, or that the table cannot tell apart, and say which."""
    _refuse_too_large(terms, factors)
    if not can_estimate(terms, factors, table):
        _refuse_first_inestimable(terms, factors, table)


def crossed(factors: Mapping[str, Factor], table: pd.DataFrame) -> list[Term]:
    """Choose the terms for a list of factors: every interaction of interest that the data allow.

    The categories that vary between people are crossed with each other, and so are those that
    vary within people. Then everything between is crossed with everything within. Each of these
    three steps is left out if it cannot be estimated, as when some combination of levels never
    occurs; without the last, only main effects remain. Confounded main effects are refused.
    """
    additive = main_effects(factors)
    require_estimable(additive, factors, table)
    between = {name: factor for name, factor in factors.items() if not factor.is_within}
    within = {name: factor for name, factor in factors.items() if factor.is_within}
    pairs = product(_categories_crossed(between, table), _categories_crossed(within, table))
    terms = with_lower_terms((*between_term, *within_term) for between_term, within_term in pairs)
    return terms if can_estimate(terms, factors, table) else additive


def main_effects(names: Iterable[str]) -> list[Term]:
    """List the intercept and each named factor's own effect, with no interaction."""
    return with_lower_terms([name] for name in names)


def with_lower_terms(terms: Iterable[Sequence[str]]) -> list[Term]:
    """Add the intercept and every part of each interaction, and put the simplest terms first."""
    completed = [INTERCEPT]
    for term in terms:
        for size in range(1, len(term) + 1):
            completed.extend(combinations(sorted(term), size))
    return sorted(dict.fromkeys(completed), key=len)


def can_estimate(terms: Sequence[Term], factors: Mapping[str, Factor], table: pd.DataFrame) -> bool:
    """Say whether the table determines every coefficient, so that the matrix has full rank.

    Counting settles the largest cases without a matrix, as there cannot be more coefficients than
    different rows. Terms that pass that count but exceed MOST_COEFFICIENTS are refused.
    """
    if not factors:
        return True
    different_rows = table[list(factors)].drop_duplicates()
    coefficients = _coefficient_count(terms, factors)
    if coefficients > len(different_rows):
        return False
    _refuse_too_large(terms, factors)
    matrix = Matrix.of(terms, factors, different_rows)
    return bool(np.linalg.matrix_rank(matrix.values) == coefficients)


@dataclass(frozen=True, eq=False)
class Matrix:
    """A design matrix, whose `values` have the axes (row of `table`, coefficient).

    Scores are in SDs from their mean, and categories have backward difference coding. So the
    intercept is the mean over levels, a category's coefficients are the differences between
    adjacent levels, and a score's is a slope for each SD. For each coefficient, `labels` has its
    name ("" for the intercept) and `terms` the term that it belongs to.
    """

    values: np.ndarray
    labels: list[str]
    terms: list[Term]
    factors: list[Factor]
    table: pd.DataFrame
    # formulaic's recipe, which codes other rows in the same way. The intercept alone needs none.
    specification: "ModelSpec | None" = None
    _mean_rows: dict[frozenset[tuple[str, Level]], np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls, terms: Sequence[Term], factors: Mapping[str, Factor], table: pd.DataFrame
    ) -> "Matrix":
        """Build the matrix of these terms for the rows of `table`."""
        used = [factors[name] for name in dict.fromkeys(name for term in terms for name in term)]
        if not used:
            return cls(np.ones((len(table), 1)), [""], [INTERCEPT], [], table)
        from formulaic import model_matrix

        # formulaic evaluates a formula as Python, so a lab's own names stay out of it.
        stand_ins = {
            factor.name: f"C(x{number}, contr.diff)" if factor.levels else f"x{number}"
            for number, factor in enumerate(used)
        }
        formula = " + ".join(":".join(stand_ins[name] for name in term) or "1" for term in terms)
        matrix = model_matrix(formula, _with_stand_in_names(used, table), context={})

        labels, column_terms = [], []
        for column in matrix:
            parts = [
                (used[int(part["factor"])], int(part["level"] or 0))
                for part in CODED_NAME.finditer(column)
            ]
            labels.append(":".join(factor.label(level) for factor, level in parts))
            column_terms.append(tuple(sorted(factor.name for factor, _ in parts)))
        return cls(matrix.to_numpy(float), labels, column_terms, used, table, matrix.model_spec)

    def mean_row(self, setting: Mapping[str, Level]) -> np.ndarray:
        """Average the matrix's rows as they would be if some columns held one value throughout.

        With the setting {"group": "patient"}, this row times the coefficients is the patients'
        marginal mean: their value, averaged over the other factors as those occur in the table.
        """
        fixed = {
            factor.name: setting[factor.name] for factor in self.factors if factor.name in setting
        }
        key = frozenset(fixed.items())
        if key not in self._mean_rows:
            rows = self.values
            if fixed and self.specification is not None:
                coded = _with_stand_in_names(self.factors, self.table.assign(**fixed))
                rows = self.specification.get_model_matrix(coded).to_numpy(float)
            self._mean_rows[key] = rows.mean(axis=0)
        return self._mean_rows[key]


def _with_stand_in_names(factors: Sequence[Factor], table: pd.DataFrame) -> pd.DataFrame:
    """Code the factors' columns, and call them x0, x1 and so on."""
    return pd.DataFrame(
        {f"x{number}": factor.coded(table[factor.name]) for number, factor in enumerate(factors)}
    )


def terms_of_formula(formula: str) -> list[Term]:
    """Parse a formula without running any of it."""
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    problem = f"{formula!r} is neither a column nor a formula of columns, like 'group + age'."
    try:
        parsed = Formula(formula.strip().removeprefix("~"))
    except (FormulaicError, AttributeError, SyntaxError) as error:
        raise GazebiasError(problem) from error
    if not isinstance(parsed, SimpleFormula):  # It has a left side, or several parts.
        raise GazebiasError(problem)
    return with_lower_terms(
        [part.expr for part in term.factors if part.expr != "1"] for term in parsed
    )


def _categories_crossed(factors: Mapping[str, Factor], table: pd.DataFrame) -> list[Term]:
    """List the main effects, with all interactions of the categories if those can be estimated."""
    additive = main_effects(factors)
    categories = [name for name, factor in factors.items() if factor.levels]
    if len(categories) < 2:
        return additive
    # Cells are counted first, because even the list of terms doubles with each category.
    possible_cells = math.prod(len(factors[name].levels) for name in categories)
    if len(table[categories].drop_duplicates()) < possible_cells:
        return additive
    terms = with_lower_terms([*additive, categories])
    return terms if can_estimate(terms, factors, table) else additive


def _coefficient_count(terms: Sequence[Term], factors: Mapping[str, Factor]) -> int:
    return sum(math.prod(factors[name].coefficient_count for name in term) for term in terms)


def _refuse_too_large(terms: Sequence[Term], factors: Mapping[str, Factor]) -> None:
    coefficients = _coefficient_count(terms, factors)
    if coefficients > MOST_COEFFICIENTS:
        raise GazebiasError(
            f"Comparing by {', '.join(factors)} takes {coefficients:,} coefficients for each "
            f"parameter, and the limit is {MOST_COEFFICIENTS}. Compare by fewer columns, or merge "
            "some levels."
        )


def _refuse_first_inestimable(
    terms: Sequence[Term], factors: Mapping[str, Factor], table: pd.DataFrame
) -> NoReturn:
    """Find the simplest term that the earlier ones leave no room for, and explain it."""
    place = next(
        place for place in range(len(terms)) if not can_estimate(terms[: place + 1], factors, table)
    )
    term, earlier = terms[place], list(terms[:place])
    if len(term) == 1:
        # A column takes part in the confound if leaving it out would end it.
        involved = [
            name
            for (name,) in earlier[1:]
            if can_estimate([rest for rest in [*earlier, term] if name not in rest], factors, table)
        ]
        names = [*(involved or [name for (name,) in earlier[1:]]), *term]
        raise GazebiasError(
            f"The effects of {', '.join(names)} cannot be told apart, as one of these columns "
            "follows from the others among these people. Leave one out."
        )
    categories = [name for name in term if factors[name].levels]
    occurring = set(table[categories].drop_duplicates().itertuples(index=False, name=None))
    cause = "too few people or trials differ in these columns"
    for cell in product(*(factors[name].levels for name in categories)):
        if categories and cell not in occurring:
            levels = zip(categories, map(level_name, cell), strict=True)
            cause = "no trial has " + " with ".join(f"{name} {level}" for name, level in levels)
            break
    raise GazebiasError(
        f"The interaction {':'.join(term)} cannot be estimated, as {cause}. Leave it out, as in "
        f"{' + '.join(term)!r}, or merge some levels."
    )
