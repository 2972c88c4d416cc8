"""The sample lines of an ASC file as columns, converted in bulk by Arrow on several threads."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gazebias.hardware.recordings.asc_lines import NUMBER, VALUE, Lines
from gazebias.hardware.recordings.contents import Block, Columns, Contents

CHUNK_LINES = 32_768
# Each thread holds a chunk, split into its fields.
MAX_THREADS = 4
EYE_FIELDS = ("x", "y", "pupil")
TARGET_COLUMNS = ("head_target_x", "head_target_y", "head_distance_mm")
IS_VALUE = re.compile(VALUE.encode())
# Arrow takes None to be of any type, and looks for one on every call.
NULL = pa.scalar(None, pa.string())
DOT = pa.scalar(".", pa.string())


class Stretch(NamedTuple):
    """The lines of one block, and the words of the SAMPLES line that describes them."""

    first_line: int
    block: Block
    declared: list[str]


class Layout(NamedTuple):
    gaze: tuple[str, ...]
    """The columns without which a line is no sample."""
    extras: tuple[str, ...]
    has_target: bool


class Chunk(NamedTuple):
    layout: Layout
    lines: slice
    rows: slice
    """Where its samples go in the columns."""


def read_samples(lines: Lines, stretches: list[Stretch], contents: Contents) -> list[int]:
    """Store the samples in `contents`. Returns the indices of the lines that could not be read."""
    bounds = list(pairwise([*(stretch.first_line for stretch in stretches), len(lines)]))
    counts = [int(np.count_nonzero(lines.is_sample[start:stop])) for start, stop in bounds]
    spans = [
        (_layout(lines, start, stop, stretch), start, stop)
        for stretch, (start, stop), count in zip(stretches, bounds, counts, strict=True)
        if count
    ]
    layouts = list(dict.fromkeys(layout for layout, _, _ in spans))
    names = [name for layout in layouts for name in layout.gaze]
    for layout in layouts:
        names += layout.extras + TARGET_COLUMNS * layout.has_target
    columns: Columns = {
        "time_ms": np.empty(sum(counts)),
        "block": np.repeat(np.arange(1, len(counts) + 1, dtype=np.int32), counts),
        **{name: np.empty(sum(counts)) for name in names},
    }
    is_read = np.ones(sum(counts), dtype=bool)

    def convert(chunk: Chunk) -> None:
        values, is_read[chunk.rows] = _convert(lines.samples_in(chunk.lines), chunk.layout)
        for name in columns.keys() - {"block"}:
            columns[name][chunk.rows] = values.get(name, np.nan)

    with ThreadPoolExecutor(min(pa.cpu_count(), MAX_THREADS)) as pool:
        list(pool.map(convert, _chunks(lines, spans)))
    contents.samples, unread = columns, []
    if not is_read.all():
        unread = np.flatnonzero(lines.is_sample)[~is_read].tolist()
        contents.drop_samples(np.flatnonzero(~is_read))
    _split_repeated_times(columns, [stretch.block for stretch in stretches])
    needed = {"time_ms", "block"}.union(*(layout.gaze for layout in layouts))
    held = (name for name in columns if name in needed or not np.isnan(columns[name]).all())
    contents.samples = {name: columns[name] for name in held}
    return unread


def _layout(lines: Lines, start: int, stop: int, stretch: Stretch) -> Layout:
    """What the block declares, as far as its lines bear it out. It settles the block's eyes."""
    rows = np.flatnonzero(lines.is_sample[start:stop])
    spread = (start + rows[:: max(1, len(rows) // 4)]).tolist()
    widest = max((lines[row].split()[1:] for row in spread), key=len)
    values = len(list(takewhile(IS_VALUE.fullmatch, widest)))
    eyes = stretch.block.eyes.split()
    if not eyes and values >= 6:
        # The status field has 3 characters for one eye and 5 for two.
        has_one_status = values < len(widest) and len(widest[values]) == 3
        eyes = [] if has_one_status else ["left", "right"]
    if not eyes or (len(eyes) == 2 and values < 6):
        eyes = ["unknown"]
    stretch.block.eyes = " ".join(eyes)
    optional = {
        "VEL": [f"{eye}_{axis}_deg_s" for eye in eyes for axis in "xy"],
        "RES": ["x_px_per_deg", "y_px_per_deg"],
        "INPUT": ["input"],
        "BUTTONS": ["buttons"],
    }
    return Layout(
        gaze=tuple(f"{eye}_{name}" for eye in eyes for name in EYE_FIELDS),
        extras=tuple(name for key in optional if key in stretch.declared for name in optional[key]),
        has_target="HTARGET" in stretch.declared,
    )


def _chunks(lines: Lines, spans: list[tuple[Layout, int, int]]) -> list[Chunk]:
    """Neighbouring blocks of one layout are converted together, however short they are."""
    chunks, row = [], 0
    for layout, group in groupby(spans, key=lambda span: span[0]):
        alike = list(group)
        start, stop = alike[0][1], alike[-1][2]
        for first in range(start, stop, CHUNK_LINES):
            part = slice(first, min(first + CHUNK_LINES, stop))
            if count := int(np.count_nonzero(lines.is_sample[part])):
                chunks.append(Chunk(layout, part, slice(row, row := row + count)))
    return chunks


def _convert(text: pa.Array, layout: Layout) -> tuple[Columns, NDArray[np.bool_]]:
    """The lines' values, and which lines are whole samples."""
    needed = ("time_ms", *layout.gaze)
    names = needed + layout.extras
    limit = None if layout.has_target else len(names)
    split = pc.ascii_split_whitespace(pc.ascii_rtrim_whitespace(text), max_splits=limit)
    offsets = split.offsets.to_numpy()
    firsts, counts = offsets[:-1], np.diff(offsets)

    values, is_read = {}, counts >= len(needed)
    for place, name in enumerate(names):
        fields = split.values.take(pa.array(firsts + place, mask=counts <= place))
        values[name], is_value = _numbers(fields)
        if name in needed:
            is_read &= is_value
    if layout.has_target:
        # Three values and a status field end the line, when they are there at all.
        is_absent = counts < len(names) + 4
        for back, name in zip((4, 3, 2), TARGET_COLUMNS, strict=True):
            fields = split.values.take(pa.array(offsets[1:] - back, mask=is_absent))
            values[name], _ = _numbers(fields)
    return values, is_read & np.isfinite(values["time_ms"])


def _numbers(fields: pa.Array) -> tuple[NDArray[np.float64], NDArray[np.bool_] | bool]:
    """The fields as numbers, and which of them were a number or the mark of a missing one."""
    fields = pc.if_else(pc.equal(fields, DOT), NULL, fields)
    try:
        return fields.cast(pa.float64()).to_numpy(zero_copy_only=False), True
    except pa.ArrowInvalid:
        is_number = pc.match_substring_regex(fields, f"^(?:{NUMBER}|(?i:nan))$").fill_null(True)
        numbers = pc.replace_substring(pc.if_else(is_number, fields, NULL), ",", ".")
        return (
            numbers.cast(pa.float64()).to_numpy(zero_copy_only=False),
            is_number.to_numpy(zero_copy_only=False),
        )


def _split_repeated_times(columns: Columns, blocks: list[Block]) -> None:
    """Whole-millisecond stamps at 2000 Hz come in pairs; the second sample is half a ms later."""
    times_ms, numbers = columns["time_ms"], columns["block"]
    seconds = np.flatnonzero(times_ms[1:] == times_ms[:-1]) + 1
    may_be_2000_hz = np.array([not block.rate_hz <= 1000 for block in blocks], dtype=bool)
    seconds = seconds[may_be_2000_hz[numbers[seconds] - 1]]
    seconds = seconds[numbers[seconds] == numbers[seconds - 1]]
    # A block may begin with the second sample of a pair.
    lone = seconds[seconds >= 2] - 2
    opens_block = (lone == 0) | (numbers[lone] != numbers[lone - 1])
    lone = lone[opens_block & (times_ms[lone] + 1 == times_ms[lone + 1])]
    times_ms[np.concatenate([lone, seconds])] += 0.5
