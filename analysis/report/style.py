"""One look for every figure. The colours are Okabe and Ito's, safe for colour-blind readers."""

from string import ascii_uppercase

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

# The widths that journals print figures at: 89, 120 and 183 mm.
COLUMN_IN, COLUMN_AND_HALF_IN, PAGE_IN = WIDTHS_IN = (3.5, 4.72, 7.2)
PANEL_HEIGHT_IN = 2.7
TEXT_PT = 8
# The width of a legend's entry is that of its letters, plus its sample and the space around it.
LETTER_IN, LEGEND_ENTRY_IN = 0.062, 0.42


def panels(
    rows: int = 1,
    columns: int = 1,
    *,
    share_y: bool = False,
    width_in: float | None = None,
    letters: str | None = None,
) -> tuple[Figure, list[Axes]]:
    """Make a figure, and return it with its panels in reading order. Pyplot is not involved.

    It takes the widest of a journal's widths that is within `width_in`. Several panels are lettered
    from A, unless `letters` gives a paper's own. A single panel has no letter.
    """
    wanted_in = width_in or (COLUMN_AND_HALF_IN if columns == 1 else PAGE_IN)
    width_in = max((width for width in WIDTHS_IN if width <= wanted_in), default=COLUMN_IN)
    figure = Figure(figsize=(width_in, PANEL_HEIGHT_IN * rows), layout="constrained")
    axes = list(np.ravel(figure.subplots(rows, columns, sharey=share_y, squeeze=False)))
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_prop_cycle(color=SERIES)
        panel.tick_params(labelsize=TEXT_PT)
    if letters is None:
        letters = ascii_uppercase
    if len(axes) > 1:
        for panel, letter in zip(axes, letters, strict=False):
            panel.set_title(letter, loc="left", fontweight="bold", y=1)
    return figure, axes


def legend_above(drawing: Figure, columns: int = 4) -> None:
    """Add one legend for all panels, with each label once, in as many of `columns` as fit."""
    handles: dict[str, Artist] = {}
    for panel in drawing.axes:
        artists, labels = panel.get_legend_handles_labels()
        handles |= dict(zip(labels, artists, strict=True))
    widths_in = np.array([LEGEND_ENTRY_IN + LETTER_IN * len(label) for label in handles])

    def fits(count: int) -> bool:
        widest_in = (column.max(initial=0) for column in np.array_split(widths_in, count))
        return sum(widest_in) <= drawing.get_figwidth()

    drawing.legend(
        handles.values(),
        [label[:1].upper() + label[1:] for label in handles],
        loc="outside upper center",
        ncols=max(filter(fits, range(1, columns + 1)), default=1),
        frameon=False,
        fontsize=TEXT_PT,
        handlelength=1.6,
        handletextpad=0.5,
        columnspacing=1.2,
    )


def literal(text: str) -> str:
    """Make a user's text a label that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def shortened(text: str, longest: int) -> str:
    """Make a user's text a label of at most `longest` characters, with an ellipsis if cut."""
    return literal(
        text if len(text) <= longest else text[: longest - 1] + "\N{HORIZONTAL ELLIPSIS}"
    )


def spread(count: int, half_width: float) -> np.ndarray:
    """Return evenly spaced offsets around 0, so that points at one place do not hide each other."""
    return np.linspace(-half_width, half_width, count + 2)[1:-1]
