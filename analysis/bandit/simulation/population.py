"""Synthetic people's true parameters, and how those shift with the design.

Each parameter is normal between people. A "shift" is added to it at one level of a column, such as
in the patient group or in the loss condition. The settings under synthetic.bandit give both.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gazebias.analysis.bandit.choices import CHOICE_DWELLS, Choices
from gazebias.analysis.bandit.models import find_model, is_built_in
from gazebias.analysis.bandit.simulation.viewing import draw_choice_dwells
from gazebias.analysis.contrasts.shifts import levels_in
from gazebias.analysis.modelling.language.expression import Expression, Value, placeholder
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.modelling.language.tracing import FASTEST_S, TIME_COLUMNS, Step, fact
from gazebias.sessions.bandit.analysis_settings import (
    PAPERS_MEANS,
    PAPERS_SCALES,
    BanditAnalysisSettings,
    BanditCohort,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import PER_SD

# The SD between people of a parameter about which nothing else is known.
USUAL_SCALE = 0.4
# A synthetic person's fastest response is not known until all are drawn, so this stands in for it.
SIMULATED_FASTEST_S = 0.4


class Shift(NamedTuple):
    """`size` is added to a parameter where a column is at `level`, or for each SD of a score."""

    parameter: str
    column: str
    level: str
    size: float

    @property
    def fact_name(self) -> str:
        """The fact that is 1 in the trials at this level, or that holds the score."""
        return f"{self.column}[{self.level}]"

    @property
    def name(self) -> str:
        return f"{self.parameter}:{self.fact_name}"


@dataclass(frozen=True)
class Population:
    """People who follow a model, with the means, scales and shifts of a cohort's settings.

    Where the settings are silent, a built-in model takes `usual_means` and `usual_scales`, which
    describe the paper's people. A user's model never does, as its parameter of the same name may
    mean something else. It takes the centre of its prior, and `USUAL_SCALE`.
    """

    model: Model
    cohort: BanditCohort
    usual_means: Mapping[str, float] = field(default_factory=PAPERS_MEANS.copy)
    usual_scales: Mapping[str, float] = field(default_factory=PAPERS_SCALES.copy)

    @classmethod
    def of(
        cls,
        cohort: BanditCohort,
        settings: BanditAnalysisSettings,
        model: str | Model | None = None,
        own: Sequence[Model] = (),
        *,
        compared: Sequence[Model] = (),
    ) -> "Population":
        """Make the population of `model`, or else of the cohort's own, and check the settings.

        `own` are the models of a user's file. `compared` are other models that are simulated from
        the same settings, which may therefore name their parameters too.
        """
        population = cls(find_model(model or cohort.model, settings, own), cohort)
        _require_parameters(cohort, [population.model, *compared])
        if any(population.model.parameters[s.parameter].per_symbol for s in population.shifts):
            raise GazebiasError("A parameter for each symbol cannot have synthetic.bandit.shifts.")
        return population

    def with_usual(self, parameter: str, mean: float, scale: float) -> "Population":
        """Return a copy in which a built-in model's parameter has another default."""
        return replace(
            self,
            usual_means={**self.usual_means, parameter: mean},
            usual_scales={**self.usual_scales, parameter: scale},
        )

    @property
    def means(self) -> dict[str, float]:
        """The group mean of each of the model's parameters."""
        usual = self.usual_means if is_built_in(self.model) else {}
        known = {**usual, **self.cohort.given_means}
        return {name: known.get(name, prior.mean) for name, prior in self.model.parameters.items()}

    @property
    def scales(self) -> dict[str, float]:
        """The SD between people of each of the model's parameters."""
        usual = self.usual_scales if is_built_in(self.model) else {}
        known = {**usual, **self.cohort.given_scales}
        return {name: known.get(name, USUAL_SCALE) for name in self.model.parameters}

    @property
    def shifts(self) -> list[Shift]:
        """A parameter that shifts at any level of a column has a shift at all, if only of 0."""
        return [
            Shift(parameter, column, level, sizes.get(parameter, 0.0))
            for column, levels in self.cohort.shifts.items()
            for parameter in self.model.parameters
            if any(parameter in sizes for sizes in levels.values())
            for level, sizes in levels.items()
        ]

    @cached_property
    def step(self) -> Step:
        """The model's trial, in which each shift is a further parameter, multiplied by its fact."""
        shifted: dict[Expression, Value] = {}
        for shift in self.shifts:
            base = placeholder("parameter", shift.parameter)
            added = placeholder("parameter", shift.name) * fact(shift.fact_name)
            shifted[base] = shifted.get(base, base) + added
        return self.model.step.substituted(shifted)

    def draw(self, rng: np.random.Generator, people: int, symbols: int) -> dict[str, Value]:
        """Draw the parameters of `step`, each as (person, 1) or as (symbol, person, 1)."""
        drawn, scales = {}, self.scales
        for name, mean in self.means.items():
            is_per_symbol = self.model.parameters[name].per_symbol
            shape = (symbols, people, 1) if is_per_symbol else (people, 1)
            drawn[name] = rng.normal(mean, scales[name], shape)
        for shift in self.shifts:
            scale = 0 if shift.level == PER_SD else self.cohort.shift_scale
            drawn[shift.name] = rng.normal(shift.size, scale, (people, 1))
        return drawn

    def situations(self, choices: Choices, rng: np.random.Generator) -> Choices:
        """Return these trials with the facts that `step` reads. A score must be in SDs already.

        If the model reads where gaze lay during the choice, that is drawn here.
        """
        step, shape = self.step, choices.rows.shape
        # What the model itself predicts is drawn trial by trial, in place of these zeros.
        predicted = [*step.columns, *(TIME_COLUMNS if step.response.has_time else ())]
        facts = {f"column {name}": np.zeros(shape) for name in predicted}
        facts[FASTEST_S] = np.full(shape, SIMULATED_FASTEST_S)
        if set(CHOICE_DWELLS) & set(step.facts):
            facts |= zip(CHOICE_DWELLS, draw_choice_dwells(rng, shape), strict=True)
        for shift in self.shifts:
            weights = np.ones(choices.rows.shape)
            # A shift in a cell of two columns applies where both have their level.
            for column, level in levels_in(shift.column, shift.level).items():
                if column not in choices.table:
                    raise GazebiasError(
                        f"synthetic.bandit.shifts names the column {column!r}, which these "
                        "trials do not have. Use condition, group, visit, block or forced."
                    )
                values = choices.table[column].to_numpy()[choices.rows]
                if level == PER_SD:
                    weights *= values.astype(float)
                else:
                    weights[values.astype(str) != level] = 0
            facts[shift.fact_name] = weights
        return choices.with_facts(facts).with_columns(self.step.facts)


def _require_parameters(cohort: BanditCohort, models: Sequence[Model]) -> None:
    """Refuse a setting that none of these models would follow."""
    known = dict.fromkeys(name for model in models for name in model.parameters)
    sizes_by_level = [sizes for levels in cohort.shifts.values() for sizes in levels.values()]
    named = {
        "mean": list(cohort.given_means),
        "scale": list(cohort.given_scales),
        "shifts": [name for sizes in sizes_by_level for name in sizes],
    }
    model_names = " or ".join(dict.fromkeys(model.name for model in models))
    for setting, names in named.items():
        for name in names:
            if name not in known:
                raise GazebiasError(
                    f"synthetic.bandit.{setting} names {name!r}, which is not a parameter of "
                    f"{model_names}. Take it out, or choose from {', '.join(known)}."
                )
