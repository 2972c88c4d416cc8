"""Load PsychoPy only when a window is wanted, and explain it when none can open."""

import ctypes
import sys
from typing import TYPE_CHECKING, Any

from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.hardware.window import Window

PROCESS_PER_MONITOR_DPI_AWARE = 2
OPENGL_ADVICE = {
    "win32": "Install the graphics card's own driver, and sit at the computer: Remote Desktop may "
    "offer no OpenGL 2.",
    "darwin": "Start this from a terminal on the Mac's own desktop, and not over SSH.",
}.get(
    sys.platform,
    "Run this on an X11 desktop with OpenGL (on Debian, install libgl1, libglu1-mesa and "
    "libusb-1.0-0).",
)


def open_window(*arguments: Any, **options: Any) -> "Window":
    """Takes the arguments of Window."""
    if sys.platform == "win32":
        # Otherwise a screen with display scaling reports too few pixels, and stretches them.
        # It must come before pyglet is imported, which opens a hidden window.
        ctypes.windll.shcore.SetProcessDpiAwareness(PROCESS_PER_MONITOR_DPI_AWARE)
    try:
        from gazebias.hardware.window import Window

        return Window(*arguments, **options)
    except GazebiasError:
        raise
    # PsychoPy, pyglet and OpenGL share no exception for a missing display or library.
    except Exception as error:
        raise GazebiasError(
            f"No window could be opened ({type(error).__name__}: {error}). {OPENGL_ADVICE} "
            "A dry run with --tracker synthetic --headless needs none."
        ) from None
