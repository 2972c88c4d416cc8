"""What a model can predict: the distributions of a response, and of a table's other columns.

A distribution is a small record of its *arguments*, such as a mean and an SD. While a model is
being recorded they are expressions (expression.py), and in a simulation they are arrays. Each
distribution states its log density once, in the model language, so that the same lines are run in
NumPy, differentiated and compiled. It also knows how to draw from itself, in NumPy.

A *response* is a choice, with the time that it took. This file has the choice by its logit, and
accumulators.py has the distributions that also predict the time.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gazebias.analysis.modelling.language.expression import Value, log, log_logistic

Shape = tuple[int, ...]
Outcome = TypeVar("Outcome")
LOG_SQRT_2_PI = math.log(2 * math.pi) / 2


class Response(NamedTuple):
    """A choice (1 for left, 0 for right) and its time, which is NaN where none is predicted."""

    chose_left: Value
    time_s: Value


class Requirement(NamedTuple):
    """Something that a distribution's arguments must satisfy, in words that follow "needs"."""

    holds: Value
    words: str


@dataclass(frozen=True, eq=False)
class Distribution(ABC, Generic[Outcome]):
    """The distribution of something that is observed in a trial. Its fields are its arguments."""

    @abstractmethod
    def log_density(self, observed: Outcome) -> Value:
        """Return the log of the chance, or of the density, of what was observed."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, shape: Shape) -> Outcome:
        """Draw arrays of this shape, to which the arguments must broadcast."""

    def requirements(self) -> list[Requirement]:
        """List the limits on the arguments. Outside them, the density has no meaning."""
        return []

    def arguments(self) -> dict[str, Value]:
        """Return the arguments by name, with those of any distribution inside this one."""
        named: dict[str, Value] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            named |= value.arguments() if isinstance(value, Distribution) else {field.name: value}
        return named

    def mapped(self, convert: Callable[[Value], Value]) -> Self:
        """Return the same kind of distribution, with `convert` applied to each argument."""
        changes = {}
        for field in fields(self):
            value = getattr(self, field.name)
            is_inner = isinstance(value, Distribution)
            changes[field.name] = value.mapped(convert) if is_inner else convert(value)
        return replace(self, **changes)


@dataclass(frozen=True, eq=False)
class Normal(Distribution[Value]):
    """A column that is normal in each trial, such as a rating or a pupil's response."""

    mean: Value
    sd: Value

    def log_density(self, observed: Value) -> Value:
        return -(((observed - self.mean) * (1 / self.sd)) ** 2) / 2 - (log(self.sd) + LOG_SQRT_2_PI)

    def draw(self, rng: np.random.Generator, shape: Shape) -> NDArray[np.float64]:
        return rng.normal(self.mean, self.sd, shape)

    def requirements(self) -> list[Requirement]:
        return [Requirement(self.sd > 0, "an sd above 0")]


@dataclass(frozen=True, eq=False)
class Bernoulli(Distribution[Value]):
    """A column of 1 and 0, or of left and right. The chance of 1, or left, is logistic(logit)."""

    logit: Value

    def log_density(self, observed: Value) -> Value:
        return log_logistic((2 * observed - 1) * self.logit)

    def draw(self, rng: np.random.Generator, shape: Shape) -> NDArray[np.bool_]:
        return rng.random(shape) < expit(self.logit)


@dataclass(frozen=True, eq=False)
class ResponseDistribution(Distribution[Response]):
    """What `choose` may return. If it `has_time`, its density is per second."""

    has_time: ClassVar[bool] = True

    def is_possible(self, _observed: Response) -> Value:
        """Say whether a response can occur at all. If not, `log_density` is only very low."""
        return True


@dataclass(frozen=True, eq=False)
class ChoiceByLogit(ResponseDistribution):
    """A choice alone, which is what `choose` means when it returns a plain number."""

    has_time: ClassVar[bool] = False
    logit: Value

    def log_density(self, observed: Response) -> Value:
        return Bernoulli(self.logit).log_density(observed.chose_left)

    def draw(self, rng: np.random.Generator, shape: Shape) -> Response:
        return Response(Bernoulli(self.logit).draw(rng, shape), np.full(shape, np.nan))
