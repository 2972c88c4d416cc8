"""Mend a recording in which the tracker's clock jumps, so that all later code can trust its times.

A clock can jump forward, as when the computer slept, or back, as when two files were joined. We
call a step back a restart. Three things are done, and each leaves a note for the user:

1. A single sample whose time is out of line with both its neighbours is dropped.
2. A recording block (from the tracker's START to its END) is split wherever it holds a jump.
3. Everything after a restart is moved forward, so that no time names two moments.
"""

import math
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.hardware.recordings.contents import Contents, FilePlace, RecordingBlock, TrackerEvent
from gazebias.sessions.errors import GazebiasError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# A tracker writes samples even without an eye, so a longer silence is no stretch of recording.
JUMP_MS = 10_000
# START and END can be stamped a little inside their block's data.
STAMP_TOLERANCE_MS = 1000
# This much time is left between two parts when the later one is moved.
PAUSE_MS = 100
MAX_JUMPS = 10_000


class _Timeline(NamedTuple):
    """The rows that show how the clock ran: the samples, or the events of a file without any."""

    is_of_samples: bool
    starts_ms: Floats
    ends_ms: Floats
    block_numbers: Indices
    """Each row's block, counted from 1."""
    jumps: Indices
    """The rows that follow a jump, forward or back."""
    restarts: Indices
    """The rows that follow a jump back."""


class _Jump(NamedTuple):
    from_ms: float
    to_ms: float

    @property
    def is_too_far(self) -> bool:
        """Say whether this step, between a block's START or END and its data, is a real jump."""
        step_ms = self.to_ms - self.from_ms
        return step_ms > JUMP_MS or step_ms < -STAMP_TOLERANCE_MS


def mend_clock(contents: Contents) -> None:
    """Change the contents in place, so that no block holds a jump and time never runs back."""
    _drop_stray_samples(contents)
    has_samples = len(contents.samples["time_ms"]) > 0
    timeline = _timeline_of_samples(contents) if has_samples else _timeline_of_events(contents)
    blocks, jumps = timeline.block_numbers, timeline.jumps
    jumps_in_blocks = jumps[blocks[jumps] == blocks[jumps - 1]]
    if len(jumps_in_blocks) > MAX_JUMPS:
        raise GazebiasError(
            f"its clock jumps over {MAX_JUMPS:,} times, so its lines are not in the order of "
            "recording. Convert the EDF file again."
        )
    first_rows = _split_blocks(contents, timeline, jumps_in_blocks)
    if has_samples and len(jumps_in_blocks):
        sample_counts = np.diff([*first_rows, len(blocks)])
        contents.samples["block"] = np.repeat(np.arange(1, len(first_rows) + 1), sample_counts)
    if len(timeline.restarts):
        _move_later_parts(contents, timeline, first_rows)


def _rows_after_jumps(times_ms: Floats) -> Indices:
    steps_ms = np.diff(times_ms)
    return np.flatnonzero((steps_ms < 0) | (steps_ms > JUMP_MS)) + 1


def _drop_stray_samples(contents: Contents) -> None:
    """Drop a sample that is out of line between two that agree, which is damage and no jump."""
    times_ms = contents.samples["time_ms"]
    rows = _rows_after_jumps(times_ms)
    rows = np.union1d(rows - 1, rows)
    rows = rows[(rows > 0) & (rows < len(times_ms) - 1)]
    before_ms, suspect_ms, after_ms = times_ms[rows - 1], times_ms[rows], times_ms[rows + 1]
    neighbours_agree = (before_ms < after_ms) & (after_ms - before_ms <= JUMP_MS)
    strays = rows[neighbours_agree & ((suspect_ms < before_ms) | (suspect_ms > after_ms))]
    if len(strays):
        contents.notes.append(
            f"Samples whose time is out of line with their neighbours' were left out: "
            f"{len(strays):,} in all, the first after tracker time "
            f"{times_ms[strays[0] - 1]:.12g} ms."
        )
        contents.drop_samples(strays)


def _timeline_of_samples(contents: Contents) -> _Timeline:
    times_ms = contents.samples["time_ms"]
    jumps = _rows_after_jumps(times_ms)
    restarts = jumps[times_ms[jumps] < times_ms[jumps - 1]]
    return _Timeline(True, times_ms, times_ms, contents.samples["block"], jumps, restarts)


def _timeline_of_events(contents: Contents) -> _Timeline:
    """Find the jumps among the events. They overlap, so only like ones can show a restart."""
    jumps, restarts = [], []
    latest_by_kind_and_eye: dict[tuple[str, str], TrackerEvent] = {}
    reached_ms = math.nan
    for row, event in enumerate(contents.events):
        earlier = latest_by_kind_and_eye.get((event.kind, event.eye))
        # Real files have fixations that repeat an earlier one's start, so only ends are compared.
        if earlier and event.end_ms < earlier.end_ms:
            jumps.append(row)
            restarts.append(row)
            latest_by_kind_and_eye, reached_ms = {}, math.nan
        elif min(event.start_ms, event.end_ms) - reached_ms > JUMP_MS:
            jumps.append(row)
        latest_by_kind_and_eye[event.kind, event.eye] = event
        reached_ms = max(event.end_ms, reached_ms)
    ends_ms = np.array([event.end_ms for event in contents.events], dtype=float)
    # The tracker writes a start that it does not know as 2**32 - 1.
    starts_ms = np.minimum([event.start_ms for event in contents.events], ends_ms)
    first_rows = [block.events_before for block in contents.blocks]
    return _Timeline(
        is_of_samples=False,
        starts_ms=starts_ms,
        ends_ms=ends_ms,
        block_numbers=np.searchsorted(first_rows, np.arange(len(starts_ms)), "right"),
        jumps=np.array(jumps, dtype=np.intp),
        restarts=np.array(restarts, dtype=np.intp),
    )


def _split_blocks(contents: Contents, timeline: _Timeline, jumps: Indices) -> list[int]:
    """Start a new block at each of these rows. Returns the first row of every resulting block."""
    numbers = np.arange(1, len(contents.blocks) + 2, dtype=timeline.block_numbers.dtype)
    bounds = np.searchsorted(timeline.block_numbers, numbers).tolist()
    new_blocks: list[RecordingBlock] = []
    first_rows: list[int] = []
    jumps_met: list[_Jump] = []
    for block, (block_start, block_stop) in zip(contents.blocks, pairwise(bounds), strict=True):
        inner_jumps = jumps[(block_start <= jumps) & (jumps < block_stop)].tolist()
        for start, stop in pairwise([block_start, *inner_jumps, block_stop]):
            piece = replace(block)
            new_blocks.append(piece)
            first_rows.append(start)
            if start == stop:
                continue
            # Among events, the earliest start and the latest end can be in any row.
            rows = [start, stop - 1] if timeline.is_of_samples else slice(start, stop)
            first_ms, last_ms = timeline.starts_ms[rows].min(), timeline.ends_ms[rows].max()
            if start > block_start:
                jumps_met.append(_Jump(new_blocks[-2].end_ms, first_ms))
                piece.start_ms = first_ms
            elif (after_start := _Jump(block.start_ms, first_ms)).is_too_far:
                jumps_met.append(after_start)
                piece.start_ms = first_ms
            if stop < block_stop:
                piece.end_ms, piece.has_end = last_ms, True
            elif (before_end := _Jump(last_ms, block.end_ms)).is_too_far:
                jumps_met.append(before_end)
                piece.end_ms = last_ms
    contents.blocks = new_blocks
    if jumps_met:
        contents.notes.append(
            f"The tracker's clock jumps inside a recording block: {len(jumps_met):,} in all, the "
            f"first from {jumps_met[0].from_ms:.12g} to {jumps_met[0].to_ms:.12g} ms. A block ends "
            "at each jump, and the time skipped counts as neither recorded nor missing."
        )
    return first_rows


def _parts_of(timeline: _Timeline, places: list[FilePlace], times_ms: list[float]) -> Indices:
    """Say for each message, event or input how many restarts come before it in the file."""
    restarts = timeline.restarts
    rows_before = [
        place.samples_before if timeline.is_of_samples else place.events_before for place in places
    ]
    parts = np.searchsorted(restarts, rows_before)
    # What stands between the two rows of a restart could be of either part. It is of the later
    # one if it is stamped before the earlier one's end. The appended entries serve the last part.
    is_at_restart = np.append(restarts, -1)[parts] == rows_before
    earlier_part_ends_ms = np.append(timeline.ends_ms[restarts - 1], 0)[parts]
    return parts + (is_at_restart & (times_ms < earlier_part_ends_ms))


def _move_later_parts(contents: Contents, timeline: _Timeline, first_rows: list[int]) -> None:
    """Shift each part of the file, from one restart to the next, to follow the part before it."""
    restarts, blocks, events = timeline.restarts, contents.blocks, contents.events
    message_ms = [message.time_ms for message in contents.messages]
    input_ms = [change.time_ms for change in contents.inputs]
    part_of_row = np.searchsorted(restarts, np.arange(len(timeline.block_numbers)), "right")
    part_of_block = np.searchsorted(restarts, first_rows, "right")
    part_of_message = _parts_of(timeline, contents.message_places, message_ms)
    part_of_input = _parts_of(timeline, contents.input_places, input_ms)
    part_of_event = part_of_row
    if timeline.is_of_samples:
        event_ms = [event.end_ms for event in events]
        part_of_event = _parts_of(timeline, contents.event_places, event_ms)

    earliest_ms, latest_ms = np.full((2, len(restarts) + 1), np.nan)
    for parts, times_ms in (
        (part_of_row, timeline.starts_ms),
        (part_of_row, timeline.ends_ms),
        (part_of_block, [block.start_ms for block in blocks]),
        (part_of_block, [block.end_ms for block in blocks]),
        (part_of_message, message_ms),
        (part_of_input, input_ms),
    ):
        np.fmin.at(earliest_ms, parts, times_ms)
        np.fmax.at(latest_ms, parts, times_ms)
    overlaps_ms = np.ceil(latest_ms[:-1] - earliest_ms[1:])
    shifts_ms = np.append(0, np.cumsum(overlaps_ms + PAUSE_MS))

    if timeline.is_of_samples:
        contents.samples["time_ms"] = contents.samples["time_ms"] + shifts_ms[part_of_row]
    for block, shift_ms in zip(blocks, shifts_ms[part_of_block], strict=True):
        block.start_ms += shift_ms
        block.end_ms += shift_ms
        block.clock_shift_ms = shift_ms
    contents.events = [
        event._replace(start_ms=event.start_ms + shift_ms, end_ms=event.end_ms + shift_ms)
        for event, shift_ms in zip(events, shifts_ms[part_of_event], strict=True)
    ]
    contents.messages = [
        message._replace(time_ms=message.time_ms + shift_ms)
        for message, shift_ms in zip(contents.messages, shifts_ms[part_of_message], strict=True)
    ]
    contents.inputs = [
        change._replace(time_ms=change.time_ms + shift_ms)
        for change, shift_ms in zip(contents.inputs, shifts_ms[part_of_input], strict=True)
    ]
    contents.notes.append(
        f"The tracker's clock runs backwards, as when files are joined: {len(restarts):,} in all, "
        f"the first after {timeline.ends_ms[restarts[0] - 1]:.12g} ms. Later times were moved "
        "forward in every table, by the `clock_shift_ms` of their block."
    )
