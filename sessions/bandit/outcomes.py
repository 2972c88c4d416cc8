"""What the outcomes in a bandit trial table mean, whichever numbers a lab coded them in.

The table reader's checks and the analyses both ask here, so that they agree on these words:

- *Points* are an outcome as it was shown, in the columns `left_reward` and `right_reward`.
- A *reward* is the same outcome on a scale from 0, the lowest outcome of its condition, to 1, the
  highest. With two outcome values, as in Tarantola et al. (2021), every reward is 0 or 1.
- Outcomes are *graded* if some rewards lie in between. "Rewarded" and "unrewarded" then mean
  nothing, and neither does any measure that compares the two.
- A *game* is a stretch of one person's trials through which learning carries on. A new one starts
  with each visit, and wherever the column `game` changes.

Arrays with the axes (row, side) have a row for each row of the table, and the left side first.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.trials.common import is_analysed

Floats = NDArray[np.float64]
SIDES = ("left", "right")


class OutcomeRange(NamedTuple):
    """The points that count as a reward of 0 and as one of 1. They are NaN where unknown."""

    lowest: Floats
    highest: Floats

    @property
    def width(self) -> Floats:
        return self.highest - self.lowest


class ConditionOutcomes(NamedTuple):
    """A condition's rows, its different outcomes in rising order, and how often each was shown."""

    rows: NDArray[np.bool_]
    points: Floats
    counts: NDArray[np.intp]


def both_sides(trials: pd.DataFrame, suffix: str) -> Floats:
    """Return a pair of numeric columns, such as left_p and right_p, as (row, side).

    A column that the table lacks gives NaN.
    """
    return trials.reindex(columns=[side + suffix for side in SIDES]).to_numpy(float)


def chosen_first(pairs: NDArray, trials: pd.DataFrame) -> NDArray:
    """Turn an array of (row, side) from (left, right) into (chosen, unchosen), or back."""
    chose_right = (trials["choice"] == "right").to_numpy(bool)
    return np.where(chose_right[:, None], pairs[:, ::-1], pairs)


def has_counted_outcome(trials: pd.DataFrame) -> NDArray[np.bool_]:
    """Say which rows define the outcomes. Practice, aborted and missed trials do not."""
    return is_analysed(trials) & trials["choice"].notna().to_numpy()


def outcomes_by_condition(trials: pd.DataFrame) -> Iterator[ConditionOutcomes]:
    """List the outcomes of each condition. Rows without a condition make one more."""
    points, is_counted = both_sides(trials, "_reward"), has_counted_outcome(trials)
    labels = trials.get("condition", np.zeros(len(trials)))
    condition_of_row, conditions = pd.factorize(labels, use_na_sentinel=False)
    for condition in range(len(conditions)):
        rows = condition_of_row == condition
        shown = points[rows & is_counted]
        yield ConditionOutcomes(rows, *np.unique(shown[~np.isnan(shown)], return_counts=True))


def outcome_ranges(trials: pd.DataFrame) -> OutcomeRange:
    """Return the range of each row's condition, as arrays of (row,).

    The columns `lowest_reward` and `highest_reward` overrule what the outcomes show. A condition
    with a single outcome value takes the table's range if the table has just two values. Otherwise
    that value counts as the better outcome if it is above 0.
    """
    lowest, highest = np.full((2, len(trials)), np.nan)
    conditions = [condition for condition in outcomes_by_condition(trials) if len(condition.points)]
    # Three values of each condition are enough to show whether the table has exactly two.
    in_table = np.unique([points for condition in conditions for points in condition.points[:3]])
    for rows, points, _ in conditions:
        if len(points) > 1:
            lowest[rows], highest[rows] = points[0], points[-1]
        elif len(in_table) == 2:
            lowest[rows], highest[rows] = in_table
        else:
            lowest[rows], highest[rows] = sorted([0, points[0]]) if points[0] else (0, 1)
    stated = trials.reindex(columns=["lowest_reward", "highest_reward"]).to_numpy(float).T
    return OutcomeRange(*np.where(np.isnan(stated), [lowest, highest], stated))


def scaled_rewards(trials: pd.DataFrame) -> Floats:
    """Return (points - lowest) / (highest - lowest) as (row, side), with NaN for an unseen outcome.

    A practice or missed trial's own kind of outcome, such as a penalty, is NaN too.
    """
    ranges = outcome_ranges(trials)
    rewards = (both_sides(trials, "_reward") - ranges.lowest[:, None]) / ranges.width[:, None]
    is_on_scale = has_counted_outcome(trials)[:, None] | (rewards == 0) | (rewards == 1)
    return np.where(is_on_scale, rewards, np.nan)


def are_graded(rewards: Floats) -> bool:
    """Say whether any of these rewards lies between 0 and 1."""
    return bool(((rewards > 0) & (rewards < 1)).any())


def has_graded_outcomes(trials: pd.DataFrame) -> bool:
    """Say whether any condition has outcomes between its lowest and its highest."""
    return are_graded(scaled_rewards(trials))


def game_numbers(trials: pd.DataFrame) -> NDArray[np.intp]:
    """Number the games of the whole table, as (row,). Each visit's rows must be in order."""
    visit = trials.groupby(["participant", "visit"]).ngroup().to_numpy()
    if "game" not in trials:
        return visit
    label = pd.Series(pd.factorize(trials["game"])[0])
    changes_so_far = (label.groupby(visit).diff() != 0).groupby(visit).cumsum()
    return label.groupby([visit, changes_so_far]).ngroup().to_numpy()


def symbol_numbers(trials: pd.DataFrame) -> NDArray[np.intp]:
    """Number the symbols of the whole table, as (row, side).

    The same name is another symbol in another game. The empty side of a trial that offered one
    symbol gets a number too, which is the same throughout a game.
    """
    codes, names = pd.factorize(pd.concat([trials["left"], trials["right"]]), use_na_sentinel=False)
    return codes.reshape(2, -1).T + len(names) * game_numbers(trials)[:, None]


def symbol_ranges(trials: pd.DataFrame) -> OutcomeRange:
    """Return the range within which each symbol pays, as arrays of (row, side).

    In a trial with feedback, that is the range of the trial's condition. A trial without feedback
    may pair symbols from different conditions, as a transfer test does, so there each symbol keeps
    the range of its first trial with feedback. Where neither is known, it is the whole table's
    range, or else 0 to 1.
    """
    has_feedback = ~np.isnan(both_sides(trials, "_reward")).all(axis=1)
    of_condition = pd.DataFrame(outcome_ranges(trials)._asdict())
    limits = of_condition.loc[of_condition.index.repeat(2)].reset_index(drop=True)
    if not has_feedback.all():
        learned = limits.where(pd.Series(has_feedback.repeat(2)), axis="index")
        first_learned = learned.groupby(symbol_numbers(trials).ravel()).transform("first")
        limits = learned.fillna(first_learned).fillna(limits)
    limits = limits.fillna({"lowest": limits["lowest"].min(), "highest": limits["highest"].max()})
    limits = limits.fillna({"lowest": 0, "highest": 1})
    return OutcomeRange(*(limits[name].to_numpy().reshape(-1, 2) for name in OutcomeRange._fields))


def rewards_of_zero(trials: pd.DataFrame) -> Floats:
    """Return where 0 points lies on each symbol's scale of rewards, as (row, side).

    Models start a symbol's value there.
    That is 0 for outcomes of 0 and 1, 1 for outcomes of -1 and 0, and 0.5 for -1 and 1. Where all
    outcomes lie on one side of 0, it is the reward of the nearest one.
    """
    lowest, highest = symbol_ranges(trials)
    return ((0 - lowest) / (highest - lowest)).clip(0, 1)


def expected_points(trials: pd.DataFrame) -> Floats:
    """Return each symbol's true mean outcome, as (row, side), with NaN where it is unknown.

    It is `left_mean` and `right_mean` if the table has them. Otherwise it is
    lower + p * (higher - lower), where p is `left_p` or `right_p`, the chance of the higher of the
    symbol's two outcomes. In a table of graded outcomes those two are taken from what the symbol
    itself paid.
    """
    two_outcomes = (
        _own_two_outcomes(trials) if has_graded_outcomes(trials) else symbol_ranges(trials)
    )
    from_chances = two_outcomes.lowest + both_sides(trials, "_p") * two_outcomes.width
    stated = both_sides(trials, "_mean")
    return np.where(np.isnan(stated), from_chances, stated)


def _own_two_outcomes(trials: pd.DataFrame) -> OutcomeRange:
    """Return the lower and higher outcome of each symbol, as (row, side), or NaN if unknown.

    They are known if the symbol paid exactly two, or only one while its chance was 0 or 1.
    """
    points = np.where(has_counted_outcome(trials)[:, None], both_sides(trials, "_reward"), np.nan)
    by_symbol = pd.Series(points.ravel()).groupby(symbol_numbers(trials).ravel())
    different = by_symbol.transform("nunique")
    is_certain = np.isin(both_sides(trials, "_p").ravel(), (0, 1))
    is_known = (different == 2) | ((different == 1) & is_certain)
    lower, higher = (by_symbol.transform(end).where(is_known).to_numpy() for end in ("min", "max"))
    return OutcomeRange(lower.reshape(-1, 2), higher.reshape(-1, 2))
