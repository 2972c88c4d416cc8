"""The pause screen, on which the operator decides how a session goes on."""

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.keystrokes import TYPING_GAP_MS
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.runner import PAUSE_KEY
from gazebias.experiments.engine.steps import Inputs, Prepare, Show, Steps, Wait, stimuli_of
from gazebias.stimuli.scene import Phase, Scene

GO_ON_KEY = "return"
KEYS = {
    GO_ON_KEY: Request.GO_ON,
    "c": Request.CALIBRATE,
    "g": Request.UNGATED,
    "r": Request.REPEAT_CHECK,
    "q": Request.QUIT,
    PAUSE_KEY: Request.QUIT,
}
LINES = {
    Request.GO_ON: "Enter: continue",
    Request.CALIBRATE: "C: calibrate",
    Request.UNGATED: "G: show this trial's outcomes without waiting for fixation",
    Request.REPEAT_CHECK: "R: repeat the gaze check",
    Request.QUIT: "Q or Escape: stop; the session can be resumed",
}
NOTE_KEY = "n"
NOTE_LINE = "N: type a note in the terminal"
POLL_MS = 100


def menu(context: Context, inputs: Inputs, console: OperatorConsole, cause: str) -> Steps[Request]:
    """The operator may answer here or in the terminal."""
    lines = "\n".join(
        [LINES[offer] for offer in console.offers] + [NOTE_LINE] * console.takes_notes
    )
    scene = Scene(
        Phase.MENU,
        (
            context.text(context.study.instructions.paused, down=0.25),
            context.text(f"{cause}\n\n{lines}", down=0.62, size=0.75, for_operator=True),
        ),
    )
    yield Prepare(stimuli_of(scene))
    return (yield from _await_answer(inputs, console, (yield Show(scene))))


def _await_answer(inputs: Inputs, console: OperatorConsole, from_ms: float) -> Steps[Request]:
    # With a terminal, only the next moment shows whether a key is the start of a word.
    delay_ms = TYPING_GAP_MS if console.takes_notes else 0
    keys_seen, lines_seen, is_in_note = 0, console.lines_typed, False
    while True:
        yield Wait(inputs.now_ms + POLL_MS, may_interrupt=False)
        if (request := console.take_request()) and request in console.offers:
            return request
        if console.lines_typed > lines_seen:
            # The Enter that ended the line is no answer.
            lines_seen, is_in_note, from_ms = console.lines_typed, False, inputs.now_ms
        for press in inputs.keys[keys_seen:]:
            if delay_ms and press.time_ms + delay_ms > inputs.now_ms:
                break
            keys_seen += 1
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
            elif KEYS.get(press.name) in console.offers:
                return KEYS[press.name]
