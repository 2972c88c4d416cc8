"""A square in a corner of the screen, for a photodiode that is wired to the amplifier.

A marker says when the computer flipped the screen, and the photodiode says when the light came. The
square changes between black and white at every flip, and every flip has a marker, so the two can
be paired. It is added below the tasks: the journal and a synthetic participant never see it.
"""

from itertools import cycle
from typing import Any

from gazebias.hardware.display import Display
from gazebias.sessions.settings.rig import Rig
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import BLACK, WHITE, Box, Placed, Scene


class PatchedDisplay:
    """Any display, with the photodiode's square drawn over each of its scenes."""

    def __init__(self, display: Display, rig: Rig) -> None:
        self._display = display
        corner, size_px = rig.markers.photodiode, rig.markers.photodiode_size_px
        x_px = size_px / 2 if corner.endswith("left") else rig.screen.width_px - size_px / 2
        y_px = size_px / 2 if corner.startswith("top") else rig.screen.height_px - size_px / 2
        squares = [Box(size_px, size_px, colour, line_px=size_px) for colour in (WHITE, BLACK)]
        display.prepare(squares)
        self._squares = cycle([Placed(square, Point(x_px, y_px)) for square in squares])

    def __getattr__(self, name: str) -> Any:
        """Leave everything else to the display itself."""
        return getattr(self._display, name)

    def show(self, scene: Scene, /) -> float:
        return self._display.show(scene._replace(items=(*scene.items, next(self._squares))))
