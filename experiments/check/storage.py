"""The rig check's part on disks: whether the study's folder and its backup can take a session."""

import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from gazebias.experiments.check.findings import Finding, Grade, graded
from gazebias.sessions.cohort.backup_place import backup_root, find_backup
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import write_bytes
from gazebias.sessions.storage.writer import NEEDED_DISK_BYTES

AMPLE_FREE_GB = 5
# A trial may save its choice while the participant waits.
SLOW_WRITE_MS = 50
TRIAL_WRITES = 5


def check_disk(study_folder: Path) -> Finding:
    return _check_folder("disk", study_folder, SLOW_WRITE_MS)


def check_backup(study_folder: Path, backup_folder: str | None) -> Finding:
    """Check that a backup is set up, can be written to, and is on another drive."""
    if not backup_folder:
        text = "No backup is made. Set backup_folder in rig.yaml, best to another drive."
        return Finding("backup", Grade.WARN, text)
    try:
        existing = find_backup(study_folder, backup_folder)
        folder = existing or backup_root(study_folder, backup_folder)
    except (GazebiasError, OSError) as error:
        return Finding("backup", Grade.FAIL, str(error))
    finding = _check_folder("backup", folder, slow_ms=float("inf"))
    if finding.status == Grade.PASS and folder.stat().st_dev == study_folder.stat().st_dev:
        text = f"{folder} is on the study's own drive, so one fault would take both. Use another."
        return Finding("backup", Grade.WARN, text)
    return finding


def _check_folder(name: str, folder: Path, slow_ms: float) -> Finding:
    """Measure a folder's free space and the time of a write, and warn above `slow_ms`."""
    try:
        free_bytes = shutil.disk_usage(folder).free
        with TemporaryDirectory(dir=folder, prefix=".check-") as scratch:
            write_ms = median(_write_ms(Path(scratch, "trial")) for _ in range(TRIAL_WRITES))
    except OSError as error:
        text = f"{folder} cannot be written to ({error.strerror}). Check its drive and permissions."
        return Finding(name, Grade.FAIL, text)
    free_gb = free_bytes / 1e9
    measured = f"{folder} has {free_gb:.1f} GB free, and a safe write takes {write_ms:.0f} ms."
    is_tight = free_gb < AMPLE_FREE_GB
    remedy = "Free some space." if is_tight else "Keep the study on a local, unsynced disk."
    return graded(
        name,
        measured,
        remedy,
        warns=is_tight or write_ms > slow_ms,
        fails=free_bytes < NEEDED_DISK_BYTES,
    )


def _write_ms(path: Path) -> float:
    """Time a small write that is flushed to the disk, as a trial's is."""
    began_s = time.perf_counter()
    write_bytes(path, bytes(4096))
    return (time.perf_counter() - began_s) * 1000
