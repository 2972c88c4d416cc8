"""The two screens on which a session waits for the operator.

The *menu* shows the cause of a pause, and the answers on offer. The operator may answer with a key
in the task's window or with a word in the terminal. Keys arrive from both windows, so the menu
must not take the letters of a typed word or note for its own keys. The other screen holds a trial
back until the task's window has the focus. The `SessionController` plays both.
"""

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.keystrokes import TYPING_GAP_MS
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.runner import PAUSE_KEY
from gazebias.experiments.engine.steps import Inputs, Steps, Wait, prepare_and_show
from gazebias.hardware.display import Display
from gazebias.stimuli.scene import Phase, Scene

GO_ON_KEY = "return"
REQUEST_OF_KEY = {
    GO_ON_KEY: Request.GO_ON,
    "c": Request.CALIBRATE,
    "g": Request.UNGATED,
    "r": Request.REPEAT_CHECK,
    "q": Request.QUIT,
    PAUSE_KEY: Request.QUIT,
}
MENU_LINES = {
    Request.GO_ON: "Enter: continue",
    Request.CALIBRATE: "C: calibrate",
    Request.UNGATED: "G: show this trial's outcomes without waiting for fixation",
    Request.REPEAT_CHECK: "R: repeat the gaze check",
    Request.QUIT: "Q or Escape: stop; the session can be resumed",
}
NOTE_KEY = "n"
NOTE_LINE = "N: type a note in the terminal"
NO_FOCUS = "The next trial waits until the task's window has the focus. Click that window."
POLL_MS = 100


def menu(context: Context, inputs: Inputs, console: OperatorConsole, cause: str) -> Steps[Request]:
    """Show the cause of a pause with `console.offers`, and return the one that is chosen."""
    lines = [cause, "", *(MENU_LINES[offer] for offer in console.offers)]
    if console.takes_notes:
        lines.append(NOTE_LINE)
    shown_ms = yield from prepare_and_show(_paused_scene(context, "\n".join(lines)))
    return (yield from _await_answer(inputs, console, shown_ms))


def await_focus(context: Context, inputs: Inputs, display: Display) -> Steps[None]:
    """Wait until the operator gives the task's window the focus.

    A desktop may show the frames of any other window a refresh later, which no time stamp reveals.
    This takes no answer from the keys and never grabs the focus, as the operator may be typing.
    """
    yield from prepare_and_show(_paused_scene(context, NO_FOCUS))
    while not display.has_focus:
        yield Wait(inputs.now_ms + POLL_MS)


def _paused_scene(context: Context, for_operator: str) -> Scene:
    return Scene(
        Phase.MENU,
        (
            context.text(context.study.instructions.paused, down=0.25),
            context.text(for_operator, down=0.62, size=0.75, for_operator=True),
        ),
    )


def _await_answer(inputs: Inputs, console: OperatorConsole, from_ms: float) -> Steps[Request]:
    """Wait for an answer from the terminal, or for a key that is pressed after `from_ms`."""
    # With a terminal, only the next moment shows whether a key is the start of a word.
    delay_ms = TYPING_GAP_MS if console.takes_notes else 0
    keys_judged = 0
    lines_seen = console.lines_typed
    is_in_note = False
    while True:
        yield Wait(inputs.now_ms + POLL_MS, may_interrupt=False)
        if (request := console.take_request()) and request in console.offers:
            return request
        if console.lines_typed > lines_seen:
            # The Enter that ended the line is no answer.
            lines_seen = console.lines_typed
            is_in_note = False
            from_ms = inputs.now_ms
        for press in inputs.keys[keys_judged:]:
            if delay_ms and press.time_ms + delay_ms > inputs.now_ms:
                break
            keys_judged += 1
            if press.time_ms < from_ms:
                continue
            if is_in_note:
                is_in_note = press.name not in (GO_ON_KEY, PAUSE_KEY)
            # However slowly "continue" is typed in the terminal, its c does not calibrate.
            elif console.takes_notes and inputs.typing.is_typed(press):
                continue
            elif console.takes_notes and press.name == NOTE_KEY:
                is_in_note = True
                console.tell("Type the note here, then press Enter.")
            elif REQUEST_OF_KEY.get(press.name) in console.offers:
                return REQUEST_OF_KEY[press.name]
