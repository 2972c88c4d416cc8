"""Simulate the artificial agents, and write the report of `gazebias agents`.

It answers whether a confirmation bias pays: do agents with people's observed learning rates earn
more than agents with a single rate? strategies.py has the rates, and simulate.py plays them.
"""

import pandas as pd

from gazebias.analysis.bandit.agents.figures import grid_figures, strategy_figure
from gazebias.analysis.bandit.agents.simulate import (
    EARLY_TRIALS,
    EXPERIMENTS,
    late_trials,
    simulate_agents,
)
from gazebias.analysis.bandit.agents.strategies import GRIDS, ImitatedPeople
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.report.blocks import Block, Heading, Paragraph, Section, Table
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.progress import Progress, silent


def agents_section(
    population: ImitatedPeople,
    task: BanditSettings,
    seed: int,
    experiments: int = EXPERIMENTS,
    *,
    workers: int | None = None,
    progress: Progress = silent,
) -> Section:
    """Let agents that imitate these people play the task `experiments` times, and report."""
    results = simulate_agents(
        population, task, seed, experiments, workers=workers, progress=progress
    )
    late = late_trials(task)
    strategies = results.strategies.set_index("strategy")
    best = results.grids.loc[results.grids.groupby("grid", sort=False)["late_reward"].idxmax()]
    best = best.drop(columns=list(CELLS))
    method = (
        f"Every agent played the same {experiments:,} experiments of {task.main_trials} trials, "
        f"with an inverse temperature of {population.tau:.3g} and values starting at "
        f"{population.initial_value:g}. The observed strategy has the four learning rates of "
        f"{population.source}; the others use the highest of them, or their average over outcomes, "
        f"throughout. Late means the last {late} trials, and early the first "
        f"{min(EARLY_TRIALS, task.main_trials)}. Each SE is Monte Carlo error. A gap is an agent's "
        "reward minus the observed strategy's; its SE is small because the two met the same "
        "outcomes and the same choice noise."
    )
    blocks: list[Block] = [
        Paragraph(method),
        Heading("Strategies"),
        strategy_figure(results, late),
        Table("agents_rewards", "Reward per trial (%)", _in_percent(results.strategies)),
        Table(
            "agents_strategies",
            "The strategies' rates and rewards",
            results.strategies,
            shown=False,
        ),
        Table(
            "agents_benchmarks", "Benchmarks: reward per trial, over all trials", results.benchmarks
        ),
        Heading("Other learning rates"),
        *grid_figures(results),
        Table("agents_best_cells", "The best cell of each grid", best),
    ]
    numbers = {
        **strategies.to_dict("index"),
        "benchmarks": results.benchmarks.set_index("benchmark").to_dict("index"),
        "best": best.set_index("grid").to_dict("index"),
        "experiments": experiments,
        "tau": population.tau,
        "initial_value": population.initial_value,
        "seed": seed,
    }
    headlines = [_strategy_headline(strategies, late), _grid_headline(best)]
    return Section("Artificial agents", blocks, headlines, {"agents": numbers})


def _in_percent(strategies: pd.DataFrame) -> pd.DataFrame:
    """Give the strategies' rewards, gaps and errors as percentages, under shorter names."""
    rewards = strategies.set_index("strategy").filter(regex="^(late|early)_")
    return (100 * rewards).rename(columns=lambda name: name.replace("_reward", "")).reset_index()


def _strategy_headline(strategies: pd.DataFrame, late: int) -> str:
    """Compare what the observed strategy earned in the `late` last trials with each other one."""
    comparisons = []
    for name, row in strategies.drop("observed").iterrows():
        gap, se = row["late_reward_gap"], row["late_reward_gap_se"]
        # The gap is the other strategy's reward minus the observed one's.
        side = Estimate.from_standard_error(gap, se).sign
        relation = {-1: "more than", 0: "not clearly different from", 1: "less than"}[side]
        comparisons.append(
            f"{relation} the {name} rate's {row['late_reward']:.2%} "
            f"(gap {100 * abs(gap):.2f} points, SE {100 * se:.3f})"
        )
    observed = strategies.loc["observed", "late_reward"]
    return (
        f"In the last {late} trials the observed strategy was rewarded {observed:.2%} of the "
        f"time: {' and '.join(comparisons)}."
    )


def _grid_headline(best: pd.DataFrame) -> str:
    """Name the best pair of rates in each grid."""
    cells = []
    for cell in best.itertuples():
        grid = GRIDS[cell.grid]
        rates = f"{cell.first_rate:g} {grid.first} and {cell.second_rate:g} {grid.second}"
        cells.append(f"{rates} ({cell.late_reward:.2%})")
    return f"The best learning rates in the three grids were {'; '.join(cells)}."
