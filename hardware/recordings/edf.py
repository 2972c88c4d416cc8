"""Read an EyeLink's binary EDF file through the vendor's library, which eyelinkio ships.

The library can crash or hang on a damaged file, so edf_worker.py runs it in another process. That
hands back a list of items, each a kind and its values under the library's own field names. Here
they become the same `Contents` as an ASC file gives. Whatever came before a crash is kept.
"""

import math
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebias.hardware.recordings import edf_worker as worker
from gazebias.hardware.recordings.contents import (
    Columns,
    Contents,
    InputChange,
    RecordingBlock,
    TrackerEvent,
)
from gazebias.sessions.errors import GazebiasError


class Item(NamedTuple):
    """One thing that the worker read. For samples, the values are arrays for a whole batch."""

    kind: int | str
    values: Any


class PositionFields(NamedTuple):
    """How the library holds positions in one unit."""

    flag: int
    """The bit of a block's flags that says that it has them."""
    prefix: str
    """The letter that starts the names of their fields, as in gx and gy."""


SIGNATURE = b"SR_RESEARCH"
# The library refuses a file that lacks its end mark, which is a run of zeros.
END_MARK = bytes(1024)
# The library is taken to hang after this long, plus a time for each byte of the file.
PATIENCE_S = 15.0
PATIENCE_S_PER_BYTE = 1e-6
EYES_OF_CODE = {1: "left", 2: "right", 3: "left right"}
KINDS = {worker.FIXATION: "fixation", worker.SACCADE: "saccade", worker.BLINK: "blink"}
# Bits of a sample's flags.
HALF_MS_LATER, HAS_INPUT, HAS_RESOLUTION = 0x0002, 0x0040, 0x0200
# The first unit that a block has is used: screen pixels, head-referenced, or the camera's own.
POSITIONS = {
    "px": PositionFields(0x0400, "g"),
    "href": PositionFields(0x0800, "h"),
    "raw": PositionFields(0x1000, "p"),
}


def read_edf(content: bytes) -> Contents:
    if find_spec("eyelinkio") is None:
        raise GazebiasError(
            "EDF files need the eyelink extra. In the gazebias folder, run "
            '`uv sync --extra eyelink` or `pip install ".[eyelink]"`.'
        )
    items = _run_library(content)
    if not items:
        raise GazebiasError(
            "SR Research's EDF library did not load on this computer. Reinstall the eyelink "
            "extra, or convert the file with edf2asc and read the ASC file."
        )
    if items[-1].kind == worker.FINISHED:
        return _contents(items)
    if items[-1].kind == worker.LOADED:
        # The library would not open it, as happens when the recording was never closed.
        items = _without_last_record(_run_library(content + END_MARK))
    contents = _contents(items)
    times_ms = [
        *contents.samples["time_ms"][-1:],
        *(last.time_ms for last in contents.messages[-1:]),
    ]
    if not times_ms:
        raise GazebiasError(
            "it is a damaged EDF file, and nothing in it could be read. Copy it from the "
            "tracker again, or try `edf2asc -failsafe`."
        )
    contents.notes.append(
        f"The file is cut off or damaged: what could be read ends at tracker time "
        f"{max(times_ms):.12g} ms. Copy it from the tracker again if you can."
    )
    return contents


def _run_library(content: bytes) -> list[Item]:
    """Return all that the library gave before it finished, crashed or ran out of time."""
    with TemporaryDirectory() as folder:
        # The library takes its path as bytes, which on Windows cannot spell every folder.
        Path(folder, "copy.edf").write_bytes(content)
        out = Path(folder, "items")
        out.touch()
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [sys.executable, "-m", worker.__name__, "copy.edf", out.name],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=PATIENCE_S + PATIENCE_S_PER_BYTE * len(content),
            )
        items = []
        with out.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
            while True:
                items.append(Item(*pickle.load(file)))
        return items


def _without_last_record(items: list[Item]) -> list[Item]:
    """Drop a cut-off file's last sample and event, which the added zeros may have completed."""
    records = [item for item in items if item.kind != worker.FINISHED]
    if records and records[-1].kind == worker.SAMPLE:
        batch = records.pop().values
        records.append(Item(worker.SAMPLE, {name: values[:-1] for name, values in batch.items()}))
    # A batch of samples is written after the events that came among them.
    others = [index for index, (kind, _) in enumerate(records) if kind != worker.SAMPLE]
    if others and records[others[-1]].kind not in (worker.BLOCK, worker.HEADER):
        del records[others[-1]]
    return records


def _contents(items: list[Item]) -> Contents:
    contents = Contents()
    parts: list[Columns] = []
    for kind, values in items:
        if kind == worker.HEADER:
            contents.header = values.strip().splitlines()
        elif kind == worker.BLOCK:
            _mark_block(contents, values)
        elif kind == worker.SAMPLE and contents.blocks:
            parts.append(_samples(values, contents.blocks))
            contents.samples_passed += len(values["time"])
        elif kind == worker.MESSAGE:
            contents.add_message(values["sttime"], values["text"])
        elif kind in KINDS:
            rate_hz = contents.blocks[-1].rate_hz if contents.blocks else math.nan
            contents.add_event(_event(KINDS[int(kind)], values, 1000 / rate_hz))
        elif kind == worker.INPUT:
            contents.add_input(InputChange(values["sttime"], "port", values["input"]))
        elif kind == worker.BUTTON:
            for change in _button_changes(values["sttime"], values["buttons"]):
                contents.add_input(change)
    for name in dict.fromkeys(name for part in parts for name in part):
        contents.samples[name] = np.concatenate(
            [part[name] if name in part else np.full(len(part["block"]), np.nan) for part in parts]
        )
    _measure_resolution(contents)
    return contents


def _mark_block(contents: Contents, values: dict[str, Any]) -> None:
    """Open a block, or close the last one, as the item's `state` says."""
    if values["state"]:
        held = (unit for unit, fields in POSITIONS.items() if values["sflags"] & fields.flag)
        block = RecordingBlock(
            start_ms=values["time"],
            eyes=EYES_OF_CODE.get(values["eye"], "left right"),
            rate_hz=values["sample_rate"] or math.nan,
            position_unit=next(held, "px"),
            pupil_measure="diameter" if values["pupil_type"] else "area",
            filter_level=values["filter_type"],
            has_start=True,
        )
        contents.add_block(block)
    elif blocks := contents.blocks:
        blocks[-1].end_ms, blocks[-1].has_end = values["time"], True


def _samples(batch: dict[str, Any], blocks: list[RecordingBlock]) -> Columns:
    """Turn a batch of the last block's samples into our columns."""
    flags, letter = batch["flags"], POSITIONS[blocks[-1].position_unit].prefix
    columns = {
        "time_ms": batch["time"] + np.where(flags & HALF_MS_LATER, 0.5, 0.0),
        "block": np.full(len(flags), len(blocks)),
    }
    for eye in blocks[-1].eyes.split():
        # The library's arrays have a column for the left eye and one for the right.
        for name, field in (("x", f"{letter}x"), ("y", f"{letter}y"), ("pupil", "pa")):
            columns[f"{eye}_{name}"] = _rounded(batch[field][:, int(eye == "right")])
    for name, field, flag in (
        ("x_px_per_deg", "rx", HAS_RESOLUTION),
        ("y_px_per_deg", "ry", HAS_RESOLUTION),
        ("input", "input", HAS_INPUT),
    ):
        if (flags & flag).any():
            columns[name] = np.where(flags & flag, _rounded(batch[field]), np.nan)
    return columns


def _rounded(values: ArrayLike) -> NDArray[np.float64]:
    """Round to hundredths, since the library's single precision blurs the file's tenths."""
    return np.round(np.asarray(values, dtype=float), 2)


def _event(kind: str, values: dict[str, Any], interval_ms: float) -> TrackerEvent:
    """Translate the library's fields: g is gaze, and st, en and av are start, end and average.

    A saccade's amplitude is its move in pixels over the mean of the pixels per degree at its start
    (supd) and its end (eupd), as the vendor's converter computes it.
    """
    start_ms, end_ms = values["sttime"], values["entime"]
    eye = "right" if values["eye"] else "left"
    event = TrackerEvent(kind, eye, start_ms, end_ms, end_ms - start_ms + interval_ms)
    value = {name: round(number, 2) for name, number in values.items()}
    if kind == "fixation":
        return event._replace(x_px=value["gavx"], y_px=value["gavy"], pupil=value["ava"])
    if kind == "blink":
        return event
    moves_deg = (
        (value[f"gen{axis}"] - value[f"gst{axis}"])
        / ((value[f"supd_{axis}"] + value[f"eupd_{axis}"]) / 2 or math.nan)
        for axis in "xy"
    )
    return event._replace(
        start_x_px=value["gstx"],
        start_y_px=value["gsty"],
        end_x_px=value["genx"],
        end_y_px=value["geny"],
        amplitude_deg=round(math.hypot(*moves_deg), 2),
        peak_speed_deg_s=value["pvel"],
    )


def _button_changes(time_ms: float, word: int) -> list[InputChange]:
    """Unpack a word whose high byte says which buttons changed, and its low byte which are down."""
    changed, down = divmod(word, 256)
    return [
        InputChange(time_ms, f"button {bit + 1}", (down >> bit) & 1)
        for bit in range(8)
        if (changed >> bit) & 1
    ]


def _measure_resolution(contents: Contents) -> None:
    """Give each block the typical resolution of its samples, as an ASC file's END line does."""
    bounds = np.searchsorted(contents.samples["block"], np.arange(len(contents.blocks) + 1) + 1)
    for name in {"x_px_per_deg", "y_px_per_deg"} & set(contents.samples):
        for block, start, stop in zip(contents.blocks, bounds, bounds[1:], strict=False):
            values = contents.samples[name][start:stop]
            if (values > 0).any():
                setattr(block, name, float(np.median(values[values > 0])))
