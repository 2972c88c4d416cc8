"""Reading an Excel workbook into a `Grid` of the text that its cells show.

Going through text lets a workbook and a .csv file take the same path from there on. The sheet is
the one whose top rows have most of the column names that are sought. openpyxl is imported only when
a workbook is read, since that takes a while.
"""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import grid
from gazebias.sessions.spreadsheets.cells import text
from gazebias.sessions.spreadsheets.places import listed

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.cell import Cell
    from openpyxl.worksheet.worksheet import Worksheet


class Address(NamedTuple):
    """A cell's row and column, each counted from 1."""

    row: int
    column: int


def read_workbook(path: Path, sought: grid.Sought) -> grid.Grid:
    """Read the sheet that holds the table, or refuse a workbook that is too large or damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        grid.refuse_past(unpacked, "bytes", f"{path}, unpacked")
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions.
            return _table_sheet(path, sought)
    except (GazebiasError, PermissionError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise GazebiasError(
            f"{path}: it is damaged, has a password, or is not an .xlsx workbook. Open it in "
            'Excel and save it again as .xlsx or "CSV UTF-8".'
        ) from error


def _table_sheet(path: Path, sought: grid.Sought) -> grid.Grid:
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True)) as book:
        title = _choose_sheet(book, sought, path)
        origin = f"{path}, sheet {title!r}" if len(book.worksheets) > 1 else str(path)
        formulas: list[Address] = []
        rows = []
        for row in _cells(book[title], origin):
            rows.append([_shown(cell) for cell in row])
            formulas += [Address(cell.row, cell.column) for cell in row if cell.data_type == "f"]
    if formulas:
        # openpyxl gives either the formulas or their stored results, so this needs a second pass.
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            _fill_in_results(rows, formulas, list(_cells(book[title], origin)), origin)
    header = grid.find_header(rows, sought, origin)
    names, *below = _equally_wide(rows[header:], origin)
    filled = {number: row for number, row in enumerate(below, start=header + 2) if row}
    table = pd.DataFrame(list(filled.values()), list(filled), range(len(names)), dtype="str")
    return grid.Grid(origin, header + 1, names, table, ".")


def _equally_wide(rows: list[list[str]], origin: str) -> list[list[str]]:
    """Give all rows that hold anything the same width, and leave the others empty.

    Sheets store cells that are only formatted, and leave out other empty ones.
    """
    for row in rows:
        while row and not row[-1]:
            row.pop()
    width = max(map(len, rows))
    grid.refuse_past(width, "columns", origin)
    grid.refuse_past(width * sum(map(bool, rows)), "cells", origin)
    return [row + [""] * (width - len(row)) if row else [] for row in rows]


def _choose_sheet(book: "Workbook", sought: grid.Sought, path: Path) -> str:
    """Return the title of the one sheet that holds such a table."""
    scores = {}
    for sheet in book.worksheets:
        top = islice(_cells(sheet, str(path)), grid.HEADER_WITHIN_ROWS)
        rows = ([_shown(cell) for cell in row] for row in top)
        scores[sheet.title] = max((grid.header_score(row, sought.names) for row in rows), default=0)
    # A table with fewer of the names than usual has a rival in any sheet that has as many.
    enough = min(sought.fewest_names, max(1, *scores.values()))
    tables = [title for title, score in scores.items() if score >= enough]
    if len(tables) > 1:
        raise GazebiasError(
            f"{path}: several sheets hold {sought.rows} ({listed(tables)}). Put those to analyse "
            "on one sheet, or save each sheet as a file of its own."
        )
    return max(scores, key=scores.__getitem__)


def _cells(sheet: "Worksheet", origin: str) -> Iterator[tuple["Cell", ...]]:
    """Go through a sheet's rows, and stop as soon as it proves too large."""
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would drop rows.
    count = 0
    for number, row in enumerate(sheet.iter_rows(), start=1):
        count += len(row)
        grid.refuse_past(number, "rows", origin)
        grid.refuse_past(count, "cells", origin)
        yield row


def _shown(cell: "Cell") -> str:
    """Return a cell as text that the reader of text files takes to mean the same."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    # The ID 007 is often the number 7 in the format 000.
    if type(value) is int and cell.has_style and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    # A trailing zero keeps 512.125 from looking like a number with a thousands separator.
    if isinstance(value, float) and value >= 1 and re.search(r"\.\d{3}$", str(value)):
        return f"{value}0"
    return text(value)


def _fill_in_results(
    rows: list[list[str]], formulas: list[Address], results: list[tuple["Cell", ...]], origin: str
) -> None:
    """Replace each formula in `rows` by the result that Excel stored for it."""
    for row, column in formulas:
        cell = results[row - 1][column - 1]
        if cell.value is None and cell.data_type != "str":
            raise GazebiasError(
                f"{origin}, row {row}: the formula in cell {cell.coordinate} has no stored "
                "result. Open the workbook in Excel and save it."
            )
        rows[row - 1][column - 1] = _shown(cell)
