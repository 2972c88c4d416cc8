"""The compiled loop in which all agents play the same experiments."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gazebias.analysis.bandit.agents.strategies import STRATEGIES
from gazebias.analysis.bandit.compiler.batches import aligned_zeros
from gazebias.sessions.design.bandit_schedule import walk_rates

# Agents are padded to a multiple of this, so that the vectorised loop leaves no slow remainder.
AGENT_MULTIPLE = 32
# The first agents' rewards are kept trial by trial.
TRACED = len(STRATEGIES)

compiled_walk = njit(cache=True, nogil=True, error_model="numpy")(walk_rates)


class Experiments(NamedTuple):
    """`arms` and `rewards` are (experiment, trial, side), and `thresholds` (experiment, trial).

    An agent goes left when its left value exceeds its right by more than the threshold.
    """

    arms: NDArray[np.int8]
    rewards: NDArray[np.bool_]
    thresholds: NDArray[np.float32]
    late_from: int


class Agents(NamedTuple):
    """`rates` is (rewarded, chosen, agent). The STRATEGIES come first."""

    rates: NDArray[np.float32]
    initial_value: float


def play(experiments: Experiments, agents: Agents) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    """Late rewards as (experiment, agent), and all rewards as (traced agent, experiment, trial)."""
    count, agent_count = len(experiments.arms), agents.rates.shape[2]
    values = aligned_zeros(int(experiments.arms.max()) + 1, agent_count)
    late_rewards = aligned_zeros(count, agent_count)
    trial_rewards = np.empty((TRACED, *experiments.thresholds.shape), np.int8)
    _play(experiments, agents, values, late_rewards, trial_rewards)
    return late_rewards, trial_rewards


@njit(cache=True, nogil=True, fastmath={"contract"}, _nrt=False)
def _play(
    experiments: Any, agents: Any, values: Any, late_rewards: Any, trial_rewards: Any
) -> None:
    """Within a trial all agents share arms and outcomes, so loops over them read whole rows.

    Those loops become vector instructions only if both rates are read before one is picked, and
    both are picked before a value is stored.
    """
    arms, rewards, thresholds, late_from = experiments
    rates, initial_value = agents
    agent_count = values.shape[1]
    for experiment in range(len(arms)):
        values[:] = initial_value
        total = late_rewards[experiment]
        sure_rewards = np.float32(0)
        for trial in range(arms.shape[1]):
            # An unsigned index needs no test for counting from the end.
            left, right = np.uint8(arms[experiment, trial, 0]), np.uint8(arms[experiment, trial, 1])
            left_paid = np.uint8(rewards[experiment, trial, 0])
            right_paid = np.uint8(rewards[experiment, trial, 1])
            left_reward, right_reward = np.float32(left_paid), np.float32(right_paid)
            threshold, advantage = thresholds[experiment, trial], left_reward - right_reward

            for agent in range(TRACED):
                went_left = values[left, agent] - values[right, agent] > threshold
                earned = (went_left & left_paid) | ((not went_left) & right_paid)
                trial_rewards[agent, experiment, trial] = earned
            if trial >= late_from:
                sure_rewards += right_reward
                for agent in range(agent_count if advantage else 0):
                    went_left = values[left, agent] - values[right, agent] > threshold
                    total[agent] += np.float32(went_left) * advantage

            for agent in range(agent_count):
                left_value, right_value = values[left, agent], values[right, agent]
                went_left = left_value - right_value > threshold
                left_skipped, left_taken = rates[left_paid, 0, agent], rates[left_paid, 1, agent]
                right_skipped = rates[right_paid, 0, agent]
                right_taken = rates[right_paid, 1, agent]
                left_rate = left_taken if went_left else left_skipped
                right_rate = right_skipped if went_left else right_taken
                values[left, agent] = left_value + left_rate * (left_reward - left_value)
                values[right, agent] = right_value + right_rate * (right_reward - right_value)
        for agent in range(agent_count):
            total[agent] += sure_rewards
