"""The bandit's symbols: shapes of equal ink, or a lab's own images."""

import io
import random
from collections.abc import Callable
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from gazebias.sessions.bandit.symbols import LATTICE_SYMBOLS
from gazebias.sessions.errors import GazebiasError

Grid = NDArray[np.float64]
INK_SHARE = 0.25
SUPERSAMPLING = 3
MAX_IMAGE_BYTES = 20_000_000


def _from_bar(x: Grid, y: Grid, start: complex, end: complex) -> Grid:
    along = ((x + 1j * y - start) / (end - start)).real.clip(0, 1)
    return np.abs(x + 1j * y - start - along * (end - start))


def _strokes(*paths: list[complex]) -> Callable[[Grid, Grid], Grid]:
    bars = [(path[i], path[i + 1]) for path in paths for i in range(len(path) - 1)]
    return lambda x, y: np.minimum.reduce([_from_bar(x, y, *bar) for bar in bars])


def _arc(centre: complex, radius: float, from_deg: float, to_deg: float) -> list[complex]:
    return list(centre + radius * np.exp(1j * np.radians(np.linspace(from_deg, to_deg, 49))))


# Each gives the distance from a symbol's strokes, in a square from -1 to 1 with y downward.
# None is a letter, an arrow or a tick, which would carry a meaning of its own.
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


# Any further symbol joins neighbours among three by three points.
POINTS = [0.7 * complex(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]
BARS = [pair for pair in combinations(POINTS, 2) if abs(pair[0] - pair[1]) < 1]
BARS_PER_FIGURE = 7
MOST_SHARED_BARS = 4


@cache
def lattice_figure(number: int) -> frozenset[int]:
    """Its places in BARS: a connected figure, unlike each before it. The same in every release."""
    earlier = [lattice_figure(each) for each in range(number)]
    # Of Python's generator, random() alone is promised to give the same numbers in every version.
    draw = random.Random(number).random
    while True:
        figure = {int(draw() * len(BARS))}
        while len(figure) < BARS_PER_FIGURE:
            bar = int(draw() * len(BARS))
            if any({*BARS[bar]} & {*BARS[own]} for own in figure):
                figure.add(bar)
        points = np.array([BARS[bar] for bar in figure])
        fills_square = min(np.ptp(points.real), np.ptp(points.imag)) > 1
        # A cross with hooks can look like a swastika.
        is_cross = sum(start * end == 0 and abs(start - end) < 0.8 for start, end in points) > 2
        if (
            fills_square
            and not is_cross
            and all(len(figure & other) <= MOST_SHARED_BARS for other in earlier)
        ):
            return frozenset(figure)


def _shape(name: str) -> Callable[[Grid, Grid], Grid]:
    if name in SHAPES:
        return SHAPES[name]
    number = LATTICE_SYMBOLS.index(name)
    return _strokes(*(list(BARS[bar]) for bar in sorted(lattice_figure(number))))


def built_in_symbol(name: str, size_px: int) -> Image.Image:
    """Black strokes, just wide enough to cover the same share of the square in every symbol."""
    fine_px = size_px * SUPERSAMPLING
    coarse_axis = np.linspace(-1, 1, size_px)
    coarse = Image.fromarray(_shape(name)(*np.meshgrid(coarse_axis, coarse_axis)).astype("f4"))
    distance = np.asarray(coarse.resize((fine_px, fine_px), Image.Resampling.BICUBIC))
    ink = (distance <= np.quantile(distance, INK_SHARE)).astype(np.uint8) * 255
    symbol = Image.new("RGBA", (size_px, size_px))
    symbol.putalpha(Image.fromarray(ink).reduce(SUPERSAMPLING))
    return symbol


def own_symbol_png(path: Path, size_px: int) -> bytes:
    """A lab's image, fitted into the symbol's square without distortion."""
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
