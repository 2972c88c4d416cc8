"""The lines of an ASC file, found and told apart without a Python loop over the samples."""

import codecs
import io
import math
import re
from threading import Lock
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from gazebias.sessions.errors import GazebiasError

# A converter that follows the computer's language may write a decimal comma.
NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"
VALUE = rf"(?:{NUMBER}|\.|(?i:nan))"
SAMPLE = re.compile(rf"(?=\d)({NUMBER})(?:\s+{VALUE}){{3}}(?:\s|$)".encode())
WHOLE_BLINK = re.compile(rb"EBLINK\s+[LR]\s+(\d+)\S*\s+(\d+)\S*\s+(\d+)")
# The converter pads the last value of a fixation or a saccade to this width.
EVENT_FIELD_WIDTH = 7
MAX_LINES = 60_000_000
SCAN_BYTES = 1 << 20


class Lines:
    """Only where each line starts is kept in memory; its text is read when it is asked for."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, Lock()
        end = _end_of_text(file)
        file.seek(0)
        opening = file.read(SCAN_BYTES)
        self._breaks_with_return = b"\n" not in opening
        start = len(opening) - len(opening.removeprefix(codecs.BOM_UTF8))
        starts, are_samples, count = [], [], 0
        for first in range(start, end, SCAN_BYTES):
            # The byte before a piece says whether the piece begins with a line.
            before = b"\n" if first == start else self._read(first - 1, first)
            piece = before + self._read(first, min(first + SCAN_BYTES, end))
            codes = np.frombuffer(piece, dtype=np.uint8)
            places = np.flatnonzero(codes[:-1] == ord("\n"))
            initials = codes[1:][places]
            starts.append((first + places).astype(np.int32))
            are_samples.append((ord("0") <= initials) & (initials <= ord("9")))
            count += len(places)
            if count > MAX_LINES:
                raise GazebiasError(f"it has over {MAX_LINES:,} lines. Convert it in parts.")
        self._bounds = np.concatenate([*starts, [end]], dtype=np.int32)
        self.is_sample = np.concatenate(are_samples)
        """True at first for every line that starts with a digit; the reader clears exceptions."""

    def __len__(self) -> int:
        return len(self.is_sample)

    def __getitem__(self, index: int) -> bytes:
        return self._read(self._bounds.item(index), self._bounds.item(index + 1))

    def _read(self, start: int, stop: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            text = self._file.read(stop - start)
        if len(text) < stop - start:
            raise GazebiasError("it shrank while it was read. Wait until it has been written.")
        return text.replace(b"\r", b"\n") if self._breaks_with_return else text

    def is_cut(self, index: int) -> bool:
        """Editors drop a file's last line break, so its absence alone does not mean a cut."""
        line = self[index]
        words = line.split()
        if line.endswith((b"\n", b"\r")) or not words:
            return False
        if self.is_sample[index]:
            earlier = np.flatnonzero(self.is_sample[:index])
            if not len(earlier):
                return True
            model = self[earlier[-1]].split()
            # What follows the last field's whole part: its decimals, or all of a status field.
            ending, full_ending = (len(last[-1].lstrip(b"-0123456789")) for last in (words, model))
            return len(words) < len(model) or ending < full_ending
        if words[0] in (b"EFIX", b"ESACC"):
            is_padded = len(line.rpartition(b"\t")[2]) >= EVENT_FIELD_WIDTH
            return not is_padded or len(words) < (8 if words[0] == b"EFIX" else 11)
        if words[0] == b"EBLINK":
            blink = WHOLE_BLINK.match(line)
            return not blink or int(blink[3]) < int(blink[2]) - int(blink[1])
        return len(words) < 3 or words[0] not in (b"MSG", b"END", b"INPUT", b"**")

    def samples_in(self, lines: slice) -> pa.StringArray:
        bounds = self._bounds[lines.start : lines.stop + 1]
        text = self._read(bounds.item(0), bounds.item(-1))
        buffers = pa.py_buffer(bounds - bounds[0]), pa.py_buffer(text)
        return pa.StringArray.from_buffers(len(bounds) - 1, *buffers).filter(self.is_sample[lines])


def _end_of_text(file: BinaryIO) -> int:
    """A crash can leave a file's unwritten end filled with zeros."""
    for first in reversed(range(0, file.seek(0, io.SEEK_END), SCAN_BYTES)):
        file.seek(first)
        if text := file.read(SCAN_BYTES).rstrip(b"\0"):
            return first + len(text)
    return 0


def numbers(fields: list[bytes]) -> list[float]:
    """As `number` for each, but quicker where all are plain, as in most events."""
    try:
        values = list(map(float, fields))
    except ValueError:
        values = [math.nan]
    return values if math.isfinite(sum(values)) else list(map(number, fields))


def number(field: bytes) -> float:
    """Raises ValueError for anything but a number or the mark of a missing one."""
    value = math.nan if field == b"." else float(field.replace(b",", b"."))
    return math.nan if math.isinf(value) else value
