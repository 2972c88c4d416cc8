"""Keep other programs from delaying a trial. The runner asks for this while gaze is recorded."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Not real-time scheduling, under which a trial that polls could starve the tracker's own thread.
NICENESS = -10


@contextmanager
def raised_priority() -> Iterator[None]:
    """Give this process a higher priority for the length of a `with` block.

    Linux and macOS allow this only to some users. For the others, nothing changes.
    """
    if sys.platform == "win32":
        from psychopy import core

        core.rush(True)
        try:
            yield
        finally:
            core.rush(False)
    else:
        usual = os.getpriority(os.PRIO_PROCESS, 0)
        with suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, 0, min(usual, NICENESS))
        try:
            yield
        finally:
            os.setpriority(os.PRIO_PROCESS, 0, usual)
