"""The trials that a task's analysis used, as the report's tables/TASK_trials.csv."""

import pandas as pd

from gazebias.analysis.report.blocks import Table
from gazebias.sessions.settings.study import Task
from gazebias.sessions.trials.columns import schema

# These columns are the same in every analysed row, so the table leaves them out.
FLAGS = ["practice", "aborted", "excluded"]


def analysed_trials(task: Task, rows: pd.DataFrame) -> Table:
    """Put the columns in their documented order, without optional ones that are empty."""
    documented = schema(task)
    names = []
    for name in dict.fromkeys([*documented, *rows]):
        if name in rows and name not in FLAGS:
            is_required = name in documented and documented[name].required
            if is_required or rows[name].notna().any():
                names.append(name)
    title = f"The analysed {task} trials of everyone, a row for each"
    return Table(f"{task}_trials", title, rows[names].convert_dtypes(), shown=False)
