"""Trial tables: reading any lab's, and checking each before it is analysed.

A *checked* table has our column names, types and layout, is sorted by participant, visit and
trial, and has passed every rule. A file becomes one in these steps:

1. `read` gets its cells as text, through sessions/spreadsheets/.
2. `layout` gives columns and codes our names, as --column and --value say.
3. `check` types the cells, has `layout` and the task turn any layout into ours, has `marks` settle
   whose rows they are and `order` put them in order, and applies the task's rules.

What is particular to a task is in its own folder, in table_rules.py.
"""

from gazebias.sessions.spreadsheets.names import id_key
from gazebias.sessions.tables.check import (
    analysed_rows,
    check_trials,
    pool_trials,
    reading_notes,
    task_of,
    unused_columns,
)
from gazebias.sessions.tables.layout import Values, column_mapping, value_mapping
from gazebias.sessions.tables.marks import with_marks
from gazebias.sessions.tables.participants import read_participants, with_participants
from gazebias.sessions.tables.read import read_trials
from gazebias.sessions.tables.settings import with_settings

__all__ = [
    "Values",
    "analysed_rows",
    "check_trials",
    "column_mapping",
    "id_key",
    "pool_trials",
    "read_participants",
    "read_trials",
    "reading_notes",
    "task_of",
    "unused_columns",
    "value_mapping",
    "with_marks",
    "with_participants",
    "with_settings",
]
