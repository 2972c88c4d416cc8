"""Means over participants, with standard errors from the bootstrap.

Trials of one person are not independent, so whole people are resampled, with replacement. The
standard error is the SD of the mean over those resamples. The error bars of the behavioural figures
come from here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

# Resamples are made in batches of about this many weights, which bounds memory.
WEIGHTS_PER_BATCH = 2_000_000


class BootstrappedMean(NamedTuple):
    """Means and their standard errors, in two arrays of one shape."""

    mean: NDArray[np.float64]
    se: NDArray[np.float64]


def bootstrap_mean(
    values: ArrayLike, draws: int, rng: np.random.Generator, weights: ArrayLike | None = None
) -> BootstrappedMean:
    """Average `values`, whose axes are (participant, ...), over people, with `draws` resamples.

    NaN is left out. With each person's trial counts as `weights`, in the shape of `values`, the
    mean is that of the pooled trials. The error is NaN where under two people have a value.
    """
    given = np.asarray(values, dtype=float)
    people, measures = len(given), int(np.prod(given.shape[1:]))
    shape = (people, measures)
    weight = np.where(np.isnan(given), 0.0, 1.0 if weights is None else weights).reshape(shape)
    total = np.nan_to_num(given).reshape(shape) * weight
    se = np.full(measures, np.nan)
    varies = (weight > 0).sum(axis=0) > 1
    with np.errstate(invalid="ignore"):
        mean = total.sum(axis=0) / weight.sum(axis=0)
        if varies.any():
            resampled = _resampled_means(total[:, varies], weight[:, varies], draws, rng)
            se[varies] = np.nanstd(resampled, axis=0, ddof=1)
    return BootstrappedMean(mean.reshape(given.shape[1:]), se.reshape(given.shape[1:]))


def bootstrap_table(
    rows: pd.DataFrame, value: str, by: Sequence[str], draws: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Average the column `value` at each level of `by`, into the columns mean, se and participants.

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
    """Return each resample's weighted means, with the axes (draw, measure).

    `total` is value * weight, and both have the axes (participant, measure). A resample is how
    often each person was drawn, and its mean is sum(count * total) / sum(count * weight).
    """
    people = len(total)
    batch = max(1, WEIGHTS_PER_BATCH // people)
    means = []
    for start in range(0, draws, batch):
        size = min(batch, draws - start)
        counts = rng.multinomial(people, np.full(people, 1 / people), size).astype(float)
        means.append((counts @ total) / (counts @ weight))
    return np.concatenate(means)
