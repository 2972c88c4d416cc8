"""Draw what the artificial agents earned: Figures 6, 7 and 8 of Tarantola et al. (2021).

strategies.py explains the three strategies and the three grids of learning rates. "Late" trials are
the second half of an experiment.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from gazebias.analysis.bandit.agents.simulate import AgentResults
from gazebias.analysis.bandit.agents.strategies import GRIDS, STRATEGIES
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.estimate import Z_95
from gazebias.analysis.report.blocks import Figure
from gazebias.analysis.report.style import (
    BLACK,
    BLUE,
    COLOUR_MAP,
    ORANGE,
    VERMILION,
    legend_above,
    panels,
)

COLOURS = dict(zip(STRATEGIES, (VERMILION, ORANGE, BLUE), strict=True))
# Agents that learn nothing earn far less, and would squeeze all others into one colour.
LOWEST_COLOURED_QUANTILE = 0.2


def strategy_figure(results: AgentResults, late_trials: int) -> Figure:
    """Draw each strategy's reward by trial, its gap to the observed one, and the late means."""
    drawing, (rewards, gaps) = panels(1, 2)
    drawing.set_figheight(3.4)
    for strategy, rows in results.curves.groupby("strategy", sort=False):
        for panel, column in ((rewards, "reward"), (gaps, "reward_gap")):
            mean, margin = rows[column], Z_95 * rows[f"{column}_se"]
            colour = COLOURS[strategy]
            panel.fill_between(
                rows["trial"], mean - margin, mean + margin, color=colour, alpha=0.2, lw=0
            )
            panel.plot(rows["trial"], mean, color=colour, lw=1, label=strategy)
    rewards.set(xlabel="Trial", ylabel="Mean reward per trial")
    gaps.set(xlabel="Trial", ylabel="Reward minus the observed")
    legend_above(drawing)

    inset = rewards.inset_axes((0.5, 0.13, 0.47, 0.3))
    for row in results.strategies.itertuples():
        margin = Z_95 * row.late_reward_se
        inset.errorbar(row.strategy, row.late_reward, margin, fmt="o", color=COLOURS[row.strategy])
    inset.set_title(f"Last {late_trials} trials", size=8)
    inset.tick_params(labelsize=7)
    inset.margins(0.2)
    how_to_read = (
        "Where a line in B is below zero, the observed strategy earns more; bands and "
        "bars are 95% Monte Carlo intervals."
    )
    title = "Three learning strategies (the paper's Figure 6)"
    return Figure("agents_strategies_by_trial", title, how_to_read, drawing, results.curves)


def grid_figures(results: AgentResults) -> list[Figure]:
    """Draw the late reward at every pair of rates. All three grids share one colour scale."""
    rewards = results.grids["late_reward"]
    scale = Normalize(rewards.quantile(LOWEST_COLOURED_QUANTILE), rewards.max())
    return [
        _grid_figure(
            "agents_confirmation_grid",
            "Confirmatory and disconfirmatory rates (the paper's Figure 7)",
            ["confirmation"],
            results,
            scale,
        ),
        _grid_figure(
            "agents_rival_grids",
            "Rates by reward and by choice (the paper's Figure 8)",
            ["reward", "choice"],
            results,
            scale,
        ),
    ]


def _grid_figure(
    name: str, title: str, grids: list[str], results: AgentResults, scale: Normalize
) -> Figure:
    drawing, axes = panels(len(grids))
    drawing.set_figheight(0.4 + 3.4 * len(grids))
    for panel, grid in zip(axes, grids, strict=True):
        _draw_grid(panel, results.grids[results.grids["grid"] == grid], scale)
        panel.set(xlabel=_axis_label(GRIDS[grid].first), ylabel=_axis_label(GRIDS[grid].second))
        if grid == "confirmation":
            _mark_observed(panel, results)
    drawing.colorbar(
        axes[0].collections[0],
        ax=axes,
        label="Late trials rewarded",
        extend="min",
        format=PercentFormatter(1, 1),
    )
    legend_above(drawing)
    how_to_read = (
        "Each cell is the percentage of late trials rewarded, brighter for more; agents on the "
        "diagonal have one learning rate, so a best cell off it means that a bias pays."
    )
    numbers = results.grids[results.grids["grid"].isin(grids)]
    return Figure(name, title, how_to_read, drawing, numbers)


def _axis_label(kind_of_outcome: str) -> str:
    return f"Learning rate, {kind_of_outcome.replace('confirming', 'confirmatory')}"


def _draw_grid(panel: Axes, cells: pd.DataFrame, scale: Normalize) -> None:
    """Colour and number one grid's cells, and frame the best."""
    table = cells.pivot(index="second_rate", columns="first_rate", values="late_reward")
    panel.pcolormesh(table.columns, table.index, table, cmap=COLOUR_MAP, norm=scale)
    for cell in cells.itertuples():
        colour = "black" if scale(cell.late_reward) > 0.55 else "white"
        text = f"{100 * cell.late_reward:.1f}"
        panel.text(
            cell.first_rate, cell.second_rate, text, size=7, color=colour, ha="center", va="center"
        )
    best = cells.loc[cells["late_reward"].idxmax()]
    best_rates = best[["first_rate", "second_rate"]].to_numpy(float)
    _outline(panel, cells, best_rates, 0.8, VERMILION, "best cell")


def _mark_observed(panel: Axes, results: AgentResults) -> None:
    """Frame the cell nearest to people's mean confirmatory and disconfirmatory rates."""
    observed = results.strategies.set_index("strategy").loc["observed", list(CELLS)].to_numpy(float)
    confirming = np.array(GRIDS["confirmation"].takes_first)
    rates = np.array([observed[confirming].mean(), observed[~confirming].mean()])
    _outline(panel, results.grids, rates, 1.0, BLACK, "nearest to the observed rates")


def _outline(
    panel: Axes, cells: pd.DataFrame, rates: np.ndarray, size: float, colour: str, label: str
) -> None:
    """Frame the cell nearest to a pair of rates. `size` is in cells."""
    # The rates start at 0, so the second is the step between them.
    step = np.unique(cells["first_rate"])[1]
    left, bottom = step * (np.rint(rates / step) - size / 2)
    side = step * size
    panel.add_patch(
        Rectangle((left, bottom), side, side, fill=False, ec=colour, lw=1.6, label=label)
    )
