"""A report's `tables/columns.csv`, which says what each column of each other table holds.

Descriptions are looked up by the table's name and then the column's. Both are matched against
patterns in which * stands for any text, and a key may list several patterns of tables, with spaces
between them. The first match counts. A task's own descriptions, in `report/descriptions.py` of its
folder, come before the shared ones here.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import pandas as pd

from gazebias.analysis.report.blocks import Table
from gazebias.analysis.task_entry import Descriptions
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.settings.study import TASK_NAMES
from gazebias.sessions.trials.columns import schema

USERS_OWN = "A column of the study's own, or a quantity of its own model"

SHARED_DESCRIPTIONS: Descriptions = {
    "participants across_tasks": {
        "group": "The participant's group",
        "*_status": "analysed, or else why the person is not in that task's analysis",
        "*_quality": "The worst verdict on the quality of their sessions of that task",
        "*low": "The lower end of the 95% interval of that task's bias",
        "*high": "The upper end of the 95% interval of that task's bias",
    },
    "*_contrasts": {
        "comparison": "One level minus another, a score's slope for each SD, or an interaction",
        "mean": "The change",
        "found": "Whether the change is claimed",
    },
    "*_interaction*": {
        "column": "The two columns that are crossed",
        "level": "The cell: a level of the first column, and one of the second",
        "participants": "How many people have trials in the cell",
        "mean": "The bias in the cell: a difference of learning rates, or a confirmatory share",
    },
    "quality_aborts": {"reason_*": "Main trials aborted for this reason"},
    "quality_*": {
        "verdict": "usable, usable with cautions, or doubtful",
        "finding": "What was found",
        "is_serious": "Whether it makes the session doubtful",
        "finished": "Whether the session ran to its end",
        "trials": "Main trials completed",
        "planned_trials": "Main trials planned",
        "aborted_trials": "Main trials aborted",
        "unfocused_trials": "Trials in which the window lacked the focus",
        "validation_deg": "The tracker's mean error in the worst validation that counts (deg)",
        "accuracy_change_deg": "Accuracy after the task minus before it (deg)",
        "accuracy_*_deg": "The mean distance of gaze from known targets (deg)",
        "drift_deg": "The median distance of gaze from the fixation mark before the stimuli (deg)",
        "precision_rms_deg": "Sample-to-sample RMS within fixations (deg)",
        "precision_sd_deg": "The SD of gaze within fixations (deg)",
        "kind": "The kind of check, or of interruption",
        "a*_trial": "The last trial before it",
        "mean_error_deg": "The mean error over its targets (deg)",
        "worst_error_deg": "The error at its worst target (deg)",
        "stands": "Whether it counts, as it does unless calibration was redone before a trial",
        "phase": "The phase of the trial",
        "invalid_share": "The share of samples that came without a position",
        "missing_share": "The share of samples that never came",
        "real_rate_hz": "Samples received for each second recorded",
        "set_rate_hz": "The tracker's set sampling rate (Hz)",
        "unread_sample_files": "Files of samples that are missing or damaged",
        "duration_*": "How long it lasted in all",
        "intended_ms": "The phase's set length (ms)",
        "count": "How often the phase was shown",
        "mean_ms": "Its mean real length (ms)",
        "shortest_ms": "Its shortest real length (ms)",
        "longest_ms": "Its longest real length (ms)",
        "flips": "Changes of the display",
        "late_flips": "Those that missed their refresh",
        "dropped_frames": "Refreshes missed in all",
        "pauses": "Pauses",
        "paused_s": "Their length in all (s)",
        "resumes": "Times that the session was resumed",
        "gap_s": "The time lost before them in all (s)",
        "cause": "What interrupted the session",
        "comprehension_rounds": "Rounds of the comprehension check",
        "comprehension_passed": "Whether any round was passed",
        "file": "The tracker's file",
        "result": "How it compares with the link's data",
        "samples_added": "Samples with which it filled gaps",
        "trials_remeasured": "Trials whose measures of gaze it changed",
        "trials_recovered": "Those in which a measure was missing before",
    },
    "*": {
        "participant": "The participant's code",
        "participants": "How many people the mean is over",
        "task": " or ".join(TASK_NAMES),
        "visit": "The visit at this task, from 1",
        "trial": "The trial's number",
        "original_trial": "The trial's number in the table that was read",
        "group": "The participant's group",
        "condition": "The condition",
        "column": "The column that is compared by",
        "level": "Its level, or its value if it is a score",
        "measure": "What is measured",
        "mean": "The mean over people, or the posterior mean",
        "estimate": "The estimate (log odds)",
        "sd": "The posterior SD",
        "se": "The standard error; for a mean over people, by bootstrap",
        "low": "The lower end of the 95% interval",
        "high": "The upper end of the 95% interval",
        "z": "The estimate over its standard error",
        "p_value": "The two-sided p value; a share is tested against 0.5",
    },
}


def dictionary_table(tables: Sequence[Table]) -> Table:
    """Return a table with a row for each column of each of these tables."""
    descriptions = [task.report().descriptions for task in ANALYSED_TASKS.values()]
    descriptions.append(SHARED_DESCRIPTIONS)
    rows = [
        (table.name, table.title, column, _describe(table.name, column, descriptions))
        for table in tables
        for column in table.rows
    ]
    described = pd.DataFrame(rows, columns=["table", "title", "column", "description"])
    return Table("columns", "What each column of each table holds", described, shown=False)


def _describe(table_name: str, column_name: str, descriptions: Sequence[Descriptions]) -> str:
    for task in TASK_NAMES:
        gaze_tables = ANALYSED_TASKS[task].measures.tables
        columns_by_table = {f"{task}_{name}": kind.columns for name, kind in gaze_tables.items()}
        columns_by_table[f"{task}_trials"] = schema(task)
        if column := columns_by_table.get(table_name, {}).get(column_name):
            return column.description + (f" ({column.units})" if column.units else "")
    for by_tables in descriptions:
        for table_patterns, by_column in by_tables.items():
            if not any(fnmatchcase(table_name, pattern) for pattern in table_patterns.split()):
                continue
            for column_pattern, words in by_column.items():
                if fnmatchcase(column_name, column_pattern):
                    return words
    return USERS_OWN
