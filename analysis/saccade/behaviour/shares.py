"""The paper's measure of bias: the share of saccades to the patch that agrees with the belief.

A saccade is *informative* if its two targets differ in orientation and the person has a belief
either way (weights.py says how that is estimated). It is *confirmatory* if it goes to the target
whose orientation has the belief's sign. Habits also move this share, so the verdict does not rest
on it, but on the table of informative saccades that is made here (see verdict/coefficients.py).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.saccade.behaviour.weights import belief_log_odds
from gazebias.analysis.saccade.columns import (
    foveated_patches,
    match_probabilities,
    prior_log_odds,
    prior_validities,
    skipped_patches,
)
from gazebias.sessions.saccade.columns import saccades_in

# The thirds of a person's saccades, by the size of the belief before them.
STRENGTHS = ("weak", "medium", "strong")
# Log odds this small are the optimiser's rounding, and no belief either way.
WEAKEST_BELIEF = 1e-6


@dataclass(frozen=True)
class Share:
    """So many `hits` out of a `count`, such as confirmatory saccades or right answers.

    `estimate` has Wilson's 95% interval, and `p_value` is from the exact two-sided binomial test
    against a half. Both are NaN if the count is 0.
    """

    hits: int
    count: int
    estimate: Estimate
    p_value: float

    @classmethod
    def from_counts(cls, hits: int, count: int) -> "Share":
        """Work out the interval and the test for these counts."""
        if count == 0:
            return cls(0, 0, Estimate.unknown(), np.nan)
        test = stats.binomtest(hits, count)
        low, high = test.proportion_ci(method="wilson")
        return cls(hits, count, Estimate(hits / count, float(low), float(high)), float(test.pvalue))

    @classmethod
    def of(cls, outcomes: pd.Series) -> "Share":
        """Count the true values in a boolean series."""
        return cls.from_counts(int(outcomes.sum()), len(outcomes))

    @property
    def share(self) -> float:
        """The raw share, hits / count."""
        return self.estimate.mean

    def side_of_half(self, alpha: float) -> int:
        """Return +1 or -1 if the share is significantly above or below a half, and else 0."""
        return int(np.sign(self.share - 0.5)) if self.p_value < alpha else 0

    def as_dict(self) -> dict[str, float]:
        """Give the numbers for a table's row."""
        counts = {"hits": self.hits, "count": self.count}
        return counts | self.estimate.as_dict("share") | {"p_value": self.p_value}


class _Saccades(NamedTuple):
    """Every saccade of some trials. Each array has the axes (trial, saccade)."""

    belief_log_odds: np.ndarray
    # The orientations of the target that the eye went to, and of the other.
    chosen: np.ndarray
    skipped: np.ndarray
    is_informative: np.ndarray
    is_confirmatory: np.ndarray

    @classmethod
    def of(cls, trials: pd.DataFrame, weights: Mapping[str, float]) -> "_Saccades":
        belief = belief_log_odds(trials, weights)[:, :-1]
        chosen, skipped = foveated_patches(trials)[:, 1:], skipped_patches(trials)
        is_informative = (chosen != skipped) & (np.abs(belief) > WEAKEST_BELIEF)
        return cls(belief, chosen, skipped, is_informative, is_informative & (chosen * belief > 0))


def informative_columns(
    trials: pd.DataFrame, weights: Mapping[str, float]
) -> dict[str, np.ndarray]:
    """List the informative saccades as plain arrays, which simulations make faster than a table.

    row                the trial's position in `trials`
    saccade            its number in the trial, from 1
    history            a code that saccades share if they have the same number, start from the same
                       orientation, and follow the same choices between unlike patches
    foveated           the orientation that the eye left
    chosen             the orientation that it went to
    belief_log_odds    the belief before the pair was shown
    confirmatory       whether the chosen orientation agrees with that belief
    match_probability, the trial's
    prior_validity
    cue                the category that the trial's cue named, or 0
    tally              the sum of the orientations of all patches before the pair
    foveated_tally     that of the foveated ones among them
    """
    saccades = _Saccades.of(trials, weights)
    foveated = foveated_patches(trials)[:, :-1]
    row, saccades_before = np.indices(foveated.shape)
    # Each pair is a digit in base 3: the -1 patch was picked, both were alike, or the +1 patch.
    digits = ((saccades.chosen - saccades.skipped) / 2 + 1) * 3**saccades_before
    earlier_choices = digits.cumsum(axis=1) - digits
    pair_sums = saccades.chosen + saccades.skipped
    tally = foveated[:, :1] + pair_sums.cumsum(axis=1) - pair_sums
    columns = {
        "row": row,
        "saccade": saccades_before + 1,
        "history": (2 * earlier_choices + (foveated > 0)) * foveated.shape[1] + saccades_before,
        "foveated": foveated,
        "chosen": saccades.chosen,
        "belief_log_odds": saccades.belief_log_odds,
        "confirmatory": saccades.is_confirmatory,
        "match_probability": match_probabilities(trials)[row],
        "prior_validity": prior_validities(trials)[row],
        "cue": np.sign(prior_log_odds(trials))[row],
        "tally": tally,
        "foveated_tally": foveated.cumsum(axis=1),
    }
    return {name: values[saccades.is_informative] for name, values in columns.items()}


def informative_saccades(trials: pd.DataFrame, weights: Mapping[str, float]) -> pd.DataFrame:
    """Tabulate one person's informative saccades, with `informative_columns` and these:

    belief                 the log odds over their root mean square, so 1 is a typical strength
    strength               the third of the person's beliefs that it falls in, from STRENGTHS
    chosen_direction_deg,  where each target lay from the eye, or NaN if that was not recorded
    skipped_direction_deg
    """
    columns = informative_columns(trials, weights)
    row, log_odds = columns["row"], columns["belief_log_odds"]
    count = max(len(row), 1)
    columns["belief"] = log_odds / np.sqrt(log_odds @ log_odds / count)
    # Equal beliefs share a rank, and so stay in one third. pd.qcut would refuse such ties.
    third = (stats.rankdata(np.abs(log_odds)) - 0.5) * len(STRENGTHS) // count
    columns["strength"] = np.array(STRENGTHS)[third.astype(int)]
    numbers = range(1, saccades_in(trials) + 1)
    for name in ("chosen_direction_deg", "skipped_direction_deg"):
        by_saccade = trials.reindex(columns=[f"{name}_{k}" for k in numbers])
        columns[name] = by_saccade.to_numpy(float)[row, columns["saccade"] - 1]
    return pd.DataFrame(columns)


def expected_share(
    paths: pd.DataFrame, chances: np.ndarray, weights: Mapping[str, float]
) -> np.ndarray:
    """Compute the confirmatory share that these weights would find in an endless run of trials.

    `paths` has a row for each possible trial, and `chances`, with the axes (..., path), says how
    likely each is. The result has the leading axes:

        sum(chance * confirmatory saccades) / sum(chance * informative saccades)
    """
    saccades = _Saccades.of(paths, weights)
    confirmatory = chances @ saccades.is_confirmatory.sum(axis=1, dtype=float)
    with np.errstate(invalid="ignore"):
        return confirmatory / (chances @ saccades.is_informative.sum(axis=1, dtype=float))
