"""Call a model's functions on placeholders, which leaves one trial as expressions.

Inputs are of three kinds: a `parameter`, a `state` as the last showing left it, and a `fact` of
the trial, such as left_reward.
"""

import difflib
import hashlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from gazebias.analysis.modelling.language.expression import (
    Expression,
    MistakeError,
    Value,
    as_expression,
    in_order,
    inputs_of,
    on_operation,
    placeholder,
    substitute,
    where,
)
from gazebias.analysis.modelling.language.source_lines import calling_line, failing_line
from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Initial, Model

SIDES = ("left", "right")
HISTORY = ("showings", "trials_since_shown")
FEEDBACK = ("chosen", "seen", "reward", "dwell")
# `learn` may set these on an arm, so that reports can show them.
RECORDS = ("learning_rate", "prediction_error")


class State(NamedTuple):
    """`scope` is symbol, pair or person. `side` is 0 for left, and for the person."""

    scope: str
    name: str
    side: int

    @property
    def old(self) -> Expression:
        return placeholder("state", *self)


@dataclass(frozen=True, eq=False)
class Step:
    """One trial: the logit of choosing left, each state's next value, and what may be reported.

    Every state starts at 0, except that a parameter for each symbol starts at its value. `shown` is
    by (name, side). `lines` says where in the model's text an expression came from.
    """

    logit: Expression
    updates: Mapping[State, Expression]
    shown: Mapping[tuple[str, int], Expression]
    lines: Mapping[Expression, str] = field(default_factory=dict)

    def updates_for(self, results: Iterable[Expression]) -> dict[State, Expression]:
        """The updates of the states that these results depend on, now or in a later trial."""
        needed: dict[State, Expression] = {}
        while names := {each.label[1:3] for each in inputs_of(results, "state")}:
            found = {s: e for s, e in self.updates.items() if s[:2] in names and s not in needed}
            needed, results = needed | found, found.values()
        return needed

    @property
    def nodes(self) -> dict[Expression, None]:
        """All that a choice depends on."""
        return in_order([self.logit, *self.updates_for([self.logit]).values()])

    @property
    def facts(self) -> list[str]:
        return [each.label[1] for each in inputs_of(self.nodes, "fact")]

    @property
    def all_facts(self) -> list[str]:
        """Also those that only the reported values read."""
        results = [self.logit, *self.updates.values(), *self.shown.values()]
        return [each.label[1] for each in inputs_of(results, "fact")]

    def substituted(self, new: Mapping[Expression, Value]) -> "Step":
        return replace(
            self,
            logit=substitute([self.logit], new)[0],
            updates=dict(zip(self.updates, substitute(self.updates.values(), new), strict=True)),
            shown=dict(zip(self.shown, substitute(self.shown.values(), new), strict=True)),
        )


def fact(name: str) -> Expression:
    return placeholder("fact", name)


def fingerprint(results: Iterable[Expression], *other: object) -> str:
    """It differs for any two graphs, and is the same in every process."""
    results = list(results)
    number = {node: index for index, node in enumerate(in_order(results))}
    graph = [(n.operation, n.label, [number[each] for each in n.operands]) for n in number]
    text = repr((graph, [number[each] for each in results], other))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Namespace:
    """`p`, an arm or `person`: it has only the names that the model declares."""

    def __init__(self, what: str, values: dict[str, Value], remedy: str) -> None:
        vars(self).update(values, _what=what, _remedy=remedy, _writable=())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in FEEDBACK and self._what == "An arm":
            raise MistakeError(f"{name} is not known before the choice. Use it in `learn`.")
        known = [each for each in vars(self) if not each.startswith("_")]
        close = difflib.get_close_matches(name, known, 1)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise MistakeError(
            f"{self._what} has no {name!r}. {hint}It has: {', '.join(known) or 'nothing'}. "
            f"{self._remedy}"
        )

    def __setattr__(self, name: str, value: Value) -> None:
        if name not in self._writable:
            getattr(self, name)
            raise MistakeError(
                f"{name} cannot be changed here. Only `learn` changes anything, and only state. "
                "Keep the result in a variable of its own."
            )
        vars(self)[name] = as_expression(value)


class Trial:
    """Any numeric column of the trial table, as `trial.NAME`."""

    def __getattr__(self, name: str) -> Expression:
        return _column(name)


def _column(name: str) -> Expression:
    node = fact(f"column {name}")
    if notify := on_operation.get():
        notify(node)
    return node


def trace(model: "Model") -> Step:
    """Raises for any mistake in the model's text, with its line."""
    lines: dict[Expression, str] = {}
    token = on_operation.set(lambda node: lines.update({node: lines.get(node) or calling_line()}))
    try:
        step = _trace(model)
    except Exception as error:
        cause = error if isinstance(error, MistakeError) else f"{type(error).__name__}: {error}."
        line = failing_line(error) or model.line
        raise GazebiasError(f"Model {model.name}, in {line}{cause}") from error
    finally:
        on_operation.reset(token)
    used = {node.label[-2 if "state" in node.kinds else 1] for node in _inputs(step)}
    for name, parameter in model.parameters.items():
        if name not in used:
            raise GazebiasError(
                f"Model {model.name}, in {parameter.line}No choice depends on the parameter "
                f"{name!r}, so no data could estimate it. Use it, or take it out."
            )
    return replace(step, lines=lines)


def _inputs(step: Step) -> list[Expression]:
    return [*inputs_of(step.nodes, "parameter"), *inputs_of(step.nodes, "state")]


def _trace(model: "Model") -> Step:
    by_symbol = [name for name, each in model.parameters.items() if each.per_symbol]
    arm_names = [*model.state, *model.pair_state, *by_symbol, *HISTORY, *FEEDBACK, *RECORDS]
    if twice := [name for name in arm_names if arm_names.count(name) > 1]:
        raise MistakeError(f"An arm would have two things named {twice[0]!r}. Rename one.")
    values = {n: placeholder("parameter", n) for n in model.parameters if n not in by_symbol}
    p = Namespace("p", values, "Declare a new one under parameters.")
    updates: dict[State, Expression] = {}

    def recall(scope: str, side: int, initial: "Mapping[str, Initial]") -> dict[str, Value]:
        count = State(scope, "_count", side)
        updates[count] = count.old + 1
        held = {name: State(scope, name, side).old for name in initial}
        return held | {
            name: where(count.old, held[name], first(p) if callable(first) else first)
            for name, first in initial.items()
            if first != 0
        }

    def arm(side: int) -> Namespace:
        count, last = (State("symbol", name, side) for name in ("_count", "_last_shown"))
        fixed = [State("symbol", name, side) for name in by_symbol]
        updates.update({last: fact("time"), **{each: each.old for each in fixed}})
        values = {
            **recall("symbol", side, model.state),
            **recall("pair", side, model.pair_state),
            **{each.name: each.old for each in fixed},
            "showings": count.old,
            "trials_since_shown": where(count.old, fact("time") - last.old, 0),
            "column": lambda name: _column(f"{SIDES[side]}_{name}"),
        }
        return Namespace("An arm", values, "Declare new state under state.")

    arms = arm(0), arm(1)
    remedy = "Declare new state under person_state."
    person = Namespace("person", recall("person", 0, model.person_state), remedy)
    holders = {State("person", name, 0): person for name in model.person_state} | {
        State(scope, name, side): arms[side]
        for scope, names in (("symbol", model.state), ("pair", model.pair_state))
        for name in names
        for side in (0, 1)
    }
    shown = {(s.name, s.side): getattr(its, s.name) for s, its in holders.items() if its in arms}

    logit = call(model.choose, p, arms, person, Trial())
    if logit is None:
        raise MistakeError("`choose` must return the logit of choosing left. Add `return`.")
    for side, each in zip(SIDES, arms, strict=True):
        vars(each).update({name: fact(f"{side}_{name}") for name in FEEDBACK})
        vars(each)["_writable"] = (*model.state, *model.pair_state, *RECORDS)
    vars(person)["_writable"] = tuple(model.person_state)
    if call(model.learn, p, arms, person, Trial()) is not None:
        raise MistakeError("`learn` returns nothing. Assign to the state, as in arm.value += ...")

    updates |= {state: as_expression(getattr(its, state.name)) for state, its in holders.items()}
    for name in RECORDS:
        if all(name in vars(each) for each in arms):
            shown |= {(name, side): getattr(arms[side], name) for side in (0, 1)}
    return Step(as_expression(logit), updates, shown)


def call(function: Callable, p: Any, arms: Iterable[Any], person: Any, trial: Any) -> Value:
    """`choose` or `learn`, with the optional arguments that it names."""
    wanted = inspect.signature(function).parameters
    optional = {"person": person, "trial": trial}
    return function(p, *arms, **{name: optional[name] for name in optional if name in wanted})
