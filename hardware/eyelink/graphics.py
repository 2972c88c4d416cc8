"""Camera set-up, calibration and validation in the task's own window."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from gazebias.hardware.eyelink.attempts import Attempts
from gazebias.hardware.eyelink.link import CALLBACKS, Link
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.storage.records import Calibration

if TYPE_CHECKING:
    from gazebias.hardware.window import Window

# The host's last message may trail the end of the set-up.
LAST_MESSAGE_MS = 50


def run_setup(
    link: Link, window: "Window", target_px: int, must_leave: Callable[[], bool]
) -> list[Calibration]:
    """Blocks until the operator leaves the set-up, or until `must_leave` says so."""
    # Outside a recording pylink discards every event, the host's results among them.
    link.call("dataSwitch", link.pylink.RECORD_LINK_EVENTS)
    attempts = Attempts(link)
    failures: list[BaseException] = []
    try:
        with contextlib.ExitStack() as on_exit:
            on_exit.callback(window.reclaim_keyboard)
            graphics = _graphics(link, window, attempts, failures, must_leave)
            graphics.setTargetSize(target_px)
            on_exit.callback(link.put_graphics_to_rest)
            link.use_graphics(graphics)
            # Its key help would otherwise stay on the screen after a failure.
            on_exit.callback(graphics.exit_cal_display)
            # With a width and a height, it would send coordinates that are off by one.
            reason = link.refusal("doTrackerSetup")
        if failures:
            raise failures[0]
        # pylink reports any early end as "Escape key pressed", and that is no fault.
        if reason and "escape" not in reason.lower():
            raise TrackerError(f"The EyeLink's set-up failed ({reason}).")
    except TrackerError:
        raise
    # PsychoPy, OpenGL and the vendor's code share no exception.
    except Exception as error:
        raise TrackerError(
            f"The calibration screen failed ({type(error).__name__}: {error})."
        ) from None
    link.wait(LAST_MESSAGE_MS)
    return attempts.all()


def _graphics(
    link: Link,
    window: "Window",
    attempts: Attempts,
    failures: list[BaseException],
    must_leave: Callable[[], bool],
) -> Any:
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

        def get_input_key(self) -> list[Any]:
            if failures or window.is_closed or must_leave():
                with contextlib.suppress(TrackerError):
                    link.call("exitCalibration")
                return [pylink.KeyInput(pylink.ESC_KEY, 0)]
            attempts.poll()
            window.idle(window.now_ms(), True)
            return list(super().get_input_key())

    for name, answer in CALLBACKS.items():
        setattr(Graphics, name, _guarded(getattr(Graphics, name), answer, failures))
    # Its beeps block for up to a second, and a sound device can crash it.
    graphics = Graphics(_VendorLink(link), screen, disableAudio=True)
    # It would read the window's levels of 0 to 255 as -1 to 1.
    graphics.setCalibrationColors("black", "#" + "".join(f"{round(c):02x}" for c in screen.color))
    return graphics


def _guarded(
    callback: Callable[..., Any], answer: object, failures: list[BaseException]
) -> Callable[..., Any]:
    def guarded(*arguments: object) -> Any:
        try:
            return callback(*arguments)
        except BaseException as failure:
            failures.append(failure)
            return answer

    return guarded


class _VendorLink:
    """What the vendor's graphics take for a connection. Their calls pass the same guard as ours."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *arguments: self._link.call(name, *arguments)
