"""Write the loops over one batch's trials: forwards for the outputs, backwards for the gradient.

The forward loop recalls each state from the state table (see program.py), computes the trial, and
stores the new state. The backward loop does the same in reverse with *adjoints*, the derivatives of
the log density by each value. It overwrites each row of the table with the adjoint of the state
that this showing recalled, where the showing before will look for it.

The backward loop needs values from the forward one. Those that are costly to compute again are
saved on a *tape*, with a row for each trial. Nothing here computes: it all writes instructions.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from llvmlite import ir

from gazebias.analysis.modelling.compiler.program import NEXT, PREVIOUS, SCOPES, Program
from gazebias.analysis.modelling.compiler.vectors import INT64, Loop, Vectors
from gazebias.analysis.modelling.language.expression import Expression, in_order, placeholder
from gazebias.analysis.modelling.language.gradient import gradient
from gazebias.analysis.modelling.language.tracing import State, Variable

COSTLY = {"divide", "exp", "log", "logistic", "sqrt"}
# A trial has a link for each side, scope and direction.
LINKS_PER_TRIAL = 2 * len(SCOPES) * 2
# It writes the instructions for some expressions, and returns where their values will be.
Compute = Callable[[Sequence[Expression]], list[ir.Value]]


class BatchRecord(NamedTuple):
    """What compiled code is told about a batch: two counts, and then the addresses of arrays.

    `people` counts those in this batch and in all later ones. `constants` has a vector for each
    input that stays the same throughout a call. `states` is the state table. The other arrays are
    the batch's part of the `Program`'s.
    """

    people: ir.Value
    trial_count: ir.Value
    features: ir.Value
    links: ir.Value
    first_showings: ir.Value
    constants: ir.Value
    states: ir.Value
    tape: ir.Value


class Backward:
    """The expressions of one trial in reverse, given the log likelihood's `slopes`.

    Those are its derivatives by each of the trial's expressions that it reads.
    `of_states` are the adjoints of the states that the trial recalled, and `of_personal` is its
    part of each personal value's adjoint. They read ("adjoint", state) for each new state, and the
    values that are `taped`.
    """

    def __init__(self, program: Program, slopes: Mapping[Expression, Expression]) -> None:
        recalled = [state.old for state in program.updates]
        personal = [placeholder("personal", index) for index in range(len(program.personal))]
        weighted = list(slopes.items())
        weighted += [
            (new, placeholder("adjoint", *state)) for state, new in program.updates.items()
        ]
        adjoints = gradient(weighted, [*recalled, *personal])
        self.of_states = dict(zip(program.updates, adjoints[: len(recalled)], strict=True))
        self.of_personal = adjoints[len(recalled) :]

        # Recalled states must be taped too, as the backward loop overwrites the state table.
        forward = in_order([*slopes.values(), *program.updates.values()])
        costly = [node for node in forward if node.operation in COSTLY]
        worth_taping = {*slopes.values(), *recalled, *costly}
        read = list(adjoints)
        for node in in_order(adjoints, given=worth_taping):
            read += node.operands
        self.taped = [node for node in dict.fromkeys(read) if node in worth_taping]


class TrialLoops:
    """Writes the loops of one batch. `personal` holds the values that the program calls so."""

    def __init__(
        self, code: Vectors, program: Program, batch: BatchRecord, personal: Sequence[ir.Value]
    ) -> None:
        self._code, self._program, self._batch, self._personal = code, program, batch, personal

    def start_symbols(self, name: str, values: Sequence[ir.Value]) -> None:
        """Put each symbol's own parameter in the row that its first showing links to."""
        for symbol, value in enumerate(values):
            self._code.store(value, self._state_at(Variable("symbol", name), 1 + symbol))

    def adjoints_of_symbols(self, name: str) -> list[ir.Value]:
        """Fetch those parameters' adjoints, which the backward loop leaves at first showings."""
        code, column = self._code, self._state_at(Variable("symbol", name), 0)
        return [
            code.gather(column, code.at(self._batch.first_showings, symbol))
            for symbol in range(self._program.start_rows)
        ]

    @contextmanager
    def forwards(
        self, taped: Sequence[Expression] = (), carried: Sequence[ir.Value] = ()
    ) -> Iterator[tuple[Loop, Compute]]:
        """Write the forward loop. The `with` block adds to its body, and may carry sums along."""
        code, updates = self._code, self._program.updates
        with code.loop(self._batch.trial_count, carried) as loop:
            known = {state.old: self._linked(state, loop.index, PREVIOUS) for state in updates}
            compute = self._computing(loop.index, known)
            self._store(loop.index, updates, compute)
            for index, value in enumerate(compute(taped)):
                code.store(value, code.at(self._batch.tape, (loop.index, len(taped)), index))
            yield loop, compute

    def backwards(self, backward: Backward) -> list[ir.Value]:
        """Write the backward loop, and return each personal value's adjoint over all trials."""
        code, count, taped = self._code, self._batch.trial_count, backward.taped
        with code.loop(count, [code.number(0)] * len(self._personal)) as loop:
            trial = code.sub(code.sub(count, INT64(1)), loop.index)
            tape = code.at(self._batch.tape, (trial, len(taped)))
            known = {node: code.load(code.at(tape, index)) for index, node in enumerate(taped)}
            for state in backward.of_states:
                known[placeholder("adjoint", *state)] = self._linked(state, trial, NEXT)
            sums = {placeholder("sum", index): value for index, value in enumerate(loop.carried)}
            compute = self._computing(trial, known | sums)
            self._store(trial, backward.of_states, compute)
            pairs = zip(sums, backward.of_personal, strict=True)
            loop.carried = compute([so_far + of_trial for so_far, of_trial in pairs])
        return loop.carried

    def _computing(self, trial: ir.Value, known: dict[Expression, ir.Value]) -> Compute:
        code = self._code
        features = code.at(self._batch.features, (trial, self._program.feature_count))

        def read(node: Expression) -> ir.Value:
            if node.kind == "personal":
                return self._personal[node.name]
            return code.load(code.at(features, node.name))

        return lambda results: code.compute(results, known, read)

    def _linked(self, state: State, trial: ir.Value, direction: int) -> ir.Value:
        """Fetch a state's variable from the row of the previous or the next showing."""
        link = 2 * (state.side * len(SCOPES) + SCOPES.index(state.scope)) + direction
        places = self._code.at(self._batch.links, (trial, LINKS_PER_TRIAL), link)
        return self._code.gather(self._state_at(state.variable, 0), places)

    def _store(self, trial: ir.Value, states: Mapping[State, Expression], compute: Compute) -> None:
        """Compute a value for each state, and put it in the row of this trial's showing."""
        code, program = self._code, self._program
        for state, value in zip(states, compute(list(states.values())), strict=True):
            in_first_trial = self._state_at(state.variable, 1 + program.start_rows + state.side)
            code.store(value, code.at(in_first_trial, (trial, 2 * len(program.variables))))

    def _state_at(self, variable: Variable, row: int) -> ir.Value:
        variables = self._program.variables
        return self._code.at(self._batch.states, row * len(variables) + variables.index(variable))
