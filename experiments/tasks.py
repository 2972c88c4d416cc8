"""The registry of tasks for this layer: shared code finds here how to play each task.

task_entry.py says what an entry holds. `sessions/tasks.py` and `analysis/tasks.py` do the same for
the other layers.
"""

from gazebias.experiments.bandit.task import BANDIT_TASK
from gazebias.experiments.saccade.task import SACCADE_TASK
from gazebias.experiments.task_entry import PlayedTask
from gazebias.sessions.settings.study import Study, Task
from gazebias.stimuli.geometry import Screen

TASKS: dict[Task, PlayedTask] = {"bandit": BANDIT_TASK, "saccade": SACCADE_TASK}


def screen_problems(study: Study, task: Task, screen: Screen) -> list[str]:
    """List why a screen cannot show a task in all of its conditions, each reason with a remedy."""
    problems: list[str] = []
    for condition in study.of_task(task).variants():
        problems += TASKS[task].fit_problems(study.under(task, condition), screen)
    return list(dict.fromkeys(problems))
