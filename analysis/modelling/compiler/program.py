"""Sort a trial's expressions by how often they change, and lay the data out for compiled code.

Most of a model's arithmetic need not be done in every trial of every call:

- What depends only on the data is worked out here, once, in NumPy. It becomes a *feature*.
- What depends only on a person's parameters is *personal*, and is worked out before the trials.
- Only the rest, which mixes the two or reads state, is left for the loop over trials.

State is kept in a *state table*, with one row for each showing of a symbol (each trial and side).
A row holds the state as that showing left it. To recall a symbol, compiled code follows a *link* to
the row of its previous showing, so the cost does not grow with the number of symbols. The rows are:

    row 0                           zeros, which a first showing links to
    the next `start_rows`           each symbol's own parameters, if the model has such
    then 2 * trial + side           the showings

Each row has a vector for each variable, and each vector a lane for each person in the batch.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.modelling.compiler.batches import in_batches, lanes_for
from gazebias.analysis.modelling.language.expression import (
    Expression,
    Value,
    evaluate,
    in_order,
    inputs_of,
    placeholder,
    substitute,
)
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.analysis.modelling.language.tracing import State, Step, Variable, fact

if TYPE_CHECKING:
    from gazebias.analysis.bandit.choices import Choices

SCOPES = ("symbol", "pair", "person")
# The two directions of a link. The gradient travels back along the link to the next showing.
PREVIOUS, NEXT = range(2)


@dataclass(frozen=True, eq=False)
class Program:
    """What compiled code is to compute in each trial, and the data that it needs.

    Attributes:
        outputs: The wanted results. Their inputs are state, ("personal", i) and ("feature", i).
        updates: Each state's new value, from the same inputs.
        personal: What each ("personal", i) stands for, as an expression of the parameters.
        variables: The columns of the state table.
        start_rows: How many symbols have parameters of their own.
        trial_counts: (batch,). The most trials that anyone in the batch has.
        features: (batch, trial, feature, lane).
        links: (batch, trial, side, scope, direction, lane). Places in the state table, counted in
            numbers from the start of a variable's column.
        first_showings: (batch, symbol, lane). The place of each symbol's first showing.
    """

    outputs: list[Expression]
    updates: dict[State, Expression]
    personal: list[Expression]
    variables: list[Variable]
    start_rows: int
    trial_counts: NDArray[np.int64]
    features: NDArray[np.float32]
    links: NDArray[np.uint32]
    first_showings: NDArray[np.uint32]

    @property
    def lanes(self) -> int:
        return self.features.shape[-1]

    @property
    def feature_count(self) -> int:
        return self.features.shape[-2]

    def has_code_of(self, other: "Program") -> bool:
        """Say whether the two differ only in their data, so that one function serves both."""
        return self._code_identity() == other._code_identity()

    def _code_identity(self) -> tuple:
        # Expressions are compared by `id`, since `==` would make a new expression.
        expressions = [*self.outputs, *self.updates.values(), *self.personal]
        return [id(node) for node in expressions], list(self.updates), self.features.shape

    def with_outputs(self, count: int) -> "Program":
        """Return the program for only the first few outputs."""
        return replace(self, outputs=self.outputs[:count])


class Links(NamedTuple):
    """Rows of the state table: (trial, side, scope, direction, person) and (symbol, person)."""

    between_showings: NDArray[np.intp]
    first_showings: NDArray[np.intp]


def make_program(
    step: Step, outputs: Sequence[Expression], choices: "Choices", start_rows: int
) -> Program:
    """Return a program that computes these expressions of the step in each of these trials."""
    # A fact that never changes, such as `seen` under complete feedback, simplifies away.
    constant_facts = {
        fact(name): values.flat[0]
        for name, values in choices.facts.items()
        if (values == values.flat[0]).all()
    }
    step, outputs = step.substituted(constant_facts), substitute(outputs, constant_facts)
    updates = step.updates_for(outputs)

    # `data` has every input that is known beforehand, as (trial, person).
    data: dict[Expression, Value] = {fact(name): values for name, values in choices.facts.items()}
    data |= _histories(_known_from_data(updates), choices)
    updates = {state: new for state, new in updates.items() if state.old not in data}

    results = [*outputs, *updates.values()]
    is_data: dict[Expression, bool] = {}
    for node in in_order(results):
        if node.operation == "input":
            is_data[node] = node in data
        else:
            is_data[node] = all(is_data[operand] for operand in node.operands)
    features = _largest_parts(results, lambda node: is_data[node])
    personal = _largest_parts(results, lambda node: node.kinds <= {"parameter"})
    results = substitute(
        results,
        {node: placeholder("feature", index) for index, node in enumerate(features)}
        | {node: placeholder("personal", index) for index, node in enumerate(personal)},
    )

    trials, people = choices.rows.shape
    lanes = lanes_for(people)
    feature_values = np.zeros((trials, len(features), people))
    with np.errstate(all="ignore"):
        evaluate(in_order(features), data)
        for index, node in enumerate(features):
            feature_values[:, index] = data[node]
        batched_features = in_batches(feature_values, lanes)

    variables = list(dict.fromkeys(state.variable for state in updates))
    links = _links(choices, start_rows)

    def as_places(rows: NDArray[np.intp]) -> NDArray[np.uint32]:
        row_starts = in_batches(rows, lanes, np.intp) * len(variables) * lanes
        return (row_starts + np.arange(lanes)).astype(np.uint32)

    return Program(
        outputs=results[: len(outputs)],
        updates=dict(zip(updates, results[len(outputs) :], strict=True)),
        personal=personal,
        variables=variables,
        start_rows=start_rows,
        trial_counts=in_batches(choices.present.sum(axis=0), lanes, np.int64).max(axis=-1),
        features=batched_features,
        links=as_places(links.between_showings),
        first_showings=as_places(links.first_showings),
    )


def _largest_parts(
    results: Sequence[Expression], qualifies: Callable[[Expression], bool]
) -> list[Expression]:
    """Return the nodes that qualify, and are a result or are used by a node that does not.

    Constants are left where they are.
    """
    candidates = list(results)
    for node in in_order(results):
        if not qualifies(node):
            candidates += node.operands
    return [node for node in dict.fromkeys(candidates) if node.kinds and qualifies(node)]


def _known_from_data(updates: Mapping[State, Expression]) -> dict[State, Expression]:
    """Return the updates of states that no parameter reaches, such as a count of showings.

    A parameter reaches a state directly, or through a state that it has reached. A state that never
    changes counts as reached, since that is how a parameter for each symbol is kept.
    """
    known = dict(updates)
    while True:
        variables = {state.variable for state in known}
        reached = {
            state.variable
            for state, new in known.items()
            if new is state.old
            or "parameter" in new.kinds
            or any(State.of(old).variable not in variables for old in inputs_of([new], "state"))
        }
        if not reached:
            return known
        known = {state: new for state, new in known.items() if state.variable not in reached}


def _histories(updates: Mapping[State, Expression], choices: "Choices") -> dict[Expression, Value]:
    """Return what each of these states held before each trial, as (trial, person)."""
    if not updates:
        return {}
    learners = Learners(updates, {}, choices.keys)
    histories = {state.old: np.empty(choices.rows.shape) for state in updates}
    needed = [node.name for node in inputs_of(updates.values(), "fact")]
    for trial in range(len(choices.rows)):
        learners.meet(trial, {name: choices.facts[name][trial, :, None] for name in needed})
        for old, history in histories.items():
            history[trial] = learners.values[old][:, 0]
        learners.learn({})
    return histories


def _links(choices: "Choices", start_rows: int) -> Links:
    """Link each showing to the previous and the next one with the same key, or else to row 0."""
    trials, people = choices.rows.shape
    links = np.zeros((2 * trials, len(SCOPES), 2, people), np.intp)
    first_showings = np.zeros((start_rows, people), np.intp)
    first_row, everyone = 1 + start_rows, np.arange(people)
    is_present = choices.present.repeat(2, axis=0)
    for index, scope in enumerate(SCOPES):
        # Sorting a person's showings by key puts each one right after its previous showing.
        keys = choices.keys[scope].reshape(2 * trials, people)
        order = keys.argsort(axis=0, kind="stable")
        earlier, later = order[:-1], order[1:]
        same_key = keys[earlier, everyone] == keys[later, everyone]
        links[later, index, PREVIOUS, everyone] = np.where(same_key, first_row + earlier, 0)
        # Padding hands no gradient back, and may lie beyond the end of its batch's loop.
        hands_back = same_key & is_present[later, everyone]
        links[earlier, index, NEXT, everyone] = np.where(hands_back, first_row + later, 0)
        if scope == "symbol" and start_rows:
            showing, person = np.nonzero(links[:, index, PREVIOUS] == 0)
            symbol = keys[showing, person]
            links[showing, index, PREVIOUS, person] = 1 + symbol
            first_showings[symbol, person] = first_row + showing
    return Links(links.reshape(trials, 2, len(SCOPES), 2, people), first_showings)
