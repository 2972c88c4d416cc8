"""Which arms each bandit trial shows and what they pay, for the task and for simulations.

Both outcomes are always shown, so a schedule does not depend on choices and can be drawn whole.
"""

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


def main_schedules(settings: BanditSettings, count: int, rng: np.random.Generator) -> Schedules:
    """Arm i starts at start_reward_rates[i]."""
    return _draw(
        settings.start_reward_rates,
        settings.walk_step_probability,
        settings.main_trials,
        count,
        rng,
    )


def practice_schedule(settings: BanditSettings, rng: np.random.Generator) -> Schedules:
    return _draw(settings.practice_reward_rates, 0.0, settings.practice_trials, 1, rng)


def trials_per_block(arm_count: int) -> int:
    """A block holds every pair of arms once on each side."""
    return arm_count * (arm_count - 1)


def _draw(
    start_rates: tuple[float, ...], step: float, trials: int, count: int, rng: np.random.Generator
) -> Schedules:
    pairs = np.array(list(permutations(range(len(start_rates)), 2)), dtype=np.int8)
    blocks = -(-trials // len(pairs))
    order = rng.permuted(np.tile(np.arange(len(pairs)), (count, blocks, 1)), axis=2)
    arms = pairs.take(order.reshape(count, -1)[:, :trials], axis=0)
    rates = _walk(arms, start_rates, step, rng)
    return Schedules(arms, rates, rng.random(arms.shape) < rates)


def _walk(
    arms: NDArray[np.int8], start_rates: tuple[float, ...], step: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """The rate of each shown arm. It moves after the showing, and bounces from 0 and 1."""
    count, trials, _ = arms.shape
    stride = np.int32(round(step * CERTAIN))
    current = np.tile(np.rint(np.multiply(start_rates, CERTAIN)).astype(np.int32), count)
    first_arms = np.arange(count).repeat(2) * len(start_rates)
    shown_arms = _swap_leading_axes(arms).reshape(trials, 2 * count)
    rates = np.empty(shown_arms.shape, np.int32)
    for trial in range(trials):
        places = first_arms + shown_arms[trial]
        shown = rates[trial] = current[places]
        goes_up = (shown == 0) | ((shown < CERTAIN) & (rng.random(len(shown)) < 0.5))
        moved = shown - stride + goes_up * (2 * stride)
        current[places] = moved.clip(np.int32(0), np.int32(CERTAIN))
    return _swap_leading_axes(rates.reshape(trials, count, 2)) / CERTAIN


def _swap_leading_axes(pairs: NDArray) -> NDArray:
    """Moving each pair as one wider number is several times as fast as moving its halves."""
    wide = pairs.view(f"i{2 * pairs.itemsize}")
    return np.ascontiguousarray(wide.swapaxes(0, 1)).view(pairs.dtype)
