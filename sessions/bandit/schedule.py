"""Which arms each bandit trial shows and what they pay, for the task and for simulations.

Both outcomes are always drawn, so a schedule does not depend on choices and can be drawn whole.
"""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.bandit.settings import BanditSettings

# The walk counts in billionths, so that a rate reaches a bound exactly.
CERTAIN = 1_000_000_000


class Schedules(NamedTuple):
    """Arrays of shape (experiment, trial, side), with the left side first."""

    arms: NDArray[np.int8]
    reward_rates: NDArray[np.float64]
    rewards: NDArray[np.bool_]


def walk_rates(arms: NDArray, starts: NDArray, step: int, goes_up: NDArray, rates: NDArray) -> None:
    """Fill `rates`. An arm's rate moves after each showing, and bounces from 0 and 1."""
    for experiment in range(len(arms)):
        current = starts.copy()
        for trial in range(arms.shape[1]):
            for side in range(2):
                arm = arms[experiment, trial, side]
                rate = current[arm]
                rates[experiment, trial, side] = rate / CERTAIN
                rises = (rate == 0) | ((rate < CERTAIN) & goes_up[trial, experiment, side])
                current[arm] = min(max(rate - step + rises * 2 * step, 0), CERTAIN)


def main_schedules(
    settings: BanditSettings,
    count: int,
    rng: np.random.Generator,
    walk: Callable[..., None] = walk_rates,
) -> Schedules:
    """One set of symbols, for all main trials. Arm i starts at start_reward_rates[i].

    A large simulation passes walk_rates compiled as `walk`, so that a session needs no numba.
    """
    start_rates, step = settings.start_reward_rates, settings.walk_step_probability
    drawn = _draw(start_rates, pairs_of(settings), step, settings.main_trials, count, rng, walk)
    if settings.reverse_every_trials:
        is_reversed = np.arange(settings.main_trials) // settings.reverse_every_trials % 2 == 1
        drawn.arms[:, is_reversed] = _opposites(settings)[drawn.arms[:, is_reversed]]
    return drawn


def practice_schedule(settings: BanditSettings, rng: np.random.Generator) -> Schedules:
    rates, pairs = settings.practice_reward_rates, [(0, 1), (1, 0)]
    return _draw(rates, pairs, 0.0, settings.practice_trials, 1, rng)


def pairs_of(settings: BanditSettings) -> list[tuple[int, int]]:
    """The arms that meet, once on each side. All are shown before any is shown again."""
    pairs = permutations(range(len(settings.start_reward_rates)), 2)
    return [(a, b) for a, b in pairs if settings.pairs == "all" or a // 2 == b // 2]


def _opposites(settings: BanditSettings) -> NDArray[np.intp]:
    """With which arm each trades chances: its partner, or the best with the worst and so on."""
    order = np.argsort(settings.start_reward_rates, kind="stable")
    return np.arange(len(order)) ^ 1 if settings.pairs == "fixed" else order[::-1][order.argsort()]


def _draw(
    start_rates: tuple[float, ...],
    meetings: list[tuple[int, int]],
    step: float,
    trials: int,
    count: int,
    rng: np.random.Generator,
    walk: Callable[..., None] = walk_rates,
) -> Schedules:
    pairs = np.array(meetings, dtype=np.int8)
    blocks = -(-trials // len(pairs))
    order = np.tile(np.arange(len(pairs)), (count, blocks, 1))
    rng.permuted(order, axis=2, out=order)
    arms = pairs.take(order.reshape(count, -1)[:, :trials], axis=0)

    starts = np.rint(np.multiply(start_rates, CERTAIN)).astype(np.int64)
    goes_up = rng.random((trials, count, 2)) < 0.5
    rates = np.empty(arms.shape)
    walk(arms, starts, round(step * CERTAIN), goes_up, rates)
    return Schedules(arms, rates, rng.random(arms.shape) < rates)
