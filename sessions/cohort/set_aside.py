"""The folder of discarded sessions, in a study or its backup. No analysis reads it."""

from itertools import count
from pathlib import Path

from gazebias.sessions.storage.files import replace
from gazebias.sessions.storage.folders import move_folder
from gazebias.sessions.storage.identity import identity_if_readable
from gazebias.sessions.storage.layout import DISCARDED_FOLDER, TRIALS_FILE, is_discarded


def set_aside(folder: Path, study_folder: Path) -> Path:
    """Move a session there in one step, and return its new folder."""
    source, participant, name = folder.parts[-3:]
    if identity := identity_if_readable(folder):
        source, participant, name = identity.folder_in(Path(identity.source)).parts
    home = study_folder.resolve() / "data" / DISCARDED_FOLDER / source / participant
    if is_discarded(folder) and folder.parent == home:
        return folder
    targets = (home / f"{name}.{number}" for number in count(1))
    target = next(target for target in targets if not target.exists())
    move_folder(folder, target)
    return target


def hide_trial_table(folder: Path) -> None:
    """So that a search for every trials.csv does not find a discarded one."""
    if (folder / TRIALS_FILE).is_file():
        replace(folder / TRIALS_FILE, folder / f"discarded-{TRIALS_FILE}")
