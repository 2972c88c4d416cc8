"""Read an EDF file through the vendor's library, which the eyelinkio package ships."""

import math
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from gazebias.hardware.recordings import edf_worker as worker
from gazebias.hardware.recordings.contents import Block, Columns, Contents, Event, Input
from gazebias.sessions.errors import GazebiasError

Item = tuple[int | str, Any]

SIGNATURE = b"SR_RESEARCH"
# The library refuses a file that lacks its end mark, which is a run of zeros.
END_MARK = bytes(1024)
PATIENCE_S = 15.0
PATIENCE_S_PER_BYTE = 1e-6
EYES_OF_CODE = {1: "left", 2: "right", 3: "left right"}
KINDS = {worker.FIXATION: "fixation", worker.SACCADE: "saccade", worker.BLINK: "blink"}
# Bits of a sample's flags.
HALF_MS_LATER, HAS_INPUT, HAS_RESOLUTION = 0x0002, 0x0040, 0x0200
# By preference: the flag, and the letter that starts the library's x and y fields.
POSITIONS = {"px": (0x0400, "g"), "href": (0x0800, "h"), "raw": (0x1000, "p")}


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
    if items[-1][0] == "finished":
        return _contents(items)
    if len(items) == 1:
        items = _without_last_record(_run_library(content + END_MARK))
    contents = _contents(items)
    times_ms = [*contents.samples["time_ms"][-1:], *(ms for ms, _ in contents.messages[-1:])]
    if not times_ms:
        raise GazebiasError(
            "it is a damaged EDF file, and nothing in it could be read. Copy it from the "
            "tracker again (`gazebias fetch-edf`), or try `edf2asc -failsafe`."
        )
    contents.notes.append(
        f"The file is cut off or damaged: what could be read ends at tracker time "
        f"{max(times_ms):.12g} ms. Copy it from the tracker again if you can."
    )
    return contents


def _run_library(content: bytes) -> list[Item]:
    """Everything that the library gave before it finished, crashed or ran out of time."""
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
                items.append(pickle.load(file))
        return items


def _without_last_record(items: list[Item]) -> list[Item]:
    """The zeros that end a cut-off file may have completed its last sample or event."""
    records = [item for item in items if item[0] != "finished"]
    if records and records[-1][0] == worker.SAMPLE:
        batch = records.pop()[1]
        records.append((worker.SAMPLE, {name: values[:-1] for name, values in batch.items()}))
    # A batch of samples is written after the events that came among them.
    others = [index for index, (kind, _) in enumerate(records) if kind != worker.SAMPLE]
    if others and records[others[-1]][0] not in (worker.BLOCK, "header"):
        del records[others[-1]]
    return records


def _contents(items: list[Item]) -> Contents:
    contents = Contents()
    parts: list[Columns] = []
    for kind, values in items:
        if kind == "header":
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
            contents.add_input(Input(values["sttime"], "port", values["input"]))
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
    if values["state"]:
        held = (unit for unit, (flag, _) in POSITIONS.items() if values["sflags"] & flag)
        block = Block(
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


def _samples(batch: dict[str, Any], blocks: list[Block]) -> Columns:
    flags, letter = batch["flags"], POSITIONS[blocks[-1].position_unit][1]
    columns = {
        "time_ms": batch["time"] + 0.5 * (flags & HALF_MS_LATER > 0),
        "block": np.full(len(flags), len(blocks)),
    }
    for eye in blocks[-1].eyes.split():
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


def _rounded(values: Any) -> Any:
    """The file holds tenths, which the library's single precision blurs."""
    return np.round(np.asarray(values, dtype=float), 2)


def _event(kind: str, values: dict[str, Any], interval_ms: float) -> Event:
    start_ms, end_ms = values["sttime"], values["entime"]
    eye = "right" if values["eye"] else "left"
    event = Event(kind, eye, start_ms, end_ms, end_ms - start_ms + interval_ms)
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


def _button_changes(time_ms: float, word: int) -> list[Input]:
    """The high byte says which buttons changed, and the low byte which are down."""
    changed = (bit for bit in range(8) if word >> 8 + bit & 1)
    return [Input(time_ms, f"button {bit + 1}", word >> bit & 1) for bit in changed]


def _measure_resolution(contents: Contents) -> None:
    """Give each block the typical resolution of its samples, as an ASC file's END line does."""
    bounds = np.searchsorted(contents.samples["block"], np.arange(len(contents.blocks) + 1) + 1)
    for name in {"x_px_per_deg", "y_px_per_deg"} & set(contents.samples):
        for block, start, stop in zip(contents.blocks, bounds, bounds[1:], strict=False):
            values = contents.samples[name][start:stop]
            if (values > 0).any():
                setattr(block, name, float(np.median(values[values > 0])))
