"""Interest areas: the parts of the screen in which looking is measured.

Positions are pixels from the screen's top left corner, with y growing downwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gazebias.analysis.gaze.sampling import Flags, Floats, Period

Shape = Literal["rectangle", "ellipse", "freehand"]


class Bounds(NamedTuple):
    """The edges of the smallest upright rectangle around an area."""

    left: float
    top: float
    right: float
    bottom: float


class AreaName(NamedTuple):
    """What tells one area from another, wherever it is. An area that moves keeps its name."""

    number: str
    label: str


@dataclass(frozen=True)
class Area:
    """One outline on the screen. The number and the label are as in Data Viewer."""

    number: str
    label: str
    shape: Shape
    points_px: tuple[tuple[float, float], ...]
    """The (x, y) corners of a freehand area. Otherwise the top left and the bottom right."""

    @classmethod
    def box(cls, label: str, x_px: float, y_px: float, width_px: float, height_px: float) -> "Area":
        """Make a rectangle from its centre and its size."""
        top_left = (x_px - width_px / 2, y_px - height_px / 2)
        bottom_right = (x_px + width_px / 2, y_px + height_px / 2)
        return cls(label, label, "rectangle", (top_left, bottom_right))

    @property
    def name(self) -> AreaName:
        return AreaName(self.number, self.label)

    @property
    def bounds_px(self) -> Bounds:
        x_px, y_px = zip(*self.points_px, strict=True)
        return Bounds(min(x_px), min(y_px), max(x_px), max(y_px))


class TimedArea(NamedTuple):
    """An area, with the time during which looking at it counts.

    An area that moves, or that comes and goes, is several of these with the same name. The end is
    infinite for an area that lasts to the end of its trial.
    """

    area: Area
    start_ms: float
    end_ms: float

    @property
    def period(self) -> Period:
        return Period(self.start_ms, self.end_ms)


def in_rectangle(x: Floats, y: Floats, edges: Sequence[float]) -> Flags:
    """Say for each position whether it lies within the left, top, right and bottom edges."""
    left, top, right, bottom = edges
    return (left <= x) & (x <= right) & (top <= y) & (y <= bottom)


def inside(areas: Sequence[Area], x_px: Floats, y_px: Floats) -> Flags:
    """Say which positions lie in which areas, as an array of (areas, positions)."""
    bounds_px = np.reshape([area.bounds_px for area in areas], (-1, 4))
    # Each edge becomes a column with a row for each area, so that all areas are tested at once.
    edges = Bounds(*bounds_px.T[:, :, np.newaxis])
    is_inside = in_rectangle(x_px, y_px, edges)
    # That settles the rectangles. Other shapes need a closer look, if anything is in their bounds.
    for row in np.flatnonzero(is_inside.any(axis=1)).tolist():
        if areas[row].shape == "ellipse":
            left, top, right, bottom = bounds_px[row]
            across = (2 * x_px - left - right) / (right - left)
            down = (2 * y_px - top - bottom) / (bottom - top)
            is_inside[row] = np.hypot(across, down) <= 1
        elif areas[row].shape == "freehand":
            # This is imported here, as sessions have no such areas and must start quickly.
            from matplotlib.path import Path as Outline

            outline = Outline(areas[row].points_px)
            is_inside[row] &= outline.contains_points(np.column_stack([x_px, y_px]))
    return is_inside
