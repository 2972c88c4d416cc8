"""Run a simulation and write its report, for `agents`, `observer`, `power` and `recover`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gazebias.cli.console import progress_bars
from gazebias.cli.interpreter import collect_garbage_seldom
from gazebias.sessions.progress import Progress

if TYPE_CHECKING:
    from gazebias.analysis.report.blocks import Section


def report_on(
    simulate: Callable[[Progress], "Section"], command: str, out: Path, title: str
) -> None:
    """Run `simulate` under a progress bar, write its section to `out`, and print the headlines.

    `simulate` does its own imports, so that progress shows while they load. The folder is marked
    with `command`, so that no other command replaces this report.
    """
    collect_garbage_seldom()
    with progress_bars() as progress:
        from gazebias.analysis.report.out_folder import OutFolder
        from gazebias.analysis.report.write import write_report

        folder = OutFolder(out, command)
        # A folder that cannot be used is refused now, and not after an hour of simulating.
        folder.check([])
        section = simulate(progress)
        with folder.replacing([section]):
            page = write_report(out, title, [section], progress=progress)
    print(*section.headlines, f"Report: {page}", sep="\n")
