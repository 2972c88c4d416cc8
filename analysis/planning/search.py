"""Decide which studies a power study simulates next, so that little time gives a usable number.

`search_step` looks for the smallest number of participants that the simulations can support
(curves.py). It has two stages:

1. *Locate.* It simulates a few studies where power seems to be about 80%, until it knows roughly
   where that is.
2. *Confirm.* It simulates the smallest size that will probably be supported by the time the budget
   is spent, and after a success tries for a smaller one. A larger budget so gives a smaller size.

To steer, it weighs many possible power curves by how well they fit the studies so far. That never
decides what is supported, which rests on the count at the one size. So if no such curve fits, time
is wasted, and the answer is no less sound.

The budget is in seconds as the task estimates them, and no clock is read. The same seed therefore
gives the same steps on any computer, and a search that was stopped retraces them.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.planning.curves import (
    FEWEST_REPLICATES,
    USUAL_POWER,
    CurvePoint,
    detections_needed,
    smallest_supported,
)

MOST_PARTICIPANTS = 1000
# Each size that the search may try is about this many times the one before.
SIZE_STEP = 1.1
FIRST_SIZE = 8
# This many replicates pin power down to about 3.5 points either way, which is as much as is useful.
MOST_REPLICATES = 400
# A size that the user names is simulated until its interval reaches no further than this each way.
USEFUL_HALF_WIDTH = 0.1

# A step takes about this share of the budget, within these numbers of studies.
STEP_SHARE = 0.02
FEWEST_IN_STEP, MOST_IN_STEP = 4, 40
# Locating ends when the size for 80% is known within this factor, or has used this much budget.
LOCATED_WITHIN = 2.0
LOCATING_SHARE = 0.25
# Until a size is supported, the search plans on this share of what is left, to keep a second try.
FIRST_TRY_SHARE = 0.6
# A size is worth simulating if it has this chance of ending up supported.
CHANCE_FOR_FIRST, CHANCE_FOR_SMALLER = 0.7, 0.4
# Failing that, the likeliest size is simulated as long as it has this chance.
SLIGHT_CHANCE = 0.15

# The possible curves are ceiling * Phi(steepness * (sqrt(participants / midpoint) - 1)). A z test
# has a steepness of 1.96 and a ceiling of 1. Fits that fail, say, lower the ceiling.
MIDPOINTS = np.geomspace(0.3, 5000, 120)
PRIOR_BY_STEEPNESS = {1.0: 0.1, 1.5: 0.2, 2.0: 0.35, 3.0: 0.25, 6.0: 0.1}
PRIOR_BY_CEILING = {0.999: 0.7, 0.96: 0.17, 0.9: 0.08, 0.75: 0.05}
# The weighted curves are stood in for by this many, each of equal weight.
CURVES_KEPT = 100

Floats = NDArray[np.float64]


class Step(NamedTuple):
    """Bring the studies of this many participants up to this many replicates in all."""

    participants: int
    replicates: int


class Budget(NamedTuple):
    """The seconds that may be spent, and those that one study takes, by its participants."""

    total_s: float
    study_s: Callable[[int], float]

    def left_s(self, points: Sequence[CurvePoint]) -> float:
        """What remains after the studies behind these points."""
        spent_s = sum(point.replicates * self.study_s(point.size.participants) for point in points)
        return self.total_s - spent_s


class PossibleCurves(NamedTuple):
    """Power curves, each given by its entry in three arrays of (curve,)."""

    midpoint: Floats
    steepness: Floats
    ceiling: Floats

    @classmethod
    def given(cls, points: Sequence[CurvePoint]) -> "PossibleCurves":
        """Pick curves in proportion to their prior times their binomial likelihood."""
        curves, log_weights = _all_curves()
        power = curves.power_at([point.size.participants for point in points])
        hits = np.array([point.detected for point in points])
        misses = np.array([point.replicates for point in points]) - hits
        log_weights = log_weights + (np.log(power) * hits + np.log1p(-power) * misses).sum(axis=1)
        # Even steps through the running total of the weights need no random numbers.
        shares = (np.arange(CURVES_KEPT) + 0.5) / CURVES_KEPT
        picked = np.searchsorted(special.softmax(log_weights).cumsum(), shares)
        return cls(*(values[picked] for values in curves))

    def power_at(self, participants: ArrayLike) -> Floats:
        """Give power as (curve, size)."""
        growth = np.sqrt(np.asarray(participants) / self.midpoint[:, None]) - 1
        return self.ceiling[:, None] * special.ndtr(self.steepness[:, None] * growth)

    def size_for_usual_power(self, quantiles: Sequence[float]) -> Floats:
        """Give quantiles of the size at which the curves reach USUAL_POWER. Some never do."""
        can_reach = self.ceiling > USUAL_POWER
        z = special.ndtri(np.where(can_reach, USUAL_POWER / self.ceiling, 1))
        sizes = self.midpoint * (1 + z / self.steepness) ** 2
        return np.quantile(sizes, quantiles, method="nearest")


@cache
def _all_curves() -> tuple[PossibleCurves, Floats]:
    """Give every possible curve, and the logarithm of each one's prior weight."""
    shapes = list(product(PRIOR_BY_CEILING, PRIOR_BY_STEEPNESS, MIDPOINTS))
    ceiling, steepness, midpoint = np.array(shapes).T
    prior = [PRIOR_BY_CEILING[top] * PRIOR_BY_STEEPNESS[slope] for top, slope, _ in shapes]
    return PossibleCurves(midpoint, steepness, ceiling), np.log(prior)


def estimated_size(points: Sequence[CurvePoint]) -> Estimate:
    """Estimate the participants for USUAL_POWER from all sizes together, as a median and interval.

    This assumes that the true curve is like the possible ones. It may be infinite.
    """
    sizes = PossibleCurves.given(points).size_for_usual_power([0.5, 0.025, 0.975])
    return Estimate(*np.ceil(sizes).tolist())


def sizes_to_search(groups: int) -> list[int]:
    """List the numbers of participants to choose from, with two or more in each equal group."""
    per_group = [2]
    while (following := max(per_group[-1] + 1, round(per_group[-1] * SIZE_STEP))) * groups <= (
        MOST_PARTICIPANTS
    ):
        per_group.append(following)
    return [groups * count for count in per_group]


def search_step(points: Sequence[CurvePoint], sizes: Sequence[int], budget: Budget) -> Step | None:
    """Choose what to simulate next among `sizes`, or None if nothing more is worth its time."""
    if not points:
        return Step(_nearest(sizes, FIRST_SIZE), FEWEST_IN_STEP)
    curves, left_s = PossibleCurves.given(points), budget.left_s(points)
    done = {point.size.participants: point.replicates for point in points}
    low, likeliest, high = curves.size_for_usual_power([0.15, 0.5, 0.85]).clip(sizes[0], sizes[-1])
    # Large studies are slow, so the search climbs to them by doubling.
    locating_size = _nearest(sizes, min(likeliest, 2 * max(done)))

    def step(size: int, count: int) -> Step | None:
        affordable = int(left_s // budget.study_s(size))
        count = min(count, affordable, MOST_REPLICATES - done.get(size, 0))
        return Step(size, done.get(size, 0) + count) if count > 0 else None

    def full_step(size: int) -> Step | None:
        count = int(STEP_SHARE * budget.total_s / budget.study_s(size))
        return step(size, int(np.clip(count, FEWEST_IN_STEP, MOST_IN_STEP)))

    is_located = high <= LOCATED_WITHIN * low and likeliest <= 2 * max(done)
    may_locate = left_s > (1 - LOCATING_SHARE) * budget.total_s
    is_early = sum(done.values()) < MOST_IN_STEP
    if not is_located and may_locate and is_early:
        return step(locating_size, FEWEST_IN_STEP)

    if supported := smallest_supported(points):
        smaller = [size for size in sizes if size < supported.size.participants]
        chances = _chances_of_support(points, smaller, curves, left_s, budget)
        if worth_trying := [size for size in smaller if chances[size] >= CHANCE_FOR_SMALLER]:
            return full_step(worth_trying[0])
        return _best_hope(chances, full_step)

    for share in (FIRST_TRY_SHARE, 1):
        chances = _chances_of_support(points, sizes, curves, share * left_s, budget)
        if worth_trying := [size for size in sizes if chances[size] >= CHANCE_FOR_FIRST]:
            return full_step(worth_trying[0])
    if last_try := _best_hope(chances, full_step):
        return last_try
    if any(point.falls_short and point.size.participants == sizes[-1] for point in points):
        return None
    # No size is likely to be supported in time, so the rest goes into estimating the size.
    return full_step(locating_size)


def step_among_named(
    points: Sequence[CurvePoint], sizes: Sequence[int], budget: Budget
) -> Step | None:
    """Choose what to simulate next when the user has named the sizes.

    The size with the fewest replicates has them doubled, unless its interval is useful already:
    narrow, and clear of USUAL_POWER. Every size gets a few, whatever the budget.
    """
    tried = {point.size.participants for point in points}
    if untried := [size for size in sizes if size not in tried]:
        return Step(untried[0], FEWEST_IN_STEP + 1)
    for point in sorted(points, key=lambda point: point.replicates):
        size, power = point.size.participants, point.power
        is_narrow = power.high - power.low <= 2 * USEFUL_HALF_WIDTH
        if is_narrow and (point.is_enough or point.falls_short):
            continue
        affordable = int(budget.left_s(points) // budget.study_s(size))
        count = min(point.replicates, affordable, MOST_REPLICATES - point.replicates)
        if count > 0:
            return Step(size, point.replicates + count)
    return None


def _chances_of_support(
    points: Sequence[CurvePoint],
    sizes: Sequence[int],
    curves: PossibleCurves,
    seconds: float,
    budget: Budget,
) -> dict[int, float]:
    """Give each size's chance of ending up supported, if it were given all of these seconds."""
    by_size = {point.size.participants: point for point in points}
    largest_failure = max((size for size in by_size if by_size[size].falls_short), default=0)
    chances = dict.fromkeys(sizes, 0.0)
    for size in sizes:
        point = by_size.get(size)
        done, detected = (point.replicates, point.detected) if point else (0, 0)
        further = min(int(seconds // budget.study_s(size)), MOST_REPLICATES - done)
        lacking = int(detections_needed(done + further)) - detected
        if size > largest_failure and done + further >= FEWEST_REPLICATES and lacking <= further:
            # bdtrc(k, n, p) is the chance of more than k successes in n.
            by_curve = special.bdtrc(max(0, lacking) - 1, further, curves.power_at([size]))
            chances[size] = float(by_curve.mean())
    return chances


def _best_hope(chances: Mapping[int, float], step_at: Callable[[int], Step | None]) -> Step | None:
    """Go on with the size that has the best chance of support, unless even that is slight."""
    hopeful = [size for size, chance in chances.items() if chance >= SLIGHT_CHANCE]
    return step_at(max(hopeful, key=lambda size: chances[size])) if hopeful else None


def _nearest(sizes: Sequence[int], wanted: float) -> int:
    return min(sizes, key=lambda size: abs(np.log(size / wanted)))
