"""The bandit's entry in `sessions/tasks.py`, through which shared code stores and exports it."""

from gazebias.sessions.bandit.export import BANDIT_EXPORT
from gazebias.sessions.bandit.promises import false_promises
from gazebias.sessions.bandit.rows import bandit_points, bandit_rows
from gazebias.sessions.bandit.table_rules import BANDIT_TABLE
from gazebias.sessions.task_entry import StoredTask

BANDIT_TASK = StoredTask(
    summary="A two-armed bandit (after Tarantola et al., 2021). Each choice between two "
    "symbols is followed by a feedback period in which gaze is free.",
    rows=bandit_rows,
    table=BANDIT_TABLE,
    export=BANDIT_EXPORT,
    protocol_groups=("gaze", "payment"),
    path_settings=("symbol_images", "schedule_file"),
    points=bandit_points,
    false_promises=false_promises,
)
