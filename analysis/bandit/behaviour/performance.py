"""How often people chose the better symbol and were rewarded, overall and as they learned."""

import math

import numpy as np
import pandas as pd

MEASURES = {"better_option": "Chose the better symbol", "reward": "Was rewarded"}
BLOCK_TRIALS = 12
MOST_CURVE_POINTS = 20


def rate_differences(trials: pd.DataFrame) -> pd.Series:
    """The true reward rate of the left symbol minus the right's; NaN where unknown."""
    rates = trials.reindex(columns=["left_p", "right_p"]).astype(float)
    # Rounding keeps two equal rates a tie, whatever sums produced them.
    return (rates["left_p"] - rates["right_p"]).round(9)


def scored_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Each trial's MEASURES as 0 or 1. A missed trial has neither, and a tie no better symbol."""
    side = trials["choice"].map({"left": 1.0, "right": -1.0}).astype(float)
    advantage = side * rate_differences(trials)
    reward = trials["left_reward"].where(side > 0, trials["right_reward"])
    return trials[["participant", "visit"]].assign(
        missed=side.isna(),
        better_option=(advantage > 0).astype(float).where(advantage.abs() > 0),
        reward=reward.where(side.notna()),
        rt_ms=trials.reindex(columns=["rt_ms"])["rt_ms"].astype(float).where(side.notna()),
    )


def performance(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each person."""
    people = scored_trials(trials).groupby("participant", sort=False)
    return people.agg(
        trials=("missed", "size"),
        missed=("missed", "sum"),
        better_option=("better_option", "mean"),
        reward=("reward", "mean"),
        median_rt_ms=("rt_ms", "median"),
    ).reset_index()


def learning_curves(trials: pd.DataFrame) -> pd.DataFrame:
    """Each person's MEASURES in runs of whole blocks, placed at the run's middle `trial`."""
    scored = scored_trials(trials)
    rank = scored.groupby(["participant", "visit"]).cumcount()
    longest = rank.max() + 1
    width = BLOCK_TRIALS * math.ceil(longest / BLOCK_TRIALS / MOST_CURVE_POINTS)
    first = rank // width * width + 1
    scored["trial"] = (first + np.minimum(first + width - 1, longest)) / 2
    return scored.groupby(["participant", "trial"])[list(MEASURES)].mean().reset_index()
