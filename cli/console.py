"""Progress bars and messages for the commands. They go to standard error, so output can be piped.

On a terminal, progress is drawn as bars. In a log file it is written as occasional lines.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gazebias.sessions.progress import Progress, in_words

if TYPE_CHECKING:
    from rich.console import Console

MAX_SILENCE_S = 2.0
# Shown until the first report, as while libraries load.
STARTING = "Starting"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Give a function to report progress to, which shows one bar or count for each label."""
    from rich.console import Console

    console = Console(stderr=True)
    with _bars(console) if console.is_terminal else _log_lines() as report:
        yield report


@contextmanager
def _bars(console: "Console") -> Iterator[Progress]:
    from rich import progress as bars

    columns = (
        bars.SpinnerColumn("line"),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, console=console) as display:
        starting = display.add_task(STARTING, total=None)

        def report(label: str, done: int, total: int) -> None:
            if label not in tasks:
                display.update(starting, visible=False)
                tasks[label] = display.add_task(label)
            display.update(tasks[label], completed=done, total=total)

        try:
            yield report
        finally:
            display.update(starting, visible=False)


@contextmanager
def _log_lines() -> Iterator[Progress]:
    """Write a line at each quarter, and the latest count whenever the log was silent too long."""
    quarters: dict[str, int] = {}
    latest, said_at = STARTING, time.monotonic()
    printing, ended = threading.Lock(), threading.Event()

    def say_latest() -> None:
        nonlocal said_at
        with printing:
            said_at = time.monotonic()
            say(latest)

    def report(label: str, done: int, total: int) -> None:
        nonlocal latest
        latest, quarter = in_words(label, done, total), 4 * done // max(total, 1)
        if quarters.get(label) != quarter:
            say_latest()
        quarters[label] = quarter

    def break_silences() -> None:
        while not ended.wait(said_at + MAX_SILENCE_S - time.monotonic()):
            if time.monotonic() - said_at >= MAX_SILENCE_S:
                say_latest()

    watcher = threading.Thread(target=break_silences, daemon=True)
    watcher.start()
    try:
        yield report
    finally:
        ended.set()
        watcher.join()
