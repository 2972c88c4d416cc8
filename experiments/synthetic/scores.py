"""Give synthetic participants a numeric score, such as age, on which their parameters can depend.

A setting such as synthetic.TASK.shifts = {age: {per_sd: {...}}} says how people change with each SD
of a score. No task measures such a thing, so each synthetic person is dealt a value here. The
players read it, and `simulate` saves it in a participants file for the analysis.
"""

from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.base import PER_SD
from gazebias.sessions.settings.study import Study, Task

# The sessions themselves have these columns, so a shift by one of them needs no score.
SESSION_COLUMNS = ("group", "condition", "visit", "block", "trial", "forced")


def scores_of(study: Study, task: Task, participant: str) -> dict[str, float]:
    """Draw a standard normal value of each score by which the task's cohort shifts.

    It depends only on the score's name and the participant's ID, so that a person keeps it in both
    tasks and at every visit, whatever the seed.
    """
    return {
        column: round(random_stream(0, "score", column, participant).standard_normal(), 4)
        for column, levels in getattr(study.synthetic, task).shifts.items()
        if PER_SD in levels and column not in SESSION_COLUMNS
    }
