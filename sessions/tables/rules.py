"""What no real trial can look like, given cells that are each valid alone."""

from collections import Counter, defaultdict
from statistics import median

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables.cells import MISSING, ROUNDING_ERROR
from gazebias.sessions.tables.columns import DWELLS, KEY, ORIENTATIONS, RATES, REWARDS
from gazebias.sessions.tables.places import Places, quoted

# Two shares that were each rounded to two decimals can add up to this.
MAX_DWELL_SUM = 1.01 + ROUNDING_ERROR


def check_bandit(table: pd.DataFrame, places: Places) -> None:
    places.refuse(
        table["left"] == table["right"],
        lambda at: f"symbol {quoted(table['left'][at])} is on both sides. Correct one of them.",
    )
    _check_letter_case(table[["left", "right"]], places)
    check_stray_na(table[["left", "right"]], places)
    require(
        table[list(REWARDS)][table["choice"].notna() & (table["aborted"] == 0)],
        places,
        "The models need both outcomes of every choice: fill it in, or set aborted to 1.",
    )
    for left, right in (DWELLS, RATES):
        if (left in table) != (right in table):
            raise GazebiasError(
                f"{places.origin}: it has only one of the columns {left} and {right}. "
                "Give both, or neither."
            )
    if DWELLS[0] in table:
        _check_dwell(table[list(DWELLS)], places)


def check_saccade(table: pd.DataFrame, places: Places) -> None:
    require(
        table[list(ORIENTATIONS)][table["aborted"] == 0],
        places,
        "Fill it in, or mark an unfinished trial with 1 in a column called aborted.",
    )


def require(cells: pd.DataFrame, places: Places, remedy: str) -> None:
    """Refuse a missing value among `cells`, which may be only some of the table's rows."""
    empty = cells.isna()
    places.refuse(
        empty.any(axis=1).reindex(range(len(places.rows)), fill_value=False),
        lambda at: f"{empty.loc[at].idxmax()} has no value. {remedy}",
    )


def check_participants(table: pd.DataFrame, places: Places) -> None:
    """Refuse one person under two IDs. If 7 and 007 both did the same trial, they are two."""
    _check_letter_case(table[["participant"]], places)
    ids_by_number = defaultdict(list)
    for name in table["participant"].unique():
        if name.isdecimal():
            ids_by_number[name.lstrip("0")].append(name)
    for ids in (sorted(ids, key=len) for ids in ids_by_number.values() if len(ids) > 1):
        trials = table.loc[table["participant"].isin(ids), KEY].drop_duplicates()
        if not trials.duplicated(["visit", "trial"]).any():
            _refuse_name(
                table[["participant"]],
                ids[0],
                f"may be {quoted(ids[-1])} without its zeros, since they share no trial. Spell "
                "them alike if they are the same, or rename one.",
                places,
            )


def check_stray_na(names: pd.DataFrame, places: Places) -> None:
    """NA is a name if it is used about as often as the others, and otherwise may be a gap."""
    counts = _counts(names)
    usual = median([count for name, count in counts.items() if name.lower() not in MISSING] or [0])
    for name in (name for name in counts if name.lower() in MISSING and counts[name] < usual / 2):
        _refuse_name(
            names,
            name,
            "is in so few rows that it may mean a missing value. Fill in the real name, or "
            "rename it if it is one.",
            places,
        )


def _check_letter_case(names: pd.DataFrame, places: Places) -> None:
    spellings: dict[str, str] = {}
    for name, _ in _counts(names).most_common():
        commonest = spellings.setdefault(name.casefold(), name)
        if commonest != name:
            _refuse_name(
                names,
                name,
                f"differs from {quoted(commonest)} only in letter case. Spell them alike if they "
                "are the same, or rename one.",
                places,
            )


def _counts(names: pd.DataFrame) -> Counter[str]:
    return Counter(names.to_numpy().ravel().tolist())


def _refuse_name(names: pd.DataFrame, name: str, cause: str, places: Places) -> None:
    found = names == name
    places.refuse(found.any(axis=1), lambda at: f"{found.iloc[at].idxmax()} {quoted(name)} {cause}")


def _check_dwell(dwell: pd.DataFrame, places: Places) -> None:
    require(
        dwell[dwell.notna().any(axis=1)],
        places,
        "The other dwell has one. Write 0 if the box was not looked at, or leave both empty if "
        "gaze was lost.",
    )
    total = dwell[DWELLS[0]] + dwell[DWELLS[1]]
    places.refuse(
        total > MAX_DWELL_SUM,
        lambda at: (
            f"left_dwell and right_dwell add up to {total[at]:.4g}. Give each as its share of "
            "the same feedback period."
        ),
    )
