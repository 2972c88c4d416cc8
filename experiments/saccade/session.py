"""The course of a saccade session: instructions, a first visit's tests and training, and blocks.

trial.py plays each trial. Before them may come the strength calibration (strength.py), which fits
the patches to the person, and the test that they can see a fixated patch (fovea_test.py). A session
goes on from wherever its journal says that it stands, so the same code starts one and resumes one.
"""

from collections import Counter, defaultdict
from itertools import cycle, islice

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.pace import Pace
from gazebias.experiments.engine.pages import Lesson, instruct, show_page
from gazebias.experiments.engine.rating import rating_scenes
from gazebias.experiments.engine.wording import page_scene
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.fovea_test import run_fovea_test
from gazebias.experiments.saccade.scenes import PatchStrength
from gazebias.experiments.saccade.strength import calibrate_strength
from gazebias.experiments.saccade.trial import SaccadeTrial
from gazebias.sessions.saccade.briefing import announcement, opening_pages, opening_questions
from gazebias.sessions.saccade.records import Strength
from gazebias.sessions.seeds import random_stream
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
        self._completed_conditions: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._seed, self._mixed_conditions = session.info.seed, saccade.mixed_conditions
        for episode in session.episodes("saccade"):
            self.add(episode)

    def add(self, episode: Episode) -> None:
        """Count a trial, unless a pause interrupted it."""
        if episode.result is None:
            return
        block = episode.plan["block"]
        self.attempts[block] += 1
        if episode.result["aborted"]:
            self._aborts[block] += 1
        elif self._mixed_conditions:
            self._completed_conditions[block][episode.plan["condition"]] += 1

    @property
    def next_trial(self) -> int:
        """The number of the trial that is to be played, from 1."""
        return self.attempts.total() + 1

    def next_mixed_condition(self, block: int) -> str | None:
        """Draw the next trial's condition, or return None unless conditions change by trial.

        A block owes each condition an equal share of its completed trials, with any remainder
        dealt at random. The next is drawn from the trials that are still owed. So an aborted trial
        is made up for in its own condition, at a moment that cannot be foreseen.
        """
        if not self._mixed_conditions:
            return None
        dealing = random_stream(self._seed, "saccade conditions", block)
        order = dealing.permutation(self._mixed_conditions).tolist()
        owed = Counter(islice(cycle(order), self.wanted[block])) - self._completed_conditions[block]
        drawing = random_stream(self._seed, "saccade condition", self.next_trial)
        return str(drawing.choice(list(owed.elements())))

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
        while progress.left_in(block):
            in_trial = context.under(progress.next_mixed_condition(block) or in_block.condition)
            strength = fixed_strength or scenes.study_strength(in_trial)
            trial = SaccadeTrial.draw(in_trial, progress.next_trial, block, strength)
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
    in_trials: list[Scene] = []
    for in_condition in _in_each_condition(context):
        in_trials += filter(None, (scenes.prior_scene(in_condition, prior) for prior in (-1, 1)))
        in_trials += rating_scenes(in_condition)[:1]
    return [
        *_lesson(context).every_scene(context),
        *in_trials,
        *(page_scene(context, text) for text in texts),
        *(scenes.message_scene(context, Phase.HINT, message) for message in messages),
    ]


def _lesson(context: Context) -> Lesson:
    """Return the instructions, whose real example is a patch of the first condition."""
    words, in_conditions = context.study.instructions.saccade, _in_each_condition(context)
    played = [in_condition.study.saccade for in_condition in in_conditions]
    return Lesson(
        opening_pages(words, played, context.has_sound),
        opening_questions(words, played),
        scenes.pictures(in_conditions[0]),
    )


def _in_each_condition(context: Context) -> list[Context]:
    """Return the context in each condition of this visit, beginning with the first block's."""
    conditions = context.info.conditions or context.info.study.saccade.mixed_conditions
    return [context.under(condition) for condition in dict.fromkeys(conditions)] or [context]


def _page_before(context: Context, block: int, trials_left: int) -> str:
    words = context.study.instructions.saccade
    if block == TRAINING_BLOCK:
        heading = fill(words.training, trials=trials_left)
    else:
        heading = fill(words.block, block=block, blocks=context.study.saccade.blocks)
    paragraphs = [heading, announcement(context.info.study, _condition_of(block, context))]
    return "\n\n".join(filter(None, paragraphs))


def _condition_of(block: int, context: Context) -> str | None:
    """Return a block's condition, if it has just one. Training is in that of the first block."""
    return context.info.conditions[max(block, 1) - 1] if context.info.conditions else None


def _has_fovea_test(context: Context) -> bool:
    return context.study.saccade.fovea_test.trials > 0 and context.info.visit == 1


def _weakest_strength(context: Context) -> PatchStrength:
    """Return the strength of the faintest patches among this visit's conditions."""
    strengths = map(scenes.study_strength, _in_each_condition(context))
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
