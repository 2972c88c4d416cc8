"""What terminal.py must do differently in a Windows console. Elsewhere this changes nothing.

There a click in the console can freeze the program that writes to it, and closing the console kills
that program without a signal. Either would cost a running session its trial.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import threading
    from ctypes import wintypes

    CTRL_CLOSE_EVENT = 2
    ENABLE_QUICK_EDIT_MODE, ENABLE_EXTENDED_FLAGS = 0x40, 0x80
    kernel32 = ctypes.WinDLL("kernel32")

    def _handle(stream: TextIO) -> wintypes.HANDLE:
        return wintypes.HANDLE(msvcrt.get_osfhandle(stream.fileno()))

    def _console_mode(stream: TextIO) -> int | None:
        """Return the console's mode flags, or None if the stream is not a console."""
        mode = wintypes.DWORD()
        try:
            is_console = kernel32.GetConsoleMode(_handle(stream), ctypes.byref(mode))
        except OSError:
            return None
        return mode.value if is_console else None


def is_terminal(stream: TextIO | None) -> bool:
    """Say whether a stream is a terminal. A program started without one may have no streams."""
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        # There isatty is true for NUL too.
        return _console_mode(stream) is not None
    return True


@contextmanager
def guarded_console(stop: Callable[[], object]) -> Iterator[None]:
    """Keep a click in the console from freezing the session, and call `stop` if it is closed."""
    with ExitStack() as on_exit:
        if sys.platform == "win32":
            if sys.stdin and (mode := _console_mode(sys.stdin)) is not None:
                # In quick edit mode a click starts a selection, and output blocks until it ends.
                on_exit.callback(kernel32.SetConsoleMode, _handle(sys.stdin), mode)
                unselectable = (mode & ~ENABLE_QUICK_EDIT_MODE) | ENABLE_EXTENDED_FLAGS
                kernel32.SetConsoleMode(_handle(sys.stdin), unselectable)
            has_stopped = threading.Event()

            @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)
            def on_event(event: int) -> bool:
                if event == CTRL_CLOSE_EVENT:
                    stop()
                    # Windows ends the process when this returns, or else after 5 s.
                    has_stopped.wait()
                return event == CTRL_CLOSE_EVENT

            kernel32.SetConsoleCtrlHandler(on_event, True)
            on_exit.callback(kernel32.SetConsoleCtrlHandler, on_event, False)
            on_exit.callback(has_stopped.set)
        yield
