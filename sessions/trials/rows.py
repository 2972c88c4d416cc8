"""A session's trial table, with a row for each trial, made from its journal.

The task makes the rows, and this adds the columns that describe the whole session. Measures of gaze
are those that the session holds. To be sure of all of today's, as for trials.csv or an analysis,
first pass the session through `with_measures` in `analysis/study/measured.py`.
"""

import pandas as pd

from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.storage.records import SessionInfo
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.columns import protected_copy, schema, setting_columns
from gazebias.sessions.trials.kinds import Column


def columns_of(info: SessionInfo) -> dict[str, Column]:
    """Return the columns of a session's table, in their order."""
    surplus = STORED_TASKS[info.task].surplus_columns(info.study)
    return {
        name: column
        for name, column in schema(info.task).items()
        if column.written and name not in surplus
    }


def trial_table(session: Session) -> pd.DataFrame:
    """Return the table that trials.csv holds. A cell without a value is None or NaN."""
    info = session.info
    rows = STORED_TASKS[info.task].rows(session)
    table = pd.DataFrame(list(rows), columns=list(columns_of(info)), dtype=object)
    settings = info.study.of_task(info.task).variants()
    # Each row repeats the few settings that its analysis needs, as they were in its condition.
    # The row of a trial with a jittered interval has its own length already.
    for name in setting_columns(info.task):
        table[name] = [
            getattr(settings[condition], name) if pd.isna(of_trial) else of_trial
            for condition, of_trial in zip(table["condition"], table[name], strict=True)
        ]
    return table.assign(
        group=info.cell.group,
        participant=info.participant,
        participant_text=protected_copy(info.participant),
        visit=info.visit,
        source=info.source,
        protocol=protocol_hash(info),
        format_version=FORMAT_VERSION,
    )
