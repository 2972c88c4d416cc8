"""Find the line of a model's text that is running, so that a message can point to it.

A "line" here is text ready to start a message: the file's name, the line's number, the source on
that line, and a line break.
"""

import linecache
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any

# Frames of these modules are passed over, since they are not the modeller's own text.
LIBRARIES = (f"{__package__}.", "numpy.", "scipy.", "dataclasses")
_noted_lines: ContextVar[dict[Any, str] | None] = ContextVar("noted_lines", default=None)


def calling_line() -> str:
    """Return the innermost line of the modeller's text that is now running."""
    return _first_outside_libraries(walk_stack(sys._getframe()))


def failing_line(error: BaseException) -> str:
    """Return the innermost line of the modeller's text that this error passed through."""
    return _first_outside_libraries(reversed(list(walk_tb(error.__traceback__))))


@contextmanager
def noting_lines() -> Iterator[dict[Any, str]]:
    """Yield a dict that gathers the line on which each expression is first made in this block."""
    lines: dict[Any, str] = {}
    token = _noted_lines.set(lines)
    try:
        yield lines
    finally:
        _noted_lines.reset(token)


def note_line(expression: Hashable, line: str = "") -> None:
    """Within `noting_lines`, note where an expression is from: `line`, or else the running line."""
    lines = _noted_lines.get()
    if lines is not None and expression not in lines:
        lines[expression] = line or calling_line()


def _first_outside_libraries(frames: Iterable[tuple[FrameType, int]]) -> str:
    for frame, number in frames:
        if not frame.f_globals.get("__name__", "").startswith(LIBRARIES):
            file = frame.f_code.co_filename
            text = linecache.getline(file, number).strip()
            return f"{PurePath(file).name}, line {number}: {text}\n"
    return ""
