"""What a task must tell the code that stores, pays for and exports its sessions.

Each task fills in one `StoredTask`, in `task.py` of its own folder. `sessions/tasks.py` lists them.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.common import TaskTable


class StoredTask(NamedTuple):
    """One task's entry in the registry. Its settings are the study's group of the same name."""

    # A sentence or two on what participants do, for an export.
    summary: str
    # The rows of a session's trial table, from its journal.
    rows: Callable[[Session], Iterator[Row]]
    # The columns of that table, and how any lab's table of this task is read and checked.
    table: TaskTable
    # The protocol is the settings that make sessions comparable. These groups of the study's
    # settings belong to it, beside the task's own group.
    protocol_groups: tuple[str, ...]
    # The task's settings that name files. The protocol covers the files' content, and their paths
    # are never exported.
    path_settings: tuple[str, ...] = ()
    # The task's settings that do not change what any one visit measures.
    not_protocol: tuple[str, ...] = ("visits",)
    # The points that a session has won, for which a bonus is paid.
    points: Callable[[Session], int] = lambda _: 0
    # Gives a trial's stored result the names that it has today, if an earlier release used others.
    current_result: Callable[[dict[str, Any]], dict[str, Any]] = lambda result: result
    # Each way in which a design would mislead its participants, with the remedy.
    false_promises: Callable[[Study], list[str]] = lambda _: []
