"""SHA-256 checksums of a session's files. That of a raw file is taken once, and never again."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.layout import JOURNAL_FILE
from gazebias.sessions.storage.stored import Versioned, load

CHECKSUMS_FILE = "checksums.json"
# What cannot be made again from other files.
RAW = re.compile(r"session\.json|journal\.jsonl|samples/.+\.parquet|edf/.+\.edf|symbols/.+\.png")
# Locks and unfinished writes, ours and Excel's.
TRANSIENT_STARTS = (".", "~$")
MAX_NAMES_SHOWN = 5


class Checksum(NamedTuple):
    size_bytes: int
    sha256: str


class Taken(NamedTuple):
    checksums: dict[str, Checksum]
    damaged: list[str]  # raw files that no longer match. They keep their old checksums


class ChecksumsFile(Versioned):
    # By path within the session, with forward slashes.
    files: dict[Annotated[str, Field(pattern=r"^[^./][^/]*(/[^./][^/]*)*$")], Checksum]


def read_checksums(folder: Path) -> dict[str, Checksum]:
    remedy = "Restore it from the backup. If there is none, delete it to start afresh."
    stored = load(ChecksumsFile, folder / CHECKSUMS_FILE, remedy)
    return stored.files if stored else {}


def checksums_if_readable(folder: Path) -> dict[str, Checksum]:
    try:
        return read_checksums(folder)
    except (GazebiasError, OSError):
        return {}


def write_checksums(folder: Path, checksums: Mapping[str, Checksum]) -> None:
    ChecksumsFile(files=dict(sorted(checksums.items()))).save(folder / CHECKSUMS_FILE)


def is_raw(name: str) -> bool:
    return RAW.fullmatch(name) is not None


def matches(folder: Path, name: str, checksum: Checksum) -> bool:
    """The journal may have grown since."""
    try:
        content = (folder / name).read_bytes()
    except OSError:
        return False
    return _of(content[: checksum.size_bytes] if name == JOURNAL_FILE else content) == checksum


def changed_files(folder: Path, checksums: Mapping[str, Checksum]) -> list[str]:
    """Those that are missing, unreadable or different."""
    return [name for name, checksum in checksums.items() if not matches(folder, name, checksum)]


def raw_only(checksums: Mapping[str, Checksum]) -> dict[str, Checksum]:
    return {name: checksum for name, checksum in checksums.items() if is_raw(name)}


def take_checksums(folder: Path, backup: Path | None = None) -> Taken:
    """Of a locked session. One that has lost its list is held to that of its `backup`."""
    earlier = raw_only(read_checksums(folder) or (checksums_if_readable(backup) if backup else {}))
    damaged = changed_files(folder, earlier)
    checksums = dict(earlier)
    for name in _file_names(folder):
        if name == JOURNAL_FILE and name not in damaged:
            content = (folder / name).read_bytes()
            # A line that a crash tore is rightly cut off when the session resumes.
            checksums[name] = _of(content[: content.rfind(b"\n") + 1])
        elif name not in earlier:
            checksums[name] = _of((folder / name).read_bytes())
    return Taken(checksums, damaged)


def damage_in_words(folder: Path, names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMES_SHOWN
    listed = ", ".join(names[:MAX_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
    return f"In {folder}, changed or missing since the checksums were taken: {listed}."


def restoring_in_words(names: Sequence[str]) -> str:
    remedy = "Move what has changed out of the study, and copy it back from the backup."
    if JOURNAL_FILE in names:
        remedy += " If the journal has later lines that the backup lacks, keep those."
    return remedy


def _of(content: bytes) -> Checksum:
    return Checksum(len(content), hashlib.sha256(content).hexdigest())


def _file_names(folder: Path) -> list[str]:
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    kept = (p for p in found if not any(part.startswith(TRANSIENT_STARTS) for part in p.parts))
    return [name for name in map(Path.as_posix, kept) if name != CHECKSUMS_FILE]
