"""Which arms each bandit trial shows and what they pay, for the task and for simulations.

Both outcomes are always shown, so a schedule does not depend on choices and can be drawn whole.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.settings.bandit import BanditSettings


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
    arms = pairs[order.reshape(count, -1)[:, :trials]]

    current = np.tile(np.array(start_rates, dtype=float), (count, 1))
    experiments = np.arange(count)[:, None]
    rates = np.empty(arms.shape)
    for trial in range(trials):
        shown = rates[:, trial] = current[experiments, arms[:, trial]]
        goes_up = (shown == 0) | ((shown < 1) & (rng.random(shown.shape) < 0.5))
        # Rounding lets a rate reach a bound exactly, from which it must bounce.
        moved = np.round(shown + np.where(goes_up, step, -step), 9)
        current[experiments, arms[:, trial]] = moved.clip(0, 1)
    return Schedules(arms, rates, rng.random(arms.shape) < rates)
