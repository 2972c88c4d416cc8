"""Play many experiments with every agent, and say how precise the means are.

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
    Population,
    grid_rates,
    strategy_rates,
)
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.modelling.compiler.batches import aligned_zeros
from gazebias.sessions.bandit.schedule import Schedules, main_schedules
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import derive_seed

NOT_SIMULATED = (
    *("conditions", "blocks", "schedule_file", "feedback", "no_feedback_share", "forced_share"),
    *("outcomes", "reveal"),
)
EXPERIMENTS = 100_000
EARLY_TRIALS = 20
# Trials drawn at a time, over all the experiments of a chunk: few enough to stay in cache.
CHUNK_TRIALS = 120_000
# Few enough that a count of experiments fits 16 bits.
MOST_CHUNK_EXPERIMENTS = 4000
KEPT_HEAP_BYTES = 16_000_000
BENCHMARKS = ("better_option", "omniscient", "chance")

Play = Callable[[kernel.Experiments, kernel.Agents], tuple[NDArray, NDArray]]


@dataclass(frozen=True)
class AgentResults:
    """Rewards per trial, each with its standard error and its paired gap to the observed strategy.

    `late_reward` covers the second half of the trials, and `early_reward` the first few.
    """

    strategies: pd.DataFrame
    curves: pd.DataFrame
    grids: pd.DataFrame
    benchmarks: pd.DataFrame


class Sums(NamedTuple):
    """Over experiments: each agent's rewards, their squares, and their products with the first's.

    They are sums of whole numbers or halves, so they are exact in any order.
    """

    late: NDArray[np.float64]
    early: NDArray[np.float64]
    by_trial: NDArray[np.float64]
    benchmarks: NDArray[np.float64]


def simulate_agents(
    population: Population,
    task: BanditSettings,
    seed: int,
    experiments: int = EXPERIMENTS,
    *,
    workers: int | None = None,
    progress: Progress = silent,
    play: Play = kernel.play,
) -> AgentResults:
    """`play` is there so that another implementation of the kernel can be compared with it."""
    _require_plain_design(task)
    strategies, grids = strategy_rates(population), grid_rates(population)
    grid_agents, agent_of_cell = np.unique(grids[list(CELLS)], axis=0, return_inverse=True)
    rates = np.vstack([strategies[list(CELLS)], grid_agents])
    agents = arrange_agents(rates, population.initial_value)

    size = min(MOST_CHUNK_EXPERIMENTS, CHUNK_TRIALS // task.main_trials)
    chunks = [
        joblib.delayed(_chunk)(
            play,
            agents,
            population.tau,
            task,
            min(size, experiments - start),
            derive_seed(seed, "agents", start),
        )
        for start in range(0, experiments, size)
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
    return task.main_trials - task.main_trials // 2


def arrange_agents(rates: NDArray[np.float64], initial_value: float) -> kernel.Agents:
    """`rates` has the CELLS as columns, and a row for each agent, the STRATEGIES first."""
    padded = len(rates) + -len(rates) % kernel.AGENT_MULTIPLE
    arranged = aligned_zeros(2, 2, padded)
    for column, (chosen, rewarded) in zip(rates.T, CELLS.values(), strict=True):
        arranged[int(rewarded), int(chosen), : len(rates)] = column
    return kernel.Agents(arranged, float(initial_value))


def _chunk(
    play: Play, agents: kernel.Agents, tau: float, task: BanditSettings, count: int, seed: int
) -> Sums:
    # Once it has freed a block this large, glibc keeps a chunk's memory for the next chunk.
    # Otherwise a quarter of the run goes on page faults.
    np.empty(KEPT_HEAP_BYTES, np.uint8)
    # The fastest of NumPy's generators; drawing is a quarter of the work.
    rng = np.random.Generator(np.random.SFC64(seed))
    schedules = main_schedules(task, count, rng, kernel.compiled_walk)
    # A gap exceeds logistic noise over tau with exactly the softmax's probability.
    uniform = rng.random((count, task.main_trials), np.float32)
    with np.errstate(divide="ignore"):
        thresholds = np.log(uniform / (1 - uniform)) / np.float32(tau)
    late_from = task.main_trials - late_trials(task)
    experiments = kernel.Experiments(schedules.arms, schedules.rewards, thresholds, late_from)
    late, by_trial = play(experiments, agents)

    paid, paid_with_first = (
        rewards.sum(axis=1, dtype=np.int16).T for rewards in (by_trial, by_trial & by_trial[0])
    )
    return Sums(
        _sums(late),
        _sums(by_trial[..., :EARLY_TRIALS].sum(axis=2).T),
        np.array([paid, paid, paid_with_first], dtype=float),
        _sums(_benchmark_rewards(schedules)),
    )


def _require_plain_design(task: BanditSettings) -> None:
    """The agents choose freely among one set of symbols, and see both outcomes."""
    default = BanditSettings()
    if others := [name for name in NOT_SIMULATED if getattr(task, name) != getattr(default, name)]:
        raise GazebiasError(
            "The agents choose freely among one set of symbols and see both outcomes, so they "
            f"cannot follow this study's bandit.{others[0]}. Use --study with a study of the "
            "paper's design; its number of symbols, pairs, rates and reversals may differ."
        )


def _benchmark_rewards(schedules: Schedules) -> NDArray[np.float64]:
    """Each experiment's total for the BENCHMARKS. A toss of a coin earns half of both rewards."""
    left, right = schedules.rewards[..., 0], schedules.rewards[..., 1]
    left_rate, right_rate = schedules.reward_rates[..., 0], schedules.reward_rates[..., 1]
    left_better, right_better = left_rate > right_rate, right_rate > left_rate
    left, right = left.view(np.int8), right.view(np.int8)
    both = left + right
    better = both + (left - right) * (left_better.view(np.int8) - right_better.view(np.int8))
    totals = [part.sum(axis=1, dtype=np.int16) for part in (better, left | right, both)]
    return np.transpose(totals) / [2, 1, 2]


def _sums(totals: NDArray) -> NDArray[np.float64]:
    totals = totals.astype(float)
    squares = np.einsum("ea,ea->a", totals, totals)
    return np.array([totals.sum(axis=0), squares, np.einsum("e,ea->a", totals[:, 0], totals)])


def _estimates(sums: NDArray[np.float64], experiments: int, trials: int, name: str) -> pd.DataFrame:
    mean, square, product = sums / experiments
    gap = mean - mean[..., :1]
    variance = square - mean**2
    gap_variance = square - 2 * product + square[..., :1] - gap**2
    se, gap_se = np.sqrt(np.clip([variance, gap_variance], 0, None) / (experiments - 1))
    columns = {name: mean, f"{name}_se": se, f"{name}_gap": gap, f"{name}_gap_se": gap_se}
    return pd.DataFrame({column: values.ravel() / trials for column, values in columns.items()})
