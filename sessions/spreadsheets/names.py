"""Names in a table: matching its column names, and refusing IDs or labels that may be slips."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from statistics import median

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets.cells import MISSING
from gazebias.sessions.spreadsheets.places import Places, quoted


def spelling(name: object) -> str:
    """Return a column name without the case, spaces and punctuation that programs change."""
    return re.sub(r"[\s_.\-\ufeff\u200b]", "", str(name)).casefold()


def id_key(participant: str) -> str:
    """Return the same text for IDs that a spreadsheet or a slip makes of each other: 2 and 002."""
    if participant.isdecimal():
        return participant.lstrip("0") or "0"
    return participant.casefold()


def refuse_repeats(names: Sequence[str], where: str) -> None:
    """Refuse a header in which two columns have the same name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise GazebiasError(
                f"{where}: {count} columns are called {name!r}. Delete or rename all but one."
            )


def check_stray_na(names: pd.DataFrame, places: Places) -> None:
    """Refuse a name such as NA if it is much rarer than the other names in these columns.

    NA can be somebody's initials, but it is also how R writes a gap.
    """
    counts = _counts(names)
    of_real_names = [count for name, count in counts.items() if name.lower() not in MISSING]
    usual_count = median(of_real_names) if of_real_names else 0
    for name, count in counts.items():
        if name.lower() in MISSING and count < usual_count / 2:
            refuse_name(
                names,
                name,
                "is in so few rows that it may mean a missing value. Fill in the real name, or "
                "rename it if it is one.",
                places,
            )


def check_letter_case(names: pd.DataFrame, places: Places) -> None:
    """Refuse a name that differs from a commoner one in these columns only as a slip would.

    That is in letter case, in the width of its letters, or by a full stop at its end.
    """
    commonest_spellings: dict[str, str] = {}
    for name, _ in _counts(names).most_common():
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        commonest = commonest_spellings.setdefault(plain, name)
        if commonest != name:
            refuse_name(
                names,
                name,
                f"differs from {quoted(commonest)} only in letter case or form. Spell them alike "
                "if they are the same, or rename one.",
                places,
            )


def refuse_name(names: pd.DataFrame, name: str, cause: str, places: Places) -> None:
    """Stop at the first cell that holds `name`. `cause` says what is wrong with it."""
    holds_name = names == name
    places.refuse(
        holds_name.any(axis=1),
        lambda row: f"{holds_name.iloc[row].idxmax()} {quoted(name)} {cause}",
    )


def _counts(names: pd.DataFrame) -> Counter[str]:
    """Count how often each name occurs in all these columns together."""
    counts = Counter[str]()
    for column in names:
        counts.update(names[column].value_counts().to_dict())
    return counts
