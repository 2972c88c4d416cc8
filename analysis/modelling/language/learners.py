"""Run a model's trial in NumPy, in double precision, for any number of learners at once.

A learner is one person with one set of parameters. A person may have several, the "replicates",
such as one for each of several posterior draws. Simulations are made this way, and the compiled
code is checked against it.
"""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.modelling.language.distributions import Distribution
from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    evaluate,
    in_order,
    placeholder,
)
from gazebias.analysis.modelling.language.tracing import State, Step, Variable, fact
from gazebias.sessions.errors import GazebiasError

Predicted = TypeVar("Predicted", bound=Distribution)
LIMITS_REMEDY = (
    "A parameter can be any real number, so pass it through exp or logistic where it has limits, "
    "and add a small number to whatever can be 0."
)


def cause_of_failure(node: Expression) -> str:
    """Say what an operation did if its result is not finite, in words that follow "this"."""
    causes = {
        "log": "takes the log of a number that is not above 0",
        "sqrt": "takes the square root of a number that is not above 0",
        "divide": "divides by 0",
    }
    return causes.get(node.operation, "grows without limit")


class Learners:
    """The state of many learners. For each trial in turn call `meet`, any `compute`, and `learn`.

    Parameters, facts and results are arrays of (person, replicate), or broadcast to that. A
    parameter for each symbol is (symbol, person, replicate). `updates` come from a `Step`. `keys`
    says, for each scope, which of a person's symbols, pairs or visits each trial draws on, as
    (trial, side, person).
    """

    def __init__(
        self,
        updates: Mapping[State, Expression],
        parameters: Mapping[str, Value],
        keys: Mapping[str, NDArray[np.intp]],
        replicates: int = 1,
    ) -> None:
        self._updates = updates
        self._old = {state: state.old for state in updates}
        self._learning = in_order(updates.values())
        self._keys, self._people = keys, np.arange(keys["symbol"].shape[-1])

        # Each variable is remembered as (key, person, replicate).
        memories: dict[Variable, NDArray[np.float64]] = {}
        for variable in {state.variable for state in updates}:
            key_count = keys[variable.scope].max() + 1
            memory = memories[variable] = np.zeros((key_count, len(self._people), replicates))
            start = parameters.get(variable.name, 0)
            if variable.scope == "symbol" and np.ndim(start) == memory.ndim:
                memory[:] = start[:key_count]
        self._memory = {state: memories[state.variable] for state in updates}

        # What depends only on the parameters is the same in every trial.
        self._fixed = {placeholder("parameter", name): value for name, value in parameters.items()}
        with np.errstate(all="ignore"):
            personal = [node for node in self._learning if node.kinds <= {"parameter"}]
            evaluate(personal, self._fixed)
        self._orders: dict[Expression, dict[Expression, None]] = {}
        self.values: dict[Expression, Value] = {}

    def meet(self, trial: int, facts: Mapping[str, Value]) -> None:
        """Start a trial, counted from 0: recall the state of its symbols, and take its facts."""
        self._trial, self.values = trial, self._fixed.copy()
        for state, old in self._old.items():
            self.values[old] = self._memory[state][self._place(state)]
        self.take_in(facts)

    def compute(self, result: Expression) -> Value:
        """Return an expression's value in this trial."""
        if result not in self._orders:
            self._orders[result] = in_order([result])
        evaluate(self._orders[result], self.values)
        return self.values[result]

    def prediction(self, step: Step, distribution: Predicted, matters: Value = True) -> Predicted:
        """Return one of the step's distributions with this trial's numbers, ready to draw from.

        A logit that is not a number would pass for a choice of right. So an argument that is not a
        number, or is outside its limits, raises wherever `matters` is true.
        """
        with np.errstate(all="ignore"):
            predicted = distribution.mapped(self.compute)
        for name, argument in distribution.arguments().items():
            value = self.values[argument]
            # An infinite logit is a certain choice, but nothing else can be drawn from infinity.
            has_failed = (np.isnan(value) if name == "logit" else ~np.isfinite(value)) & matters
            if np.any(has_failed):
                raise self._not_a_number(step, name, argument, has_failed)
        for requirement in predicted.requirements():
            if not np.all(requirement.holds):
                raise GazebiasError(
                    f"{step.locate()}Nothing can be simulated in trial {self._trial + 1}, as its "
                    f"distribution needs {requirement.words}. {LIMITS_REMEDY}"
                )
        return predicted

    def _not_a_number(
        self, step: Step, name: str, argument: Expression, has_failed: Value
    ) -> GazebiasError:
        """Return the error for an argument, naming the first expression in it that failed."""
        origin = next(
            node
            for node in self._orders[argument]
            if np.any(has_failed & ~np.isfinite(self.values[node]))
        )
        if origin.kinds == {"state"} and origin.operation == "input":
            state = State.of(origin)
            origin, cause = step.updates[state], f"left no finite {state.name} in an earlier trial"
        else:
            cause = cause_of_failure(origin)
        return GazebiasError(
            f"{step.locate(origin)}No choice can be simulated in trial {self._trial + 1}, as its "
            f"{name} is not a number: this {cause}. {LIMITS_REMEDY}"
        )

    def learn(self, facts: Mapping[str, Value]) -> None:
        """End the trial: take the facts that came after the choice, and store the new state."""
        self.take_in(facts)
        # A state that is not finite is reported when a choice depends on it.
        with np.errstate(all="ignore"):
            evaluate(self._learning, self.values)
        for state, new in self._updates.items():
            self._memory[state][self._place(state)] = self.values[new]

    def take_in(self, facts: Mapping[str, Value]) -> None:
        """Take facts that have become known during this trial."""
        self.values |= {fact(name): value for name, value in facts.items()}

    def _place(self, state: State) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the index into a memory that picks each person's key of this trial."""
        return self._keys[state.scope][self._trial, state.side], self._people
