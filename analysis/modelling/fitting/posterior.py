"""A design's priors and its model's likelihood, joined and compiled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.modelling.compiler.density import Density
from gazebias.analysis.modelling.compiler.program import Program, make_program
from gazebias.analysis.modelling.compiler.replay import Replay
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.draws import THINNED_LENGTH, Draws, evenly_spaced
from gazebias.analysis.modelling.fitting.hierarchy import place_group, place_person
from gazebias.analysis.modelling.language.expression import Expression, Value, placeholder
from gazebias.analysis.modelling.language.tracing import fact

# The numbers that hierarchy.py reads, by name. Those that differ between people end with them.
Tables = dict[str, Floats]


class Posterior:
    """A position has the group's coefficients and scales, then each row of everyone's numbers."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.group_size = len(design.coefficients) + len(design.effects)
        logit_of_choice = (2 * fact("left_chosen") - 1) * design.step.logit
        self._program = _program(design, [logit_of_choice, fact("predicted")])
        self._replay = _replay(design, self._program.with_outputs(1))

    def with_facts(self, facts: Mapping[str, Floats]) -> "Posterior":
        """For other choices in the same trials. It keeps the compiled density if it can."""
        other = Posterior(replace(self.design, choices=self.design.choices.with_facts(facts)))
        if other._program.has_code_of(self._program):
            other.density = self.density
        return other

    @cached_property
    def density(self) -> Density:
        design, table = self.design, partial(placeholder, "constant")
        group = place_group(
            design, table, [placeholder("group", k) for k in range(self.group_size)]
        )
        position = [placeholder("person", j) for j in range(design.row_count)]
        values, log_prior = place_person(design, table, group, position)
        log_prior += group.log_prior * table("share")
        sizes = self.group_size, design.row_count, len(design.choices.people)
        return Density(self._program, design.named(values), log_prior, sizes)

    def workspace(self, tables: Tables) -> tuple[NDArray, ...]:
        """What one thread needs to call the density."""
        entries = tables | {"share": np.array(1 / len(self.design.choices.people))}
        return self.density.workspace(self._program, lambda name, *indices: entries[name][indices])

    def starting_point(self, tables: Tables, seed: int) -> Floats:
        position = np.random.default_rng(seed).uniform(-2, 2, self.density.size)
        position[len(self.design.coefficients) : self.group_size] += tables["scale_start"]
        return position

    def draws_at(self, tables: Tables, positions: Floats, diverging: NDArray[np.bool_]) -> Draws:
        """From (chain, draw, position)."""

        def table(name: str, *indices: int) -> Value:
            return tables[name][indices]

        design, first = self.design, np.moveaxis(positions[..., : self.group_size], -1, 0)
        group = place_group(design, table, first)
        few = place_group(design, table, evenly_spaced(first, THINNED_LENGTH, 2)[..., None])
        rest = evenly_spaced(positions, THINNED_LENGTH, 1)[..., self.group_size :]
        rest = np.moveaxis(rest.reshape(*rest.shape[:2], design.row_count, -1), 2, 0)
        people, _ = place_person(design, table, few, rest)
        coefficients = np.moveaxis(np.reshape(group.coefficients, (-1, *diverging.shape)), 0, -1)
        thinned = np.stack(people, 2), evenly_spaced(coefficients, THINNED_LENGTH, 1)
        return Draws(coefficients, np.stack(group.scales, -1), diverging, *thinned)

    def choice_logits(self, draws: Floats) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        """Of the choices made, as (draw, trial, person), for a few people at a time."""
        return ((part, outputs[:, :, 0]) for part, outputs in self._replay(draws))


def replay(design: Design, outputs: Sequence[Expression]) -> Replay:
    """What computes these expressions of the design's step, for draws of (draw, row, person)."""
    return _replay(design, _program(design, outputs))


def _program(design: Design, outputs: Sequence[Expression]) -> Program:
    return make_program(design.step, outputs, design.choices, design.start_rows)


def _replay(design: Design, program: Program) -> Replay:
    return Replay(
        program, design.named([placeholder("constant", j) for j in range(design.row_count)])
    )
