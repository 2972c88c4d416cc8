"""Means with standard errors bootstrapped by participant."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

# A 95% interval reaches this many standard errors each way.
Z_95 = NormalDist().inv_cdf(0.975)
# Resamples are made in batches of about this many weights, which bounds memory.
WEIGHTS_PER_BATCH = 2_000_000


class Estimate(NamedTuple):
    mean: NDArray[np.float64]
    se: NDArray[np.float64]


def bootstrap_mean(
    values: ArrayLike, draws: int, rng: np.random.Generator, weights: ArrayLike | None = None
) -> Estimate:
    """The mean over the first axis, which is participants, and its standard error.

    NaN is left out. With each person's trial counts as `weights`, the mean is that of the pooled
    trials. The error is NaN where fewer than two people have a value.
    """
    given = np.asarray(values, dtype=float)
    shape = (len(given), int(np.prod(given.shape[1:])))
    weight = np.where(np.isnan(given), 0.0, 1.0 if weights is None else weights).reshape(shape)
    total = np.nan_to_num(given).reshape(shape) * weight
    se = np.full(shape[1], np.nan)
    varies = (weight > 0).sum(axis=0) > 1
    with np.errstate(invalid="ignore"):
        mean = total.sum(axis=0) / weight.sum(axis=0)
        if varies.any():
            resampled = _resampled_means(total[:, varies], weight[:, varies], draws, rng)
            se[varies] = np.nanstd(resampled, axis=0, ddof=1)
    return Estimate(mean.reshape(given.shape[1:]), se.reshape(given.shape[1:]))


def bootstrap_table(
    rows: pd.DataFrame, value: str, by: Sequence[str], draws: int, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each level of `by`, with the columns mean, se and participants.

    `rows` has a participant column. Everyone counts equally, however many rows they have.
    """
    rows = rows.dropna(subset=value)
    people = rows.groupby([*by, "participant"], observed=True)[value].mean().unstack("participant")
    mean, se = bootstrap_mean(people.to_numpy(dtype=float).T, draws, rng)
    summary = {"mean": mean, "se": se, "participants": people.count(axis=1).astype(int)}
    return pd.DataFrame(summary, index=people.index).reset_index()


def _resampled_means(
    total: NDArray[np.float64], weight: NDArray[np.float64], draws: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    people = len(total)
    batch = max(1, WEIGHTS_PER_BATCH // people)
    means = []
    for start in range(0, draws, batch):
        size = min(batch, draws - start)
        counts = rng.multinomial(people, np.full(people, 1 / people), size).astype(float)
        means.append((counts @ total) / (counts @ weight))
    return np.concatenate(means)
