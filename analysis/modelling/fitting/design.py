"""Which numbers a fit estimates, given a model and the columns that its parameters may vary by.

Each person has *effects*, which are normal around a group mean. That mean is made of the group's
*coefficients*. Without any column there is one effect and one coefficient for each parameter.

Take a parameter `rate` in a study where each person meets two conditions and is in one of two
groups. Condition varies within people, so each person has two effects: `rate`, their mean over the
conditions, and `rate:condition[b - a]`, their own difference. Group varies between people, so each
effect has two coefficients: its mean over the groups, and the difference between the groups.

All of a person's effects are kept in one column of numbers, whose places are called *rows*. An
effect has one row, except that a parameter for each symbol has a row for each symbol.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Choices, Floats
from gazebias.analysis.contrasts.compared_by import ComparedBy
from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.contrasts.interaction import Crossing, crossings_among
from gazebias.analysis.contrasts.matrices import (
    INTERCEPT,
    Matrix,
    Term,
    with_lower_terms,
)
from gazebias.analysis.modelling.fitting.likelihood import counted_trials, log_likelihood_of_trial
from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    inputs_of,
    placeholder,
)
from gazebias.analysis.modelling.language.model import Model, Parameter
from gazebias.analysis.modelling.language.tracing import Step, fact
from gazebias.sessions.errors import GazebiasError

# Columns or a formula for all parameters, or either for each of some parameters.
By = str | Sequence[str] | Mapping[str, str | Sequence[str]] | None
# A level or a score for each of some columns.
Setting = Mapping[str, str | float]
MOST_EFFECTS = 100
MOST_SYMBOLS = 300
T = TypeVar("T")


class NormalPrior(NamedTuple):
    mean: float
    sd: float


@dataclass(frozen=True, eq=False)
class ParameterEffect:
    """One of a person's effects: a parameter's own mean, or one of their differences in it.

    In a trial, the parameter is the sum over its effects of effect * within[trial, column].
    For a person, the effect's group mean is between[person] @ coefficients.

    `rows` are its places among a person's numbers, and `coefficients` its places among the group's.
    It has no coefficients if its prior has an SD of 0, which fixes its group mean.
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
    def is_difference(self) -> bool:
        return self.column > 0

    @property
    def prior_mean(self) -> float:
        return 0.0 if self.is_difference else self.prior.mean

    @property
    def fixed_mean(self) -> float:
        """The part of its group mean that is not estimated."""
        return 0.0 if self.coefficients else self.prior_mean


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """A model set up for one table of trials.

    `step` is the model's trial with effects in place of its parameters, and `choices` has all the
    facts that it reads. `factors` are the columns that any parameter varies by.
    """

    model: Model
    factors: Mapping[str, Factor]
    effects: list[ParameterEffect]
    step: Step
    choices: Choices

    @cached_property
    def log_likelihood(self) -> Expression:
        """The log likelihood of one trial. It is 0 where nothing is predicted."""
        return log_likelihood_of_trial(self.step)

    @cached_property
    def is_counted(self) -> NDArray[np.bool_]:
        """In which trials the model predicts anything, as (trial, person)."""
        return counted_trials(self.step, self.choices)

    @property
    def row_count(self) -> int:
        """How many numbers each person has."""
        return self.effects[-1].rows.stop

    @property
    def symbols_with_parameters(self) -> int:
        """How many symbols have parameters of their own: all, or none."""
        has_any = any(effect.prior.per_symbol for effect in self.effects)
        return self.choices.symbol_count if has_any else 0

    @cached_property
    def coefficients(self) -> dict[str, NormalPrior]:
        """Each coefficient's prior, by name. A difference is centred on 0, with the same SD."""
        priors = {}
        for effect in (effect for effect in self.effects if effect.coefficients):
            for label in effect.between.labels:
                if label:
                    priors[f"{effect.name}:{label}"] = NormalPrior(0, effect.prior.sd)
                else:
                    priors[effect.name] = NormalPrior(effect.prior_mean, effect.prior.sd)
        return priors

    @cached_property
    def mean_matrix(self) -> Floats:
        """What one unit of a coefficient adds to a group mean, as (row, coefficient, person)."""
        matrix = np.zeros((self.row_count, len(self.coefficients), len(self.choices.people)))
        for effect in self.effects:
            if effect.coefficients:
                matrix[np.ix_(effect.rows, effect.coefficients)] = effect.between.values.T
        return matrix

    @cached_property
    def crossings(self) -> list[Crossing]:
        """The pairs of factors that interact in any parameter."""
        terms = [
            (*effect.within.terms[effect.column], *between)
            for effect in self.effects
            for between in effect.between.terms
        ]
        return crossings_among(terms, self.factors)

    def by_row(self, by_effect: Sequence[T]) -> list[T]:
        """Turn a value for each effect into a value for each row."""
        pairs = zip(self.effects, by_effect, strict=True)
        return [value for effect, value in pairs for _ in effect.rows]

    def named(self, rows: Value) -> dict[str, Value]:
        """Turn a list or an array that starts with the rows into the parameters of `step`."""
        return {
            effect.name: rows[effect.rows.start : effect.rows.stop]
            if effect.prior.per_symbol
            else rows[effect.rows.start]
            for effect in self.effects
        }

    def typical(self, coefficients: Floats, setting: Setting) -> dict[str, Floats]:
        """Return the model's own parameters at the group mean, each as (draw,).

        `coefficients` is (draw, coefficient). The columns in `setting` have those values, and all
        others are averaged over.
        """
        parameters = {name: np.zeros(len(coefficients)) for name in self.model.parameters}
        for effect in self.effects:
            between = effect.between.mean_row(setting)[: len(effect.coefficients)]
            mean = effect.fixed_mean + coefficients[:, effect.coefficients] @ between
            parameters[effect.parameter] += effect.within.mean_row(setting)[effect.column] * mean
        return parameters

    def personal(self, people: Floats, setting: Setting) -> dict[str, Floats]:
        """Return each person's own parameters in that setting, each as (draw, person).

        `people` is (draw, row, person). A parameter for each symbol is given for the first symbol.
        """
        parameters = {name: np.zeros_like(people[:, 0]) for name in self.model.parameters}
        for effect in self.effects:
            weight = effect.within.mean_row(setting)[effect.column]
            parameters[effect.parameter] += weight * people[:, effect.rows.start]
        return parameters


def make_design(model: Model, choices: Choices, by: By = None) -> Design:
    """Set a model up for these trials, with parameters that vary by the columns in `by`."""
    factors, terms = _terms_by_parameter(model, choices, by)
    effects = _effects(model, choices, factors, terms)
    _require_size_within_limits(model, choices, effects)

    # A person's difference enters each trial multiplied by its column of the design matrix.
    facts = {}
    varied: dict[Expression, Expression] = {}
    for effect in (effect for effect in effects if effect.is_difference):
        fact_name = f"design {effect.within.labels[effect.column]}"
        facts[fact_name] = effect.within.values[choices.rows, effect.column]
        parameter = placeholder("parameter", effect.parameter)
        change = placeholder("parameter", effect.name) * fact(fact_name)
        varied[parameter] = varied.get(parameter, parameter) + change
    step = model.step.substituted(varied)
    return Design(model, factors, effects, step, choices.with_facts(facts))


def varying(model: Model, choices: Choices, by: Sequence[str], alike: Sequence[str] = ()) -> By:
    """Let every parameter but those in `alike` vary by each of these columns that could change it.

    A column that is the same in all free trials, as `forced` is, can change only learning.
    """
    free = choices.table[choices.table["forced"] == 0]
    by = ComparedBy.of(by)
    able_to_change_choice = [name for name in by if name not in free or free[name].nunique() > 1]
    for_choice = by.with_columns(able_to_change_choice)

    of_choice = [
        node.name for node in inputs_of(model.step.response.arguments().values(), "parameter")
    ]
    return {
        name: (for_choice if name in of_choice else by).for_parameter(name, model.parameters)
        for name, prior in model.parameters.items()
        if not (prior.per_symbol or name in alike)
    }


def _terms_by_parameter(
    model: Model, choices: Choices, by: By
) -> tuple[dict[str, Factor], dict[str, list[Term]]]:
    """Return all factors that `by` names, and the terms of each parameter that it names."""
    able_to_vary = [name for name, prior in model.parameters.items() if not prior.per_symbol]

    def parsed(wanted: str | Sequence[str]) -> ComparedBy:
        if isinstance(wanted, ComparedBy):
            return wanted
        return ComparedBy.parse(wanted, choices.table.columns)

    if not isinstance(by, Mapping):
        asked = parsed(by or ())
        names = [*able_to_vary, *asked.by_parameter]
        by = {name: asked.for_parameter(name, names) for name in names}
    # Most parameters ask for the same columns, which need checking only once.
    checked = cache(lambda wanted: wanted.predictors(choices.table))
    factors, terms = {}, {}
    for name, wanted in by.items():
        if name not in able_to_vary:
            raise GazebiasError(
                f"`by` names {name!r}, which is not a parameter of {model.name} that can vary by "
                f"design. Choose from {', '.join(able_to_vary)}."
            )
        predictors = checked(parsed(wanted))
        factors.update(predictors.factors)
        terms[name] = predictors.terms
    return factors, terms


class SplitTerm(NamedTuple):
    """A term's factors that vary within people, and those that vary between them."""

    within: Term
    between: Term


def _effects(
    model: Model, choices: Choices, factors: Mapping[str, Factor], terms: Mapping[str, list[Term]]
) -> list[ParameterEffect]:
    trials = choices.table
    people = trials.drop_duplicates("participant")
    matrix_of_trials = cache(lambda wanted: Matrix.of(wanted, factors, trials))
    matrix_of_people = cache(lambda wanted: Matrix.of(wanted, factors, people))

    def split(term: Term) -> SplitTerm:
        within = tuple(name for name in term if factors[name].is_within)
        return SplitTerm(within, tuple(name for name in term if name not in within))

    effects = []
    rows = coefficients = range(0)
    # Parameters for each symbol come last, where the sampler treats them most cheaply.
    for name in sorted(model.parameters, key=lambda name: model.parameters[name].per_symbol):
        prior = model.parameters[name]
        parts = [split(term) for term in terms.get(name, [INTERCEPT])]
        within = matrix_of_trials(tuple(with_lower_terms(part.within for part in parts)))
        for column, (label, term) in enumerate(zip(within.labels, within.terms, strict=True)):
            between_terms = with_lower_terms(part.between for part in parts if part.within == term)
            between = matrix_of_people(tuple(between_terms))
            rows = _following(rows, choices.symbol_count if prior.per_symbol else 1)
            coefficients = _following(coefficients, len(between.labels) if prior.sd > 0 else 0)
            full_name = f"{name}:{label}" if label else name
            effects.append(
                ParameterEffect(full_name, name, prior, within, column, between, rows, coefficients)
            )
    return effects


def _following(last: range, count: int) -> range:
    return range(last.stop, last.stop + count)


def _require_size_within_limits(
    model: Model, choices: Choices, effects: Sequence[ParameterEffect]
) -> None:
    if any(effect.prior.per_symbol for effect in effects) and choices.symbol_count > MOST_SYMBOLS:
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
