"""A model's trial computed with NumPy, for any number of learners at once."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    evaluate,
    in_order,
    placeholder,
)
from gazebias.analysis.modelling.language.tracing import State, fact


class Learners:
    """Values are (person, replicate). For each trial: `meet`, any `compute`, then `learn`.

    `keys` has each scope's keys of all trials, as (trial, side, person). A parameter for each
    symbol is (symbol, person, replicate). `updates` come from a Step.
    """

    def __init__(
        self,
        updates: Mapping[State, Expression],
        parameters: Mapping[str, Value],
        keys: Mapping[str, NDArray[np.intp]],
        replicates: int = 1,
    ) -> None:
        self._updates = [(state, state.old, new) for state, new in updates.items()]
        self._learning = in_order(updates.values())
        self._keys, self._people = keys, np.arange(keys["symbol"].shape[-1])
        self._memory = {
            (scope, name): np.zeros((keys[scope].max() + 1, len(self._people), replicates))
            for scope, name, _ in updates
        }
        for (scope, name), memory in self._memory.items():
            if scope == "symbol" and np.ndim(parameters.get(name, 0)) == memory.ndim:
                memory[:] = parameters[name][: len(memory)]
        self._fixed = {placeholder("parameter", name): value for name, value in parameters.items()}
        evaluate([node for node in self._learning if node.kinds <= {"parameter"}], self._fixed)
        self._orders: dict[Expression, dict[Expression, None]] = {}
        self.values: dict[Expression, Value] = {}

    def meet(self, trial: int, facts: Mapping[str, Value]) -> None:
        self._trial, self.values = trial, self._fixed.copy()
        for state, old, _ in self._updates:
            self.values[old] = self._memory[state[:2]][self._place(state)]
        self._take_in(facts)

    def compute(self, result: Expression) -> Value:
        if result not in self._orders:
            self._orders[result] = in_order([result])
        evaluate(self._orders[result], self.values)
        return self.values[result]

    def learn(self, facts: Mapping[str, Value]) -> None:
        self._take_in(facts)
        evaluate(self._learning, self.values)
        for state, _, new in self._updates:
            self._memory[state[:2]][self._place(state)] = self.values[new]

    def _take_in(self, facts: Mapping[str, Value]) -> None:
        self.values |= {fact(name): value for name, value in facts.items()}

    def _place(self, state: State) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return self._keys[state.scope][self._trial, state.side], self._people
