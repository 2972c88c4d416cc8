"""Tell a single key press from typing. Keys arrive from every window, the terminal's included."""

from collections import deque
from collections.abc import Collection

from gazebias.sessions.storage.records import KeyPress

TYPING_GAP_MS = 700
NEVER_TYPED = ("left", "right", "up", "down", "escape")
PUNCTUATION = ("comma", "period", "slash")
LINE_ENDS = ("return", "num_enter", "escape")
# More than can be typed in the time that one press is judged by.
REMEMBERED_CHARACTERS = 64
MAY_BE_TYPED = (
    "A response key may have been typed as part of a text, so it was not counted. Finish any note "
    "with Enter, and click the task's window before you go on."
)


class TypingWatch:
    """A press is typed if it is part of a line in another window, or lies amid other characters.

    The `task_keys` are a participant's own, so they show no text around another press.
    """

    def __init__(self, task_keys: Collection[str] = ()) -> None:
        self._task_keys = task_keys
        self._is_line_open = False
        self._in_lines: set[KeyPress] = set()
        self._characters: deque[KeyPress] = deque(maxlen=REMEMBERED_CHARACTERS)

    def add(self, press: KeyPress, has_focus: bool) -> None:
        """`has_focus` is that of the task's window.

        A character that goes to another window starts a line there, to which every key up to
        Enter may belong: arrows move its cursor.
        """
        is_character = len(press.name) == 1 or press.name in PUNCTUATION
        goes_on = is_character or (self._is_line_open and press.name not in LINE_ENDS)
        self._is_line_open = goes_on and not has_focus
        if self._is_line_open:
            self._in_lines.add(press)
        if is_character and press.name not in self._task_keys:
            self._characters.append(press)

    def is_typed(self, press: KeyPress, slips: int = 0) -> bool:
        """By the keys so far. As many other characters as `slips` may be slips of a finger."""
        return press in self._in_lines or self.is_amid_text(press, slips)

    def is_amid_text(self, press: KeyPress, slips: int = 0) -> bool:
        """Whatever has the focus: someone who forgot to click the terminal types into the task."""
        span_ms = (slips + 1) * TYPING_GAP_MS
        near = {c.name for c in self._characters if abs(c.time_ms - press.time_ms) < span_ms}
        return press.name not in NEVER_TYPED and len(near - {press.name}) > slips
