"""What no real trial can look like, given cells that are each valid alone."""

from collections.abc import Sequence

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables.cells import MISSING, ROUNDING_ERROR
from gazebias.sessions.tables.columns import DWELLS, ORIENTATIONS, RATES, REWARDS
from gazebias.sessions.tables.places import Places, quoted

# Two shares that were each rounded to two decimals can add up to this.
MAX_DWELL_SUM = 1.01 + ROUNDING_ERROR


def check_bandit(table: pd.DataFrame, places: Places) -> None:
    places.refuse(
        table["left"] == table["right"],
        lambda at: f"symbol {quoted(table['left'][at])} is on both sides. Correct one of them.",
    )
    check_names(table, ["left", "right"], places)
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


def check_names(table: pd.DataFrame, columns: Sequence[str], places: Places) -> None:
    """Refuse a name that may be a slip: a second spelling of another, or a stray NA."""
    counts = pd.concat([table[column] for column in columns]).value_counts()
    usual = counts[~counts.index.str.lower().isin(MISSING)].median()
    spellings: dict[str, str] = {}
    for name, count in counts.items():
        commonest = spellings.setdefault(name.casefold(), name)
        if commonest != name:
            cause = (
                f"differs from {quoted(commonest)} only in letter case. Spell them alike if they "
                "are the same, or rename one."
            )
        elif name.lower() in MISSING and count < usual / 2:
            cause = (
                "is in so few rows that it may mean a missing value. Fill in the real name, or "
                "rename it if it is one."
            )
        else:
            continue
        found = table[list(columns)] == name
        at = int(found.any(axis=1).argmax())
        places.fail(at, f"{found.iloc[at].idxmax()} {quoted(name)} {cause}")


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
