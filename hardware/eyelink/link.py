"""One connection to the EyeLink's own computer, the *host*, through SR Research's pylink.

Every other module of the adapter calls pylink through a `HostLink`. Pylink reports failure in three
ways: by an exception, by a return code, or by waiting out a time-out. The link turns each into a
TrackerError with a remedy, and refuses all calls once it is closed.
"""

import contextlib
import io
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from ipaddress import IPv4Address
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.errors import GazebiasError

INSTALL = 'In the gazebias folder, run `uv sync --extra eyelink` or `pip install ".[eyelink]"`.'
CHECK_CABLE = "Check the cable, and that the Host PC runs the tracker's program."
# isConnected() is also true for a dummy (-1) and for a listener to another program's link (2).
LIVE = 1
# What a command returns after half a second without an answer.
NO_REPLY = 1000
LOST = f"The link to the EyeLink was lost. {CHECK_CABLE}"
# The methods of a graphics object that pylink's C code calls, each with a harmless answer to give
# in its place. An exception in one of them would kill Python.
CALLBACKS: dict[str, object] = {
    "alert_printf": None,
    "clear_cal_display": None,
    "draw_cal_target": None,
    "draw_image_line": None,
    "draw_line": None,
    "draw_lozenge": None,
    "erase_cal_target": None,
    "exit_cal_display": None,
    "exit_image_display": None,
    "get_input_key": [],
    "get_mouse_state": ((0, 0), 0),
    "image_title": None,
    "play_beep": None,
    "record_abort_hide": None,
    "set_image_palette": None,
    "setup_cal_display": None,
    "setup_image_display": 1,
}


class QueueItem(NamedTuple):
    """A sample or an event from the queue in which pylink keeps what the host has sent."""

    kind: int  # one of pylink's constants, such as SAMPLE_TYPE
    data: Any  # pylink's own object for that kind, or None


def load_pylink() -> ModuleType:
    """Import and return pylink, or explain what is wrong with its installation."""
    if not (find_spec("pylink") and find_spec("EyeLinkCoreGraphicsPsychoPy")):
        raise GazebiasError(f"The EyeLink needs the eyelink extra. {INSTALL}")
    try:
        # It prints its version as it loads.
        with contextlib.redirect_stdout(io.StringIO()):
            import pylink
    except Exception as error:
        raise GazebiasError(
            f"pylink did not load ({error}). Uninstall any package named pylink or pylink-square. "
            f"{INSTALL} If it still fails, install SR Research's EyeLink Developers Kit."
        ) from None
    if not hasattr(pylink, "EyeLink"):
        raise GazebiasError(
            "The installed pylink is an unrelated package; SR Research's is named "
            f"sr-research-pylink. Uninstall pylink and pylink-square. {INSTALL}"
        )
    return pylink


class HostLink:
    """An open connection. Use it from one thread, as pylink promises nothing else.

    `wait` is a function that lets so many ms pass. The adapter uses it in place of pylink's own
    delays, which hold Python's interpreter lock and would break up a tone.
    """

    # Connections to a host that fell silent. Closing one may block, which would delay the pause.
    _left_open: ClassVar[list[Any]] = []

    def __init__(self, address: IPv4Address, wait: Callable[[float], None]) -> None:
        self.pylink, self.wait = load_pylink(), wait
        # pylink does not notice a pulled cable: each call would only wait for its time-out.
        self._is_lost = False
        while self._left_open:
            with contextlib.suppress(Exception):
                self._left_open.pop().close()
        try:
            self._eyelink = self.pylink.EyeLink(str(address))
        except Exception as error:
            # The constructor also sends commands, so it can fail with the link already open.
            self._eyelink = self.pylink.getEYELINK()
            self.close()
            raise TrackerError(
                f"No EyeLink answered at {address} ({error}). {CHECK_CABLE} Check tracker.address "
                "in rig.yaml, and that this computer's own address is in the same subnet."
            ) from None

    def call(self, name: str, *arguments: object) -> Any:
        """Call the named method of pylink's `EyeLink` object, and return its result."""
        # Even a closed link would try to send.
        if self._eyelink is None:
            raise TrackerError("The link to the EyeLink is closed.")
        try:
            return getattr(self._eyelink, name)(*arguments)
        except Exception as error:
            raise TrackerError(f"The EyeLink failed in {name} ({error}). {CHECK_CABLE}") from error

    def require(self, name: str, *arguments: object) -> None:
        """Call a method that reports failure by returning a number other than 0."""
        if code := self.call(name, *arguments):
            raise TrackerError(f"The EyeLink failed in {name} (code {code}). {CHECK_CABLE}")

    def refusal(self, name: str, *arguments: object) -> str | None:
        """Ask for something that the host may refuse. Return its reason, or None if it agreed.

        A host that does not answer at all still raises TrackerError.
        """
        try:
            code = self.call(name, *arguments)
        except TrackerError as fault:
            self.require_live()
            return str(fault.__cause__)
        if code == NO_REPLY:
            raise self.give_up(LOST)
        return f"code {code}" if code else None

    def require_live(self) -> None:
        """Raise TrackerError if the connection is known to be lost."""
        if self._is_lost or self.call("isConnected") != LIVE:
            raise self.give_up(LOST)

    def give_up(self, cause: str) -> TrackerError:
        """Note that the host no longer answers, and return the error to raise."""
        self._is_lost = True
        return TrackerError(cause)

    def items(self, *kinds: int) -> Iterator[QueueItem]:
        """Empty pylink's queue, and yield the items of these kinds, oldest first."""
        while kind := self.call("getNextData"):
            if kind in kinds:
                yield QueueItem(kind, self.call("getFloatData"))

    def use_graphics(self, graphics: Any) -> None:
        """Give pylink the object through which it draws the calibration and reads keys."""
        self.pylink.closeGraphics()
        self.pylink.openGraphicsEx(graphics)

    def put_graphics_to_rest(self) -> None:
        """Replace the calibration's graphics by ones that do nothing.

        Pylink asks its graphics for keys whenever it waits. Graphics left open would take the
        participant's presses, and closed ones crash Python.
        """
        methods = {name: _always(answer) for name, answer in CALLBACKS.items()}
        resting_graphics = type("RestingGraphics", (self.pylink.EyeLinkCustomDisplay,), methods)
        self.use_graphics(resting_graphics())

    def during_transfers(self, keep_alive: Callable[[], None]) -> None:
        """Have `keep_alive` called now and then during a file transfer, which takes seconds."""

        def on_progress(*_: object) -> int:
            # An exception must never reach pylink's C code.
            with contextlib.suppress(BaseException):
                keep_alive()
            return 0

        self._eyelink.progressUpdate = on_progress

    def close(self) -> None:
        """Close the connection. One that was lost is released only when the next is made."""
        if self._is_lost and self._eyelink is not None:
            self._left_open.append(self._eyelink)
        else:
            with contextlib.suppress(TrackerError):
                self.call("close")
        self._eyelink = None


def _always(answer: object) -> Callable[..., object]:
    """Make a method that does nothing but give this answer."""
    return lambda *_: answer
