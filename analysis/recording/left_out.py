"""What a recording's messages or interest area files hold that could not be used."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

MAX_QUOTED = 80


class LeftOut(NamedTuple):
    what: str
    """In the plural, as in "Interest areas"."""
    where: str
    text: str
    reason: str


def left_out_table(items: Sequence[LeftOut]) -> pd.DataFrame:
    return pd.DataFrame(items, columns=LeftOut._fields)


def left_out_notes(items: Sequence[LeftOut]) -> list[str]:
    """One note for each kind and reason, with its count and its first case."""
    groups: dict[tuple[str, str], list[LeftOut]] = {}
    for item in items:
        groups.setdefault((item.what, item.reason), []).append(item)
    return [
        f"{what} left out: {len(group):,}. {'The first is ' if len(group) > 1 else 'That is '}"
        f"{group[0].text[:MAX_QUOTED]!r} ({group[0].where}): {reason}."
        for (what, reason), group in groups.items()
    ]
