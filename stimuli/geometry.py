"""Places and sizes on the participant's screen.

Every position in the project, of gaze as of stimuli, is in pixels from the screen's top left
corner, with y downward. Only hardware/window.py converts them to PsychoPy's own.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gazebias.sessions.settings.rig import ScreenSettings


class Point(NamedTuple):
    """A position on the screen, which may lie between pixels."""

    x_px: float
    y_px: float

    def moved(self, right_px: float = 0, down_px: float = 0) -> "Point":
        return Point(self.x_px + right_px, self.y_px + down_px)


class Rectangle(NamedTuple):
    """Edges in whole pixels. The right and bottom edges lie just past the last pixel."""

    left_px: int
    top_px: int
    right_px: int
    bottom_px: int

    @classmethod
    def around(cls, centre: Point, width_px: int, height_px: int) -> "Rectangle":
        """Return the rectangle of this size whose middle is nearest to `centre`."""
        left = math.floor(centre.x_px - width_px / 2 + 0.5)
        top = math.floor(centre.y_px - height_px / 2 + 0.5)
        return cls(left, top, left + width_px, top + height_px)

    def overlaps(self, other: "Rectangle") -> bool:
        """Tell whether the two have a pixel in common."""
        shared_width = min(self.right_px, other.right_px) - max(self.left_px, other.left_px)
        shared_height = min(self.bottom_px, other.bottom_px) - max(self.top_px, other.top_px)
        return shared_width > 0 and shared_height > 0


@dataclass(frozen=True)
class Screen:
    """A screen's size, and its pixels per degree of visual angle.

    That scale is taken at the screen's centre and held constant, as in both papers.
    """

    width_px: int
    height_px: int
    px_per_deg: float

    @classmethod
    def of(cls, settings: ScreenSettings) -> "Screen":
        return cls(settings.width_px, settings.height_px, settings.px_per_deg)

    @property
    def centre(self) -> Point:
        return Point(self.width_px / 2, self.height_px / 2)

    def place(self, across: float, down: float) -> Point:
        """Return a point by its shares of the screen's width and height."""
        return Point(across * self.width_px, down * self.height_px)

    def whole_px(self, size_deg: float) -> int:
        """Return a size in whole pixels, and never less than one."""
        return max(1, round(size_deg * self.px_per_deg))

    def holds(self, area: Rectangle) -> bool:
        """Tell whether all of an area is on the screen."""
        return (
            min(area.left_px, area.top_px) >= 0
            and area.right_px <= self.width_px
            and area.bottom_px <= self.height_px
        )
