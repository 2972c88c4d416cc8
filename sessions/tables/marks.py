"""The columns that say whose rows these are, what gave them, and whether they count."""

import re
from typing import get_args

import numpy as np
import pandas as pd

from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.storage.records import Source
from gazebias.sessions.trials.columns import ID_PREFIX

SOURCES = get_args(Source)
PROTOCOL_HASH = r"p[0-9a-f]{8}"
NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e[+-]?\d+)?", re.IGNORECASE)
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_LIKE_ID = re.compile(rf"\d+(?:-\d+){{1,2}}|\d+-?{MONTH}(?:-?\d+)?|{MONTH}-?\d+", re.IGNORECASE)
DATE = re.compile(r"\d+[-/. ]+\w+(?:[-/. ]+\d+)?|[^\W\d]{3,4}[-. ]+\d+|\d{5}")


def with_marks(table: pd.DataFrame) -> pd.DataFrame:
    """A checked table that is sure to have `source`, `protocol` and, as truths, `excluded`."""
    return table.assign(
        source=table.get("source", "real"),
        protocol=table.get("protocol"),
        excluded=table.get("excluded", 0) == 1,
    )


def restored_ids(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Undo what a spreadsheet did to IDs. One that somebody replaced stays as they wrote it."""
    if "participant_text" not in table:
        return table
    ids = table["participant"].copy()
    for (now, text), rows in table.groupby(["participant", "participant_text"]).indices.items():
        then = text.removeprefix(ID_PREFIX)
        if then not in (text, now) and _is_converted(then, now):
            ids.iloc[rows] = then
            places.note(f"participant {now} is read as {then}, which a spreadsheet had changed.")
    return table.assign(participant=ids)


def checked_marks(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Another lab's `source` or `protocol` means something else, and moves to `unmapped_...`."""
    texts = table.reindex(columns=["source", "protocol", "participant_text"]).astype("str")
    has_hash = texts["protocol"].str.fullmatch(PROTOCOL_HASH)
    is_own = has_hash | texts["participant_text"].str.startswith(ID_PREFIX)
    if "format_version" in table:
        is_own |= table["format_version"].notna()
    source = texts["source"].str.lower()
    places.refuse(
        is_own & ~source.isin(SOURCES),
        lambda at: (
            f"gazebias wrote this row, but its source is "
            f"{'missing' if pd.isna(source[at]) else quoted(source[at])}, so it may not be a real "
            f"person's. Put it back as one of {', '.join(SOURCES)}."
        ),
    )
    ours = {
        "source": source.where(is_own | (source == "synthetic"), "real"),
        "protocol": texts["protocol"].where(is_own),
    }
    for name in ours.keys() & set(table):
        if (table[name].notna() & (table[name].str.lower() != ours[name].str.lower())).any():
            table = table.assign(**{f"unmapped_{name}": table[name]})
        table = table.assign(**{name: ours[name]})
    return table


def check_exclusions(trials: pd.DataFrame, places: Places) -> None:
    """Some labs exclude single trials by such a column, and we exclude people."""
    if "excluded" in trials:
        marked = trials["excluded"] == 1
        places.refuse(
            marked & ~marked.groupby(trials["participant"]).transform("all"),
            lambda at: (
                f"excluded marks only some rows of participant {quoted(trials['participant'][at])}"
                ". Mark them all to leave the person out. To leave out single trials, mark them "
                "in aborted, as with --column aborted=excluded."
            ),
        )


def _is_converted(then: str, now: str) -> bool:
    if NUMBER.fullmatch(then) and NUMBER.fullmatch(now):
        # Excel shows a long number to three figures, as in 1.23E+11.
        tolerance = 0.005 if "e" in now.lower() else 1e-14
        return bool(np.isclose(float(now.replace(",", ".")), float(then), tolerance, 0))
    return bool(DATE_LIKE_ID.fullmatch(then) and DATE.fullmatch(now))
