"""Whether the study's folder and its backup can take a session."""

import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from gazebias.experiments.check.findings import Finding, Status, graded
from gazebias.sessions.cohort.backup_place import backup_root, find_backup
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import write_bytes
from gazebias.sessions.storage.writer import NEEDED_DISK_BYTES

AMPLE_FREE_GB = 5
# A bandit choice is saved while the participant waits.
SLOW_WRITE_MS = 50
TRIAL_WRITES = 5


def check_disk(study_folder: Path) -> Finding:
    return _check_folder("disk", study_folder, SLOW_WRITE_MS)


def check_backup(study_folder: Path, backup_folder: str | None) -> Finding:
    if not backup_folder:
        text = "No backup is made. Set backup_folder in rig.yaml, best to another drive."
        return Finding("backup", Status.WARN, text)
    try:
        folder = find_backup(study_folder, backup_folder) or backup_root(
            study_folder, backup_folder
        )
    except (GazebiasError, OSError) as error:
        return Finding("backup", Status.FAIL, str(error))
    finding = _check_folder("backup", folder, float("inf"))
    if finding.status == Status.PASS and folder.stat().st_dev == study_folder.stat().st_dev:
        text = f"{folder} is on the study's own drive, so one fault would take both. Use another."
        return Finding("backup", Status.WARN, text)
    return finding


def _check_folder(name: str, folder: Path, slow_ms: float) -> Finding:
    try:
        free_bytes = shutil.disk_usage(folder).free
        with TemporaryDirectory(dir=folder, prefix=".check-") as scratch:
            write_ms = median(_write_ms(Path(scratch, "trial")) for _ in range(TRIAL_WRITES))
    except OSError as error:
        text = f"{folder} cannot be written to ({error.strerror}). Check its drive and permissions."
        return Finding(name, Status.FAIL, text)
    free_gb = free_bytes / 1e9
    found = f"{folder} has {free_gb:.1f} GB free, and a safe write takes {write_ms:.0f} ms."
    is_tight = free_gb < AMPLE_FREE_GB
    remedy = "Free some space." if is_tight else "Keep the study on a local, unsynced disk."
    return graded(
        name,
        found,
        remedy,
        warns=is_tight or write_ms > slow_ms,
        fails=free_bytes < NEEDED_DISK_BYTES,
    )


def _write_ms(path: Path) -> float:
    began_s = time.perf_counter()
    write_bytes(path, bytes(4096))
    return (time.perf_counter() - began_s) * 1000
