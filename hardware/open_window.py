"""Open the participant's window, or explain why this computer cannot.

Importing `hardware/window.py` loads PsychoPy, which takes seconds and needs a display. So every
caller opens its window through `open_window`, which imports that module only when it is wanted.

The keyboard is checked first. A full-screen window that hears no keys cannot even be left with
Escape, and it would cover any message that explained why.
"""

import ctypes
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.hardware.window import Window

PROCESS_PER_MONITOR_DPI_AWARE = 2
# Both tables of advice are keyed by `sys.platform`. Any other system is given Linux's.
OPENGL_ADVICE = {
    "win32": "Install the graphics card's own driver, and sit at the computer: Remote Desktop may "
    "offer no OpenGL 2.",
    "darwin": "Start this from a terminal on the Mac's own desktop, and not over SSH.",
    "linux": "Run this on an X11 desktop with OpenGL (on Debian, install libgl1, libglu1-mesa and "
    "libusb-1.0-0).",
}
REINSTALL = "run `uv sync --reinstall-package psychtoolbox` in the gazebias folder."
PSYCHTOOLBOX_ADVICE = {
    "win32": f"Install Microsoft's Visual C++ Redistributable. If that does not help, {REINSTALL}",
    "darwin": f"To install it again, {REINSTALL}",
    "linux": "Install the system libraries that it needs (on Debian or Ubuntu: libjack-jackd2-0, "
    f"libasound2 and libusb-1.0-0). If that does not help, {REINSTALL}",
}
WITHOUT_A_WINDOW = "A dry run with --tracker synthetic --headless needs no window."


def open_window(*arguments: Any, **options: Any) -> "Window":
    """Return a `Window` made from these arguments, or raise GazebiasError with the remedy."""
    if sys.platform == "win32":
        # Otherwise a screen with display scaling reports too few pixels, and stretches them.
        # It must come before pyglet is imported, which opens a hidden window.
        ctypes.windll.shcore.SetProcessDpiAwareness(PROCESS_PER_MONITOR_DPI_AWARE)
    _require_psychtoolbox()
    if sys.platform == "darwin":
        _require_input_monitoring()
    try:
        from gazebias.hardware.window import Window

        return Window(*arguments, **options)
    except GazebiasError:
        raise
    # PsychoPy, pyglet and OpenGL share no exception for a missing display or library.
    except Exception as error:
        raise GazebiasError(
            f"No window could be opened ({type(error).__name__}: {error}). "
            f"{_for_this_system(OPENGL_ADVICE)} {WITHOUT_A_WINDOW}"
        ) from None


def _require_psychtoolbox() -> None:
    """Refuse to go on without the library through which PsychoPy reads keys.

    PsychoPy itself would only log a warning, and fall back on a keyboard that does not work.
    """
    try:
        import_module("psychtoolbox.hid")
    except (ImportError, OSError) as error:
        raise GazebiasError(
            f"No key would be heard, because psychtoolbox did not load ({error}). "
            f"{_for_this_system(PSYCHTOOLBOX_ADVICE)} {WITHOUT_A_WINDOW}"
        ) from None


def _require_input_monitoring() -> None:
    """Refuse to go on if macOS withholds key presses from the program that started gazebias."""
    quartz = import_module("Quartz")  # PsychoPy installs it on every Mac.
    if quartz.CGPreflightListenEventAccess():
        return
    # Asking puts the terminal on the list in System Settings, where it can then be switched on.
    quartz.CGRequestListenEventAccess()
    raise GazebiasError(
        "No key would be heard, because macOS does not let this program read the keyboard. In "
        "System Settings > Privacy & Security > Input Monitoring, switch on the terminal or editor "
        "from which you start gazebias. Then quit that program, and open it again."
    )


def _for_this_system(advice: dict[str, str]) -> str:
    return advice.get(sys.platform, advice["linux"])
