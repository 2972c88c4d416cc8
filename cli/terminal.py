"""The operator's terminal during `gazebias run`: status goes out, requests and notes come in.

This connects an `OperatorConsole`, which is all that a session knows of its operator, to the
terminal. A thread reads typed lines, and signal handlers turn Ctrl-C or a closed terminal into a
request to stop. Neither acts by itself: the session takes up each request at its next safe moment.
"""

import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from gazebias.cli.windows_console import guarded_console, is_terminal
from gazebias.experiments.engine.operator_console import OperatorConsole, Request, Status

# What the operator may type. Any other line is a note.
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
# How a request is acknowledged while the session is running.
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
    """Connect a console to this terminal for the length of a `with` block.

    With `listens`, typed lines are read too. Ctrl-C stops the session at the next safe moment, and
    a second one stops it at once.
    """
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
    earlier_handlers = {
        number: signal.signal(number, stop)
        for number in numbers
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN
    }
    if console.takes_notes:
        line.tell(HELP)
        threading.Thread(target=_listen, args=(console,), daemon=True).start()
    try:
        with guarded_console(stop=lambda: console.ask_for(Request.QUIT)):
            yield console
    finally:
        line.end()
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)


def take_line(console: OperatorConsole, line: str) -> None:
    """Act on a line of the operator's, and say what came of it."""
    text = ESCAPE_CODES.sub("", line).strip()
    if not text:
        return
    console.lines_typed += 1
    word = " ".join(text.lower().rstrip(".!").split())
    is_paused = bool(console.offers)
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
    """Pass on each line that is typed, for as long as the terminal is open."""
    # Its own file object: a thread blocked in sys.stdin would abort the interpreter's exit.
    descriptor, encoding = sys.stdin.fileno(), sys.stdin.encoding
    with (
        suppress(OSError),
        open(descriptor, encoding=encoding, errors="replace", closefd=False) as lines,
    ):
        for line in lines:
            take_line(console, line)


def _write(text: str) -> None:
    """Write to the terminal, if that can be done.

    No session may end because its terminal has gone, or a signal came in the middle of a line.
    """
    with suppress(OSError, RuntimeError):
        print(text, end="", file=sys.stderr, flush=True)


class StatusLine:
    """One line that is rewritten on a terminal, and printed now and then in a log."""

    def __init__(self) -> None:
        # The length of the status on the cursor's line, or 0 if that line is empty.
        self._width = 0
        self._logged_trials = 0

    def tell(self, message: str) -> None:
        """Print a message on a line of its own, below the status."""
        self.end()
        _write(f"{message}\n")

    def end(self) -> None:
        """Finish the status line, so that what is printed next does not overwrite it."""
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
    """Put the status in one line, such as `Trial 12/80 | drift 0.31 deg | 9 min left`."""
    parts = [f"Trial {status.done_trials}/{status.total_trials}"]
    if status.aborts:
        commonest = max(status.aborts, key=lambda reason: status.aborts[reason])
        parts.append(f"{sum(status.aborts.values())} aborted, most {commonest}")
    if status.drift_deg is not None:
        parts.append(f"drift {status.drift_deg:.2f} deg")
    if status.remaining_s is not None:
        parts.append(f"{status.remaining_s / 60:.0f} min left")
    return " | ".join(parts)
