"""Settings of Python itself that suit a command which analyses much data and then ends."""

import atexit
import gc
import sys


def collect_garbage_seldom() -> None:
    """Imports and figures make many lasting objects, which Python would search over and over."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def switch_threads_often() -> None:
    """By default a thread waits 5 ms for its turn after each call to Arrow, if another is busy."""
    sys.setswitchinterval(0.0002)
