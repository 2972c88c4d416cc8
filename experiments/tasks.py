"""What it takes to play each task. The engine and the visit know tasks only through this."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gazebias.experiments.bandit import scenes as bandit_scenes
from gazebias.experiments.bandit import session as bandit
from gazebias.experiments.bandit.trial import BanditTrial
from gazebias.experiments.engine.context import Context, Script
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.saccade import scenes as saccade_scenes
from gazebias.experiments.saccade import session as saccade
from gazebias.experiments.saccade.recorded import recorded_trial
from gazebias.experiments.saccade.single_patch import FoveaTrial, StrengthTrial
from gazebias.experiments.saccade.trial import SaccadeTrial
from gazebias.experiments.synthetic.participant import SyntheticParticipant
from gazebias.sessions.bandit.plans import draw_schedule
from gazebias.sessions.bandit.symbols import image_files
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.records import BanditPlan, Episode, SessionInfo
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.scene import Scene

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model


class PlayedTask(NamedTuple):
    has_trials_left: Callable[[Session], bool]
    run_trials: Callable[[SessionController], None]
    farewell: Callable[[SessionController], None]
    # Each scene with words that a session can show, to be checked before it starts.
    every_page: Callable[[Context], list[Scene]]
    scripts: tuple[type[Script], ...]
    # Each reason why a screen cannot show it, with its remedy.
    fit_problems: Callable[[Study, Screen], list[str]]
    # It is given a user's own models, and imports the analysis only when it is called.
    player: Callable[[Session, "Sequence[Model]"], SyntheticParticipant]
    # Raises if no such player could be made.
    check_cohort: Callable[[Study, "Sequence[Model]"], object] = lambda *_: None
    # By default, `simulate` plays all visits, and not only as many as the conditions need.
    simulates_all_visits: bool = False
    # What is drawn before the first trial.
    schedule: Callable[[SessionInfo], tuple[BanditPlan, ...]] = lambda _: ()
    # A lab's own image for each symbol's name.
    image_files: Callable[[Study], dict[str, str]] = lambda _: {}
    image_size_px: Callable[[Study], int] = lambda _: 0
    # What replays an episode that an earlier release decided by other rules. None for any other.
    as_recorded: Callable[[Episode], Script | None] = lambda _: None
    plays_sound: bool = False


def _bandit_player(session: Session, models: "Sequence[Model]") -> SyntheticParticipant:
    from gazebias.experiments.bandit.synthetic import BanditPlayer

    return BanditPlayer(session, models)


def _bandit_population(study: Study, models: "Sequence[Model]") -> object:
    from gazebias.analysis.bandit.simulation.population import Population

    return Population.of(study.synthetic.bandit, study.analysis.bandit, own=models)


def _saccade_player(session: Session, _models: "Sequence[Model]") -> SyntheticParticipant:
    from gazebias.experiments.saccade.synthetic import SaccadePlayer

    return SaccadePlayer(session)


TASKS: dict[Task, PlayedTask] = {
    "bandit": PlayedTask(
        bandit.has_trials_left,
        bandit.run_trials,
        bandit.farewell,
        bandit.every_page,
        scripts=(BanditTrial,),
        fit_problems=bandit_scenes.fit_problems,
        player=_bandit_player,
        check_cohort=_bandit_population,
        simulates_all_visits=True,
        schedule=lambda info: draw_schedule(
            info.study.bandit, info.cell, info.seed, info.visit, info.conditions
        ),
        image_files=lambda study: image_files(study.bandit),
        image_size_px=lambda study: study.bandit.symbol_size_px,
    ),
    "saccade": PlayedTask(
        saccade.has_trials_left,
        saccade.run_trials,
        saccade.farewell,
        saccade.every_page,
        scripts=(SaccadeTrial, StrengthTrial, FoveaTrial),
        fit_problems=saccade_scenes.fit_problems,
        player=_saccade_player,
        as_recorded=recorded_trial,
        plays_sound=True,
    ),
}


def screen_problems(study: Study, task: Task, screen: Screen) -> list[str]:
    """Each problem with its remedy; none if the task can run in all of its conditions."""
    studies = [study.under(task, name) for name in study.of_task(task).variants()]
    problems = (problem for own in studies for problem in TASKS[task].fit_problems(own, screen))
    return list(dict.fromkeys(problems))
