"""The columns of a trial table. Writing, reading, BIDS and the manual all follow this.

The columns that every task has are here. A task's own are in its folder, as in
sessions/bandit/columns.py, and `schema` puts the two together.
"""

import re
from functools import cache

from gazebias.sessions.settings.study import Task
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.kinds import BINARY, COUNT, WHOLE, Column, Text, read_only, required

# With this before it, a spreadsheet takes an ID such as 007 for text, and leaves it alone.
ID_PREFIX = "id:"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# The IDs that a spreadsheet would rewrite as a number (007, 1e3, a very long one) or as a date.
FRAGILE_ID = re.compile(
    rf"0\d+|\d+e-?\d+|\d{{12,}}|\d+(?:-\d+){{1,2}}|\d+-?{_MONTH}(?:-?\d+)?|{_MONTH}-?\d+",
    re.IGNORECASE,
)

_LEADING = {
    "participant": required("The participant's code, as text: 007 keeps its zeros", Text.NAME),
    "visit": Column("The visit at this task, from 1. Learning starts afresh at each", holds=COUNT),
    "block": Column("The block of trials; in a session, 0 is practice", holds=COUNT),
    "trial": required("A number that rises through the visit; it may have gaps", WHOLE),
    "practice": Column("1 for a practice trial, which is not analysed", holds=BINARY),
    "aborted": Column("1 for an aborted trial, which is not analysed", holds=BINARY),
}
_TRAILING = {
    "condition": Column("The trial's condition", holds=Text.LABEL),
    "group": Column("The participant's group", holds=Text.LABEL),
    "excluded": read_only("1 on every row of a participant who is left out of cohorts", BINARY),
    "episode": Column("The number of the stretch of recording that holds the trial's gaze"),
    "source": Column("What gave the data: real, pilot, mouse or synthetic", holds=Text.LABEL),
    "protocol": Column("A hash of the settings that make sessions comparable", holds=Text.LABEL),
    "participant_text": Column(
        f"The code again, after '{ID_PREFIX}', if a spreadsheet would change it, as it does 007",
        holds=Text.LABEL,
    ),
    "format_version": Column("The version of this table's format", holds=COUNT),
}
SHARED = _LEADING | _TRAILING


@cache
def schema(task: Task) -> dict[str, Column]:
    """Return every column that a task's table may have, in the order in which they are written."""
    return _LEADING | STORED_TASKS[task].table.columns | _TRAILING


def protected_copy(participant: str) -> str | None:
    """Return what goes in `participant_text`: a copy of the ID only where one is needed.

    Whoever replaces an ID with a pseudonym may overlook a second copy of it.
    """
    return ID_PREFIX + participant if FRAGILE_ID.fullmatch(participant) else None


def setting_columns(task: Task) -> list[str]:
    """List the task's settings that its analysis depends on, and that each row therefore holds."""
    return [name for name, column in schema(task).items() if column.is_setting]
