"""Where a study's backup lies, and whether this copy of the study is the one that writes to it.

A backup is a folder inside the rig's `backup_folder`, and it has one writer. Before a study writes
there, it leaves a fingerprint of its own state, and remembers it. If the backup's fingerprint is
one that the study never had, then another copy of the study has written to it, as from a second
computer, or the study's folder was put back to an earlier day. The two cannot be told apart, so
the study leaves that backup as it is, calls it "shared", and begins a new one.
"""

import hashlib
import re
import uuid
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import Field

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.layout import JOURNAL_FILE, LOCK_FILE
from gazebias.sessions.storage.stored import Versioned, load

RECORD_FILE = "data/backup.json"
# The end of a journal holds the time at which it was written.
JOURNAL_END_BYTES = 256


class BackupRecord(Versioned):
    """data/backup.json, in the study and in its backup."""

    name: str = Field(pattern=r"^[A-Za-z0-9_-]+$")  # of the backup's folder, with a random end
    home: str  # where the study lay when it was last backed up
    # Each backup_folder that was ever used, as it was written, so that a withdrawal finds all.
    folders: list[str] = Field(default_factory=list)
    inherited: list[str] = Field(
        default_factory=list
    )  # the backups of the study it was copied from
    shared: list[str] = Field(default_factory=list)  # those that it has left to another copy
    fingerprints: list[str] = Field(default_factory=list)  # the latest last

    def backups(self, study_folder: Path) -> list[Path]:
        return [_located(study_folder, folder) / self.name for folder in self.folders]


def backup_root(study_folder: Path, backup_folder: str) -> Path:
    """Return the folder that the setting names. It is never made: its drive may be absent."""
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
    """Return the study's latest backup in that folder, or None if it has none there yet."""
    if is_backup(study_folder):
        raise GazebiasError(
            f"{study_folder} is itself a backup. Restore it under another name, and work there."
        )
    root, record = backup_root(study_folder, backup_folder), _read_record(study_folder)
    if (backup := root / record.name).is_dir():
        return backup
    if backup in record.backups(study_folder):
        # It is an empty mount point, or another drive under the same letter.
        raise GazebiasError(
            f"The backup {backup} is not there. Connect the drive that holds it. If this is a new "
            "drive, make that folder yourself and it will be filled."
        )
    return None


def claim_backup(study_folder: Path, backup_folder: str, is_fit: bool = True) -> Path:
    """Return the backup to write to, marked as this copy's. The caller holds `backup_lock`.

    A new one is begun if the latest is shared, or if the caller has found that it is not fit.
    """
    backup, record = find_backup(study_folder, backup_folder), _read_record(study_folder)
    if backup and not (is_fit and _is_ours(backup, record)):
        shared = [*record.shared, *map(str, record.backups(study_folder)), str(backup)]
        record.name, record.folders = _new_name(study_folder), []
        record.shared = list(dict.fromkeys(shared))
    backup = backup_root(study_folder, backup_folder) / record.name
    backup.mkdir(exist_ok=True)
    if backup not in record.backups(study_folder):
        record.folders.append(backup_folder)
    record.home = str(study_folder.resolve())
    if [fingerprint := _fingerprint(study_folder)] != record.fingerprints[-1:]:
        record.fingerprints.append(fingerprint)
    # The study's comes first, so that after a crash the backup's is still one that it knows.
    record.save(study_folder / RECORD_FILE)
    record.save(backup / RECORD_FILE)
    return backup


def backup_lock(study_folder: Path) -> FileLock:
    """Return the lock that is held while the backup is written to. Other processes wait."""
    return FileLock(study_folder / "data" / LOCK_FILE)


def is_backup(folder: Path) -> bool:
    record = load(BackupRecord, folder / RECORD_FILE)
    return record is not None and record.name == folder.resolve().name


def known_backups(study_folder: Path) -> list[Path]:
    """List every backup that this study has written to, whether it is within reach or not."""
    record = _read_record(study_folder)
    return [*map(Path, record.shared), *record.backups(study_folder)]


def reachable_backups(study_folder: Path) -> list[Path]:
    """List the known backups that are there. `status` names a record that cannot be read."""
    try:
        return [backup for backup in known_backups(study_folder) if backup.is_dir()]
    except (GazebiasError, OSError):
        return []


def last_backup_folder(study_folder: Path) -> str | None:
    """Return the last backup_folder that is within reach, for when rig.yaml names none."""
    record = _read_record(study_folder)
    usable = [f for f in record.folders if (_located(study_folder, f) / record.name).is_dir()]
    return usable[-1] if usable else None


def own_backups(study_folder: Path) -> list[Path]:
    """List the reachable backups that no other copy of the study has written to since."""
    if not (reachable := reachable_backups(study_folder)):
        return []
    record = _read_record(study_folder)
    return [b for b in reachable if b.name == record.name and _is_ours(b, record)]


def related_backups(study_folder: Path, backup_folder: str | None) -> dict[Path, Path | None]:
    """Find every backup that may hold this study's sessions, each with where its study lay.

    They are the known and inherited backups, and all that lie beside one of those.
    """
    listed = [*known_backups(study_folder), *map(Path, _read_record(study_folder).inherited)]
    related: dict[Path, Path | None] = dict.fromkeys(listed)
    roots = {backup.parent for backup in listed}
    if backup_folder:
        roots.add(_located(study_folder, backup_folder))
    for backup in sorted(p.parents[1] for root in roots for p in root.glob(f"*/{RECORD_FILE}")):
        with suppress(GazebiasError, OSError):
            if (record := load(BackupRecord, backup / RECORD_FILE)) and record.name == backup.name:
                related[backup] = Path(record.home)
    related.pop(study_folder.resolve(), None)
    return related


def _read_record(study_folder: Path) -> BackupRecord:
    """A study that was moved keeps its backup. A copy beside its original gets a new record."""
    home = str(study_folder.resolve())
    fresh = BackupRecord(name=_new_name(study_folder), home=home)
    record = load(BackupRecord, study_folder / RECORD_FILE) or fresh
    if record.home != home:
        with suppress(GazebiasError, OSError):
            original = load(BackupRecord, Path(record.home) / RECORD_FILE)
            if original and original.name == record.name and not study_folder.samefile(record.home):
                originals = map(str, record.backups(Path(record.home)))
                fresh.inherited = [*record.inherited, *record.shared, *originals]
                return fresh
    return record


def _is_ours(backup: Path, record: BackupRecord) -> bool:
    """A backup without a fingerprint, as up to release 0.4.0, goes to the first to claim it."""
    try:
        theirs = load(BackupRecord, backup / RECORD_FILE)
    except (GazebiasError, OSError):
        return False
    return not theirs or not theirs.fingerprints or theirs.fingerprints[-1] in record.fingerprints


def _fingerprint(study_folder: Path) -> str:
    """Digest the registers and the end of each journal, which change whenever the data do."""
    digest, data = hashlib.sha256(), study_folder / "data"
    for register in sorted(data.glob("*/participants.json")):
        digest.update(register.read_bytes())
    for journal in sorted(data.glob(f"*/sub-*/*/{JOURNAL_FILE}")):
        with suppress(OSError), journal.open("rb") as file:
            file.seek(max(0, journal.stat().st_size - JOURNAL_END_BYTES))
            digest.update(file.read())
    return digest.hexdigest()[:12]


def _new_name(study_folder: Path) -> str:
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", study_folder.resolve().name)[:32].lstrip("-")
    return f"{stem}-{uuid.uuid4().hex[:8]}"


def _located(study_folder: Path, backup_folder: str) -> Path:
    try:
        return (study_folder / Path(backup_folder).expanduser()).resolve()
    except (RuntimeError, ValueError) as error:
        raise GazebiasError(
            f"backup_folder {backup_folder!r} is not a path ({error}). Correct it in rig.yaml."
        ) from None
