"""Load PsychoPy only when a window is wanted, and explain it when none can open."""

from typing import TYPE_CHECKING, Any

from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.hardware.window import Window


def open_window(*arguments: Any, **options: Any) -> "Window":
    """Takes the arguments of Window."""
    try:
        from gazebias.hardware.window import Window

        return Window(*arguments, **options)
    except GazebiasError:
        raise
    # PsychoPy, pyglet and OpenGL share no exception for a missing display or library.
    except Exception as error:
        raise GazebiasError(
            f"No window could be opened ({type(error).__name__}: {error}). Run this on a desktop "
            "with OpenGL (on Debian, install libgl1, libglu1-mesa and libusb-1.0-0), or use "
            "--tracker synthetic --headless."
        ) from None
