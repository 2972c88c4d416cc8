"""The course of a saccade session: instructions, a first visit's tests and training, and blocks.

trial.py plays each trial. Before them may come the strength calibration (strength.py), which fits
the patches to the person, and the test that they can see a fixated patch (fovea_test.py). A session
goes on from wherever its journal says that it stands, so the same code starts one and resumes one.
"""

from collections import Counter

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.pace import Pace
from gazebias.experiments.engine.pages import Lesson, instruct, show_page
from gazebias.experiments.engine.wording import page_scene
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.fovea_test import run_fovea_test
from gazebias.experiments.saccade.scenes import PatchStrength
from gazebias.experiments.saccade.strength import calibrate_strength
from gazebias.experiments.saccade.trial import SaccadeTrial
from gazebias.sessions.saccade.briefing import announcement, opening_pages
from gazebias.sessions.saccade.records import Strength
from gazebias.sessions.session import Session, read_sessions
from gazebias.sessions.settings.pages import fill
from gazebias.sessions.storage.records import Episode
from gazebias.stimuli.scene import Phase, Scene

TRAINING_BLOCK = 0


class BlockProgress:
    """How many trials each block of a session has had, and how many it still needs."""

    def __init__(self, session: Session) -> None:
        saccade = session.info.study.saccade
        self._max_replacements = saccade.max_replacements_per_block
        training_trials = saccade.training_trials if session.info.visit == 1 else 0
        # By block: the completed trials that end it, and the trials played, aborted ones included.
        self.wanted = {TRAINING_BLOCK: training_trials}
        self.wanted |= dict.fromkeys(range(1, saccade.blocks + 1), saccade.trials_per_block)
        self.attempts: Counter[int] = Counter()
        self._aborts: Counter[int] = Counter()
        for episode in session.episodes("saccade"):
            self.add(episode)

    def add(self, episode: Episode) -> None:
        """Count a trial, unless a pause interrupted it."""
        if episode.result is not None:
            self.attempts[episode.plan["block"]] += 1
            self._aborts[episode.plan["block"]] += episode.result["aborted"]

    def left_in(self, block: int) -> int:
        """Return the trials that a block still needs. Each abort adds one, up to the limit."""
        replacements = min(self._aborts[block], self._max_replacements)
        return self.wanted[block] + replacements - self.attempts[block]

    @property
    def left(self) -> int:
        """The trials that the whole session still needs."""
        return sum(map(self.left_in, self.wanted))


def has_trials_left(session: Session) -> bool:
    return BlockProgress(session).left > 0


def run_trials(controller: SessionController) -> None:
    """Instruct the participant, check their gaze and vision, and play the remaining blocks."""
    context = controller.context
    progress, pace = BlockProgress(controller.session), Pace(controller)
    total_trials = sum(progress.wanted.values())
    instruct(controller, _lesson(context))
    check_gaze(controller, "before")
    fixed_strength = _fixed_strength(controller)
    if _has_fovea_test(context) and not progress.attempts:
        run_fovea_test(controller, fixed_strength or _weakest_strength(context))
    blocks_to_come = [block for block in progress.wanted if progress.left_in(block)]
    for block in blocks_to_come:
        in_block = context.under(_condition_of(block, context))
        page = _page_before(context, block, progress.left_in(block))
        show_page(controller, page, announces=in_block.condition)
        if block != blocks_to_come[0]:
            check_gaze(controller, "drift")
        strength = fixed_strength or scenes.study_strength(in_block)
        while progress.left_in(block):
            trial = SaccadeTrial.draw(in_block, progress.attempts.total() + 1, block, strength)
            episode = controller.record(trial)
            progress.add(episode)
            pace.report(episode, total_trials - progress.left, total_trials)


def farewell(controller: SessionController) -> None:
    show_page(controller, controller.context.study.instructions.saccade.end)


def every_page(context: Context) -> list[Scene]:
    """Return each scene with words that this session can show, so that they can be checked."""
    saccade, words = context.study.saccade, context.study.instructions.saccade
    first_block = TRAINING_BLOCK if saccade.training_trials else 1
    texts = [
        _page_before(context, block, saccade.training_trials)
        for block in range(first_block, saccade.blocks + 1)
    ]
    texts.append(words.end)
    if saccade.strength_calibration.enabled:
        texts.append(words.strength)
    if _has_fovea_test(context):
        texts.append(words.fovea_test)
    messages = list(words.hints.model_dump().values())
    if not context.has_sound:
        messages += [words.correct, words.wrong]
    return [
        *_lesson(context).every_scene(context),
        *(page_scene(context, text) for text in texts),
        *(scenes.message_scene(context, Phase.HINT, message) for message in messages),
    ]


def _lesson(context: Context) -> Lesson:
    """Return the instructions, whose real example is a patch of the first block."""
    words = context.study.instructions.saccade
    pictures = scenes.pictures(context.under(_condition_of(1, context)))
    return Lesson(opening_pages(words, context.has_sound), words.questions, pictures)


def _page_before(context: Context, block: int, trials_left: int) -> str:
    words = context.study.instructions.saccade
    if block == TRAINING_BLOCK:
        heading = fill(words.training, trials=trials_left)
    else:
        heading = fill(words.block, block=block, blocks=context.study.saccade.blocks)
    paragraphs = [heading, announcement(context.info.study, _condition_of(block, context))]
    return "\n\n".join(filter(None, paragraphs))


def _condition_of(block: int, context: Context) -> str | None:
    """Return a block's condition. Training is in the condition of the first block."""
    return context.info.conditions[max(block, 1) - 1] if context.info.conditions else None


def _has_fovea_test(context: Context) -> bool:
    return context.study.saccade.fovea_test.trials > 0 and context.info.visit == 1


def _weakest_strength(context: Context) -> PatchStrength:
    """Return the strength of the faintest patches among this visit's conditions."""
    conditions = context.info.conditions or (None,)
    strengths = [scenes.study_strength(context.under(condition)) for condition in conditions]
    return min(strengths, key=lambda patch: patch.orientation_kappa * patch.contrast_levels)


def _fixed_strength(controller: SessionController) -> PatchStrength | None:
    """Return the strength that holds in every block, if any: a dry run's, or the person's own."""
    context = controller.context
    persons_strength = _persons_strength(controller)
    if context.info.tracker == "mouse" and context.study.mouse.clear_patches:
        controller.ask(scenes.dry_run_scene(context), [context.study.keys.go_on])
        return scenes.clear_strength(context)
    return persons_strength


def _persons_strength(controller: SessionController) -> PatchStrength | None:
    """Return the strength from this person's first calibration, which is run now if need be.

    A study without a strength calibration has none.
    """
    session = controller.session
    if not session.info.study.saccade.strength_calibration.enabled:
        return None
    if not session.all(Strength):
        visits = sorted(read_sessions(session.folder.parent), key=lambda visit: visit.info.visit)
        earlier = [strength for visit in visits for strength in visit.all(Strength)]
        if earlier:
            controller.save(Strength(**earlier[0].model_dump(exclude={"at"})))
        else:
            controller.save(calibrate_strength(controller))
    calibrated = session.all(Strength)[0]
    as_set = scenes.study_strength(controller.context)
    contrast_levels = calibrated.contrast_levels or as_set.contrast_levels
    return PatchStrength(calibrated.orientation_kappa, contrast_levels)
