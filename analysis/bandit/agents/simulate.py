"""Play many bandit experiments with every artificial agent, and say how precise the means are.

An experiment is one session's schedule of symbols and rewards. They are drawn and played in chunks
(by kernel.py), and only sums are kept. strategies.py says which agents there are.

All agents meet the same schedules and the same choice noise, so a difference between two of them
has a far smaller Monte Carlo error than either mean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.agents import kernel
from gazebias.analysis.bandit.agents.strategies import (
    STRATEGIES,
    ImitatedPeople,
    grid_rates,
    strategy_rates,
)
from gazebias.analysis.bandit.models import CELLS
from gazebias.sessions.bandit.schedule import Schedules, main_schedules
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import derive_seed

# The agents cannot follow a study that changes any of these settings.
NOT_SIMULATED = (
    "conditions",
    "blocks",
    "schedule_file",
    "feedback",
    "no_feedback_share",
    "forced_share",
    "outcomes",
    "reveal",
)
EXPERIMENTS = 100_000
EARLY_TRIALS = 20
# Trials drawn at a time, over all the experiments of a chunk: few enough to stay in cache.
CHUNK_TRIALS = 120_000
# Few enough that a count of experiments fits 16 bits.
MOST_CHUNK_EXPERIMENTS = 4000
KEPT_HEAP_BYTES = 16_000_000
# Players who do not learn: one knows the true rates, one the coming rewards, and one guesses.
BENCHMARKS = ("better_option", "omniscient", "chance")

Play = Callable[[kernel.Experiments, kernel.Agents], kernel.Earnings]


@dataclass(frozen=True)
class AgentResults:
    """Rewards per trial, each with its standard error and its paired gap to the observed strategy.

    `strategies` has a row for each strategy, in which `late_reward` covers the second half of the
    trials and `early_reward` the first few. `curves` has a row for each trial and strategy, `grids`
    one for each pair of rates, and `benchmarks` one for each of the BENCHMARKS.
    """

    strategies: pd.DataFrame
    curves: pd.DataFrame
    grids: pd.DataFrame
    benchmarks: pd.DataFrame


class Sums(NamedTuple):
    """Sums over experiments, from which means and standard errors follow.

    Each is (3, agent), or (3, trial, agent) for `by_trial`. The three are the sums of an agent's
    rewards, of their squares, and of their products with the first agent's (the observed strategy).
    They add up whole numbers or halves, so they are exact in any order.
    """

    late: NDArray[np.float64]
    early: NDArray[np.float64]
    by_trial: NDArray[np.float64]
    benchmarks: NDArray[np.float64]


def simulate_agents(
    population: ImitatedPeople,
    task: BanditSettings,
    seed: int,
    experiments: int = EXPERIMENTS,
    *,
    workers: int | None = None,
    progress: Progress = silent,
    play: Play = kernel.play,
) -> AgentResults:
    """Let the three strategies and every cell of the grids play the same experiments.

    `play` is there so that the benchmark can put another implementation in the kernel's place.
    """
    _require_plain_design(task)
    strategies, grids = strategy_rates(population), grid_rates(population)
    # The grids share some agents, such as those with one rate, who need to play only once.
    grid_agents, agent_of_cell = np.unique(grids[list(CELLS)], axis=0, return_inverse=True)
    rates = np.vstack([strategies[list(CELLS)], grid_agents])
    agents = arrange_agents(rates, population.initial_value)

    chunk_size = min(MOST_CHUNK_EXPERIMENTS, CHUNK_TRIALS // task.main_trials)
    chunks = [
        joblib.delayed(_play_chunk)(
            play,
            agents,
            population.tau,
            task,
            min(chunk_size, experiments - start),
            derive_seed(seed, "agents", start),
        )
        for start in range(0, experiments, chunk_size)
    ]
    parallel = joblib.Parallel(workers or -1, prefer="threads", return_as="generator")
    totals = [np.zeros(())] * len(Sums._fields)
    for done, sums in enumerate(parallel(chunks), start=1):
        totals = [total + part for total, part in zip(totals, sums, strict=True)]
        progress("Simulating agents", done, len(chunks))
    sums = Sums(*totals)

    trials = task.main_trials
    late = _estimates(sums.late, experiments, late_trials(task), "late_reward")
    early = _estimates(sums.early, experiments, min(EARLY_TRIALS, trials), "early_reward")
    curves = pd.MultiIndex.from_product(
        [range(1, trials + 1), STRATEGIES], names=["trial", "strategy"]
    )
    benchmarks = _estimates(sums.benchmarks, experiments, trials, "reward")[["reward", "reward_se"]]
    return AgentResults(
        strategies.join(late).join(early),
        _estimates(sums.by_trial, experiments, 1, "reward").set_index(curves).reset_index(),
        grids.join(late.iloc[len(STRATEGIES) + agent_of_cell].reset_index(drop=True)),
        benchmarks.set_index(pd.Index(BENCHMARKS, name="benchmark")).reset_index(),
    )


def late_trials(task: BanditSettings) -> int:
    """Count the late trials, which are the second half."""
    return task.main_trials - task.main_trials // 2


def arrange_agents(rates: NDArray[np.float64], initial_value: float) -> kernel.Agents:
    """Lay out rates of (agent, cell) for the kernel. The STRATEGIES must be the first agents."""
    arranged = np.zeros((2, 2, len(rates)), np.float32)
    for column, (chosen, rewarded) in zip(rates.T, CELLS.values(), strict=True):
        arranged[int(rewarded), int(chosen)] = column
    return kernel.Agents(arranged, float(initial_value))


def _play_chunk(
    play: Play, agents: kernel.Agents, tau: float, task: BanditSettings, count: int, seed: int
) -> Sums:
    """Draw `count` experiments, play them with every agent, and sum up."""
    # Once it has freed a block this large, glibc keeps a chunk's memory for the next chunk.
    # Otherwise a quarter of the run goes on page faults.
    np.empty(KEPT_HEAP_BYTES, np.uint8)
    # The fastest of NumPy's generators; drawing is a quarter of the work.
    rng = np.random.Generator(np.random.SFC64(seed))
    schedules = main_schedules(task, count, rng, kernel.compiled_walk)
    # The softmax goes left with the chance logistic(tau * (left value - right value)). That is just
    # the chance that this difference of values exceeds logistic noise divided by tau.
    uniform = rng.random((count, task.main_trials), np.float32)
    with np.errstate(divide="ignore"):
        thresholds = np.log(uniform / (1 - uniform)) / np.float32(tau)
    late_from = task.main_trials - late_trials(task)
    experiments = kernel.Experiments(schedules.arms, schedules.rewards, thresholds, late_from)
    late, by_trial = play(experiments, agents)

    # One trial's reward is 0 or 1, so it is its own square, and a product is an "and".
    paid = by_trial.sum(axis=1, dtype=np.int16).T
    paid_with_first = (by_trial & by_trial[0]).sum(axis=1, dtype=np.int16).T
    return Sums(
        _sums(late),
        _sums(by_trial[..., :EARLY_TRIALS].sum(axis=2).T),
        np.array([paid, paid, paid_with_first], dtype=float),
        _sums(_benchmark_rewards(schedules)),
    )


def _require_plain_design(task: BanditSettings) -> None:
    """Refuse a design that the agents cannot follow."""
    default = BanditSettings()
    if others := [name for name in NOT_SIMULATED if getattr(task, name) != getattr(default, name)]:
        raise GazebiasError(
            "The agents choose freely among one set of symbols and see both outcomes, so they "
            f"cannot follow this study's bandit.{others[0]}. Use --study with a study of the "
            "paper's design; its number of symbols, pairs, rates and reversals may differ."
        )


def _benchmark_rewards(schedules: Schedules) -> NDArray[np.float64]:
    """Give each experiment's total reward for the BENCHMARKS, as (experiment, benchmark)."""
    left, right = schedules.rewards[..., 0], schedules.rewards[..., 1]
    left_rate, right_rate = schedules.reward_rates[..., 0], schedules.reward_rates[..., 1]

    def total(paid: NDArray[np.bool_]) -> NDArray[np.int16]:
        return paid.sum(axis=1, dtype=np.int16)

    # A guess earns half of both rewards, and so does the choice between two equal rates.
    is_tie = left_rate == right_rate
    better_paid = (left & (left_rate > right_rate)) | (right & (right_rate > left_rate))
    better_option = total(better_paid) + (total(left & is_tie) + total(right & is_tie)) / 2
    chance = (total(left) + total(right)) / 2
    return np.column_stack([better_option, total(left | right), chance])


def _sums(totals: NDArray) -> NDArray[np.float64]:
    """Reduce rewards of (experiment, agent) to the three sums that Sums describes."""
    totals = totals.astype(float)
    squares = np.einsum("ea,ea->a", totals, totals)
    products = np.einsum("e,ea->a", totals[:, 0], totals)
    return np.array([totals.sum(axis=0), squares, products])


def _estimates(sums: NDArray[np.float64], experiments: int, trials: int, name: str) -> pd.DataFrame:
    """Turn sums over so many trials into each agent's reward per trial, its gap and their errors.

    With x an agent's reward and x0 the first agent's, the gap is E[x] - E[x0], and

        var(x)      = E[x^2] - E[x]^2
        var(x - x0) = E[x^2] - 2 E[x x0] + E[x0^2] - gap^2
        se          = sqrt(var / (experiments - 1))
    """
    mean, square, product = sums / experiments
    gap = mean - mean[..., :1]
    variance = square - mean**2
    gap_variance = square - 2 * product + square[..., :1] - gap**2
    # Rounding can leave a variance of 0 just below it.
    se, gap_se = np.sqrt(np.clip([variance, gap_variance], 0, None) / (experiments - 1))
    columns = {name: mean, f"{name}_se": se, f"{name}_gap": gap, f"{name}_gap_se": gap_se}
    return pd.DataFrame({column: values.ravel() / trials for column, values in columns.items()})
