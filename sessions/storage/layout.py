"""Where a study keeps things: data/<source>/sub-<ID>/<task>-<visit>/."""

import re
from pathlib import Path

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.records import Source

INFO_FILE = "session.json"
JOURNAL_FILE = "journal.jsonl"
LOCK_FILE = ".lock"
PARTICIPANT_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")


def source_folder(study_folder: Path, source: Source) -> Path:
    return study_folder / "data" / source


def participant_folder(study_folder: Path, source: Source, participant: str) -> Path:
    if not PARTICIPANT_ID.fullmatch(participant):
        raise GazebiasError(
            f"{participant!r} cannot be a participant ID. Use a code, not a name: 1 to 32 of the "
            "characters A-Z, a-z, 0-9, - and _, starting with a letter or a digit."
        )
    # The prefix keeps an ID such as CON from being a device name on Windows.
    return source_folder(study_folder, source) / f"sub-{participant}"


def session_name(task: Task, visit: int) -> str:
    return f"{task}-{visit}"


def session_folders(folder: Path) -> list[Path]:
    """The sessions of a study, a data folder, a source, a participant or one session."""
    root = folder / "data" if (folder / "data").is_dir() else folder
    patterns = ("", "*/", "sub-*/*/", "*/sub-*/*/")
    return sorted(info.parent for start in patterns for info in root.glob(start + INFO_FILE))


def symbol_path(session_folder: Path, name: str) -> Path:
    """Where a session keeps its copy of a lab's own symbol."""
    return session_folder / "symbols" / f"{name}.png"
