"""The sessions and trial tables that an analysis is given, and what their studies say of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.sessions.cohort.inventory import Inventory, Problem, SessionEntry, take_inventory
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import enclosing_study
from gazebias.sessions.storage.layout import TRIALS_FILE, is_session
from gazebias.sessions.storage.records import Source
from gazebias.sessions.tables import id_key


class Given(NamedTuple):
    inventory: Inventory
    entry: SessionEntry


@dataclass
class Inputs:
    sessions: dict[Path, Given] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    # What is amiss with registers and lost sessions, by source.
    problems: list[tuple[Source, Problem]] = field(default_factory=list)
    has_whole_source: bool = False


def find_inputs(paths: Sequence[Path], read_table: Callable[[Path], pd.DataFrame]) -> Inputs:
    """`read_table` gives a table with `source` and `excluded`, to which registers then add."""
    inputs, register_of = Inputs(), cache(read_register)
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise GazebiasError(f"{path} does not exist. Name a session, a study or a trial table.")
        if not path.is_file():
            _add_folder(inputs, path)
            continue
        table = read_table(path)
        if path.name == TRIALS_FILE and is_session(path.parent):
            table = _of_its_session(table, path)
        elif study := enclosing_study(path):
            # Only rows that gazebias wrote have a protocol. Others' IDs are not this study's.
            own = table[table["protocol"].notna()]
            for (source, who), rows in own.groupby(["source", "participant"]).groups.items():
                people = register_of(study, source).people
                alike = (person for code, person in people.items() if id_key(code) == id_key(who))
                if (person := people.get(who) or next(alike, None)) and person.excluded is not None:
                    table.loc[rows, "excluded"] = True
        inputs.tables[str(path)] = table
    return inputs


def _add_folder(inputs: Inputs, path: Path) -> None:
    inventory = take_inventory(path)
    if not inventory.sessions:
        held = "only discarded sessions" if inventory.discarded else "no session"
        raise GazebiasError(
            f"{path} holds {held}. Run or simulate one first, or name a trial table's file."
        )
    for entry in inventory.sessions:
        # Seen with more of its study, a folder can turn out to be a copy.
        if entry.problem or entry.folder.resolve() not in inputs.sessions:
            inputs.sessions[entry.folder.resolve()] = Given(inventory, entry)
    inputs.problems += inventory.cohort_problems
    inputs.has_whole_source |= any(
        home.is_relative_to(inventory.root) for home in inventory.registers
    )


def _of_its_session(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """A session's own table knows of no later exclusion, and Excel may have changed its ID."""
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
