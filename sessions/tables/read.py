"""Reading a trial table from a file."""

import re
from collections.abc import Mapping
from pathlib import Path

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
    header = [_unprotected(cell.strip()) for cell in grid.header]
    columns = [column.str.strip() for _, column in grid.cells.items()]
    # Files joined end to end repeat their header, and R writes an empty row as NA, NA, ...
    repeats = [column == name.strip() for column, name in zip(columns, grid.header, strict=True)]
    empty = np.ones(len(grid.cells), bool)
    for column in columns:
        empty[empty] = cells.is_missing(column[empty])
    kept = ~(empty | np.all(repeats[1:], axis=0))
    if not kept.any():
        raise GazebiasError(
            f"{grid.origin}: it has column names but no {sought.rows}. Check that it is the right "
            "file."
        )
    first_named = next(at for at, name in enumerate(header) if name)
    names, named = [], []
    for at in range(first_named, len(header)):
        column = columns[at][kept].reset_index(drop=True)
        if column.str.startswith(("'", "=")).any():
            column = column.map(_unprotected)
        if header[at] or (column != "").any():
            names.append(header[at] or f"column_{at + 1}")
            named.append(column)
    places = Places(
        grid.origin, grid.cells.index[kept].tolist(), "row", [], takes_options=sought.takes_options
    )
    return pd.concat(named, axis="columns").set_axis(names, axis="columns"), places


def _unprotected(cell: str) -> str:
    """The text without the marks that keep a spreadsheet from interpreting it."""
    if not cell.startswith(("'", "=")):
        return cell
    if cell[0] == "'" and FORMULA_START.match(cell[1:]):
        return cell[1:]
    match = PROTECTED.fullmatch(cell)
    return match[1] or match[2] if match else cell
