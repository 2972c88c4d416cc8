"""What the commands that simulate have in common: progress, and a one-section report."""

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
    """`simulate` does its own imports, so that progress shows while they load."""
    collect_garbage_seldom()
    with progress_bars() as progress:
        from gazebias.analysis.report.out_folder import OutFolder
        from gazebias.analysis.report.write import write_report

        folder = OutFolder(out, command)
        folder.check([])
        section = simulate(progress)
        with folder.replacing([section]):
            page = write_report(out, title, [section], progress=progress)
    print(*section.headlines, f"Report: {page}", sep="\n")
