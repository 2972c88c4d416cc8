"""Draw which two symbols each bandit trial shows and what they pay, for one set of symbols.

An *arm* is a symbol's number in the set, and its *rate* is its chance of the better outcome. Both
outcomes of a trial are always drawn, so a schedule does not depend on choices and can be drawn in
advance. Many are drawn at once for simulations. plans.py builds a visit's blocks from them.
"""

import math
from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.bandit.settings import BanditSettings

# The walk counts in billionths, so that a rate reaches a bound exactly.
CERTAIN = 1_000_000_000


class Schedules(NamedTuple):
    """Several people's schedules. The axes are (person, trial, side), with the left side first."""

    arms: NDArray[np.int8]
    reward_rates: NDArray[np.float64]
    rewards: NDArray[np.bool_]


def walk_rates(arms: NDArray, starts: NDArray, step: int, goes_up: NDArray, rates: NDArray) -> None:
    """Fill `rates` with a random walk: an arm's rate moves by one step after each showing.

    A rate stays within 0 and 1, and always steps away from a bound that it has reached. `starts`
    (one for each arm) and `step` are in billionths. `arms` and `rates` have the axes (person,
    trial, side), and the coin tosses `goes_up` have (trial, person, side).

    It is written as plain loops so that numba can compile it.
    """
    for person in range(len(arms)):
        current = starts.copy()
        for trial in range(arms.shape[1]):
            for side in range(2):
                arm = arms[person, trial, side]
                rate = current[arm]
                rates[person, trial, side] = rate / CERTAIN
                # With `or` and `and`, the compiled loop would branch on every coin toss.
                rises = (rate == 0) | ((rate < CERTAIN) & goes_up[trial, person, side])
                moved = rate + step if rises else rate - step
                current[arm] = min(max(moved, 0), CERTAIN)


def main_schedules(
    settings: BanditSettings,
    count: int,
    rng: np.random.Generator,
    walk: Callable[..., None] = walk_rates,
) -> Schedules:
    """Draw all main trials with one set of symbols, for `count` people.

    Arm i starts at start_reward_rates[i].

    A large simulation passes walk_rates compiled as `walk`, so that a session needs no numba.
    """
    start_rates, step = settings.start_reward_rates, settings.walk_step_probability
    drawn = _draw(start_rates, pairs_of(settings), step, settings.main_trials, count, rng, walk)
    if settings.reverse_every_trials:
        # In every second stretch, each chance and its outcomes go to the opposite arm.
        is_reversed = np.arange(settings.main_trials) // settings.reverse_every_trials % 2 == 1
        drawn.arms[:, is_reversed] = _opposites(settings)[drawn.arms[:, is_reversed]]
    return drawn


def practice_schedule(settings: BanditSettings, rng: np.random.Generator) -> Schedules:
    """Draw one person's practice: two symbols whose rates stay fixed."""
    rates, pairs = settings.practice_reward_rates, [(0, 1), (1, 0)]
    return _draw(rates, pairs, 0.0, settings.practice_trials, 1, rng)


def pairs_of(settings: BanditSettings) -> list[tuple[int, int]]:
    """Return the (left, right) arms that meet. Each pair occurs once on each side."""
    pairs = permutations(range(len(settings.start_reward_rates)), 2)
    if settings.pairs == "all":
        return list(pairs)
    return [(left, right) for left, right in pairs if left // 2 == right // 2]


def _opposites(settings: BanditSettings) -> NDArray[np.intp]:
    """Return, for each arm, the arm with which it trades chances at a reversal.

    In fixed pairs that is its partner. Otherwise the best trades with the worst, the second best
    with the second worst, and so on, as they were at the start.
    """
    arms = np.arange(len(settings.start_reward_rates))
    if settings.pairs == "fixed":
        return arms.reshape(-1, 2)[:, ::-1].ravel()
    worst_to_best = np.argsort(settings.start_reward_rates, kind="stable")
    opposites = np.empty_like(arms)
    opposites[worst_to_best] = worst_to_best[::-1]
    return opposites


def _draw(
    start_rates: tuple[float, ...],
    meetings: list[tuple[int, int]],
    step: float,
    trials: int,
    count: int,
    rng: np.random.Generator,
    walk: Callable[..., None] = walk_rates,
) -> Schedules:
    """Draw trials in rounds, each of which shows all `meetings` once in a random order."""
    pairs = np.array(meetings, dtype=np.int8)
    rounds = math.ceil(trials / len(pairs))
    order = np.tile(np.arange(len(pairs)), (count, rounds, 1))
    rng.permuted(order, axis=2, out=order)
    arms = pairs.take(order.reshape(count, -1)[:, :trials], axis=0)

    starts = np.rint(np.multiply(start_rates, CERTAIN)).astype(np.int64)
    goes_up = rng.random((trials, count, 2)) < 0.5
    rates = np.empty(arms.shape)
    walk(arms, starts, round(step * CERTAIN), goes_up, rates)
    return Schedules(arms, rates, rng.random(arms.shape) < rates)
