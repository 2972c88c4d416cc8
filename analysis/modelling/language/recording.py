"""Call a model's Python functions on placeholders, and keep only the arithmetic that they did.

A `RecordedFunction` can be called like the function that it came from, but nothing can change it:
not a global variable that has moved on, and not a dict that the function wrote to. A `Model` keeps
its recordings and drops the functions. That is what fixes a model when it is made, lets other
models be built on it, and lets it be pickled. tracing.py joins the recordings into one trial.

An "arm" is one of the two symbols on offer in a trial. Most mistakes in a model's text show here,
because the placeholders have only the names that the model may use at that point.
"""

import difflib
import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from gazebias.analysis.modelling.language.distributions import (
    Bernoulli,
    Distribution,
    ResponseDistribution,
)
from gazebias.analysis.modelling.language.expression import (
    Expression,
    MistakeError,
    Value,
    apply,
    as_expression,
    in_order,
    placeholder,
)
from gazebias.analysis.modelling.language.source_lines import note_line, noting_lines

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Initial, Model

SIDES = ("left", "right")
# What an arm has besides its state: before the choice, and only after it.
BEFORE_CHOICE = ("showings", "trials_since_shown", "reward_of_zero", "choice_dwell")
FEEDBACK = ("chosen", "seen", "reward", "points", "dwell")
# `learn` may set these on an arm, so that reports can show them.
RECORDS = ("learning_rate", "prediction_error")
# Columns of the trial table that tell what happened after the choice.
FEEDBACK_COLUMNS = {f"{side}_{name}" for side in SIDES for name in ("reward", "dwell", "shown_ms")}
MEMORY_REMEDY = (
    "A model's functions are not run trial by trial, so they cannot remember anything in a Python "
    "variable, list or dict. Declare it under state or person_state, as in "
    'person_state={"last_choice": 0}, and assign to it in `learn`.'
)
# Each recording of a model has placeholders of its own, so that one left over from another shows.
_takes = itertools.count()

# What a function may return: a number, a distribution, distributions by column, or nothing.
Result: TypeAlias = Expression | Distribution | Mapping[str, Distribution] | None


class Attribute(NamedTuple):
    """Something that a function reads or sets, such as `left.value`.

    `owner` is the argument: p, left, right, person or trial. `is_column` marks `arm.column(name)`.
    """

    owner: str
    name: str
    is_column: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class RecordedFunction:
    """What one function returned and assigned, as expressions of the attributes that it read.

    `lines` says which line of the function made each expression.
    """

    result: Result
    assignments: Mapping[Attribute, Expression]
    lines: Mapping[Expression, str]
    nodes: list[Expression] = field(init=False)

    def __post_init__(self) -> None:
        results: list[Expression] = []
        _converted(self.result, results.append)
        object.__setattr__(self, "nodes", list(in_order([*results, *self.assignments.values()])))

    def __call__(
        self, p: Any, left: Any = None, right: Any = None, person: Any = None, trial: Any = None
    ) -> Value:
        """Do the same arithmetic on these arguments, which may hold numbers or expressions."""
        owners = {"p": p, "left": left, "right": right, "person": person, "trial": trial}
        values: dict[Expression, Value] = {}
        for node in self.nodes:
            line = self.lines.get(node, "")
            if node.operation == "constant":
                values[node] = node.number
            elif node.operation == "input":
                _take, attribute = node.key
                values[node] = _read(owners[attribute.owner], attribute, line)
            else:
                operands = [values[operand] for operand in node.operands]
                values[node] = apply(node.operation, *operands, line=line)
        for attribute, new in self.assignments.items():
            setattr(owners[attribute.owner], attribute.name, values[new])
        return _converted(self.result, values.__getitem__)


def _converted(result: Result, convert: Callable[[Expression], Value]) -> Value:
    """Return a result of the same form, with `convert` applied to each expression in it."""
    if isinstance(result, Mapping):
        return {column: predicted.mapped(convert) for column, predicted in result.items()}
    if isinstance(result, Distribution):
        return result.mapped(convert)
    return None if result is None else convert(result)


def _read(owner: Any, attribute: Attribute, line: str) -> Value:
    value = owner.column(attribute.name) if attribute.is_column else getattr(owner, attribute.name)
    if line and isinstance(value, Expression):
        note_line(value, line)
    return value


class Recordings(NamedTuple):
    """The fields of a `Model` that hold functions, with a recording in place of each function."""

    choose: RecordedFunction
    learn: RecordedFunction
    observe: RecordedFunction | None
    state: "dict[str, Initial]"
    pair_state: "dict[str, Initial]"
    person_state: "dict[str, Initial]"


class Namespace:
    """The placeholder for `p`, an arm or `person`. It has only the names that it is allowed."""

    def __init__(self, take: int, owner: str, names: Iterable[str], remedy: str) -> None:
        vars(self).update(_take=take, _owner=owner, _remedy=remedy, _writable=(), _assigned={})
        self._offer(names)

    def _offer(self, names: Iterable[str], writable: Iterable[str] = ()) -> None:
        """Add names that can be read, and say which can be assigned to from now on."""
        for name in names:
            vars(self)[name] = placeholder("read", self._take, Attribute(self._owner, name))
        vars(self)["_writable"] = tuple(writable)

    def __getattr__(self, name: str) -> Any:
        """Python calls this only for a name that is missing."""
        if name.startswith("_"):
            raise AttributeError(name)
        is_arm = self._owner in SIDES
        if name in FEEDBACK and is_arm:
            raise MistakeError(f"{name} is not known before the choice. Use it in `learn`.")
        known = [known_name for known_name in vars(self) if not known_name.startswith("_")]
        close = difflib.get_close_matches(name, known, 1)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise MistakeError(
            f"{'An arm' if is_arm else self._owner} has no {name!r}. {hint}It has: "
            f"{', '.join(known) or 'nothing'}. {self._remedy}"
        )

    def __setattr__(self, name: str, value: Value) -> None:
        if name not in self._writable:
            getattr(self, name)  # A name that does not exist at all gets the message for that.
            raise MistakeError(
                f"{name} cannot be changed here. Only `learn` changes anything, and only state. "
                "Keep the result in a variable of its own."
            )
        vars(self)[name] = self._assigned[Attribute(self._owner, name)] = as_expression(value)


class TrialColumns:
    """The placeholder for `trial`, which offers any numeric column of the table by its name."""

    def __init__(self, column: Callable[[str], Expression]) -> None:
        self._column = column

    def __getattr__(self, name: str) -> Expression:
        return self._column(name)


class Recorder:
    """Calls each of a model's functions once, in the order of a trial. That is one "take"."""

    def __init__(self, model: "Model") -> None:
        self._model, self._take = model, next(_takes)
        self._is_before_choice = True
        self._lines: dict[Expression, str] = {}
        shared = [name for name, prior in model.parameters.items() if not prior.per_symbol]
        self._p = Namespace(self._take, "p", shared, "Declare a new one under parameters.")

    def record(self) -> Recordings:
        """Raises `MistakeError`, or whatever the functions raise."""
        model = self._model
        arm_state = [*model.state, *model.pair_state]
        for_each_symbol = [name for name, prior in model.parameters.items() if prior.per_symbol]
        readable = [*arm_state, *for_each_symbol, *BEFORE_CHOICE]
        _require_distinct([*readable, *FEEDBACK, *RECORDS, "column"])
        left, right = (
            self._arm(side, readable, "Declare new state under state.") for side in SIDES
        )
        remedy = "Declare new state under person_state."
        person = Namespace(self._take, "person", model.person_state, remedy)

        with noting_lines() as self._lines:
            state = self._starting_values(model.state, has_arm=True)
            pair_state = self._starting_values(model.pair_state, has_arm=True)
            person_state = self._starting_values(model.person_state, has_arm=False)

            choose = self._recording(_response(self._call(model.choose, left, right, person)), {})

            self._is_before_choice = False
            for arm in (left, right):
                arm._offer(FEEDBACK)
            observe = None
            if model.observe is not None:
                predicted = _predicted_columns(self._call(model.observe, left, right, person))
                observe = self._recording(predicted, {})

            for arm in (left, right):
                arm._offer([], writable=[*arm_state, *RECORDS])
            person._offer([], writable=model.person_state)
            if self._call(model.learn, left, right, person) is not None:
                raise MistakeError(
                    "`learn` returns nothing. Assign to the state, as in arm.value += ..."
                )
            learn = self._recording(None, left._assigned | right._assigned | person._assigned)
        return Recordings(choose, learn, observe, state, pair_state, person_state)

    def _call(
        self, function: Callable[..., Value], left: Namespace, right: Namespace, person: Namespace
    ) -> Value:
        """Call one of the model's functions, with those of the optional arguments that it names."""
        trial = TrialColumns(lambda name: self._column(Attribute("trial", name), name))
        wanted = inspect.signature(function).parameters
        optional = {"person": person, "trial": trial}
        given = {name: argument for name, argument in optional.items() if name in wanted}
        return function(self._p, left, right, **given)

    def _starting_values(
        self, state: "Mapping[str, Initial]", *, has_arm: bool
    ) -> "dict[str, Initial]":
        """Record each starting value that is a function of `p`, or of `p` and `arm`."""
        remedy = "A starting value is worked out before there is any state."
        arm = self._arm("left", ["reward_of_zero"], remedy)
        recorded: dict[str, Initial] = {}
        for name, start in state.items():
            if not callable(start):
                recorded[name] = as_expression(start).number
                continue
            wants_arm = (
                isinstance(start, RecordedFunction) or "arm" in inspect.signature(start).parameters
            )
            value = start(self._p, arm) if has_arm and wants_arm else start(self._p)
            recorded[name] = self._recording(as_expression(value), {})
        return recorded

    def _arm(self, side: str, names: Iterable[str], remedy: str) -> Namespace:
        def column(name: str) -> Expression:
            return self._column(Attribute(side, name, is_column=True), f"{side}_{name}")

        arm = Namespace(self._take, side, names, remedy)
        vars(arm)["column"] = column
        return arm

    def _column(self, attribute: Attribute, column: str) -> Expression:
        if self._is_before_choice and column in FEEDBACK_COLUMNS:
            raise MistakeError(
                f"The column {column} is not known before the choice. Use it in `learn`."
            )
        node = placeholder("read", self._take, attribute)
        note_line(node)
        return node

    def _recording(
        self, result: Result, assignments: Mapping[Attribute, Expression]
    ) -> RecordedFunction:
        """Refuses arithmetic on a placeholder that the function kept from an earlier take."""
        recording = RecordedFunction(result, assignments, self._lines)
        stale: set[Expression] = set()
        for node in recording.nodes:
            if node.operation == "input":
                take, _attribute = node.key
                if take != self._take:
                    stale.add(node)
            elif stale.intersection(node.operands):
                stale.add(node)
        if stale:
            lines = (line for node, line in self._lines.items() if node in stale)
            raise MistakeError(
                f"This uses a value that was kept from an earlier call. {MEMORY_REMEDY}",
                line=next(lines, ""),
            )
        return recording


def _response(returned: object) -> Expression | ResponseDistribution:
    """Check what `choose` returned: a logit, or a distribution of the choice and its time."""
    if returned is None:
        raise MistakeError("`choose` must return the logit of choosing left. Add `return`.")
    if isinstance(returned, ResponseDistribution):
        return returned.mapped(as_expression)
    if isinstance(returned, Bernoulli):
        return as_expression(returned.logit)
    if isinstance(returned, Distribution):
        raise MistakeError(
            f"`choose` returns a logit, a Diffusion or a Ballistic. A {type(returned).__name__} "
            "describes a column, so return it from `observe`."
        )
    return as_expression(returned)


def _predicted_columns(returned: object) -> dict[str, Distribution]:
    """Check what `observe` returned."""
    mistake = MistakeError(
        "`observe` returns a Normal or a Bernoulli for each column that it predicts, as in "
        '{"confidence": gb.Normal(mean, sd)}.'
    )
    if not isinstance(returned, Mapping) or not returned:
        raise mistake
    for column, predicted in returned.items():
        is_of_column = isinstance(predicted, Distribution)
        if not (isinstance(column, str) and is_of_column):
            raise mistake
        if isinstance(predicted, ResponseDistribution):
            raise mistake
        if column in ("choice", "trial", "participant", *FEEDBACK_COLUMNS):
            raise MistakeError(f"`observe` cannot predict {column}, which the trial itself uses.")
    return {column: predicted.mapped(as_expression) for column, predicted in returned.items()}


def _require_distinct(arm_names: list[str]) -> None:
    for name in arm_names:
        if arm_names.count(name) > 1:
            raise MistakeError(f"An arm would have two things named {name!r}. Rename one.")
