"""Split a recording where the tracker's clock jumps, and put its parts on one forward clock."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.hardware.recordings.contents import Block, Contents, Event
from gazebias.sessions.errors import GazebiasError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# A tracker writes samples even without an eye, so a longer silence is no stretch of recording.
JUMP_MS = 10_000
# START and END can be stamped a little inside their block's data.
STAMP_TOLERANCE_MS = 1000
# Left between two parts when the later is moved.
PAUSE_MS = 100
MAX_JUMPS = 10_000


class _Gaze(NamedTuple):
    """The rows that show the clock: the samples, or the events of a file that has none."""

    starts_ms: Floats
    ends_ms: Floats
    blocks: Indices
    jumps: Indices
    """The rows that follow a jump."""
    restarts: Indices
    """Those among them where the clock ran back."""


def mend_clock(contents: Contents) -> None:
    """Afterwards no block holds a jump, time never runs back, and a note tells each change."""
    _drop_stray_samples(contents)
    has_samples = len(contents.samples["time_ms"]) > 0
    gaze = _of_samples(contents) if has_samples else _of_events(contents)
    jumps = gaze.jumps[gaze.blocks[gaze.jumps] == gaze.blocks[gaze.jumps - 1]]
    if len(jumps) > MAX_JUMPS:
        raise GazebiasError(
            f"its clock jumps over {MAX_JUMPS:,} times, so its lines are not in the order of "
            "recording. Convert the EDF file again."
        )
    firsts = _split_blocks(contents, gaze, jumps)
    if has_samples and len(jumps):
        counts = np.diff([*firsts, len(gaze.blocks)])
        contents.samples["block"] = np.repeat(np.arange(1, len(firsts) + 1), counts)
    if len(gaze.restarts):
        _move_later_parts(contents, gaze, firsts, has_samples)


def _uneven_steps(times_ms: Floats) -> Indices:
    steps_ms = np.diff(times_ms)
    return np.flatnonzero((steps_ms < 0) | (steps_ms > JUMP_MS)) + 1


def _drop_stray_samples(contents: Contents) -> None:
    """One time stamp out of line between two that agree is damage, not a jump."""
    times_ms = contents.samples["time_ms"]
    rows = _uneven_steps(times_ms)
    rows = np.union1d(rows - 1, rows)
    rows = rows[(rows > 0) & (rows < len(times_ms) - 1)]
    before, own, after = (times_ms[rows + step] for step in (-1, 0, 1))
    strays = rows[(before < after) & (after - before <= JUMP_MS) & ((own < before) | (own > after))]
    if len(strays):
        contents.notes.append(
            f"Samples whose time is out of line with their neighbours' were left out: "
            f"{len(strays):,} in all, the first after tracker time "
            f"{times_ms[strays[0] - 1]:.12g} ms."
        )
        contents.drop_samples(strays)


def _of_samples(contents: Contents) -> _Gaze:
    times_ms = contents.samples["time_ms"]
    jumps = _uneven_steps(times_ms)
    restarts = jumps[times_ms[jumps] < times_ms[jumps - 1]]
    return _Gaze(times_ms, times_ms, contents.samples["block"], jumps, restarts)


def _of_events(contents: Contents) -> _Gaze:
    """Events overlap, so only those of one kind and eye can show that the clock ran back."""
    jumps, restarts = [], []
    latest: dict[tuple[str, str], Event] = {}
    reached_ms = math.nan
    for row, event in enumerate(contents.events):
        earlier = latest.get((event.kind, event.eye))
        # Real files have fixations that repeat an earlier one's start, so only ends are compared.
        if earlier and event.end_ms < earlier.end_ms:
            restarts.append(row)
            latest, reached_ms = {}, math.nan
        elif min(event.start_ms, event.end_ms) - reached_ms > JUMP_MS:
            jumps.append(row)
        latest[event.kind, event.eye], reached_ms = event, max(event.end_ms, reached_ms)
    starts_ms, ends_ms = np.reshape([(e.start_ms, e.end_ms) for e in contents.events], (-1, 2)).T
    # The tracker writes a start that it does not know as 2**32 - 1.
    starts_ms = np.minimum(starts_ms, ends_ms)
    firsts = [block.events_before for block in contents.blocks]
    blocks = np.searchsorted(firsts, np.arange(len(starts_ms)), "right")
    rows = (np.array(sorted(each), dtype=np.intp) for each in (jumps + restarts, restarts))
    return _Gaze(starts_ms, ends_ms, blocks, *rows)


def _split_blocks(contents: Contents, gaze: _Gaze, jumps: Indices) -> list[int]:
    """Returns the first row of each block that results."""
    numbers = np.arange(1, len(contents.blocks) + 2, dtype=gaze.blocks.dtype)
    bounds = np.searchsorted(gaze.blocks, numbers).tolist()
    parts: list[Block] = []
    firsts, steps_ms = [], []
    for block, (start, stop) in zip(contents.blocks, pairwise(bounds), strict=True):
        inner = jumps[slice(*np.searchsorted(jumps, [start, stop]))].tolist()
        for first, end in pairwise([start, *inner, stop]):
            parts.append(part := replace(block))
            firsts.append(first)
            if first == end:
                continue
            # Among events, the earliest start and the latest end can be in any row.
            rows = [first, end - 1] if gaze.starts_ms is gaze.ends_ms else slice(first, end)
            first_ms, last_ms = gaze.starts_ms[rows].min(), gaze.ends_ms[rows].max()
            if first > start:
                steps_ms.append((parts[-2].end_ms, first_ms))
                part.start_ms = first_ms
            elif _is_jump(block.start_ms, first_ms):
                steps_ms.append((block.start_ms, first_ms))
                part.start_ms = first_ms
            if end < stop:
                part.end_ms, part.has_end = last_ms, True
            elif _is_jump(last_ms, block.end_ms):
                steps_ms.append((last_ms, block.end_ms))
                part.end_ms = last_ms
    contents.blocks = parts
    if steps_ms:
        from_ms, to_ms = steps_ms[0]
        contents.notes.append(
            f"The tracker's clock jumps inside a recording block: {len(steps_ms):,} in all, the "
            f"first from {from_ms:.12g} to {to_ms:.12g} ms. A block ends at each jump, and the "
            "time skipped counts as neither recorded nor missing."
        )
    return firsts


def _is_jump(from_ms: float, to_ms: float) -> bool:
    return to_ms - from_ms > JUMP_MS or from_ms - to_ms > STAMP_TOLERANCE_MS


def _move_later_parts(
    contents: Contents, gaze: _Gaze, firsts: list[int], has_samples: bool
) -> None:
    """Where the clock ran back, one time would name two moments. Order in the file tells which."""
    restarts = gaze.restarts
    reached_ms = gaze.ends_ms[restarts - 1]

    def parts_of(rows_before: list[int], times_ms: list[float]) -> Indices:
        # What stands right at a restart is of the earlier part unless it is stamped before its end.
        parts = np.searchsorted(restarts, rows_before)
        is_at_restart = np.append(restarts, -1)[parts] == rows_before
        return parts + (is_at_restart & (times_ms < np.append(reached_ms, 0)[parts]))

    def rows_before(places: list[tuple[int, int]]) -> list[int]:
        return [samples if has_samples else events for samples, events in places]

    blocks, events = contents.blocks, contents.events
    of_rows = np.searchsorted(restarts, np.arange(len(gaze.blocks)), "right")
    of_blocks = np.searchsorted(restarts, firsts, "right")
    event_ms = [event.end_ms for event in events]
    message_ms = [time_ms for time_ms, _ in contents.messages]
    input_ms = [change.time_ms for change in contents.inputs]
    of_events = parts_of(rows_before(contents.event_places), event_ms) if has_samples else of_rows
    of_messages = parts_of(rows_before(contents.message_places), message_ms)
    of_inputs = parts_of(rows_before(contents.input_places), input_ms)

    earliest_ms, latest_ms = np.full((2, len(restarts) + 1), np.nan)
    for parts, times_ms in (
        (of_rows, gaze.starts_ms),
        (of_rows, gaze.ends_ms),
        (of_blocks, [block.start_ms for block in blocks]),
        (of_blocks, [block.end_ms for block in blocks]),
        (of_messages, message_ms),
        (of_inputs, input_ms),
    ):
        np.fmin.at(earliest_ms, parts, times_ms)
        np.fmax.at(latest_ms, parts, times_ms)
    shifts_ms = np.append(0, np.cumsum(np.ceil(latest_ms[:-1] - earliest_ms[1:]) + PAUSE_MS))

    if has_samples:
        contents.samples["time_ms"] = contents.samples["time_ms"] + shifts_ms[of_rows]
    contents.blocks = [
        replace(b, start_ms=b.start_ms + ms, end_ms=b.end_ms + ms, clock_shift_ms=ms)
        for b, ms in zip(blocks, shifts_ms[of_blocks], strict=True)
    ]
    contents.events = [
        event._replace(start_ms=event.start_ms + ms, end_ms=event.end_ms + ms)
        for event, ms in zip(events, shifts_ms[of_events], strict=True)
    ]
    contents.messages = [
        (time_ms + ms, text)
        for (time_ms, text), ms in zip(contents.messages, shifts_ms[of_messages], strict=True)
    ]
    contents.inputs = [
        change._replace(time_ms=change.time_ms + ms)
        for change, ms in zip(contents.inputs, shifts_ms[of_inputs], strict=True)
    ]
    contents.notes.append(
        f"The tracker's clock runs backwards, as when files are joined: {len(restarts):,} in all, "
        f"the first after {reached_ms[0]:.12g} ms. Later times were moved forward in every table, "
        "by the `clock_shift_ms` of their block."
    )
