"""Interest areas, as Data Viewer's `!V IAREA` messages and the lines of .ias files define them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from gazebias.analysis.gaze.dwell import Rectangle
from gazebias.analysis.gaze.sampling import Flags, Floats
from gazebias.hardware.recordings.recording import Recording

OFFSET = r"[+-]?\d{1,12}(?:\.\d+)?"
DEFINITION = re.compile(
    rf"(?:(?P<start>{OFFSET})\s+(?:(?P<end>{OFFSET})\s+)?)?(?:!V\s+)?(?:IAREA\s+)?"
    r"(?P<shape>RECTANGLE|ELLIPSE|FREEHAND)\s+(?P<number>\S+)\s+(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
# GAZE_COORDS is the tracker's own statement, and so comes first.
SCREEN_STATEMENTS = ("GAZE_COORDS", "DISPLAY_COORDS")


@dataclass(frozen=True)
class Area:
    number: str
    label: str
    shape: str
    points_px: tuple[tuple[float, float], ...]
    """The corners of a freehand area; otherwise the top left and the bottom right."""

    @property
    def bounds_px(self) -> Rectangle:
        x_px, y_px = zip(*self.points_px, strict=True)
        return min(x_px), min(y_px), max(x_px), max(y_px)


class TimedArea(NamedTuple):
    """An area while it holds. One that moves is several of these, with one number and label."""

    area: Area
    start_ms: float
    end_ms: float
    """The end itself lies outside. Infinite for an area that lasts to the end of its trial."""

    def counted_from(self, zero_ms: float) -> "TimedArea":
        return TimedArea(self.area, zero_ms + self.start_ms, zero_ms + self.end_ms)


def parse_area(definition: str) -> TimedArea:
    """One definition, timed from its message. Raises ValueError, with the reason, if unusable."""
    match = DEFINITION.fullmatch(definition.strip())
    if not match:
        raise ValueError("it is not a rectangle, ellipse or freehand area")
    shape = match["shape"].lower()
    points, label = _polygon(match["rest"]) if shape == "freehand" else _box(match["rest"])
    area = Area(match["number"], label or match["number"], shape, points)
    left, top, right, bottom = area.bounds_px
    if left == right or top == bottom:
        raise ValueError("it has no width or no height")
    # As with any message, offsets are subtracted. The end names the area's last millisecond.
    start_ms = -float(match["start"] or 0)
    end_ms = 1 - float(match["end"]) if match["end"] else math.inf
    if end_ms < start_ms:
        raise ValueError("it ends before it starts (times after the message are negative)")
    return TimedArea(area, start_ms, end_ms)


def _box(text: str) -> tuple[tuple[tuple[float, float], ...], str]:
    words = text.split()
    # A program that follows the computer's language may write a decimal comma.
    x1, y1, x2, y2 = _coordinates([word.replace(",", ".") for word in words[:4]], 4)
    return ((min(x1, x2), min(y1, y2)), (max(x1, x2), max(y1, y2))), " ".join(words[4:])


def _polygon(text: str) -> tuple[tuple[tuple[float, float], ...], str]:
    words = re.sub(r"(?<=\d)\s*,\s*(?=[\d+-])", ",", text).split()
    pairs = list(takewhile(_is_pair, words))
    values = _coordinates(",".join(pairs).split(","), 6)
    return tuple(zip(values[::2], values[1::2], strict=True)), " ".join(words[len(pairs) :])


def _is_pair(word: str) -> bool:
    return word.count(",") == 1 and word != "," and not word.strip("0123456789.,+-")


def _coordinates(words: list[str], at_least: int) -> list[float]:
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if len(values) < at_least or not math.isfinite(sum(map(abs, values))):
        raise ValueError("its coordinates are too few, or not numbers")
    return values


def inside(areas: Sequence[Area], x_px: Floats, y_px: Floats) -> Flags:
    """A row for each area and a column for each position. Edges count as inside."""
    left, top, right, bottom = np.reshape([area.bounds_px for area in areas], (-1, 4)).T[..., None]
    is_inside = (left <= x_px) & (x_px <= right) & (top <= y_px) & (y_px <= bottom)
    for row in np.flatnonzero(is_inside.any(axis=1)).tolist():
        if areas[row].shape == "ellipse":
            across = (2 * x_px - left[row] - right[row]) / (right[row] - left[row])
            down = (2 * y_px - top[row] - bottom[row]) / (bottom[row] - top[row])
            is_inside[row] = np.hypot(across, down) <= 1
        elif areas[row].shape == "freehand":
            from matplotlib.path import Path as Outline

            outline = Outline(areas[row].points_px)
            is_inside[row] &= outline.contains_points(np.column_stack([x_px, y_px]))
    return is_inside


def screen_area(recording: Recording) -> Area | None:
    """The screen's edges, as the file last states them."""
    texts = recording.messages["event_text"]
    for keyword in SCREEN_STATEMENTS:
        try:
            edges = texts[texts.str.startswith(keyword)].iloc[-1].removeprefix(keyword)
            return parse_area(f"RECTANGLE screen {edges.lstrip(' =')}").area
        except (IndexError, ValueError):
            continue
    return None
