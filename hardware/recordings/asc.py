"""Read the text that SR Research's converter makes of an EDF file."""

import math
import re
from typing import BinaryIO

import numpy as np

from gazebias.hardware.recordings.asc_lines import SAMPLE, Lines, number, numbers
from gazebias.hardware.recordings.asc_samples import Stretch, read_samples
from gazebias.hardware.recordings.contents import Block, Contents, Event, Input
from gazebias.hardware.recordings.messages import text_of

KEYWORD_LINE = re.compile(
    rb"^(?:\*\* (?:CONVERTED FROM|TYPE: EDF)|(?:MSG|START|END|INPUT)\s+\d"
    rb"|[SE](?:FIX|SACC|BLINK)\s+[LR]\s|(?:SAMPLES|EVENTS)\s+(?:GAZE|HREF|PUPIL))",
    re.MULTILINE,
)
# An event's end line repeats what its start line says, and the converter's prescalers are 1.
IGNORED = {b"SFIX", b"SSACC", b"SBLINK", b"PRESCALER", b"VPRESCALER"}
EYE_OF_LETTER = {b"L": "left", b"R": "right"}
POSITION_UNITS = {"HREF": "href", "PUPIL": "raw"}
MAX_NUMERIC_CONTINUATIONS = 8
MAX_MESSAGE_LENGTH = 2000
# A block's first sample can be stamped a little before its START.
EARLY_SAMPLE_MS = 1000


def looks_like_asc(opening: bytes) -> bool:
    is_text = b"\0" not in opening[:100]
    return is_text and bool(KEYWORD_LINE.search(opening) or SAMPLE.match(opening.lstrip()))


def read_asc(file: BinaryIO) -> Contents:
    return _Reader(file).read()


class _Reader:
    """Walks the lines that are not samples, and leaves the samples to be converted in bulk."""

    def __init__(self, file: BinaryIO) -> None:
        self.lines = Lines(file)
        self.contents = Contents()
        self.stretches: list[Stretch] = []
        self.unread: list[int] = []
        self.open_block: Block | None = None
        self.has_samples = False
        self.has_href_events = False
        self.next_line = 0
        self.follows_message = False
        self.handlers = {
            b"MSG": self._message,
            b"EFIX": self._fixation,
            b"ESACC": self._saccade,
            b"EBLINK": self._blink,
            b"INPUT": self._input,
            b"BUTTON": self._button,
            b"START": self._start,
            b"END": self._end,
            b"SAMPLES": self._describe_samples,
            b"EVENTS": self._describe_events,
            b"PUPIL": self._describe_pupil,
        }

    def read(self) -> Contents:
        last = len(self.lines) - 1
        for index in np.flatnonzero(~self.lines.is_sample[:last]).tolist():
            self._read_line(index)
        self._pass_samples(last)
        if self.next_line <= last:
            self._read_last_line(last)
        self._infer_from_events()
        if unread := self.unread + read_samples(self.lines, self.stretches, self.contents):
            example = text_of(self.lines[min(unread)][:60]).strip()
            self.contents.notes.append(
                f"Lines that are not EyeLink data were left out: {len(unread):,} in all, "
                f"the first at line {min(unread) + 1:,} ({example!r})."
            )
        return self.contents

    def _infer_from_events(self) -> None:
        """In an excerpt without START lines, the events say which eyes were recorded, and when."""
        events = self.contents.events
        if events and not self.stretches:
            self._open(Block(start_ms=min(event.start_ms for event in events)), [])
            self.contents.blocks[0].events_before = 0
        eyes = " ".join(sorted({event.eye for event in events}))
        for stretch in self.stretches:
            stretch.block.eyes = stretch.block.eyes or eyes

    def _read_last_line(self, index: int) -> None:
        line = self.lines[index]
        place = f"line {index + 1:,} ({text_of(line[:60])!r})"
        if self.lines.is_cut(index):
            self.lines.is_sample[index] = False
            self.contents.notes.append(
                f"The file is cut off in {place}. Every line before it was read."
            )
        elif self.lines.is_sample[index]:
            self._pass_samples(index + 1)
        else:
            self._read_line(index)
            if not line.endswith((b"\n", b"\r")):
                self.contents.notes.append(
                    f"The file ends in {place} without a line break, so it may be cut off there."
                )

    def _read_line(self, index: int) -> None:
        self._pass_samples(index)
        self.next_line = index + 1
        line = self.lines[index]
        words = line.split()
        keyword = words[0] if words else b""
        if keyword in self.handlers:
            try:
                self.handlers[keyword](words, line)
                self.follows_message = keyword == b"MSG"
            except (ValueError, LookupError):
                self._read_free_text(index)
        elif keyword in IGNORED:
            self.follows_message = False
        elif keyword.startswith(b"**") and not self.follows_message:
            self.contents.header.append(line.rstrip())
        elif words:
            self._read_free_text(index)
        if self.follows_message:
            self._claim_numeric_continuations()

    def _read_free_text(self, index: int) -> None:
        if self.follows_message and len(self.contents.messages[-1][1]) < MAX_MESSAGE_LENGTH:
            time_ms, text = self.contents.messages[-1]
            self.contents.messages[-1] = time_ms, text + self.lines[index]
        else:
            self.unread.append(index)

    def _claim_numeric_continuations(self) -> None:
        """A message can run on in lines that start with a digit, as calibration results do."""
        time_ms, text = self.contents.messages[-1]
        in_block = self.open_block is not None and self.open_block.has_start
        earliest_ms = self.stretches[-1].block.start_ms if in_block else time_ms
        stop = self.next_line
        while stop < len(self.lines) - 1 and self.lines.is_sample[stop]:
            line = self.lines[stop]
            sample = SAMPLE.match(line)
            is_timely = sample and number(sample[1]) >= earliest_ms - EARLY_SAMPLE_MS
            if is_timely and (b"\t" in line or not text.startswith(b"!CAL")):
                break
            stop += 1
            if stop - self.next_line > MAX_NUMERIC_CONTINUATIONS:
                return
        for index in range(self.next_line, stop):
            self.lines.is_sample[index] = False
            self._read_free_text(index)
        self.next_line = stop

    def _pass_samples(self, stop: int) -> None:
        """Step over the sample lines before `stop`, giving them a block if they have none."""
        if stop <= self.next_line:
            return
        if self.open_block is None:
            self._open(Block(), [])
            if len(self.stretches) > 1:
                self.stretches[-1].block.eyes = self.stretches[-2].block.eyes
        self.contents.samples_passed += stop - self.next_line
        self.has_samples, self.follows_message, self.next_line = True, False, stop

    def _open(self, block: Block, declared: list[str]) -> Block:
        self.stretches.append(Stretch(self.next_line, block, declared))
        self.contents.add_block(block)
        self.open_block, self.has_samples = block, False
        return block

    def _message(self, words: list[bytes], line: bytes) -> None:
        text = line.split(None, 2)[2] if len(words) > 2 else b"\n"
        if math.isnan(time_ms := number(words[1])):
            raise ValueError("a message without a time")
        self.contents.add_message(time_ms, text)

    def _add_event(self, kind: str, words: list[bytes], blank: int, count: int, skip: int) -> None:
        """The line's `count` values follow `blank` fields of an `Event` that its kind lacks.

        HREF events give `skip` head-referenced values before those on the screen.
        """
        first = 5 + skip * (self.has_href_events and len(words) >= 5 + skip + count)
        start_ms, end_ms, duration_ms, *values = numbers(words[2:5] + words[first : first + count])
        fields = start_ms, end_ms, duration_ms, *[np.nan] * blank, *values
        self.contents.add_event(Event(kind, EYE_OF_LETTER[words[1]], *fields))

    def _fixation(self, words: list[bytes], _: bytes) -> None:
        self._add_event("fixation", words, blank=0, count=3, skip=2)

    def _saccade(self, words: list[bytes], _: bytes) -> None:
        self._add_event("saccade", words, blank=3, count=6, skip=6)

    def _blink(self, words: list[bytes], _: bytes) -> None:
        self._add_event("blink", words, blank=0, count=0, skip=0)

    def _input(self, words: list[bytes], _: bytes) -> None:
        self.contents.add_input(Input(number(words[1]), "port", number(words[2])))

    def _button(self, words: list[bytes], _: bytes) -> None:
        source = f"button {int(words[2])}"
        self.contents.add_input(Input(number(words[1]), source, number(words[3])))

    def _start(self, words: list[bytes], _: bytes) -> None:
        self._open(Block(start_ms=number(words[1]), eyes=_eyes(words), has_start=True), [])

    def _end(self, words: list[bytes], _: bytes) -> None:
        end_ms, block = number(words[1]), self.open_block
        if block:
            block.end_ms, block.has_end, self.open_block = end_ms, True, None
            if b"RES" in words[:-2]:
                block.x_px_per_deg = _number_after(b"RES", words)
                block.y_px_per_deg = _number_after(b"RES", words, 2)

    def _describe_samples(self, words: list[bytes], line: bytes) -> None:
        block = self.open_block
        if block is None or self.has_samples:
            block = self._open(Block(), [])
        declared = text_of(line).split()
        block.position_unit = POSITION_UNITS.get(declared[1], "px")
        block.eyes = _eyes(words) or block.eyes
        self.stretches[-1].declared[:] = declared
        _describe_rate(block, words)

    def _describe_events(self, words: list[bytes], _: bytes) -> None:
        self.has_href_events = words[1] == b"HREF"
        if self.open_block and not self.stretches[-1].declared:
            _describe_rate(self.open_block, words)

    def _describe_pupil(self, words: list[bytes], _: bytes) -> None:
        if self.open_block:
            self.open_block.pupil_measure = text_of(words[1]).lower()


def _eyes(words: list[bytes]) -> str:
    return " ".join(eye for eye in ("left", "right") if eye.upper().encode() in words)


def _describe_rate(block: Block, words: list[bytes]) -> None:
    block.rate_hz = _number_after(b"RATE", words)
    block.filter_level = _number_after(b"FILTER", words)


def _number_after(keyword: bytes, words: list[bytes], places: int = 1) -> float:
    return number(words[words.index(keyword) + places]) if keyword in words else np.nan
