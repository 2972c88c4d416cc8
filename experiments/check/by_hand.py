"""The checks that need someone's fingers, ears and eyes: keys, sound and gamma."""

from gazebias.experiments.check.context import CheckContext, NoAnswer, Stripes, show, square
from gazebias.experiments.check.findings import Finding, Status, graded
from gazebias.experiments.engine.steps import Inputs, Play, Steps, wait_until
from gazebias.sessions.seeds import random_stream
from gazebias.stimuli.scene import Phase, Placed, Scene
from gazebias.stimuli.tones import Tone

TONE_GAP_MS = 700
GAMMA_RANGE = (1.0, 3.5)
GAMMA_STEP = 0.05
# A match by eye is good to about this much.
GAMMA_TOLERANCE = 0.2
GAMMA_START_OFF_BY = 0.7
STRIPES_SHARE = 0.4
# The tasks' own background is nearly the expected answer, so it is covered.
BACKDROP_LEVEL = 110


def greet(context: CheckContext) -> None:
    """Raises NoAnswer if nobody is there."""
    key = context.study.keys.go_on
    words = f"Rig check\n\nSit where the participant will sit, and press {key.upper()}."
    context.ask([key], context.text(f"{words}\n\nEscape skips a step."))


def check_keys(context: CheckContext) -> Finding:
    """The key that goes on has been seen already, in `greet`."""
    keys = context.study.keys
    for setting, key in (("left", keys.left), ("right", keys.right)):
        run = context.new_run()
        try:
            context.ask([key], context.text(f"Tap the {key.upper()} key, briefly."), run=run)
        except NoAnswer:
            others = ", ".join(sorted({press.name for press in run.inputs.keys} - {keys.go_on}))
            if not others:
                raise
            text = f"No key named {key} came, only {others}. Correct keys.{setting} in study.yaml."
            return Finding("keys", Status.FAIL, text)
    return Finding("keys", Status.PASS, f"{keys.left}, {keys.right} and {keys.go_on} all arrive.")


def check_sound(context: CheckContext) -> Finding:
    keys, run = context.study.keys, context.new_run()
    context.play(_tones(context, run.inputs), run)
    words = "Did you hear a high tone, then a low one?"
    answers = f"{keys.left.upper()}: no        {keys.right.upper()}: yes"
    if context.ask([keys.left, keys.right], context.text(f"{words}\n\n{answers}")) == keys.right:
        return Finding("sound", Status.PASS, "Both feedback tones were heard.")
    text = (
        "The tones were not heard. Check the volume and the system's default output, or set "
        "room.sound to false in rig.yaml."
    )
    return Finding("sound", Status.FAIL, text)


def _tones(context: CheckContext, inputs: Inputs) -> Steps[None]:
    saccade = context.study.saccade
    yield from show(Scene(Phase.PAGE, (context.text("Listen."),)))
    for pitch_hz in sorted((saccade.correct_tone_hz, saccade.wrong_tone_hz), reverse=True):
        yield from wait_until(inputs, inputs.now_ms + TONE_GAP_MS)
        yield Play(Tone(pitch_hz, saccade.tone_ms))
    yield from wait_until(inputs, inputs.now_ms + TONE_GAP_MS)


def check_gamma(context: CheckContext) -> Finding:
    """The grey that matches black and white stripes gives half of white's light."""
    keys, stated = context.study.keys, context.rig.screen.gamma
    # It starts off the mark, so that accepting it unseen cannot pass.
    starts = [stated + sign * GAMMA_START_OFF_BY for sign in (-1, 1)]
    starts = [start for start in starts if GAMMA_RANGE[0] <= start <= GAMMA_RANGE[1]]
    gamma = float(random_stream(context.study.seed, "gamma match").choice(starts))
    size_px, centre = (
        round(STRIPES_SHARE * context.screen.height_px),
        context.screen.place(0.5, 0.56),
    )
    words = context.text(
        "Lean back and blur your eyes.\nMake the inner square as bright as the stripes.\n\n"
        f"{keys.left.upper()}: darker        {keys.right.upper()}: lighter        "
        f"{keys.go_on.upper()}: they match",
        down=0.18,
    )
    backdrop = Placed(square(context.screen.width_px, BACKDROP_LEVEL), context.screen.centre)
    stripes = Placed(Stripes(size_px, size_px), centre)
    steps = {keys.left: -GAMMA_STEP, keys.right: GAMMA_STEP}
    while True:
        grey = Placed(square(size_px // 3, round(255 * 0.5 ** (1 / gamma))), centre)
        key = context.ask([*steps, keys.go_on], backdrop, words, stripes, grey)
        if key == keys.go_on:
            break
        gamma = min(max(gamma + steps[key], GAMMA_RANGE[0]), GAMMA_RANGE[1])
    return graded(
        "gamma",
        f"The match by eye gives about {gamma:.2f}, and rig.yaml says {stated:g}.",
        "Turn off the screen's dynamic contrast and night mode, measure its gamma with a "
        "photometer, and enter that as screen.gamma.",
        warns=round(abs(gamma - stated), 2) > GAMMA_TOLERANCE,
    )
