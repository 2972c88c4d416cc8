"""What a user asks to compare by: columns, formulas and reference levels, in one record.

`--by` takes a column, a formula such as "group * condition + age", or a formula for one parameter
of a learning model, such as "rate ~ group". `--reference group=patient` makes that level the first,
from which the others' differences are taken. `ComparedBy` carries all of this from the command to
each task's model, which asks it for its terms (matrices.py).
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import overload

import pandas as pd

from gazebias.analysis.contrasts.factors import Factor, factor_of, level_name
from gazebias.analysis.contrasts.matrices import (
    Predictors,
    Term,
    can_estimate,
    crossed,
    main_effects,
    require_estimable,
    terms_of_formula,
    with_lower_terms,
)
from gazebias.sessions.errors import GazebiasError

# Columns or formulas for all parameters, or either for each of some parameters.
AskedBy = str | Sequence[str] | Mapping[str, str | Sequence[str]]
# Text without any of these signs can only be meant as a column's name.
SIGN_OF_A_FORMULA = re.compile(r"[+*/:~^`(]| - ")
FOR_ONE_PARAMETER = re.compile(r"\s*(?P<parameter>\w+)\s*~(?P<formula>.+)")


@dataclass(frozen=True, eq=False)
class ComparedBy(Sequence[str]):
    """The columns that a study is compared by, and how. It reads as the list of their names.

    `stated` are the terms of the user's formulas. Columns that no formula names are crossed as
    far as the data allow. `references` has the name of the first level, by column. `by_parameter`
    has what single parameters of a learning model were asked to vary by.
    """

    columns: tuple[str, ...] = ()
    stated: tuple[Term, ...] = ()
    references: Mapping[str, str] = field(default_factory=dict)
    by_parameter: Mapping[str, "ComparedBy"] = field(default_factory=dict)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[str]: ...
    def __getitem__(self, place: int | slice) -> str | Sequence[str]:
        return self.columns[place]

    def __len__(self) -> int:
        return len(self.columns)

    @classmethod
    def of(cls, columns: Sequence[str]) -> "ComparedBy":
        """Take a plain list of columns as one with no formula and no reference."""
        return columns if isinstance(columns, ComparedBy) else cls(tuple(columns))

    @classmethod
    def parse(
        cls,
        asked: AskedBy,
        known_columns: Iterable[str] = (),
        references: Mapping[str, object] | None = None,
    ) -> "ComparedBy":
        """Read what the user typed. One of `known_columns` is a column, however it is spelled."""
        known = set(known_columns)
        first_levels = {column: level_name(level) for column, level in (references or {}).items()}
        for_all: list[str] = []
        for_parameter: dict[str, list[str]] = {}
        if isinstance(asked, Mapping):
            for_parameter = {name: _as_list(texts) for name, texts in asked.items()}
        else:
            for text in _as_list(asked):
                if text not in known and (sides := FOR_ONE_PARAMETER.fullmatch(text)):
                    formula = sides["formula"].strip()
                    for_parameter.setdefault(sides["parameter"], []).append(formula)
                else:
                    for_all.append(text)

        columns: list[str] = []
        stated: list[Term] = []
        for text in for_all:
            if text in known or not SIGN_OF_A_FORMULA.search(text):
                columns.append(text)
            else:
                terms = terms_of_formula(text)
                columns += [name for term in terms for name in term]
                stated += terms
        by_parameter = {
            name: cls.parse(texts, known, first_levels) for name, texts in for_parameter.items()
        }
        for of_parameter in by_parameter.values():
            columns += of_parameter.columns
            stated += of_parameter.stated
        return cls(_distinct(columns), tuple(dict.fromkeys(stated)), first_levels, by_parameter)

    def with_columns(self, columns: Iterable[str]) -> "ComparedBy":
        """Compare by these columns instead. A formula loses the terms of a column that is gone."""
        kept = _distinct(columns)
        stated = tuple(term for term in self.stated if set(term) <= set(kept))
        return replace(self, columns=kept, stated=stated)

    def for_parameter(self, name: str, all_parameters: Iterable[str]) -> "ComparedBy":
        """Give what one parameter of a model varies by.

        A column that was named for some of this model's parameters is theirs alone. Every other
        column is for all of them.
        """
        named = set(all_parameters) & set(self.by_parameter)
        reserved = {column for other in named for column in self.by_parameter[other]}
        if not reserved:
            return self
        its_own = self.by_parameter.get(name, ComparedBy())
        columns = [column for column in self if column in its_own or column not in reserved]
        for_all = [term for term in self.stated if reserved.isdisjoint(term)]
        return replace(self, stated=(*for_all, *its_own.stated)).with_columns(columns)

    def for_all_parameters(self) -> "ComparedBy":
        """Let every parameter vary by every column, even by those named for single parameters."""
        return replace(self, by_parameter={})

    def factor(self, name: str, table: pd.DataFrame) -> Factor:
        """Describe one of the columns, with its reference level first."""
        return factor_of(table, name).starting_at(self.references.get(name))

    def predictors(self, table: pd.DataFrame) -> Predictors:
        """Give the factors and terms for these trials, or say why they cannot be estimated."""
        factors = {name: self.factor(name, table) for name in self}
        return Predictors(factors, self.terms(factors, table))

    def terms(self, factors: Mapping[str, Factor], table: pd.DataFrame) -> list[Term]:
        """Choose the terms for these of the columns.

        Among the columns that formulas name there are exactly the stated interactions. Each other
        column is crossed with those terms as it would be in a list.
        """
        stated = self.with_columns(factors).stated
        in_formulas = {name for term in stated for name in term}
        if not in_formulas:
            return crossed(factors, table)
        required = with_lower_terms([*main_effects(factors), *stated])
        require_estimable(required, factors, table)
        allowed = [
            term
            for term in crossed(factors, table)
            if tuple(name for name in term if name in in_formulas) in required
        ]
        terms = with_lower_terms([*required, *allowed])
        return terms if can_estimate(terms, factors, table) else required


def require_references(references: Mapping[str, object], factors: Iterable[Factor]) -> None:
    """Refuse a reference that names no level of a compared column, as it would be ignored."""
    compared = list(factors)
    for column, reference in references.items():
        same_name = [factor for factor in compared if factor.name == column]
        if not same_name:
            names = ", ".join(_distinct(factor.name for factor in compared)) or "nothing"
            raise GazebiasError(
                f"A reference is given for {column!r}, but the results are compared by {names}. "
                "Check the spelling, or compare by that column too."
            )
        levels = _distinct(level_name(level) for factor in same_name for level in factor.levels)
        if not levels:
            raise GazebiasError(
                f"{column} is a score, which has a slope and no reference level. Leave it out of "
                "the references."
            )
        if level_name(reference) not in levels:
            raise GazebiasError(
                f"{column} has no level {level_name(reference)!r} to be the reference. Choose from "
                f"{', '.join(levels)}."
            )


def _as_list(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
