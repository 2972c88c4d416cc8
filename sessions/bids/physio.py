"""One eye's samples on a regular grid, and its fixations, saccades and blinks."""

import gzip
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from gazebias.sessions.bids.runs import Run, eye_prefixes
from gazebias.sessions.bids.tsv import MISSING, as_tsv, compressed, dictionary
from gazebias.sessions.storage.files import write_json
from gazebias.sessions.storage.records import Calibration, SessionInfo
from gazebias.sessions.storage.samples import Samples
from gazebias.sessions.trials.kinds import Column

# Given one eye's samples: kind, start_ms, end_ms and POSITIONS, with an entry for each event.
FindEvents = Callable[[SessionInfo, Samples], Mapping[str, NDArray[Any]]]

MEASURES = ("x_px", "y_px", "pupil")
GAP_ROWS_AT_ONCE = 100_000
PHYSIO_COLUMNS = {
    "timestamp": Column("The task's clock, which starts afresh in each run", "ms"),
    "x_coordinate": Column("Gaze, from the screen's left edge", "pixel"),
    "y_coordinate": Column("Gaze, down from the screen's top edge", "pixel"),
    "pupil_size": Column("Pupil area, in the tracker's own units", "arbitrary"),
}
POSITIONS = {
    f"{prefix}{axis}_px": Column(f"The {which} {axis} position of gaze in the event", "pixel")
    for prefix, which in (("", "mean"), ("start_", "first"), ("end_", "last"))
    for axis in "xy"
}
EVENT_COLUMNS = {
    "onset": Column("The event's start, as in the timestamp column of the samples", "ms"),
    "duration": Column("The event's length", "s"),
    "trial_type": Column("The kind of event: fixation, saccade or blink"),
    **POSITIONS,
}


def write_eye(stem: Path, run: Run, eye: str, zero_ms: float, find_events: FindEvents) -> None:
    """Holds one episode in memory at a time. An eye without samples gets no files."""
    stretches = _stretches(run, eye)
    if (first := next(stretches, None)) is None:
        return
    step_ms, events = 1000 / run.rate_hz, []
    next_row = round(zero_ms / step_ms)
    with compressed(Path(f"{stem}_physio.tsv.gz")) as file:
        for samples in chain([first], stretches):
            rows = grid_rows(samples, step_ms, next_row)
            for at in range(next_row, rows[0], GAP_ROWS_AT_ONCE):
                _write_rows(file, np.arange(at, min(at + GAP_ROWS_AT_ONCE, rows[0])) * step_ms)
            _write_rows(file, np.arange(rows[0], rows[-1] + 1) * step_ms, samples, rows - rows[0])
            samples["time_ms"], next_row = rows * step_ms, rows[-1] + 1
            events.append(find_events(run.part.info, samples))
    write_json(Path(f"{stem}_physio.json"), _physio_sidecar(run, eye))
    found = {name: np.concatenate([each[name] for each in events]) for name in events[0]}
    _write_events(stem, run.part.info.task, found)


def start_ms(run: Run) -> float:
    """The time of the first row, the same for both eyes. The onsets of events count from it."""
    first, step_ms = run.episodes[0], 1000 / run.rate_hz
    times_ms = [*run.part.samples(first)["time_ms"][:1], *(f.flip_ms for f in first.flips[:1])]
    return float(np.floor(min(times_ms, default=0) / step_ms) * step_ms)


def grid_rows(samples: Samples, step_ms: float, first_free: int) -> NDArray[np.int64]:
    """A row for each sample of an episode, never the same twice.

    The tracker's own clock spaces them, so that rounding cannot open a gap between neighbours.
    """
    spacing = np.rint((samples["tracker_ms"] - samples["tracker_ms"][0]) / step_ms)
    rows = spacing.astype(np.int64) + round(samples["time_ms"][0] / step_ms)
    order = np.arange(len(rows))
    return np.maximum.accumulate(np.maximum(rows - order, first_free)) + order


def _stretches(run: Run, eye: str) -> Iterator[Samples]:
    """Each episode's samples, with this eye in the columns of the one that was followed."""
    for episode in run.episodes:
        prefix = eye_prefixes(episode.recording).get(eye)
        if prefix is not None and len(samples := run.part.samples(episode)):
            for name in MEASURES:
                samples[name] = samples[prefix + name]
            yield samples


def _write_rows(
    file: gzip.GzipFile,
    times_ms: NDArray[Any],
    samples: Samples | None = None,
    rows: NDArray[np.int64] | None = None,
) -> None:
    # Whole numbers are formatted several times faster.
    is_whole = not (times_ms[:2] % 1).any()
    columns = {"timestamp": times_ms.astype(np.int64) if is_whole else times_ms}
    for name in MEASURES:
        columns[name] = np.full(len(times_ms), np.nan, np.float32)
        if samples is not None:
            columns[name][rows] = np.where(np.isfinite(samples[name]), samples[name], np.nan)
            columns[name] = columns[name].round(2)
    text = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
    pyarrow.csv.write_csv(pa.table(columns), text, options)
    file.write(text.getvalue().to_pybytes().replace(b"nan", MISSING.encode()))


def _write_events(stem: Path, task: str, found: Mapping[str, NDArray[Any]]) -> None:
    if not len(found["kind"]):
        return
    table = {
        "onset": found["start_ms"],
        "duration": ((found["end_ms"] - found["start_ms"]) / 1000).round(4),
        "trial_type": found["kind"],
        **{name: found[name].round(2) for name in POSITIONS},
    }
    with compressed(Path(f"{stem}_physioevents.tsv.gz")) as file:
        file.write(as_tsv(pd.DataFrame(table), header=False).encode())
    sidecar = {
        "TaskName": task,
        "Description": "Found in this eye's samples by gazebias, not by the tracker. The "
        "thresholds are under study.gaze in the session's file in code/.",
        "Columns": list(EVENT_COLUMNS),
        "OnsetSource": "timestamp",
    }
    write_json(Path(f"{stem}_physioevents.json"), sidecar | dictionary(EVENT_COLUMNS))


def _physio_sidecar(run: Run, eye: str) -> dict[str, Any]:
    info, facts = run.part.info, run.tracker_facts
    attempts = [each for each in run.part.all(Calibration) if each.eye in (None, eye)]
    # An earlier validation says nothing of a calibration that came after it.
    last = attempts[-1] if attempts and attempts[-1].kind == "validation" else None
    fields = {
        "TaskName": info.task,
        "PhysioType": "eyetrack",
        "SamplingFrequency": run.rate_hz,
        "StartTime": 0,
        "Columns": list(PHYSIO_COLUMNS),
        "RecordedEye": eye,
        "SampleCoordinateSystem": "gaze-on-screen",
        "ManufacturersModelName": facts.get("model"),
        "SoftwareVersions": facts.get("host_software"),
        "AverageCalibrationError": last and last.mean_error_deg,
        "MaximalCalibrationError": last and last.max_error_deg,
    }
    if info.tracker == "eyelink":
        fields |= {
            "Manufacturer": "SR Research",
            "CalibrationType": f"HV{info.rig.tracker.calibration_points}",
            "CalibrationCount": sum(each.kind == "calibration" for each in attempts) or None,
            "RawDataFilters": f"EyeLink link filter, level {info.rig.tracker.link_filter_level}",
        }
    known = {name: value for name, value in fields.items() if value is not None}
    return known | dictionary(PHYSIO_COLUMNS)
