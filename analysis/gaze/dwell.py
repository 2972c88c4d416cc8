"""Dwell: how long gaze rested in each interest area.

Dwell is the time in fixations whose mean position lies in the area, while that area counts.
Saccades and blinks add to no area. Our own sessions and other labs' recordings both use this.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazebias.analysis.gaze.areas import AreaName, TimedArea, inside
from gazebias.analysis.gaze.events import Fixations
from gazebias.analysis.gaze.sampling import Period, covered_ms
from gazebias.sessions.settings.gaze import GazeSettings

# This bounds the memory for a long trial with many areas.
AREAS_AT_ONCE = 256


class Look(NamedTuple):
    """The part of one fixation that lay in an area while the area counted."""

    fixation: int
    """The fixation's index. One that outlasts a change of the area can give two looks."""
    period: Period


class Dwell(NamedTuple):
    """All the looks at one area."""

    looks: list[Look]

    @property
    def duration_ms(self) -> float:
        """The time in the area. An area that was defined twice does not count twice."""
        return covered_ms(look.period for look in self.looks)

    @property
    def fixation_count(self) -> int:
        return len({look.fixation for look in self.looks})

    @property
    def first_look_ms(self) -> float:
        """When the first look began, on the fixations' clock. It is NaN if there was none."""
        return min((look.period.start_ms for look in self.looks), default=math.nan)

    def share_of(self, period_ms: float, lost_share: float, settings: GazeSettings) -> float:
        """Return the dwell as a share of a period, in which `lost_share` of the gaze was lost.

        When too much was lost the share is NaN, since 0 would claim that the person looked away.
        """
        if lost_share > settings.max_lost_share or period_ms <= 0:
            return math.nan
        return min(1.0, self.duration_ms / period_ms)


def dwell_in_areas(areas: Sequence[TimedArea], fixations: Fixations) -> dict[AreaName, Dwell]:
    """Return the dwell in every area, by its name. Areas that overlap each get the full time."""
    dwells = {timed.area.name: Dwell([]) for timed in areas}
    fixation_periods = fixations.periods()
    for first in range(0, len(areas), AREAS_AT_ONCE):
        batch = areas[first : first + AREAS_AT_ONCE]
        # The arrays below have a row for each area of the batch and a column for each fixation.
        starts_ms = np.maximum.outer([timed.start_ms for timed in batch], fixations.start_ms)
        ends_ms = np.minimum.outer([timed.end_ms for timed in batch], fixations.end_ms)
        is_inside = inside([timed.area for timed in batch], fixations.x_px, fixations.y_px)
        for row, fixation in np.argwhere(is_inside & (starts_ms < ends_ms)).tolist():
            period = fixation_periods[fixation].within(batch[row].period)
            dwells[batch[row].area.name].looks.append(Look(fixation, period))
    return dwells
