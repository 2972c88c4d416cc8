"""The saccade task's entry in `analysis/tasks.py`, through which shared code analyses it.

A running session imports this module, so the functions here import what is slow to load.
"""

from typing import TYPE_CHECKING

from gazebias.analysis.saccade.measures import SACCADE_MEASURES
from gazebias.analysis.saccade.trial_view import SACCADE_VIEW
from gazebias.analysis.task_entry import AnalysedTask, TaskData

if TYPE_CHECKING:
    from gazebias.analysis.planning.question import TaskPower
    from gazebias.analysis.planning.recovery import TaskRecovery
    from gazebias.analysis.report.blocks import Section


def _section(data: TaskData) -> "Section":
    from gazebias.analysis.saccade.section import saccade_section

    settings = data.study.analysis.saccade
    return saccade_section(data.trials, settings, by=data.by, progress=data.progress)


def _power() -> "TaskPower":
    from gazebias.analysis.saccade.planning.power import SACCADE_POWER

    return SACCADE_POWER


def _recovery() -> "TaskRecovery":
    from gazebias.analysis.saccade.planning.recovery import SACCADE_RECOVERY

    return SACCADE_RECOVERY


SACCADE_TASK = AnalysedTask(
    measures=SACCADE_MEASURES,
    section=_section,
    trial_view=SACCADE_VIEW,
    power=_power,
    recovery=_recovery,
)
