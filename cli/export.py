"""The `export` command, which reads its options and leaves the work to the analysis layer."""

from typing import Annotated, Literal

import typer

from gazebias.cli.console import progress_bars, say
from gazebias.cli.options import HERE, Out, SourceName, StudyFolder


def export(
    _format: Annotated[Literal["bids"], typer.Argument(metavar="bids", help="The format.")],
    out: Out,
    source: Annotated[
        SourceName | None, typer.Option(help="Default: the first of these that is there.")
    ] = None,
    author: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Of the data set. Repeatable.")
    ] = None,
    licence: Annotated[
        str | None, typer.Option("--licence", "--license", metavar="NAME", help="As in CC0.")
    ] = None,
    study: StudyFolder = HERE,
) -> None:
    """Write the study as an eye-tracking BIDS data set, for sharing."""
    from gazebias.analysis.study.export import export_bids

    with progress_bars() as progress:
        notes = export_bids(
            study, out, source=source, authors=author or (), licence=licence, progress=progress
        )
    for note in notes:
        say(note)
    print(f"Wrote {out}")
