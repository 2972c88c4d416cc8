"""Turn a stimulus (scene.py) into an image, for the window to show. Text is set by typesetting.py.

A screen's light grows as its pixel value to the power *gamma*. Patches and the background are
defined in linear luminance, so gamma is undone for them. All other colours are used as they are.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from gazebias.sessions.saccade.settings import PatchSettings
from gazebias.stimuli.noise import patch_levels, radii
from gazebias.stimuli.scene import WHITE, Box, Cross, Disc, Patch, Ring, Stimulus, Symbol
from gazebias.stimuli.symbols import built_in_symbol

RING_COLOUR = "#0072b2"
RING_LINE_PX = 2
# The radius of a disc's light centre, as a share of its own.
DISC_CENTRE_SHARE = 0.3


@dataclass(frozen=True)
class Painter:
    """Paints stimuli for one screen. `symbol_files` has a lab's own image for a symbol's name."""

    gamma: float
    patch_settings: PatchSettings
    symbol_files: Mapping[str, Path] = field(default_factory=dict)

    @property
    def background_level(self) -> int:
        """The pixel value of the grey background, whose luminance is a patch's mean."""
        return int(self._pixel_values(self.patch_settings.mean_level))

    def paint(self, stimulus: Stimulus) -> Image.Image:
        """Return an RGBA image of the stimulus's size, clear wherever the background shows."""
        image = Image.new("RGBA", (stimulus.width_px, stimulus.height_px))
        pen = ImageDraw.Draw(image)
        right, bottom = stimulus.width_px - 1, stimulus.height_px - 1
        match stimulus:
            case Patch():
                grey = self._pixel_values(patch_levels(stimulus, self.patch_settings))
                return _grey_image(grey, opacity=radii(stimulus.width_px) <= 1)
            case Disc():
                return _disc(stimulus.width_px)
            case Symbol(name=name) if name in self.symbol_files:
                with Image.open(self.symbol_files[name]) as labs_image:
                    return labs_image.convert("RGBA")
            case Symbol(name=name):
                return built_in_symbol(name, stimulus.width_px)
            case Cross():
                # Each bar is a sixth as thick as it is long.
                near = stimulus.width_px * 5 // 12
                far = right - near
                pen.rectangle((0, near, right, far), fill=WHITE)
                pen.rectangle((near, 0, far, bottom), fill=WHITE)
            case Box():
                pen.rectangle(
                    (0, 0, right, bottom), outline=stimulus.colour, width=stimulus.line_px
                )
            case Ring():
                pen.ellipse((0, 0, right, bottom), outline=RING_COLOUR, width=RING_LINE_PX)
            case _:
                raise TypeError(f"no way to paint {stimulus}")
        return image

    def _pixel_values(self, linear_level: ArrayLike) -> NDArray[np.float64]:
        """Return the values that give these luminances: 255 (level / 255) ^ (1 / gamma)."""
        return np.rint(255 * (np.asarray(linear_level) / 255) ** (1 / self.gamma))


def _disc(size_px: int) -> Image.Image:
    """Return a black disc with a white centre. Both edges fade over one pixel."""
    radius, radius_px = radii(size_px), size_px / 2
    whiteness = ((DISC_CENTRE_SHARE - radius) * radius_px + 0.5).clip(0, 1)
    return _grey_image(255 * whiteness, opacity=((1 - radius) * radius_px).clip(0, 1))


def _grey_image(level: NDArray[np.float64], opacity: ArrayLike) -> Image.Image:
    """Return an RGBA image from grey levels of 0 to 255 and opacities of 0 to 1."""
    channels = np.dstack([level, level, level, 255 * np.asarray(opacity, dtype=float)])
    return Image.fromarray(np.rint(channels).astype(np.uint8))
