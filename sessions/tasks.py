"""The registry of tasks for this layer: shared code finds here what is particular to a task.

`analysis/tasks.py` and `experiments/tasks.py` do the same for the other layers.
"""

from gazebias.sessions.bandit.task import BANDIT_TASK
from gazebias.sessions.saccade.task import SACCADE_TASK
from gazebias.sessions.settings.study import Task
from gazebias.sessions.task_entry import StoredTask

STORED_TASKS: dict[Task, StoredTask] = {"bandit": BANDIT_TASK, "saccade": SACCADE_TASK}
