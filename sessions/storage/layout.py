"""Where a study keeps its files, and how its sessions' folders are found.

A session lies in data/<source>/sub-<ID>/<task>-<visit>/. The source is where its gaze came from:
real, pilot (a real tracker, but kept apart from the study's data), mouse or synthetic. A backup has
the same layout.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.records import Source

INFO_FILE = "session.json"
# The journal gets a line for all that happens in the session, and lines are only ever added.
JOURNAL_FILE = "journal.jsonl"
CHECKSUMS_FILE = "checksums.json"
TRIALS_FILE = "trials.csv"
PAYMENT_FILE = "payment.json"
LOCK_FILE = ".lock"
SAMPLES_FOLDER = "samples"
# Beside the sources, and laid out as they are: discarded/<source>/sub-<ID>/<session>/.
DISCARDED_FOLDER = "discarded"
PARTICIPANT_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")


def source_folder(study_folder: Path, source: Source) -> Path:
    return study_folder / "data" / source


def participant_folder(study_folder: Path, source: Source, participant: str) -> Path:
    require_valid_id(participant)
    # The prefix keeps an ID such as CON from being a device name on Windows.
    return source_folder(study_folder, source) / f"sub-{participant}"


def require_valid_id(participant: str) -> None:
    if not PARTICIPANT_ID.fullmatch(participant):
        raise GazebiasError(
            f"{participant!r} cannot be a participant ID. Use a code, not a name: 1 to 32 of the "
            "characters A-Z, a-z, 0-9, - and _, starting with a letter or a digit."
        )


def id_in_name(folder: Path) -> str | None:
    """Return the ID in the name of a participant's folder, or of a copy like "sub-007 (2)"."""
    match = re.match(f"sub-({PARTICIPANT_ID.pattern})", folder.name)
    return match[1] if match else None


def session_name(task: str, visit: int) -> str:
    return f"{task}-{visit}"


def is_discarded(session_folder: Path) -> bool:
    return session_folder.parts[-4:-3] == (DISCARDED_FOLDER,)


def is_session(folder: Path) -> bool:
    """Tell whether a folder holds a session, or what is left of one."""
    if any((folder / name).is_file() for name in (INFO_FILE, JOURNAL_FILE, CHECKSUMS_FILE)):
        return True
    return id_in_name(folder.parent) is not None and (folder / SAMPLES_FOLDER).is_dir()


def folders_within(root: Path, *, thorough: bool = False) -> Iterator[Path]:
    """Give every folder from `root` down, following links, and each only once.

    Unless `thorough`, hidden folders and those of samples, which hold most files, are passed over.
    """
    seen: set[tuple[int, int] | Path] = set()
    waiting = [root] if root.is_dir() else []
    while waiting:
        folder = waiting.pop()
        stat = folder.stat()
        # Some network drives number no files.
        identity = (stat.st_dev, stat.st_ino) if stat.st_ino else folder.resolve()
        if identity in seen:
            continue
        seen.add(identity)
        yield folder
        with os.scandir(folder) as entries:
            names = sorted((entry.name for entry in entries if entry.is_dir()), reverse=True)
        waiting += [
            folder / name
            for name in names
            if thorough or not (name == SAMPLES_FOLDER or name.startswith("."))
        ]


def session_folders(folder: Path) -> list[Path]:
    """List the sessions in a study or a part of one, but no discarded ones. None is verified."""
    root = folder / "data" if (folder / "data").is_dir() else folder
    return [f for f in folders_within(root) if (f / INFO_FILE).is_file() and not is_discarded(f)]


def symbol_path(session_folder: Path, name: str) -> Path:
    """Return where a session keeps its copy of a lab's own image for a symbol."""
    return session_folder / "symbols" / f"{name}.png"
