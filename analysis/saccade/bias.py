"""The share of saccades that go to the patch which agrees with the belief."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from gazebias.analysis.saccade.columns import FOVEATED, SACCADES, SKIPPED, values_of
from gazebias.analysis.saccade.weights import belief_log_odds

STRENGTHS = ("weak", "medium", "strong")
# Log odds this small are the optimiser's rounding, and no belief either way.
NO_BELIEF = 1e-6


@dataclass(frozen=True)
class Share:
    """A raw share with its 95% Wilson interval and its two-sided exact test against a half."""

    hits: int
    count: int
    share: float
    low: float
    high: float
    p_value: float


def share_of(outcomes: pd.Series) -> Share:
    hits, count = int(outcomes.sum()), len(outcomes)
    if count == 0:
        return Share(0, 0, np.nan, np.nan, np.nan, np.nan)
    test = stats.binomtest(hits, count)
    low, high = test.proportion_ci(method="wilson")
    return Share(hits, count, hits / count, float(low), float(high), float(test.pvalue))


def informative_saccades(trials: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    """A row for each of one person's saccades between two patches that differ."""
    belief, chosen, informative = _saccades(trials, weights)
    size = np.abs(belief[informative])
    # Thirds of this person's own beliefs. Equal beliefs stay together.
    third = (stats.rankdata(size) - 0.5) * len(STRENGTHS) // max(len(size), 1)
    numbers = range(1, SACCADES + 1)
    columns = {
        "saccade": np.broadcast_to(numbers, belief.shape),
        "foveated": values_of(trials, FOVEATED[:-1]),
        "chosen": chosen,
        "belief_log_odds": belief,
        "confirmatory": chosen * belief > 0,
    }
    for name in ("chosen_direction_deg", "skipped_direction_deg"):
        columns[name] = trials.reindex(columns=[f"{name}_{k}" for k in numbers]).to_numpy(float)
    rows = {name: values[informative] for name, values in columns.items()}
    return pd.DataFrame(rows | {"strength": np.array(STRENGTHS)[third.astype(int)]})


def expected_share(patterns: pd.DataFrame, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share that `weights` would find in trials drawn by the last axis of `chances`.

    Each pattern also stands for its mirror image, which differs when there is a bias term.
    """
    hits, counts = np.zeros((2, len(patterns)))
    for trials in (patterns, -patterns):
        belief, chosen, informative = _saccades(trials, weights)
        hits += (informative & (chosen * belief > 0)).sum(axis=1)
        counts += informative.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return (chances @ hits) / (chances @ counts)


def belief_rows(trials: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    """For each trial, the estimated chance of +1 in the person's mind at each fixation."""
    beliefs = special.expit(belief_log_odds(trials, weights))
    columns = {f"belief_{number}": belief for number, belief in enumerate(beliefs.T, start=1)}
    return trials[["participant", "visit", "trial"]].assign(**columns)


def _saccades(trials: pd.DataFrame, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """(trial, saccade): the belief before it, the patch chosen, and whether it is informative."""
    belief = belief_log_odds(trials, weights)[:, :SACCADES]
    chosen, skipped = values_of(trials, FOVEATED[1:]), values_of(trials, SKIPPED)
    return belief, chosen, (chosen != skipped) & (np.abs(belief) > NO_BELIEF)
