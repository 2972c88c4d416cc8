"""Drawing steps that several saccade figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from gazebias.analysis.report.style import BLACK, COLOUR_MAP, GREY, shortened

CONFIRMATORY = "Confirmatory saccades (share)"
MEASURES = {"accuracy": "Correct answers (share)", "confirmatory": CONFIRMATORY}
SAMPLES_LABEL = "Cognitive / sensory samples"
SIGMA_LABEL = "Peripheral noise (SD; patches are \N{PLUS-MINUS SIGN}1)"
MAX_NAMED_PEOPLE = 40
MAX_NAME_LENGTH = 14


def short_name(name: str) -> str:
    return shortened(name, MAX_NAME_LENGTH)


def name_people(panel: Axes, names: Sequence[str]) -> None:
    """Label positions 0, 1, 2 and so on, unless there are too many to read."""
    panel.set_xlabel("Participant")
    if len(names) > MAX_NAMED_PEOPLE:
        panel.set_xticks([])
        return
    labels = [short_name(name) for name in names]
    crowded = len(labels) * max(map(len, labels)) > 60
    panel.set_xticks(range(len(labels)), labels, rotation=90 * crowded)


def points_with_bars(
    panel: Axes,
    places: Sequence[float] | np.ndarray,
    rows: pd.DataFrame,
    value: str,
    **style: Any,
) -> None:
    """`rows` also has the columns low and high."""
    style = {"color": BLACK, "marker": "o", "linestyle": "none"} | style
    panel.vlines(places, rows["low"], rows["high"], color=style["color"])
    panel.plot(places, rows[value], **style)


def reference_line(panel: Axes, level: float, label: str) -> None:
    panel.axhline(level, color=GREY, linestyle="--", linewidth=1, label=label, zorder=0)


def as_sheet(grid: pd.DataFrame, measure: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The x, y and z of a map: peripheral noise, relative sample count and the measure."""
    ratios = grid.assign(ratio=grid["n_cognitive"] / grid["n_sensory"])
    sheet = ratios.pivot(index="ratio", columns="sigma_periphery", values=measure)
    return sheet.columns.to_numpy(), sheet.index.to_numpy(), sheet.to_numpy()


def draw_map(
    panel: Axes, grid: pd.DataFrame, measure: str, colours: str | Colormap = COLOUR_MAP
) -> None:
    sigmas, ratios, values = as_sheet(grid, measure)
    filled = panel.contourf(sigmas, ratios, values, levels=16, cmap=colours)
    filled.set_edgecolor("face")
    panel.figure.colorbar(filled, ax=panel, label=MEASURES[measure], ticks=MaxNLocator(5))
    map_axes(panel)


def map_axes(panel: Axes) -> None:
    panel.set(xscale="log", yscale="log", xlabel=SIGMA_LABEL, ylabel=SAMPLES_LABEL)
    for axis in (panel.xaxis, panel.yaxis):
        plain_log_ticks(axis)


def plain_log_ticks(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
