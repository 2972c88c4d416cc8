"""Turning cells, however they were typed or saved, into text and numbers."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.trials.kinds import Number

# "none" can be the name of a condition, but of no number or side.
NO_LABEL = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "."})
MISSING = NO_LABEL | {"none", "-"}
WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,]0{1,2}|(-?\d+)\.0+", re.ASCII)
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


def name(cell: str) -> str:
    """One spelling of a name. pandas writes the symbol 1 as 1.0 in a column that has a gap."""
    cell = unicodedata.normalize("NFC", cell).strip("\ufeff\u200b")
    whole = WHOLE_WITH_POINT.fullmatch(cell)
    return whole[1] or whole[2] if whole else cell


def is_missing(column: pd.Series) -> NDArray[np.bool_]:
    codes, texts = distinct(column)
    return np.array([cell.lower() in MISSING for cell in texts], dtype=bool)[codes]


def names(column: pd.Series, places: Places) -> pd.Series:
    """IDs or symbol names. "NA" stays a name here; see `rules.check_stray_na`."""
    codes, texts = distinct(column)
    found = spread((name(cell) or None for cell in texts), codes)
    places.refuse(
        found.isna(),
        lambda _: f"{column.name} is empty. Fill it in on every row, or delete the row.",
    )
    return found


def labels(column: pd.Series) -> pd.Series:
    codes, texts = distinct(column)
    return spread((None if cell.lower() in NO_LABEL else name(cell) for cell in texts), codes)


def sides(column: pd.Series, places: Places) -> pd.Series:
    codes, texts = distinct(column)
    side = spread((t.lower() if t.lower() in ("left", "right") else None for t in texts), codes)
    places.refuse(
        side.isna() & ~is_missing(column),
        lambda at: (
            f"choice is {quoted(texts[codes[at]])}. Recode it as left or right, the side that was "
            "chosen, as with --value choice:left=THEIRS --value choice:right=THEIRS, and leave "
            "it empty for a missed trial."
        ),
    )
    return side


def numbers(column: pd.Series, kind: Number, places: Places, mark: str) -> NDArray[np.float64]:
    """The column's values, NaN where missing. `mark` is the decimal mark, or "" if unknown."""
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
    places.refuse(faulty, lambda at: _unexpected(column, at, kind, mark, places.takes_options))
    return np.where(faulty, np.nan, values.clip(kind.low, kind.high))


def decimal_mark(columns: Iterable[pd.Series], usual: str) -> str:
    """The mark that the table's unmistakable decimals use: `usual` if none, "" if both."""
    texts = pd.concat(columns)
    marks = [mark for mark in ".," if _shows_decimal_mark(texts, mark)]
    return "" if len(marks) > 1 else "".join(marks) or usual


def inferred(column: pd.Series, mark: str) -> pd.Series:
    """A column of text that we know nothing of: as numbers if that loses nothing."""
    # Leading zeros, more digits than a float holds, or a list such as 1,2.
    a_list = r"|,\d{1,2}$|,\d{4}" if mark == "." else ""
    lossy = column.str.contains(r"^0\d|^\d{16}" + a_list).any()
    if not lossy:
        values = _parsed(column, None, mark)
        only_words = np.isnan(values).all() and not column.isin(["", "NA"]).all()
        if not np.isinf(values).any() and not only_words:
            return whole_if_possible(values)
    return column.mask(column.str.lower().isin(NO_LABEL))


def unboxed(column: pd.Series) -> pd.Series:
    """A DataFrame's column as it is, but numbers that are held as objects become numeric."""
    holds = pd.api.types.infer_dtype(column) if column.dtype == object else ""
    is_numeric = holds in ("integer", "floating", "mixed-integer-float", "integer-na", "empty")
    return pd.to_numeric(column) if is_numeric else column


def whole_if_possible(values: NDArray[np.float64]) -> pd.Series:
    exact = np.all((np.floor(values) == values) & (np.abs(values) < 2**53))
    return pd.Series(values.astype(np.int64) if exact else values)


def _shows_decimal_mark(texts: pd.Series, mark: str) -> bool:
    marked = (texts.iloc[at] for at in np.flatnonzero(texts.str.contains(mark, regex=False)))
    return any(PLAIN.fullmatch(cell) and not TWO_WAY.fullmatch(cell) for cell in marked)


def _parsed(column: pd.Series, kind: Number | None, mark: str) -> NDArray[np.float64]:
    """The numbers, with infinity for a cell that is none. Without a `kind`, it stops at one."""
    codes, cells = _factorized(column)
    values, easy = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
    if cells.dtype == "str" and len(cells) >= BULK_CELLS:
        easy = cells.str.fullmatch(PLAIN.pattern) & ~cells.str.fullmatch(TWO_WAY.pattern)
        values[easy] = cells[easy].str.replace(",", ".").astype("float64[pyarrow]")
    for code, cell in zip(np.flatnonzero(~easy), cells[~easy].tolist(), strict=True):
        try:
            values[code] = _number(text(cell), kind, mark)
        except ValueError:
            values[code] = np.inf
            if kind is None:
                break
    return values[codes]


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
    if kind and cell in (words := dict(kind.words)):
        return words[cell]
    is_share = kind and kind.high <= 1 and not kind.whole
    if is_share and cell.endswith("%") and PLAIN.fullmatch(percent := cell[:-1].strip()):
        return float(percent.replace(",", ".") + "e-2")
    if grouped := GROUPED.fullmatch(cell):
        return float(cell.replace(grouped[1], "").replace(",", "."))
    raise ValueError(cell)


def _unexpected(column: pd.Series, at: int, kind: Number, mark: str, takes_options: bool) -> str:
    cell = text(column.iloc[at])
    if TWO_WAY.fullmatch(cell) and not mark and kind.high >= 1000:
        return (
            f"{column.name} is {cell!r}, where the mark could be a decimal mark or a thousands "
            "separator. Save it without separators, or with two decimals."
        )
    option = f", or say what it stands for with --value {column.name}:OURS=THEIRS"
    remedy = f"Correct the cell{option if takes_options else ''}."
    return f"{column.name} is {quoted(cell)}, but must be {kind.expected}. {remedy}"
