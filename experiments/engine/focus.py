"""Hold a trial back until the task's window has the focus.

A desktop may show the frames of any other window a refresh later, which no time stamp reveals.
"""

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.steps import Inputs, Prepare, Show, Steps, Wait, stimuli_of
from gazebias.hardware.display import Display
from gazebias.stimuli.scene import Phase, Scene

NO_FOCUS = "The next trial waits until the task's window has the focus. Click that window."
POLL_MS = 100


def await_focus(context: Context, inputs: Inputs, display: Display) -> Steps[None]:
    """It takes no answer from the keys and never grabs the focus, as the operator may be typing."""
    scene = Scene(
        Phase.MENU,
        (
            context.text(context.study.instructions.paused, down=0.25),
            context.text(NO_FOCUS, down=0.62, size=0.75, for_operator=True),
        ),
    )
    yield Prepare(stimuli_of(scene))
    yield Show(scene)
    while not display.has_focus:
        yield Wait(inputs.now_ms + POLL_MS)
