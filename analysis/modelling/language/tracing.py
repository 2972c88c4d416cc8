"""Join a model's recorded functions into one trial, a `Step`, and check that it makes sense.

A step is all that the compiler and the NumPy run know of a model. Its expressions have three kinds
of input:

- a "parameter", which is a number for each person;
- a "state", as the last showing of that symbol (or pair, or the person's last trial) left it;
- a "fact" of the trial, such as left_reward, or "column NAME" for a column of the table.

Every state is stored starting from 0. A model's own starting value is written into the step, which
uses it in place of the stored one for as long as a hidden count of showings is 0.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gazebias.analysis.modelling.language.distributions import (
    ChoiceByLogit,
    Distribution,
    ResponseDistribution,
)
from gazebias.analysis.modelling.language.expression import (
    Expression,
    MistakeError,
    Value,
    as_expression,
    evaluate,
    in_order,
    inputs_of,
    placeholder,
    substitute,
    where,
)
from gazebias.analysis.modelling.language.recording import (
    FEEDBACK,
    MEMORY_REMEDY,
    RECORDS,
    SIDES,
    Recorder,
    Recordings,
    TrialColumns,
)
from gazebias.analysis.modelling.language.source_lines import failing_line, noting_lines
from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Initial, Model

# How many random inputs are tried, to see whether `choose` behaves like a probability.
PROBES = 256
ARM_FACTS = ("reward_of_zero", "choice_dwell", *FEEDBACK)
# This fact is read like a column, as trial.fastest_s, but is worked out from the response times.
FASTEST_S = "fastest_s"
TIME_COLUMNS = ("rt_ms", "rt_s")


class Variable(NamedTuple):
    """Something that a model remembers. `scope` says for what: each symbol, pair or person."""

    scope: str
    name: str


class State(NamedTuple):
    """A variable as one side of a trial holds it. `side` is 0 for left and for the person."""

    scope: str
    name: str
    side: int

    @classmethod
    def of(cls, state_input: Expression) -> "State":
        """The state whose `old` value this input is."""
        return cls(*state_input.key)

    @property
    def variable(self) -> Variable:
        return Variable(self.scope, self.name)

    @property
    def old(self) -> Expression:
        """The input that stands for its value at the start of the trial."""
        return placeholder("state", *self)


@dataclass(frozen=True, eq=False)
class Step:
    """One trial: what the model predicts, each state's next value, and what may be reported.

    `response` is the distribution of the choice, and `columns` has those that `observe` returned.
    `shown` has the values for the trial-wise table, by name and side (0 for left). `lines` says
    where in the model's text an expression came from, and `model_line` where the model was made.
    """

    response: ResponseDistribution
    columns: Mapping[str, Distribution]
    updates: Mapping[State, Expression]
    shown: Mapping[tuple[str, int], Expression]
    lines: Mapping[Expression, str] = field(default_factory=dict)
    model_name: str = ""
    model_line: str = ""

    @property
    def logit(self) -> Expression:
        """The logit of choosing left. Only a model that predicts no times has one."""
        assert isinstance(self.response, ChoiceByLogit)
        return self.response.logit

    @property
    def distributions(self) -> list[Distribution]:
        return [self.response, *self.columns.values()]

    @property
    def arguments(self) -> list[Expression]:
        """The arguments of all its distributions. Every prediction depends on these alone."""
        return [
            argument
            for distribution in self.distributions
            for argument in distribution.arguments().values()
        ]

    @property
    def predicts(self) -> tuple[str, ...]:
        """What it predicts, in words. Only models that agree in this can be ranked."""
        of_response = ["choices", "response times"] if self.response.has_time else ["choices"]
        return *of_response, *sorted(self.columns)

    @property
    def needed_updates(self) -> dict[State, Expression]:
        """The updates of the states on which a prediction depends."""
        return self.updates_for(self.arguments)

    def updates_for(self, results: Iterable[Expression]) -> dict[State, Expression]:
        """Return the updates of the states that these results read, directly or through others."""
        needed: dict[State, Expression] = {}
        while variables := {State.of(old).variable for old in inputs_of(results, "state")}:
            further = {
                state: new
                for state, new in self.updates.items()
                if state.variable in variables and state not in needed
            }
            needed |= further
            results = further.values()
        return needed

    @property
    def nodes(self) -> dict[Expression, None]:
        """Every expression that a prediction depends on, in the order of computing."""
        return in_order([*self.arguments, *self.needed_updates.values()])

    @property
    def results(self) -> list[Expression]:
        return [*self.arguments, *self.updates.values(), *self.shown.values()]

    @property
    def facts(self) -> list[str]:
        """The names of the facts that a prediction depends on."""
        return [node.name for node in inputs_of(self.nodes, "fact")]

    @property
    def all_facts(self) -> list[str]:
        """The names of all facts that are read, even if only for a reported value."""
        return [node.name for node in inputs_of(self.results, "fact")]

    def substituted(self, replacements: Mapping[Expression, Value]) -> "Step":
        """Return the same trial with some of its inputs replaced."""
        old = [*self.results, *self.lines]
        new = dict(zip(old, substitute(old, replacements), strict=True))
        return replace(
            self,
            response=self.response.mapped(new.__getitem__),
            columns={name: old.mapped(new.__getitem__) for name, old in self.columns.items()},
            updates={state: new[update] for state, update in self.updates.items()},
            shown={key: new[value] for key, value in self.shown.items()},
            # Where two expressions have become one, the earlier line is kept.
            lines={new[node]: self.lines[node] for node in reversed(list(self.lines))},
        )

    def line_of(self, node: Expression | None) -> str:
        """Return the line that made an expression, or else the one that made the model."""
        return self.model_line if node is None else self.lines.get(node, self.model_line)

    def locate(self, node: Expression | None = None) -> str:
        """Return the start of a message about an expression: the model's name and the line."""
        return f"Model {self.model_name}, in {self.line_of(node)}"


class Traced(NamedTuple):
    recordings: Recordings
    step: Step


@cache
def fact(name: str) -> Expression:
    """Return the input that stands for this fact of the trial."""
    return placeholder("fact", name)


def fingerprint(results: Iterable[Expression], *other: object) -> str:
    """Return a digest of these graphs and of `other`, which is the same in every process."""
    results = list(results)
    number = {node: index for index, node in enumerate(in_order(results))}
    graph = [
        (node.operation, node.label, [number[operand] for operand in node.operands])
        for node in number
    ]
    text = repr((graph, [number[result] for result in results], other))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def trace(model: "Model") -> Traced:
    """Record a model's functions and make its step. A mistake in its text raises, with the line."""
    try:
        # Functions that remember anything by themselves behave differently the second time.
        first_take, recordings = Recorder(model).record(), Recorder(model).record()
        step = _step_of(model, recordings)
        if fingerprint(_step_of(model, first_take).results) != fingerprint(step.results):
            raise MistakeError(
                "This model did other arithmetic when it was called a second time, so it must "
                f"keep count of something or draw random numbers. {MEMORY_REMEDY}"
            )
    except MistakeError as error:
        line = error.line or failing_line(error) or model.line
        raise GazebiasError(f"Model {model.name}, in {line}{error}") from error
    except Exception as error:
        line = failing_line(error) or model.line
        raise GazebiasError(
            f"Model {model.name}, in {line}{type(error).__name__}: {error}."
        ) from error
    _require_use_of_parameters(model, step)
    _require_no_sight_of_answers(step)
    if not step.response.has_time and _is_like_a_probability(step.logit):
        raise GazebiasError(
            f"{step.locate(step.logit)}`choose` returns a probability or its log, and must return "
            "the logit of choosing left, which is negative when right is preferred. In place of "
            "logistic(x) return x, and in place of a softmax the difference of its two exponents. "
            "For any other chance, return log(chance / (1 - chance))."
        )
    return Traced(recordings, step)


def _step_of(model: "Model", recordings: Recordings) -> Step:
    """Play the recordings through one trial, on inputs for parameters, state and facts."""
    for_each_symbol = [name for name, prior in model.parameters.items() if prior.per_symbol]
    p = SimpleNamespace(**{name: placeholder("parameter", name) for name in model.parameters})
    trial = TrialColumns(lambda name: fact(name if name == FASTEST_S else f"column {name}"))
    updates: dict[State, Expression] = {}

    def recalled(
        scope: str, side: int, starts: "Mapping[str, Initial]", arm: SimpleNamespace | None
    ) -> dict[str, Value]:
        count = State(scope, "_count", side)
        updates[count] = count.old + 1
        return {
            name: _stored_or_start(
                State(scope, name, side), count, start(p, arm) if callable(start) else start
            )
            for name, start in starts.items()
        }

    def arm_at(side: int) -> SimpleNamespace:
        count, last_shown = State("symbol", "_count", side), State("symbol", "_last_shown", side)
        updates[last_shown] = fact("time")
        arm = SimpleNamespace(
            showings=count.old,
            trials_since_shown=where(count.old, fact("time") - last_shown.old, 0),
            column=lambda name: fact(f"column {SIDES[side]}_{name}"),
            # The recorder has made sure that only `learn` reads the feedback.
            **{name: fact(f"{SIDES[side]}_{name}") for name in ARM_FACTS},
        )
        # A parameter for each symbol is kept as a state that starts at it and never changes.
        for name in for_each_symbol:
            state = State("symbol", name, side)
            updates[state] = vars(arm)[name] = state.old
        vars(arm).update(recalled("symbol", side, recordings.state, arm))
        vars(arm).update(recalled("pair", side, recordings.pair_state, arm))
        return arm

    with noting_lines() as lines:
        arms = arm_at(0), arm_at(1)
        person = SimpleNamespace(**recalled("person", 0, recordings.person_state, None))
        arm_states = [
            State(scope, name, side)
            for scope, names in (("symbol", recordings.state), ("pair", recordings.pair_state))
            for name in names
            for side in (0, 1)
        ]
        shown = {(s.name, s.side): getattr(arms[s.side], s.name) for s in arm_states}
        response = recordings.choose(p, *arms, person, trial)
        if not isinstance(response, ResponseDistribution):
            response = ChoiceByLogit(response)
        columns = recordings.observe(p, *arms, person, trial) if recordings.observe else {}
        recordings.learn(p, *arms, person, trial)

    for name in recordings.person_state:
        updates[State("person", name, 0)] = as_expression(getattr(person, name))
    for state in arm_states:
        updates[state] = as_expression(getattr(arms[state.side], state.name))
    for name in RECORDS:
        if all(hasattr(arm, name) for arm in arms):
            shown |= {(name, side): as_expression(getattr(arms[side], name)) for side in (0, 1)}
    columns = {name: predicted.mapped(as_expression) for name, predicted in columns.items()}
    response = response.mapped(as_expression)
    return Step(response, columns, updates, shown, lines, model.name, model.line)


def _stored_or_start(state: State, count: State, start: Value) -> Expression:
    """Return a state's value before the choice: `start` the first time, then what was stored."""
    start = as_expression(start)
    if start.kinds == {"fact"} or start is as_expression(0):
        # What is stored starts at 0. Written as a sum, a start that proves to be 0 costs nothing.
        return state.old + where(count.old, 0, start)
    return where(count.old, state.old, start)


def _require_use_of_parameters(model: "Model", step: Step) -> None:
    nodes = step.nodes
    used = {node.name for node in inputs_of(nodes, "parameter")}
    states = {State.of(node).variable for node in inputs_of(nodes, "state")}
    for name, prior in model.parameters.items():
        if not (Variable("symbol", name) in states if prior.per_symbol else name in used):
            raise GazebiasError(
                f"Model {model.name}, in {prior.line}No choice depends on the parameter "
                f"{name!r}, so no data could estimate it. Use it, or take it out."
            )


def _require_no_sight_of_answers(step: Step) -> None:
    """Refuse a prediction that reads the very thing that it predicts, and so would fit it."""
    time_columns = TIME_COLUMNS if step.response.has_time else ()
    answers: list[tuple[Distribution, str]] = [
        (step.response, name) for name in (*time_columns, *step.columns)
    ]
    for name, distribution in step.columns.items():
        # A later column may depend on an earlier one, as a rating does on the first look.
        later = list(step.columns)[list(step.columns).index(name) :]
        answers += [(distribution, answer) for answer in later]
    for distribution, answer in answers:
        node = fact(f"column {answer}")
        if node in in_order(distribution.arguments().values()):
            raise GazebiasError(
                f"{step.locate(node)}This reads {answer} before the model has predicted it. Keep "
                "it in state in `learn`, to use it in a later trial."
            )


def _is_like_a_probability(logit: Expression) -> bool:
    """Whether what should be a logit stays between 0 and 1, or gives equal arms 1/2 or log(1/2)."""
    nodes, rng = in_order([logit]), np.random.default_rng(0)
    inputs = [node for node in nodes if node.operation == "input"]

    def finite_results(values: dict[Expression, Value]) -> np.ndarray:
        with np.errstate(all="ignore"):
            evaluate(nodes, values)
        results = np.atleast_1d(values[logit])
        return results[np.isfinite(results)]

    anywhere = finite_results({node: rng.normal(0, 3, PROBES) for node in inputs})
    if anywhere.size and 0 <= anywhere.min() < 0.5 < anywhere.max() <= 1:
        return True
    # A ratio such as left / (left + right) is a probability only for inputs above 0. Giving all
    # inputs one value makes the two arms equal.
    of_equals = finite_results(dict.fromkeys(inputs, rng.uniform(0.1, 0.9, PROBES)))
    return of_equals.size > 1 and any(np.allclose(of_equals, x) for x in (0.5, math.log(0.5)))
