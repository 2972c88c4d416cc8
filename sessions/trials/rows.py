"""A session's trial table, derived from its journal."""

import pandas as pd

from gazebias.sessions.design.protocol import protocol_hash
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.columns import ID_PREFIX, schema, setting_columns
from gazebias.sessions.trials.kinds import Column


def columns_of(task: Task) -> dict[str, Column]:
    """The columns of a session's table, in order."""
    return {name: column for name, column in schema(task).items() if column.written}


def trial_table(session: Session) -> pd.DataFrame:
    """As in trials.csv."""
    info = session.info
    rows = STORED_TASKS[info.task].rows(session)
    table = pd.DataFrame(list(rows), columns=list(columns_of(info.task)), dtype=object)
    settings = info.study.of_task(info.task).variants()
    in_force = [settings[condition] for condition in table["condition"]]
    return table.assign(
        **{name: [getattr(own, name) for own in in_force] for name in setting_columns(info.task)},
        group=info.cell.group,
        participant=info.participant,
        participant_text=ID_PREFIX + info.participant,
        visit=info.visit,
        source=info.source,
        protocol=protocol_hash(info),
        format_version=FORMAT_VERSION,
    )
