"""How every trial of the saccade task begins and ends, whatever it shows in between.

The participant fixates a cross, views one or more noise patches, and answers whether the trial's
*category* was clockwise (+1) or anticlockwise (-1). A tone or a word says if that was right. If the
eye breaks the rules, the trial is *aborted*, and a *hint* says why. The viewing itself is in
trial.py for the main trials, and in single_patch.py for the two tests that come before them.
A main trial may also begin with a *prior cue*, and have a confidence rating before its feedback.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.gaze_steps import LINK_PATIENCE_MS, await_fixation
from gazebias.experiments.engine.rating import await_rating
from gazebias.experiments.engine.steps import (
    Inputs,
    Play,
    Prepare,
    Respond,
    Show,
    Steps,
    Wait,
    await_key,
    refuse_if_typed,
    show_at,
    stimuli_of,
)
from gazebias.experiments.saccade import scenes
from gazebias.experiments.saccade.eye_steps import Aborted, Reason
from gazebias.sessions.settings.intervals import TrialIntervals, length_ms
from gazebias.stimuli.scene import BLANK, Phase, Scene, Stimulus
from gazebias.stimuli.tones import Tone

WORD_FEEDBACK_MS = 400

# Steps that show the patches, and return the time at which the question is due. They write what
# happens into the result that they are given, so that an aborted trial keeps what it had reached.
Viewing = Callable[[dict[str, Any]], Steps[float]]


class Additions(NamedTuple):
    """What a main trial may have that the paper's trials, and the two tests, do not."""

    prior_scene: Scene | None = None
    prior: int | None = None  # the category that this scene names, if it names one
    scale: Sequence[Scene] = ()  # of the confidence rating
    trial: int = 0  # its number, which decides where the scale's mark starts


NO_ADDITIONS = Additions()


def framed_trial(
    context: Context,
    inputs: Inputs,
    patches: Iterable[Stimulus],
    category: int,
    viewing: Viewing,
    intervals_ms: TrialIntervals,
    *,
    additions: Additions = NO_ADDITIONS,
) -> Steps[dict[str, Any]]:
    """Play the fixation, the viewing, the answer and its feedback, and return the result."""
    saccade, keys = context.study.saccade, context.study.keys
    words = context.study.instructions.saccade
    cross, question = scenes.fixation_scene(context), scenes.answer_scene(context)
    hints = {
        reason: scenes.message_scene(context, Phase.HINT, getattr(words.hints, reason))
        for reason in Reason
    }
    said_wrong = scenes.message_scene(context, Phase.FEEDBACK, words.wrong)
    said_correct = scenes.message_scene(context, Phase.FEEDBACK, words.correct)
    shown = [cross, question, *hints.values(), said_wrong, said_correct, *additions.scale]
    if additions.prior_scene:
        shown.append(additions.prior_scene)
    yield Prepare([*patches, *stimuli_of(*shown)])

    blank_ms = yield Show(BLANK)
    due_ms = blank_ms + length_ms(saccade, "between_trials_ms", intervals_ms)
    if additions.prior_scene:
        facts = {"prior": additions.prior}
        prior_ms = yield from show_at(inputs, additions.prior_scene, due_ms, facts=facts)
        due_ms = prior_ms + length_ms(saccade, "prior_ms", intervals_ms)
    cross_ms = yield from show_at(inputs, cross, due_ms)
    window = scenes.window_at(context, context.screen.centre)
    hold_ms = length_ms(saccade, "fixation_hold_ms", intervals_ms)
    yield from await_fixation(inputs, window, cross_ms, hold_ms, saccade.fixation_timeout_ms)
    result: dict[str, Any] = {}
    try:
        question_due_ms = yield from viewing(result)
        asked_ms = yield Show(question, question_due_ms)
        until_ms = asked_ms + saccade.answer_deadline_ms
        press = yield from await_key(inputs, (keys.left, keys.right), asked_ms, until_ms)
        if press is None:
            raise Aborted(Reason.NO_ANSWER)
        refuse_if_typed(press, inputs)
    except Aborted as abort:
        hint_ms = yield Show(hints[abort.reason], facts={"abort_reason": abort.reason.value})
        yield from _await_hint_end(inputs, hint_ms + saccade.hint_ms - inputs.lead_ms)
        yield Show(BLANK, hint_ms + saccade.hint_ms)
        return result | {"aborted": 1, "abort_reason": abort.reason.value}

    choice = 1 if press.name == keys.right else -1
    is_correct = choice == category
    yield Respond(press, {"choice": choice, "correct": int(is_correct)})
    result |= {"aborted": 0, "choice": choice, "rt_ms": round(press.time_ms - asked_ms, 1)}
    if additions.scale:
        # Feedback must wait for this, or it would give the rating away.
        scale, trial = additions.scale, additions.trial
        result["confidence"] = yield from await_rating(context, inputs, scale, trial)
    if context.has_sound:
        yield Show(BLANK)
        pitch_hz = saccade.correct_tone_hz if is_correct else saccade.wrong_tone_hz
        yield Play(Tone(pitch_hz, saccade.tone_ms))
    else:
        verdict_ms = yield Show(said_correct if is_correct else said_wrong)
        yield from show_at(inputs, BLANK, verdict_ms + WORD_FEEDBACK_MS, may_interrupt=False)
    return result


def _await_hint_end(inputs: Inputs, end_ms: float) -> Steps[None]:
    """Wait out a hint, so that the abort is stored before any pause.

    If no samples come, a pause may interrupt: an abort that a failed link caused is nobody's
    mistake, and must not be counted.
    """
    while inputs.now_ms < end_ms:
        is_silent = not len(inputs.samples_from(inputs.now_ms - LINK_PATIENCE_MS))
        yield Wait(end_ms, may_interrupt=is_silent)
