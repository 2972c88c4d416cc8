"""The saccade task's entry in `sessions/tasks.py`, through which shared code stores it."""

from gazebias.sessions.saccade.briefing import false_promises
from gazebias.sessions.saccade.export import SACCADE_EXPORT
from gazebias.sessions.saccade.rows import saccade_rows, surplus_columns, with_rest_times
from gazebias.sessions.saccade.table_rules import SACCADE_TABLE
from gazebias.sessions.task_entry import StoredTask

SACCADE_TASK = StoredTask(
    summary="A gaze-contingent orientation judgement (Chattoraj et al., 2021). Each "
    "saccade chooses one of two peripheral patches, and the display changes as the eye moves.",
    rows=saccade_rows,
    table=SACCADE_TABLE,
    export=SACCADE_EXPORT,
    protocol_groups=("trigger",),
    not_protocol=("visits", "fovea_test.trials", "fovea_test.min_accuracy"),
    surplus_columns=surplus_columns,
    current_result=with_rest_times,
    false_promises=false_promises,
)
