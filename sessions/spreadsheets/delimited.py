"""Text files, with whichever separator the program that saved them prefers."""

import csv
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from statistics import mode
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import grid
from gazebias.sessions.spreadsheets.cells import MISSING
from gazebias.sessions.spreadsheets.places import Places

SEPARATORS = ",;\t| "
# The table is as wide as most of this many rows below the header.
SAMPLE_ROWS = 1000
# A note may have several lines, but not ones that are divided into this many cells.
CELLS_OF_A_ROW = 7


def read_delimited(path: Path, sought: grid.Sought, encoding: str) -> grid.Grid:
    text, origin = _decoded(path, encoding, sought.takes_options), str(path)
    line_ends = text.count("\n")
    grid.refuse_past(line_ends, "rows", origin)
    top = text.split("\n", grid.HEADER_WITHIN_ROWS)[: grid.HEADER_WITHIN_ROWS]
    splits = {mark: _split(top, mark) for mark in SEPARATORS}
    separator = max(SEPARATORS, key=lambda mark: _fit(splits[mark], sought.names))
    grid.refuse_past(text.count(separator), "cells", origin)
    at = grid.find_header(splits[separator], sought, origin)
    body = "".join(text.split("\n", at + 1)[at + 1 :])
    names = splits[separator][at]
    header = _fitted(names, _split(body.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS], separator))
    grid.refuse_past(len(header), "columns", origin)
    if not text.endswith("\n") and re.search(r'(?:^|[,;\t| ])"[^",;\t|]*\Z', text[-1000:]):
        raise GazebiasError(
            f"{origin}, row {line_ends + 1}: the file ends inside quotation marks, so "
            "it was cut off. Copy it again, or complete or delete the row."
        )
    table, others = _parsed(body, separator, len(header), first_row=at + 2)
    if '"' in body:
        _refuse_swallowed_rows(table, others, separator, origin)
    _refuse_ragged(table, others, separator, names, origin)
    return grid.Grid(origin, at + 1, header, table, "." if separator == "," else "")


def _decoded(path: Path, encoding: str, takes_options: bool) -> str:
    try:
        text = path.read_text(encoding=encoding)
    except LookupError:
        raise GazebiasError(
            f"There is no text encoding called {encoding!r}. Try utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        option = ", or name its encoding, as in --encoding cp1252" if takes_options else ""
        raise GazebiasError(
            f'{path}: it is not {encoding} text. Save it as "CSV UTF-8" in Excel or with the '
            f"encoding UTF-8 in Notepad{option}."
        )
    return text.removeprefix("\ufeff")


def _split(lines: Iterable[str], separator: str) -> list[list[str]]:
    """Each line alone, so that a stray quotation mark in a title cannot swallow the header."""
    cut = (line[: csv.field_size_limit()] for line in lines)
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in cut]


def _fit(rows: list[list[str]], wanted: Collection[str]) -> int:
    return max((grid.header_score(row, wanted) for row in rows), default=0)


def _is_data(row: list[str], names: list[str]) -> bool:
    return row[1:] != names[1:] and any(cell.strip().lower() not in MISSING for cell in row)


def _fitted(names: list[str], sample: list[list[str]]) -> list[str]:
    """The header, as wide as most rows if it differs from them only in unnamed columns."""
    rows = [row for row in sample if _is_data(row, names)]
    width = mode(map(len, rows or [names]))
    if width <= len(names):
        return names if "".join(names[width:]).strip() else names[:width]
    usual = [row for row in rows if len(row) == width]
    if not any("".join(row[len(names) :]).strip() for row in usual):
        return names + [""] * (width - len(names))
    # R's write.table starts each row, but not the header, with the row's name.
    named_rows = width == len(names) + 1 and len({row[0] for row in usual}) == len(usual)
    return ["", *names] if named_rows else names


def _parsed(
    body: str, separator: str, width: int, first_row: int
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The rows of this width as cells of text, and the others whole, both by row number."""
    if separator + " " in body or (separator == " " and re.search("^ ", body, re.MULTILINE)):
        # Arrow takes spaces before a cell for part of it, even before a quotation mark.
        cell_start = rf'(?:^|(?<=[{separator}])) *("(?:[^"]|"")*")?'
        body = re.sub(cell_start, r"\1", body, flags=re.MULTILINE)
    others: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        others[first_row + row.number - 1] = row.text
        return "skip"

    content, columns = body.encode() or b"\n", [str(at) for at in range(width)]
    table = arrow_csv.read_csv(
        pa.py_buffer(content),
        arrow_csv.ReadOptions(column_names=columns, use_threads=False, block_size=len(content) + 1),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
    ).to_pandas()
    numbers = pd.RangeIndex(first_row, first_row + len(table) + len(others))
    return table.set_axis(numbers.difference(list(others))), others


def _refuse_swallowed_rows(
    table: pd.DataFrame, others: dict[int, str], separator: str, origin: str
) -> None:
    runs_on = rf"\n(?:[^{separator}]*[{separator}]){{{CELLS_OF_A_ROW - 1}}}"
    texts = [pd.Series(others, dtype="str"), *(column for _, column in table.items())]
    if rows := [row for cells in texts for row in cells.index[cells.str.contains(runs_on)]]:
        raise GazebiasError(
            f"{origin}, row {min(rows)}: a cell runs on into the rows below. Close or remove its "
            "quotation mark."
        )


def _refuse_ragged(
    table: pd.DataFrame, others: dict[int, str], separator: str, names: list[str], origin: str
) -> None:
    """A row of another width may be only an empty one or the header again."""
    rows = _split((text.replace("\n", " ") for text in others.values()), separator)
    numbers, width = list(others), len(table.columns)

    def cause(at: int) -> str:
        if len(rows[at]) > width:
            remedy = "Delete or name the extra cells, or quote the cell that contains a separator."
        elif (table.loc[numbers[at] :] != "").any(axis=None):
            remedy = "Complete the row, or delete it if it holds no data."
        else:
            remedy = "If the file was cut off, copy it again; if the row holds no data, delete it."
        return f"the table has {width} columns, but this row has {len(rows[at])}. {remedy}"

    Places(origin, numbers, "row", []).refuse([_is_data(row, names) for row in rows], cause)
