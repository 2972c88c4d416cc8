"""What the ASC and the EDF reader gather from a file, before recording.py turns it into tables.

Both readers fill in the same `Contents`, in the order of the file. Times are the tracker's own
milliseconds. A value that the file does not give is NaN.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The samples, as an array for each column.
Columns = dict[str, NDArray[Any]]


class FilePlace(NamedTuple):
    """Where something stands in the file. If the clock ran back, only this tells its order."""

    samples_before: int
    events_before: int


@dataclass
class RecordingBlock:
    """One stretch of recording, from START to END."""

    start_ms: float = math.nan
    end_ms: float = math.nan
    eyes: str = ""
    """The names of the recorded eyes, separated by a space."""
    rate_hz: float = math.nan
    position_unit: str = "px"
    """Screen pixels, or the tracker's head-referenced "href" or its camera's "raw" units."""
    pupil_measure: str = ""
    """Whether the pupil's size is an "area" or a "diameter"."""
    filter_level: float = math.nan
    """How strongly the tracker smoothed the samples, from 0 to 2."""
    x_px_per_deg: float = math.nan
    y_px_per_deg: float = math.nan
    has_start: bool = False
    """Whether the file has its START. An excerpt, or a file that was cut off, may lack one end."""
    has_end: bool = False
    clock_shift_ms: float = 0.0
    """Added to the tracker's times, after its clock ran back."""
    events_before: int = 0
    """How many events the file has before this block."""


class TrackerEvent(NamedTuple):
    """A fixation, saccade or blink that the tracker found. Each kind fills only its own fields."""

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


class RawMessage(NamedTuple):
    """A message that the task or the tracker wrote into the file, not yet decoded."""

    time_ms: float
    text: bytes


class InputChange(NamedTuple):
    """A new value on the tracker's input port, or of one of its buttons."""

    time_ms: float
    source: str
    value: float


@dataclass
class Contents:
    """All that a file holds. `samples["block"]` gives each sample's block, counted from 1."""

    header: list[bytes] = field(default_factory=list)
    blocks: list[RecordingBlock] = field(default_factory=list)
    samples: Columns = field(default_factory=lambda: {"time_ms": np.empty(0), "block": np.empty(0)})
    events: list[TrackerEvent] = field(default_factory=list)
    messages: list[RawMessage] = field(default_factory=list)
    inputs: list[InputChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    samples_passed: int = 0
    """How many samples the reader has passed. It stores the samples themselves only at the end."""
    event_places: list[FilePlace] = field(default_factory=list)
    message_places: list[FilePlace] = field(default_factory=list)
    input_places: list[FilePlace] = field(default_factory=list)

    def add_block(self, block: RecordingBlock) -> None:
        block.events_before = len(self.events)
        self.blocks.append(block)

    def add_event(self, event: TrackerEvent) -> None:
        self.event_places.append(FilePlace(self.samples_passed, len(self.events)))
        self.events.append(event)

    def add_message(self, time_ms: float, text: bytes) -> None:
        self.message_places.append(FilePlace(self.samples_passed, len(self.events)))
        self.messages.append(RawMessage(time_ms, text))

    def add_input(self, change: InputChange) -> None:
        self.input_places.append(FilePlace(self.samples_passed, len(self.events)))
        self.inputs.append(change)

    def drop_samples(self, rows: ArrayLike) -> None:
        """Remove these rows, given in ascending order, and correct the places that counted them."""
        rows = np.asarray(rows)
        for name, values in self.samples.items():
            self.samples[name] = np.delete(values, rows)
        for places in (self.event_places, self.message_places, self.input_places):
            dropped_before = np.searchsorted(rows, [place.samples_before for place in places])
            places[:] = [
                FilePlace(place.samples_before - count, place.events_before)
                for place, count in zip(places, dropped_before.tolist(), strict=True)
            ]
