"""Which arms each bandit trial shows and what they pay, for the task and for simulations.

Both outcomes are always shown, so a schedule does not depend on choices and can be drawn whole.
"""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.settings.bandit import BanditSettings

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
    """Arm i starts at start_reward_rates[i].

    A large simulation passes walk_rates compiled as `walk`, so that a session needs no numba.
    """
    start_rates, step = settings.start_reward_rates, settings.walk_step_probability
    return _draw(start_rates, step, settings.main_trials, count, rng, walk)


def practice_schedule(settings: BanditSettings, rng: np.random.Generator) -> Schedules:
    return _draw(settings.practice_reward_rates, 0.0, settings.practice_trials, 1, rng)


def trials_per_block(arm_count: int) -> int:
    """A block holds every pair of arms once on each side."""
    return arm_count * (arm_count - 1)


def _draw(
    start_rates: tuple[float, ...],
    step: float,
    trials: int,
    count: int,
    rng: np.random.Generator,
    walk: Callable[..., None] = walk_rates,
) -> Schedules:
    pairs = np.array(list(permutations(range(len(start_rates)), 2)), dtype=np.int8)
    blocks = -(-trials // len(pairs))
    order = np.tile(np.arange(len(pairs)), (count, blocks, 1))
    rng.permuted(order, axis=2, out=order)
    arms = pairs.take(order.reshape(count, -1)[:, :trials], axis=0)

    starts = np.rint(np.multiply(start_rates, CERTAIN)).astype(np.int64)
    goes_up = rng.random((trials, count, 2)) < 0.5
    rates = np.empty(arms.shape)
    walk(arms, starts, round(step * CERTAIN), goes_up, rates)
    return Schedules(arms, rates, rng.random(arms.shape) < rates)
