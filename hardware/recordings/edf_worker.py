"""Run SR Research's EDF library in a process of its own, where a crash harms nothing.

`python -m gazebias.hardware.recordings.edf_worker EDF OUT` appends one pickled pair after another
to OUT, so that whatever came before a crash can still be read. A pair is a kind of item and its
values, under the field names of the library's C structures. edf.py starts this and reads OUT.
"""

import ctypes
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

# These kinds of item are our own: the library was loaded, the file's header, and its clean end.
LOADED, HEADER, FINISHED = "loaded", "header", "finished"
# These are the library's codes. A BLOCK item is the start or the end of a stretch of recording.
END_OF_FILE = 0
SAMPLE, MESSAGE, BUTTON, INPUT, BLOCK = 200, 24, 25, 28, 30
BLINK, SACCADE, FIXATION = 4, 6, 8
EVENT_FIELDS = (
    *("sttime", "entime", "eye", "gavx", "gavy", "ava", "gstx", "gsty", "genx", "geny", "pvel"),
    *("supd_x", "eupd_x", "supd_y", "eupd_y", "input", "buttons"),
)
BLOCK_FIELDS = ("time", "state", "sample_rate", "eye", "pupil_type", "filter_type", "sflags")
SAMPLE_FIELDS = ("time", "flags", "gx", "gy", "hx", "hy", "px", "py", "pa", "rx", "ry", "input")
BATCH_SAMPLES = 4096
# The vendor's own converter also checks the events' consistency, and mends it.
CHECK_AND_FIX = 2
LOAD_EVENTS = LOAD_SAMPLES = 1


def items(path: str) -> Iterator[tuple[int | str, Any]]:
    """Yield the file's items in order. Samples come in batches, as an array for each field."""
    from eyelinkio.edf import _edf2py as library

    yield LOADED, None
    error = ctypes.c_int()
    file = library.edf_open_file(
        path.encode(), CHECK_AND_FIX, LOAD_EVENTS, LOAD_SAMPLES, ctypes.byref(error)
    )
    if not file or error.value:
        return
    header = ctypes.create_string_buffer(library.edf_get_preamble_text_length(file) + 1)
    library.edf_get_preamble_text(file, header, len(header))
    yield HEADER, header.value

    advance, current = library.edf_get_next_data, library.edf_get_float_data
    sample_type = np.dtype(library.FSAMPLE)
    sample_bytes = sample_type.itemsize
    # Copying each sample's bytes, and letting NumPy read them all, is far quicker than ctypes.
    batch: list[bytes] = []
    while True:
        kind = advance(file)
        if kind == SAMPLE:
            batch.append(ctypes.string_at(current(file), sample_bytes))
        if batch and (kind in (END_OF_FILE, BLOCK) or len(batch) == BATCH_SAMPLES):
            samples = np.frombuffer(b"".join(batch), sample_type)
            yield SAMPLE, {name: samples[name].copy() for name in SAMPLE_FIELDS}
            batch.clear()
        if kind == END_OF_FILE:
            break
        if kind in (BLOCK, MESSAGE, BLINK, SACCADE, FIXATION, BUTTON, INPUT):
            yield kind, _values(kind, current(file).contents)
    yield FINISHED, None


def _values(kind: int, item: Any) -> dict[str, Any]:
    """Copy the fields of the library's current item, a C union of `rec` (a block) and `fe`."""
    if kind == BLOCK:
        return {name: getattr(item.rec, name) for name in BLOCK_FIELDS}
    if kind != MESSAGE:
        return {name: getattr(item.fe, name) for name in EVENT_FIELDS}
    text = b""
    if item.fe.message:
        # The library's string is a length followed by that many bytes, which start at field `c`.
        string = item.fe.message.contents
        first = ctypes.addressof(string) + type(string).c.offset
        text = ctypes.string_at(first, max(string.len, 0)).partition(b"\0")[0]
    return {"sttime": item.fe.sttime, "text": text}


if __name__ == "__main__":
    with Path(sys.argv[2]).open("wb", buffering=0) as out:
        for pair in items(sys.argv[1]):
            out.write(pickle.dumps(pair))
