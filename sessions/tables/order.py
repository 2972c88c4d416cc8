"""Putting trials in the order in which they were run, each exactly once."""

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.trials.common import KEY, is_analysed


def in_order(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Sort by participant, visit and trial, renumbering the visits whose numbers do not tell."""
    unclear = (table.duplicated(KEY) | table["trial"].isna()).to_numpy()
    if unclear.any():
        table = _renumbered(table, unclear, places)
    return table.astype({"trial": np.int64}).sort_values(KEY, ignore_index=True)


def first_twin(table: pd.DataFrame, at: int, key: list[str]) -> int:
    """The position of the first row with the same key as the row at `at`."""
    groups = table.groupby(key, dropna=False).ngroup().to_numpy()
    return int(np.argmax(groups == groups[at]))


def trial_name(table: pd.DataFrame, at: int) -> str:
    participant, visit, trial = table[KEY].iloc[at]
    of_visit = f", visit {visit}," if table["visit"].nunique() > 1 else ""
    return f"trial {trial:.0f} of participant {quoted(participant)}{of_visit}"


def _renumbered(table: pd.DataFrame, unclear: NDArray[np.bool_], places: Places) -> pd.DataFrame:
    analysed = is_analysed(table)
    main, of_main = table[analysed].reset_index(drop=True), places.only(analysed)
    ranks = np.full(len(table), np.nan)
    ranks[analysed] = _ranks(main, of_main)
    # Practice comes first, and an aborted trial stays behind the row above it.
    visits = table.groupby(KEY[:2]).ngroup().to_numpy()
    ranks = pd.Series(ranks).groupby(visits).ffill().fillna(-np.inf)
    ranks = ranks.mask(table["practice"] == 1, -np.inf)
    numbers = ranks.groupby(visits).rank(method="first")
    return table.assign(
        trial=numbers.where(np.isin(visits, visits[unclear]), table["trial"]),
        original_trial=table.get("original_trial", table["trial"]),
    )


def _ranks(trials: pd.DataFrame, places: Places) -> NDArray[np.float64]:
    """Numbers that rise through each visit. Where the count restarts, the rows give the order."""
    numbers = trials["trial"].to_numpy(float, copy=True)
    repeated = trials.duplicated(KEY).to_numpy()
    if not repeated.any():
        return numbers
    _refuse_repeats(trials, [*KEY, "block"] if "block" in trials else KEY, places)
    blocks, out_of_turn = trials["block"].to_numpy(float), []
    for (participant, _), rows in trials.groupby(KEY[:2]).indices.items():
        if not repeated[rows].any() or np.isnan(blocks[rows]).any():
            continue
        played = pd.factorize(blocks[rows])[0]
        counts = [np.sort(numbers[rows[played == block]]) for block in range(played.max() + 1)]
        if not any(
            all(_follows(*pair) for pair in pairwise(counts[at] for at in order))
            for order in (range(len(counts)), np.argsort(pd.unique(blocks[rows])))
        ):
            continue
        _refuse_disorder(rows, played, numbers[rows], places)
        numbers[rows] = np.arange(len(rows))
        if (np.diff(blocks[rows]) < 0).any():
            out_of_turn.append(participant)
    _refuse_repeats(trials, KEY, places, trials.assign(trial=numbers))
    if out_of_turn:
        places.note(
            "the blocks are taken in the order of the rows, which is not the order of their "
            f"numbers (participants: {len(set(out_of_turn))})."
        )
    return numbers


def _follows(earlier: NDArray[np.float64], later: NDArray[np.float64]) -> bool:
    """Whether a sorted count carries on or starts again. One mistyped number does neither."""
    if later[0] > earlier[-1]:
        return True
    shared = len(set(earlier.tolist()).intersection(later.tolist()))
    return later[0] <= earlier[len(earlier) // 2] and 2 * shared > min(len(earlier), len(later))


def _refuse_disorder(rows: NDArray, played: NDArray, numbers: NDArray, places: Places) -> None:
    steps = np.diff(played)
    faulty = (steps < 0) | ((steps == 0) & (np.diff(numbers) < 0))
    if faulty.any():
        places.fail(
            rows[1:][faulty][0],
            "trial starts again in each block, and this row is apart from its block or out of "
            "order, so the order of the blocks is unknown. Sort the rows as they were played, or "
            "number the trials through the whole visit.",
        )


def _refuse_repeats(
    trials: pd.DataFrame, key: list[str], places: Places, numbered: pd.DataFrame | None = None
) -> None:
    keys = trials if numbered is None else numbered

    def cause(at: int) -> str:
        twin = first_twin(keys, at, key)
        return (
            f"{trial_name(trials, at)} is repeated from {places.row(twin)}. "
            f"{_remedy(trials.iloc[at], trials.iloc[twin])}"
        )

    places.refuse(keys.duplicated(key), cause)


def _remedy(row: pd.Series, twin: pd.Series) -> str:
    for name in (name for name in row.index if str(row[name]) != str(twin[name])):
        if name == "source":
            return "They differ in source: give each source a table of its own."
        if spelling(name).startswith(("sess", "day", "run", "phase")):
            return (
                f"They differ in {name}: use --column visit={name} if learning starts afresh "
                f"each time, or --column block={name} if it carries on."
            )
    return "Delete or renumber one of them, or tell them apart in a column called visit."
