"""The operator's terminal during a visit: status out, requests and notes in."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from gazebias.cli.console import say
from gazebias.experiments.engine.desk import Desk, Request, Status

WORDS = {
    "p": Request.PAUSE,
    "c": Request.CALIBRATE,
    "g": Request.UNGATED,
    "go": Request.GO_ON,
    "q": Request.QUIT,
}
HELP = "Type here, then Enter: p pauses, go goes on, c calibrates, q stops; other text is a note."
LOGGED_EVERY_TRIALS = 20


@contextmanager
def operator_desk(listens: bool) -> Iterator[Desk]:
    """Ctrl-C stops at the next safe moment; a second one stops at once."""
    line = StatusLine()
    desk = Desk(line.tell, line.show, takes_notes=listens and sys.stdin.isatty())

    def stop(number: int, _frame: FrameType | None) -> None:
        desk.request = Request.QUIT
        signal.signal(number, signal.default_int_handler)

    earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    if desk.takes_notes:
        say(HELP)
        threading.Thread(target=_listen, args=(desk,), daemon=True).start()
    try:
        yield desk
    finally:
        line.end()
        for number, handler in earlier.items():
            signal.signal(number, handler)


def take_line(desk: Desk, line: str) -> None:
    if line.strip().lower() in WORDS:
        desk.request = WORDS[line.strip().lower()]
    elif line.strip():
        desk.notes.append(line.strip())
        desk.tell("Noted.")


def _listen(desk: Desk) -> None:
    # Its own file object: a thread blocked in sys.stdin would abort the interpreter's exit.
    with open(
        sys.stdin.fileno(), encoding=sys.stdin.encoding, errors="replace", closefd=False
    ) as lines:
        for line in lines:
            take_line(desk, line)


class StatusLine:
    """One line that is rewritten on a terminal, and printed now and then in a log."""

    def __init__(self) -> None:
        self._width = 0
        self._logged_trials = 0

    def tell(self, message: str) -> None:
        self.end()
        say(message)

    def end(self) -> None:
        if self._width:
            say("")
            self._width = 0

    def show(self, status: Status) -> None:
        if sys.stderr.isatty():
            text = describe(status)
            print(f"\r{text:{self._width}}", end="", file=sys.stderr, flush=True)
            self._width = len(text)
        elif status.done_trials >= self._logged_trials + LOGGED_EVERY_TRIALS:
            say(describe(status))
            self._logged_trials = status.done_trials


def describe(status: Status) -> str:
    parts = [f"Trial {status.done_trials}/{status.total_trials}"]
    if status.aborts:
        commonest = max(status.aborts, key=lambda reason: status.aborts[reason])
        parts.append(f"{sum(status.aborts.values())} aborted, most {commonest}")
    if status.drift_deg is not None:
        parts.append(f"drift {status.drift_deg:.2f} deg")
    if status.remaining_s is not None:
        parts.append(f"{status.remaining_s / 60:.0f} min left")
    return " | ".join(parts)
