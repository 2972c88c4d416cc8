"""The share of saccades that go to the patch which agrees with the belief."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from gazebias.analysis.saccade.columns import FOVEATED, SACCADES, SKIPPED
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
    saccades = _all_saccades(trials, weights)
    informative = saccades[saccades.pop("informative")].reset_index(drop=True)
    size = informative["belief_log_odds"].abs()
    # Thirds of this person's own beliefs. Equal beliefs stay together.
    third = (size.rank() - 0.5) * len(STRENGTHS) // max(len(size), 1)
    return informative.assign(strength=np.array(STRENGTHS)[third.to_numpy(int)])


def expected_share(patterns: pd.DataFrame, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share that `weights` would find in trials drawn by the last axis of `chances`.

    Each pattern also stands for its mirror image, which differs when there is a bias term.
    """
    saccades = _all_saccades(pd.concat([patterns, -patterns]), weights)
    informative, confirmatory = (
        saccades[name].to_numpy().reshape(2, -1, SACCADES)
        for name in ("informative", "confirmatory")
    )
    hits, counts = (each.sum(axis=(0, 2)) for each in (confirmatory & informative, informative))
    with np.errstate(invalid="ignore"):
        return (chances @ hits) / (chances @ counts)


def belief_rows(trials: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    """For each trial, the estimated chance of +1 in the person's mind at each fixation."""
    beliefs = special.expit(belief_log_odds(trials, weights))
    columns = {f"belief_{number}": belief for number, belief in enumerate(beliefs.T, start=1)}
    return trials[["participant", "visit", "trial"]].assign(**columns)


def _all_saccades(trials: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    def by_saccade(prefix: str) -> np.ndarray:
        names = [f"{prefix}_{number}" for number in range(1, SACCADES + 1)]
        return trials.reindex(columns=names).to_numpy(float).ravel()

    belief = belief_log_odds(trials, weights)[:, :SACCADES].ravel()
    chosen, skipped = (trials[names].to_numpy(float).ravel() for names in (FOVEATED[1:], SKIPPED))
    return pd.DataFrame(
        {
            "saccade": np.tile(np.arange(1, SACCADES + 1), len(trials)),
            "foveated": by_saccade("fovea"),
            "chosen": chosen,
            "belief_log_odds": belief,
            "confirmatory": chosen * belief > 0,
            "informative": (chosen != skipped) & (np.abs(belief) > NO_BELIEF),
            "chosen_direction_deg": by_saccade("chosen_direction_deg"),
            "skipped_direction_deg": by_saccade("skipped_direction_deg"),
        }
    )
