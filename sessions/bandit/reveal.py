"""The columns of a trial table that say when outcomes were in view: `reveal` and the times shown.

`reveal` repeats the setting of that name. Analyses need it because the same times mean different
things: under `timed` they were dealt at random, and under `gaze` the participant chose them.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.bandit.columns import REWARDS, SHOWN_MS
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.places import Places, quoted

KINDS_OF_REVEAL = ("always", "gaze", "timed", "timed_by_choice")
# No outcome is shown for less than a frame, so such a median is a share or a number of seconds.
SHORTEST_USUAL_SHOWING_MS = 10


def kinds_of_reveal(table: pd.DataFrame) -> pd.Series | None:
    """Return `reveal` in lower case, or None if it is absent or means something else there."""
    if "reveal" not in table:
        return None
    kinds = cells.labels(table["reveal"]).str.lower()
    return kinds if kinds.isin(KINDS_OF_REVEAL).any() else None


def is_revealed_by(trials: pd.DataFrame, kind: str) -> NDArray[np.bool_]:
    """Say which rows of a checked table have this `reveal`. Without the column, none has."""
    return trials.reindex(columns=["reveal"])["reveal"].isin([kind]).to_numpy()


def with_checked_reveal(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Check these columns of a typed table, and empty any outcome that was never in view."""
    kinds = kinds_of_reveal(table)
    shown_ms = table.reindex(columns=list(SHOWN_MS)).astype(float)
    if kinds is None:
        if shown_ms.notna().any(axis=None):
            places.note(
                "it says how long outcomes showed, but not why, so those times are unused. If they "
                "were dealt at random, add a column reveal that says timed; if gaze set them, gaze."
            )
        return table
    places.refuse(
        kinds.notna() & ~kinds.isin(KINDS_OF_REVEAL),
        lambda row: (
            f"reveal is {quoted(kinds[row])}, but must be always, gaze, timed or timed_by_choice. "
            "Correct the cell, or say what it stands for, as with --value reveal:timed=THEIRS."
        ),
    )
    table = table.assign(reveal=kinds)
    _check_unit(shown_ms, places)
    is_limited, emptied = kinds.notna() & ~kinds.isin(["always"]), 0
    for reward, time in zip(REWARDS, SHOWN_MS, strict=True):
        is_unseen = is_limited & (shown_ms[time] == 0)
        emptied += table[reward][is_unseen].count()
        table[reward] = table[reward].mask(is_unseen)
    if emptied:
        places.note(f"{emptied:,} outcomes showed for 0 ms, and are unused.")
    return table


def _check_unit(shown_ms: pd.DataFrame, places: Places) -> None:
    longer_ms = shown_ms.max(axis=1)
    if (longer_ms > 0).any() and longer_ms[longer_ms > 0].median() < SHORTEST_USUAL_SHOWING_MS:
        raise GazebiasError(
            f"{places.origin}: left_shown_ms and right_shown_ms are too small to be times in "
            "milliseconds. If they are seconds, multiply them by 1000."
        )
