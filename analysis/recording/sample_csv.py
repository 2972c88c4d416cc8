"""Write millions of samples as CSV in about the time that it takes to read them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gazebias.analysis.gaze.sampling import Floats
from gazebias.sessions.storage.files import write_pieces

CHUNK_ROWS = 65_536
COMMA, NOTHING = pa.scalar(","), pa.scalar("")


def write_samples_csv(path: Path, samples: pd.DataFrame) -> None:
    """The table holds only numbers, so no cell can be taken for a formula. NaN is left empty."""
    write_pieces(path, _pieces(samples))


def _pieces(samples: pd.DataFrame) -> Iterator[bytes]:
    """The whole text would take as much memory again as the samples."""
    columns = [values.to_numpy() for _, values in samples.items()]
    # Each row starts with the line break that ends the one before it.
    yield ",".join(samples.columns).encode()
    for first in range(0, len(samples), CHUNK_ROWS):
        times_ms, *others = (values[first : first + CHUNK_ROWS] for values in columns)
        cells = [_time_cells(times_ms), *map(_cells, others)]
        rows = pc.binary_join_element_wise(*cells, COMMA)
        _, offsets, text = rows.buffers()
        yield text[: np.frombuffer(offsets, dtype=np.int32)[len(rows)]]
    yield b"\n"


def _time_cells(times_ms: Floats) -> pa.Array:
    whole_ms = times_ms.astype(np.int64)
    text = pa.array(whole_ms if (whole_ms == times_ms).all() else times_ms).cast(pa.string())
    return pc.binary_replace_slice(text, 0, 0, "\n")


def _cells(values: Floats) -> pa.Array:
    """A column repeats few values, so each is turned into text only once."""
    coded = pa.array(values).dictionary_encode()
    distinct = coded.dictionary
    return pc.if_else(pc.is_nan(distinct), NOTHING, distinct.cast(pa.string())).take(coded.indices)
