"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gazebias.hardware.trackers import tracker_names

if TYPE_CHECKING:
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

# These repeat the settings' own types, which would cost `--help` the import of pydantic.
TaskName = Literal["bandit", "saccade"]
SourceName = Literal["real", "pilot", "mouse", "synthetic"]


def settings_or_defaults(
    study: Path, overrides: list[str] | None, seed: int | None
) -> "tuple[Study, Rig]":
    """The current folder need not be a study, but one that was named must be."""
    from gazebias.sessions.settings.files import load_settings

    return load_settings(study, overrides, seed, required=study != HERE)


def model_names(models: str | None) -> list[str] | None:
    return None if models is None else [name.strip().lower() for name in models.split(",")]
