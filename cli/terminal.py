"""The operator's terminal during a visit: status out, requests and notes in."""

import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from gazebias.cli.windows_console import guarded_console, is_terminal
from gazebias.experiments.engine.operator_console import OperatorConsole, Request, Status

WORDS = {
    **dict.fromkeys(("pause", "p", "wait"), Request.PAUSE),
    **dict.fromkeys(("continue", "go", "go on", "resume"), Request.GO_ON),
    **dict.fromkeys(("calibrate", "c", "recalibrate"), Request.CALIBRATE),
    **dict.fromkeys(("skip", "g"), Request.UNGATED),
    **dict.fromkeys(("repeat", "r", "again"), Request.REPEAT_CHECK),
    **dict.fromkeys(("stop", "q", "quit", "exit"), Request.QUIT),
}
HELP = (
    "Type here, then Enter: pause, continue, calibrate or stop. Other text is saved as a note.\n"
    "A response that comes while you type pauses the session. Click the task's window afterwards."
)
HEARD = {
    Request.PAUSE: "Pausing",
    Request.CALIBRATE: "Calibrating",
    Request.QUIT: "Stopping",
}
STOPPING = "Stopping at the next safe moment. Ctrl-C again would cut the saving short."
# A closed terminal sends SIGHUP, and Ctrl-Break on Windows SIGBREAK.
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
# What Escape and the participant's arrow keys leave in a terminal that has the focus.
ESCAPE_CODES = re.compile(r"\x1b(?:[\[O][A-D])?")
LOGGED_EVERY_TRIALS = 20


@contextmanager
def operator_console(listens: bool) -> Iterator[OperatorConsole]:
    """Ctrl-C stops at the next safe moment; a second one stops at once."""
    line = StatusLine()
    console = OperatorConsole(line.tell, line.show, takes_notes=listens and is_terminal(sys.stdin))

    def stop(number: int, _frame: FrameType | None) -> None:
        console.request = Request.QUIT
        # The other signals may come twice without anyone insisting.
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)
            line.tell(STOPPING)

    numbers = [getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)]
    # Under nohup, a closed terminal is meant to change nothing.
    heeded = [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, stop) for number in heeded}
    if console.takes_notes:
        line.tell(HELP)
        threading.Thread(target=_listen, args=(console,), daemon=True).start()
    try:
        with guarded_console(stop=lambda: setattr(console, "request", Request.QUIT)):
            yield console
    finally:
        line.end()
        for number, handler in earlier.items():
            signal.signal(number, handler)


def take_line(console: OperatorConsole, line: str) -> None:
    """Act on a line of the operator's, and say what came of it."""
    text = ESCAPE_CODES.sub("", line).strip()
    if not text:
        return
    console.lines_typed += 1
    word, is_paused = " ".join(text.lower().rstrip(".!").split()), bool(console.offers)
    if word in ("help", "?"):
        console.tell(HELP)
    elif (request := WORDS.get(word)) is None:
        console.notes.append(text)
        state = "is still paused: continue goes on" if is_paused else "runs on: pause halts it"
        console.tell(f"Saved as a note. The session {state}.")
    elif not console.ask_for(request):
        state = "is paused" if is_paused else "is not paused"
        console.tell(f"{text} does nothing at the moment. The session {state}.")
    elif not is_paused:
        console.tell(f"{HEARD[console.request or request]} at the next safe moment.")


def _listen(console: OperatorConsole) -> None:
    # Its own file object: a thread blocked in sys.stdin would abort the interpreter's exit.
    descriptor, encoding = sys.stdin.fileno(), sys.stdin.encoding
    with (
        suppress(OSError),
        open(descriptor, encoding=encoding, errors="replace", closefd=False) as lines,
    ):
        for line in lines:
            take_line(console, line)


def _write(text: str) -> None:
    """No session ends because its terminal has gone, or a signal came in the middle of a line."""
    with suppress(OSError, RuntimeError):
        print(text, end="", file=sys.stderr, flush=True)


class StatusLine:
    """One line that is rewritten on a terminal, and printed now and then in a log."""

    def __init__(self) -> None:
        self._width = 0
        self._logged_trials = 0

    def tell(self, message: str) -> None:
        self.end()
        _write(f"{message}\n")

    def end(self) -> None:
        if self._width:
            _write("\n")
            self._width = 0

    def show(self, status: Status) -> None:
        if is_terminal(sys.stderr):
            text = describe(status)
            _write(f"\r{text:{self._width}}")
            self._width = len(text)
        elif status.done_trials >= self._logged_trials + LOGGED_EVERY_TRIALS:
            self.tell(describe(status))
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
