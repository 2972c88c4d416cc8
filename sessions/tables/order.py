"""Giving each trial of a visit a number of its own, so that sorting gives the order of play.

Learning models depend on that order. Most tables already count trials through the visit. Others
start the count again in each *stretch* (a block, or a game), or count practice apart, and those
are renumbered from the order of their rows. Any other repeated number is refused as a slip.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.trials.common import KEY, is_analysed

Floats = NDArray[np.float64]
VISIT = ["participant", "visit"]


def with_unique_numbers(
    table: pd.DataFrame, stretches: Sequence[str], places: Places
) -> pd.DataFrame:
    """Renumber the visits whose trial numbers repeat or have gaps, and keep the rows' order.

    `stretches` names the columns at whose changes the count may start again. If anything is
    renumbered, the old numbers are kept in `original_trial`.
    """
    is_unclear = (table.duplicated(KEY) | table["trial"].isna()).to_numpy()
    if not is_unclear.any():
        return table.astype({"trial": np.int64})
    analysed = is_analysed(table)
    ranks = pd.Series(np.nan, table.index)
    ranks[analysed] = _ranks(
        table[analysed].reset_index(drop=True), list(table.filter(stretches)), places.only(analysed)
    )
    # Practice comes first, and an aborted trial stays behind the row above it.
    visit = table.groupby(VISIT).ngroup().to_numpy()
    ranks = ranks.groupby(visit).ffill().fillna(-np.inf).mask(table["practice"] == 1, -np.inf)
    new_numbers = ranks.groupby(visit).rank(method="first")
    is_renumbered = np.isin(visit, visit[is_unclear])
    return table.assign(
        trial=new_numbers.where(is_renumbered, table["trial"]).astype(np.int64),
        original_trial=table.get("original_trial", table["trial"]),
    )


def first_twin(table: pd.DataFrame, position: int, key: list[str]) -> int:
    """Return the position of the first row that has the same `key` as the row at `position`."""
    groups = table.groupby(key, dropna=False).ngroup().to_numpy()
    return int(np.argmax(groups == groups[position]))


def trial_name(table: pd.DataFrame, position: int) -> str:
    """Return a message's words for a row, such as "trial 3 of participant '007'"."""
    participant, visit, trial = table[KEY].iloc[position]
    of_visit = f", visit {visit}," if table["visit"].nunique() > 1 else ""
    return f"trial {trial:.0f} of participant {quoted(participant)}{of_visit}"


def _ranks(trials: pd.DataFrame, stretches: list[str], places: Places) -> Floats:
    """Return numbers that rise through each visit, for analysed rows."""
    ranks = trials["trial"].to_numpy(float, copy=True)
    is_repeated = trials.duplicated(KEY).to_numpy()
    if not is_repeated.any():
        return ranks
    _refuse_repeats(trials, trials[[*KEY, *stretches]], places)
    # It is -1 where a row's stretch is not given.
    stretch = trials.groupby(stretches).ngroup().fillna(-1).to_numpy(int)
    blocks = trials.reindex(columns=["block"])["block"].to_numpy(float)
    out_of_turn = set()
    for (participant, _), rows in trials.groupby(VISIT).indices.items():
        if not is_repeated[rows].any() or (stretch[rows] < 0).any():
            continue
        if not _count_restarts(ranks[rows], stretch[rows]):
            continue
        _refuse_disorder(rows, ranks[rows], stretch[rows], places)
        ranks[rows] = np.arange(len(rows))
        if (np.diff(blocks[rows]) < 0).any():
            out_of_turn.add(participant)
    _refuse_repeats(trials, trials[VISIT].assign(trial=ranks), places)
    if out_of_turn:
        places.note(
            "the blocks are taken in the order of the rows, which is not the order of their "
            f"numbers (participants: {len(out_of_turn)})."
        )
    return ranks


def _count_restarts(numbers: Floats, stretch: NDArray[np.intp]) -> bool:
    """Say whether each stretch of one visit carries the count on or starts it again.

    The stretches are tried in the order of the rows, and in that of their own numbers.
    """
    for order in (pd.unique(stretch), np.unique(stretch)):
        counts = [np.sort(numbers[stretch == label]) for label in order]
        if all(_follows(earlier, later) for earlier, later in pairwise(counts)):
            return True
    return False


def _follows(earlier: Floats, later: Floats) -> bool:
    """Say whether a sorted count carries on from the one before, or starts again.

    To start again, it must begin in the earlier count's first half and share most of its numbers.
    One mistyped number does neither.
    """
    if later[0] > earlier[-1]:
        return True
    shared = len(np.intersect1d(earlier, later))
    return later[0] <= earlier[len(earlier) // 2] and shared > min(len(earlier), len(later)) / 2


def _refuse_disorder(
    rows: NDArray[np.intp], numbers: Floats, stretch: NDArray[np.intp], places: Places
) -> None:
    """Refuse a visit unless the rows of each stretch are together, and in rising order."""
    stretch_steps = np.diff(pd.factorize(stretch)[0])
    is_faulty = (stretch_steps < 0) | ((stretch_steps == 0) & (np.diff(numbers) < 0))
    if is_faulty.any():
        places.fail(
            rows[is_faulty.argmax() + 1],
            "trial starts again in each block, and this row is apart from its block or out of "
            "order, so the order of the blocks is unknown. Sort the rows as they were played, or "
            "number the trials through the whole visit.",
        )


def _refuse_repeats(trials: pd.DataFrame, keys: pd.DataFrame, places: Places) -> None:
    """Refuse the first row of `trials` whose row of `keys` equals an earlier one."""

    def cause(position: int) -> str:
        twin = first_twin(keys, position, list(keys))
        return (
            f"{trial_name(trials, position)} is repeated from {places.row(twin)}. "
            f"{_remedy(trials.iloc[position], trials.iloc[twin])}"
        )

    places.refuse(keys.duplicated(), cause)


def _remedy(row: pd.Series, twin: pd.Series) -> str:
    """Suggest how to tell two rows with one number apart, from a column in which they differ."""
    differing = [name for name in row.index if str(row[name]) != str(twin[name])]
    for name in differing:
        if name == "source":
            return "They differ in source: give each source a table of its own."
        if name != "block" and spelling(name).startswith(("sess", "day", "run", "phase", "block")):
            return (
                f"They differ in {name}: use --column visit={name} for separate visits, --column "
                f"game={name} if learning starts afresh within a visit, or --column block={name} "
                "if it carries on."
            )
    return "Delete or renumber one of them, or tell them apart in a column called visit."
