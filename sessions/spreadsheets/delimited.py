"""Reading a text file of rows and separators into a `Grid`.

The separator is whichever of SEPARATORS splits a line near the top into most of the column names
that are sought. Arrow then parses the rows. A file that was cut off, or that has a row of another
width or an unclosed quotation mark, is refused, since its cells might land in the wrong columns.
"""

import csv
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from statistics import mode
from typing import NamedTuple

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
# The file's last cell starts with a quotation mark, and never closes it.
OPEN_LAST_CELL = re.compile(r'(?:^|[,;\t| ])"[^",;\t|]*\Z')


class Parsed(NamedTuple):
    """The rows as wide as the header, as cells, and the others whole. Both go by row number."""

    table: pd.DataFrame
    ragged_rows: dict[int, str]


def read_delimited(path: Path, sought: grid.Sought, encoding: str) -> grid.Grid:
    """Find the separator and the header of a text file, and split the rows below into cells."""
    text, origin = _decoded(path, encoding, sought.takes_options), str(path)
    line_ends = text.count("\n")
    grid.refuse_past(line_ends, "rows", origin)
    top_lines = text.split("\n", grid.HEADER_WITHIN_ROWS)[: grid.HEADER_WITHIN_ROWS]
    top_rows = {separator: _split(top_lines, separator) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda tried: _best_score(top_rows[tried], sought.names))
    grid.refuse_past(text.count(separator), "cells", origin)

    header_position = grid.find_header(top_rows[separator], sought, origin)
    header_row, names = header_position + 1, top_rows[separator][header_position]
    body = "".join(text.split("\n", header_row)[header_row:])
    sample = _split(body.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS], separator)
    header = _as_wide_as_the_rows(names, sample)
    grid.refuse_past(len(header), "columns", origin)
    if not text.endswith("\n") and OPEN_LAST_CELL.search(text[-1000:]):
        raise GazebiasError(
            f"{origin}, row {line_ends + 1}: the file ends inside quotation marks, so "
            "it was cut off. Copy it again, or complete or delete the row."
        )
    parsed = _parse(body, separator, len(header), first_row=header_row + 1)
    if '"' in body:
        _refuse_swallowed_rows(parsed, separator, origin)
    _refuse_ragged(parsed, separator, names, origin)
    # Programs that write decimal commas separate cells with something else.
    usual_mark = "." if separator == "," else ""
    return grid.Grid(origin, header_row, header, parsed.table, usual_mark)


def _decoded(path: Path, encoding: str, takes_options: bool) -> str:
    """Return the file's text, with any kind of line end as a plain one."""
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
    """Split each line alone, so that a stray quotation mark in a title swallows no header."""
    cut = (line[: csv.field_size_limit()] for line in lines)
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in cut]


def _best_score(rows: list[list[str]], sought_names: Collection[str]) -> int:
    return max((grid.header_score(row, sought_names) for row in rows), default=0)


def _is_data(row: list[str], names: list[str]) -> bool:
    """Say whether a row is neither empty nor the header, `names`, again."""
    return row[1:] != names[1:] and any(cell.strip().lower() not in MISSING for cell in row)


def _as_wide_as_the_rows(names: list[str], sample: list[list[str]]) -> list[str]:
    """Pad or trim the header to the width of most rows, if only unnamed columns differ."""
    rows = [row for row in sample if _is_data(row, names)]
    width = mode(map(len, rows or [names]))
    if width <= len(names):
        return names if "".join(names[width:]).strip() else names[:width]
    usual = [row for row in rows if len(row) == width]
    if not any("".join(row[len(names) :]).strip() for row in usual):
        return names + [""] * (width - len(names))
    # R's write.table starts each row, but not the header, with the row's name.
    has_row_names = width == len(names) + 1 and len({row[0] for row in usual}) == len(usual)
    return ["", *names] if has_row_names else names


def _parse(body: str, separator: str, width: int, first_row: int) -> Parsed:
    """Split the text below the header into `width` columns. It starts at row `first_row`."""
    if separator + " " in body or (separator == " " and re.search("^ ", body, re.MULTILINE)):
        # Arrow takes spaces before a cell for part of it, even before a quotation mark.
        cell_start = rf'(?:^|(?<=[{separator}])) *("(?:[^"]|"")*")?'
        body = re.sub(cell_start, r"\1", body, flags=re.MULTILINE)
    ragged_rows: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged_rows[first_row + row.number - 1] = row.text
        return "skip"

    content, columns = body.encode() or b"\n", [str(position) for position in range(width)]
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
    numbers = pd.RangeIndex(first_row, first_row + len(table) + len(ragged_rows))
    return Parsed(table.set_axis(numbers.difference(list(ragged_rows))), ragged_rows)


def _refuse_swallowed_rows(parsed: Parsed, separator: str, origin: str) -> None:
    """Refuse a cell that holds whole rows, as it does after a quotation mark is left open."""
    table, ragged_rows = parsed
    runs_on = rf"\n(?:[^{separator}]*[{separator}]){{{CELLS_OF_A_ROW - 1}}}"
    texts = [pd.Series(ragged_rows, dtype="str"), *(column for _, column in table.items())]
    if rows := [row for cells in texts for row in cells.index[cells.str.contains(runs_on)]]:
        raise GazebiasError(
            f"{origin}, row {min(rows)}: a cell runs on into the rows below. Close or remove its "
            "quotation mark."
        )


def _refuse_ragged(parsed: Parsed, separator: str, names: list[str], origin: str) -> None:
    """Refuse a row of another width than the table, unless it is empty or the header again."""
    table, ragged_rows = parsed
    rows = _split((text.replace("\n", " ") for text in ragged_rows.values()), separator)
    numbers, width = list(ragged_rows), len(table.columns)

    def cause(position: int) -> str:
        if len(rows[position]) > width:
            remedy = "Delete or name the extra cells, or quote the cell that contains a separator."
        elif (table.loc[numbers[position] :] != "").any(axis=None):
            remedy = "Complete the row, or delete it if it holds no data."
        else:
            remedy = "If the file was cut off, copy it again; if the row holds no data, delete it."
        return f"the table has {width} columns, but this row has {len(rows[position])}. {remedy}"

    Places(origin, numbers, "row", []).refuse([_is_data(row, names) for row in rows], cause)
