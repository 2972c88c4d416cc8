"""A learning model as its author writes it: two functions, their state, and their parameters.

docs/own-models.md has the rules for authors. Making a `Model` records its functions at once (see
recording.py), and its likelihood, gradient and simulation all come from that one recording.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real

from gazebias.analysis.modelling.language.distributions import Distribution
from gazebias.analysis.modelling.language.expression import Value
from gazebias.analysis.modelling.language.source_lines import calling_line
from gazebias.analysis.modelling.language.tracing import Step, fingerprint, trace
from gazebias.sessions.errors import GazebiasError

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_+-]{0,63}")
# A state's starting value: a number, a function such as `lambda p: logistic(p.start)`, or one such
# as `lambda p, arm: arm.reward_of_zero`.
Initial = float | Callable[..., Value]


@dataclass(frozen=True)
class Parameter:
    """A number that differs between people, normally around a group mean.

    `mean` and `sd` give the normal prior of that group mean; an `sd` of 0 fixes it. `scale` is the
    width of the half-normal prior on how much people differ. With `per_symbol`, a person has one
    value for each symbol, read as `arm.NAME`, and all share one mean and scale.
    """

    mean: float
    sd: float
    scale: float = 1.0
    per_symbol: bool = False
    line: str = field(default_factory=calling_line, repr=False, compare=False)

    def __post_init__(self) -> None:
        numbers = (self.mean, self.sd, self.scale)
        are_finite = all(isinstance(number, Real) and math.isfinite(number) for number in numbers)
        if not (are_finite and self.sd >= 0 and self.scale > 0):
            raise GazebiasError(
                f"{self.line}A Parameter takes a prior's mean, its SD (0 or more) and a scale "
                "above 0, all as plain numbers, as in Parameter(-2, 1.5)."
            )


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A learning model. Its likelihood, gradient and simulation all come from this text.

    `choose(p, left, right)` returns the logit of choosing left, and `learn(p, left, right)` changes
    the state after the outcomes. Either may also name the arguments `person` and `trial`. `state`
    is kept for each symbol, `pair_state` for each symbol against each other, and `person_state`
    once. Each maps a name to its value at the start of a visit or a game.

    `choose` may instead return a `Diffusion` or a `Ballistic`, to predict response times too.
    `observe(p, left, right)` returns distributions for further columns, as in
    `{"confidence": Normal(mean, sd)}`. It sees the choice and the outcomes, before any learning.

    A model is fixed when it is made. It keeps the arithmetic that its functions did then, so later
    changes to the variables that they used do not reach it, or any model that is built on it.
    """

    name: str
    choose: Callable[..., Value]
    learn: Callable[..., None]
    _: KW_ONLY
    parameters: Mapping[str, Parameter]
    state: Mapping[str, Initial] = field(default_factory=dict)
    pair_state: Mapping[str, Initial] = field(default_factory=dict)
    person_state: Mapping[str, Initial] = field(default_factory=dict)
    observe: Callable[..., Mapping[str, Distribution]] | None = None
    description: str = ""
    line: str = field(default_factory=calling_line)
    step: Step = field(init=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and NAME.fullmatch(self.name)):
            raise GazebiasError(
                f"{self.line}A model's name is used in file names, so it may hold only letters, "
                f"digits, _ and -, and starts with a letter. {self.name!r} does not."
            )
        priors = self.parameters.values() if isinstance(self.parameters, Mapping) else []
        if not priors or not all(isinstance(prior, Parameter) for prior in priors):
            raise GazebiasError(
                f"{self.line}Give the model one or more parameters, each with its prior, as in "
                'parameters={"rate": Parameter(-2, 1.5)}.'
            )
        recordings, step = trace(self)
        # Nothing that the caller can still change is kept: neither functions nor dicts.
        fixed = {**recordings._asdict(), "parameters": dict(self.parameters), "step": step}
        for name, value in fixed.items():
            object.__setattr__(self, name, value)

    @property
    def needs_gaze(self) -> bool:
        """Whether a choice depends on how long an outcome was looked at."""
        outcome_dwells = {"left_dwell", "right_dwell"}
        return any(name.removeprefix("column ") in outcome_dwells for name in self.step.facts)

    @property
    def content(self) -> str:
        """A digest that changes with whatever could change a fit."""
        step = self.step
        kinds = [(type(part).__name__, *part.arguments()) for part in step.distributions]
        about = self.name, kinds, list(step.columns), list(step.updates), dict(self.parameters)
        return fingerprint([*step.arguments, *step.updates.values()], *about)

    def __repr__(self) -> str:
        about = f": {self.description}" if self.description else ""
        return f"Model {self.name}{about}\n  parameters: {', '.join(self.parameters)}"
