"""Which of real, pilot, mouse and synthetic data a command uses. They are never pooled."""

from collections.abc import Collection

from gazebias.sessions.cohort.register import SOURCES
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.records import Source


def choose_source(present: Collection[Source], wanted: Source | None) -> tuple[Source, list[str]]:
    """The wanted source, or else the first that is present, and a note on each of the others."""
    found = [source for source in SOURCES if source in present]
    chosen = wanted or found[0]
    if chosen not in found:
        raise GazebiasError(
            f"There are no {chosen} data here. Give --source as: {', '.join(found)}."
        )
    return chosen, [
        f"The {other} data were left out: they are never pooled with {chosen} data. To use them "
        f"instead, add --source {other}."
        for other in found
        if other != chosen
    ]
