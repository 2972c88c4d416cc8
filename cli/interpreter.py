"""Settings of Python itself that suit a command which analyses much data and then ends.

They change only speed. They hold for the whole process, so commands set them, and the functions
that a user's own program imports never do.
"""

import atexit
import gc
import sys


def collect_garbage_seldom() -> None:
    """Make Python look for garbage less often, and not at all as it exits.

    Imports and figures make many lasting objects, which it would otherwise search over and over.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def switch_threads_often() -> None:
    """Let threads take turns every 0.2 ms.

    By default a thread waits 5 ms for its turn after each call to Arrow, if another is busy.
    """
    sys.setswitchinterval(0.0002)
