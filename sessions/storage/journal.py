"""Write and read a session's journal, the file that says what happened, one JSON record a line.

It is only ever added to, and a record is on the disk before `append` returns. A crash can still
leave half of the last line. Such a "torn" line is ignored, and cut off by the next record.
"""

import contextlib
import json
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import JournalRecord


class _Contents(NamedTuple):
    records: list[Record]
    whole: bytes  # the file without a torn last line


class Journal:
    """A journal that is open for writing. Whoever opens it must hold the session's lock."""

    def __init__(self, path: Path) -> None:
        records, whole = _read(path)
        self.count = len(records)
        self._whole_bytes = len(whole)
        # An editor may have dropped the line break after a last record that is whole.
        self._line_start = b"\n" if whole and not whole.endswith(b"\n") else b""
        path.touch()
        self._path = path
        self._file = path.open("r+b", buffering=0)

    def append(self, record: Record) -> None:
        """Save one record. After an OSError the same record can be appended again."""
        line = self._line_start + record.model_dump_json().encode() + b"\n"
        if self._file.closed:
            self._file = self._path.open("r+b", buffering=0)
        try:
            self._write(line)
        except OSError:
            # A disk that was reconnected does not know the old handle.
            self.close()
            raise
        self._whole_bytes += len(line)
        self._line_start = b""
        self.count += 1

    def read(self) -> list[Record]:
        """Read the saved records, without what a failed `append` left behind."""
        return _parse(self._path, self._path.read_bytes()[: self._whole_bytes]).records

    def close(self) -> None:
        # Nothing is buffered, so a failure here loses nothing.
        with contextlib.suppress(OSError):
            self._file.close()

    def _write(self, line: bytes) -> None:
        # This cuts off nothing but what a crash or a failed write left of a line.
        self._file.truncate(self._file.seek(self._whole_bytes))
        unwritten = memoryview(line)
        while unwritten:
            unwritten = unwritten[self._file.write(unwritten) :]
        os.fsync(self._file.fileno())


def read_journal(path: Path) -> list[Record]:
    """Read every whole record. A last line that a crash tore is left out."""
    return _read(path).records


def require_known_format(path: Path, content: bytes) -> None:
    """Raise if this JSON is from a later release, which must not be reported as damage."""
    try:
        version = int(json.loads(content)["format_version"])
    except (ValueError, KeyError, TypeError):
        return
    if version > FORMAT_VERSION:
        raise GazebiasError(
            f"{path} has format version {version}, and this gazebias reads up to "
            f"{FORMAT_VERSION}. Upgrade gazebias."
        )


@cache
def _parser() -> TypeAdapter[Record]:
    return TypeAdapter(JournalRecord)


def _read(path: Path) -> _Contents:
    return _parse(path, path.read_bytes() if path.exists() else b"")


def _parse(path: Path, content: bytes) -> _Contents:
    lines = content.split(b"\n")
    records: list[Record] = []
    for number, line in enumerate(lines, start=1):
        if b'"type":"segment"' in line:
            require_known_format(path, line)
        try:
            if line.strip():
                records.append(_parser().validate_json(line))
        except ValidationError:
            if number == len(lines):
                return _Contents(records, content.removesuffix(line))
            raise GazebiasError(
                f"{path}, line {number}, is damaged. Restore the session from its backup; "
                "nothing has been changed."
            ) from None
    return _Contents(records, content)
