"""Read an ASC file, the text that SR Research's converter makes of an EyeLink's EDF file.

A line that starts with a digit is a gaze sample. Any other starts with a keyword:

    START 1000 LEFT SAMPLES EVENTS        a recording block begins; END closes it
    SAMPLES GAZE LEFT RATE 1000 ...       what the block's sample lines hold
    MSG 1010 TRIALID 1                    a message, whose text can run on over further lines
    EFIX L 1000 1199 200 512.0 384.0 900  a fixation: eye, start, end, duration, x, y, pupil

Samples are nearly all of the lines, so they are only stepped over here, and asc_samples.py converts
them in bulk. A line that makes no sense is left out, with a note.
"""

import math
import re
from typing import BinaryIO

import numpy as np

from gazebias.hardware.recordings.asc_lines import SAMPLE, Lines, number, numbers
from gazebias.hardware.recordings.asc_samples import Stretch, read_samples
from gazebias.hardware.recordings.contents import (
    Contents,
    InputChange,
    RawMessage,
    RecordingBlock,
    TrackerEvent,
)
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
# The keyword, the eye, the start, the end and the duration come before an event's own values.
EVENT_HEAD_WORDS = 5
FIXATION_FIELDS = ("x_px", "y_px", "pupil")
SACCADE_FIELDS = (
    *("start_x_px", "start_y_px", "end_x_px", "end_y_px"),
    *("amplitude_deg", "peak_speed_deg_s"),
)
# More lines of numbers than this after a message are damaged samples, and not part of it.
MAX_NUMERIC_CONTINUATIONS = 8
MAX_MESSAGE_LENGTH = 2000
# A block's first sample can be stamped a little before its START.
EARLY_SAMPLE_MS = 1000


def looks_like_asc(opening: bytes) -> bool:
    """Say whether a file that begins with these bytes can be an ASC file."""
    is_text = b"\0" not in opening[:100]
    return is_text and bool(KEYWORD_LINE.search(opening) or SAMPLE.match(opening.lstrip()))


def read_asc(file: BinaryIO) -> Contents:
    return _AscReader(file).read()


class _AscReader:
    """Walks once through the lines that are not samples, with a method for each keyword."""

    def __init__(self, file: BinaryIO) -> None:
        self.lines = Lines(file)
        self.contents = Contents()
        # For each block, the line at which it begins and what its SAMPLES line declares.
        self.stretches: list[Stretch] = []
        # The indices of the lines that made no sense.
        self.unread: list[int] = []
        self.open_block: RecordingBlock | None = None
        self.open_block_has_samples = False
        # Whether events give head-referenced (HREF) values before those on the screen.
        self.has_href_events = False
        # The first line that has been neither read nor stepped over.
        self.next_line = 0
        # Whether the last line was of a message, which free text on the next would continue.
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
        """Take the eyes and the start from the events, for an excerpt that has no START line."""
        events = self.contents.events
        if events and not self.stretches:
            self._open(RecordingBlock(start_ms=min(event.start_ms for event in events)))
            self.contents.blocks[0].events_before = 0
        eyes = " ".join(sorted({event.eye for event in events}))
        for stretch in self.stretches:
            stretch.block.eyes = stretch.block.eyes or eyes

    def _read_last_line(self, index: int) -> None:
        """Read the file's last line, unless the file was cut off in the middle of it."""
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
        """Add a line without a keyword to the message before it, or else count it as unread."""
        messages = self.contents.messages
        if self.follows_message and len(messages[-1].text) < MAX_MESSAGE_LENGTH:
            time_ms, text = messages[-1]
            messages[-1] = RawMessage(time_ms, text + self.lines[index])
        else:
            self.unread.append(index)

    def _claim_numeric_continuations(self) -> None:
        """Add to the last message any lines of numbers that continue it, as in a calibration.

        Such lines look like samples. A true sample is told from them by its plausible time stamp,
        and after a calibration's message also by its tabs.
        """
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
            self._open(RecordingBlock())
            if len(self.stretches) > 1:
                self.stretches[-1].block.eyes = self.stretches[-2].block.eyes
        self.contents.samples_passed += stop - self.next_line
        self.open_block_has_samples = True
        self.follows_message = False
        self.next_line = stop

    def _open(self, block: RecordingBlock) -> RecordingBlock:
        self.stretches.append(Stretch(self.next_line, block, declared=[]))
        self.contents.add_block(block)
        self.open_block, self.open_block_has_samples = block, False
        return block

    def _message(self, words: list[bytes], line: bytes) -> None:
        text = line.split(None, 2)[2] if len(words) > 2 else b"\n"
        if math.isnan(time_ms := number(words[1])):
            raise ValueError("a message without a time")
        self.contents.add_message(time_ms, text)

    def _add_event(
        self, kind: str, words: list[bytes], fields: tuple[str, ...] = (), href_values: int = 0
    ) -> None:
        """Add an event whose line gives these `fields`, perhaps after `href_values` others."""
        first = EVENT_HEAD_WORDS
        if self.has_href_events and len(words) >= first + href_values + len(fields):
            first += href_values
        number_words = words[2:EVENT_HEAD_WORDS] + words[first : first + len(fields)]
        start_ms, end_ms, duration_ms, *values = numbers(number_words)
        eye, named_values = EYE_OF_LETTER[words[1]], dict(zip(fields, values, strict=False))
        self.contents.add_event(
            TrackerEvent(kind, eye, start_ms, end_ms, duration_ms, **named_values)
        )

    def _fixation(self, words: list[bytes], _: bytes) -> None:
        self._add_event("fixation", words, FIXATION_FIELDS, href_values=2)

    def _saccade(self, words: list[bytes], _: bytes) -> None:
        self._add_event("saccade", words, SACCADE_FIELDS, href_values=6)

    def _blink(self, words: list[bytes], _: bytes) -> None:
        self._add_event("blink", words)

    def _input(self, words: list[bytes], _: bytes) -> None:
        self.contents.add_input(InputChange(number(words[1]), "port", number(words[2])))

    def _button(self, words: list[bytes], _: bytes) -> None:
        source = f"button {int(words[2])}"
        self.contents.add_input(InputChange(number(words[1]), source, number(words[3])))

    def _start(self, words: list[bytes], _: bytes) -> None:
        self._open(RecordingBlock(start_ms=number(words[1]), eyes=_eyes(words), has_start=True))

    def _end(self, words: list[bytes], _: bytes) -> None:
        end_ms, block = number(words[1]), self.open_block
        if block:
            block.end_ms, block.has_end, self.open_block = end_ms, True, None
            if b"RES" in words[:-2]:
                block.x_px_per_deg = _number_after(b"RES", words)
                block.y_px_per_deg = _number_after(b"RES", words, 2)

    def _describe_samples(self, words: list[bytes], line: bytes) -> None:
        """Read a SAMPLES line. One that follows samples changes their form, so it opens a block."""
        block = self.open_block
        if block is None or self.open_block_has_samples:
            block = self._open(RecordingBlock())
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


def _describe_rate(block: RecordingBlock, words: list[bytes]) -> None:
    block.rate_hz = _number_after(b"RATE", words)
    block.filter_level = _number_after(b"FILTER", words)


def _number_after(keyword: bytes, words: list[bytes], places: int = 1) -> float:
    """Return the number that stands this many words after the keyword, or NaN without it."""
    return number(words[words.index(keyword) + places]) if keyword in words else np.nan
