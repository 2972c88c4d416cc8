"""The saccade task's entry in `analysis/tasks.py`, through which shared code analyses it.

This file only wires up parts that the folder's other modules provide; analysis/task_entry.py says
what each part is for. A running session imports this module, so the functions here import what is
slow to load.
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
    """Analyse everyone's trials, and compare the results by the columns in `data.by`."""
    from gazebias.analysis.saccade.section import saccade_section

    settings = data.study.analysis.saccade
    return saccade_section(data.trials, settings, by=data.by, progress=data.progress)


def _power() -> "TaskPower":
    """Load the simulations of how often a study of some size would find the bias."""
    from gazebias.analysis.saccade.planning.power import SACCADE_POWER

    return SACCADE_POWER


def _recovery() -> "TaskRecovery":
    """Load the simulations of how well a fit recovers an observer's known parameters."""
    from gazebias.analysis.saccade.planning.recovery import SACCADE_RECOVERY

    return SACCADE_RECOVERY


def _report() -> TaskReport:
    """Load what this task adds to the parts of the report that both tasks share."""
    from gazebias.analysis.report.style import BLUE
    from gazebias.analysis.saccade.report import descriptions, methods, people, quality

    return TaskReport(
        colour=BLUE,
        # What each column of its tables means.
        descriptions=descriptions.DESCRIPTIONS,
        person_results=people.person_results,
        # Its sentences in the draft of a paper's methods.
        procedure=methods.procedure,
        analysis=methods.analysis,
        apparatus=methods.display_changes,
        # The display should change "in flight", before the eye lands. The share of changes that
        # did so gets a figure, and a column in the table that has a row for each session.
        quality_part=quality.in_flight_part,
        overview_columns=("in_flight_share",),
        # Before the task, a short test shows that the person can see a patch that they look at.
        # Its results join the table of how each visit went.
        course_columns=("fovea_test_rounds", "fovea_test_accuracy"),
    )


SACCADE_TASK = AnalysedTask(
    # What is derived from each trial's gaze samples, and how a session's quality is judged.
    measures=SACCADE_MEASURES,
    quality=SACCADE_QUALITY,
    report=_report,
    section=_section,
    # The captions in the report's viewer, which replays single trials.
    trial_view=SACCADE_VIEW,
    power=_power,
    recovery=_recovery,
)
