"""Turn one EyeLink file into an output folder: the report, its tables, and every sample as CSV."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gazebias.analysis.gaze.sampling import Floats
from gazebias.analysis.recording.measures import RecordingMeasures, measure_recording
from gazebias.analysis.recording.sections import SAMPLES_FILE, recording_sections
from gazebias.analysis.recording.trials import TrialOptions
from gazebias.analysis.report.out_folder import OutFolder
from gazebias.analysis.report.write import write_report
from gazebias.hardware.recordings.read import read_recording
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.gaze import GazeSettings
from gazebias.sessions.storage.files import write_pieces

CHUNK_ROWS = 65_536
COMMA, EMPTY_CELL = pa.scalar(","), pa.scalar("")


class ExportedRecording(NamedTuple):
    report: Path
    measures: RecordingMeasures


def export_recording(
    file: Path,
    out: Path,
    settings: GazeSettings,
    options: TrialOptions,
    px_per_deg: float | None = None,
    encoding: str = "utf-8",
    progress: Progress = silent,
) -> ExportedRecording:
    """Read and measure the file, and write the results. `px_per_deg` is for a file without it."""
    if options.area_folder and not options.area_folder.is_dir():
        raise GazebiasError(
            f"{options.area_folder} is not a folder. Name the one with the .ias files."
        )
    folder = OutFolder(out, "gaze")
    folder.check([file])
    progress("Reading the file", 0, 1)
    recording = read_recording(file, encoding)
    progress("Reading the file", 1, 1)
    progress("Measuring gaze", 0, 1)
    measures = measure_recording(recording, settings, options, px_per_deg)
    sections = recording_sections(measures)
    progress("Measuring gaze", 1, 1)
    # Arrow writes the samples without the interpreter, which meanwhile draws the figures.
    with folder.replacing(sections, SAMPLES_FILE), ThreadPoolExecutor(1) as background:
        writing = background.submit(write_samples_csv, out / SAMPLES_FILE, measures.samples())
        report = write_report(out, f"Gaze recording {file.name}", sections, progress=progress)
        writing.result()
    return ExportedRecording(report, measures)


def write_samples_csv(path: Path, samples: pd.DataFrame) -> None:
    """Write millions of samples in about the time that it takes to read them, unlike `to_csv`.

    The first column must be the time. The table holds only numbers, so no cell needs quoting or
    can be taken for a formula. NaN becomes an empty cell.
    """
    write_pieces(path, _csv_pieces(samples))


def _csv_pieces(samples: pd.DataFrame) -> Iterator[bytes]:
    """Yield the text in pieces, as all of it would take as much memory again as the samples."""
    columns = [values.to_numpy() for _, values in samples.items()]
    yield ",".join(samples.columns).encode()
    for first in range(0, len(samples), CHUNK_ROWS):
        times_ms, *others = (values[first : first + CHUNK_ROWS] for values in columns)
        rows = pc.binary_join_element_wise(_time_cells(times_ms), *map(_cells, others), COMMA)
        # Arrow keeps an array's strings end to end in one buffer. Since each row starts with a
        # line break, that buffer is already the text of the file.
        _, offsets, text = rows.buffers()
        yield text[: np.frombuffer(offsets, dtype=np.int32)[len(rows)]]
    yield b"\n"


def _time_cells(times_ms: Floats) -> pa.Array:
    """Return the times as text, each after the line break that ends the row before it."""
    whole_ms = times_ms.astype(np.int64)
    text = pa.array(whole_ms if (whole_ms == times_ms).all() else times_ms).cast(pa.string())
    return pc.binary_replace_slice(text, 0, 0, "\n")


def _cells(values: Floats) -> pa.Array:
    """Return the values as text. A column repeats few values, so each is converted only once."""
    coded = pa.array(values).dictionary_encode()
    distinct = coded.dictionary
    texts = pc.if_else(pc.is_nan(distinct), EMPTY_CELL, distinct.cast(pa.string()))
    return texts.take(coded.indices)
