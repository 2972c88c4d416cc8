"""The `analyze` command: it gathers the options, and analysis/study/analyze.py does the work.

The analysis is imported only when the command runs, so that `gazebias --help` stays quick.
"""

from pathlib import Path
from typing import Annotated

import typer

from gazebias.cli.console import progress_bars, say
from gazebias.cli.interpreter import collect_garbage_seldom
from gazebias.cli.options import (
    ModelFiles,
    Out,
    Overrides,
    References,
    Seed,
    SourceName,
    model_names,
    own_models,
    reference_levels,
)


def analyze(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="Sessions, studies, trial tables or folders of them."
        ),
    ],
    out: Out = Path("gazebias-report"),
    models: Annotated[
        str | None, typer.Option(metavar="NAMES", help="Bandit models, as in m1,m6,kalman.")
    ] = None,
    model_files: ModelFiles = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Compare by this too, beside group, condition and visit. Or a formula, as in "
            "'group * age'. Repeatable.",
        ),
    ] = None,
    reference: References = None,
    participants: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table with more columns about each person."),
    ] = None,
    source: Annotated[
        SourceName | None, typer.Option(help="Default: the first of these that is there.")
    ] = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(metavar="HASH", help="Which of several protocols to use. Repeat it to pool."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OURS=THEIRS",
            help="A table's own name for one of our columns, or for one that a model reads. "
            "Repeatable.",
        ),
    ] = None,
    value: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN:OURS=THEIRS", help="A table's own code, as in choice:left=1."),
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Of a table's text.")] = "utf-8",
    study: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Whose settings to use. Default: the data's own study."),
    ] = None,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Fit the models, test for the biases, and write a report."""
    collect_garbage_seldom()
    with progress_bars() as progress:
        from gazebias.analysis.bandit.models import find_models
        from gazebias.analysis.study.analyze import analyze as analyze_paths
        from gazebias.analysis.study.dataset import Selection
        from gazebias.sessions.settings.files import enclosing_study, load_settings
        from gazebias.sessions.tables import column_mapping, value_mapping

        folder = study or enclosing_study(paths[0]) or Path()
        settings, _ = load_settings(folder, overrides, seed, required=study is not None)
        selection = Selection(
            source,
            protocol or (),
            column_mapping(column or []),
            encoding,
            values=value_mapping(value or []),
        )
        names = find_models(model_names(models), settings.analysis.bandit, own_models(model_files))
        report = analyze_paths(
            paths,
            out,
            settings,
            selection=selection,
            models=names,
            by=by or (),
            reference=reference_levels(reference),
            participants=participants,
            progress=progress,
            tell=say,
        )
    print(f"Open {report}")
