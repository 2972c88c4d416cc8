"""Tell a single key press from typing. Keys arrive from every window, the terminal's included."""

from collections.abc import Iterable

from gazebias.sessions.records import KeyPress

TYPING_GAP_MS = 700
NEVER_TYPED = ("left", "right", "up", "down", "escape")


def is_typed(press: KeyPress, presses: Iterable[KeyPress]) -> bool:
    """Whether another key of a text came just before or after it."""
    return press.name not in NEVER_TYPED and any(
        other.name not in (press.name, *NEVER_TYPED)
        and abs(other.time_ms - press.time_ms) < TYPING_GAP_MS
        for other in presses
    )
