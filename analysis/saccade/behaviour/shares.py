"""The share of saccades that go to the patch which agrees with the belief."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from gazebias.analysis.saccade.behaviour.weights import belief_log_odds
from gazebias.analysis.saccade.columns import (
    FOVEATED,
    SACCADES,
    SKIPPED,
    match_probabilities,
    values_of,
)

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
    return share_from(int(outcomes.sum()), len(outcomes))


def share_from(hits: int, count: int) -> Share:
    if count == 0:
        return Share(0, 0, np.nan, np.nan, np.nan, np.nan)
    test = stats.binomtest(hits, count)
    low, high = test.proportion_ci(method="wilson")
    return Share(hits, count, hits / count, float(low), float(high), float(test.pvalue))


def informative_columns(trials: pd.DataFrame, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Of the saccades between two patches that differ. `row` is the trial's place in the table.

    Saccades share a `history` if they have the same number, start from the same orientation, and
    follow the same choices between unlike patches.
    """
    belief, chosen, informative = _saccades(trials, weights)
    foveated = values_of(trials, FOVEATED[:-1])
    row, done = np.indices(belief.shape)
    # Each pair is a digit in base 3: the -1 patch was picked, both were alike, or the +1 patch.
    digits = ((chosen - values_of(trials, SKIPPED)) / 2 + 1) * 3**done
    earlier_choices = digits.cumsum(axis=1) - digits
    columns = {
        "row": row,
        "saccade": done + 1,
        "history": (2 * earlier_choices + (foveated > 0)) * SACCADES + done,
        "foveated": foveated,
        "chosen": chosen,
        "belief_log_odds": belief,
        "confirmatory": chosen * belief > 0,
    }
    return {name: values[informative] for name, values in columns.items()}


def informative_saccades(trials: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    """A row for each of one person's saccades between two patches that differ.

    `belief` is its log odds in units of its root mean square.
    """
    columns = informative_columns(trials, weights)
    row, log_odds = columns["row"], columns["belief_log_odds"]
    count = max(len(row), 1)
    columns["belief"] = log_odds / np.sqrt(log_odds @ log_odds / count)
    # Thirds of this person's own beliefs. Equal beliefs stay together.
    third = (stats.rankdata(np.abs(log_odds)) - 0.5) * len(STRENGTHS) // count
    columns["strength"] = np.array(STRENGTHS)[third.astype(int)]
    columns["match_probability"] = match_probabilities(trials)[row]
    for name in ("chosen_direction_deg", "skipped_direction_deg"):
        directions = trials.reindex(columns=[f"{name}_{k + 1}" for k in range(SACCADES)])
        columns[name] = directions.to_numpy(float)[row, columns["saccade"] - 1]
    return pd.DataFrame(columns)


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
