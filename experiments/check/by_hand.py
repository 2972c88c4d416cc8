"""The checks of the rig that need someone's fingers, ears and eyes: keys, sound and gamma.

*Gamma* is the exponent by which a screen turns a grey level into light. The noise patches are drawn
for the gamma in rig.yaml, so a wrong one changes their contrast.
"""

from gazebias.experiments.check.context import CheckContext, NoAnswer, Stripes, square
from gazebias.experiments.check.findings import Finding, Grade, graded
from gazebias.experiments.engine.steps import Inputs, Play, Steps, prepare_and_show, wait_until
from gazebias.experiments.tasks import TASKS
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.scene import Phase, Placed, Scene
from gazebias.stimuli.tones import Tone

TONE_GAP_MS = 700
LEAST_GAMMA, MOST_GAMMA = 1.0, 3.5
GAMMA_STEP = 0.05
# A match by eye is good to about this much.
GAMMA_TOLERANCE = 0.2
GAMMA_START_OFF_BY = 0.7
# The size of the striped square, as a share of the screen's height.
STRIPES_SHARE = 0.4
# The tasks' own background is nearly the expected answer, so it is covered.
BACKDROP_LEVEL = 110


def greet(context: CheckContext) -> None:
    """Ask for the key that turns pages, and raise NoAnswer if nobody is there."""
    key = context.study.keys.go_on
    words = f"Rig check\n\nSit where the participant will sit, and press {key.upper()}."
    context.ask([key], context.text(f"{words}\n\nEscape skips a step."))


def check_keys(context: CheckContext) -> Finding:
    """Ask for a tap on each response key. The key that turns pages was seen in `greet`."""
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
            return Finding("keys", Grade.FAIL, text)
    return Finding("keys", Grade.PASS, f"{keys.left}, {keys.right} and {keys.go_on} all arrive.")


def check_sound(context: CheckContext) -> Finding:
    """Play the feedback tones, and ask whether they were heard."""
    keys, run = context.study.keys, context.new_run()
    context.play(_play_tones(context, run.inputs), run)
    words = "Did you hear a high tone, then a low one?"
    answers = f"{keys.left.upper()}: no        {keys.right.upper()}: yes"
    if context.ask([keys.left, keys.right], context.text(f"{words}\n\n{answers}")) == keys.right:
        return Finding("sound", Grade.PASS, "Both feedback tones were heard.")
    text = (
        "The tones were not heard. Check the volume and the system's default output, or set "
        "room.sound to false in rig.yaml."
    )
    return Finding("sound", Grade.FAIL, text)


def tones_of(study: Study) -> list[Tone]:
    """List the tones that the study's tasks play, the highest first."""
    tones = [tone for task in study.tasks for tone in TASKS[task].tones(study)]
    return sorted(tones, key=lambda tone: tone.pitch_hz, reverse=True)


def _play_tones(context: CheckContext, inputs: Inputs) -> Steps[None]:
    yield from prepare_and_show(Scene(Phase.PAGE, (context.text("Listen."),)))
    for tone in tones_of(context.study):
        yield from wait_until(inputs, inputs.now_ms + TONE_GAP_MS)
        yield Play(tone)
    yield from wait_until(inputs, inputs.now_ms + TONE_GAP_MS)


def check_gamma(context: CheckContext) -> Finding:
    """Estimate the screen's gamma from a grey that the operator matches to stripes.

    Black and white stripes give half of white's light on any screen. The level that matches them
    therefore has (level / 255) ** gamma = 0.5.
    """
    keys, stated = context.study.keys, context.rig.screen.gamma
    # It starts off the mark, so that accepting it unseen cannot pass.
    starts = [stated - GAMMA_START_OFF_BY, stated + GAMMA_START_OFF_BY]
    starts = [start for start in starts if LEAST_GAMMA <= start <= MOST_GAMMA]
    gamma = float(random_stream(context.study.seed, "gamma match").choice(starts))
    size_px = round(STRIPES_SHARE * context.screen.height_px)
    centre = context.screen.place(0.5, 0.56)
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
        gamma = min(max(gamma + steps[key], LEAST_GAMMA), MOST_GAMMA)
    return graded(
        "gamma",
        f"The match by eye gives about {gamma:.2f}, and rig.yaml says {stated:g}.",
        "Turn off the screen's dynamic contrast and night mode, measure its gamma with a "
        "photometer, and enter that as screen.gamma.",
        warns=round(abs(gamma - stated), 2) > GAMMA_TOLERANCE,
    )
