"""Follow what the desktop does to the participant's window: focus, minimising and closing.

`hardware/window.py` passes these facts on to the runner, which pauses or stops the session. For
what pyglet's events leave out, this reaches into its private parts. PsychoPy pins its version.
"""

import ctypes
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyglet.window import BaseWindow

if sys.platform == "win32":
    from ctypes.wintypes import HWND

    user32 = ctypes.WinDLL("user32")
    user32.GetForegroundWindow.restype = HWND
    user32.IsWindow.argtypes = [HWND]


class WindowState:
    """The state of one pyglet window. Pyglet calls the `on_` methods as its event handlers.

    A window is *closed* once someone has asked for that, and it can still be drawn in. It is
    *destroyed* once the desktop has taken it away, after which any drawing would crash.
    """

    def __init__(self, handle: "BaseWindow") -> None:
        self._handle = handle
        self.has_focus = self.is_visible = True
        self.is_closed = self.is_destroyed = False
        handle.push_handlers(self)
        handle.activate()
        if sys.platform == "linux":
            from pyglet.libs.x11 import xlib

            handle._event_handlers[xlib.DestroyNotify] = lambda _event: self._note_destruction()
        if sys.platform == "darwin":
            _let_command_q_close(handle)

    def update(self) -> None:
        """Handle the window's events. Without this, the desktop declares it unresponsive."""
        if self.is_destroyed:
            return
        self._handle.dispatch_events()
        if sys.platform == "win32":
            window = self._handle._hwnd
            # No event tells a window that Windows refused it the foreground when it opened.
            self.has_focus = user32.GetForegroundWindow() == window
            if not user32.IsWindow(window):
                self._note_destruction()

    def take_focus(self) -> None:
        # It asks even if it has the focus, as the news of a loss may still be on its way.
        if not self.is_visible:
            return
        if sys.platform == "win32":
            # Windows gives the foreground only to the program behind the last input. This is a
            # mouse event that neither moves nor clicks.
            user32.mouse_event(0, 0, 0, 0, 0)
        if sys.platform == "linux":
            from pyglet.libs.x11 import xlib

            # Here pyglet moves only the focus, and with one screen the browser would stay on top.
            xlib.XRaiseWindow(self._handle._x_display, self._handle._window)
        self._handle.activate()

    def on_activate(self) -> None:
        self.has_focus = True

    def on_deactivate(self) -> None:
        self.has_focus = False

    def on_show(self) -> None:
        self.is_visible = True

    def on_hide(self) -> None:
        self.is_visible = False

    def on_close(self) -> None:
        """Note a request to close, such as Alt-F4. The window stays until the session has ended."""
        self.is_closed = True

    def _note_destruction(self) -> None:
        self.is_closed = self.is_destroyed = True
        self.has_focus = self.is_visible = False


def _let_command_q_close(handle: "BaseWindow") -> None:
    """Make Cmd-Q on a Mac ask the window to close, so that the session stops in good order.

    The Quit item of pyglet's menu ends the process at once, with the trial unsaved and the
    tracker still recording. Here it is sent to the window's delegate, which calls `on_close`.
    """
    from pyglet.libs.darwin import cocoapy

    menu_bar = cocoapy.ObjCClass("NSApplication").sharedApplication().mainMenu()
    if not menu_bar:
        return
    application_menu = menu_bar.itemAtIndex_(0).submenu()
    for index in range(application_menu.numberOfItems()):
        item = application_menu.itemAtIndex_(index)
        if cocoapy.cfstring_to_string(item.keyEquivalent()) == "q":
            item.setTarget_(handle._delegate)
            item.setAction_(cocoapy.get_selector("windowShouldClose:"))
