"""Which line of a model's text is running, for messages."""

import linecache
import sys
from collections.abc import Iterable
from pathlib import PurePath
from traceback import walk_stack, walk_tb
from types import FrameType

LIBRARIES = (f"{__package__}.", "numpy.", "scipy.", "dataclasses")


def calling_line() -> str:
    """As a message starts: the file, the line's number and its text."""
    return _first_outside(walk_stack(sys._getframe()))


def failing_line(error: BaseException) -> str:
    return _first_outside(reversed(list(walk_tb(error.__traceback__))))


def _first_outside(frames: Iterable[tuple[FrameType, int]]) -> str:
    for frame, number in frames:
        if not frame.f_globals.get("__name__", "").startswith(LIBRARIES):
            file = frame.f_code.co_filename
            text = linecache.getline(file, number).strip()
            return f"{PurePath(file).name}, line {number}: {text}\n"
    return ""
