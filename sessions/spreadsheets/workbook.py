"""Excel workbooks, read as the text that their cells show."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import grid
from gazebias.sessions.spreadsheets.cells import text
from gazebias.sessions.spreadsheets.places import listed


def read_workbook(path: Path, sought: grid.Sought) -> grid.Grid:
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
        formulas: list[tuple[int, int]] = []
        rows = []
        for row in _cells(book[title], origin):
            rows.append([_shown(cell) for cell in row])
            formulas += [(cell.row, cell.column) for cell in row if cell.data_type == "f"]
    if formulas:
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            _fill_in_results(rows, formulas, list(_cells(book[title], origin)), origin)
    header = grid.find_header(rows, sought, origin)
    names, *below = _equally_wide(rows[header:], origin)
    filled = {number: row for number, row in enumerate(below, start=header + 2) if row}
    table = pd.DataFrame(list(filled.values()), list(filled), range(len(names)), dtype="str")
    return grid.Grid(origin, header + 1, names, table, ".")


def _equally_wide(rows: list[list[str]], origin: str) -> list[list[str]]:
    """Sheets store cells that are only formatted, and leave out other empty ones."""
    for row in rows:
        while row and not row[-1]:
            row.pop()
    width = max(map(len, rows))
    grid.refuse_past(width, "columns", origin)
    grid.refuse_past(width * sum(map(bool, rows)), "cells", origin)
    return [row and row + [""] * (width - len(row)) for row in rows]


def _choose_sheet(book: Any, sought: grid.Sought, path: Path) -> str:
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


def _cells(sheet: Any, origin: str) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would drop rows.
    count = 0
    for number, row in enumerate(sheet.iter_rows(), start=1):
        count += len(row)
        grid.refuse_past(number, "rows", origin)
        grid.refuse_past(count, "cells", origin)
        yield row


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    # The ID 007 is often the number 7 in the format 000.
    if type(value) is int and cell.has_style and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    # A trailing zero keeps 512.125 from looking like a number with a thousands separator.
    return text(value) + ("0" if isinstance(value, float) and _three_decimals(value) else "")


def _three_decimals(value: float) -> bool:
    return value >= 1 and str(value)[-4:-3] == "."


def _fill_in_results(
    rows: list[list[str]], formulas: list[tuple[int, int]], results: list[Any], origin: str
) -> None:
    for row, column in formulas:
        cell = results[row - 1][column - 1]
        if cell.value is None and cell.data_type != "str":
            raise GazebiasError(
                f"{origin}, row {row}: the formula in cell {cell.coordinate} has no stored "
                "result. Open the workbook in Excel and save it."
            )
        rows[row - 1][column - 1] = _shown(cell)
