"""Turn stimuli into pixels, with the screen's gamma undone where luminance matters."""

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
DISC_CENTRE_SHARE = 0.3


@dataclass(frozen=True)
class Painter:
    gamma: float
    patch_settings: PatchSettings
    symbol_files: Mapping[str, Path] = field(default_factory=dict)

    @property
    def background_level(self) -> int:
        return int(self._encoded(self.patch_settings.mean_level))

    def paint(self, stimulus: Stimulus) -> Image.Image:
        """An RGBA image of the stimulus's size. Text is left to the window."""
        image = Image.new("RGBA", (stimulus.width_px, stimulus.height_px))
        whole = (0, 0, stimulus.width_px - 1, stimulus.height_px - 1)
        match stimulus:
            case Patch():
                grey = self._encoded(patch_levels(stimulus, self.patch_settings))
                return _grey_image(grey, radii(stimulus.width_px) <= 1)
            case Disc():
                radius, edge = radii(stimulus.width_px), stimulus.width_px / 2
                centre = ((DISC_CENTRE_SHARE - radius) * edge + 0.5).clip(0, 1)
                return _grey_image(255 * centre, ((1 - radius) * edge).clip(0, 1))
            case Symbol(name=name) if name in self.symbol_files:
                with Image.open(self.symbol_files[name]) as own:
                    return own.convert("RGBA")
            case Symbol(name=name):
                return built_in_symbol(name, stimulus.width_px)
            case Cross():
                inset = stimulus.width_px * 5 // 12
                far = stimulus.width_px - 1 - inset
                for bar in ((0, inset, whole[2], far), (inset, 0, far, whole[3])):
                    ImageDraw.Draw(image).rectangle(bar, fill=WHITE)
            case Box():
                ImageDraw.Draw(image).rectangle(
                    whole, outline=stimulus.colour, width=stimulus.line_px
                )
            case Ring():
                ImageDraw.Draw(image).ellipse(whole, outline=RING_COLOUR, width=2)
            case _:
                raise TypeError(f"no way to paint {stimulus}")
        return image

    def _encoded(self, linear_level: ArrayLike) -> NDArray[np.float64]:
        return np.rint(255 * (np.asarray(linear_level) / 255) ** (1 / self.gamma))


def _grey_image(level: NDArray[np.float64], opacity: ArrayLike) -> Image.Image:
    channels = np.dstack([level, level, level, 255 * np.asarray(opacity, dtype=float)])
    return Image.fromarray(np.rint(channels).astype(np.uint8))
