"""The images of the bandit's symbols: built-in shapes of equal ink, or a lab's own pictures.

A built-in shape is a set of straight *bars* in a square from -1 to 1, with y downward. Points are
written as complex numbers, x + yj. The bars are thickened until a quarter of the square is black,
so that no symbol is darker than another. A name must give the same shape in every release.
"""

import io
import random
from collections.abc import Callable
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from gazebias.sessions.bandit.symbols import LATTICE_SYMBOLS
from gazebias.sessions.errors import GazebiasError

# One number for each pixel, with the axes (row, column).
Grid = NDArray[np.float64]
# Gives each pixel's distance from the nearest bar, from the pixels' x and y.
Shape = Callable[[Grid, Grid], Grid]

INK_SHARE = 0.25
# A symbol is drawn this many times too large and then reduced, which smooths its edges.
SUPERSAMPLING = 3
MAX_IMAGE_BYTES = 20_000_000


def _distance_from_bar(x: Grid, y: Grid, start: complex, end: complex) -> Grid:
    """Return each pixel's distance from the nearest point between `start` and `end`."""
    # Dividing by the bar turns it into the real axis from 0 to 1.
    along = ((x + 1j * y - start) / (end - start)).real.clip(0, 1)
    return np.abs(x + 1j * y - start - along * (end - start))


def _strokes(*paths: list[complex]) -> Shape:
    """Return the shape whose bars join the points of each path in turn."""
    bars = [bar for path in paths for bar in pairwise(path)]
    return lambda x, y: np.minimum.reduce([_distance_from_bar(x, y, *bar) for bar in bars])


def _arc(centre: complex, radius: float, from_deg: float, to_deg: float) -> list[complex]:
    """Return a path along part of a circle."""
    return list(centre + radius * np.exp(1j * np.radians(np.linspace(from_deg, to_deg, 49))))


# None of these is a letter, an arrow or a tick, which would carry a meaning of its own.
SHAPES = {
    "A": _strokes(_arc(0, 0.62, 0, 360), [-0.82, 0.82]),
    "B": _strokes([-0.68 - 0.75j, 0.68 - 0.75j, -0.68 + 0.75j, 0.68 + 0.75j, -0.68 - 0.75j]),
    "C": _strokes(_arc(-0.1j, 0.7, 0, 180), [-0.8j, 0.8j], [-0.45 - 0.5j, 0.45 - 0.5j]),
    "D": _strokes(
        [-0.8 - 0.2j, -0.4 - 0.6j, -0.2j, 0.4 - 0.6j, 0.8 - 0.2j],
        [-0.8 + 0.6j, -0.4 + 0.2j, 0.6j, 0.4 + 0.2j, 0.8 + 0.6j],
    ),
    "E": _strokes(*([0, 0.8j * np.exp(2j * np.pi * arm / 5)] for arm in range(5))),
    "F": _strokes(_arc(-0.9, 0.78, -75, 75), _arc(0.9, 0.78, 105, 255), [-0.1, 0.1]),
}


# Any further symbol is a lattice figure, which joins neighbours among three by three points.
POINTS = [0.7 * complex(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]
BARS = [pair for pair in combinations(POINTS, 2) if abs(pair[0] - pair[1]) < 1]
BARS_PER_FIGURE = 7
MOST_SHARED_BARS = 4


@cache
def lattice_figure(number: int) -> frozenset[int]:
    """Return a figure's bars, by their places in BARS. It is unlike every figure before it."""
    earlier_figures = [lattice_figure(earlier) for earlier in range(number)]
    # Of Python's generator, random() alone is promised to give the same numbers in every version.
    draw = random.Random(number).random
    while True:
        figure = _connected_figure(draw)
        is_new = all(len(figure & other) <= MOST_SHARED_BARS for other in earlier_figures)
        if is_new and _fills_square(figure) and not _is_cross(figure):
            return figure


def _connected_figure(draw: Callable[[], float]) -> frozenset[int]:
    """Draw bars at random, and keep those that touch one that is kept already."""
    figure = {int(draw() * len(BARS))}
    while len(figure) < BARS_PER_FIGURE:
        candidate = int(draw() * len(BARS))
        if any(set(BARS[candidate]) & set(BARS[kept]) for kept in figure):
            figure.add(candidate)
    return frozenset(figure)


def _fills_square(figure: frozenset[int]) -> bool:
    ends = np.array([BARS[bar] for bar in figure])
    return bool(min(np.ptp(ends.real), np.ptp(ends.imag)) > 1)


def _is_cross(figure: frozenset[int]) -> bool:
    """Tell whether over two upright or level bars meet in the middle.

    With hooks at their ends, such a figure could look like a swastika.
    """
    bars = (BARS[bar] for bar in figure)
    return sum(0 in (start, end) and abs(start - end) < 0.8 for start, end in bars) > 2


def _shape(name: str) -> Shape:
    if name in SHAPES:
        return SHAPES[name]
    number = LATTICE_SYMBOLS.index(name)
    return _strokes(*(list(BARS[bar]) for bar in sorted(lattice_figure(number))))


def built_in_symbol(name: str, size_px: int) -> Image.Image:
    """Return a symbol in black on a clear ground, with bars just thick enough for its ink."""
    fine_px = size_px * SUPERSAMPLING
    # Distance changes smoothly, so it is worked out at the final size and then enlarged.
    coarse_axis = np.linspace(-1, 1, size_px)
    coarse = Image.fromarray(_shape(name)(*np.meshgrid(coarse_axis, coarse_axis)).astype("f4"))
    distance = np.asarray(coarse.resize((fine_px, fine_px), Image.Resampling.BICUBIC))
    ink = (distance <= np.quantile(distance, INK_SHARE)).astype(np.uint8) * 255
    symbol = Image.new("RGBA", (size_px, size_px))
    symbol.putalpha(Image.fromarray(ink).reduce(SUPERSAMPLING))
    return symbol


def own_symbol_png(path: Path, size_px: int) -> bytes:
    """Return a lab's image as a PNG file, fitted into the symbol's square without distortion."""
    try:
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise OSError(f"it is over {MAX_IMAGE_BYTES:,} bytes")
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise GazebiasError(
            f"The symbol image {path} cannot be used ({error}). Correct bandit.symbol_images in "
            "study.yaml; PNG files with a clear background work best."
        ) from None
    buffer = io.BytesIO()
    ImageOps.pad(upright, (size_px, size_px), Image.Resampling.LANCZOS).save(buffer, "png")
    return buffer.getvalue()
