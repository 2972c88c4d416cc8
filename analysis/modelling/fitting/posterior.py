"""A design's priors and its model's likelihood, joined into the density that the sampler explores.

This is where fitting meets the compiler. The log density at a position (see hierarchy.py) is the
log prior, plus the log likelihood (likelihood.py) summed over all trials. It is
offered twice: compiled, for the sampler, and in plain NumPy, for checking the compiled one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.modelling.compiler.density import Density, PositionShape
from gazebias.analysis.modelling.compiler.kernel import Workspace
from gazebias.analysis.modelling.compiler.program import Program, make_program
from gazebias.analysis.modelling.compiler.replay import Replay
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.draws import THINNED_LENGTH, Draws, evenly_spaced
from gazebias.analysis.modelling.fitting.hierarchy import Coordinates, place_group, place_person
from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    evaluate,
    in_order,
    inputs_of,
    placeholder,
)
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.analysis.modelling.language.tracing import fact

# Chains start this far from the centre at most, in each coordinate.
STARTING_RANGE = 2


class PlacedPeople(NamedTuple):
    """Everyone's numbers as (..., row, person), and the whole log prior as (...)."""

    people: Floats
    log_prior: Floats


class Posterior:
    """The log density of one design.

    A position holds a number for each of the group's coefficients and scales, and then, row by row,
    a number for each person.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.group_size = len(design.coefficients) + len(design.effects)
        learned = [argument for argument in design.step.arguments if "state" in argument.kinds]
        self._program = _program(design, [design.log_likelihood, *learned])
        self._replay = _replay(design, self._program.with_outputs(1))

    def __reduce__(self) -> tuple[type, tuple[Design]]:
        """Machine code cannot be pickled or copied, so a copy is built again from the design."""
        return Posterior, (self.design,)

    def with_facts(self, facts: Mapping[str, Floats]) -> "Posterior":
        """Return the posterior for other choices in the same trials, compiling only if it must."""
        other = Posterior(replace(self.design, choices=self.design.choices.with_facts(facts)))
        if other._program.has_code_of(self._program):
            other.density = self.density
        return other

    @cached_property
    def density(self) -> Density:
        """The compiled log density. It reads the coordinates as data, so new ones cost nothing."""
        design, entry = self.design, partial(placeholder, "constant")
        group_position = [placeholder("group", k) for k in range(self.group_size)]
        person_position = [placeholder("person", j) for j in range(design.row_count)]
        group = place_group(design, entry, group_position)
        person = place_person(design, entry, group, person_position)
        # The compiled code only ever sums over people, so each carries a share of the group's.
        log_prior = person.log_prior + group.log_prior * entry("share")
        shape = PositionShape(self.group_size, design.row_count, len(design.choices.people))
        return Density(self._program, design.named(person.rows), log_prior, shape)

    def workspace(self, coordinates: Coordinates) -> Workspace:
        """Return the memory that one thread needs to call the density in these coordinates."""

        def entry(table: str, *indices: int) -> Value:
            if table == "share":
                return 1 / len(self.design.choices.people)
            return coordinates.entry(table, *indices)

        return self.density.workspace(self._program, entry)

    def starting_point(self, coordinates: Coordinates, seed: int) -> Floats:
        """Draw a position at which a chain may start."""
        rng = np.random.default_rng(seed)
        position = rng.uniform(-STARTING_RANGE, STARTING_RANGE, self.density.size)
        position[len(self.design.coefficients) : self.group_size] += coordinates.scale_start
        return position

    def placed(self, coordinates: Coordinates, positions: Floats) -> PlacedPeople:
        """Turn positions, as (..., position), into people's numbers."""
        design = self.design
        # Both parts start with the axis that the placing steps through, and end with the people.
        of_group = np.moveaxis(positions[..., : self.group_size], -1, 0)[..., None]
        by_row = positions[..., self.group_size :].reshape(
            *positions.shape[:-1], design.row_count, -1
        )
        group = place_group(design, coordinates.entry, of_group)
        person = place_person(design, coordinates.entry, group, np.moveaxis(by_row, -2, 0))
        log_prior = group.log_prior[..., 0] + person.log_prior.sum(axis=-1)
        return PlacedPeople(np.stack(person.rows, axis=-2), log_prior)

    def draws_at(
        self, coordinates: Coordinates, positions: Floats, diverging: NDArray[np.bool_]
    ) -> Draws:
        """Turn the sampler's positions, as (chain, draw, position), into draws."""
        of_group = np.moveaxis(positions[..., : self.group_size], -1, 0)
        group = place_group(self.design, coordinates.entry, of_group)
        # Unlike stacking, reshaping also works when every group mean is fixed.
        coefficients = np.moveaxis(np.reshape(group.coefficients, (-1, *diverging.shape)), 0, -1)
        thinned = evenly_spaced(positions, THINNED_LENGTH, axis=1)
        return Draws(
            coefficients=coefficients,
            scales=np.stack(group.scales, axis=-1),
            diverging=diverging,
            people=self.placed(coordinates, thinned).people,
            thinned_coefficients=evenly_spaced(coefficients, THINNED_LENGTH, axis=1),
        )

    def log_densities(self, people: Floats) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        """Yield the log likelihood of each trial, for draws of (draw, row, person).

        They come for a few people at a time: which people, and (draw, trial, person).
        """
        for part, outputs in self._replay(people):
            yield part, outputs[:, :, 0]

    def log_likelihood(self, people: Floats) -> Floats:
        """Return the compiled log likelihood as (draw,), for draws of (draw, row, person)."""
        total = np.zeros(len(people))
        for part, by_trial in self.log_densities(people):
            is_counted = self.design.is_counted[: by_trial.shape[1], part]
            total += by_trial.sum(axis=(1, 2), dtype=float, where=is_counted)
        return total

    def plain_log_likelihood(self, people: Floats) -> Floats:
        """Return the same from the NumPy run, which uses no compiled code and double precision."""
        design = self.design
        # The density is worked out once for all trials, which is far quicker than in each.
        arguments = {
            argument: np.empty((*design.is_counted.shape, len(people)))
            for argument in design.step.arguments
        }
        with np.errstate(all="ignore"):
            for trial, learners in enumerate(plain_run(design, people)):
                for argument, values in arguments.items():
                    values[trial] = learners.compute(argument)
            known = {fact(name): values[..., None] for name, values in design.choices.facts.items()}
            known |= arguments
            evaluate(in_order([design.log_likelihood], given=known), known)
        return known[design.log_likelihood][design.is_counted].sum(axis=0)


def plain_run(design: Design, people: Floats) -> Iterator[Learners]:
    """Step NumPy learners through the recorded trials, for draws of (draw, row, person).

    They are yielded in each trial before they learn from it. Their values are (person, draw).
    """
    step, choices = design.step, design.choices
    parameters = design.named(np.moveaxis(people, 0, -1))
    learners = Learners(step.needed_updates, parameters, choices.keys, len(people))
    read = [*step.facts, *(node.name for node in inputs_of([design.log_likelihood], "fact"))]
    facts = {name: choices.facts[name][..., None] for name in read}
    for trial in range(len(choices.rows)):
        learners.meet(trial, {name: values[trial] for name, values in facts.items()})
        yield learners
        learners.learn({})


def replay(design: Design, outputs: Sequence[Expression]) -> Replay:
    """Compile what computes these expressions of the design's step in every trial."""
    return _replay(design, _program(design, outputs))


def _program(design: Design, outputs: Sequence[Expression]) -> Program:
    return make_program(design.step, outputs, design.choices, design.symbols_with_parameters)


def _replay(design: Design, program: Program) -> Replay:
    rows = [placeholder("constant", row) for row in range(design.row_count)]
    return Replay(program, design.named(rows))
