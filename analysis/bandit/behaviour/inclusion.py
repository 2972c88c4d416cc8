"""The inclusion test of Tarantola et al. (2021): do a person's choices follow the true values?

For each person, a logistic regression of the free choices,

    P(left) = logistic(intercept + slope * advantage of the left symbol),

is compared with the intercept alone, by a likelihood-ratio test with one degree of freedom. The
advantage is `performance.rate_differences`. The intercept keeps a liking for one side from passing
as learning.

Many published tables list the better symbol first in every row, so that "left" is no side at all.
An intercept would then explain a perfect learner's choices away. Where the better symbol is nearly
always on one side, the intercept is therefore fixed at 0, and the slope is tested against guessing.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr, chdtrc, xlogy

from gazebias.analysis.bandit.behaviour.performance import is_free_choice, rate_differences
from gazebias.analysis.logistic import fit_logistic
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.bandit.outcomes import Floats, both_sides, symbol_numbers

PASSED, FAILED, UNTESTED = "passed", "failed", "not tested"
FIXED_SIDES = " (against guessing, as the better symbol kept to one side)"
# Sides count as fixed if the better symbol is on its rarer side in under this share of the trials,
# and shuffled sides would be so lopsided with under this chance.
RARER_SIDE_SHARE = 0.2
LOPSIDED_CHANCE = 0.001


class Decision(NamedTuple):
    """One person's test. `slope` is in log odds for an advantage of the whole outcome range."""

    result: str
    reason: str
    slope: float = math.nan
    chi_square: float = math.nan
    p_value: float = math.nan


def inclusion_log(trials: pd.DataFrame, settings: BanditAnalysisSettings) -> pd.DataFrame:
    """Test each person in these analysed rows, and return a row for each.

    The columns are participant, choices, slope, chi_square, p_value, result, reason and included.
    Only those who fail are left out, and not even they if nobody with a choice would remain.
    """
    table = trials[["participant"]].assign(
        choice=trials["choice"].where(is_free_choice(trials)),
        advantage=rate_differences(trials),
        can_be_learned=_can_be_learned(trials),
    )
    people = []
    for participant, rows in table.groupby("participant", sort=False):
        free_choices = rows.dropna(subset="choice")
        decision = _decide(free_choices, settings.inclusion_alpha)
        people.append(
            {"participant": participant, "choices": len(free_choices)} | decision._asdict()
        )
    log = pd.DataFrame(people)[
        ["participant", "choices", "slope", "chi_square", "p_value", "result", "reason"]
    ]
    has_choices = log["choices"] > 0
    would_remain = has_choices & (log["result"] != FAILED)
    if settings.exclude_non_learners and would_remain.any():
        return log.assign(included=would_remain)
    return log.assign(included=has_choices)


def included_rows(trials: pd.DataFrame, log: pd.DataFrame) -> pd.DataFrame:
    """Return the trials of the people whom the inclusion log keeps."""
    return trials[trials["participant"].isin(log.loc[log["included"], "participant"])]


def _can_be_learned(trials: pd.DataFrame) -> NDArray[np.bool_]:
    """Say for each trial whether its two symbols ever come together with feedback in its game.

    A transfer test pairs symbols anew, without feedback. People who learned well often prefer the
    worse symbol there, if it was the better of its old pair, so such trials do not judge learning.
    """
    has_feedback = ~np.isnan(both_sides(trials, "_reward")).all(axis=1)
    if has_feedback.all():
        return np.ones(len(trials), bool)
    first, second = np.sort(symbol_numbers(trials), axis=1).T
    return pd.Series(has_feedback).groupby([first, second]).transform("any").to_numpy()


def _decide(free_choices: pd.DataFrame, alpha: float) -> Decision:
    """Test one person, or say why that cannot be done."""
    if free_choices.empty:
        return Decision(UNTESTED, "made no free choice")
    if not free_choices["can_be_learned"].any():
        return Decision(UNTESTED, "saw no outcome")
    known = free_choices[free_choices["can_be_learned"] & free_choices["advantage"].notna()]
    if known.empty:
        return Decision(UNTESTED, "no true reward rates")
    advantage = known["advantage"].to_numpy()
    chose_left = (known["choice"] == "left").to_numpy(float)
    sides_are_fixed = _has_fixed_sides(advantage)
    if not sides_are_fixed and np.ptp(advantage) == 0:
        return Decision(UNTESTED, "the rate difference never varies")
    better_side_changes = (advantage > 0).any() and (advantage < 0).any()
    if np.ptp(chose_left) == 0 and (better_side_changes or not sides_are_fixed):
        return Decision(FAILED, "always chose the same side", chi_square=0.0, p_value=1.0)

    test = _against_guessing if sides_are_fixed else _against_intercept
    slope, chi_square = test(advantage, chose_left)
    p_value = chdtrc(1, chi_square)
    if p_value >= alpha:
        result, reason = FAILED, f"p is not below {alpha:g}"
    elif slope < 0:
        # Someone who mixed up the outcome colours is well predicted, yet has not learned the task.
        result, reason = FAILED, "prefers the worse symbol"
    else:
        result, reason = PASSED, f"p is below {alpha:g}"
    if sides_are_fixed:
        reason += FIXED_SIDES
    return Decision(result, reason, slope, chi_square, p_value)


def _has_fixed_sides(advantage: Floats) -> bool:
    """Say whether the better symbol keeps to one side, further than shuffling could explain."""
    left_better, right_better = (advantage > 0).sum(), (advantage < 0).sum()
    rarer, total = min(left_better, right_better), left_better + right_better
    return bool(rarer < RARER_SIDE_SHARE * total and 2 * bdtr(rarer, total, 0.5) < LOPSIDED_CHANCE)


class _LikelihoodRatio(NamedTuple):
    slope: float
    chi_square: float  # Twice the gain in log likelihood.


def _against_intercept(advantage: Floats, chose_left: Floats) -> _LikelihoodRatio:
    spread = advantage.std()
    standardised = (advantage - advantage.mean()) / spread
    fit = fit_logistic(np.column_stack([np.ones(len(advantage)), standardised]), chose_left)
    counts = np.array([chose_left.sum(), (1 - chose_left).sum()])
    intercept_alone = xlogy(counts, counts / counts.sum()).sum()
    gain = fit.log_likelihood - intercept_alone
    return _LikelihoodRatio(fit.coefficients[1] / spread, max(0.0, 2 * gain))


def _against_guessing(advantage: Floats, chose_left: Floats) -> _LikelihoodRatio:
    size = np.abs(advantage).mean()
    fit = fit_logistic(advantage[:, None] / size, chose_left)
    gain = fit.log_likelihood - len(advantage) * math.log(0.5)
    return _LikelihoodRatio(fit.coefficients[0] / size, max(0.0, 2 * gain))
