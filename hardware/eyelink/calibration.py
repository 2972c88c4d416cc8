"""Run the EyeLink's set-up in the task's own window, and collect its results.

The *set-up* is SR Research's own screen, on which the operator aims the camera, calibrates and
validates as often as they like. Each calibration or validation is an *attempt*. pylink drives the
screen by calling back into a *graphics* object, which we adapt from the vendor's class for
PsychoPy. `EyeLinkTracker.calibrate` is the only caller.
"""

import contextlib
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, cast

from gazebias.hardware.eyelink.configure import STICKY_MODE
from gazebias.hardware.eyelink.link import CALLBACKS, HostLink
from gazebias.hardware.recordings.messages import CALIBRATION
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.settings.rig import Eye
from gazebias.sessions.storage.records import Calibration

if TYPE_CHECKING:
    from EyeLinkCoreGraphicsPsychoPy import EyeLinkCoreGraphicsPsychoPy as VendorGraphics

    from gazebias.hardware.window import Window

AttemptKind = Literal["calibration", "validation"]
# The four switches are for the file's samples and events, then the link's samples and events.
ONLY_LINK_EVENTS = "DATA = 0 0 0 1"
# The host's last message may trail the end of the set-up.
LAST_MESSAGE_MS = 50
# A poor result is still a result: the task's own limits judge its errors.
COMPLETED_GRADES = ("GOOD", "FAIR", "POOR")
# pylink's own text for the last result. The code is 0 if good, 1 if poor, and otherwise -1 or 27.
PYLINK_RESULT = re.compile(r"(?P<kind>calibration|validation)_result:\s*(?P<code>-?\d+)(?!\S)")
COMPLETED_CODES = (0, 1)


def run_setup(
    link: HostLink, window: "Window", target_px: int, must_leave: Callable[[], bool]
) -> list[Calibration]:
    """Show the set-up until the operator leaves it or `must_leave` says so. Return its attempts."""
    # The host reports each attempt in a message. Outside a recording the host sends no events and
    # pylink discards them, unless each is told otherwise. If the host refuses, the attempts come
    # without their errors, and the session measures the calibration with its own gaze check.
    sends_events = link.refusal("sendCommand", f"{STICKY_MODE} {ONLY_LINK_EVENTS}") is None
    link.call("dataSwitch", link.pylink.RECORD_LINK_EVENTS)
    attempts = AttemptCollector(link)
    try:
        _show_setup(link, window, attempts, target_px, must_leave)
    except TrackerError:
        raise
    # PsychoPy, OpenGL and the vendor's code share no exception.
    except Exception as error:
        raise TrackerError(
            f"The calibration screen failed ({type(error).__name__}: {error})."
        ) from None
    link.wait(LAST_MESSAGE_MS)
    collected = attempts.all()
    if sends_events:
        # The bare command switches the events off again, at the host's next change of mode.
        link.refusal("sendCommand", STICKY_MODE)
        link.require("setOfflineMode")
    return collected


class AttemptCollector:
    """Collects every attempt of one set-up, from two sources.

    The better source is the `!CAL` message that the host writes for each attempt and eye, which
    gives the errors in degrees. In case a host passes no messages on, pylink's own text for each
    result is kept too. Its numbers are not documented, so it only says whether the attempt ended.
    """

    def __init__(self, link: HostLink) -> None:
        self._link = link
        self._from_host: list[Calibration] = []
        self._from_pylink: list[Calibration] = []
        self._has_shown_target = False
        # Messages that are in the queue already belong to an earlier set-up.
        self.poll()
        self._from_host.clear()

    def poll(self) -> None:
        """Read the messages that the host has sent since the last call."""
        for item in self._link.items(self._link.pylink.MESSAGEEVENT):
            if item.data and (attempt := parse_attempt(str(item.data.getText()))):
                self._from_host.append(attempt)

    def note_target(self) -> None:
        """Note that a target was drawn, which shows that a new attempt is under way."""
        self._has_shown_target = True

    def note_end(self) -> None:
        """Keep pylink's text for the attempt that has just ended, unless it is kept already.

        The only sign of an end is that pylink asks for a beep. It does so twice for each attempt,
        and asks for the beep of success even after a failure.
        """
        # Not getCalibrationResult(): the set-up's own loop is waiting for that reply.
        text = str(self._link.call("getCalibrationMessage") or "").strip()
        repeats_last_text = bool(self._from_pylink) and self._from_pylink[-1].message == text
        if repeats_last_text and not self._has_shown_target:
            return
        if result := PYLINK_RESULT.search(text):
            kind = cast(AttemptKind, result["kind"])
            succeeded = int(result["code"]) in COMPLETED_CODES
            self._from_pylink.append(Calibration(kind=kind, succeeded=succeeded, message=text))
            self._has_shown_target = False

    def all(self) -> list[Calibration]:
        """Return the attempts, oldest first, from the better source that gave any."""
        self.poll()
        return self._from_host or self._from_pylink


def parse_attempt(text: str) -> Calibration | None:
    """Read a message of the host's. Return None unless it reports an attempt."""
    match = CALIBRATION.match(text.strip())
    if not match or match["kind"] == "DRIFTCORRECT":
        return None
    mean_deg, max_deg = match["mean_error_deg"], match["max_error_deg"]
    return Calibration(
        kind=cast(AttemptKind, match["kind"].lower()),
        eye=cast(Eye, match["eye"].lower()) if match["eye"] else None,
        succeeded=match["result"] in COMPLETED_GRADES,
        mean_error_deg=float(mean_deg) if mean_deg else None,
        max_error_deg=float(max_deg) if max_deg else None,
        message=" ".join(text.split()),
    )


def _show_setup(
    link: HostLink,
    window: "Window",
    attempts: AttemptCollector,
    target_px: int,
    must_leave: Callable[[], bool],
) -> None:
    """Hand the window to pylink, and leave the screen and the keyboard as they were."""
    failures: list[BaseException] = []
    with contextlib.ExitStack() as on_exit:
        on_exit.callback(window.reclaim_keyboard)
        graphics = _make_graphics(link, window, attempts, failures, must_leave)
        graphics.setTargetSize(target_px)
        on_exit.callback(link.put_graphics_to_rest)
        link.use_graphics(graphics)
        # Its key help would otherwise stay on the screen after a failure.
        on_exit.callback(graphics.exit_cal_display)
        # Given a width and a height, this call would send coordinates that are off by one.
        reason = link.refusal("doTrackerSetup")
    if failures:
        raise failures[0]
    # pylink reports any early end as "Escape key pressed", and that is no fault.
    if reason and "escape" not in reason.lower():
        raise TrackerError(f"The EyeLink's set-up failed ({reason}).")


def _make_graphics(
    link: HostLink,
    window: "Window",
    attempts: AttemptCollector,
    failures: list[BaseException],
    must_leave: Callable[[], bool],
) -> "VendorGraphics":
    """Adapt the vendor's graphics. An exception in them joins `failures`, and ends the set-up."""
    from EyeLinkCoreGraphicsPsychoPy import EyeLinkCoreGraphicsPsychoPy

    pylink, screen = link.pylink, window.psychopy_window

    class Graphics(EyeLinkCoreGraphicsPsychoPy):
        def setup_cal_display(self) -> None:
            super().setup_cal_display()
            # Without a flip the key help stays invisible, and the screen looks frozen.
            screen.flip()

        def draw_cal_target(self, x: int, y: int) -> None:
            attempts.note_target()
            super().draw_cal_target(x, y)

        def play_beep(self, beep: int) -> None:
            if beep in (pylink.CAL_GOOD_BEEP, pylink.CAL_ERR_BEEP):
                attempts.note_end()

        def get_input_key(self) -> list[object]:
            # pylink calls this over and over, which makes it our only turn during the set-up.
            if failures or window.is_closed or must_leave():
                with contextlib.suppress(TrackerError):
                    link.call("exitCalibration")
                return [pylink.KeyInput(pylink.ESC_KEY, 0)]
            attempts.poll()
            window.idle(window.now_ms(), True)
            return list(super().get_input_key())

    for name, harmless_answer in CALLBACKS.items():
        setattr(Graphics, name, _guarded(getattr(Graphics, name), harmless_answer, failures))
    # Its beeps block for up to a second, and a sound device can crash it.
    graphics = Graphics(_VendorLink(link), screen, disableAudio=True)
    # The background is given in hex, because it would read levels of 0 to 255 as -1 to 1.
    background = "#" + "".join(f"{round(level):02x}" for level in screen.color)
    graphics.setCalibrationColors("black", background)
    return graphics


def _guarded(
    callback: Callable[..., object], harmless_answer: object, failures: list[BaseException]
) -> Callable[..., object]:
    """Wrap a callback so that no exception reaches pylink's C code, where it would kill Python."""

    def guarded(*arguments: object) -> object:
        try:
            return callback(*arguments)
        except BaseException as failure:
            failures.append(failure)
            return harmless_answer

    return guarded


class _VendorLink:
    """What the vendor's graphics take for a connection. Their calls pass the same guard as ours."""

    def __init__(self, link: HostLink) -> None:
        self._link = link

    def __getattr__(self, name: str) -> Callable[..., object]:
        return lambda *arguments: self._link.call(name, *arguments)
