"""Putting trials in the order in which they were run, each exactly once."""

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.tables.columns import KEY, spelling
from gazebias.sessions.tables.places import Places, quoted


def in_order(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Sort by participant, visit and trial, renumbering visits whose count starts again."""
    repeated = table.duplicated(KEY)
    if repeated.any():
        table = _renumbered(table, repeated, places)
    return table.sort_values(KEY, ignore_index=True)


def first_twin(table: pd.DataFrame, at: int, key: list[str]) -> int:
    """The position of the first row with the same key as the row at `at`."""
    groups = table.groupby(key, dropna=False).ngroup().to_numpy()
    return int(np.argmax(groups == groups[at]))


def trial_name(table: pd.DataFrame, at: int) -> str:
    participant, visit, trial = table[KEY].iloc[at]
    of_visit = f", visit {visit}," if table["visit"].nunique() > 1 else ""
    return f"trial {trial} of participant {quoted(participant)}{of_visit}"


def _renumbered(table: pd.DataFrame, repeated: pd.Series, places: Places) -> pd.DataFrame:
    # A part is a stretch that may have a count of its own: the practice, or a block.
    keys = table[KEY].assign(main=1 - table["practice"], block=table.get("block", 0))
    keys["part"] = keys.groupby(["main", "block"], dropna=False).ngroup()
    _refuse_repeats(table, keys, [*KEY, "part"], keys.duplicated([*KEY, "part"]), places)
    trials, parts = keys["trial"].to_numpy(), keys["part"].to_numpy()
    unplaced = (keys["block"].isna() & (keys["main"] == 1)).to_numpy()
    repeats, numbers = repeated.to_numpy(), trials.copy()
    for rows in keys.groupby(KEY[:2]).indices.values():
        if repeats[rows].any():
            rows = rows[np.lexsort((trials[rows], parts[rows]))]
            counts = np.split(trials[rows], np.flatnonzero(np.diff(parts[rows])) + 1)
            if not unplaced[rows].any() and all(_follows(*pair) for pair in pairwise(counts)):
                numbers[rows] = np.arange(1, len(rows) + 1)
    renumbered = table.assign(trial=numbers, original_trial=table.get("original_trial", trials))
    _refuse_repeats(table, keys, KEY, renumbered.duplicated(KEY), places)
    return renumbered


def _follows(earlier: NDArray[np.int64], later: NDArray[np.int64]) -> bool:
    """Whether a sorted count carries on or starts again. One mistyped number does neither."""
    if later[0] > earlier[-1]:
        return True
    shared = len(set(earlier.tolist()).intersection(later.tolist()))
    return later[0] <= earlier[len(earlier) // 2] and 2 * shared > min(len(earlier), len(later))


def _refuse_repeats(
    table: pd.DataFrame, keys: pd.DataFrame, key: list[str], repeated: pd.Series, places: Places
) -> None:
    def cause(at: int) -> str:
        twin = first_twin(keys, at, key)
        return (
            f"{trial_name(table, at)} is repeated from {places.row(twin)}. "
            f"{_remedy(table.iloc[at], table.iloc[twin])}"
        )

    places.refuse(repeated, cause)


def _remedy(row: pd.Series, twin: pd.Series) -> str:
    for name in row.index:
        a_sitting = spelling(name).startswith(("sess", "day", "run", "phase"))
        if a_sitting and str(row[name]) != str(twin[name]):
            return (
                f"They differ in {name}: use --column visit={name} if learning starts afresh "
                f"each time, or --column block={name} if it carries on."
            )
    return "Delete or renumber one of them, or tell them apart in a column called visit."
