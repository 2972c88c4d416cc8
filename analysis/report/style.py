"""One look for every figure. The colours are Okabe and Ito's, safe for colour-blind readers."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
VERMILION = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
BLACK = "#222222"
GREY = "#8a8a8a"
SERIES = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, GREY)
COLOUR_MAP = "viridis"

PANEL_WIDTH_IN = 4.4
PANEL_HEIGHT_IN = 3.3


def panels(
    rows: int = 1, columns: int = 1, *, share_y: bool = False, width_in: float | None = None
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels in reading order, made without pyplot's global state."""
    size_in = (width_in or max(6.0, PANEL_WIDTH_IN * columns), PANEL_HEIGHT_IN * rows)
    figure = Figure(figsize=size_in, layout="constrained")
    axes = list(np.ravel(figure.subplots(rows, columns, sharey=share_y, squeeze=False)))
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_prop_cycle(color=SERIES)
    return figure, axes


def legend_above(drawing: Figure, columns: int = 4) -> None:
    """One legend for all panels, with each label once."""
    handles: dict[str, Artist] = {}
    for panel in drawing.axes:
        found, labels = panel.get_legend_handles_labels()
        handles |= dict(zip(labels, found, strict=True))
    drawing.legend(
        handles.values(), handles.keys(), loc="outside upper center", ncols=columns, frameon=False
    )


def literal(text: str) -> str:
    """A user's text as a label that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")
