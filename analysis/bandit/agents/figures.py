"""The paper's Figures 6, 7 and 8."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from gazebias.analysis.bandit.agents.simulate import AgentResults
from gazebias.analysis.bandit.agents.strategies import GRIDS, STRATEGIES
from gazebias.analysis.bandit.models import CELLS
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
from gazebias.analysis.resampling import Z_95

COLOURS = dict(zip(STRATEGIES, (VERMILION, ORANGE, BLUE), strict=True))
# Agents that learn nothing earn far less, and would squeeze all others into one colour.
LOWEST_COLOURED_QUANTILE = 0.2


def strategy_figure(results: AgentResults, late_trials: int) -> Figure:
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
    """All three grids share one colour scale."""
    rewards = results.grids["late_reward"]
    scale = Normalize(rewards.quantile(LOWEST_COLOURED_QUANTILE), rewards.max())
    contents = {
        "agents_confirmation_grid": (
            "Confirmatory and disconfirmatory rates (the paper's Figure 7)",
            ["confirmation"],
        ),
        "agents_rival_grids": (
            "Rates by reward and by choice (the paper's Figure 8)",
            ["reward", "choice"],
        ),
    }
    how_to_read = (
        "Each cell is the percentage of late trials rewarded, brighter for more; agents on the "
        "diagonal have one learning rate, so a best cell off it means that a bias pays."
    )
    figures = []
    for name, (title, grids) in contents.items():
        drawing, axes = panels(len(grids))
        drawing.set_figheight(0.4 + 3.4 * len(grids))
        for panel, grid in zip(axes, grids, strict=True):
            _draw_grid(panel, results.grids[results.grids["grid"] == grid], scale)
            first, second = (name.replace("confirming", "confirmatory") for name in GRIDS[grid][0])
            panel.set(xlabel=f"Learning rate, {first}", ylabel=f"Learning rate, {second}")
        if "confirmation" in grids:
            _mark_observed(axes[0], results)
        drawing.colorbar(
            axes[0].collections[0],
            ax=axes,
            label="Late trials rewarded",
            extend="min",
            format=PercentFormatter(1, 1),
        )
        legend_above(drawing)
        source = results.grids[results.grids["grid"].isin(grids)]
        figures.append(Figure(name, title, how_to_read, drawing, source))
    return figures


def _draw_grid(panel: Axes, cells: pd.DataFrame, scale: Normalize) -> None:
    table = cells.pivot(index="second_rate", columns="first_rate", values="late_reward")
    panel.pcolormesh(table.columns, table.index, table, cmap=COLOUR_MAP, norm=scale)
    for cell in cells.itertuples():
        colour = "black" if scale(cell.late_reward) > 0.55 else "white"
        text = f"{100 * cell.late_reward:.1f}"
        panel.text(
            cell.first_rate, cell.second_rate, text, size=7, color=colour, ha="center", va="center"
        )
    best = cells.loc[cells["late_reward"].idxmax()]
    _outline(
        panel,
        cells,
        best[["first_rate", "second_rate"]].to_numpy(float),
        0.8,
        VERMILION,
        "best cell",
    )


def _mark_observed(panel: Axes, results: AgentResults) -> None:
    observed = results.strategies[list(CELLS)].to_numpy()[0]
    confirming = np.array(GRIDS["confirmation"][1])
    rates = np.array([observed[confirming].mean(), observed[~confirming].mean()])
    _outline(panel, results.grids, rates, 1.0, BLACK, "nearest to the observed rates")


def _outline(
    panel: Axes, cells: pd.DataFrame, rates: np.ndarray, size: float, colour: str, label: str
) -> None:
    """Frame the cell nearest to a pair of rates. `size` is in cells."""
    step = np.unique(cells["first_rate"])[1]
    left, bottom = step * (np.rint(rates / step) - size / 2)
    side = step * size
    panel.add_patch(
        Rectangle((left, bottom), side, side, fill=False, ec=colour, lw=1.6, label=label)
    )
