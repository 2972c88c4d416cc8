"""SHA-256 checksums of a session's files. That of a raw file is taken once, and never again."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.layout import (
    CHECKSUMS_FILE,
    JOURNAL_FILE,
    folders_within,
    is_session,
)
from gazebias.sessions.storage.samples import is_torn_sample_file
from gazebias.sessions.storage.stored import Versioned, load

# What cannot be made again from other files.
RAW = re.compile(r"session\.json|journal\.jsonl|samples/\d+\.parquet|edf/.+\.edf|symbols/.+\.png")
# Locks and unfinished writes, ours and Excel's, and what file managers leave.
TRANSIENT = re.compile(r"(^|/)(\.|~\$|(thumbs\.db|ehthumbs\.db|desktop\.ini)$)", re.IGNORECASE)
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
    files = stored.files if stored else {}
    return {name: each for name, each in files.items() if not TRANSIENT.search(name)}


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
    return (
        checksum_of(content[: checksum.size_bytes] if name == JOURNAL_FILE else content) == checksum
    )


def changed_files(folder: Path, checksums: Mapping[str, Checksum]) -> list[str]:
    """Those that are missing, unreadable or different."""
    return [name for name, checksum in checksums.items() if not matches(folder, name, checksum)]


def raw_only(checksums: Mapping[str, Checksum]) -> dict[str, Checksum]:
    return {name: checksum for name, checksum in checksums.items() if is_raw(name)}


def take_checksums(folder: Path, earlier: Mapping[str, Checksum]) -> Taken:
    """Of a locked session, whose raw files are held to their `earlier` checksums."""
    damaged = changed_files(folder, earlier)
    checksums = dict(earlier)
    for name in _file_names(folder):
        if name == JOURNAL_FILE and name not in damaged:
            content = (folder / name).read_bytes()
            # A line that a crash tore is rightly cut off when the session resumes.
            checksums[name] = checksum_of(content[: content.rfind(b"\n") + 1])
        elif name not in earlier and not is_torn_sample_file(folder / name):
            checksums[name] = checksum_of((folder / name).read_bytes())
    return Taken(checksums, damaged)


def damage_in_words(folder: Path, names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMES_SHOWN
    listed = ", ".join(names[:MAX_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
    return f"In {folder}, changed or missing since the checksums were taken: {listed}."


def checksum_of(content: bytes) -> Checksum:
    return Checksum(len(content), hashlib.sha256(content).hexdigest())


def _file_names(folder: Path) -> list[str]:
    """Without those of another session that was moved into this one."""
    within = list(folders_within(folder, thorough=True))
    nested = [each for each in within[1:] if is_session(each)]
    own = (each for each in within if not any(map(each.is_relative_to, nested)))
    files = (path for each in own for path in each.iterdir() if path.is_file())
    names = (path.relative_to(folder).as_posix() for path in files)
    return [name for name in names if name != CHECKSUMS_FILE and not TRANSIENT.search(name)]
