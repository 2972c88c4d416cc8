"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gazebias.hardware.trackers import tracker_names
from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model
    from gazebias.sessions.settings.rig import Rig
    from gazebias.sessions.settings.study import Study

HERE = Path()

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
StudyFolder = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study folder.")]
Seed = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Use this seed instead of the study's.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting for this command only, as in bandit.main_trials=24. Repeatable.",
    ),
]
Participant = Annotated[str, typer.Option(metavar="ID", help="The participant's code, not a name.")]
TrackerName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"{', '.join(tracker_names())}. Default: as in rig.yaml."),
]
Headless = Annotated[
    bool, typer.Option("--headless", help="A virtual display, for the synthetic tracker.")
]
ModelFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--model-file", metavar="FILE.py", help="Run this file for its models. Repeatable."
    ),
]
FollowedModel = Annotated[
    str | None,
    typer.Option(
        "--model",
        "--models",
        metavar="NAME",
        help="The bandit model that synthetic people follow. Default: the file's, or the study's.",
    ),
]

# These repeat the settings' own types, which would cost `--help` the import of pydantic.
TaskName = Literal["bandit", "saccade"]
TASK_WITH_MODELS = "bandit"
SourceName = Literal["real", "pilot", "mouse", "synthetic"]


def settings_or_defaults(
    study: Path, overrides: list[str] | None, seed: int | None
) -> "tuple[Study, Rig]":
    """The current folder need not be a study, but one that was named must be."""
    from gazebias.sessions.settings.files import load_settings

    return load_settings(study, overrides, seed, required=study != HERE)


def model_names(models: str | None) -> list[str] | None:
    return None if models is None else [name.strip().lower() for name in models.split(",")]


def require_models(task: str, option: str) -> None:
    """Refuse an option about models for a task that offers no choice of them."""
    if task != TASK_WITH_MODELS:
        raise GazebiasError(
            f"{option} is for {TASK_WITH_MODELS} models. Leave it out for the {task} task."
        )


def own_models(files: list[Path] | None, task: str = TASK_WITH_MODELS) -> "list[Model]":
    if not files:
        return []
    require_models(task, "--model-file")
    from gazebias.analysis.bandit.models.files import load_models

    return load_models(files)


def following(task: str, name: str | None, own: "list[Model]") -> list[str]:
    """The change of settings by which synthetic people follow this model, or a file's only one."""
    if name:
        require_models(task, "--model")
    if not name and len(own) > 1:
        names = ", ".join(model.name for model in own)
        raise GazebiasError(f"Say with --model which of {names} the synthetic people follow.")
    name = name or (own[0].name if own else None)
    return [f"synthetic.{task}.model={name}"] if name else []
