"""An estimate with its interval: the one record in which every analysis reports a number."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# A normal 95% interval reaches this many standard errors each way.
Z_95 = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    """A number and the two ends of its interval, all in the same unit.

    The interval is a 95% one, and `mean` is a mean, unless the function that makes the estimate
    says otherwise: a share or a posterior median is also kept in `mean`. What could not be
    estimated is NaN. A result that has more to say, such as a count or a p value, holds an
    Estimate as one of its fields.
    """

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: ArrayLike) -> "Estimate":
        """Summarise a posterior's draws by their mean and their 2.5% and 97.5% quantiles."""
        values = np.asarray(draws, dtype=float)
        low, high = np.quantile(values, [0.025, 0.975])
        return cls(float(values.mean()), float(low), float(high))

    @classmethod
    def from_standard_error(cls, mean: float, standard_error: float) -> "Estimate":
        """Give a mean its normal interval, 1.96 standard errors each way."""
        half_width = Z_95 * standard_error
        return cls(mean, mean - half_width, mean + half_width)

    @classmethod
    def unknown(cls) -> "Estimate":
        """Stand for something that the data cannot estimate."""
        return cls(math.nan, math.nan, math.nan)

    @property
    def is_known(self) -> bool:
        """Whether there is a number at all."""
        return math.isfinite(self.mean)

    def side_of(self, value: float) -> int:
        """Return +1 if the whole interval is above the value, -1 if it is below, and else 0."""
        if self.low > value:
            return 1
        if self.high < value:
            return -1
        return 0

    @property
    def sign(self) -> int:
        """The side of 0 on which the whole interval lies, or 0 if the interval holds 0."""
        return self.side_of(0)

    def as_dict(self, centre: str = "mean") -> dict[str, float]:
        """Give the numbers for results.json or a table's row, with `mean` under the key given."""
        return {centre: self.mean, "low": self.low, "high": self.high}

    def in_words(self, decimals: int = 3) -> str:
        """Write a 95% estimate for a sentence, as in "0.059 (95% interval 0.037 to 0.082)"."""
        mean, low, high = (f"{number:z.{decimals}f}" for number in self)
        return f"{mean} (95% interval {low} to {high})"
