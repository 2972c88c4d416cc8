"""Filling in the task's settings that each row of a trial table carries.

An analysis depends on a few settings, such as the length of the feedback period. Sessions write
them into every row, so that tables with different settings can be joined. Another lab's table may
lack them, and then they are assumed, and the report says so.
"""

import pandas as pd

from gazebias.sessions.settings.intervals import mean_ms
from gazebias.sessions.settings.study import Study
from gazebias.sessions.spreadsheets.places import listed
from gazebias.sessions.tables.check import analysed_rows, task_of
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.columns import setting_columns


def with_settings(trials: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, list[str]]:
    """Return a checked table with its settings in every row, and notes on those.

    A row without a setting takes it from rows of the same protocol, or else from `study`. The notes
    say what was assumed, and where rows differ.
    """
    task, notes = task_of(trials), []
    rules = STORED_TASKS[task].table
    for name in setting_columns(task):
        stated = trials.reindex(columns=[name])[name].astype(float)
        if "protocol" in trials and trials["protocol"].notna().any():
            stated = stated.fillna(stated.groupby(trials["protocol"]).transform("first"))
        # The best guess at a jittered interval is the middle of its range.
        of_study = mean_ms(getattr(study.of_task(task), name))
        trials = trials.assign(**{name: stated.fillna(of_study)})
        needing = rules.rows_needing_settings(analysed_rows(trials))
        assumed = rules.rows_needing_settings(analysed_rows(trials[stated.isna()]))
        rules.check_assumed_settings(assumed)
        if len(assumed):
            notes.append(
                f"{task}.{name} was assumed to be {of_study:g} in {len(assumed):,} of "
                f"{len(needing):,} trials, whose table does not give it. If it was not, add a "
                f"column {name} or use --set {task}.{name}=VALUE."
            )
        if needing[name].nunique() > 1:
            values = listed((f"{value:g}" for value in sorted(needing[name].unique())), 6)
            notes.append(f"Trials differ in {task}.{name} ({values}); each is analysed by its own.")
    return trials, notes
