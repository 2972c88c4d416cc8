"""Write one eye's samples in one run of a BIDS export, with its fixations, saccades and blinks.

BIDS calls such recordings "physio", and wants a row for every tick of the sampling clock, with no
gaps. We record only during *episodes* (trials and gaze checks). So the samples are put on a regular
*grid*, whose row r stands for the time r * step_ms on the task's clock, and other rows are n/a.
"""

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

from gazebias.sessions.bids.runs import BidsRun, eye_prefixes
from gazebias.sessions.bids.tsv import MISSING, as_tsv, compressed, dictionary
from gazebias.sessions.storage.files import write_json
from gazebias.sessions.storage.records import Calibration, SessionInfo
from gazebias.sessions.storage.samples import Samples
from gazebias.sessions.trials.kinds import Column

# Finds the events in one eye's samples. It returns the arrays kind, start_ms, end_ms and those of
# POSITIONS, each with an entry for each event.
FindEvents = Callable[[SessionInfo, Samples], Mapping[str, NDArray[Any]]]

EYE_FIELDS = ("x_px", "y_px", "pupil")
# A long pause is written in pieces of this many rows, to bound the memory.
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


def write_eye(stem: Path, run: BidsRun, eye: str, zero_ms: float, find_events: FindEvents) -> None:
    """Write one eye's files, whose paths begin with `stem` and whose rows begin at `zero_ms`.

    Only one episode is in memory at a time. An eye without samples gets no files.
    """
    episodes = _eye_samples(run, eye)
    if (first := next(episodes, None)) is None:
        return
    step_ms, events_by_episode = 1000 / run.rate_hz, []
    next_row = round(zero_ms / step_ms)
    with compressed(Path(f"{stem}_physio.tsv.gz")) as file:
        for samples in chain([first], episodes):
            rows = grid_rows(samples, step_ms, next_row)
            first_row, last_row = rows[0], rows[-1]
            for gap_start in range(next_row, first_row, GAP_ROWS_AT_ONCE):
                gap_stop = min(gap_start + GAP_ROWS_AT_ONCE, first_row)
                _write_rows(file, np.arange(gap_start, gap_stop) * step_ms)
            times_ms = np.arange(first_row, last_row + 1) * step_ms
            _write_rows(file, times_ms, samples, rows - first_row)
            next_row = last_row + 1
            # The events must be timed like the rows that were written.
            samples["time_ms"] = rows * step_ms
            events_by_episode.append(find_events(run.part.info, samples))
    write_json(Path(f"{stem}_physio.json"), _physio_sidecar(run, eye, zero_ms))
    joined = {
        name: np.concatenate([events[name] for events in events_by_episode])
        for name in events_by_episode[0]
    }
    _write_events(stem, run.part.info.task, joined)


def start_ms(run: BidsRun) -> float:
    """Return the time of the run's first row, which is the same for both eyes."""
    first, step_ms = run.episodes[0], 1000 / run.rate_hz
    times_ms = [
        *run.part.samples(first)["time_ms"][:1],
        *(flip.flip_ms for flip in first.flips[:1]),
    ]
    return float(np.floor(min(times_ms, default=0) / step_ms) * step_ms)


def grid_rows(samples: Samples, step_ms: float, first_free: int) -> NDArray[np.int64]:
    """Return the grid's row for each sample of an episode, from `first_free` on and never twice.

    The first sample is placed by the task's clock. The others are spaced from it by whole
    steps, so that rounding cannot open a gap between neighbours.
    """
    steps = np.rint((samples["time_ms"] - samples["time_ms"][0]) / step_ms).astype(np.int64)
    wanted = round(samples["time_ms"][0] / step_ms) + steps
    # Rows rise strictly if row - index never falls. So a running maximum of that difference moves
    # each sample whose row is taken on to the next free one.
    indices = np.arange(len(wanted))
    return np.maximum.accumulate(np.maximum(wanted - indices, first_free)) + indices


def _eye_samples(run: BidsRun, eye: str) -> Iterator[Samples]:
    """Yield each episode's samples, with this eye moved to the columns of the followed one."""
    for episode in run.episodes:
        prefix = eye_prefixes(episode.recording).get(eye)
        if prefix is not None and len(samples := run.part.samples(episode)):
            for name in EYE_FIELDS:
                samples[name] = samples[prefix + name]
            yield samples


def _write_rows(
    file: gzip.GzipFile,
    times_ms: NDArray[np.float64],
    samples: Samples | None = None,
    rows: NDArray[np.int64] | None = None,
) -> None:
    """Write a row for each time. The samples go into `rows`, and all other cells are n/a."""
    # Whole numbers are formatted several times faster.
    is_whole = not (times_ms[:2] % 1).any()
    timestamps = times_ms.astype(np.int64) if is_whole else times_ms
    columns: dict[str, NDArray[np.number]] = {"timestamp": timestamps}
    for name in EYE_FIELDS:
        columns[name] = np.full(len(times_ms), np.nan, np.float32)
        if samples is not None:
            columns[name][rows] = np.where(np.isfinite(samples[name]), samples[name], np.nan)
            columns[name] = columns[name].round(2)
    text = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
    pyarrow.csv.write_csv(pa.table(columns), text, options)
    file.write(text.getvalue().to_pybytes().replace(b"nan", MISSING.encode()))


def _write_events(stem: Path, task: str, events: Mapping[str, NDArray[Any]]) -> None:
    if not len(events["kind"]):
        return
    table = {
        "onset": events["start_ms"],
        "duration": ((events["end_ms"] - events["start_ms"]) / 1000).round(4),
        "trial_type": events["kind"],
        **{name: events[name].round(2) for name in POSITIONS},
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


def _physio_sidecar(run: BidsRun, eye: str, first_row_ms: float) -> dict[str, object]:
    """Describe the recording, for the JSON file beside the samples."""
    info, facts = run.part.info, run.tracker_facts
    attempts = [attempt for attempt in run.part.all(Calibration) if attempt.eye in (None, eye)]
    # An earlier validation says nothing of a calibration that came after it.
    last = attempts[-1] if attempts and attempts[-1].kind == "validation" else None
    fields = {
        "TaskName": info.task,
        "PhysioType": "eyetrack",
        "SamplingFrequency": run.rate_hz,
        "StartTime": round((first_row_ms - run.zero_ms(first_row_ms)) / 1000, 5),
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
            "CalibrationCount": sum(attempt.kind == "calibration" for attempt in attempts) or None,
            "RawDataFilters": f"EyeLink link filter, level {info.rig.tracker.link_filter_level}",
        }
    known = {name: value for name, value in fields.items() if value is not None}
    return known | dictionary(PHYSIO_COLUMNS)
