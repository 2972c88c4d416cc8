"""Turn what a reader gathered from an EyeLink's file into tables, the same for ASC and EDF.

This is also where the tracker's marks for missing values become NaN. docs/gaze.md describes the
tables for users.
"""

import math
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.hardware.recordings.clock import mend_clock
from gazebias.hardware.recordings.contents import (
    Contents,
    InputChange,
    RecordingBlock,
    TrackerEvent,
)
from gazebias.hardware.recordings.messages import (
    UNDECODED,
    calibration_table,
    message_table,
    text_of,
    validation_point_table,
)

# A file of samples alone does not say which single eye it holds.
EYES = ("left", "right", "unknown")
# The tracker marks a missing position with -32768, and the vendor's library with 1e8.
MISSING_MAGNITUDE = 32768


@dataclass(frozen=True)
class Recording:
    """An EyeLink file as tables.

    Times are the tracker's milliseconds, with their gaps. If its clock ran back, later times have
    had their block's `clock_shift_ms` added.
    """

    header: str
    blocks: pd.DataFrame
    """A row for each stretch of recording, from START to END."""
    samples: pd.DataFrame
    """`time_ms`, `block`, and columns such as `left_x`, `left_y` and `left_pupil` for each eye."""
    events: pd.DataFrame
    """The fixations, saccades and blinks that the tracker found."""
    messages: pd.DataFrame
    inputs: pd.DataFrame
    """The changes of the tracker's input port and buttons."""
    calibrations: pd.DataFrame
    validation_points: pd.DataFrame
    notes: tuple[str, ...]
    """What was odd about the file, and what was left out."""
    encoding: str

    @property
    def eyes(self) -> list[str]:
        """The eyes that have samples."""
        return [eye for eye in EYES if f"{eye}_x" in self.samples]

    def counts(self) -> dict[str, int]:
        """Count the samples, messages and events. Events are counted for both eyes together."""
        events = {
            f"{kind}s": int((self.events["kind"] == kind).sum())
            for kind in ("fixation", "saccade", "blink")
        }
        return {"samples": len(self.samples), **events, "messages": len(self.messages)}


def recording_of(contents: Contents, encoding: str) -> Recording:
    """Make the tables, decoding the header and the messages with `encoding`."""
    mend_clock(contents)
    for eye in EYES:
        if f"{eye}_x" in contents.samples:
            _blank_invalid_gaze(*(contents.samples[f"{eye}_{of}"] for of in ("x", "y", "pupil")))
    samples = pd.DataFrame(contents.samples, copy=False).astype({"block": np.int32})
    events = _event_table(contents.events)
    messages = message_table([(ms, text_of(raw, encoding)) for ms, raw in contents.messages])
    blocks = _block_table(contents.blocks, samples, events)
    return Recording(
        header=text_of(b"\n".join(contents.header), encoding),
        blocks=blocks,
        samples=samples,
        events=events,
        messages=messages,
        inputs=pd.DataFrame(contents.inputs, columns=InputChange._fields).astype(
            InputChange.__annotations__
        ),
        calibrations=calibration_table(messages),
        validation_points=validation_point_table(messages),
        notes=(*contents.notes, *_block_notes(blocks), *_encoding_notes(messages, encoding)),
        encoding=encoding,
    )


def _encoding_notes(messages: pd.DataFrame, encoding: str) -> list[str]:
    garbled = messages["text"][messages["text"].str.contains(UNDECODED, regex=False)]
    if garbled.empty:
        return []
    return [
        f"Messages that are not {encoding} text have lost characters: {len(garbled):,} in all, "
        f"the first being {garbled.iloc[0][:60]!r}. Name their encoding, as in --encoding cp1252."
    ]


def _blank_invalid_gaze(
    x: NDArray[np.float64], y: NDArray[np.float64], pupil: NDArray[np.float64]
) -> None:
    """Set one eye's position to NaN, in place, where it is marked missing or there is no pupil."""
    # Comparisons need an eighth of the memory that abs() would.
    limit = MISSING_MAGNITUDE
    invalid = ~((-limit < x) & (x < limit) & (-limit < y) & (y < limit))
    no_pupil = pupil <= 0
    # Where pupil size was not recorded at all, a zero says nothing about the gaze.
    if (pupil > 0).any():
        invalid |= no_pupil
    x[invalid] = y[invalid] = pupil[no_pupil] = np.nan


def _event_table(events: list[TrackerEvent]) -> pd.DataFrame:
    table = pd.DataFrame(events, columns=TrackerEvent._fields).astype(TrackerEvent.__annotations__)
    positions = table.filter(like="_px")
    table[positions.columns] = positions.where(positions.abs() < MISSING_MAGNITUDE)
    # The tracker gives a saccade that starts or ends in a blink an amplitude in the millions.
    table.loc[table[["start_x_px", "end_x_px"]].isna().any(axis=1), "amplitude_deg"] = np.nan
    return table


def _block_table(
    blocks: list[RecordingBlock], samples: pd.DataFrame, events: pd.DataFrame
) -> pd.DataFrame:
    """Return a row for each block. One that lacks its START or END is bounded by its data."""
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
    table = pd.DataFrame(
        map(vars, blocks), columns=[column.name for column in fields(RecordingBlock)]
    )
    table = table.astype({column.name: column.type for column in fields(RecordingBlock)})
    table.insert(0, "block", np.arange(1, len(table) + 1))
    table["samples"] = np.diff(bounds)
    # This moves the column to the end.
    table["clock_shift_ms"] = table.pop("clock_shift_ms")
    return table.drop(columns="events_before")


def _block_notes(blocks: pd.DataFrame) -> list[str]:
    notes = []
    unfinished = blocks[blocks["has_start"] & ~blocks["has_end"]]
    if len(unfinished):
        last = unfinished.iloc[-1]
        note = (
            f"Recording block {last['block']} has no END, so it was cut off or never stopped: "
            f"its data end at tracker time {last['end_ms']:.12g} ms."
        )
        if len(unfinished) > 1:
            note += f" Earlier blocks without an END: {len(unfinished) - 1}."
        notes.append(note)
    if blocks["samples"][~blocks["has_start"]].any():
        notes.append(
            "Some samples follow no START, so a pause in recording there looks like missing "
            "samples. Convert the EDF with its events to tell them apart."
        )
    for unit in sorted(set(blocks["position_unit"]) - {"px"}):
        notes.append(f"Some sample positions are in {unit} units, not screen pixels.")
    return notes
