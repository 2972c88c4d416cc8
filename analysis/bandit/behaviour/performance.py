"""How often people chose the better symbol and were rewarded, overall and as they learned."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazebias.sessions.tables import chosen_first, scaled_rewards, symbol_numbers

MEASURES = {"better_option": "Chose the better symbol", "reward": "Got the better outcome"}
BLOCK_TRIALS = 12
MOST_CURVE_POINTS = 20


def rate_differences(trials: pd.DataFrame) -> pd.Series:
    """The true reward rate of the left symbol minus the right's; NaN where unknown."""
    rates = trials.reindex(columns=["left_p", "right_p"]).astype(float)
    # Rounding keeps two equal rates a tie, whatever sums produced them.
    return (rates["left_p"] - rates["right_p"]).round(9)


def is_forced(trials: pd.DataFrame) -> pd.Series:
    """True for forced trials. A table without that column has none."""
    return trials.reindex(columns=["forced"])["forced"] == 1


def is_free_choice(trials: pd.DataFrame) -> pd.Series:
    """True for trials that were neither missed nor forced."""
    return trials["choice"].notna() & ~is_forced(trials)


def varying_levels(trials: pd.DataFrame, by: Sequence[str] = ()) -> list[str]:
    """Those of `group`, `condition` and `by` that divide the trials."""
    names = dict.fromkeys(["group", "condition", *by])
    return [name for name in trials.filter(names) if trials[name].nunique() > 1]


def scored_trials(trials: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Each free choice's MEASURES as 0 or 1.

    A tie has no better symbol, and a choice whose outcome was not shown has no reward.
    """
    is_free = is_free_choice(trials)
    side = trials["choice"].map({"left": 1.0, "right": -1.0}).astype(float).where(is_free)
    advantage = side * rate_differences(trials)
    reward = chosen_first(scaled_rewards(trials), trials)[:, 0]
    scored = trials.filter(dict.fromkeys(["participant", "visit", *by])).assign(
        choices=is_free,
        forced=is_forced(trials) & trials["choice"].notna(),
        missed=trials["choice"].isna(),
        better_option=(advantage > 0).astype(float).where(advantage.abs() > 0),
        reward=np.where(is_free, reward, np.nan),
        rt_ms=trials.reindex(columns=["rt_ms"])["rt_ms"].astype(float).where(is_free),
    )
    for name in trials.filter(["confidence"]).select_dtypes("number"):
        scored[name] = trials[name].where(is_free)
        scored["confidence_better"] = scored[name].where(scored["better_option"] == 1)
        scored["confidence_worse"] = scored[name].where(scored["better_option"] == 0)
    return scored


def performance(trials: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each person, and for each level of the columns `by`."""
    scored = scored_trials(trials, by)
    means = [*MEASURES, *scored.filter(like="confidence")]
    people = scored.groupby(["participant", *by], sort=False)
    return people.agg(
        trials=("missed", "size"),
        **{name: (name, "sum") for name in ("choices", "forced", "missed")},
        **{name: (name, "mean") for name in means},
        median_rt_ms=("rt_ms", "median"),
    ).reset_index()


def learning_curves(trials: pd.DataFrame) -> pd.DataFrame:
    """Each person's MEASURES in runs of trials, placed at the run's middle `trial`.

    The count starts again at each visit, and wherever all symbols are replaced.
    """
    scored = scored_trials(trials)
    sets = symbol_sets(trials)
    rank = scored.groupby(sets).cumcount()
    longest = rank.max() + 1
    is_renewed = sets.max() > scored.groupby(["participant", "visit"]).ngroups
    unit = 1 if is_renewed else BLOCK_TRIALS
    width = unit * math.ceil(longest / unit / MOST_CURVE_POINTS)
    first = rank // width * width + 1
    scored["trial"] = (first + np.minimum(first + width - 1, longest)) / 2
    return scored.groupby(["participant", "trial"])[list(MEASURES)].mean().reset_index()


def symbol_sets(trials: pd.DataFrame) -> np.ndarray:
    """Numbers from 1 for the stretches of rows that share no symbol with each other."""
    symbols, rows = symbol_numbers(trials), np.arange(len(trials))
    last_rows = pd.Series(rows.repeat(2)).groupby(symbols.ravel()).transform("max").to_numpy()
    ends = np.maximum.accumulate(last_rows)[1::2] == rows
    return np.cumsum(np.r_[True, ends[:-1]])
