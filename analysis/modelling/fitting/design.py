"""Which numbers a fit estimates: each person's `effects`, and the group's `coefficients`.

Without predictors there is one of each for a parameter. A column that varies within people gives
each person a further effect, their own difference. One that varies between people gives each effect
a further coefficient in its group mean.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from gazebias.analysis.bandit.choices import Choices, Floats
from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.contrasts.matrices import Matrix, Term, checked_terms
from gazebias.analysis.contrasts.matrices import with_lower_terms as completed
from gazebias.analysis.modelling.language.expression import Expression, inputs_of, placeholder
from gazebias.analysis.modelling.language.model import Model, Parameter
from gazebias.analysis.modelling.language.tracing import Step, fact
from gazebias.sessions.errors import GazebiasError

# Columns or a formula for all parameters, or either for each of some parameters.
By = str | Sequence[str] | Mapping[str, str | Sequence[str]] | None
MOST_EFFECTS = 100
MOST_SYMBOLS = 300


@dataclass(frozen=True, eq=False)
class Effect:
    """It counts times a `column` of `within`, and its group mean is `between` @ coefficients.

    `rows` are its places among a person's numbers, several for a parameter for each symbol.
    """

    name: str
    parameter: str
    prior: Parameter
    within: Matrix
    column: int
    between: Matrix
    rows: range
    coefficients: range

    @property
    def prior_mean(self) -> float:
        return self.prior.mean if self.column == 0 else 0.0

    @property
    def fixed_mean(self) -> float:
        return 0.0 if self.coefficients else self.prior_mean


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """`step` is the model's with effects for parameters, and `choices` has the facts for that."""

    model: Model
    factors: Mapping[str, Factor]
    effects: list[Effect]
    step: Step
    choices: Choices

    @property
    def row_count(self) -> int:
        return self.effects[-1].rows.stop

    @property
    def start_rows(self) -> int:
        return self.choices.symbol_count * any(each.prior.per_symbol for each in self.effects)

    @cached_property
    def coefficients(self) -> dict[str, tuple[float, float]]:
        """Each one's name, with its prior's mean and SD. A difference has its parameter's SD."""
        return {
            ":".join(filter(None, (each.name, label))): (
                0 if label else each.prior_mean,
                each.prior.sd,
            )
            for each in self.effects
            for label, _ in zip(each.between.labels, each.coefficients, strict=False)
        }

    @cached_property
    def mean_matrix(self) -> Floats:
        """(row, coefficient, person): what each coefficient adds to a person's expected numbers."""
        matrix = np.zeros((self.row_count, len(self.coefficients), len(self.choices.people)))
        for each in self.effects:
            matrix[np.ix_(each.rows, each.coefficients)] = each.between.values.T[
                : len(each.coefficients)
            ]
        return matrix

    def by_row(self, values: Sequence[Any]) -> list[Any]:
        """From a value for each effect."""
        return [value for each, value in zip(self.effects, values, strict=True) for _ in each.rows]

    def named(self, rows: Any) -> dict[str, Any]:
        """A person's numbers by effect, which are the parameters of `step`."""
        return {
            each.name: rows[each.rows.start : each.rows.stop]
            if each.prior.per_symbol
            else rows[each.rows.start]
            for each in self.effects
        }

    def typical(self, coefficients: Floats, setting: Mapping[str, Any]) -> dict[str, Floats]:
        """The model's own parameters at the group mean, for each draw of (draw, coefficient).

        Columns in `setting` have those values, and all others are averaged over.
        """
        found = {name: np.zeros(len(coefficients)) for name in self.model.parameters}
        for each in self.effects:
            between = each.between.mean_row(setting)[: len(each.coefficients)]
            mean = each.fixed_mean + coefficients[:, each.coefficients] @ between
            found[each.parameter] += each.within.mean_row(setting)[each.column] * mean
        return found

    def personal(self, people: Floats, setting: Mapping[str, Any]) -> dict[str, Floats]:
        """The same for each person, as (draw, person), from draws of (draw, row, person)."""
        found: dict[str, Any] = dict.fromkeys(self.model.parameters, 0)
        for each in self.effects:
            found[each.parameter] += (
                each.within.mean_row(setting)[each.column] * people[:, each.rows.start]
            )
        return found


def make_design(model: Model, choices: Choices, by: By = None) -> Design:
    table = choices.table
    factors, terms = _terms_by_parameter(model, choices, by)
    people = table.drop_duplicates("participant")
    within_matrix = cache(lambda own: Matrix.of(own, factors, table))
    between_matrix = cache(lambda own: Matrix.of(own, factors, people))
    effects: list[Effect] = []
    # Parameters for each symbol come last, where the sampler treats them most cheaply.
    for name, prior in sorted(model.parameters.items(), key=lambda item: item[1].per_symbol):
        split = [_split(term, factors) for term in terms.get(name, [()])]
        within = within_matrix(tuple(completed(part for part, _ in split)))
        for column, (label, term) in enumerate(zip(within.labels, within.terms, strict=True)):
            between = between_matrix(tuple(completed(b for w, b in split if w == term)))
            row, coefficient = (
                (effects[-1].rows.stop, effects[-1].coefficients.stop) if effects else (0, 0)
            )
            rows = range(row, row + (choices.symbol_count if prior.per_symbol else 1))
            own = range(coefficient, coefficient + len(between.labels) * (prior.sd > 0))
            full_name = f"{name}:{label}" if label else name
            effects.append(Effect(full_name, name, prior, within, column, between, rows, own))
    if any(each.prior.per_symbol for each in effects) and choices.symbol_count > MOST_SYMBOLS:
        raise GazebiasError(
            f"Model {model.name} has a parameter for each symbol, and someone met "
            f"{choices.symbol_count}, where the limit is {MOST_SYMBOLS}. Check that left and "
            "right name symbols, or fit other models with --models."
        )
    if len(effects) > MOST_EFFECTS:
        raise GazebiasError(
            f"Each person would have {len(effects)} parameters and differences in {model.name}, "
            f"and the limit is {MOST_EFFECTS}. Compare by fewer columns, or merge some levels."
        )

    facts = {}
    varying: dict[Expression, Expression] = {}
    for each in (each for each in effects if each.column):
        name, base = (
            f"design {each.within.labels[each.column]}",
            placeholder("parameter", each.parameter),
        )
        facts[name] = each.within.values[choices.rows, each.column]
        varying[base] = varying.get(base, base) + placeholder("parameter", each.name) * fact(name)
    return Design(
        model, factors, effects, model.step.substituted(varying), choices.with_facts(facts)
    )


def varying(model: Model, choices: Choices, by: Sequence[str], alike: Sequence[str] = ()) -> By:
    """Every parameter but those that are `alike`, by each of these columns that could change it.

    A column that is the same in all free trials, as `forced` is, can change only learning.
    """
    free = choices.table[choices.table["forced"] == 0]
    in_choice = [name for name in by if name not in free or free[name].nunique() > 1]
    choosing = [each.label[1] for each in inputs_of([model.step.logit], "parameter")]
    return {
        name: in_choice if name in choosing else by
        for name, each in model.parameters.items()
        if not (each.per_symbol or name in alike)
    }


def _split(term: Term, factors: Mapping[str, Factor]) -> tuple[Term, Term]:
    within = tuple(name for name in term if factors[name].is_within)
    return within, tuple(name for name in term if name not in within)


def _terms_by_parameter(
    model: Model, choices: Choices, by: By
) -> tuple[dict[str, Factor], dict[str, list[Term]]]:
    table, factors = choices.table, {}
    able = [name for name, each in model.parameters.items() if not each.per_symbol]

    @cache
    def terms(wanted: str | tuple[str, ...]) -> list[Term]:
        predictors = checked_terms(wanted, table)
        factors.update(predictors.factors)
        return predictors.terms

    by = by if isinstance(by, Mapping) else dict.fromkeys(able, by or ())
    if unknown := [name for name in by if name not in able]:
        raise GazebiasError(
            f"`by` names {unknown[0]!r}, which is not a parameter of {model.name} that can vary by "
            f"design. Choose from {', '.join(able)}."
        )
    found = {
        name: terms(each if isinstance(each, str) else tuple(each)) for name, each in by.items()
    }
    return factors, found
