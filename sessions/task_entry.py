"""What a task must tell the code that stores, pays for and exports its sessions.

Each task fills in one `StoredTask`, in `task.py` of its own folder. `sessions/tasks.py` lists them.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Drawn, Episode, Flip, SessionInfo
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.common import TaskTable
from gazebias.sessions.trials.kinds import Column


class TaskExport(NamedTuple):
    """What a task adds to an export of a study as BIDS."""

    # These three complete the descriptions of the events' columns: the phases of a trial, the kinds
    # of the task's recordings, and what follows the size of a thing on the screen.
    phases: str
    episode_kinds: str
    drawn_values: str
    # Its further columns of the events, and their cells for one change of the display in a trial.
    event_columns: Mapping[str, Column]
    event_cells: Callable[[SessionInfo, Episode, Flip], Row]
    # Its fields in the file that says how a session was run.
    provenance: Callable[[Session], dict[str, object]]
    # Gives the things on a screen the names that they have in the trial table.
    named: Callable[[SessionInfo, list[Drawn]], list[Drawn]] = lambda _info, drawn: drawn
    # Its columns in participants.tsv. The allocation fills them, unless a session knows better.
    participant_columns: Mapping[str, Column] = {}
    participant_cells: Callable[[SessionInfo], dict[str, str]] = lambda _: {}


class StoredTask(NamedTuple):
    """One task's entry in the registry. Its settings are the study's group of the same name."""

    # A sentence or two on what participants do, for an export.
    summary: str
    # The rows of a session's trial table, from its journal.
    rows: Callable[[Session], Iterator[Row]]
    # The columns of that table, and how any lab's table of this task is read and checked.
    table: TaskTable
    export: TaskExport
    # The protocol is the settings that make sessions comparable. These groups of the study's
    # settings belong to it, beside the task's own group.
    protocol_groups: tuple[str, ...]
    # The task's settings that name files. The protocol covers the files' content, and their paths
    # are never exported.
    path_settings: tuple[str, ...] = ()
    # The task's settings that do not change what any one visit measures.
    not_protocol: tuple[str, ...] = ("visits",)
    # Those of the table's columns for which a study's trials have no place, such as that of a
    # fifth saccade where there are three. Its sessions do not write them.
    surplus_columns: Callable[[Study], Collection[str]] = lambda _: ()
    # The points that a session has won, for which a bonus is paid.
    points: Callable[[Session], int] = lambda _: 0
    # Gives a trial's stored result the names that it has today, if an earlier release used others.
    current_result: Callable[[dict[str, Any]], dict[str, Any]] = lambda result: result
    # Each way in which a design would mislead its participants, with the remedy.
    false_promises: Callable[[Study], list[str]] = lambda _: []
