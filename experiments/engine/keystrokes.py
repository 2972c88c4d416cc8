"""Tell a participant's key press from one that is part of what the operator types.

Keys arrive from every window, so that a response still counts after the operator has clicked the
terminal. But then the F in a typed note could pass for a response. The runner gives every press to
a `TypingWatch`, and a trial asks it before it takes one as an answer.
"""

from collections import deque
from collections.abc import Collection

from gazebias.sessions.storage.records import KeyPress

# Characters that come this close together may be part of one word.
TYPING_GAP_MS = 700
# These keys are no part of a word, however many characters surround them.
NEVER_TYPED = ("left", "right", "up", "down", "escape")
PUNCTUATION = ("comma", "period", "slash")
LINE_ENDS = ("return", "num_enter", "escape")
# More than can be typed in the time that one press is judged by.
REMEMBERED_CHARACTERS = 64
MAY_BE_TYPED = (
    "A response key may have been typed as part of a text, so it was not counted. Finish any note "
    "with Enter. Then go on from the console's page, or after a click on the task's window."
)


class TypingWatch:
    """A press is typed if it is part of a line in another window, or lies amid other characters.

    The `task_keys` are a participant's own, so they show no text around another press.
    """

    def __init__(self, task_keys: Collection[str] = ()) -> None:
        self._task_keys = task_keys
        # Whether a line has been begun in another window, and the presses made in such lines.
        self._is_line_open = False
        self._in_lines: set[KeyPress] = set()
        # The presses that may have gone to the console's page.
        self._in_page: set[KeyPress] = set()
        self._characters: deque[KeyPress] = deque(maxlen=REMEMBERED_CHARACTERS)

    def add(self, press: KeyPress, has_focus: bool, is_page_open: bool = False) -> None:
        """Note a press, and whether the task's window had the focus when it came.

        A character that goes to another window starts a line there. Every key up to Enter may
        belong to that line, since even the arrows move its cursor. While the console's page is
        open, every key that goes to another window may be the operator's.
        """
        if is_page_open and not has_focus:
            self._in_page.add(press)
        is_character = len(press.name) == 1 or press.name in PUNCTUATION
        goes_on = is_character or (self._is_line_open and press.name not in LINE_ENDS)
        self._is_line_open = goes_on and not has_focus
        if self._is_line_open:
            self._in_lines.add(press)
        if is_character and press.name not in self._task_keys:
            self._characters.append(press)

    def is_typed(self, press: KeyPress, slips: int = 0) -> bool:
        """Say whether a press was typed, as far as the keys so far can show.

        Up to `slips` other characters around it are excused as slips of a finger.
        """
        return press in self._in_lines or self.is_in_page(press) or self.is_amid_text(press, slips)

    def is_in_page(self, press: KeyPress) -> bool:
        return press in self._in_page

    def is_amid_text(self, press: KeyPress, slips: int = 0) -> bool:
        """Say whether more than `slips` different characters came around a press.

        This ignores the focus: someone who forgot to click the terminal types into the task.
        """
        span_ms = (slips + 1) * TYPING_GAP_MS
        near = {
            other.name for other in self._characters if abs(other.time_ms - press.time_ms) < span_ms
        }
        return press.name not in NEVER_TYPED and len(near - {press.name}) > slips
