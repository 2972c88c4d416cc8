"""Tell a single key press from typing. Keys arrive from every window, the terminal's included."""

from collections import deque
from collections.abc import Iterable

from gazebias.sessions.storage.records import KeyPress

TYPING_GAP_MS = 700
NEVER_TYPED = ("left", "right", "up", "down", "escape")
PUNCTUATION = ("comma", "period", "slash")
LINE_ENDS = ("return", "num_enter", "escape")
# One other character may be a participant's slip of the finger.
CHARACTERS_OF_TYPING = 2
MAY_BE_TYPED = (
    "A response key may have been typed as part of a text, so it was not counted. Finish any note "
    "with Enter, and click the task's window before you go on."
)


def is_typed(press: KeyPress, presses: Iterable[KeyPress]) -> bool:
    """Whether another key of a text came just before or after it."""
    return press.name not in NEVER_TYPED and any(
        other.name not in (press.name, *NEVER_TYPED)
        and abs(other.time_ms - press.time_ms) < TYPING_GAP_MS
        for other in presses
    )


class TypingWatch:
    """Judges each press as it comes, so that a response waits for nothing."""

    def __init__(self) -> None:
        self._is_in_line = False
        self._characters: deque[KeyPress] = deque(maxlen=8)

    def doubts(self, press: KeyPress, has_focus: bool) -> bool:
        """Whether it may be the operator's. `has_focus` is that of the task's window.

        A character that goes to another window starts a line there, to which every key up to
        Enter may belong: arrows move its cursor.
        """
        if has_focus or press.name in LINE_ENDS:
            self._is_in_line = False
        if len(press.name) > 1 and press.name not in PUNCTUATION:
            return self._is_in_line
        self._is_in_line = not has_focus
        # Someone who forgot to click the terminal types into the task's window.
        since_ms = press.time_ms - CHARACTERS_OF_TYPING * TYPING_GAP_MS
        others = {each.name for each in self._characters if each.time_ms > since_ms} - {press.name}
        self._characters.append(press)
        return self._is_in_line or len(others) >= CHARACTERS_OF_TYPING
