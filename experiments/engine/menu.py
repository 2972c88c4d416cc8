"""The pause screen, on which the operator decides how a session goes on."""

from gazebias.experiments.engine.desk import Desk, Request
from gazebias.experiments.engine.runner import PAUSE_KEY
from gazebias.experiments.engine.stage import Stage
from gazebias.experiments.engine.steps import Inputs, Prepare, Show, Steps, Wait, looks_of
from gazebias.stimuli.scene import Phase, Scene

GO_ON_KEY = "return"
KEYS = {
    GO_ON_KEY: Request.GO_ON,
    "c": Request.CALIBRATE,
    "g": Request.UNGATED,
    "q": Request.QUIT,
    PAUSE_KEY: Request.QUIT,
}
LINES = {
    Request.GO_ON: "Enter: go on",
    Request.CALIBRATE: "C: calibrate",
    Request.UNGATED: "G: show this trial's outcomes without waiting for fixation",
    Request.QUIT: "Q or Escape: stop; the session can be resumed",
}
NOTE_KEY = "n"
NOTE_LINE = "N: type a note in the terminal"
POLL_MS = 100


def menu(
    stage: Stage, inputs: Inputs, desk: Desk, cause: str, offers: list[Request]
) -> Steps[Request]:
    """The operator may answer here or in the terminal."""
    lines = "\n".join([LINES[offer] for offer in offers] + [NOTE_LINE] * desk.takes_notes)
    scene = Scene(
        Phase.MENU,
        (
            stage.text(stage.study.instructions.paused, down=0.25),
            stage.text(f"{cause}\n\n{lines}", down=0.62, size=0.75, for_operator=True),
        ),
    )
    yield Prepare(looks_of(scene))
    shown_ms = yield Show(scene)
    keys_seen, notes_before_typing = 0, None
    while True:
        yield Wait(inputs.now_ms + POLL_MS, may_interrupt=False)
        for press in inputs.keys[keys_seen:]:
            # Keys come from any window, so the letters of a note arrive here too.
            if notes_before_typing is not None or press.time_ms < shown_ms:
                continue
            if press.name == NOTE_KEY and desk.takes_notes:
                notes_before_typing = len(desk.notes)
                desk.tell("Type the note here, then press Enter.")
            elif KEYS.get(press.name) in offers:
                desk.take_request()
                return KEYS[press.name]
        keys_seen = len(inputs.keys)
        request = desk.take_request()
        if request in offers:
            return request
        if notes_before_typing is not None and (request or len(desk.notes) > notes_before_typing):
            notes_before_typing, shown_ms = None, inputs.now_ms
