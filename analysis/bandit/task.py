"""The bandit's entry in `analysis/tasks.py`, through which shared code analyses it.

A running session imports this module, so the functions here import what is slow to load.
"""

from typing import TYPE_CHECKING

from gazebias.analysis.bandit.measures import BANDIT_MEASURES
from gazebias.analysis.bandit.trial_view import BANDIT_VIEW
from gazebias.analysis.task_entry import AnalysedTask, TaskData

if TYPE_CHECKING:
    from gazebias.analysis.planning.question import TaskPower
    from gazebias.analysis.planning.recovery import TaskRecovery
    from gazebias.analysis.report.blocks import Section


def _section(data: TaskData) -> "Section":
    from gazebias.analysis.bandit.section import bandit_section

    return bandit_section(
        data.trials,
        data.study.analysis.bandit,
        data.study.seed,
        looks=data.gaze_tables.get("looks"),
        models=data.models,
        by=data.by,
        progress=data.progress,
    )


def _power() -> "TaskPower":
    from gazebias.analysis.bandit.planning.power import BANDIT_POWER

    return BANDIT_POWER


def _recovery() -> "TaskRecovery":
    from gazebias.analysis.bandit.planning.recovery import BANDIT_RECOVERY

    return BANDIT_RECOVERY


BANDIT_TASK = AnalysedTask(
    measures=BANDIT_MEASURES,
    section=_section,
    trial_view=BANDIT_VIEW,
    power=_power,
    recovery=_recovery,
)
