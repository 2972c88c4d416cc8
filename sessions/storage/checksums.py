"""The SHA-256 checksums of a session's files, which it keeps in checksums.json.

"Raw" files are what was recorded and cannot be made again. Their checksums are taken once, so that
later damage is noticed and never approved. All other files are derived from them, and get new
checksums whenever they are rewritten.
"""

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
    """The result of `take_checksums`. Files are named by their paths within the session."""

    checksums: dict[str, Checksum]
    damaged: list[str]  # raw files that no longer match. They keep their old checksums


class ChecksumsFile(Versioned):
    # By path within the session, with forward slashes.
    files: dict[Annotated[str, Field(pattern=r"^[^./][^/]*(/[^./][^/]*)*$")], Checksum]


def read_checksums(folder: Path) -> dict[str, Checksum]:
    """Return the stored checksums by file name, or none if the session has no list yet."""
    remedy = "Restore it from the backup. If there is none, delete it to start afresh."
    stored = load(ChecksumsFile, folder / CHECKSUMS_FILE, remedy)
    files = stored.files if stored else {}
    return {name: checksum for name, checksum in files.items() if not TRANSIENT.search(name)}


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
    """Tell whether a file is intact. The journal may have grown since its checksum was taken."""
    try:
        content = (folder / name).read_bytes()
    except OSError:
        return False
    if name == JOURNAL_FILE:
        content = content[: checksum.size_bytes]
    return checksum_of(content) == checksum


def changed_files(folder: Path, checksums: Mapping[str, Checksum]) -> list[str]:
    """List the files that are missing, unreadable or different."""
    return [name for name, checksum in checksums.items() if not matches(folder, name, checksum)]


def raw_only(checksums: Mapping[str, Checksum]) -> dict[str, Checksum]:
    return {name: checksum for name, checksum in checksums.items() if is_raw(name)}


def take_checksums(folder: Path, earlier: Mapping[str, Checksum]) -> Taken:
    """Checksum every file of a locked session. Raw files are held to their `earlier` checksums."""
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
    listed = ", ".join(names[:MAX_NAMES_SHOWN])
    if len(names) > MAX_NAMES_SHOWN:
        listed += f" and {len(names) - MAX_NAMES_SHOWN} more"
    return f"In {folder}, changed or missing since the checksums were taken: {listed}."


def checksum_of(content: bytes) -> Checksum:
    return Checksum(len(content), hashlib.sha256(content).hexdigest())


def _file_names(folder: Path) -> list[str]:
    """List a session's files, without those of another session that was moved into its folder."""
    within = list(folders_within(folder, thorough=True))
    other_sessions = [inner for inner in within if inner != folder and is_session(inner)]
    folders = (inner for inner in within if not any(map(inner.is_relative_to, other_sessions)))
    files = (path for inner in folders for path in inner.iterdir() if path.is_file())
    names = (path.relative_to(folder).as_posix() for path in files)
    return [name for name in names if name != CHECKSUMS_FILE and not TRANSIENT.search(name)]
