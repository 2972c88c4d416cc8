"""Which outcomes synthetic participants see, and for how long they look at each.

A dwell is a share of the feedback period. A study may show outcomes openly, reveal each only when
it is looked at, or show them in turn for set times. Looks at open outcomes are shaped after Figure
5 of Tarantola et al. (2021). The first axis of every array is (chosen outcome, unchosen outcome).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

SHORTEST_DWELL = 0.04
LONGEST_TOTAL_DWELL = 0.85
# By whether the chosen outcome is a reward, then by whether the unchosen one is: the chance of any
# look and, given one, the chances that the chosen and the unchosen outcome get a look.
LOOK_CHANCES = np.array(
    [[(0.46, 0.72, 0.72), (0.78, 0.62, 0.92)], [(0.48, 0.85, 0.55), (0.46, 0.72, 0.72)]]
)
# A beta distribution of the share that one look takes: its mean is about a second in three.
DWELL_SHAPE = (2.2, 4.0)
# The chances of uncovering each outcome by a look. They are an assumption, as no paper gives them.
# A hidden outcome cannot draw the eye by what it is.
REVEALING_CHANCES = (0.95, 0.7)
# The share of a timed outcome's period that is spent on it. The rest goes on getting there.
TIMED_LOOK_SHARE = 0.7
# The share of the time until a response that is spent on either symbol.
CHOICE_LOOK_SHARE = 0.6


def draw_viewing(
    rng: np.random.Generator,
    rewards: NDArray,
    feedback: ArrayLike,
    reveal: ArrayLike,
    timed_shares: NDArray,
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return the dwell on each outcome, and whether it was shown.

    `rewards` are 0 or 1. `feedback` (complete, partial or none) and `reveal` are the settings of
    those names. `timed_shares` give the share of the period for which each outcome shows, and are
    NaN unless it is timed.
    """
    shown = np.stack([np.not_equal(feedback, "none"), np.equal(feedback, "complete")])
    dwell = draw_dwells(rng, np.where(shown, rewards, 0))
    is_by_gaze = np.equal(reveal, "gaze")
    if is_by_gaze.any():
        is_uncovered = (rng.random(dwell.shape).T < REVEALING_CHANCES).T
        longest_extra = LONGEST_TOTAL_DWELL / 2 - SHORTEST_DWELL
        lengths = SHORTEST_DWELL + longest_extra * rng.beta(*DWELL_SHAPE, dwell.shape)
        dwell = np.where(is_by_gaze, lengths, dwell)
        shown = shown & (is_uncovered | ~is_by_gaze)
    dwell = np.where(np.isnan(timed_shares), dwell, TIMED_LOOK_SHARE * timed_shares)
    return np.where(shown, dwell, 0.0), shown


def draw_choice_dwells(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Draw the shares of the time until a response that go to each symbol, as (side, *shape).

    They are unrelated to the symbols' values, and are an assumption. Here the first axis is
    (left, right).
    """
    left_share = rng.beta(3, 3, shape)
    return CHOICE_LOOK_SHARE * np.stack([left_share, 1 - left_share])


def chance_of_chosen_first(rewards: Sequence[float], bias: float) -> float:
    """Return the chance that the chosen outcome comes first, in a trial with a look at both.

    `rewards` are NaN for an outcome that is not in view as the feedback begins, which cannot draw
    the eye. In other trials only one outcome gets a look, and that is more often the reward. The
    order makes up for this, so that the share of all first looks that go to the chosen outcome is

        0.5 + bias if both were rewarded, 0.5 - bias if neither was, and otherwise 0.5.

    That share is P(only chosen) + P(both) * the chance returned, given a look at either.
    """
    chosen_reward, unchosen_reward = rewards
    if np.isnan(rewards).any():
        return 0.5
    wanted_share = 0.5 + bias * (chosen_reward + unchosen_reward - 1)
    _, chosen_chance, unchosen_chance = LOOK_CHANCES[int(chosen_reward), int(unchosen_reward)]
    only_chosen, both = 1 - unchosen_chance, chosen_chance + unchosen_chance - 1
    return float((wanted_share - only_chosen) / both)


def draw_dwells(rng: np.random.Generator, rewards: NDArray) -> NDArray[np.float64]:
    """Draw the dwells on two outcomes that are in plain view, given their rewards of 0 or 1."""
    chosen_reward, unchosen_reward = np.asarray(rewards, int)
    chances = LOOK_CHANCES[chosen_reward, unchosen_reward]
    any_chance, chosen_chance, unchosen_chance = np.moveaxis(chances, -1, 0)
    draw_for_any, draw_for_which = rng.random((2, *np.shape(any_chance)))
    # The two looks overlap as little as they can, so that there is always at least one.
    looked = np.array([draw_for_which < chosen_chance, draw_for_which >= 1 - unchosen_chance])

    # Each look lasts the shortest dwell and an extra time. Extras shrink until both looks fit.
    extras = np.where(looked, rng.beta(*DWELL_SHAPE, looked.shape) * LONGEST_TOTAL_DWELL, 0.0)
    room = LONGEST_TOTAL_DWELL - SHORTEST_DWELL * looked.sum(axis=0)
    shrink = np.minimum(1.0, 0.999 * room / extras.sum(axis=0))
    return np.where(looked & (draw_for_any < any_chance), SHORTEST_DWELL + shrink * extras, 0.0)
