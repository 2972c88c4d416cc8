"""Find a tracker by the name that --tracker or rig.yaml gives it.

Each tracker of real eyes is one module in this folder, and is called by that module's name. The
module offers `make_tracker(rig, now_ms, window) -> Tracker`, which contacts no device, and raises
GazebiasError if a setting or a library is lacking. `window` is None when nothing will be shown.
`gazebias --help` imports this file, so it imports nothing heavy.
"""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from gazebias.sessions.errors import GazebiasError

if TYPE_CHECKING:
    from gazebias.hardware.tracker import Tracker
    from gazebias.hardware.window import Window
    from gazebias.sessions.settings.rig import Rig

# Sources of gaze for dry runs, whose sessions are stored apart under these names.
STAND_INS = ("mouse", "synthetic")


def tracker_names() -> list[str]:
    """List the real trackers, then the stand-ins."""
    return [*(module.name for module in pkgutil.iter_modules(__path__)), *STAND_INS]


def chosen_tracker(named: str | None, headless: bool, rig: "Rig") -> str:
    """Return the tracker that --tracker names or --headless implies, or else rig.yaml's."""
    if named:
        return _known(named)
    return "synthetic" if headless else _known(rig.tracker.kind)


def require_visible(name: str, headless: bool) -> None:
    """Refuse --headless for any tracker that needs a person to see the screen."""
    if headless and name != "synthetic":
        raise GazebiasError(
            f"--headless shows nothing, so it cannot be used with --tracker {name}. Leave it out, "
            "or use --tracker synthetic."
        )


def real_tracker(
    name: str, rig: "Rig", now_ms: Callable[[], float], window: "Window | None"
) -> "Tracker":
    """Make the named tracker of real eyes, which is not yet connected."""
    return import_module(f"{__name__}.{_known(name)}").make_tracker(rig, now_ms, window)


def _known(name: str) -> str:
    if name not in tracker_names():
        raise GazebiasError(
            f"There is no tracker named {name!r}. Allowed: {', '.join(tracker_names())}. Correct "
            "--tracker, or tracker.kind in rig.yaml."
        )
    return name
