"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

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

# These repeat the settings' own types, which would cost `--help` the import of pydantic.
TaskName = Literal["bandit", "saccade"]
TrackerName = Literal["eyelink", "mouse", "synthetic"]
SourceName = Literal["real", "pilot", "mouse", "synthetic"]
