"""How every trial of the saccade task begins and ends, whatever it shows in between."""

from collections.abc import Callable, Iterable
from typing import Any

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.gaze_steps import LINK_PATIENCE_MS, Aborted, Reason, await_fixation
from gazebias.experiments.engine.steps import (
    Inputs,
    Play,
    Prepare,
    Show,
    Steps,
    Wait,
    await_key,
    refuse_if_typed,
    show_at,
    stimuli_of,
)
from gazebias.experiments.saccade import scenes
from gazebias.stimuli.scene import BLANK, Phase, Stimulus
from gazebias.stimuli.tones import Tone

WORD_FEEDBACK_MS = 400

# Shows the patches, notes what happens in the result, and returns when the question is due.
Viewing = Callable[[dict[str, Any]], Steps[float]]


def framed_trial(
    context: Context, inputs: Inputs, patches: Iterable[Stimulus], category: int, viewing: Viewing
) -> Steps[dict[str, Any]]:
    """Fixation, the viewing, the answer and its feedback; or a hint, if the trial is aborted."""
    saccade, keys, words = (
        context.study.saccade,
        context.study.keys,
        context.study.instructions.saccade,
    )
    cross, question = scenes.fixation_scene(context), scenes.answer_scene(context)
    hints = {r: scenes.message_scene(context, Phase.HINT, getattr(words.hints, r)) for r in Reason}
    verdicts = [
        scenes.message_scene(context, Phase.FEEDBACK, w) for w in (words.wrong, words.correct)
    ]
    yield Prepare([*patches, *stimuli_of(cross, question, *hints.values(), *verdicts)])

    blank_ms = yield Show(BLANK)
    cross_ms = yield from show_at(inputs, cross, blank_ms + saccade.between_trials_ms)
    window = scenes.window_at(context, context.screen.centre)
    yield from await_fixation(
        inputs, window, cross_ms, saccade.fixation_hold_ms, saccade.fixation_timeout_ms
    )
    result: dict[str, Any] = {}
    try:
        asked_ms = yield Show(question, (yield from viewing(result)))
        until_ms = asked_ms + saccade.answer_deadline_ms
        press = yield from await_key(inputs, (keys.left, keys.right), asked_ms, until_ms)
        if press is None:
            raise Aborted(Reason.NO_ANSWER)
        refuse_if_typed(press, inputs)
    except Aborted as abort:
        hint_ms = yield Show(hints[abort.reason])
        yield from _await_hint_end(inputs, hint_ms + saccade.hint_ms - inputs.lead_ms)
        yield Show(BLANK, hint_ms + saccade.hint_ms)
        return result | {"aborted": 1, "abort_reason": abort.reason.value}

    choice = 1 if press.name == keys.right else -1
    if context.has_sound:
        yield Show(BLANK)
        pitch_hz = saccade.correct_tone_hz if choice == category else saccade.wrong_tone_hz
        yield Play(Tone(pitch_hz, saccade.tone_ms))
    else:
        verdict_ms = yield Show(verdicts[choice == category])
        yield from show_at(inputs, BLANK, verdict_ms + WORD_FEEDBACK_MS, may_interrupt=False)
    return result | {"aborted": 0, "choice": choice, "rt_ms": round(press.time_ms - asked_ms, 1)}


def _await_hint_end(inputs: Inputs, end_ms: float) -> Steps[None]:
    """A pause waits for the hint, unless no samples come: a failed link is nobody's mistake."""
    while inputs.now_ms < end_ms:
        is_silent = not len(inputs.samples_from(inputs.now_ms - LINK_PATIENCE_MS))
        yield Wait(end_ms, may_interrupt=is_silent)
