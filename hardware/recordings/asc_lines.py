"""The lines of an ASC file, found and told apart without a Python loop over the samples."""

import math
import re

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
    def __init__(self, content: bytes) -> None:
        if b"\n" not in content:
            content = content.replace(b"\r", b"\n")
        self._content = content
        codes = np.frombuffer(content, dtype=np.uint8)
        starts, initials, count = [np.zeros(1, dtype=np.int64)], [codes[:1]], 0
        for first in range(0, len(codes) - 1, SCAN_BYTES):
            piece = codes[first : min(first + SCAN_BYTES, len(codes) - 1)]
            starts.append(np.flatnonzero(piece == ord("\n")) + first + 1)
            initials.append(codes[starts[-1]])
            count += len(starts[-1])
            if count > MAX_LINES:
                raise GazebiasError(f"it has over {MAX_LINES:,} lines. Convert it in parts.")
        self._bounds = np.concatenate([*starts, [len(codes)]])
        first_codes = np.concatenate(initials)
        self.is_sample = (ord("0") <= first_codes) & (first_codes <= ord("9"))
        """True at first for every line that starts with a digit; the reader clears exceptions."""

    def __len__(self) -> int:
        return len(self.is_sample)

    def __getitem__(self, index: int) -> bytes:
        return self._content[self._bounds.item(index) : self._bounds.item(index + 1)]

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

    def as_arrow(self) -> pa.LargeStringArray:
        buffers = pa.py_buffer(self._bounds), pa.py_buffer(self._content)
        return pa.LargeStringArray.from_buffers(len(self), *buffers)


def number(field: bytes) -> float:
    """Raises ValueError for anything but a number or the mark of a missing one."""
    value = math.nan if field == b"." else float(field.replace(b",", b"."))
    return math.nan if math.isinf(value) else value
