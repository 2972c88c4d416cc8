"""Turning cells, however they were typed or saved, into text and numbers."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.tables.columns import BINARY, SHARE, Number
from gazebias.sessions.tables.places import Places, quoted

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-"})
TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[+-]?\d+)?", re.ASCII)
# 1,234 and 1.234 are each about one or over a thousand, depending on the country.
TWO_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}([., '\u2019\xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"
)
ROUNDING_ERROR = 1e-9
# With fewer different cells than this, converting them at once costs more than it saves.
BULK_CELLS = 500


def distinct(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's index into a list of the column's texts, so that each is worked on once."""
    codes, cells = _factorized(column)
    return codes, [text(cell) for cell in cells.tolist()]


def text(cell: object) -> str:
    """A number that serves as a name is written as people would: 7, not 7.0."""
    if isinstance(cell, str):
        return cell.strip()
    if pd.isna(cell) is True:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def spread(texts: Iterable[str | None], codes: NDArray[np.intp]) -> pd.Series:
    return pd.Series(pd.array(list(texts), dtype="str").take(codes))


def names(column: pd.Series, places: Places) -> pd.Series:
    """IDs or symbol names. "NA" stays a name here; see `rules.check_stray_na`."""
    codes, texts = distinct(column)
    texts = [unicodedata.normalize("NFC", name).strip("\ufeff\u200b") for name in texts]
    places.refuse(
        np.array([not name for name in texts], dtype=bool)[codes],
        lambda _: f"{column.name} is empty. Fill it in on every row, or delete the row.",
    )
    return spread(texts, codes)


def labels(column: pd.Series) -> pd.Series:
    codes, texts = distinct(column)
    return spread((None if label.lower() in MISSING else label for label in texts), codes)


def sides(column: pd.Series, places: Places) -> pd.Series:
    written = labels(column)
    side = written.str.lower()
    places.refuse(
        side.notna() & ~side.isin(["left", "right"]),
        lambda at: (
            f"choice is {quoted(written[at])}. Recode it as left or right, the side that was "
            "chosen, and leave it empty for a missed trial."
        ),
    )
    return side


def numbers(column: pd.Series, kind: Number, places: Places, mark: str) -> NDArray[np.float64]:
    """The column's values, NaN where missing. `mark` is the decimal mark, or "" if unknown."""
    if column.dtype.kind in "iuf" or (column.dtype.kind == "b" and kind is BINARY):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        values, unreadable = _parsed(column, kind, mark)
        if unreadable is not None:
            places.fail(unreadable, _unreadable(column, unreadable, kind))
    slack = 0 if kind.whole else ROUNDING_ERROR
    faulty = np.isinf(values) | (values < kind.low - slack) | (values > kind.high + slack)
    if kind.whole:
        faulty |= np.floor(values) < values
    if not kind.zero:
        faulty |= values == 0
    places.refuse(faulty, lambda at: _unexpected(column, at, kind))
    return values.clip(kind.low, kind.high)


def decimal_mark(columns: Iterable[pd.Series], usual: str) -> str:
    """The mark that the table's unmistakable decimals use: `usual` if none, "" if both."""
    texts = pd.concat(columns)
    marks = [mark for mark in ".," if _shows_decimal_mark(texts, mark)]
    return "" if len(marks) > 1 else "".join(marks) or usual


def inferred(column: pd.Series, mark: str) -> pd.Series:
    """A column of text that we know nothing of: as numbers if that loses nothing."""
    # Leading zeros, more digits than a float holds, or a list such as 1,2.
    lossy = column.str.contains(r"^0\d|^\d{16}" + ("|," if mark == "." else "")).any()
    if not lossy:
        values, unreadable = _parsed(column, None, mark)
        only_words = np.isnan(values).all() and not column.isin(["", "NA"]).all()
        if unreadable is None and not only_words:
            return whole_if_possible(values)
    return column.where(column != "")


def whole_if_possible(values: NDArray[np.float64]) -> pd.Series:
    exact = np.all((np.floor(values) == values) & (np.abs(values) < 2**53))
    return pd.Series(values.astype(np.int64) if exact else values)


def _shows_decimal_mark(texts: pd.Series, mark: str) -> bool:
    marked = (texts.iloc[at] for at in np.flatnonzero(texts.str.contains(mark, regex=False)))
    return any(PLAIN.fullmatch(cell) and not TWO_WAY.fullmatch(cell) for cell in marked)


def _parsed(
    column: pd.Series, kind: Number | None, mark: str
) -> tuple[NDArray[np.float64], int | None]:
    """The numbers, and the position of the first cell that is none, if there is one."""
    codes, cells = _factorized(column)
    values, easy = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
    if cells.dtype == "str" and len(cells) >= BULK_CELLS:
        easy = cells.str.fullmatch(PLAIN.pattern) & ~cells.str.fullmatch(TWO_WAY.pattern)
        values[easy] = cells[easy].str.replace(",", ".").astype("float64[pyarrow]")
    for code, cell in zip(np.flatnonzero(~easy), cells[~easy].tolist(), strict=True):
        try:
            values[code] = _number(text(cell), kind, mark)
        except ValueError:
            return values[codes], int(np.argmax(codes == code))
    return values[codes], None


def _factorized(column: pd.Series) -> tuple[NDArray[np.intp], pd.Index]:
    try:
        return pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # Cells that hold lists cannot be hashed.
        return _factorized(column.map(str))


def _number(cell: str, kind: Number | None, mark: str) -> float:
    cell = cell.lower().replace("\u2212", "-")
    if (two_way := TWO_WAY.fullmatch(cell)) and (kind is None or kind.high >= 1000):
        if not mark:
            raise ValueError(cell)
        return float(cell.replace(two_way[1], "." if two_way[1] == mark else ""))
    if PLAIN.fullmatch(cell):
        return float(cell.replace(",", "."))
    if cell in MISSING:
        return np.nan
    if kind is BINARY and cell in TRUTHS:
        return TRUTHS[cell]
    if kind is SHARE and cell.endswith("%") and PLAIN.fullmatch(percent := cell[:-1].strip()):
        return float(percent.replace(",", ".") + "e-2")
    if kind and (grouped := GROUPED.fullmatch(cell)):
        return float(cell.replace(grouped[1], "").replace(",", "."))
    raise ValueError(cell)


def _unreadable(column: pd.Series, at: int, kind: Number) -> str:
    if not TWO_WAY.fullmatch(cell := text(column.iloc[at])):
        return _unexpected(column, at, kind)
    return (
        f"{column.name} is {cell!r}, where the mark could be a decimal mark or a thousands "
        "separator. Save it without separators, or with two decimals."
    )


def _unexpected(column: pd.Series, at: int, kind: Number) -> str:
    return (
        f"{column.name} is {quoted(text(column.iloc[at]))}, but must be {kind.expected}. "
        "Correct the cell, or convert the column."
    )
