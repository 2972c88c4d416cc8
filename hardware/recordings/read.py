"""Open any EyeLink recording, and hand it to the reader for its kind.

The file's content, not its name, says whether it is the tracker's binary EDF or the ASC text that
is converted from it, and whether it is gzipped. The messages of the errors raised here and in the
readers complete the sentence "Cannot read FILE: ...".
"""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NamedTuple

from gazebias.hardware.recordings.asc import looks_like_asc, read_asc
from gazebias.hardware.recordings.edf import SIGNATURE, read_edf
from gazebias.hardware.recordings.recording import Recording, recording_of
from gazebias.sessions.errors import GazebiasError

# This is over three hours of both eyes at 2000 Hz as text. Places in a file must fit in 31 bits.
MAX_BYTES = 2_000_000_000
# This is an hour of one eye at 1000 Hz. More is unzipped to disk, once its size is known.
MAX_UNZIPPED_IN_MEMORY = 150_000_000
OPENING_BYTES = 1 << 16
PIECE_BYTES = 1 << 20
GZIP_SIGNATURE = b"\x1f\x8b"


class _OpenFile(NamedTuple):
    content: BinaryIO
    """The unzipped bytes."""
    notes: list[str]


def read_recording(path: Path | str, encoding: str = "utf-8") -> Recording:
    """Read an .asc, .asc.gz or .edf file whose messages have this `encoding`.

    What is odd about the file, and what was left out, is in the result's `notes`.
    """
    _check_encoding(encoding)
    try:
        file, notes = _open(Path(path))
        with file:
            opening = file.read(OPENING_BYTES)
            _check_opening(opening)
            is_edf = opening.startswith(SIGNATURE)
            contents = read_edf(opening + file.read()) if is_edf else read_asc(file)
        contents.notes[:0] = notes
        return recording_of(contents, encoding)
    except (OSError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise GazebiasError(f"Cannot read {path}: {reason}. Check the path and the file.") from None
    except GazebiasError as error:
        raise GazebiasError(f"Cannot read {path}: {error}") from None


def _check_encoding(encoding: str) -> None:
    """Refuse an encoding that is unknown, or in which the file's keywords are not plain ASCII."""
    try:
        is_usable = b"MSG 1".decode(encoding, "replace") == "MSG 1"
    except (LookupError, ValueError):
        is_usable = False
    if not is_usable:
        raise GazebiasError(
            f"{encoding!r} is not an encoding that an EyeLink file can have. Try utf-8 or cp1252."
        )


def _open(path: Path) -> _OpenFile:
    if path.is_dir():
        raise GazebiasError("it is a folder. Name one .asc, .asc.gz or .edf file.")
    _check_size(path.stat().st_size)
    with path.open("rb") as file:
        is_zipped = file.read(len(GZIP_SIGNATURE)) == GZIP_SIGNATURE
    if is_zipped:
        return _unzip(path)
    return _OpenFile(path.open("rb", buffering=OPENING_BYTES), notes=[])


def _unzip(path: Path) -> _OpenFile:
    """Unzip into memory, or a large file into a temporary one.

    The size that a gzip file states cannot be trusted. So a first pass measures it, and keeps it
    only while it is small. A large one is then unzipped again, to disk.
    """
    content: BinaryIO = io.BytesIO()
    size, notes = 0, []
    try:
        for piece in _unzipped_pieces(path):
            if size <= MAX_UNZIPPED_IN_MEMORY:
                content.write(piece)
            # As soon as enough is there, a file that is no recording is refused.
            if size < OPENING_BYTES <= size + len(piece):
                content.seek(0)
                _check_opening(content.read()[:OPENING_BYTES])
            size += len(piece)
            _check_size(size)
    except EOFError:
        notes.append(f"The compressed file is cut off after {size:,} bytes of its content.")
    if content.tell() < size:
        content = TemporaryFile()  # noqa: SIM115
        with suppress(EOFError):
            content.writelines(_unzipped_pieces(path))
    content.seek(0)
    return _OpenFile(content, notes)


def _unzipped_pieces(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as file:
        while piece := file.read1(PIECE_BYTES):
            yield piece


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise GazebiasError(
            f"it holds more than the limit of {MAX_BYTES / 1e9:g} GB. Read the EDF file, which "
            "is smaller than its ASC, or split the file between recording blocks."
        )


def _check_opening(opening: bytes) -> None:
    if not opening.strip():
        raise GazebiasError("it is empty. Copy or convert the recording again.")
    if not (opening.startswith(SIGNATURE) or looks_like_asc(opening.removeprefix(codecs.BOM_UTF8))):
        raise GazebiasError(
            "it is not an EyeLink recording. Give the tracker's .edf file, or the .asc file as "
            "edf2asc wrote it (not saved again as UTF-16 or from a spreadsheet)."
        )
