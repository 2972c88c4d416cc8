"""What a reader gathers from an ASC or EDF file, before it is turned into tables."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Columns = dict[str, NDArray[Any]]
# How many samples and how many events come before something in the file.
Place = tuple[int, int]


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
    clock_shift_ms: float = 0.0
    """Added to the tracker's times, after its clock ran back."""
    events_before: int = 0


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


@dataclass
class Contents:
    """Text is not decoded yet. `samples["block"]` counts `blocks` from 1."""

    header: list[bytes] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    samples: Columns = field(default_factory=lambda: {"time_ms": np.empty(0), "block": np.empty(0)})
    events: list[Event] = field(default_factory=list)
    messages: list[tuple[float, bytes]] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    samples_passed: int = 0
    """The reader keeps this up to date, as samples are stored only at the end."""
    event_places: list[Place] = field(default_factory=list)
    message_places: list[Place] = field(default_factory=list)
    input_places: list[Place] = field(default_factory=list)

    def add_block(self, block: Block) -> None:
        block.events_before = len(self.events)
        self.blocks.append(block)

    def add_event(self, event: Event) -> None:
        self.event_places.append((self.samples_passed, len(self.events)))
        self.events.append(event)

    def add_message(self, time_ms: float, text: bytes) -> None:
        self.message_places.append((self.samples_passed, len(self.events)))
        self.messages.append((time_ms, text))

    def add_input(self, change: Input) -> None:
        self.input_places.append((self.samples_passed, len(self.events)))
        self.inputs.append(change)

    def drop_samples(self, rows: ArrayLike) -> None:
        """Remove these rows, which are given in ascending order."""
        rows = np.asarray(rows)
        for name, values in self.samples.items():
            self.samples[name] = np.delete(values, rows)
        for places in (self.event_places, self.message_places, self.input_places):
            dropped = np.searchsorted(rows, [samples for samples, _ in places]).tolist()
            places[:] = [(s - n, e) for (s, e), n in zip(places, dropped, strict=True)]
