"""The saccade session: instructions, a first visit's tests and training, and blocks of trials."""

import math
from collections import Counter

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.pace import Pace
from gazebias.experiments.engine.pages import instruct, show_page
from gazebias.experiments.engine.wording import filled
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.fovea_test import run_fovea_test
from gazebias.experiments.saccade.strength import calibrate_strength
from gazebias.experiments.saccade.trial import SaccadeTrial
from gazebias.sessions.session import Session, read_sessions
from gazebias.sessions.storage.records import Episode, Strength

TRAINING_BLOCK = 0


class Tally:
    """How far each block has come."""

    def __init__(self, session: Session) -> None:
        saccade = session.info.study.saccade
        self._cap = saccade.max_replacements_per_block
        training_trials = saccade.training_trials if session.info.visit == 1 else 0
        self.wanted = {TRAINING_BLOCK: training_trials}
        self.wanted |= dict.fromkeys(range(1, saccade.blocks + 1), saccade.trials_per_block)
        self.attempts: Counter[int] = Counter()
        self._aborts: Counter[int] = Counter()
        for episode in session.episodes("saccade"):
            self.add(episode)

    def add(self, episode: Episode) -> None:
        if episode.result is not None:
            self.attempts[episode.plan["block"]] += 1
            self._aborts[episode.plan["block"]] += episode.result["aborted"]

    def left_in(self, block: int) -> int:
        """Each aborted trial adds one, up to the cap."""
        return self.wanted[block] + min(self._aborts[block], self._cap) - self.attempts[block]

    @property
    def left(self) -> int:
        return sum(map(self.left_in, self.wanted))


def has_trials_left(session: Session) -> bool:
    return Tally(session).left > 0


def run_trials(controller: SessionController) -> None:
    """From wherever the journal says that the session stands."""
    context, tally, pace = controller.context, Tally(controller.session), Pace(controller)
    words, total_trials = context.study.instructions.saccade, sum(tally.wanted.values())
    instruct(controller, words.pages, words.questions, scenes.picture)
    check_gaze(controller, "before")
    fixed = _fixed_strength(controller)
    if context.study.saccade.fovea_test.trials and context.info.visit == 1 and not tally.attempts:
        strengths = [scenes.study_strength(context.under(name)) for name in context.info.conditions]
        weakest = min(strengths, key=math.prod, default=scenes.study_strength(context))
        run_fovea_test(controller, fixed or weakest)
    for index, block in enumerate([block for block in tally.wanted if tally.left_in(block)]):
        own = context.under(_condition_of(block, context))
        if block == TRAINING_BLOCK:
            heading = filled(own, words.training, trials=tally.left_in(block))
        else:
            heading = filled(own, words.block, block=block, blocks=context.study.saccade.blocks)
        page = "\n\n".join(filter(None, [heading, _announcement(own)]))
        show_page(controller, page, announces=own.condition)
        if index:
            check_gaze(controller, "drift")
        while tally.left_in(block):
            strength = fixed or scenes.study_strength(own)
            trial = SaccadeTrial.draw(own, tally.attempts.total() + 1, block, strength)
            episode = controller.record(trial)
            tally.add(episode)
            pace.report(episode, total_trials - tally.left, total_trials)


def farewell(controller: SessionController) -> None:
    show_page(controller, controller.context.study.instructions.saccade.end)


def _condition_of(block: int, context: Context) -> str | None:
    """Training is in the condition of the first block."""
    return context.info.conditions[max(block, 1) - 1] if context.info.conditions else None


def _announcement(context: Context) -> str:
    words = context.study.instructions.saccade
    if context.condition in words.conditions:
        return words.conditions[context.condition]
    if "match_probability" not in context.info.study.saccade.overridden():
        return ""
    return filled(
        context, words.matching, percent=f"{100 * context.study.saccade.match_probability:g}"
    )


def _fixed_strength(controller: SessionController) -> scenes.PatchStrength | None:
    """What takes the place of the study's and its conditions': a dry run's, or the person's."""
    context, own = controller.context, _persons_strength(controller)
    if context.info.tracker == "mouse" and context.study.mouse.clear_patches:
        controller.ask(scenes.dry_run_scene(context), [context.study.keys.go_on])
        return scenes.clear_strength(context)
    return own


def _persons_strength(controller: SessionController) -> scenes.PatchStrength | None:
    """The one that this person's first calibration block gave, if the study has such a block."""
    session, as_set = controller.session, scenes.study_strength(controller.context)
    if not session.info.study.saccade.strength_calibration.enabled:
        return None
    if not session.all(Strength):
        visits = sorted(read_sessions(session.folder.parent), key=lambda visit: visit.info.visit)
        earlier = [strength for visit in visits for strength in visit.all(Strength)]
        carried = earlier and Strength(**earlier[0].model_dump(exclude={"at"}))
        controller.save(carried or calibrate_strength(controller))
    own = session.all(Strength)[0]
    return scenes.PatchStrength(
        own.orientation_kappa, own.contrast_levels or as_set.contrast_levels
    )
