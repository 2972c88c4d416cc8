"""The saccade task's entry in `analysis/tasks.py`, through which shared code analyses it.

A running session imports this module, so the functions here import what is slow to load.
"""

from typing import TYPE_CHECKING

from gazebias.analysis.report.blocks import Section
from gazebias.analysis.saccade.measures import SACCADE_MEASURES
from gazebias.analysis.saccade.quality import SACCADE_QUALITY
from gazebias.analysis.saccade.trial_view import SACCADE_VIEW
from gazebias.analysis.task_entry import AnalysedTask, TaskData, TaskReport

if TYPE_CHECKING:
    from gazebias.analysis.planning.question import TaskPower
    from gazebias.analysis.planning.recovery import TaskRecovery


def _section(data: TaskData) -> Section:
    from gazebias.analysis.saccade.section import saccade_section

    settings = data.study.analysis.saccade
    return saccade_section(data.trials, settings, by=data.by, progress=data.progress)


def _power() -> "TaskPower":
    from gazebias.analysis.saccade.planning.power import SACCADE_POWER

    return SACCADE_POWER


def _recovery() -> "TaskRecovery":
    from gazebias.analysis.saccade.planning.recovery import SACCADE_RECOVERY

    return SACCADE_RECOVERY


def _report() -> TaskReport:
    from gazebias.analysis.report.style import BLUE
    from gazebias.analysis.saccade.report import descriptions, methods, people, quality

    return TaskReport(
        colour=BLUE,
        descriptions=descriptions.DESCRIPTIONS,
        person_results=people.person_results,
        procedure=methods.procedure,
        analysis=methods.analysis,
        apparatus=methods.display_changes,
        quality_part=quality.in_flight_part,
        overview_columns=("in_flight_share",),
        course_columns=("fovea_test_rounds", "fovea_test_accuracy"),
    )


SACCADE_TASK = AnalysedTask(
    measures=SACCADE_MEASURES,
    quality=SACCADE_QUALITY,
    report=_report,
    section=_section,
    trial_view=SACCADE_VIEW,
    power=_power,
    recovery=_recovery,
)
