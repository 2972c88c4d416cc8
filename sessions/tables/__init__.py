"""Trial tables: reading them as people save them, and checking them before any analysis."""

from gazebias.sessions.spreadsheets.names import id_key
from gazebias.sessions.tables.check import (
    analysed_rows,
    check_trials,
    pool_trials,
    reading_notes,
    task_of,
    unused_columns,
)
from gazebias.sessions.tables.marks import with_marks
from gazebias.sessions.tables.outcomes import chosen_first, scaled_rewards, symbol_numbers
from gazebias.sessions.tables.participants import read_participants, with_participants
from gazebias.sessions.tables.read import read_trials
from gazebias.sessions.tables.settings import with_settings
from gazebias.sessions.tables.values import Values, value_mapping

__all__ = [
    "Values",
    "analysed_rows",
    "check_trials",
    "chosen_first",
    "id_key",
    "pool_trials",
    "read_participants",
    "read_trials",
    "reading_notes",
    "scaled_rewards",
    "symbol_numbers",
    "task_of",
    "unused_columns",
    "value_mapping",
    "with_marks",
    "with_participants",
    "with_settings",
]
