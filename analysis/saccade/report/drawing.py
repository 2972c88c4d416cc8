"""Labels and drawing steps that several of the saccade task's figures share.

A *map* here is a measure drawn over two of the observer's parameters, as in the paper's Figures 3C
and 3D: the noise of peripheral vision across, and the ratio of cognitive to sensory samples upward.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from gazebias.analysis.report.style import BLACK, COLOUR_MAP, GREY, shortened

CONFIRMATORY = "Confirmatory saccades (share)"
MEASURES = {"accuracy": "Correct answers (share)", "confirmatory": CONFIRMATORY}
SAMPLES_LABEL = "Cognitive / sensory samples"
SIGMA_LABEL = "Peripheral noise (SD; patches are \N{PLUS-MINUS SIGN}1)"
MAX_NAMED_PEOPLE = 40
MAX_NAME_LENGTH = 14
# Names are turned upright when, side by side, they would take more characters than this.
MAX_CHARACTERS_ACROSS = 60


class MapValues(NamedTuple):
    """A map in the order that matplotlib's contour functions take. `values` is (ratio, sigma)."""

    sigmas: np.ndarray
    sample_ratios: np.ndarray
    values: np.ndarray


def short_name(name: str) -> str:
    """Shorten a participant's ID to fit an axis or a legend."""
    return shortened(name, MAX_NAME_LENGTH)


def name_people(panel: Axes, names: Sequence[str]) -> None:
    """Label positions 0, 1, 2 and so on, unless there are too many to read."""
    panel.set_xlabel("Participant")
    if len(names) > MAX_NAMED_PEOPLE:
        panel.set_xticks([])
        return
    labels = [short_name(name) for name in names]
    is_crowded = len(labels) * max(map(len, labels)) > MAX_CHARACTERS_ACROSS
    panel.set_xticks(range(len(labels)), labels, rotation=90 if is_crowded else 0)


def points_with_bars(
    panel: Axes,
    places: ArrayLike,
    rows: pd.DataFrame,
    value: str,
    colour: str = BLACK,
    label: str = "",
) -> None:
    """Draw the column `value` as points at these x positions, with bars from `low` to `high`."""
    panel.vlines(places, rows["low"], rows["high"], color=colour)
    panel.plot(places, rows[value], "o", color=colour, label=label)


def reference_line(panel: Axes, level: float, label: str) -> None:
    """Draw a dashed line across the panel, behind the data."""
    panel.axhline(level, color=GREY, linestyle="--", linewidth=1, label=label, zorder=0)


def map_values(grid: pd.DataFrame, measure: str) -> MapValues:
    """Arrange a column of a table, which has a row for each simulated observer, as a map."""
    with_ratio = grid.assign(ratio=grid["n_cognitive"] / grid["n_sensory"])
    wide = with_ratio.pivot(index="ratio", columns="sigma_periphery", values=measure)
    return MapValues(wide.columns.to_numpy(), wide.index.to_numpy(), wide.to_numpy())


def draw_map(
    panel: Axes, grid: pd.DataFrame, measure: str, colours: str | Colormap = COLOUR_MAP
) -> None:
    """Draw one of MEASURES as filled contours, with a colour bar."""
    filled = panel.contourf(*map_values(grid, measure), levels=16, cmap=colours)
    filled.set_edgecolor("face")
    panel.figure.colorbar(filled, ax=panel, label=MEASURES[measure], ticks=MaxNLocator(5))
    map_axes(panel)


def map_axes(panel: Axes) -> None:
    """Give a panel a map's logarithmic axes and their labels."""
    panel.set(xscale="log", yscale="log", xlabel=SIGMA_LABEL, ylabel=SAMPLES_LABEL)
    for axis in (panel.xaxis, panel.yaxis):
        plain_log_ticks(axis)


def plain_log_ticks(axis: Axis) -> None:
    """Mark a logarithmic axis at 0.1, 0.3, 1, 3 and so on, written as plain numbers."""
    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
