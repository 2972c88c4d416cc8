"""The two screens on which a session waits for the operator.

The *menu* shows the cause of a pause, and the answers on offer. The operator may answer with a key
in the task's window or with a word in the terminal. Keys arrive from both windows, so the menu
must not take the letters of a typed word or note for its own keys. The other screen holds a trial
back until the task's window has the focus. The `SessionController` plays both. While the console's
page is open, the operator reads and answers there, and the participant is only asked to wait.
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
    screen = _PausedScreen(context, console, "\n".join(lines))
    return (yield from _await_answer(inputs, console, screen))


def await_focus(
    context: Context, inputs: Inputs, console: OperatorConsole, display: Display
) -> Steps[None]:
    """Wait until the operator gives the task's window the focus.

    A desktop may show the frames of any other window a refresh later, which no time stamp reveals.
    This takes no answer from the keys and never grabs the focus, as the operator may be typing.
    """
    screen = _PausedScreen(context, console, NO_FOCUS)
    while not display.has_focus:
        yield from screen.update()
        yield Wait(inputs.now_ms + POLL_MS)


class _PausedScreen:
    """Asks the participant to wait. The operator's text is added while no page shows it to them."""

    def __init__(self, context: Context, console: OperatorConsole, for_operator: str) -> None:
        self._console = console
        please_wait = context.text(context.study.instructions.paused, down=0.25)
        operators_text = context.text(for_operator, down=0.62, size=0.75, for_operator=True)
        self._beside_page = Scene(Phase.MENU, (please_wait,))
        self._without_page = Scene(Phase.MENU, (please_wait, operators_text))
        self._shown: Scene | None = None

    def update(self) -> Steps[float | None]:
        """Show the scene that suits now, unless it is up already. Return any flip's time."""
        scene = self._beside_page if self._console.is_page_open() else self._without_page
        if scene is self._shown:
            return None
        self._shown = scene
        return (yield from prepare_and_show(scene))


def _await_answer(
    inputs: Inputs, console: OperatorConsole, screen: _PausedScreen
) -> Steps[Request]:
    """Show the screen, and wait for an answer from the terminal, the page or a key."""
    from_ms = yield from screen.update()
    assert from_ms is not None
    keys_judged = 0
    lines_seen = console.lines_typed
    is_in_note = False
    while True:
        yield Wait(inputs.now_ms + POLL_MS, may_interrupt=False)
        if (request := console.take_request()) and request in console.offers:
            return request
        yield from screen.update()
        # If the operator can type, only the next moment shows whether a key starts a word.
        delay_ms = TYPING_GAP_MS if console.may_be_typing else 0
        if console.lines_typed > lines_seen:
            # The Enter that ended the line is no answer.
            lines_seen = console.lines_typed
            is_in_note = False
            from_ms = inputs.now_ms
        for press in inputs.keys[keys_judged:]:
            if delay_ms and press.time_ms + delay_ms > inputs.now_ms:
                break
            keys_judged += 1
            if press.time_ms < from_ms or inputs.typing.is_in_page(press):
                continue
            if is_in_note:
                is_in_note = press.name not in (GO_ON_KEY, PAUSE_KEY)
            # However slowly "continue" is typed in the terminal, its c does not calibrate.
            elif console.may_be_typing and inputs.typing.is_typed(press):
                continue
            elif console.takes_notes and press.name == NOTE_KEY:
                is_in_note = True
                console.tell("Type the note here, then press Enter.")
            elif REQUEST_OF_KEY.get(press.name) in console.offers:
                return REQUEST_OF_KEY[press.name]
