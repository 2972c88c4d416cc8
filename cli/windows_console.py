"""Where a Windows console differs from other terminals."""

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
        """None if the stream is no console."""
        mode = wintypes.DWORD()
        try:
            is_console = kernel32.GetConsoleMode(_handle(stream), ctypes.byref(mode))
        except OSError:
            return None
        return mode.value if is_console else None


def is_terminal(stream: TextIO | None) -> bool:
    """A program that was started without a console has no streams."""
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        # There isatty is true for NUL too.
        return _console_mode(stream) is not None
    return True


@contextmanager
def guarded_console(stop: Callable[[], None]) -> Iterator[None]:
    """Keep a click in the console from freezing the session, and call `stop` if it is closed."""
    with ExitStack() as on_exit:
        if sys.platform == "win32":
            if sys.stdin and (mode := _console_mode(sys.stdin)) is not None:
                # In quick edit mode a click starts a selection, and output blocks until it ends.
                on_exit.callback(kernel32.SetConsoleMode, _handle(sys.stdin), mode)
                unselectable = mode & ~ENABLE_QUICK_EDIT_MODE | ENABLE_EXTENDED_FLAGS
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
