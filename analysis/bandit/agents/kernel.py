"""The compiled loop in which all agents play the same experiments."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

# Agents are padded to a multiple of this, so that the vectorised loop leaves no slow remainder.
LANES = 32
CACHE_LINE_BYTES = 64


class Experiments(NamedTuple):
    """`arms` and `rewards` are (experiment, trial, side), and `thresholds` (experiment, trial).

    An agent goes left when its left value exceeds its right by more than the threshold.
    """

    arms: NDArray[np.int8]
    rewards: NDArray[np.bool_]
    thresholds: NDArray[np.float32]
    late_from: int


class Agents(NamedTuple):
    """Both arrays are (rewarded, agent). Rewards are kept trial by trial for the first `traced`."""

    unchosen_rate: NDArray[np.float32]
    chosen_extra: NDArray[np.float32]
    initial_value: float
    traced: int


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """An array that starts at a cache line, so that no vector of it straddles two."""
    size = 4 * math.prod(shape)
    memory = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE_BYTES
    return memory[start : start + size].view(np.float32).reshape(shape)


def play(experiments: Experiments, agents: Agents) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    """Late rewards as (experiment, agent), and all rewards as (traced agent, experiment, trial)."""
    count, agent_count = len(experiments.arms), agents.unchosen_rate.shape[1]
    values = aligned_zeros(int(experiments.arms.max()) + 1, agent_count)
    late_rewards = aligned_zeros(count, agent_count)
    trial_rewards = np.empty((agents.traced, *experiments.thresholds.shape), np.int8)
    _play(experiments, agents, values, late_rewards, trial_rewards)
    return late_rewards, trial_rewards


@njit(cache=True, nogil=True, fastmath={"contract"}, _nrt=False)
def _play(
    experiments: Any, agents: Any, values: Any, late_rewards: Any, trial_rewards: Any
) -> None:
    """Within a trial all agents share arms and outcomes, so loops over them read whole rows.

    With the choice as a factor and not a branch, those loops become vector instructions.
    """
    arms, rewards, thresholds, late_from = experiments
    unchosen_rate, chosen_extra, initial_value, traced = agents
    agent_count = values.shape[1]
    for experiment in range(len(arms)):
        values[:] = initial_value
        total = late_rewards[experiment]
        sure_rewards = np.float32(0)
        for trial in range(arms.shape[1]):
            left, right = values[arms[experiment, trial, 0]], values[arms[experiment, trial, 1]]
            left_paid = int(rewards[experiment, trial, 0])
            right_paid = int(rewards[experiment, trial, 1])
            left_reward, right_reward = np.float32(left_paid), np.float32(right_paid)
            threshold = thresholds[experiment, trial]

            for agent in range(traced):
                earned = (left_paid - right_paid) * (left[agent] - right[agent] > threshold)
                trial_rewards[agent, experiment, trial] = right_paid + earned
            if trial >= late_from:
                sure_rewards += right_reward
                if left_paid != right_paid:
                    for agent in range(agent_count):
                        went_left = np.float32(left[agent] - right[agent] > threshold)
                        total[agent] += went_left * (left_reward - right_reward)

            left_base, left_extra = unchosen_rate[left_paid], chosen_extra[left_paid]
            right_base, right_extra = unchosen_rate[right_paid], chosen_extra[right_paid]
            for agent in range(agent_count):
                left_value, right_value = left[agent], right[agent]
                went_left = np.float32(left_value - right_value > threshold)
                left_rate = left_base[agent] + went_left * left_extra[agent]
                right_rate = right_base[agent] + (np.float32(1) - went_left) * right_extra[agent]
                left[agent] = left_value + left_rate * (left_reward - left_value)
                right[agent] = right_value + right_rate * (right_reward - right_value)
        for agent in range(agent_count):
            total[agent] += sure_rewards
