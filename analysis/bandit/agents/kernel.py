"""The loop in which many artificial agents play the same bandit experiments, compiled by numba.

An agent is the paper's learner with four fixed learning rates, one for each kind of outcome
(rewarded or not, by chosen or not). It sees both outcomes, and for each of the two symbols

    value += rate * (reward - value)

The innermost loop runs over agents, which all meet the same symbols and rewards, so that the
processor can do several at once. A test checks that this plays like the model m5 that we fit.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gazebias.analysis.bandit.agents.strategies import STRATEGIES
from gazebias.sessions.bandit.schedule import walk_rates

# The first agents are the STRATEGIES, and only their rewards are kept trial by trial.
TRACED = len(STRATEGIES)

# The sessions' own random walk of the reward rates, made fast enough for 100,000 experiments.
compiled_walk = njit(cache=True, nogil=True, error_model="numpy")(walk_rates)


class Experiments(NamedTuple):
    """What every agent meets.

    `arms` (the symbols shown) and `rewards` are (experiment, trial, side). `thresholds`, of
    (experiment, trial), is the noise in choices: an agent goes left when its left value exceeds
    its right one by more than the threshold. Trials from `late_from` on are late.
    """

    arms: NDArray[np.int8]
    rewards: NDArray[np.bool_]
    thresholds: NDArray[np.float32]
    late_from: int


class Agents(NamedTuple):
    """Learning rates as (rewarded, chosen, agent), and the value at which every symbol starts."""

    rates: NDArray[np.float32]
    initial_value: float


class Earnings(NamedTuple):
    """The rewards that agents earned.

    `late` is the sum over the late trials, as (experiment, agent). `by_trial` is 0 or 1, as
    (agent, experiment, trial), for the first TRACED agents.
    """

    late: NDArray[np.float32]
    by_trial: NDArray[np.int8]


def play(experiments: Experiments, agents: Agents) -> Earnings:
    """Let every agent play every experiment."""
    count, trials = experiments.thresholds.shape
    earnings = Earnings(
        late=np.zeros((count, agents.rates.shape[-1]), np.float32),
        by_trial=np.empty((TRACED, count, trials), np.int8),
    )
    _play_all(
        np.ascontiguousarray(experiments.arms),
        np.ascontiguousarray(experiments.rewards),
        experiments.thresholds,
        experiments.late_from,
        agents.rates,
        agents.initial_value,
        earnings.late,
        earnings.by_trial,
    )
    return earnings


@njit(cache=True, nogil=True, fastmath={"contract"})
def _play_all(
    arms: NDArray[np.int8],
    rewards: NDArray[np.bool_],
    thresholds: NDArray[np.float32],
    late_from: int,
    rates: NDArray[np.float32],
    initial_value: float,
    late: NDArray[np.float32],
    by_trial: NDArray[np.int8],
) -> None:
    """Fill in `late` and `by_trial`. The arrays are those of the three records above."""
    agent_count = rates.shape[-1]
    values = np.empty((arms.max() + 1, agent_count), np.float32)  # (symbol, agent)
    for experiment in range(thresholds.shape[0]):
        values[:] = initial_value
        for trial in range(thresholds.shape[1]):
            left, right = arms[experiment, trial, 0], arms[experiment, trial, 1]
            left_paid = int(rewards[experiment, trial, 0])
            right_paid = int(rewards[experiment, trial, 1])
            left_reward, right_reward = np.float32(left_paid), np.float32(right_paid)
            threshold = thresholds[experiment, trial]

            for agent in range(TRACED):
                goes_left = values[left, agent] - values[right, agent] > threshold
                by_trial[agent, experiment, trial] = left_paid if goes_left else right_paid

            is_late = trial >= late_from
            for agent in range(agent_count):
                left_value, right_value = values[left, agent], values[right, agent]
                # All four rates are read before the choice. A read that depended on it would keep
                # the processor from taking several agents at once.
                left_if_chosen, left_if_not = rates[left_paid, 1, agent], rates[left_paid, 0, agent]
                right_if_chosen = rates[right_paid, 1, agent]
                right_if_not = rates[right_paid, 0, agent]
                if left_value - right_value > threshold:
                    left_rate, right_rate, earned = left_if_chosen, right_if_not, left_reward
                else:
                    left_rate, right_rate, earned = left_if_not, right_if_chosen, right_reward
                values[left, agent] = left_value + left_rate * (left_reward - left_value)
                values[right, agent] = right_value + right_rate * (right_reward - right_value)
                if is_late:
                    late[experiment, agent] += earned
