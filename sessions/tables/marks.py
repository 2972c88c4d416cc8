"""The *marks* of a trial table: the columns that say whose rows these are, and whether they count.

`source` says what gave the data (real, pilot, mouse or synthetic), `protocol` under which settings,
and `excluded` whether the person is left out. `participant_text` is a second copy of the ID, in a
form that a spreadsheet leaves alone. That copy ends here: no checked table has it, so an ID that
somebody replaced with a pseudonym cannot reach any output.
"""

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
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def with_marks(table: pd.DataFrame) -> pd.DataFrame:
    """Return a checked table that is sure to have `source`, `protocol` and a boolean `excluded`."""
    return table.assign(
        source=table.get("source", "real"),
        protocol=table.get("protocol"),
        excluded=table.get("excluded", 0) == 1,
    )


def with_checked_marks(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Settle the IDs, sources and protocols of typed rows.

    Another lab's `source` or `protocol` means something else, and moves to `unmapped_source` or
    `unmapped_protocol`. Their rows count as real people's, unless they say synthetic.
    """
    texts = table.reindex(columns=["source", "protocol", "participant_text"]).astype("str")
    is_ours = texts["protocol"].str.fullmatch(PROTOCOL_HASH)
    if "format_version" in table:
        is_ours |= table["format_version"].notna()
    if "participant_text" in table:
        is_ours_by_copy = texts["participant_text"].str.startswith(ID_PREFIX) & ~is_ours
        table = _with_restored_ids(table, places).drop(columns="participant_text")
        if is_ours_by_copy.any():
            # The copy was the only sign that we wrote these rows, and a later check needs one.
            versions = table.reindex(columns=["format_version"])["format_version"]
            table = table.assign(format_version=versions.mask(is_ours_by_copy, 1))
            is_ours |= is_ours_by_copy
    source = texts["source"].str.lower()
    places.refuse(
        is_ours & ~source.isin(SOURCES),
        lambda row: (
            f"gazebias wrote this row, but its source is "
            f"{'missing' if pd.isna(source[row]) else quoted(source[row])}, so it may not be a "
            f"real person's. Put it back as one of {', '.join(SOURCES)}."
        ),
    )
    settled = {
        "source": source.where(is_ours | (source == "synthetic"), "real"),
        "protocol": texts["protocol"].where(is_ours),
    }
    for name in table.filter(settled):
        is_changed = table[name].notna() & (table[name].str.lower() != settled[name].str.lower())
        if is_changed.any():
            table = table.assign(**{f"unmapped_{name}": table[name]})
        table = table.assign(**{name: settled[name]})
    return table


def check_exclusions(trials: pd.DataFrame, places: Places) -> None:
    """Refuse an `excluded` that marks single trials, as some labs' does. Ours marks people."""
    if "excluded" not in trials:
        return
    is_marked = trials["excluded"] == 1
    places.refuse(
        is_marked & ~is_marked.groupby(trials["participant"]).transform("all"),
        lambda row: (
            f"excluded marks only some rows of participant {quoted(trials['participant'][row])}. "
            "Mark them all to leave the person out. To leave out single trials, mark them in "
            "aborted, as with --column aborted=excluded."
        ),
    )


def _with_restored_ids(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Undo what a spreadsheet did to IDs, unless anybody's ID was replaced on purpose.

    Among pseudonyms from 1 to 20, one may equal its owner's old number by chance, and restoring
    that one would give the person away.
    """
    written = table["participant_text"].str.extract(f"^{ID_PREFIX}(.+)", expand=False)
    pairs = pd.DataFrame({"written": written, "saved": table["participant"]}).dropna()
    changed = pairs[pairs["written"] != pairs["saved"]]
    changes = list(changed.drop_duplicates().itertuples(index=False))
    if not all(_is_spreadsheets_form(change.written, change.saved) for change in changes):
        return table
    for change in changes:
        places.note(
            f"participant {change.saved} is read as {change.written}, which a spreadsheet had "
            "changed."
        )
    is_changed = table.index.isin(changed.index)
    return table.assign(participant=table["participant"].mask(is_changed, written))


def _is_spreadsheets_form(written: str, saved: str) -> bool:
    """Say whether `saved` is the very number or date that a spreadsheet sees in `written`."""
    if NUMBER.fullmatch(written) and NUMBER.fullmatch(saved):
        # Excel shows a long number to three figures, as in 1.23E+11.
        tolerance = 0.005 if "e" in saved.lower() else 1e-14
        return bool(np.isclose(float(saved.replace(",", ".")), float(written), tolerance, 0))
    written_parts, saved_parts = _date_parts(written), _date_parts(saved)
    return bool(written_parts and saved_parts and written_parts <= saved_parts)


def _date_parts(text: str) -> set[int]:
    """Return the day, month and two-digit year in a text such as 12-Mar. It is empty if no date."""
    words = re.findall(r"\d+|[^\W\d]+", text.lower())
    if len(words) not in (2, 3) or not all(
        word.isdecimal() or word[:3] in MONTHS for word in words
    ):
        return set()
    return {int(word) % 100 if word.isdecimal() else MONTHS.index(word[:3]) + 1 for word in words}
