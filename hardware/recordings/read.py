"""Open any EyeLink recording. Its content, not its name, says what it is."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from gazebias.hardware.recordings.asc import looks_like_asc, read_asc
from gazebias.hardware.recordings.edf import SIGNATURE, read_edf
from gazebias.hardware.recordings.recording import Recording, recording_of
from gazebias.sessions.errors import GazebiasError

# Over three hours of both eyes at 2000 Hz as text. Places in a file must fit in 31 bits.
MAX_BYTES = 2_000_000_000
# An hour of one eye at 1000 Hz. More than this is unzipped to disk, once its size is known.
MAX_UNZIPPED_IN_MEMORY = 150_000_000
OPENING_BYTES = 1 << 16
PIECE_BYTES = 1 << 20
GZIP_SIGNATURE = b"\x1f\x8b"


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
    try:
        is_usable = b"MSG 1".decode(encoding, "replace") == "MSG 1"
    except (LookupError, ValueError):
        is_usable = False
    if not is_usable:
        raise GazebiasError(
            f"{encoding!r} is not an encoding that an EyeLink file can have. Try utf-8 or cp1252."
        )


def _open(path: Path) -> tuple[BinaryIO, list[str]]:
    if path.is_dir():
        raise GazebiasError("it is a folder. Name one .asc, .asc.gz or .edf file.")
    _check_size(path.stat().st_size)
    with path.open("rb") as file:
        is_zipped = file.read(len(GZIP_SIGNATURE)) == GZIP_SIGNATURE
    return _unzip(path) if is_zipped else (path.open("rb", buffering=OPENING_BYTES), [])


def _unzip(path: Path) -> tuple[BinaryIO, list[str]]:
    """The stated size cannot be trusted, so a large file is measured before it is kept."""
    content: BinaryIO = io.BytesIO()
    size, notes = 0, []
    try:
        for piece in _unzipped_pieces(path):
            if size <= MAX_UNZIPPED_IN_MEMORY:
                content.write(piece)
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
    return content, notes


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
