"""The loops over one batch's trials: forwards for the outputs, backwards for their gradient."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from gazebias.analysis.modelling.compiler.program import NEXT, PREVIOUS, SCOPES, Program
from gazebias.analysis.modelling.compiler.vectors import INT64, Loop, Vectors
from gazebias.analysis.modelling.language.expression import Expression, in_order, placeholder
from gazebias.analysis.modelling.language.gradient import gradient
from gazebias.analysis.modelling.language.tracing import State

# The backward pass reads these from a tape, and works out all others again.
COSTLY = {"divide", "exp", "log", "logistic", "sqrt"}
Compute = Callable[[Sequence[Expression]], list[Any]]


class Backward:
    """One trial in reverse, given the adjoint of its first output and those of the new states."""

    def __init__(self, program: Program, adjoint: Expression) -> None:
        states = list(program.updates)
        personal = [placeholder("personal", index) for index in range(len(program.personal))]
        later = [(new, placeholder("adjoint", *state)) for state, new in program.updates.items()]
        found = gradient(
            [(program.outputs[0], adjoint), *later], [*(each.old for each in states), *personal]
        )
        self.of_states = dict(zip(states, found, strict=False))
        self.of_personal = found[len(states) :]
        forward = in_order([adjoint, *program.updates.values()])
        costly = {adjoint, *(s.old for s in states), *(n for n in forward if n.operation in COSTLY)}
        read = [*found, *(each for node in in_order(found, costly) for each in node.operands)]
        self.taped = [node for node in dict.fromkeys(read) if node in costly]


class Trials:
    """Writes the loops of one batch. `arrays` are its addresses and sizes, by name."""

    def __init__(
        self, code: Vectors, program: Program, arrays: Mapping[str, Any], personal: Sequence[Any]
    ) -> None:
        self._code, self._program, self._arrays, self._personal = code, program, arrays, personal

    def start_symbols(self, name: str, values: Sequence[Any]) -> None:
        for symbol, value in enumerate(values):
            self._code.store(value, self._state_at(("symbol", name), 1 + symbol))

    def adjoints_of_symbols(self, name: str) -> list[Any]:
        """After the backward pass, which leaves each showing's adjoint in place of its state."""
        code, rows = self._code, self._state_at(("symbol", name), 0)
        return [
            code.gather(rows, code.at(self._arrays["first_showings"], symbol))
            for symbol in range(self._program.start_rows)
        ]

    @contextmanager
    def forwards(
        self, taped: Sequence[Expression] = (), carried: Sequence[Any] = ()
    ) -> Iterator[tuple[Loop, Compute]]:
        code, updates = self._code, self._program.updates
        with code.loop(self._arrays["trial_count"], carried) as loop:
            known = {state.old: self._linked(state, loop.index, PREVIOUS) for state in updates}
            compute = self._computing(loop.index, known)
            self._store(loop.index, updates, compute)
            for index, value in enumerate(compute(taped)):
                code.store(value, code.at(self._arrays["tape"], (loop.index, len(taped)), index))
            yield loop, compute

    def backwards(self, backward: Backward) -> list[Any]:
        """Returns the adjoint of each personal value, summed over the trials."""
        code, count, taped = self._code, self._arrays["trial_count"], backward.taped
        with code.loop(count, [code.number(0)] * len(self._personal)) as loop:
            trial = code.sub(code.sub(count, INT64(1)), loop.index)
            tape = code.at(self._arrays["tape"], (trial, len(taped)))
            known = {node: code.load(code.at(tape, index)) for index, node in enumerate(taped)}
            for state in backward.of_states:
                known[placeholder("adjoint", *state)] = self._linked(state, trial, NEXT)
            sums = {placeholder("sum", index): value for index, value in enumerate(loop.carried)}
            compute = self._computing(trial, known | sums)
            self._store(trial, backward.of_states, compute)
            loop.carried = compute([a + b for a, b in zip(sums, backward.of_personal, strict=True)])
        return loop.carried

    def _computing(self, trial: Any, known: dict[Expression, Any]) -> Compute:
        code, width = self._code, self._program.features.shape[2]
        features = code.at(self._arrays["features"], (trial, width))

        def read(node: Expression) -> Any:
            kind, index = node.label
            return (
                self._personal[index] if kind == "personal" else code.load(code.at(features, index))
            )

        return lambda results: code.compute(results, known, read)

    def _linked(self, state: State, trial: Any, direction: int) -> Any:
        link = 2 * (state.side * len(SCOPES) + SCOPES.index(state.scope)) + direction
        places = self._code.at(self._arrays["links"], (trial, 4 * len(SCOPES)), link)
        return self._code.gather(self._state_at(state[:2], 0), places)

    def _store(self, trial: Any, states: Mapping[State, Expression], compute: Compute) -> None:
        code, program = self._code, self._program
        for state, value in zip(states, compute(list(states.values())), strict=True):
            first = self._state_at(state[:2], 1 + program.start_rows + state.side)
            code.store(value, code.at(first, (trial, 2 * len(program.variables))))

    def _state_at(self, variable: tuple[str, str], row: int) -> Any:
        variables = self._program.variables
        return self._code.at(
            self._arrays["states"], row * len(variables) + variables.index(variable)
        )
