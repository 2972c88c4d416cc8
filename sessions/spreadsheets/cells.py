"""Turning a table's cells, however they were typed or saved, into names and numbers.

A column has few different cells as a rule, so each function works on the distinct ones and then
spreads the results back over the rows. A *decimal mark* is "." or ",", or "" where the table does
not show which it uses.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.trials.kinds import Number

# What a cell holds, in lower case, if a label is missing.
NO_LABEL = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "."})
# The same for a number or a side. "none" can be the name of a condition, but of neither of these.
MISSING = NO_LABEL | {"none", "-"}
# A whole number that was saved with decimals, as in 7.0 or 7,00.
WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,]0{1,2}|(-?\d+)\.0+", re.ASCII)
# A number with at most one mark, as in -1.5, 1,5 or 1e3.
PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[+-]?\d+)?", re.ASCII)
# 1,234 and 1.234 are each about one or over a thousand, depending on the country.
TWO_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
# A number with separators between its thousands, as in 1,234.5 or 1 234 567.
GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}([., '\u2019\xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"
)
ROUNDING_ERROR = 1e-9
# With fewer different cells than this, converting them at once costs more than it saves.
BULK_CELLS = 500


class Distinct(NamedTuple):
    """A column's different texts, and for each row the index of its own among them."""

    codes: NDArray[np.intp]
    texts: list[str]


def distinct(column: pd.Series) -> Distinct:
    """Find the column's different texts, so that each can be worked on once."""
    codes, cells = _factorized(column)
    return Distinct(codes, [text(cell) for cell in cells.tolist()])


def spread(texts: Iterable[str | None], codes: NDArray[np.intp]) -> pd.Series:
    """Make a column again from the results for `distinct` texts. None becomes a missing value."""
    return pd.Series(pd.array(list(texts), dtype="str").take(codes))


def text(cell: object) -> str:
    """Return any cell as text. A missing one is "", and a whole number is 7, not 7.0."""
    if isinstance(cell, str):
        return cell.strip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def name(cell: str) -> str:
    """Return one spelling of a name. pandas writes the symbol 1 as 1.0 in a column with a gap."""
    cell = unicodedata.normalize("NFC", cell).strip("\ufeff\u200b")
    if whole := WHOLE_WITH_POINT.fullmatch(cell):
        return whole[1] or whole[2]
    return cell


def is_missing(column: pd.Series) -> NDArray[np.bool_]:
    """Say which cells are empty, or hold a word such as NA."""
    codes, texts = distinct(column)
    return np.array([cell.lower() in MISSING for cell in texts], dtype=bool)[codes]


def optional_names(column: pd.Series) -> pd.Series:
    """Return a column of IDs or symbols, in which only an empty cell is missing.

    "NA" stays a name here, and `names.check_stray_na` decides whether it can be one.
    """
    codes, texts = distinct(column)
    return spread((name(cell) or None for cell in texts), codes)


def names(column: pd.Series, places: Places) -> pd.Series:
    """Return a column like `optional_names`, but refuse an empty cell."""
    given = optional_names(column)
    places.refuse(
        given.isna(),
        lambda _: f"{column.name} is empty. Fill it in on every row, or delete the row.",
    )
    return given


def labels(column: pd.Series) -> pd.Series:
    """Return a column of text such as conditions, in which NA and the like are missing."""
    codes, texts = distinct(column)
    return spread((None if cell.lower() in NO_LABEL else name(cell) for cell in texts), codes)


def numbers(column: pd.Series, kind: Number, places: Places, mark: str) -> NDArray[np.float64]:
    """Return the column's numbers, with NaN where missing, and refuse any that is not of `kind`.

    `mark` is the table's decimal mark.
    """
    if column.dtype.kind in "iuf" or (column.dtype.kind == "b" and kind.words):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        values = _parsed(column, kind, mark)
    slack = 0 if kind.whole else ROUNDING_ERROR
    faulty = np.isinf(values) | (values < kind.low - slack) | (values > kind.high + slack)
    if kind.whole:
        faulty |= np.floor(values) < values
    if not kind.zero:
        faulty |= values == 0
    places.refuse(faulty, lambda row: _complaint(column, row, kind, mark, places.takes_options))
    return np.where(faulty, np.nan, values.clip(kind.low, kind.high))


def decimal_mark(columns: Iterable[pd.Series], usual: str) -> str:
    """Return the mark of these columns' unmistakable decimals: `usual` if none, and "" if both."""
    texts = pd.concat(columns)
    marks = [mark for mark in ".," if _shows_decimal_mark(texts, mark)]
    if not marks:
        return usual
    return marks[0] if len(marks) == 1 else ""


def inferred(column: pd.Series, mark: str) -> pd.Series:
    """Return a column of text that we know nothing of, as numbers if that loses nothing."""
    # Leading zeros, or more digits than a float holds.
    lossy_pattern = r"^0\d|^\d{16}"
    if mark == ".":
        lossy_pattern += r"|,\d{1,2}$|,\d{4}"  # A list, such as 1,2.
    if not column.str.contains(lossy_pattern).any():
        values = _parsed(column, None, mark)
        has_only_words = np.isnan(values).all() and not column.isin(["", "NA"]).all()
        if not np.isinf(values).any() and not has_only_words:
            return whole_if_possible(values)
    return column.mask(column.str.lower().isin(NO_LABEL))


def unboxed(column: pd.Series) -> pd.Series:
    """Return a DataFrame's column as it is, except that numbers held as objects become numeric."""
    holds = pd.api.types.infer_dtype(column) if column.dtype == object else ""
    is_numeric = holds in ("integer", "floating", "mixed-integer-float", "integer-na", "empty")
    return pd.to_numeric(column) if is_numeric else column


def whole_if_possible(values: NDArray[np.float64]) -> pd.Series:
    """Return the values as integers if all are whole and none is missing, or else as they are."""
    are_whole = np.all((np.floor(values) == values) & (np.abs(values) < 2**53))
    return pd.Series(values.astype(np.int64) if are_whole else values)


def _shows_decimal_mark(texts: pd.Series, mark: str) -> bool:
    marked = (texts.iloc[row] for row in np.flatnonzero(texts.str.contains(mark, regex=False)))
    return any(PLAIN.fullmatch(cell) and not TWO_WAY.fullmatch(cell) for cell in marked)


def _parsed(column: pd.Series, kind: Number | None, mark: str) -> NDArray[np.float64]:
    """Return the cells as numbers, with infinity for a cell that is no number.

    Without a `kind`, the caller only asks whether all are numbers, so the first failure ends it.
    """
    codes, cells = _factorized(column)
    values, is_easy = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
    if cells.dtype == "str" and len(cells) >= BULK_CELLS:
        is_easy = cells.str.fullmatch(PLAIN.pattern) & ~cells.str.fullmatch(TWO_WAY.pattern)
        values[is_easy] = cells[is_easy].str.replace(",", ".").astype("float64[pyarrow]")
    for code, cell in zip(np.flatnonzero(~is_easy), cells[~is_easy].tolist(), strict=True):
        try:
            values[code] = _number(text(cell), kind, mark)
        except ValueError:
            values[code] = np.inf
            if kind is None:
                break
    return values[codes]


def _factorized(column: pd.Series) -> tuple[NDArray[np.intp], pd.Index]:
    """Return what `pd.factorize` does, with a missing value counted as a cell like any other."""
    try:
        return pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # Cells that hold lists cannot be hashed.
        return _factorized(column.map(str))


def _number(cell: str, kind: Number | None, mark: str) -> float:
    """Return one cell's number, or NaN if it is missing. Raise ValueError if it is neither."""
    cell = cell.lower().replace("\N{MINUS SIGN}", "-")
    two_way = TWO_WAY.fullmatch(cell)
    if two_way and (kind is None or kind.high >= 1000):
        if not mark:
            raise ValueError(cell)
        return float(cell.replace(two_way[1], "." if two_way[1] == mark else ""))
    if PLAIN.fullmatch(cell):
        return float(cell.replace(",", "."))
    if cell in MISSING:
        return np.nan
    if kind and cell in dict(kind.words):
        return dict(kind.words)[cell]
    is_share = kind and kind.high <= 1 and not kind.whole
    percent = cell.removesuffix("%").strip()
    if is_share and cell.endswith("%") and PLAIN.fullmatch(percent):
        return float(percent.replace(",", ".") + "e-2")
    if grouped := GROUPED.fullmatch(cell):
        return float(cell.replace(grouped[1], "").replace(",", "."))
    raise ValueError(cell)


def _complaint(column: pd.Series, row: int, kind: Number, mark: str, takes_options: bool) -> str:
    """Say why a cell is not a number of this kind, and what to do about it."""
    cell = text(column.iloc[row])
    if TWO_WAY.fullmatch(cell) and not mark and kind.high >= 1000:
        return (
            f"{column.name} is {cell!r}, where the mark could be a decimal mark or a thousands "
            "separator. Save it without separators, or with two decimals."
        )
    remedy = "Correct the cell"
    if takes_options:
        remedy += f", or say what it stands for with --value {column.name}:OURS=THEIRS"
    return f"{column.name} is {quoted(cell)}, but must be {kind.expected}. {remedy}."
