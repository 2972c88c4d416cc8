"""The tables and figures that the recovery and power studies of both tasks share."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.stats import binomtest

from gazebias.analysis.report.blocks import Figure
from gazebias.analysis.report.style import (
    BLUE,
    COLOUR_MAP,
    GREY,
    SERIES,
    legend_above,
    literal,
    panels,
)
from gazebias.analysis.report.vocabulary import in_words

USUAL_POWER = 0.8
RECOVERY_COLUMNS = 3


def recovery_table(pairs: pd.DataFrame) -> pd.DataFrame:
    """A row for each parameter of `pairs`, which has the columns parameter, true and fitted.

    With an interval's `lower` and `upper`, coverage is the share that hold the true value.
    """
    rows = []
    for parameter, group in pairs.dropna(subset="fitted").groupby("parameter", sort=False):
        error = group["fitted"] - group["true"]
        varies = min(group["true"].nunique(), group["fitted"].nunique()) > 2
        row = {
            "parameter": parameter,
            "count": len(group),
            "correlation": group["true"].corr(group["fitted"]) if varies else math.nan,
            "bias": error.mean(),
            "rms_error": math.sqrt((error**2).mean()),
        }
        if "lower" in group:
            row["coverage"] = group["true"].between(group["lower"], group["upper"]).mean()
        rows.append(row)
    return pd.DataFrame(rows)


def recovery_figure(name: str, title: str, pairs: pd.DataFrame, point: str, units: str) -> Figure:
    """Fitted against true values. `point` says what one row is, such as "participant"."""
    groups = list(pairs.groupby("parameter", sort=False))
    columns = min(RECOVERY_COLUMNS, len(groups))
    drawing, axes = panels(math.ceil(len(groups) / columns), columns, width_in=1.5 + 3 * columns)
    for panel, (parameter, group) in zip(axes, groups, strict=False):
        if "lower" in group:
            panel.vlines(group["true"], group["lower"], group["upper"], color=BLUE, alpha=0.3)
        panel.plot(group["true"], group["fitted"], "o", ms=4, mew=0, alpha=0.55, label=point)
        # A line from end to end also gives both axes the same range.
        ends = group[["true", "fitted"]].stack().agg(["min", "max"]).to_numpy()
        panel.plot(ends, ends, color=GREY, ls="--", label="perfect recovery")
        panel.set(
            title=literal(in_words(str(parameter))),
            xlabel=f"True ({units})",
            ylabel=f"Fitted ({units})",
        )
    for panel in axes[len(groups) :]:
        panel.remove()
    legend_above(drawing)
    bars = ", with its 95% interval" if "lower" in pairs else ""
    how_to_read = f"Each point is one {point}{bars}; the nearer the dashed line, the better."
    return Figure(name, title, how_to_read, drawing, pairs)


def confusion_table(outcomes: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Counts and shares for every pair of labels, from rows with `true` and `selected`.

    share_of_true is the confusion matrix, and share_of_selected the inversion matrix.
    """
    cells = pd.MultiIndex.from_product([labels, labels], names=["true", "selected"])
    counts = outcomes.groupby(["true", "selected"]).size().reindex(cells, fill_value=0)
    shares = {
        f"share_of_{level}": counts / counts.groupby(level).transform("sum")
        for level in cells.names
    }
    return pd.DataFrame({"count": counts, **shares}).reset_index()


def confusion_figure(name: str, title: str, table: pd.DataFrame, noun: str = "model") -> Figure:
    drawing, axes = panels(1, 2)
    drawing.set_figheight(3.4)
    views = {
        "share_of_true": "Confusion: rows sum to 1",
        "share_of_selected": "Inversion: columns sum to 1",
    }
    labels = list(table["true"].unique())
    for panel, (column, heading) in zip(axes, views.items(), strict=True):
        _draw_shares(panel, table[column].to_numpy().reshape(len(labels), -1), labels)
        panel.set(title=heading, xlabel=f"Selected {noun}", ylabel=f"True {noun}")
    drawing.colorbar(axes[0].collections[0], ax=axes, label="Share of simulations", shrink=0.8)
    how_to_read = (
        f"A shows what is selected when a {noun} is true, and B what was "
        "true when it is selected; a bright diagonal means that the design tells them apart."
    )
    return Figure(name, title, how_to_read, drawing, table)


def _draw_shares(panel: Axes, shares: np.ndarray, labels: list[str]) -> None:
    ticks = np.arange(len(labels))
    panel.pcolormesh(ticks, ticks, shares, cmap=COLOUR_MAP, vmin=0, vmax=1)
    panel.set_xticks(ticks, labels)
    panel.set_yticks(ticks, labels)
    panel.invert_yaxis()
    for (row, column), share in np.ndenumerate(shares):
        if np.isfinite(share):
            colour = "black" if share > 0.6 else "white"
            panel.text(column, row, f"{share:.2f}", ha="center", va="center", color=colour, size=8)


def power_table(outcomes: pd.DataFrame, size: str = "participants") -> pd.DataFrame:
    """Power with Wilson's 95% interval, from rows with `test`, `size` and `detected` (bool)."""
    rows = []
    for (test, count), group in outcomes.groupby(["test", size], sort=False):
        share = binomtest(int(group["detected"].sum()), len(group))
        lower, upper = share.proportion_ci(method="wilson")
        rows.append((test, count, share.n, share.k, share.statistic, lower, upper))
    columns = ["test", size, "replicates", "detected", "power", "lower", "upper"]
    return pd.DataFrame(rows, columns=columns).sort_values(size, kind="stable", ignore_index=True)


def smallest_sufficient(table: pd.DataFrame, test: str, size: str = "participants") -> int | None:
    """The smallest size from which every size tried reaches the usual power."""
    rows = table[table["test"] == test]
    too_small = rows.loc[rows["power"] < USUAL_POWER, size]
    enough = rows.loc[rows[size] > max(too_small, default=0), size]
    return int(enough.min()) if len(enough) else None


def power_figure(name: str, title: str, table: pd.DataFrame, size: str = "participants") -> Figure:
    drawing, (panel,) = panels(width_in=7.5)
    tests = table.groupby("test", sort=False)
    for index, (colour, (test, rows)) in enumerate(zip(SERIES, tests, strict=False)):
        # Later points are smaller, so that they hide none with the same power.
        width = 2 + 3.5 * (len(tests) - index)
        panel.plot(rows[size], rows["power"], "o-", c=colour, ms=width, label=test, clip_on=False)
        panel.vlines(rows[size], rows["lower"], rows["upper"], color=colour, alpha=0.3, lw=5)
    panel.axhline(USUAL_POWER, color=GREY, ls="--", label=f"{USUAL_POWER:.0%} power")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panel.set(xlabel=size.capitalize(), ylabel="Share of simulated studies", ylim=(0, 1))
    drawing.legend(loc="outside right upper", frameon=False)
    how_to_read = (
        "Each point is the share of simulated studies that found the effect, and its bar is the "
        "95% interval of that share, which more replicates narrow."
    )
    return Figure(name, title, how_to_read, drawing, table)
