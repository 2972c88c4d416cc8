"""Synthetic people's true parameters, and how those shift with the design."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gazebias.analysis.bandit.choices import Choices
from gazebias.analysis.bandit.models import find_model, require_known
from gazebias.analysis.modelling.language.expression import Value, placeholder
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.modelling.language.tracing import Step, fact
from gazebias.sessions.bandit.analysis_settings import PER_SD, BanditAnalysisSettings, BanditCohort
from gazebias.sessions.errors import GazebiasError

USUAL_SCALE = 0.4


@dataclass(frozen=True)
class Population:
    """People who follow a model, with the means, scales and shifts of a cohort's settings."""

    model: Model
    cohort: BanditCohort

    @classmethod
    def of(
        cls,
        cohort: BanditCohort,
        settings: BanditAnalysisSettings,
        model: str | Model | None = None,
        own: Sequence[Model] = (),
    ) -> "Population":
        """By default with the cohort's own model. `own` are the models of a user's file."""
        found = find_model(model or cohort.model, settings, own)
        population = cls(found, cohort)
        shifted = [
            name for levels in cohort.shifts.values() for own in levels.values() for name in own
        ]
        require_known([*cohort.mean, *cohort.scale, *shifted], "synthetic.bandit", [found, *own])
        if any(found.parameters[name].per_symbol for name, *_ in population.shifts):
            raise GazebiasError("A parameter for each symbol cannot have synthetic.bandit.shifts.")
        return population

    @property
    def means(self) -> dict[str, float]:
        return {n: self.cohort.mean.get(n, each.mean) for n, each in self.model.parameters.items()}

    @property
    def shifts(self) -> Iterator[tuple[str, str, str, float]]:
        """Parameter, column, level and what is added. The model's own parameters only."""
        for column, levels in self.cohort.shifts.items():
            for name in self.model.parameters:
                if any(name in each for each in levels.values()):
                    yield from (
                        (name, column, level, own.get(name, 0.0)) for level, own in levels.items()
                    )

    @cached_property
    def step(self) -> Step:
        """The model's, in which each shift is a parameter that counts where its fact is 1."""
        shifted: dict[Any, Value] = {}
        for name, column, level, _ in self.shifts:
            base, shift = placeholder("parameter", name), f"{name}:{column}[{level}]"
            shifted[base] = shifted.get(base, base) + placeholder("parameter", shift) * fact(
                f"{column}[{level}]"
            )
        return self.model.step.substituted(shifted)

    def draw(self, rng: np.random.Generator, people: int, symbols: int) -> dict[str, Value]:
        """The parameters of `step`, as Learners take them."""
        drawn = {
            name: rng.normal(
                mean,
                self.cohort.scale.get(name, USUAL_SCALE),
                (*[symbols] * self.model.parameters[name].per_symbol, people, 1),
            )
            for name, mean in self.means.items()
        }
        for name, column, level, shift in self.shifts:
            scale = 0 if level == PER_SD else self.cohort.shift_scale
            drawn[f"{name}:{column}[{level}]"] = rng.normal(shift, scale, (people, 1))
        return drawn

    def situations(self, choices: Choices) -> Choices:
        """These trials with the facts that `step` reads. A score is in SDs already."""
        facts = {}
        for _, column, level, _ in self.shifts:
            if column not in choices.table:
                raise GazebiasError(
                    f"synthetic.bandit.shifts names the column {column!r}, which these trials do "
                    "not have. Use condition, group, visit, block or forced."
                )
            values = choices.table[column].to_numpy()[choices.rows]
            counts = values if level == PER_SD else values.astype(str) == level
            facts[f"{column}[{level}]"] = counts.astype(float)
        return choices.with_facts(facts).with_columns(self.step.facts)
