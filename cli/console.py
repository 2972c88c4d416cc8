"""Progress bars and messages. They go to standard error, so that output can be piped."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gazebias.sessions.progress import Progress


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each label on a terminal; in a log, a line at each quarter."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    label_column = bars.TextColumn("{task.description}", markup=False)
    columns = (
        bars.SpinnerColumn("line"),
        label_column,
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
    )
    tasks: dict[str, bars.TaskID] = {}
    quarters: dict[str, int] = {}
    with bars.Progress(
        *columns, bars.TimeElapsedColumn(), console=console, disable=not console.is_terminal
    ) as display:

        def report(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = display.add_task(label)
            display.update(tasks[label], completed=done, total=total)
            quarter = 4 * done // max(total, 1)
            if not console.is_terminal and quarters.get(label) != quarter:
                say(f"{label}: {done} of {total}")
            quarters[label] = quarter

        yield report
