"""What an EyeLink file holds, in one form for ASC and EDF. docs/gaze.md lists the columns."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.hardware.recordings.messages import (
    calibration_table,
    message_table,
    validation_point_table,
)

Columns = dict[str, NDArray[Any]]

# A file of samples alone does not say which single eye it holds.
EYES = ("left", "right", "unknown")
# The tracker marks a missing position with -32768, and the vendor's library with 1e8.
MISSING_MAGNITUDE = 32768


@dataclass
class Block:
    """One stretch of recording, from START to END."""

    start_ms: float = math.nan
    end_ms: float = math.nan
    eyes: str = ""
    rate_hz: float = math.nan
    position_unit: str = "px"
    pupil_measure: str = ""
    filter_level: float = math.nan
    x_px_per_deg: float = math.nan
    y_px_per_deg: float = math.nan
    has_start: bool = False
    has_end: bool = False


class Event(NamedTuple):
    kind: str
    eye: str
    start_ms: float
    end_ms: float
    """The time of the last sample, so the duration is one sample interval longer."""
    duration_ms: float
    x_px: float = math.nan
    y_px: float = math.nan
    pupil: float = math.nan
    start_x_px: float = math.nan
    start_y_px: float = math.nan
    end_x_px: float = math.nan
    end_y_px: float = math.nan
    amplitude_deg: float = math.nan
    peak_speed_deg_s: float = math.nan


class Input(NamedTuple):
    time_ms: float
    source: str
    value: float


@dataclass(frozen=True)
class Recording:
    """All times are the tracker's, and the gaps between them are real."""

    header: str
    blocks: pd.DataFrame
    samples: pd.DataFrame
    events: pd.DataFrame
    messages: pd.DataFrame
    inputs: pd.DataFrame
    calibrations: pd.DataFrame
    validation_points: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def eyes(self) -> list[str]:
        """The eyes that have samples."""
        return [eye for eye in EYES if f"{eye}_x" in self.samples]

    @property
    def joins_recordings(self) -> bool:
        """The clock runs backwards between blocks, so a time no longer names one moment."""
        return _runs_backwards(self.blocks)

    def counts(self) -> dict[str, int]:
        """Events are counted for both eyes together."""
        events = {
            f"{kind}s": int((self.events["kind"] == kind).sum())
            for kind in ("fixation", "saccade", "blink")
        }
        return {"samples": len(self.samples), **events, "messages": len(self.messages)}


@dataclass
class Contents:
    """What a reader has gathered so far. `samples["block"]` counts `blocks` from 1."""

    header: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    samples: Columns = field(default_factory=lambda: {"time_ms": np.empty(0), "block": np.empty(0)})
    events: list[Event] = field(default_factory=list)
    messages: list[tuple[float, str]] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def recording(self) -> Recording:
        for eye in EYES:
            if f"{eye}_x" in self.samples:
                _blank_invalid_gaze(*(self.samples[f"{eye}_{of}"] for of in ("x", "y", "pupil")))
        samples = pd.DataFrame(self.samples, copy=False).astype({"block": np.int32})
        events, messages = _event_table(self.events), message_table(self.messages)
        blocks = _block_table(self.blocks, samples, events)
        return Recording(
            header="\n".join(self.header),
            blocks=blocks,
            samples=samples,
            events=events,
            messages=messages,
            inputs=pd.DataFrame(self.inputs, columns=Input._fields).astype(Input.__annotations__),
            calibrations=calibration_table(messages),
            validation_points=validation_point_table(messages),
            notes=(*self.notes, *_block_notes(blocks)),
        )


def _blank_invalid_gaze(
    x: NDArray[np.float64], y: NDArray[np.float64], pupil: NDArray[np.float64]
) -> None:
    # Comparisons need an eighth of the memory that abs() would.
    limit = MISSING_MAGNITUDE
    invalid = ~((-limit < x) & (x < limit) & (-limit < y) & (y < limit))
    no_pupil = pupil <= 0
    # Where pupil size was not recorded at all, a zero says nothing about the gaze.
    if (pupil > 0).any():
        invalid |= no_pupil
    x[invalid] = y[invalid] = pupil[no_pupil] = np.nan


def _event_table(events: list[Event]) -> pd.DataFrame:
    table = pd.DataFrame(events, columns=Event._fields).astype(Event.__annotations__)
    positions = table.filter(like="_px")
    table[positions.columns] = positions.where(positions.abs() < MISSING_MAGNITUDE)
    # The tracker gives a saccade that starts or ends in a blink an amplitude in the millions.
    table.loc[table[["start_x_px", "end_x_px"]].isna().any(axis=1), "amplitude_deg"] = np.nan
    return table


def _block_table(blocks: list[Block], samples: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """A block that lacks its START or END is bounded by the data in it."""
    times_ms = samples["time_ms"].to_numpy()
    bounds = np.searchsorted(samples["block"], np.arange(1, len(blocks) + 2, dtype=np.int32))
    next_starts_ms = [block.start_ms for block in blocks[1:]] + [math.inf]
    for block, first, stop, next_ms in zip(
        blocks, bounds, bounds[1:], next_starts_ms, strict=False
    ):
        if math.isnan(block.start_ms) and stop > first:
            block.start_ms = times_ms[first]
        if math.isnan(block.end_ms) and stop > first:
            block.end_ms = times_ms[stop - 1]
        elif math.isnan(block.end_ms):
            inside = events["start_ms"].between(block.start_ms, next_ms, inclusive="left")
            block.end_ms = np.fmax(block.start_ms, events["end_ms"][inside].max())
    table = pd.DataFrame(map(vars, blocks), columns=[column.name for column in fields(Block)])
    table = table.astype({column.name: column.type for column in fields(Block)})
    table.insert(0, "block", np.arange(1, len(table) + 1))
    table["samples"] = np.diff(bounds)
    return table


def _runs_backwards(blocks: pd.DataFrame) -> bool:
    return bool((blocks["start_ms"].dropna().diff() <= 0).any())


def _block_notes(blocks: pd.DataFrame) -> list[str]:
    notes = []
    unfinished = blocks[blocks["has_start"] & ~blocks["has_end"]]
    if len(unfinished):
        last = unfinished.iloc[-1]
        notes.append(
            f"Recording block {last['block']} has no END, so it was cut off or never stopped: "
            f"its data end at tracker time {last['end_ms']:.12g} ms."
            + (f" Earlier blocks without an END: {len(unfinished) - 1}." * (len(unfinished) > 1))
        )
    if blocks["samples"][~blocks["has_start"]].any():
        notes.append(
            "Some samples follow no START, so a pause in recording there looks like missing "
            "samples. Convert the EDF with its events to tell them apart."
        )
    if _runs_backwards(blocks):
        notes.append("The tracker's clock runs backwards: the file joins several recordings.")
    for unit in sorted(set(blocks["position_unit"]) - {"px"}):
        notes.append(f"Some sample positions are in {unit} units, not screen pixels.")
    return notes
