"""Distributions of a choice and its time, in which evidence accumulates to a bound.

Times are in seconds. A response's time is a *decision time*, in which evidence accumulates, plus a
*non-decision time* for seeing and moving. distributions.py says what a distribution provides.

Compiled code works in single precision, where a density of 1e-50 is 0. So each density here takes
its largest exponential factor out as a term of the log, and only sums what is left, which is near
1. The model language has no sine or normal integral, so those are written as polynomials.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray
from scipy.special import erfcx, expit

from gazebias.analysis.modelling.language.distributions import (
    LOG_SQRT_2_PI,
    Requirement,
    Response,
    ResponseDistribution,
    Shape,
)
from gazebias.analysis.modelling.language.expression import (
    Value,
    exp,
    log,
    maximum,
    minimum,
    sqrt,
    where,
)

Floats = NDArray[np.float64]

# A response before the non-decision time has ended is impossible, but a log density of minus
# infinity would leave the sampler with no slope to climb. So below the shortest decision time, the
# log density falls on steadily, by this much for each second.
SHORTEST_DECISION_S = 1e-5
PENALTY_PER_S = 1e4
# The diffusion's series for short times is used below this time / separation**2. With three terms
# of each series, the density's relative error is under 1e-5.
SERIES_JOIN = 0.25
# Beyond this, the later terms of the series for long times no longer count, and would underflow.
LATER_TERMS_END = 1.5
EXIT_TIME_TERMS = 16
# A narrower range of starting points, in SDs of the distance travelled, is widened to this. That
# changes the density by far less than the subtraction of its two ends would lose.
NARROWEST_RANGE_SDS = 0.01
MILLS_DEGREE, MILLS_HALF_WAY = 12, 3.0
# Stray times have the density (1 + t / STRAY_SCALE_S)**-3 * 2 / STRAY_SCALE_S. Their median is 0.8
# s, but they include anticipations and long lapses of attention.
STRAY_SCALE_S = 2.0


@dataclass(frozen=True, eq=False)
class Diffusion(ResponseDistribution):
    """The first passage of a Wiener process with unit noise, between two bounds (Ratcliff, 1978).

    The upper bound is a choice of left, so a positive `drift` favours left. `separation` is the
    distance between the bounds, and `start` is the starting point as a share of it, from the right.
    """

    drift: Value
    separation: Value
    non_decision_s: Value
    start: Value = 0.5

    def requirements(self) -> list[Requirement]:
        return [
            Requirement(self.separation > 0, "a separation above 0"),
            Requirement(self.non_decision_s >= 0, "a non_decision_s of 0 or more"),
            Requirement((self.start > 0) * (self.start < 1), "a start between 0 and 1"),
        ]

    def is_possible(self, observed: Response) -> Value:
        return observed.time_s > self.non_decision_s

    def log_density(self, observed: Response) -> Value:
        """Use the two series of Navarro and Fuss (2009), each where it converges quickly.

        Let a be the separation, w the start's distance from the bound that was reached as a share
        of a, v the drift towards that bound, t the decision time, and u = t / a**2. The density is

            exp(v a w - v**2 t / 2) / a**2 * g(u, w)

            short times: g = (2 pi u**3)**-0.5 * sum over k of (w + 2k) exp(-(w + 2k)**2 / 2u)
            long times:  g = pi * sum over k > 0 of k exp(-k**2 pi**2 u / 2) sin(k pi w)
        """
        decision_s, penalty = _decision_time(observed, self.non_decision_s)
        towards = 2 * observed.chose_left - 1
        w = where(observed.chose_left, 1 - self.start, self.start)
        u = decision_s * (1 / self.separation**2)
        per_u = 1 / u

        # These are the terms k = 0, -1 and 1, each divided by exp(-w**2 / 2u).
        short_sum = w + (w - 2) * exp(2 * (w - 1) * per_u) + (w + 2) * exp(-2 * (w + 1) * per_u)
        short = short_sum * per_u * sqrt(per_u) * (1 / math.sqrt(2 * math.pi))

        # These are the terms k = 1, 2 and 3, each divided by exp(-pi**2 u / 2). The sines of 2 pi w
        # and 3 pi w follow from the sine and cosine of pi w.
        sine = _sine(math.pi * minimum(self.start, 1 - self.start))
        cosine = towards * _sine(math.pi * (self.start - 0.5))
        decay = exp(-(math.pi**2) / 2 * minimum(u, LATER_TERMS_END))
        long = math.pi * sine * (1 + 4 * cosine * decay**3 + (12 * cosine**2 - 3) * decay**8)

        is_short = u < SERIES_JOIN
        factored_out = where(is_short, -(w**2) / 2 * per_u, -(math.pi**2) / 2 * u)
        log_g = log(where(is_short, short, long)) + factored_out
        drift = towards * self.drift
        of_drift = drift * (self.separation * w - drift * decision_s / 2)
        return of_drift - 2 * log(self.separation) + log_g - penalty

    def draw(self, rng: np.random.Generator, shape: Shape) -> Response:
        """Draw without time steps, by jumping to the edge of ever new symmetric intervals.

        From any point, take the widest interval around it that lies between the bounds. With r for
        its half-width, the process leaves it at the top with the chance logistic(2 drift r), and
        when it leaves does not depend on where. One of its edges is a bound, which ends the trial.
        """
        drift, separation = (np.broadcast_to(x, shape) for x in (self.drift, self.separation))
        position = np.broadcast_to(self.start * separation, shape).copy()
        time_s, chose_left = np.zeros(shape), np.zeros(shape, dtype=bool)
        is_running = np.ones(shape, dtype=bool)
        while is_running.any():
            to_right = position[is_running]
            to_left = separation[is_running] - to_right
            reach = np.minimum(to_left, to_right)
            goes_up = rng.random(len(reach)) < expit(2 * drift[is_running] * reach)
            time_s[is_running] += reach**2 * _unit_exit_times(rng, drift[is_running] * reach)
            position[is_running] += np.where(goes_up, reach, -reach)
            chose_left[is_running] = goes_up
            is_running[is_running.copy()] = np.where(goes_up, to_left, to_right) > reach
        return Response(chose_left, time_s + self.non_decision_s)


@dataclass(frozen=True, eq=False)
class Ballistic(ResponseDistribution):
    """The linear ballistic accumulator of Brown and Heathcote (2008), with one for each side.

    Each accumulator starts at a point that is uniform from 0 to `start_range`, and rises at a speed
    that is normal around its drift, with the SD `drift_sd`. The first to reach `threshold` wins.
    Speeds are not truncated at 0, so with low drifts there is a chance that neither ever does.
    """

    left_drift: Value
    right_drift: Value
    start_range: Value
    threshold: Value
    non_decision_s: Value
    drift_sd: Value = 1.0

    def requirements(self) -> list[Requirement]:
        return [
            Requirement(self.start_range >= 0, "a start_range of 0 or more"),
            Requirement(self.threshold >= self.start_range, "a threshold of start_range or more"),
            Requirement(self.threshold > 0, "a threshold above 0"),
            Requirement(self.non_decision_s >= 0, "a non_decision_s of 0 or more"),
            Requirement(self.drift_sd > 0, "a drift_sd above 0"),
        ]

    def is_possible(self, observed: Response) -> Value:
        return observed.time_s > self.non_decision_s

    def log_density(self, observed: Response) -> Value:
        """Multiply the winner's density of finishing now by the loser's chance of not having.

        Speeds are counted in drift SDs here. To finish at time t from the start k, an accumulator
        with drift v needs the speed c = (threshold - k) / t, whose z score is c - v. So, with the
        means taken over the starts, and phi and Phi for the normal density and its integral,

            density = mean(c * phi(c - v)) / t        chance of not having = mean(Phi(c - v))
        """
        decision_s, penalty = _decision_time(observed, self.non_decision_s)
        per_sd, per_s = 1 / self.drift_sd, 1 / decision_s
        middle = (self.threshold - self.start_range / 2) * per_sd * per_s
        width = maximum(self.start_range * per_sd * per_s, NARROWEST_RANGE_SDS)
        speeds = _SpeedRange(middle - width / 2, middle + width / 2, width)
        winner = where(observed.chose_left, self.left_drift, self.right_drift) * per_sd
        loser = where(observed.chose_left, self.right_drift, self.left_drift) * per_sd
        finishing, running = speeds.finishing(winner), speeds.still_running(loser)
        # Rounding can leave a difference of nearly equal numbers just below 0.
        product = maximum(finishing.rest * running.rest * per_s / width**2, 1e-30)
        return log(product) + finishing.log_factor + running.log_factor - penalty

    def draw(self, rng: np.random.Generator, shape: Shape) -> Response:
        """Run the race. A trial that would never end is run again, as only answers are analysed."""
        # The first axis of these arrays is (left, right).
        drifts = np.stack([np.broadcast_to(v, shape) for v in (self.left_drift, self.right_drift)])
        speeds = rng.normal(drifts, self.drift_sd)
        for _ in range(100):
            never_ends = (speeds <= 0).all(axis=0)
            if not never_ends.any():
                break
            speeds = np.where(never_ends, rng.normal(drifts, self.drift_sd), speeds)
        distances = self.threshold - self.start_range * rng.random(drifts.shape)
        with np.errstate(divide="ignore"):
            left_s, right_s = distances / np.maximum(speeds, 0)
        return Response(left_s < right_s, np.minimum(left_s, right_s) + self.non_decision_s)


@dataclass(frozen=True, eq=False)
class WithStrays(ResponseDistribution):
    """Responses of which a share are strays: either side alike, at a time unrelated to the trial.

    Without strays, a single anticipation would force a person's non-decision time below it, and a
    single lapse of attention would widen their bounds.
    """

    response: ResponseDistribution
    stray_share: Value

    def requirements(self) -> list[Requirement]:
        is_share = (self.stray_share > 0) * (self.stray_share < 1)
        return [*self.response.requirements(), Requirement(is_share, "a share between 0 and 1")]

    def log_density(self, observed: Response) -> Value:
        """Return log((1 - share) * the response's density + share * the strays' / 2 sides)."""
        of_stray_time = math.log(2 / STRAY_SCALE_S) - 3 * log(1 + observed.time_s / STRAY_SCALE_S)
        stray = log(self.stray_share / 2) + of_stray_time
        proper = log(1 - self.stray_share) + self.response.log_density(observed)
        return maximum(stray, proper) + log(1 + exp(-abs(stray - proper)))

    def draw(self, rng: np.random.Generator, shape: Shape) -> Response:
        proper = self.response.draw(rng, shape)
        is_stray = rng.random(shape) < self.stray_share
        return Response(
            np.where(is_stray, rng.random(shape) < 0.5, proper.chose_left),
            np.where(is_stray, STRAY_SCALE_S * rng.pareto(2, shape), proper.time_s),
        )


class _DecisionTime(NamedTuple):
    seconds: Value
    penalty: Value
    """What to take off the log density, if the response came too early. It is 0 otherwise."""


def _decision_time(observed: Response, non_decision_s: Value) -> _DecisionTime:
    left_over_s = observed.time_s - non_decision_s
    seconds = maximum(left_over_s, SHORTEST_DECISION_S)
    return _DecisionTime(seconds, PENALTY_PER_S * (seconds - left_over_s))


def _unit_exit_times(rng: np.random.Generator, drifts: Floats) -> Floats:
    """Draw when a Wiener process with each of these drifts first gets 1 away from its start.

    That time is the sum over n = 1, 2, ... of independent exponentials with the means
    2 / (pi**2 (n - 1/2)**2 + drift**2) (Biane, Pitman and Yor, 2001). The first terms are drawn.
    The rest add little, and are drawn as one gamma variable with their mean and variance.
    """
    # The formulas for the whole sum's moments divide by the drift.
    z = np.maximum(np.abs(drifts), 0.01)
    halves = np.arange(EXIT_TIME_TERMS)[:, None] + 0.5
    means = 2 / ((np.pi * halves) ** 2 + z**2)
    rest_mean = np.tanh(z) / z - means.sum(axis=0)
    rest_variance = (np.tanh(z) - z * (1 - np.tanh(z) ** 2)) / z**3 - (means**2).sum(axis=0)
    rest = rng.gamma(rest_mean**2 / rest_variance, rest_variance / rest_mean)
    return (means * rng.standard_exponential(means.shape)).sum(axis=0) + rest


class _Factored(NamedTuple):
    """The number exp(log_factor) * rest, which may be too small to compute as it stands."""

    log_factor: Value
    rest: Value


class _NormalTail(NamedTuple):
    """The standard normal's tail beyond a z score, on the side away from 0."""

    area: Value
    """The tail's area, divided by exp(-reference**2 / 2) for a reference no further from 0."""
    excess: Value
    """How far beyond the z score the tail's mean lies."""

    @classmethod
    def beyond(cls, z: Value, reference: Value) -> "_NormalTail":
        """Use that the area is phi(z) / (|z| + excess), which defines Mills's ratio."""
        nearness = MILLS_HALF_WAY / (MILLS_HALF_WAY + abs(z))
        excess = nearness * _polynomial(2 * nearness - 1, _excess_coefficients())
        scaled_phi = exp((reference - z) * (reference + z) / 2 - LOG_SQRT_2_PI)
        return cls(scaled_phi / (abs(z) + excess), excess)


class _SpeedRange(NamedTuple):
    """The speeds, in drift SDs, that finish right now from the nearest and the furthest start."""

    slowest: Value
    fastest: Value
    width: Value

    def finishing(self, drift: Value) -> _Factored:
        """Integrate c * phi(c - drift) over the range of speeds c.

        Over a whole tail from c, that integral is area * (c + excess) above the drift, and
        area * (c - excess) below it. Over all speeds it is the drift itself.
        """
        low_z, high_z = self.slowest - drift, self.fastest - drift
        nearest_z = maximum(low_z, 0) + minimum(high_z, 0)

        def beyond(speed: Value, z: Value) -> Value:
            """Return the integral above this speed, less the drift if that lies above it too."""
            tail = _NormalTail.beyond(z, nearest_z)
            return tail.area * (where(z > 0, speed, -speed) + tail.excess)

        holds_drift = (high_z > 0) * (low_z <= 0)
        rest = holds_drift * drift + beyond(self.slowest, low_z) - beyond(self.fastest, high_z)
        return _Factored(-(nearest_z**2) / 2, rest)

    def still_running(self, drift: Value) -> _Factored:
        """Integrate Phi(c - drift) over the range. Up to z, that is max(z, 0) + area * excess."""
        low_z, high_z = self.slowest - drift, self.fastest - drift
        reference_z = minimum(high_z, 0)
        low, high = (_NormalTail.beyond(z, reference_z) for z in (low_z, high_z))
        above_zero = where(low_z > 0, self.width, maximum(high_z, 0))
        rest = above_zero + high.area * high.excess - low.area * low.excess
        return _Factored(-(reference_z**2) / 2, rest)


@cache
def _excess_coefficients() -> tuple[float, ...]:
    """Fit the polynomial of `_NormalTail.beyond` to SciPy's exact function, to about 1e-8.

    `nearness` runs from 1 at z = 0 to 0 at infinity. The excess divided by it is smooth there.
    """

    def excess_per_nearness(x: Floats) -> Floats:
        nearness = (x + 1) / 2
        z = MILLS_HALF_WAY * (1 / nearness - 1)
        return (math.sqrt(2 / math.pi) / erfcx(z / math.sqrt(2)) - z) / nearness

    fitted = Chebyshev.interpolate(excess_per_nearness, MILLS_DEGREE).convert(kind=Polynomial)
    # Rounding makes a model's fingerprint, and its compiled code, the same on every computer.
    return tuple(fitted.coef.astype(float).round(10).tolist())


def _sine(x: Value) -> Value:
    """Return sin(x) by its Taylor series, which is good to 1e-9 from -pi/2 to pi/2."""
    return x * _polynomial(x * x, [(-1) ** k / math.factorial(2 * k + 1) for k in range(7)])


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """Return the sum of coefficients[k] * x**k, by Horner's rule."""
    total: Value = 0.0
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total
