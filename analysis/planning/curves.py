"""A power curve: how often simulated studies of each size found an effect, and what that supports.

Power is the share of studies that find the effect, and from a few simulations it is known only
roughly: 2 of 2 is no evidence of 80%. So a size counts as *supported* only if the whole 95%
interval of its power lies above the usual 80%.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazebias.analysis.estimate import Z_95, Estimate
from gazebias.analysis.planning.question import Aim

USUAL_POWER = 0.8
# Wilson's interval is too narrow for a short run without a miss, so fewer support nothing.
FEWEST_REPLICATES = 20


class Size(NamedTuple):
    """The size of a study: all of its participants, and each one's trials."""

    participants: int
    trials: int


class CurvePoint(NamedTuple):
    """One point of a power curve: in how many of the simulated studies the aim was detected."""

    size: Size
    replicates: int
    detected: int

    @property
    def power(self) -> Estimate:
        """The share detected, with Wilson's 95% interval.

        For k of n, with z = 1.96, its ends are
        (k + z^2/2 +- z sqrt(k(n - k)/n + z^2/4)) / (n + z^2).
        """
        hits, count = self.detected, self.replicates
        centre = hits + Z_95**2 / 2
        reach = Z_95 * (hits * (count - hits) / count + Z_95**2 / 4) ** 0.5
        low, high = ((centre + side * reach) / (count + Z_95**2) for side in (-1, 1))
        return Estimate(hits / count, max(0.0, low), min(1.0, high))

    @property
    def is_enough(self) -> bool:
        """Whether these simulations show that the size reaches the usual power."""
        return self.replicates >= FEWEST_REPLICATES and self.power.low >= USUAL_POWER

    @property
    def falls_short(self) -> bool:
        """Whether they show that it does not."""
        return self.power.high < USUAL_POWER

    def as_row(self) -> dict[str, float]:
        """Give the point as the tables and results.json have it."""
        power = self.power
        counts = {"replicates": self.replicates, "detected": self.detected}
        return (
            self.size._asdict()
            | counts
            | {"power": power.mean, "lower": power.low, "upper": power.high}
        )


def detections_needed(replicates: ArrayLike) -> NDArray[np.int64]:
    """Count the detections at which Wilson's interval for so many replicates clears USUAL_POWER."""
    count = np.asarray(replicates)
    standard_deviation = np.sqrt(count * USUAL_POWER * (1 - USUAL_POWER))
    return np.ceil(count * USUAL_POWER + Z_95 * standard_deviation).astype(np.int64)


def smallest_supported(points: Sequence[CurvePoint]) -> CurvePoint | None:
    """Give the smallest size that is shown to be enough, if any is.

    Power grows with size. So a size that passes below one that clearly fails has passed by luck,
    and does not count.
    """
    supported = None
    for point in sorted(points, reverse=True):
        if point.falls_short:
            break
        if point.is_enough:
            supported = point
    return supported


class Curve(NamedTuple):
    """An aim's power at growing sizes, which differ either in participants or in trials."""

    aim: Aim
    points: Sequence[CurvePoint]

    @property
    def supported(self) -> CurvePoint | None:
        """The size to recommend. With no true effect there is none."""
        return None if self.aim.truth == 0 else smallest_supported(self.points)

    @property
    def most_promising(self) -> CurvePoint:
        """The size that comes nearest to being supported, or the largest of several."""
        return max(self.points, key=lambda point: (round(point.power.low, 6), point.size))


def curve_of(aim: Aim, studies: pd.DataFrame) -> Curve:
    """Count, at each size among these simulated studies, those that detected the aim."""
    signs = studies[f"{aim.key}_sign"]
    if aim.truth == 0:
        # With no true effect, a claim in either direction is a false alarm.
        detected = signs != 0
    elif aim.truth is None or aim.truth > 0:
        detected = signs > 0
    else:
        detected = signs < 0
    by_size = detected.groupby([studies["participants"], studies["trials"]])
    points = [
        CurvePoint(Size(int(people), int(trials)), len(outcomes), int(outcomes.sum()))
        for (people, trials), outcomes in by_size
    ]
    return Curve(aim, points)
