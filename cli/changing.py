"""What the commands that change a study's cohort have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazebias.cli.console import say
from gazebias.cli.options import SourceName
from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.sessions.cohort.inventory import Inventory

WhichSource = Annotated[
    SourceName | None, typer.Option(help="Needed only if the ID is in more than one.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]


@contextmanager
def changing_study(study: Path) -> "Iterator[Inventory]":
    """Names what is amiss before the change, and brings the backup up to date after it."""
    from gazebias.sessions.cohort.backup import refresh_backups
    from gazebias.sessions.cohort.inventory import take_inventory
    from gazebias.sessions.settings.files import load_settings

    backup_folder = load_settings(study)[1].backup_folder
    inventory = take_inventory(study)
    for warning in inventory.warnings():
        say(warning)
    try:
        yield inventory
    except OSError as error:
        raise GazebiasError(
            f"The command did not finish ({error}). Nothing is lost. Close programs that use the "
            "study's files, check the free space, and run the same command again."
        ) from None
    for problem in refresh_backups(study, backup_folder):
        say(problem)


def confirm(is_given: bool, word: str, undone: str) -> None:
    """Go on only if `word` is typed, or --yes `is_given`."""
    try:
        is_given = is_given or input(f"To go on, type {word}: ").strip() == word
    # RuntimeError: started without a console.
    except (EOFError, RuntimeError):
        is_given = False
    if not is_given:
        raise GazebiasError(
            f"{word} was not typed, so nothing was {undone}. Type it, or add --yes."
        )
