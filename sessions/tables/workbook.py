"""Excel workbooks, read as the text that their cells show."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import grid
from gazebias.sessions.tables.cells import text
from gazebias.sessions.tables.columns import listed

# A sheet with this many of our column names is a trial table, not a list of participants.
TRIAL_SHEET_SCORE = 7


def read_workbook(path: Path, wanted: Collection[str]) -> grid.Grid:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        grid.refuse_past(grid.MAX_BYTES, unpacked, "bytes (unpacked)", str(path))
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions.
            return _trial_sheet(path, wanted)
    except (GazebiasError, PermissionError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise GazebiasError(
            f"{path}: it is damaged, has a password, or is not an .xlsx workbook. Open it in "
            'Excel and save it again as .xlsx or "CSV UTF-8".'
        ) from error


def _trial_sheet(path: Path, wanted: Collection[str]) -> grid.Grid:
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True)) as book:
        title = _choose_sheet(book, wanted, path)
        origin = f"{path}, sheet {title!r}" if len(book.worksheets) > 1 else str(path)
        formulas: list[tuple[int, int]] = []
        rows = []
        for row in _cells(book[title], origin):
            rows.append([_shown(cell) for cell in row])
            formulas += [(cell.row, cell.column) for cell in row if cell.data_type == "f"]
    if formulas:
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            _fill_in_results(rows, formulas, list(_cells(book[title], origin)), origin)
    header = grid.find_header(rows, wanted, origin)
    width = len(rows[header])
    padded = [row + [""] * (width - len(row)) if row else row for row in rows[header:]]
    return grid.Grid(origin, header + 1, padded, ".")


def _choose_sheet(book: Any, wanted: Collection[str], path: Path) -> str:
    scores = {}
    for sheet in book.worksheets:
        top = islice(_cells(sheet, str(path)), grid.HEADER_WITHIN_ROWS)
        rows = ([_shown(cell) for cell in row] for row in top)
        scores[sheet.title] = max((grid.header_score(row, wanted) for row in rows), default=0)
    tables = [title for title, score in scores.items() if score >= TRIAL_SHEET_SCORE]
    if len(tables) > 1:
        raise GazebiasError(
            f"{path}: several sheets hold trials ({listed(tables)}). Put the trials to analyse "
            "on one sheet, or save each sheet as a file of its own."
        )
    return max(scores, key=scores.__getitem__)


def _cells(sheet: Any, origin: str) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would drop rows.
    widest = filled = 0
    for number, row in enumerate(sheet.iter_rows(), start=1):
        widest, filled = max(widest, len(row)), filled + bool(row)
        grid.refuse_past(grid.MAX_ROWS, number, "rows", origin)
        grid.refuse_past(grid.MAX_CELLS, widest * filled, "cells", origin)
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
