"""How often people chose the better symbol and were rewarded, overall and as they learned.

Each function takes the analysed rows of a checked bandit table. Only *free choices* count: trials
that were neither missed nor forced. The *better* symbol is the one with the higher true mean
outcome. A *reward* runs from 0 to 1 over its condition's outcomes (sessions/bandit/outcomes.py).
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.bandit.outcomes import (
    chosen_first,
    expected_points,
    scaled_rewards,
    symbol_numbers,
    symbol_ranges,
)

# The two measures of a choice, with the titles of their panels.
MEASURES = {"better_option": "Chose the better symbol", "reward": "Got the better outcome"}
# The paper's blocks have this many trials, and a point of the learning curve covers whole blocks.
BLOCK_TRIALS = 12
MOST_CURVE_POINTS = 20


def rate_differences(trials: pd.DataFrame) -> pd.Series:
    """Return the left symbol's true mean outcome minus the right's, with NaN where unknown.

    The unit is the range of the symbols' outcomes, or the wider of the two. Within a condition that
    has two outcome values, it is therefore left_p - right_p.
    """
    left, right = expected_points(trials).T
    difference = (left - right) / symbol_ranges(trials).width.max(axis=1)
    # Rounding keeps two equal means a tie, whatever sums produced them.
    return pd.Series(difference, trials.index).round(9)


def is_forced(trials: pd.DataFrame) -> pd.Series:
    """Say which trials were forced. A table without that column has none."""
    return trials.reindex(columns=["forced"])["forced"] == 1


def is_free_choice(trials: pd.DataFrame) -> pd.Series:
    """Say which trials were neither missed nor forced."""
    return trials["choice"].notna() & ~is_forced(trials)


def varying_levels(trials: pd.DataFrame, by: Sequence[str] = ()) -> list[str]:
    """List those of `group`, `condition` and the columns `by` that divide the trials."""
    names = dict.fromkeys(["group", "condition", *by])
    return [name for name in trials.filter(names) if trials[name].nunique() > 1]


def scored_trials(trials: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Score each trial, and keep its participant, visit and the columns `by`.

    `choices`, `forced` and `missed` say which kind of trial it was. The MEASURES, `rt_ms` and any
    confidence are NaN unless it was a free choice. A tie has no better symbol, and a choice whose
    outcome was not shown has no reward.
    """
    is_free = is_free_choice(trials)
    towards_choice = trials["choice"].map({"left": 1.0, "right": -1.0}).astype(float)
    advantage = (towards_choice * rate_differences(trials)).where(is_free)
    chosen_reward = chosen_first(scaled_rewards(trials), trials)[:, 0]
    scored = trials.filter(dict.fromkeys(["participant", "visit", *by])).assign(
        choices=is_free,
        forced=is_forced(trials) & trials["choice"].notna(),
        missed=trials["choice"].isna(),
        better_option=(advantage > 0).astype(float).where(advantage.abs() > 0),
        reward=np.where(is_free, chosen_reward, np.nan),
        rt_ms=trials.reindex(columns=["rt_ms"])["rt_ms"].astype(float).where(is_free),
    )
    if "confidence" in trials.select_dtypes("number"):
        confidence = trials["confidence"].where(is_free)
        scored["confidence"] = confidence
        scored["confidence_better"] = confidence.where(scored["better_option"] == 1)
        scored["confidence_worse"] = confidence.where(scored["better_option"] == 0)
    return scored


def performance(trials: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Return the counts and means of `scored_trials` for each person and level of `by`."""
    scored = scored_trials(trials, by)
    averaged = [*MEASURES, *scored.filter(like="confidence")]
    people = scored.groupby(["participant", *by], sort=False)
    return people.agg(
        trials=("missed", "size"),
        **{name: (name, "sum") for name in ("choices", "forced", "missed")},
        **{name: (name, "mean") for name in averaged},
        median_rt_ms=("rt_ms", "median"),
    ).reset_index()


def learning_curves(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each person's MEASURES in runs of trials. `trial` is the middle of the run.

    The count starts again at each visit or game, and wherever all symbols are replaced.
    """
    scored = scored_trials(trials)
    symbol_set = symbol_sets(trials)
    trials_before = scored.groupby(symbol_set).cumcount()
    longest = trials_before.max() + 1
    symbols_are_renewed = symbol_set.max() > scored.groupby(["participant", "visit"]).ngroups
    unit = 1 if symbols_are_renewed else BLOCK_TRIALS
    run_length = unit * math.ceil(longest / unit / MOST_CURVE_POINTS)
    # A remainder of up to half a run would be a noisy last point, so it joins the run before it.
    run_count = max(1, math.ceil(longest / run_length - 0.5))
    run = np.minimum(trials_before // run_length, run_count - 1)
    first_of_run = run * run_length + 1
    last_of_run = np.where(run == run_count - 1, longest, first_of_run + run_length - 1)
    scored["trial"] = (first_of_run + last_of_run) / 2
    return scored.groupby(["participant", "trial"])[list(MEASURES)].mean().reset_index()


def symbol_sets(trials: pd.DataFrame) -> NDArray[np.intp]:
    """Number, from 1, the stretches of rows that share no symbol with each other.

    A stretch ends at a row once no symbol that has appeared so far will appear again.
    """
    symbols, rows = symbol_numbers(trials), np.arange(len(trials))
    # The empty side of a single offer would tie all stretches together.
    symbols = np.where(trials[["left", "right"]].isna(), symbols[:, ::-1], symbols)
    last_row_of_symbol = pd.Series(rows.repeat(2)).groupby(symbols.ravel()).transform("max")
    furthest_needed = np.maximum.accumulate(
        last_row_of_symbol.to_numpy().reshape(-1, 2).max(axis=1)
    )
    ends_stretch = furthest_needed == rows
    return 1 + np.cumsum(ends_stretch) - ends_stretch
