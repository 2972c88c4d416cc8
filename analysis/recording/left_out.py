"""An account of the interest areas and trial variables in a recording that could not be used.

Nothing is dropped in silence: every item is listed in a table of the report, and each kind of
fault becomes one note for the terminal.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

MAX_QUOTED_CHARACTERS = 80


class LeftOut(NamedTuple):
    """One message, or one line of an interest area file, that was not used."""

    what: str
    """Its kind, in the plural, as in "Interest areas"."""
    where: str
    text: str
    reason: str


def left_out_table(items: Sequence[LeftOut]) -> pd.DataFrame:
    return pd.DataFrame(items, columns=LeftOut._fields)


def left_out_notes(items: Sequence[LeftOut]) -> list[str]:
    """Write one note for each kind and reason, with its count and its first case."""
    alike: dict[tuple[str, str], list[LeftOut]] = {}
    for item in items:
        alike.setdefault((item.what, item.reason), []).append(item)
    notes = []
    for first, *others in alike.values():
        lead = "The first is" if others else "That is"
        notes.append(
            f"{first.what} left out: {1 + len(others):,}. {lead} "
            f"{first.text[:MAX_QUOTED_CHARACTERS]!r} ({first.where}): {first.reason}."
        )
    return notes
