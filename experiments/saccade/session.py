"""The saccade session: instructions, a first visit's tests and training, and blocks of trials."""

from collections import Counter

from gazebias.experiments.engine.conductor import Conductor
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.pace import Pace
from gazebias.experiments.engine.pages import instruct, show_page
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


def run_trials(conductor: Conductor) -> None:
    """From wherever the journal says that the session stands."""
    stage, tally, pace = conductor.stage, Tally(conductor.session), Pace(conductor)
    words, total_trials = stage.study.instructions.saccade, sum(tally.wanted.values())
    instruct(conductor, words.pages, words.questions, scenes.picture)
    check_gaze(conductor, "before")
    strength = _persons_strength(conductor)
    if stage.info.tracker == "mouse" and stage.study.mouse.clear_patches:
        strength = scenes.clear_strength(stage)
        conductor.ask(scenes.dry_run_scene(stage), [stage.study.keys.go_on])
    if stage.study.saccade.fovea_test.trials and stage.info.visit == 1 and not tally.attempts:
        run_fovea_test(conductor, strength)
    for index, block in enumerate([block for block in tally.wanted if tally.left_in(block)]):
        if block == TRAINING_BLOCK:
            show_page(conductor, words.training, trials=tally.left_in(block))
        else:
            show_page(conductor, words.block, block=block, blocks=stage.study.saccade.blocks)
        if index:
            check_gaze(conductor, "drift")
        while tally.left_in(block):
            trial = SaccadeTrial.draw(stage, tally.attempts.total() + 1, block, strength)
            episode = conductor.record(trial)
            tally.add(episode)
            pace.report(episode, total_trials - tally.left, total_trials)


def farewell(conductor: Conductor) -> None:
    show_page(conductor, conductor.stage.study.instructions.saccade.end)


def _persons_strength(conductor: Conductor) -> scenes.PatchStrength:
    """The study's, or the one that this person's first calibration block gave."""
    session, as_set = conductor.session, scenes.study_strength(conductor.stage)
    if not session.info.study.saccade.strength_calibration.enabled:
        return as_set
    if not session.all(Strength):
        visits = sorted(read_sessions(session.folder.parent), key=lambda visit: visit.info.visit)
        earlier = [strength for visit in visits for strength in visit.all(Strength)]
        carried = earlier and Strength(**earlier[0].model_dump(exclude={"at"}))
        conductor.save(carried or calibrate_strength(conductor))
    own = session.all(Strength)[0]
    return scenes.PatchStrength(
        own.orientation_kappa, own.contrast_levels or as_set.contrast_levels
    )
