"""Gaze samples, in the one form that every tracker gives and every session stores.

`Samples` is a NumPy structured array with one element for each sample, in the order of time, and
the fields of `SAMPLE`. Positions are pixels from the screen's top left corner, with y downward,
and the pupil is an area in the tracker's units. A lost eye is NaN. Each episode (a trial or a gaze
check) is saved as one Parquet file.
"""

import io
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gazebias.sessions.storage.files import FORMAT_VERSION, write_bytes

SAMPLE = np.dtype(
    [
        ("time_ms", "f8"),  # on the clock of flips and key presses
        ("tracker_ms", "f8"),  # on the tracker's own clock, as in its EDF file
        ("x_px", "f4"),  # of the eye that the task follows
        ("y_px", "f4"),
        ("pupil", "f4"),
        ("other_x_px", "f4"),  # of the other eye, in a binocular recording
        ("other_y_px", "f4"),
        ("other_pupil", "f4"),
    ]
)
PARQUET_END = b"PAR1"
COLUMNS: tuple[str, ...] = SAMPLE.names or ()
Samples = NDArray[np.void]
_LOST = np.array([(np.nan,) * len(COLUMNS)], dtype=SAMPLE)


def lost_samples(count: int) -> Samples:
    """Return samples with every field missing, for a tracker to fill."""
    return _LOST.repeat(count)


def write_samples(path: Path, samples: Samples) -> None:
    table = pa.table(
        {name: np.ascontiguousarray(samples[name]) for name in COLUMNS},
        metadata={"format_version": str(FORMAT_VERSION)},
    )
    buffer = io.BytesIO()
    pq.write_table(
        table,
        buffer,
        compression="zstd",
        use_dictionary=False,
        use_byte_stream_split=True,
        write_statistics=False,
    )
    write_bytes(path, buffer.getvalue())


def is_torn_sample_file(path: Path) -> bool:
    """Tell whether a file lacks Parquet's closing mark, as when a power cut left it empty."""
    if path.suffix != ".parquet":
        return False
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, io.SEEK_END) - len(PARQUET_END)))
        return file.read() != PARQUET_END


def read_samples(path: Path) -> Samples:
    with pq.ParquetFile(path) as file:
        table = file.read(use_threads=False)
    samples = np.empty(table.num_rows, dtype=SAMPLE)
    for name in COLUMNS:
        samples[name] = table[name].to_numpy()
    return samples
