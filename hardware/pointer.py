"""Follow the mouse in the participant's window, for dry runs in which it stands in for gaze.

The window turns the position into a scene's pixels, and mouse.py makes gaze samples from that.
"""

from collections.abc import Callable

from pyglet.window import mouse

# A click shorter than a poll must still make a blink.
SHORTEST_BLINK_MS = 120


class Pointer:
    """The state of the mouse. Pyglet calls the `on_` methods as its event handlers.

    Holding the right button is a blink, during which there is no position.
    """

    def __init__(self, now_ms: Callable[[], float]) -> None:
        self._now_ms = now_ms
        self._position: tuple[int, int] | None = None
        self._is_pressed = False
        self._blink_end_ms = 0.0

    @property
    def position(self) -> tuple[int, int] | None:
        """Pixels (x, y) from the bottom left, or None in a blink and before the first movement."""
        is_blinking = self._is_pressed or self._now_ms() < self._blink_end_ms
        return None if is_blinking else self._position

    def on_mouse_motion(self, x: int, y: int, *_: int) -> None:
        self._position = x, y

    on_mouse_drag = on_mouse_enter = on_mouse_motion

    def on_mouse_press(self, _x: int, _y: int, button: int, _modifiers: int) -> None:
        if button == mouse.RIGHT:
            self._is_pressed = True
            self._blink_end_ms = self._now_ms() + SHORTEST_BLINK_MS

    def on_mouse_release(self, _x: int, _y: int, button: int, _modifiers: int) -> None:
        if button == mouse.RIGHT:
            self._is_pressed = False
