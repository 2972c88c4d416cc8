"""The command `gazebias gaze`, which turns any EyeLink recording into tables and a report."""

from pathlib import Path
from typing import Annotated

import typer

from gazebias.cli.console import progress_bars, say
from gazebias.cli.interpreter import collect_garbage_seldom, switch_threads_often
from gazebias.cli.options import HERE, Out, Overrides, StudyFolder, settings_or_defaults


def gaze(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="An EyeLink .asc, .asc.gz or .edf file.")
    ],
    out: Out,
    trial_start: Annotated[
        str,
        typer.Option(
            metavar="TEXT|input",
            help="Trials start at messages that begin with TEXT, or at each non-zero port value.",
        ),
    ] = "TRIALID",
    from_message: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="TEXT",
            help="Count dwell and first looks, and cut pupil epochs, from each trial's first "
            "message that begins with TEXT.",
        ),
    ] = None,
    px_per_deg: Annotated[
        float | None,
        typer.Option(
            min=1, max=1000, metavar="N", help="Pixels per degree, for a file that does not say."
        ),
    ] = None,
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="Of the messages and the .ias files, as in cp1252.")
    ] = "utf-8",
    area_folder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the .ias files are, if they have been moved."),
    ] = None,
    whole_trial_areas: Annotated[
        bool,
        typer.Option(
            "--whole-trial-areas",
            help="Count an interest area from its trial's start, not from its message.",
        ),
    ] = False,
    study: StudyFolder = HERE,
    overrides: Overrides = None,
) -> None:
    """Turn any EyeLink recording into tables and a quality report."""
    # Both settings only save time, when millions of samples are read and written on two threads.
    collect_garbage_seldom()
    switch_threads_often()
    settings, _ = settings_or_defaults(study, overrides, None)
    with progress_bars() as progress:
        from gazebias.analysis.recording.export import export_recording
        from gazebias.analysis.recording.trials import TrialOptions

        options = TrialOptions(
            file.parent, area_folder, whole_trial_areas, trial_start, from_message
        )
        page, measures = export_recording(
            file, out, settings.gaze, options, px_per_deg, encoding, progress
        )
    for note in measures.notes:
        say(f"Note: {note}")
    counts = measures.recording.counts() | {"trials": len(measures.trials)}
    print(", ".join(f"{name}: {count:,}" for name, count in counts.items()))
    print(f"Report: {page}")
