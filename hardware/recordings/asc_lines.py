"""Index the lines of an EyeLink's ASC file, and read the numbers in them.

An hour of recording is millions of lines, nearly all gaze samples, which start with a digit.
`Lines` finds where every line starts, and which are samples, with NumPy and no loop over them.
asc.py then reads the other lines one by one, and asc_samples.py the samples in bulk.
"""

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
# A lone dot marks a missing value.
VALUE = rf"(?:{NUMBER}|\.|(?i:nan))"
# A sample has a time and at least three values: x, y and the pupil's size.
SAMPLE = re.compile(rf"(?=\d)({NUMBER})(?:\s+{VALUE}){{3}}(?:\s|$)".encode())
WHOLE_BLINK = re.compile(
    rb"EBLINK\s+[LR]\s+(?P<start>\d+)\S*\s+(?P<end>\d+)\S*\s+(?P<duration>\d+)"
)
WORDS_IN_WHOLE_EVENT = {b"EFIX": 8, b"ESACC": 11}
# The converter pads the last value of a fixation or a saccade to this width.
EVENT_FIELD_WIDTH = 7
MAX_LINES = 60_000_000
SCAN_BYTES = 1 << 20


class Lines:
    """The file as a sequence of lines. Only their starts are kept; text is read when asked for."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, Lock()
        end = _end_of_text(file)
        file.seek(0)
        opening = file.read(SCAN_BYTES)
        # Old Mac programs end a line with a carriage return alone.
        self._breaks_with_return = b"\n" not in opening
        start = len(opening) - len(opening.removeprefix(codecs.BOM_UTF8))
        starts, are_samples, count = [], [], 0
        for first in range(start, end, SCAN_BYTES):
            # The byte before a piece says whether the piece begins with a line.
            before = b"\n" if first == start else self._read(first - 1, first)
            piece = before + self._read(first, min(first + SCAN_BYTES, end))
            codes = np.frombuffer(piece, dtype=np.uint8)
            line_starts = np.flatnonzero(codes[:-1] == ord("\n"))
            initials = codes[1:][line_starts]
            starts.append((first + line_starts).astype(np.int32))
            are_samples.append((ord("0") <= initials) & (initials <= ord("9")))
            count += len(line_starts)
            if count > MAX_LINES:
                raise GazebiasError(f"it has over {MAX_LINES:,} lines. Convert it in parts.")
        # Line i is the bytes from _bounds[i] up to _bounds[i + 1].
        self._bounds = np.concatenate([*starts, [end]], dtype=np.int32)
        self.is_sample = np.concatenate(are_samples)
        """True at first for every line that starts with a digit; the reader clears exceptions."""

    def __len__(self) -> int:
        return len(self.is_sample)

    def __getitem__(self, index: int) -> bytes:
        return self._read(self._bounds.item(index), self._bounds.item(index + 1))

    def _read(self, start: int, stop: int) -> bytes:
        # Several threads convert samples at once, and they share the file's position.
        with self._lock:
            self._file.seek(start)
            text = self._file.read(stop - start)
        if len(text) < stop - start:
            raise GazebiasError("it shrank while it was read. Wait until it has been written.")
        return text.replace(b"\r", b"\n") if self._breaks_with_return else text

    def is_cut(self, index: int) -> bool:
        """Say whether the file's last line was cut off, so that its last value may be wrong.

        Editors drop a file's last line break, so its absence alone does not mean a cut. The line
        must also be shorter than a whole one of its kind.
        """
        line = self[index]
        words = line.split()
        if line.endswith((b"\n", b"\r")) or not words:
            return False
        if self.is_sample[index]:
            earlier = np.flatnonzero(self.is_sample[:index])
            if not len(earlier):
                return True
            whole_words = self[earlier[-1]].split()
            is_last_word_short = _length_of_tail(words[-1]) < _length_of_tail(whole_words[-1])
            return len(words) < len(whole_words) or is_last_word_short
        if words[0] in WORDS_IN_WHOLE_EVENT:
            is_padded = len(line.rpartition(b"\t")[2]) >= EVENT_FIELD_WIDTH
            return not is_padded or len(words) < WORDS_IN_WHOLE_EVENT[words[0]]
        if words[0] == b"EBLINK":
            blink = WHOLE_BLINK.match(line)
            return not blink or int(blink["duration"]) < int(blink["end"]) - int(blink["start"])
        return len(words) < 3 or words[0] not in (b"MSG", b"END", b"INPUT", b"**")

    def samples_in(self, lines: slice) -> pa.StringArray:
        """Return the sample lines in this range as an Arrow array, made without copying them."""
        bounds = self._bounds[lines.start : lines.stop + 1]
        text = self._read(bounds.item(0), bounds.item(-1))
        buffers = pa.py_buffer(bounds - bounds[0]), pa.py_buffer(text)
        return pa.StringArray.from_buffers(len(bounds) - 1, *buffers).filter(self.is_sample[lines])


def _length_of_tail(word: bytes) -> int:
    """Count what follows a word's whole number: its decimals, or all of a status field."""
    return len(word.lstrip(b"-0123456789"))


def _end_of_text(file: BinaryIO) -> int:
    """Return where the text ends, since a crash can leave a file's unwritten end full of zeros."""
    for first in reversed(range(0, file.seek(0, io.SEEK_END), SCAN_BYTES)):
        file.seek(first)
        if text := file.read(SCAN_BYTES).rstrip(b"\0"):
            return first + len(text)
    return 0


def numbers(fields: list[bytes]) -> list[float]:
    """Apply `number` to each field, by a quicker way where all are plain, as in most events."""
    try:
        values = list(map(float, fields))
    except ValueError:
        values = [math.nan]
    return values if math.isfinite(sum(values)) else list(map(number, fields))


def number(field: bytes) -> float:
    """Read a number, or NaN for the dot that marks a missing one. Anything else is a ValueError."""
    value = math.nan if field == b"." else float(field.replace(b",", b"."))
    return math.nan if math.isinf(value) else value
