"""Convert the sample lines of an EyeLink's ASC file into columns of numbers.

A sample line holds a time, then x, y and the pupil's size for each eye, then any extra fields that
its block's SAMPLES line declares. There are millions of them, so Arrow converts them in chunks, on
several threads. asc.py has already found the blocks, and says at which line each begins.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gazebias.hardware.recordings.asc_lines import NUMBER, VALUE, Lines
from gazebias.hardware.recordings.contents import Columns, Contents, RecordingBlock

CHUNK_LINES = 32_768
# Each thread holds a chunk, split into its fields.
MAX_THREADS = 4
EYE_FIELDS = ("x", "y", "pupil")
# In remote mode the tracker also follows a sticker on the forehead, called the target.
TARGET_COLUMNS = ("head_target_x", "head_target_y", "head_distance_mm")
IS_VALUE = re.compile(VALUE.encode())
# These are typed once, since Arrow would otherwise search for their type on every call.
NULL = pa.scalar(None, pa.string())
DOT = pa.scalar(".", pa.string())


class Stretch(NamedTuple):
    """Where a recording block's lines begin, and the words of its SAMPLES line."""

    first_line: int
    block: RecordingBlock
    declared: list[str]


class SampleLayout(NamedTuple):
    """The columns that a block's sample lines have after their time, in order."""

    gaze: tuple[str, ...]
    """The columns without which a line is no sample."""
    extras: tuple[str, ...]
    has_target: bool


class BlockLines(NamedTuple):
    """The lines of a block that has samples."""

    layout: SampleLayout
    start: int
    stop: int


class ConvertedLines(NamedTuple):
    values: Columns
    is_whole: NDArray[np.bool_]
    """For each line, whether it had a time and all of its gaze fields."""


class ConvertedFields(NamedTuple):
    numbers: NDArray[np.float64]
    is_valid: NDArray[np.bool_]
    """For each field, whether it was a number or the dot that marks a missing one."""


class Chunk(NamedTuple):
    """Lines that one thread converts at once."""

    layout: SampleLayout
    lines: slice
    rows: slice
    """Where its samples go in the columns."""


def read_samples(lines: Lines, stretches: list[Stretch], contents: Contents) -> list[int]:
    """Store the samples in `contents`. Returns the indices of the lines that could not be read."""
    bounds = list(pairwise([*(stretch.first_line for stretch in stretches), len(lines)]))
    counts = [int(np.count_nonzero(lines.is_sample[start:stop])) for start, stop in bounds]
    blocks = [
        BlockLines(_layout(lines, start, stop, stretch), start, stop)
        for stretch, (start, stop), count in zip(stretches, bounds, counts, strict=True)
        if count
    ]
    layouts = list(dict.fromkeys(block.layout for block in blocks))
    names = [name for layout in layouts for name in layout.gaze]
    for layout in layouts:
        names += layout.extras
        if layout.has_target:
            names += TARGET_COLUMNS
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
        list(pool.map(convert, _chunks(lines, blocks)))
    contents.samples, unread = columns, []
    if not is_read.all():
        unread = np.flatnonzero(lines.is_sample)[~is_read].tolist()
        contents.drop_samples(np.flatnonzero(~is_read))
    _split_repeated_times(columns, [stretch.block for stretch in stretches])
    # An extra column that was declared, but never has a value, is dropped.
    needed = {"time_ms", "block"}.union(*(layout.gaze for layout in layouts))
    held = (name for name in columns if name in needed or not np.isnan(columns[name]).all())
    contents.samples = {name: columns[name] for name in held}
    return unread


def _layout(lines: Lines, start: int, stop: int, stretch: Stretch) -> SampleLayout:
    """Work out a block's columns, and set its `eyes` to those that its lines really have.

    An excerpt may declare no eyes, and a converter can write one eye of a block that declares two.
    So the numbers in a few of the lines are counted: one eye gives three, and two give six.
    """
    rows = np.flatnonzero(lines.is_sample[start:stop])
    spread = (start + rows[:: max(1, len(rows) // 4)]).tolist()
    widest = max((lines[row].split()[1:] for row in spread), key=len)
    value_count = len(list(takewhile(IS_VALUE.fullmatch, widest)))
    eyes = stretch.block.eyes.split()
    if not eyes and value_count >= 6:
        # The status field has 3 characters for one eye and 5 for two.
        has_one_status = value_count < len(widest) and len(widest[value_count]) == 3
        eyes = [] if has_one_status else ["left", "right"]
    if not eyes or (len(eyes) == 2 and value_count < 6):
        eyes = ["unknown"]
    stretch.block.eyes = " ".join(eyes)
    optional = {
        "VEL": [f"{eye}_{axis}_deg_s" for eye in eyes for axis in "xy"],
        "RES": ["x_px_per_deg", "y_px_per_deg"],
        "INPUT": ["input"],
        "BUTTONS": ["buttons"],
    }
    return SampleLayout(
        gaze=tuple(f"{eye}_{name}" for eye in eyes for name in EYE_FIELDS),
        extras=tuple(name for key in optional if key in stretch.declared for name in optional[key]),
        has_target="HTARGET" in stretch.declared,
    )


def _chunks(lines: Lines, blocks: list[BlockLines]) -> list[Chunk]:
    """Cut the lines into chunks. Neighbouring blocks of one layout share one if they fit."""
    chunks, row = [], 0
    for layout, group in groupby(blocks, key=lambda block: block.layout):
        alike = list(group)
        start, stop = alike[0].start, alike[-1].stop
        for first in range(start, stop, CHUNK_LINES):
            part = slice(first, min(first + CHUNK_LINES, stop))
            if count := int(np.count_nonzero(lines.is_sample[part])):
                chunks.append(Chunk(layout, part, slice(row, row + count)))
                row += count
    return chunks


def _convert(text: pa.Array, layout: SampleLayout) -> ConvertedLines:
    """Split the lines at their white space, and convert the fields one column at a time."""
    needed = ("time_ms", *layout.gaze)
    names = needed + layout.extras
    limit = None if layout.has_target else len(names)
    split = pc.ascii_split_whitespace(pc.ascii_rtrim_whitespace(text), max_splits=limit)
    # `split.values` has the fields of all lines in a row; `offsets` says where each line starts.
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
            values[name] = _numbers(fields).numbers
    return ConvertedLines(values, is_read & np.isfinite(values["time_ms"]))


def _numbers(fields: pa.Array) -> ConvertedFields:
    """Convert by a plain cast if that works. Damage or decimal commas need the slower way."""
    fields = pc.if_else(pc.equal(fields, DOT), NULL, fields)
    try:
        numbers = fields.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return ConvertedFields(numbers, np.ones(len(numbers), dtype=bool))
    except pa.ArrowInvalid:
        is_number = pc.match_substring_regex(fields, f"^(?:{NUMBER}|(?i:nan))$").fill_null(True)
        numbers = pc.replace_substring(pc.if_else(is_number, fields, NULL), ",", ".")
        return ConvertedFields(
            numbers.cast(pa.float64()).to_numpy(zero_copy_only=False),
            is_number.to_numpy(zero_copy_only=False),
        )


def _split_repeated_times(columns: Columns, blocks: list[RecordingBlock]) -> None:
    """Add 0.5 ms to the second of two equal time stamps, as at 2000 Hz each ms has two samples."""
    times_ms, block_of = columns["time_ms"], columns["block"]
    seconds = np.flatnonzero(times_ms[1:] == times_ms[:-1]) + 1
    # Written this way round, it is also true of a block whose rate is unknown, and so NaN.
    may_be_2000_hz = np.array([not block.rate_hz <= 1000 for block in blocks], dtype=bool)
    seconds = seconds[may_be_2000_hz[block_of[seconds] - 1]]
    seconds = seconds[block_of[seconds] == block_of[seconds - 1]]
    # A block may begin with the second sample of a pair, which then stands alone before a pair.
    lone = seconds[seconds >= 2] - 2
    opens_block = (lone == 0) | (block_of[lone] != block_of[lone - 1])
    lone = lone[opens_block & (times_ms[lone] + 1 == times_ms[lone + 1])]
    times_ms[np.concatenate([lone, seconds])] += 0.5
