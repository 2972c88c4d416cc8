"""Finding the sessions and trial tables at the paths that an analysis is given.

A path may be a session, a study or any folder with sessions in it, a trial table, or a folder of
tables. Sessions are only listed here, and dataset.py reads them. Tables are read at once. If a
table lies in one of our studies, that study's *register* of people says who has been excluded since
the table was written.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.sessions.cohort.inventory import Inventory, Problem, SessionEntry, take_inventory
from gazebias.sessions.cohort.register import Register, read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import enclosing_study
from gazebias.sessions.spreadsheets.names import id_key
from gazebias.sessions.storage.layout import TRIALS_FILE, is_session
from gazebias.sessions.storage.records import Source
from gazebias.sessions.tables import Values, read_trials, with_marks
from gazebias.sessions.tables.read import read_folder, table_files


class Given(NamedTuple):
    """A session that was found, and the inventory of the folder in which it was found."""

    inventory: Inventory
    entry: SessionEntry


@dataclass
class FoundData:
    """Everything that was found at the paths.

    Attributes:
        sessions: The sessions, by their folders.
        tables: Checked tables with `source`, `protocol` and `excluded`, by where they came from.
        problems: What is amiss with registers, and which sessions are lost, for each source.
        has_whole_source: Whether a path holds all of a study's sessions from one source, such as
            all real ones. They then count as a cohort, even if they are one person's.
    """

    sessions: dict[Path, Given] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    problems: list[tuple[Source, Problem]] = field(default_factory=list)
    has_whole_source: bool = False


def find_inputs(
    paths: Sequence[Path],
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    values: Values | None = None,
) -> FoundData:
    """Find what is at each path. The other arguments are for tables, as in `read_trials`."""
    inputs, register_of = FoundData(), cache(read_register)
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise GazebiasError(f"{path} does not exist. Name a session, a study or a trial table.")
        if path.is_file():
            tables = {str(path): read_trials(path, columns, encoding, values)}
        elif (inventory := take_inventory(path)).sessions:
            _add_sessions(inputs, inventory)
            continue
        elif table_files(path) and not inventory.discarded:
            of_task = read_folder(path, columns, encoding, values)
            tables = {f"{path} ({task})": table for task, table in of_task.items()}
        else:
            held = "only discarded sessions" if inventory.discarded else "no session"
            raise GazebiasError(
                f"{path} holds {held}. Run or simulate one first, or name a trial table's file, or "
                "the folder that directly holds such files."
            )
        for origin, table in tables.items():
            inputs.tables[origin] = _with_later_exclusions(with_marks(table), path, register_of)
    return inputs


def _add_sessions(inputs: FoundData, inventory: Inventory) -> None:
    for entry in inventory.sessions:
        # Seen with more of its study, a folder can turn out to be a copy.
        if entry.problem or entry.folder.resolve() not in inputs.sessions:
            inputs.sessions[entry.folder.resolve()] = Given(inventory, entry)
    inputs.problems += inventory.cohort_problems
    if any(home.is_relative_to(inventory.root) for home in inventory.registers):
        inputs.has_whole_source = True


def _with_later_exclusions(
    table: pd.DataFrame, path: Path, register_of: Callable[[Path, Source], Register]
) -> pd.DataFrame:
    """Mark the people whom the study around `path` has excluded, if there is such a study."""
    if path.name == TRIALS_FILE and is_session(path.parent):
        return _as_its_session_says(table, path)
    study = enclosing_study(path)
    if study is None:
        return table
    # Only rows that gazebias wrote have a protocol. The IDs in other rows are not this study's.
    ours = table[table["protocol"].notna()]
    for (source, participant), rows in ours.groupby(["source", "participant"]).groups.items():
        if _is_excluded(participant, register_of(study, source)):
            table.loc[rows, "excluded"] = True
    return table


def _is_excluded(participant: str, register: Register) -> bool:
    """Look up an ID as it stands, or else as it was before a spreadsheet changed it."""
    alike = (who for code, who in register.people.items() if id_key(code) == id_key(participant))
    person = register.people.get(participant) or next(alike, None)
    return person is not None and person.excluded is not None


def _as_its_session_says(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Correct a session's own table, which knows of no later exclusion, nor of Excel's changes."""
    inventory = take_inventory(path.parent)
    if not inventory.sessions or inventory.sessions[0].folder != inventory.root:
        raise GazebiasError(f"{path} belongs to a discarded session. Leave it out.")
    entry = inventory.sessions[0]
    if entry.problem:
        raise GazebiasError(entry.problem.detail)
    is_theirs = table["participant"].map(id_key) == id_key(str(entry.participant))
    return table.assign(
        participant=table["participant"].mask(is_theirs, entry.participant),
        source=entry.source,
        excluded=table["excluded"] | entry.is_excluded,
    )
