"""Reading a .csv, .tsv, .txt or .xlsx file into a table whose cells are all text.

`delimited` and `workbook` find the header and the cells below it. This module then removes what
people and programs leave among the data: empty rows and columns, repeated headers, R's row names,
and the marks that protect a cell from a spreadsheet.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.delimited import read_delimited
from gazebias.sessions.spreadsheets.grid import Grid, Sought, refuse_past
from gazebias.sessions.spreadsheets.places import Places
from gazebias.sessions.spreadsheets.workbook import read_workbook
from gazebias.sessions.storage.files import FORMULA_START

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# The two ways in which people stop Excel from dropping an ID's zeros: '007 and ="007".
PROTECTED = re.compile(r"""'(\d+)|="([^"]*)\"""")


class TextTable(NamedTuple):
    """A file's table as text, the file's number for each of its rows, and the cells as found."""

    table: pd.DataFrame
    places: Places
    grid: Grid


def read_text_table(path: Path, sought: Sought, encoding: str) -> TextTable:
    """Read the table that `sought` describes. An empty cell is "", and no cell is converted."""
    grid = _read_grid(path, sought, encoding)
    columns = [column.str.strip() for _, column in grid.cells.items()]
    kept = _holds_data(columns, grid.header)
    if not kept.any():
        raise GazebiasError(
            f"{grid.origin}: it has column names but no {sought.rows}. Check that it is the right "
            "file."
        )
    table = _with_names([column[kept].reset_index(drop=True) for column in columns], grid.header)
    row_numbers = grid.cells.index[kept].tolist()
    places = Places(grid.origin, row_numbers, "row", [], takes_options=sought.takes_options)
    return TextTable(table, places, grid)


def _read_grid(path: Path, sought: Sought, encoding: str) -> Grid:
    try:
        if not path.is_file():
            raise GazebiasError(f"{path}: there is no such file. Check the path.")
        if path.suffix.lower() not in SUFFIXES:
            raise GazebiasError(
                f"{path}: a table's name must end in one of {', '.join(SUFFIXES)}. "
                'Save it as .xlsx or "CSV UTF-8".'
            )
        refuse_past(path.stat().st_size, "bytes", str(path))
        if path.suffix.lower() == ".xlsx":
            return read_workbook(path, sought)
        return read_delimited(path, sought, encoding)
    except OSError as error:
        raise GazebiasError(
            f"{path}: it cannot be read ({error.strerror}). Close it in other programs, and "
            "check that you may open it."
        ) from error


def _holds_data(columns: list[pd.Series], header: list[str]) -> NDArray[np.bool_]:
    """Say which rows are neither empty nor the header again.

    Files that were joined end to end repeat their header, and R writes an empty row as NA, NA, ...
    """
    is_empty = np.ones(len(columns[0]), bool)
    for column in columns:
        is_empty[is_empty] = cells.is_missing(column[is_empty])
    # The first cell of a repeated header is not compared, as it may carry a byte-order mark.
    equals_name = [column == name.strip() for column, name in zip(columns, header, strict=True)]
    return ~(is_empty | np.all(equals_name[1:], axis=0))


def _with_names(columns: list[pd.Series], header: list[str]) -> pd.DataFrame:
    """Join the columns under their names.

    Unnamed columns before the first name are row names, and are dropped. A later unnamed column is
    kept as column_N if it holds anything.
    """
    header = [_unprotected(cell.strip()) for cell in header]
    first_named = next(position for position, name in enumerate(header) if name)
    names, kept = [], []
    for position in range(first_named, len(header)):
        column = columns[position]
        if column.str.startswith(("'", "=")).any():
            column = column.map(_unprotected)
        if header[position] or (column != "").any():
            names.append(header[position] or f"column_{position + 1}")
            kept.append(column)
    return pd.concat(kept, axis="columns").set_axis(names, axis="columns")


def _unprotected(cell: str) -> str:
    """Return the text without the marks that keep a spreadsheet from interpreting it."""
    if cell.startswith("'") and FORMULA_START.match(cell[1:]):
        return cell[1:]
    if protected := PROTECTED.fullmatch(cell):
        return protected[1] or protected[2] or ""
    return cell
