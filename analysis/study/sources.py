"""Choose which kind of data an analysis or an export uses.

A session's *source* says what gave its data: a real participant, a pilot, the mouse in a dry run,
or a synthetic participant. A study may hold all four, and they are never pooled.
"""

from collections.abc import Collection
from typing import NamedTuple, get_args

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.records import Source


class ChosenSource(NamedTuple):
    source: Source
    # A note for each other source that is present, saying that it was left out.
    notes: list[str]


def choose_source(present: Collection[Source], wanted: Source | None) -> ChosenSource:
    """Choose the wanted source, or else the first that is present, in the order above."""
    available = [source for source in get_args(Source) if source in present]
    chosen = wanted or available[0]
    if chosen not in available:
        raise GazebiasError(
            f"There are no {chosen} data here. Give --source as: {', '.join(available)}."
        )
    notes = [
        f"The {other} data were left out: they are never pooled with {chosen} data. To use them "
        f"instead, add --source {other}."
        for other in available
        if other != chosen
    ]
    return ChosenSource(chosen, notes)
