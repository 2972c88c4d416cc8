"""What the desktop does to the participant's window: focus, minimising and closing.

This reaches into pyglet, whose version PsychoPy pins, for what its events leave out.
"""

import ctypes
import sys
from typing import Any

if sys.platform == "win32":
    from ctypes.wintypes import HWND

    user32 = ctypes.WinDLL("user32")
    user32.GetForegroundWindow.restype = HWND
    user32.IsWindow.argtypes = [HWND]


class WindowState:
    """Its on_ methods are pyglet's event handlers."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self.has_focus = self.is_visible = True
        self.is_closed = self.is_destroyed = False
        handle.push_handlers(self)
        handle.activate()
        if sys.platform == "linux":
            from pyglet.libs.x11 import xlib

            handle._event_handlers[xlib.DestroyNotify] = lambda _event: self._note_destruction()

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

    def on_activate(self) -> None:
        self.has_focus = True

    def on_deactivate(self) -> None:
        self.has_focus = False

    def on_show(self) -> None:
        self.is_visible = True

    def on_hide(self) -> None:
        self.is_visible = False

    def on_close(self) -> None:
        """Someone asked for it, as with Alt-F4. The window stays until the session has stopped."""
        self.is_closed = True

    def _note_destruction(self) -> None:
        self.is_closed = self.is_destroyed = True
        self.has_focus = self.is_visible = False
