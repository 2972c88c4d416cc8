"""A learning model: two plain functions, the state that they keep, and their parameters."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from gazebias.analysis.modelling.language.expression import Value
from gazebias.analysis.modelling.language.source_lines import calling_line
from gazebias.analysis.modelling.language.tracing import Step, fingerprint, trace
from gazebias.sessions.errors import GazebiasError

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_+-]{0,63}")
# A number, or a function of the parameters such as `lambda p: logistic(p.start)`.
Initial = float | Callable[[Any], Value]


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
        are_finite = all(isinstance(x, int | float) and math.isfinite(x) for x in numbers)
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
    once. Each maps a name to its value at the start of a visit.
    """

    name: str
    choose: Callable[..., Value]
    learn: Callable[..., None]
    _: KW_ONLY
    parameters: Mapping[str, Parameter]
    state: Mapping[str, Initial] = field(default_factory=dict)
    pair_state: Mapping[str, Initial] = field(default_factory=dict)
    person_state: Mapping[str, Initial] = field(default_factory=dict)
    description: str = ""
    line: str = field(default_factory=calling_line)
    step: Step = field(init=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and NAME.fullmatch(self.name)):
            raise GazebiasError(
                f"{self.line}A model's name is used in file names, so it may hold only letters, "
                f"digits, _ and -, and starts with a letter. {self.name!r} does not."
            )
        given = self.parameters.values() if isinstance(self.parameters, Mapping) else []
        if not given or not all(isinstance(each, Parameter) for each in given):
            raise GazebiasError(
                f"{self.line}Give the model one or more parameters, each with its prior, as in "
                'parameters={"rate": Parameter(-2, 1.5)}.'
            )
        object.__setattr__(self, "step", trace(self))

    @property
    def needs_gaze(self) -> bool:
        """Whether the model reads a dwell time."""
        return any(name.endswith("_dwell") for name in self.step.facts)

    @property
    def content(self) -> str:
        """A digest that changes with whatever could change a fit."""
        results = [self.step.logit, *self.step.updates.values()]
        return fingerprint(results, self.name, list(self.step.updates), dict(self.parameters))

    def __repr__(self) -> str:
        about = f": {self.description}" if self.description else ""
        return f"Model {self.name}{about}\n  parameters: {', '.join(self.parameters)}"
