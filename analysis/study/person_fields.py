"""Bring a study's own fields, such as age, into an analysis and its draft of the methods.

sessions/settings/fields.py says what fields are. A report gets passed on, so a field joins the
trials only if `--by` names it, and the methods describe only those that are marked for sharing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.fields import Fields, PersonField, label_of, shared_fields
from gazebias.sessions.tables import with_participants

# The stored values, by participant and then by field.
FieldValues = Mapping[str, Mapping[str, str]]


def fields_named_in(asked_for: Sequence[str], fields: Fields) -> dict[str, PersonField]:
    """Return the fields that occur in the columns and formulas of --by."""
    words = set(re.findall(r"\w+", " ".join(asked_for).lower()))
    return {name: field for name, field in fields.items() if name in words}


def with_fields(trials: pd.DataFrame, fields: Fields, values: FieldValues) -> pd.DataFrame:
    """Return a trial table with a column for each field. It is empty where nothing was entered."""
    if not fields:
        return trials
    people = trials["participant"].unique().tolist()
    columns = {name: _column(name, field, people, values) for name, field in fields.items()}
    return with_participants(trials, pd.DataFrame({"participant": people, **columns}))


def privacy_warning(compared_fields: Fields) -> str:
    """Warn of the fields that --by has brought into a report, though they are private."""
    private = [name for name, field in compared_fields.items() if not field.share]
    if not private:
        return ""
    return (
        f"This report and its tables hold each person's {', '.join(private)}, which study.yaml "
        "does not mark for sharing. To share a report, make it without that comparison."
    )


def fields_in_words(people: Iterable[str], fields: Fields, values: FieldValues) -> dict[str, str]:
    """Sum up each shared field that has values, as in "age: mean 24.0, SD 3.2, range 19 to 31"."""
    people = list(people)
    phrases = {}
    for name, field in shared_fields(fields).items():
        column = _column(name, field, people, values).dropna()
        if field.kind == "text" or column.empty:
            continue
        if field.kind != "number":
            parts = [f"{count} {answer}" for answer, count in Counter(column).most_common()]
        elif len(column) == 1:
            parts = [f"{column.iloc[0]:g}"]
        else:
            parts = [f"mean {column.mean():.1f}", f"SD {column.std():.1f}"]
            parts.append(f"range {column.min():g} to {column.max():g}")
        if lacking := len(people) - len(column):
            parts.append(f"not recorded for {lacking}")
        phrases[name] = f"{label_of(name, field)}: {', '.join(parts)}"
    return phrases


def _column(name: str, field: PersonField, people: list[str], values: FieldValues) -> pd.Series:
    texts = pd.Series([values.get(code, {}).get(name) or None for code in people], dtype=object)
    if field.kind != "number":
        return texts
    try:
        return texts.astype(float)
    except ValueError:
        raise GazebiasError(
            f"study.yaml says that the field {name} is a number, but text was entered for it "
            "earlier. Put its kind back, or correct the values with `run --resume --field`."
        ) from None
