"""The trials that a task's analysis used, as a table for other programs."""

import pandas as pd

from gazebias.analysis.report.blocks import Table
from gazebias.sessions.settings.study import Task
from gazebias.sessions.trials.columns import schema

# They are the same in every analysed row.
FLAGS = ["practice", "aborted", "excluded"]


def analysed_trials(task: Task, rows: pd.DataFrame) -> Table:
    """In the documented order of columns, without the optional ones that are empty throughout."""
    ours = schema(task)
    names = [
        name
        for name in dict.fromkeys([*ours, *rows])
        if name in rows and name not in FLAGS
        if rows[name].notna().any() or (name in ours and ours[name].required)
    ]
    title = f"The analysed {task} trials of everyone, a row for each"
    return Table(f"{task}_trials", title, rows[names].convert_dtypes(), shown=False)
