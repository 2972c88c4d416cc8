"""Trial tables: reading them as people save them, and checking them before any analysis."""

from gazebias.sessions.tables.check import analysed_rows, check_trials, pool_trials, task_of
from gazebias.sessions.tables.outcomes import scaled_rewards
from gazebias.sessions.tables.read import read_trials

__all__ = [
    "analysed_rows",
    "check_trials",
    "pool_trials",
    "read_trials",
    "scaled_rewards",
    "task_of",
]
