"""The bandit's entry in the registry of playable tasks, `experiments/tasks.py`.

A synthetic player needs the learning models, which are slow to import and which a real session
never uses. So they are imported only inside the two functions that need them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gazebias.experiments.bandit import scenes
from gazebias.experiments.bandit.markers import BANDIT_MARKERS
from gazebias.experiments.bandit.session import every_page, farewell, has_trials_left, run_trials
from gazebias.experiments.bandit.trial import BanditTrial
from gazebias.experiments.synthetic.participant import SyntheticParticipant
from gazebias.experiments.task_entry import PlayedTask
from gazebias.sessions.bandit.plans import draw_schedule
from gazebias.sessions.bandit.records import BanditPlan
from gazebias.sessions.bandit.symbols import image_files
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import SessionInfo

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model


def _make_player(session: Session, models: "Sequence[Model]") -> SyntheticParticipant:
    from gazebias.experiments.bandit.synthetic import BanditPlayer

    return BanditPlayer(session, models)


def _check_cohort(study: Study, models: "Sequence[Model]") -> None:
    """Raise GazebiasError if the synthetic settings name an unknown model or parameter."""
    from gazebias.analysis.bandit.simulation.population import Population

    Population.of(study.synthetic.bandit, study.analysis.bandit, own=models)


def _needs_gaze(study: Study) -> str | None:
    if all(settings.reveal != "gaze" for settings in study.bandit.variants().values()):
        return None
    return (
        "With reveal: gaze, an outcome shows only while it is looked at. Use a tracker, or set "
        "reveal to always or timed, under bandit and its conditions in study.yaml."
    )


def _draw_schedule(info: SessionInfo) -> tuple[BanditPlan, ...]:
    return draw_schedule(info.study.bandit, info.cell, info.seed, info.visit, info.conditions)


BANDIT_TASK = PlayedTask(
    has_trials_left=has_trials_left,
    run_trials=run_trials,
    farewell=farewell,
    every_page=every_page,
    scripts=(BanditTrial,),
    markers=BANDIT_MARKERS,
    fit_problems=scenes.fit_problems,
    needs_gaze=_needs_gaze,
    player=_make_player,
    check_cohort=_check_cohort,
    simulates_all_visits=True,
    schedule=_draw_schedule,
    image_files=lambda study: image_files(study.bandit),
    image_size_px=lambda study: study.bandit.symbol_size_px,
)
