"""Reading a trial table from a file."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.files import FORMULA_START
from gazebias.sessions.tables import cells
from gazebias.sessions.tables.check import checked
from gazebias.sessions.tables.columns import (
    NUMBERS,
    OURS,
    known_columns,
    our_names,
    spelling,
    task_with,
)
from gazebias.sessions.tables.delimited import read_delimited
from gazebias.sessions.tables.grid import MAX_BYTES, MAX_COLUMNS, Grid, refuse_past
from gazebias.sessions.tables.places import Places
from gazebias.sessions.tables.workbook import read_workbook

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# The two ways in which people stop Excel from dropping an ID's zeros: '007 and ="007".
PROTECTED = re.compile(r"""'(\d+)|="([^"]*)\"""")


def read_trials(
    path: Path, columns: Mapping[str, str] | None = None, encoding: str = "utf-8"
) -> pd.DataFrame:
    """The checked table in a file. `columns` maps our column names to the file's."""
    mapping = columns or {}
    grid = _read_grid(Path(path), {*OURS, *map(spelling, mapping.values())}, encoding)
    table, places = _text_table(grid)
    where = f"{grid.origin}, row {grid.header_row}"
    table.columns = names = our_names(list(table.columns), mapping, where)
    task = task_with(names, where)
    mark = cells.decimal_mark(
        (table[name] for name in names if name in NUMBERS[task]), grid.usual_mark
    )
    for name in set(names) - known_columns(task):
        table[name] = cells.inferred(table[name], mark)
    return checked(table, places, mark)


def _read_grid(path: Path, wanted: set[str], encoding: str) -> Grid:
    try:
        if not path.is_file():
            raise GazebiasError(f"{path}: there is no such file. Check the path.")
        if path.suffix.lower() not in SUFFIXES:
            raise GazebiasError(
                f"{path}: a trial table's name must end in one of {', '.join(SUFFIXES)}. "
                'Save it as .xlsx or "CSV UTF-8".'
            )
        refuse_past(MAX_BYTES, path.stat().st_size, "bytes", str(path))
        if path.suffix.lower() == ".xlsx":
            return read_workbook(path, wanted)
        return read_delimited(path, wanted, encoding)
    except OSError as error:
        raise GazebiasError(
            f"{path}: it cannot be read ({error.strerror}). Close it in other programs, and "
            "check that you may open it."
        ) from error


def _text_table(grid: Grid) -> tuple[pd.DataFrame, Places]:
    """The trials as text, without empty rows, repeated headers or row names."""
    header = [_unprotected(cell.strip()) for cell in grid.rows[0]]
    while not header[-1]:
        header.pop()
    refuse_past(MAX_COLUMNS, len(header), "columns", grid.origin)
    numbered = enumerate(grid.rows, start=grid.header_row)
    kept = {number: row for number, row in numbered if _is_trial(row, grid.rows[0])}
    if not kept:
        raise GazebiasError(
            f"{grid.origin}: it has column names but no trials. Check that it is the right file."
        )
    rows, places = list(kept.values()), Places(grid.origin, list(kept))
    if _has_row_names(rows, len(grid.rows[0])):
        header.insert(0, "")
    block = _rectangle(rows, len(header), places)
    first_named = next(at for at, name in enumerate(header) if name)
    names, columns = [], []
    for at in range(first_named, len(header)):
        codes, texts = cells.distinct(pd.Series(block[:, at], dtype=object))
        if header[at] or any(texts):
            names.append(header[at] or f"column_{at + 1}")
            columns.append(cells.spread(map(_unprotected, texts), codes))
    return pd.concat(columns, axis="columns").set_axis(names, axis="columns"), places


def _is_trial(row: list[str], header: list[str]) -> bool:
    """Files joined end to end repeat their header, and R writes an empty row as NA, NA, ..."""
    if not row or row[1:] == header[1:]:
        return False
    for cell in row:  # noqa: SIM110 (a generator for each row would treble the cost)
        if cell.strip().lower() not in cells.MISSING:
            return True
    return False


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R's write.table starts each row, but not the header, with the row's name."""
    return all(len(row) == width + 1 and row[-1] for row in rows) and len(
        {row[0] for row in rows}
    ) == len(rows)


def _rectangle(rows: list[list[str]], width: int, places: Places) -> np.ndarray:
    for at in [at for at, row in enumerate(rows) if len(row) != width]:
        row = rows[at]
        if len(row) < width:
            last = "The file may have been cut off. " if at == len(rows) - 1 else ""
            places.fail(
                at,
                f"it has {len(row)} of the header's {width} cells. {last}"
                "Complete the row, or delete it if it is not a trial.",
            )
        if "".join(row[width:]).strip():
            places.fail(
                at,
                f"it has more cells than the header's {width}. Name the extra column, or put "
                "quotation marks round a cell that contains the separator.",
            )
        rows[at] = row[:width]
    return np.fromiter(chain.from_iterable(rows), object, len(rows) * width).reshape(-1, width)


def _unprotected(cell: str) -> str:
    """The text without the marks that keep a spreadsheet from interpreting it."""
    if not cell.startswith(("'", "=")):
        return cell
    if cell[0] == "'" and FORMULA_START.match(cell[1:]):
        return cell[1:]
    match = PROTECTED.fullmatch(cell)
    return match[1] or match[2] if match else cell
