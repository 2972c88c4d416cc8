"""The registry of tasks for this layer: shared code finds here what is particular to a task.

`sessions/tasks.py` and `experiments/tasks.py` do the same for the other layers.
"""

from gazebias.analysis.bandit.task import BANDIT_TASK
from gazebias.analysis.saccade.task import SACCADE_TASK
from gazebias.analysis.task_entry import AnalysedTask
from gazebias.sessions.settings.study import Task

ANALYSED_TASKS: dict[Task, AnalysedTask] = {"bandit": BANDIT_TASK, "saccade": SACCADE_TASK}
