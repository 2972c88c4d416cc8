"""A trial's expressions sorted by how often they change, and its data laid out in lanes.

What depends only on the data is worked out here, once, and becomes a `feature`. What depends only
on the parameters is `personal`, and is worked out before the loop over trials.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Choices
from gazebias.analysis.modelling.compiler.batches import in_batches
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
from gazebias.analysis.modelling.language.tracing import State, Step, fact

MOST_LANES = 16
SCOPES = ("symbol", "pair", "person")
PREVIOUS, NEXT = range(2)


@dataclass(frozen=True, eq=False)
class Program:
    """`outputs` and `updates` read only state, ("personal", i) and ("feature", i).

    The kernels keep state in a table with a row of zeros, a row for each of `start_rows` symbols
    that holds the parameters for each symbol, and then a row for each trial and side. A row has a
    vector for each of `variables`. Arrays start with an axis of batches, and end with the lanes:
    `features` is (trial, feature); `links` is (trial, side, scope, direction), and gives the place
    in that table of the previous or next showing; `first_showings` is (symbol).
    """

    outputs: list[Expression]
    updates: dict[State, Expression]
    personal: list[Expression]
    variables: list[tuple[str, str]]
    start_rows: int
    trial_counts: NDArray[np.int64]
    features: NDArray[np.float32]
    links: NDArray[np.uint32]
    first_showings: NDArray[np.uint32]

    @property
    def lanes(self) -> int:
        return self.features.shape[-1]

    def has_code_of(self, other: "Program") -> bool:
        """Whether it differs only in its data."""
        own, others = (
            (
                [*map(id, (*each.outputs, *each.updates.values(), *each.personal))],
                [*each.updates],
                each.features.shape,
            )
            for each in (self, other)
        )
        return own == others

    def with_outputs(self, count: int) -> "Program":
        return replace(self, outputs=self.outputs[:count])


def make_program(
    step: Step, outputs: Sequence[Expression], choices: Choices, start_rows: int
) -> Program:
    """One that computes these expressions of the step in each of these trials."""
    fixed = {fact(n): v.flat[0] for n, v in choices.facts.items() if (v == v.flat[0]).all()}
    step, outputs = step.substituted(fixed), substitute(outputs, fixed)
    updates = step.updates_for(outputs)
    data = {fact(name): values for name, values in choices.facts.items()}
    data |= _histories(_known_from_data(updates), choices)
    updates = {state: new for state, new in updates.items() if state.old not in data}

    nodes = in_order([*outputs, *updates.values()])
    is_data: dict[Expression, bool] = {}
    for node in nodes:
        is_data[node] = all(map(is_data.get, node.operands)) and (
            node.operation != "input" or node in data
        )
    results = [*outputs, *updates.values()]
    features = _largest_parts(results, lambda node: is_data[node])
    personal = _largest_parts(results, lambda node: node.kinds <= {"parameter"})
    results = substitute(
        results,
        {node: placeholder("feature", index) for index, node in enumerate(features)}
        | {node: placeholder("personal", index) for index, node in enumerate(personal)},
    )
    with np.errstate(all="ignore"):
        evaluate(in_order(features), data)

    lanes = min(MOST_LANES, 2 ** math.ceil(math.log2(len(choices.people))))
    variables = list(dict.fromkeys(state[:2] for state in updates))
    links, first_showings = _links(choices, start_rows)
    row_length, lane = len(variables) * lanes, np.arange(lanes)
    values = np.zeros((len(choices.rows), len(features), len(choices.people)))
    for index, node in enumerate(features):
        values[:, index] = data[node]
    return Program(
        outputs=results[: len(outputs)],
        updates=dict(zip(updates, results[len(outputs) :], strict=True)),
        personal=personal,
        variables=variables,
        start_rows=start_rows,
        trial_counts=in_batches(choices.present.sum(axis=0), lanes, np.int64).max(axis=-1),
        features=in_batches(values, lanes),
        links=(in_batches(links, lanes, np.intp) * row_length + lane).astype(np.uint32),
        first_showings=(in_batches(first_showings, lanes, np.intp) * row_length + lane).astype(
            np.uint32
        ),
    )


def _largest_parts(
    results: Sequence[Expression], qualifies: Callable[[Expression], bool]
) -> list[Expression]:
    """The parts that qualify and are used by something that does not, other than constants."""
    used = [each for node in in_order(results) if not qualifies(node) for each in node.operands]
    return [node for node in dict.fromkeys([*results, *used]) if node.kinds and qualifies(node)]


def _known_from_data(updates: Mapping[State, Expression]) -> dict[State, Expression]:
    """States that no parameter reaches, such as a choice trace with a fixed rate.

    One that is never changed is a parameter for each symbol.
    """
    known = dict(updates)
    while True:
        names = {state[:2] for state in known}
        reached = {
            state[:2]
            for state, new in known.items()
            if new is state.old
            or "parameter" in new.kinds
            or any(old.label[1:3] not in names for old in inputs_of([new], "state"))
        }
        if not reached:
            return known
        known = {state: new for state, new in known.items() if state[:2] not in reached}


def _histories(updates: Mapping[State, Expression], choices: Choices) -> dict[Expression, Value]:
    """What each of these states held before each trial."""
    learners = Learners(updates, {}, choices.keys)
    histories = {state.old: np.empty(choices.rows.shape) for state in updates}
    needed = [node.label[1] for node in inputs_of(updates.values(), "fact")]
    with np.errstate(all="ignore"):
        for trial in range(len(choices.rows) if updates else 0):
            learners.meet(trial, {name: choices.facts[name][trial, :, None] for name in needed})
            for old, history in histories.items():
                history[trial] = learners.values[old][:, 0]
            learners.learn({})
    return histories


def _links(choices: Choices, start_rows: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """As rows of the table of state, and with all people in place of batches and lanes."""
    trials, people = choices.rows.shape
    links = np.zeros((2 * trials, len(SCOPES), 2, people), np.intp)
    first_showings = np.zeros((start_rows, people), np.intp)
    first_row, everyone = 1 + start_rows, np.arange(people)
    for scope, name in enumerate(SCOPES):
        keys = choices.keys[name].reshape(-1, people)
        order = keys.argsort(axis=0, kind="stable")
        in_key_order = np.take_along_axis(keys, order, axis=0)
        follows = in_key_order[1:] == in_key_order[:-1]
        links[order[1:], scope, PREVIOUS, everyone] = follows * (first_row + order[:-1])
        # The repeats of a last trial hand nothing back, and may lie beyond their batch's end.
        follows &= np.take_along_axis(choices.present.repeat(2, axis=0), order[1:], axis=0)
        links[order[:-1], scope, NEXT, everyone] = follows * (first_row + order[1:])
        if name == "symbol" and start_rows:
            showing, person = np.nonzero(links[:, scope, PREVIOUS] == 0)
            links[showing, scope, PREVIOUS, person] = 1 + keys[showing, person]
            first_showings[keys[showing, person], person] = first_row + showing
    return links.reshape(trials, 2, *links.shape[1:]), first_showings
