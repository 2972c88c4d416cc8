"""Where a study's backup lies: in a folder of its own name, inside the rig's backup_folder."""

import contextlib
import re
import uuid
from pathlib import Path

from filelock import FileLock
from pydantic import Field

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.layout import LOCK_FILE
from gazebias.sessions.storage.stored import Versioned, load

RECORD_FILE = "data/backup.json"


class BackupRecord(Versioned):
    # It ends in random letters, so that studies can share a backup folder.
    name: str = Field(pattern=r"^[A-Za-z0-9_-]+$")
    # Where the study lay when it was last backed up.
    home: str
    # Each backup_folder that was ever used, as it was written, so that a withdrawal finds all.
    folders: list[str] = Field(default_factory=list)
    # The backups of the study that this one was copied from.
    inherited: list[str] = Field(default_factory=list)


def backup_root(study_folder: Path, backup_folder: str) -> Path:
    """The folder that the setting names. It is never created: it may be on an absent drive."""
    root = _located(study_folder, backup_folder)
    if root.is_relative_to(study_folder.resolve()):
        raise GazebiasError(
            f"The backup folder {root} is inside the study, so one accident would take both. Set "
            "backup_folder in rig.yaml to a folder outside it, best on another drive."
        )
    if not root.is_dir():
        raise GazebiasError(
            f"The backup folder {root} is not there. Connect its drive, or make the folder, or "
            "correct backup_folder in rig.yaml."
        )
    return root


def find_backup(study_folder: Path, backup_folder: str) -> Path | None:
    """This study's backup, or None if it has none there yet. Nothing is written."""
    if is_backup(study_folder):
        raise GazebiasError(
            f"{study_folder} is itself a backup. Restore it under another name, and work there."
        )
    root, record = backup_root(study_folder, backup_folder), _own_record(study_folder)
    if record is None:
        return None
    backup = root / record.name
    if backup.is_dir():
        return backup
    if backup in known_backups(study_folder):
        # An empty mount point, or another drive under the same letter.
        raise GazebiasError(
            f"The backup {backup} is not there. Connect the drive that holds it. If this is a new "
            "drive, make that folder yourself and it will be filled."
        )
    return None


def open_backup(study_folder: Path, backup_folder: str) -> Path:
    """This study's backup, made if this is the first."""
    home = study_folder.resolve()
    with backup_lock(study_folder):
        found = find_backup(study_folder, backup_folder)
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", home.name)[:32].lstrip("-")
        name = f"{stem}-{uuid.uuid4().hex[:8]}"
        inherited = list(map(str, _inherited_backups(study_folder)))
        first = BackupRecord(name=name, home=str(home), inherited=inherited)
        record = _own_record(study_folder) or first
        backup = found or backup_root(study_folder, backup_folder) / record.name
        backup.mkdir(exist_ok=True)
        is_known = backup in known_backups(study_folder)
        if not is_known or record.home != str(home):
            record.home = str(home)
            record.folders += [] if is_known else [backup_folder]
            record.save(study_folder / RECORD_FILE)
    return backup


def is_backup(folder: Path) -> bool:
    record = load(BackupRecord, folder / RECORD_FILE)
    return record is not None and record.name == folder.resolve().name


def known_backups(study_folder: Path) -> list[Path]:
    """Every backup that was made of this study, within reach or not, the latest last."""
    if record := _own_record(study_folder):
        return [_located(study_folder, folder) / record.name for folder in record.folders]
    return []


def reachable_backups(study_folder: Path) -> list[Path]:
    """`status` names a list of backups that cannot be read."""
    try:
        return [backup for backup in known_backups(study_folder) if backup.is_dir()]
    except (GazebiasError, OSError):
        return []


def related_backups(study_folder: Path, backup_folder: str | None) -> dict[Path, Path | None]:
    """Those of other studies that may hold this one's sessions, each with where its study lay.

    They are the backups that it inherited when it was copied, and all that share a folder with one.
    """
    own, inherited = known_backups(study_folder), _inherited_backups(study_folder)
    roots = {backup.parent for backup in (*own, *inherited)}
    roots |= {_located(study_folder, backup_folder)} if backup_folder else set()
    related: dict[Path, Path | None] = dict.fromkeys(inherited)
    for path in sorted(path for root in roots for path in root.glob(f"*/{RECORD_FILE}")):
        with contextlib.suppress(GazebiasError, OSError):
            if (record := load(BackupRecord, path)) and record.name == path.parents[1].name:
                related[path.parents[1]] = Path(record.home)
    ours = {*own, study_folder.resolve()}
    return {b: None if home in ours else home for b, home in related.items() if b not in ours}


def backup_lock(study_folder: Path) -> FileLock:
    """Held while what a study's sessions share is copied. Other processes wait their turn."""
    return FileLock(study_folder / "data" / LOCK_FILE)


def _located(study_folder: Path, backup_folder: str) -> Path:
    try:
        return (study_folder / Path(backup_folder).expanduser()).resolve()
    except (RuntimeError, ValueError) as error:
        raise GazebiasError(
            f"backup_folder {backup_folder!r} is not a path ({error}). Correct it in rig.yaml."
        ) from None


def _inherited_backups(study_folder: Path) -> list[Path]:
    record = load(BackupRecord, study_folder / RECORD_FILE)
    if record is None:
        return []
    folders = [] if _own_record(study_folder) else record.folders
    originals = (_located(Path(record.home), folder) / record.name for folder in folders)
    return [*map(Path, record.inherited), *originals]


def _own_record(study_folder: Path) -> BackupRecord | None:
    """A study that was moved or restored keeps its backup. A copy of a living one does not."""
    record = load(BackupRecord, study_folder / RECORD_FILE)
    if record is None or Path(record.home) == study_folder.resolve():
        return record
    try:
        original = load(BackupRecord, Path(record.home) / RECORD_FILE)
    except (GazebiasError, OSError):
        return record
    is_copy = original and original.name == record.name and not study_folder.samefile(record.home)
    return None if is_copy else record
