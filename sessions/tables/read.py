"""Reading a trial table from a file, or from a folder with a file for each person."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.grid import Sought
from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import listed
from gazebias.sessions.spreadsheets.read import SUFFIXES, read_text_table
from gazebias.sessions.tables import layout
from gazebias.sessions.tables.check import checked, pool_trials, reading_notes, task_of, with_notes
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.kinds import Number, Text

TRIALS = Sought(
    names=frozenset(layout.OURS),
    rows="trials",
    header=(
        "with names such as participant, trial and choice, or map other names with --column "
        "participant=THEIR_NAME and so on"
    ),
    fewest_names=6,
)
# In a folder of tables, files whose names start like this hold no trials.
OTHER_FILES = ("readme", "licen", "participants.", "people.", "subjects.", "demographics.")


def read_trials(
    path: Path | str,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    values: layout.Values | None = None,
) -> pd.DataFrame:
    """Return the checked table in a file, or in a folder of files of one task.

    `columns` maps our column names to the file's, as in `{"participant": "Subject"}`, and `values`
    our values to the file's, as in `{"choice": {"left": "1", "right": "2"}}`.
    """
    path = Path(path)
    if not path.is_dir():
        return _read_file(path, columns or {}, encoding, values or {})
    tables = read_folder(path, columns, encoding, values)
    if len(tables) > 1:
        raise GazebiasError(f"{path} holds tables of both tasks. Read each task's files apart.")
    return next(iter(tables.values()))


def table_files(folder: Path) -> list[Path]:
    """List the files directly in a folder that may be tables.

    Hidden files and the lock files of an open workbook are not.
    """
    return [
        path
        for path in _entries(folder)
        if path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$"))
    ]


def read_folder(
    folder: Path,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    values: layout.Values | None = None,
) -> dict[Task, pd.DataFrame]:
    """Read every table in a folder as `read_trials` would, and pool those of each task.

    A file that cannot be read refuses the whole folder, since it may be somebody's trials.
    """
    others = [path for path in table_files(folder) if path.name.lower().startswith(OTHER_FILES)]
    files = [path for path in table_files(folder) if path not in others]
    if not files:
        raise GazebiasError(
            f"{folder} holds no trial table. Name the folder that has the {listed(SUFFIXES)} files."
        )
    others += [path for path in _entries(folder) if path.is_dir() and table_files(path)]
    tables_of_task: dict[Task, dict[str, pd.DataFrame]] = defaultdict(dict)
    for path in files:
        table = _read_file(path, columns or {}, encoding, values or {})
        tables_of_task[task_of(table)][str(path)] = table
    pooled = {}
    for task, tables in tables_of_task.items():
        notes = _merged_notes(tables)
        if others:
            notes.append(f"Not read as trials: {listed(path.name for path in others)}.")
        pooled[task] = with_notes(pool_trials(tables), notes)
    return pooled


def _entries(folder: Path) -> list[Path]:
    """List a folder in one order on every system. Sorted paths would ignore case on Windows."""
    return sorted(folder.iterdir(), key=lambda path: path.name)


def _read_file(
    path: Path, columns: Mapping[str, str], encoding: str, values: layout.Values
) -> pd.DataFrame:
    sought = TRIALS._replace(names=TRIALS.names.union(map(spelling, columns.values())))
    table, places, grid = read_text_table(path, sought, encoding)
    header_place = f"{grid.origin}, row {grid.header_row}"
    asks_for_participant = "participant" in {spelling(name) for name in (*table, *columns)}
    if not asks_for_participant:
        # This comes first, so that --column game=participant has a column to name.
        table = layout.with_participant(table, path.stem, places)
    table = layout.with_our_names(table, columns, header_place)
    known = schema(layout.task_with(list(table), header_place))
    table = layout.with_our_codes(table, values, places.origin)

    holds = {name: known[name].holds if name in known else None for name in table}
    numeric = [table[name] for name in table if isinstance(holds[name], Number)]
    decimal_mark = cells.decimal_mark(numeric, grid.usual_mark)
    for name in table:
        if holds[name] in (None, Text.ANY):
            table[name] = cells.inferred(table[name], decimal_mark)
    return checked(table, places, decimal_mark)


def _merged_notes(tables_by_path: Mapping[str, pd.DataFrame]) -> list[str]:
    """Return the files' notes, with one for all the files that have the same."""
    files_of_note = defaultdict(list)
    for path, table in tables_by_path.items():
        for note in reading_notes(table):
            files_of_note[note.partition(": ")[2]].append(Path(path).name)
    return [
        f"{files[0]}: {note}" if len(files) == 1 else f"Each of {len(files)} files: {note}"
        for note, files in files_of_note.items()
    ]
