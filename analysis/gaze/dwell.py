"""How long gaze rested in a rectangle. It runs between trials, so NumPy only."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from gazebias.analysis.gaze.events import FIXATION, Events
from gazebias.analysis.gaze.quality import loss
from gazebias.analysis.gaze.sampling import Flags, Floats, Period
from gazebias.sessions.settings.gaze import GazeSettings

# The lowest x, the lowest y, the highest x and the highest y: left, top, right, bottom.
Rectangle = tuple[float, float, float, float]


def fixations_inside(events: Events, rectangle_deg: Rectangle, period: Period) -> list[Period]:
    """The fixations whose mean position lies in the rectangle, clipped to the period."""
    chosen = (events.kind == FIXATION) & in_rectangle(events.x_deg, events.y_deg, rectangle_deg)
    return clipped(events.start_ms[chosen], events.end_ms[chosen], period)


def in_rectangle(x: Floats, y: Floats, rectangle: Rectangle) -> Flags:
    left, top, right, bottom = rectangle
    return (left <= x) & (x <= right) & (top <= y) & (y <= bottom)


def clipped(starts_ms: Floats, ends_ms: Floats, period: Period) -> list[Period]:
    """The parts of these spans that fall in the period."""
    starts, ends = np.maximum(starts_ms, period[0]), np.minimum(ends_ms, period[1])
    overlaps = starts < ends
    return list(zip(starts[overlaps].tolist(), ends[overlaps].tolist(), strict=True))


def lost_share(time_ms: ArrayLike, x: ArrayLike, period: Period) -> float:
    """The share of the period without valid gaze: NaN samples and samples that never came."""
    lost = loss(time_ms, x, [period])
    return lost.invalid_share + lost.missing_share if period[1] > period[0] else 1.0


def dwell_share(
    fixations: Iterable[Period], period: Period, lost: float, settings: GazeSettings
) -> float:
    """The fixations' share of the period, or NaN if too large a share of the period was `lost`."""
    duration_ms = period[1] - period[0]
    if lost > settings.max_lost_share or duration_ms <= 0:
        return math.nan
    return min(1.0, sum(end_ms - start_ms for start_ms, end_ms in fixations) / duration_ms)
