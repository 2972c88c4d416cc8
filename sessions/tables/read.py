"""Reading a trial table from a file."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import FORMULA_START
from gazebias.sessions.tables import cells
from gazebias.sessions.tables.check import checked
from gazebias.sessions.tables.columns import OURS, REQUIRED, listed, our_names, spelling, task_with
from gazebias.sessions.tables.delimited import read_delimited
from gazebias.sessions.tables.grid import Grid, Sought, refuse_past
from gazebias.sessions.tables.places import Places
from gazebias.sessions.tables.values import Values, recoded
from gazebias.sessions.tables.workbook import read_workbook
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.kinds import Number, Text

TRIALS = Sought(
    frozenset(OURS),
    "trials",
    f"such as {listed(REQUIRED['bandit'])}, or map other names with --column "
    "participant=THEIR_NAME and so on",
    fewest_names=6,
)
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# The two ways in which people stop Excel from dropping an ID's zeros: '007 and ="007".
PROTECTED = re.compile(r"""'(\d+)|="([^"]*)\"""")


def read_trials(
    path: Path | str,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    values: Values | None = None,
) -> pd.DataFrame:
    """The checked table in a file.

    `columns` maps our column names to the file's, as in `{"participant": "Subject"}`, and `values`
    our values to the file's, as in `{"choice": {"left": "1", "right": "2"}}`.
    """
    mapping = columns or {}
    sought = TRIALS._replace(names=TRIALS.names.union(map(spelling, mapping.values())))
    table, places, grid = read_text_table(Path(path), sought, encoding)
    where = f"{grid.origin}, row {grid.header_row}"
    table.columns = names = our_names(list(table.columns), mapping, where)
    known = schema(task_with(names, where))
    table = recoded(table, values or {}, places)
    holds = {name: known[name].holds if name in known else None for name in names}
    numeric = (table[name] for name in names if isinstance(holds[name], Number))
    mark = cells.decimal_mark(numeric, grid.usual_mark)
    for name in (name for name in names if holds[name] in (None, Text.ANY)):
        table[name] = cells.inferred(table[name], mark)
    return checked(table, places, mark)


def read_text_table(path: Path, sought: Sought, encoding: str) -> tuple[pd.DataFrame, Places, Grid]:
    """A file's table as text, without titles, empty rows, repeated headers or row names."""
    grid = _read_grid(path, sought, encoding)
    return *_text_table(grid, sought), grid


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


def _text_table(grid: Grid, sought: Sought) -> tuple[pd.DataFrame, Places]:
    header = [_unprotected(cell.strip()) for cell in grid.rows[0]]
    refuse_past(len(header), "columns", grid.origin)
    numbered = enumerate(grid.rows, start=grid.header_row)
    kept = {number: row for number, row in numbered if _is_trial(row, grid.rows[0])}
    if not kept:
        raise GazebiasError(
            f"{grid.origin}: it has column names but no {sought.rows}. Check that it is the right "
            "file."
        )
    rows, places = list(kept.values()), Places(grid.origin, list(kept), "row", [])
    header = _fitted(header, rows)
    places.refuse([len(row) != len(header) for row in rows], lambda at: _ragged(rows, at, header))
    block = np.fromiter(chain.from_iterable(rows), object).reshape(len(rows), -1)
    first_named = next(at for at, name in enumerate(header) if name)
    names, columns = [], []
    for at in range(first_named, len(header)):
        column = pd.Series(block[:, at], dtype="str").str.strip()
        if column.str.startswith(("'", "=")).any():
            column = column.map(_unprotected)
        if header[at] or (column != "").any():
            names.append(header[at] or f"column_{at + 1}")
            columns.append(column)
    return pd.concat(columns, axis="columns").set_axis(names, axis="columns"), places


def _is_trial(row: list[str], header: list[str]) -> bool:
    """Files joined end to end repeat their header, and R writes an empty row as NA, NA, ..."""
    if not row or row[1:] == header[1:]:
        return False
    for cell in row:  # noqa: SIM110 (a generator for each row would treble the cost)
        if cell.strip().lower() not in cells.MISSING:
            return True
    return False


def _fitted(header: list[str], rows: list[list[str]]) -> list[str]:
    """The header, as wide as most rows if it differs from them only in unnamed columns."""
    width = mode(map(len, rows))
    if width <= len(header):
        return header if any(header[width:]) else header[:width]
    usual = [row for row in rows if len(row) == width]
    if not any("".join(row[len(header) :]).strip() for row in usual):
        return header + [""] * (width - len(header))
    # R's write.table starts each row, but not the header, with the row's name.
    named_rows = width == len(header) + 1 and len({row[0] for row in usual}) == len(usual)
    return ["", *header] if named_rows else header


def _ragged(rows: list[list[str]], at: int, header: list[str]) -> str:
    if len(rows[at]) > len(header):
        remedy = "Delete or name the extra cells, or quote the cell that contains a separator."
    elif at == len(rows) - 1:
        remedy = "If the file was cut off, copy it again; if the row is no trial, delete it."
    else:
        remedy = "Complete the row, or delete it if it is no trial."
    return f"the table has {len(header)} columns, but this row has {len(rows[at])}. {remedy}"


def _unprotected(cell: str) -> str:
    """The text without the marks that keep a spreadsheet from interpreting it."""
    if not cell.startswith(("'", "=")):
        return cell
    if cell[0] == "'" and FORMULA_START.match(cell[1:]):
        return cell[1:]
    match = PROTECTED.fullmatch(cell)
    return match[1] or match[2] if match else cell
