"""What the commands that change a study's participants have in common.

They are `pay`, `exclude`, `withdraw`, `discard`, `rename` and `merge`. They share two options, a
question before anything is changed, and the backup afterwards.
"""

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
def changing_study(study: Path, heed_backups: bool = True) -> "Iterator[Inventory]":
    """Give the study's inventory. Warn of what is amiss first, and update the backup afterwards."""
    from gazebias.sessions.cohort.backup import refresh_backup
    from gazebias.sessions.cohort.inventory import take_inventory
    from gazebias.sessions.settings.files import load_settings

    backup_folder = load_settings(study)[1].backup_folder
    inventory = take_inventory(study, heed_backups=heed_backups)
    for warning in inventory.warnings():
        say(warning)
    try:
        yield inventory
    except OSError as error:
        raise GazebiasError(
            f"The command did not finish ({error}). Nothing is lost. Close programs that use the "
            "study's files, check the free space, and run the same command again."
        ) from None
    try:
        refresh_backup(study, backup_folder)
    except (GazebiasError, OSError) as error:
        say(f"The backup is behind until the next command that changes the study: {error}")


def confirm(is_given: bool, word: str, undone: str) -> None:
    """Refuse unless `word` is typed or --yes `is_given`. `undone` is a verb such as deleted."""
    if is_given:
        return
    try:
        typed = input(f"To go on, type {word}: ").strip()
    # A program that was started without a console gets a RuntimeError.
    except (EOFError, RuntimeError):
        typed = ""
    if typed != word:
        raise GazebiasError(
            f"{word} was not typed, so nothing was {undone}. Type it, or add --yes."
        )
