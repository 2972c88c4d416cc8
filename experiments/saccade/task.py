"""The saccade task's entry in the registry of playable tasks, `experiments/tasks.py`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.in_flight import speed_problem
from gazebias.experiments.saccade.markers import SACCADE_MARKERS
from gazebias.experiments.saccade.recorded import recorded_trial
from gazebias.experiments.saccade.rig_check import IN_FLIGHT_CHECK
from gazebias.experiments.saccade.session import every_page, farewell, has_trials_left, run_trials
from gazebias.experiments.saccade.single_patch import FoveaTrial, StrengthTrial
from gazebias.experiments.saccade.trial import SaccadeTrial
from gazebias.experiments.synthetic.participant import SyntheticParticipant
from gazebias.experiments.task_entry import PlayedTask
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.scene import Patch, Placed
from gazebias.stimuli.tones import Tone

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model

NEEDS_GAZE = (
    "In the saccade task, eye movements choose the patches and change the display. Use a tracker, "
    "or run only the bandit, with `tasks: [bandit]` in study.yaml."
)


def _make_player(session: Session, _models: "Sequence[Model]") -> SyntheticParticipant:
    # The observer model is slow to import, and a real session never uses it.
    from gazebias.experiments.saccade.synthetic import SaccadePlayer

    return SaccadePlayer(session)


def _feedback_tones(study: Study) -> tuple[Tone, ...]:
    saccade = study.saccade
    return Tone(saccade.correct_tone_hz, saccade.tone_ms), Tone(
        saccade.wrong_tone_hz, saccade.tone_ms
    )


def _three_patches(study: Study, screen: Screen) -> tuple[Placed, ...]:
    """Place three noise patches in a row, which is as much as a trial draws at once."""
    settings = study.saccade.patch
    size_px = screen.whole_px(settings.diameter_deg)
    placed = []
    for seed, share_across in enumerate((0.4, 0.5, 0.6)):
        patch = Patch(size_px, size_px, 1, settings.orientation_kappa, seed)
        placed.append(Placed(patch, screen.place(share_across, 0.5)))
    return tuple(placed)


SACCADE_TASK = PlayedTask(
    has_trials_left=has_trials_left,
    run_trials=run_trials,
    farewell=farewell,
    every_page=every_page,
    scripts=(SaccadeTrial, StrengthTrial, FoveaTrial),
    markers=SACCADE_MARKERS,
    fit_problems=scenes.fit_problems,
    needs_gaze=lambda _study: NEEDS_GAZE,
    speed_problem=speed_problem,
    rig_check=IN_FLIGHT_CHECK,
    player=_make_player,
    as_recorded=recorded_trial,
    tones=_feedback_tones,
    timed_drawing=_three_patches,
)
