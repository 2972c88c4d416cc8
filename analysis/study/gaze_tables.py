"""A task's tables of gaze, such as its fixations, for the analysed trials of a whole data set.

A session's own table is made as `GazeTable` in `analysis/measures.py` describes. Here the tables of
many sessions are joined, for a report and for `gb.read_fixations` and its like. One session's
samples are in memory at a time.
"""

from collections.abc import Mapping

import pandas as pd

from gazebias.analysis.report.blocks import Table
from gazebias.analysis.study.dataset import Dataset
from gazebias.analysis.study.measured import read_with_samples
from gazebias.analysis.study.review import stacked
from gazebias.analysis.study.tracker_files import complete_from_files
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.tables import analysed_rows
from gazebias.sessions.trials.common import KEY as TRIAL_KEY


def read_gaze_table(data: Dataset, task: Task, name: str) -> pd.DataFrame:
    """Make one of a task's tables from the samples of each of its sessions.

    People whose trials came from a table have no samples. A note on them is added to the data's.
    """
    if name not in ANALYSED_TASKS[task].measures.tables:
        raise GazebiasError(f"The {task} task has no table of {name}. Name another task.")
    sessions = [session for session in data.sessions if session.info.task == task]
    if not sessions:
        raise GazebiasError(
            f"A trial table holds no gaze samples, so it cannot give the {name}. Give the folder "
            "of a session or of a study."
        )
    people = {session.info.participant for session in sessions}
    if lacking := sorted(set(data.trials[task]["participant"]) - people):
        data.notes.append(f"Only a trial table was given for {', '.join(lacking)}: no {name}.")
    tables = [
        complete_from_files(read_with_samples(session.folder)).gaze_table(name)
        for session in sessions
    ]
    table = of_analysed_trials(stacked(tables), data.trials[task])
    recorded_count = analysed_rows(data.trials[task])["participant"].isin(people).sum()
    absent_count = recorded_count - len(table[TRIAL_KEY].drop_duplicates())
    if absent_count and (why := ANALYSED_TASKS[task].measures.tables[name].why_absent):
        data.notes.append(f"{absent_count:,} of {recorded_count:,} trials have no {name}: {why}.")
    return table


def of_analysed_trials(table: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of trials that are neither practice nor aborted.

    The trials' condition and group are added, if the study has any.
    """
    analysed = analysed_rows(trials)
    levels = analysed.filter(["condition", "group"]).dropna(axis="columns", how="all")
    return table.merge(analysed[TRIAL_KEY].join(levels), on=TRIAL_KEY)


def tables_for_report(
    task: Task, gaze_tables: Mapping[str, pd.DataFrame], trials: pd.DataFrame
) -> list[Table]:
    """Return those of a task's pooled tables that a report saves, as TASK_NAME."""
    kinds = ANALYSED_TASKS[task].measures.tables
    return [
        Table(
            f"{task}_{name}",
            f"{kinds[name].title}, in everyone's main {task} trials",
            of_analysed_trials(rows, trials),
            shown=False,
        )
        for name, rows in gaze_tables.items()
        if kinds[name].in_report
    ]
