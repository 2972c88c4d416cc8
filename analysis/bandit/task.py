"""The bandit's entry in `analysis/tasks.py`, through which shared code analyses it.

A running session imports this module, so the functions here import what is slow to load.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gazebias.analysis.bandit.measures import BANDIT_MEASURES
from gazebias.analysis.bandit.quality import BANDIT_QUALITY
from gazebias.analysis.bandit.trial_view import BANDIT_VIEW
from gazebias.analysis.bandit.vocabulary import words_for
from gazebias.analysis.report.blocks import Section
from gazebias.analysis.task_entry import AnalysedTask, TaskData, TaskReport
from gazebias.sessions.settings.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from gazebias.analysis.modelling.language.model import Model
    from gazebias.analysis.planning.question import TaskPower
    from gazebias.analysis.planning.recovery import TaskRecovery
    from gazebias.sessions.bids.events import Regressors


def _section(data: TaskData) -> Section:
    from gazebias.analysis.bandit.section import bandit_section

    return bandit_section(
        data.trials,
        data.study.analysis.bandit,
        data.study.seed,
        looks=data.gaze_tables.get("looks"),
        fixations=data.gaze_tables.get("fixations"),
        pupil_epochs=data.gaze_tables.get("pupil_epochs"),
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


def _find_models(wanted: "Sequence[str | Model] | None", study: Study) -> "list[Model]":
    from gazebias.analysis.bandit.models import find_models

    return find_models(wanted, study.analysis.bandit)


def _regressors(trials: "pd.DataFrame", model: "Model", study: Study) -> "Regressors":
    from gazebias.analysis.bandit.regressors import model_regressors

    return model_regressors(trials, model, study)


def _report() -> TaskReport:
    from gazebias.analysis.bandit.report import descriptions, methods, people
    from gazebias.analysis.report.style import ORANGE

    return TaskReport(
        colour=ORANGE,
        descriptions=descriptions.DESCRIPTIONS,
        person_results=people.person_results,
        people_note=people.NOTE,
        procedure=methods.procedure,
        analysis=methods.analysis,
        methods_tables=methods.priors_tables,
        course_columns=("gaze_lost_trials",),
    )


BANDIT_TASK = AnalysedTask(
    measures=BANDIT_MEASURES,
    quality=BANDIT_QUALITY,
    report=_report,
    section=_section,
    trial_view=BANDIT_VIEW,
    power=_power,
    recovery=_recovery,
    regressors=_regressors,
    words_for=words_for,
    find_models=_find_models,
)
