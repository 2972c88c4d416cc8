"""The options that several commands share, and the functions that interpret them.

Each option is an annotated type, so a command declares it as in `seed: Seed = None`. Every command
imports this module, so anything slow to import is imported inside the function that needs it.
"""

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
References = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN=LEVEL",
        help="The level that is subtracted from the others. Default: the first in sorted order. "
        "Repeatable.",
    ),
]


def settings_or_defaults(
    study: Path, overrides: list[str] | None, seed: int | None
) -> "tuple[Study, Rig]":
    """Load the settings of --study. Only the default, the current folder, need not be a study."""
    from gazebias.sessions.settings.files import load_settings

    return load_settings(study, overrides, seed, required=study != HERE)


def model_names(models: str | None) -> list[str] | None:
    """Split the text of --models into names. None stands for the default models."""
    if models is None:
        return None
    return [name.strip().lower() for name in models.split(",")]


def require_models(task: str, option: str) -> None:
    """Refuse an option about models for a task that offers no choice of them."""
    if task != TASK_WITH_MODELS:
        raise GazebiasError(
            f"{option} is for {TASK_WITH_MODELS} models. Leave it out for the {task} task."
        )


def own_models(files: list[Path] | None, task: str = TASK_WITH_MODELS) -> "list[Model]":
    """Run the files of --model-file, and return the models that they define."""
    if not files:
        return []
    require_models(task, "--model-file")
    from gazebias.analysis.bandit.models.files import load_models

    return load_models(files)


def following(task: str, name: str | None, users_models: "list[Model]") -> list[str]:
    """Return the --set by which synthetic people follow a model, or nothing for the study's own.

    The model is the one that --model names, or else the only one that --model-file defined.
    """
    if name:
        require_models(task, "--model")
    elif len(users_models) > 1:
        names = ", ".join(model.name for model in users_models)
        raise GazebiasError(f"Say with --model which of {names} the synthetic people follow.")
    elif users_models:
        name = users_models[0].name
    else:
        return []
    return [f"synthetic.{task}.model={name}"]


def reference_levels(options: list[str] | None) -> dict[str, str]:
    """Read the texts of --reference COLUMN=LEVEL."""
    levels: dict[str, str] = {}
    for option in options or ():
        column, _, level = (part.strip() for part in option.partition("="))
        if not (column and level):
            raise GazebiasError(f"--reference {option}: write COLUMN=LEVEL, as in group=control.")
        if levels.setdefault(column, level) != level:
            raise GazebiasError(f"--reference names {column} twice. Give it one level.")
    return levels
