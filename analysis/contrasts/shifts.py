"""Read the settings that give simulated people a true contrast or interaction, in either task.

Under synthetic.TASK.shifts, a *shift* is added to people's parameters at one level of a column, as
in {group: {patient: {...}}}. A shift in one cell of two columns makes an interaction, and is
written with colons, as in {"group:condition": {"patient:loss": {...}}}.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import CROSSED, PER_SD

Parameter = TypeVar("Parameter", bound=str)


def shifted_levels(shifts: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """List the levels that the shifts name for each single column, including those in cells."""
    levels: dict[str, list[str]] = {}
    for key, places in shifts.items():
        for place in places:
            for column, level in levels_in(key, place).items():
                if level not in levels.setdefault(column, []):
                    levels[column].append(level)
    return levels


def levels_in(key: str, place: str) -> dict[str, str]:
    """Pair a column with a level, or each column of "group:condition" with its part of a cell."""
    columns = key.split(CROSSED)
    levels = place.split(CROSSED) if len(columns) > 1 else [place]
    if len(levels) != len(columns) or (len(columns) > 1 and PER_SD in levels):
        raise GazebiasError(
            f"{place!r} is not a cell of {key}. Give a level of each column, with a colon between "
            "them, as in patient:loss."
        )
    return dict(zip(columns, levels, strict=True))


def total_shift(
    shifts: Mapping[str, Mapping[str, Mapping[Parameter, float]]], levels: Mapping[str, str]
) -> dict[Parameter, float]:
    """Add up, by parameter, all shifts that apply wherever these columns have these levels."""
    total: dict[Parameter, float] = {}
    for key, by_place in shifts.items():
        for place, sizes in by_place.items():
            if levels_in(key, place).items() <= levels.items():
                for parameter, size in sizes.items():
                    total[parameter] = total.get(parameter, 0.0) + size
    return total
