"""The `export` command, which reads its options and leaves the work to the analysis layer."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gazebias.cli.console import progress_bars, say
from gazebias.cli.options import HERE, ModelFiles, Out, SourceName, StudyFolder, own_models
from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model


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
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Fit this model, and add its values and errors to the events."
        ),
    ] = None,
    model_files: ModelFiles = None,
    study: StudyFolder = HERE,
) -> None:
    """Write the study as an eye-tracking BIDS data set, for sharing."""
    from gazebias.analysis.study.export import export_bids

    fitted = _model(model, model_files, study) if model or model_files else None
    with progress_bars() as progress:
        notes = export_bids(
            study,
            out,
            source=source,
            authors=author or (),
            licence=licence,
            model=fitted,
            progress=progress,
        )
    for note in notes:
        say(note)
    print(f"Wrote {out}")


def _model(name: str | None, files: list[Path] | None, study_folder: Path) -> "Model":
    """Return the model that --model names, or else the only one that --model-file defines."""
    from gazebias.analysis.bandit.models import find_model
    from gazebias.sessions.settings.files import load_settings

    users_models = own_models(files)
    if name:
        study, _ = load_settings(study_folder)
        return find_model(name, study.analysis.bandit, users_models)
    if len(users_models) > 1:
        names = ", ".join(model.name for model in users_models)
        raise GazebiasError(f"Say with --model which of {names} is to be fitted.")
    return users_models[0]
