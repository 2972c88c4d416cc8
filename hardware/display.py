"""What the runner needs from the participant's screen, keyboard and loudspeaker.

Two classes provide it: `Window` (window.py) on a real screen, and `VirtualDisplay`, which draws
nothing. A *scene* is plain data that says what is where, and a *flip* is the moment at which the
screen changes to a new one. The display also keeps the *task's clock*, which all times are on.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from gazebias.sessions.storage.records import KeyPress
from gazebias.stimuli.scene import Scene, Stimulus
from gazebias.stimuli.tones import Tone

# Allowed for drawing a scene, before the refresh that shows it.
DRAWING_MS = 1.0


class Display(Protocol):
    """The screen stands still between calls of `show`, which leaves that time free for gaze."""

    # The time from one refresh of the screen to the next.
    frame_ms: float
    # How long before a change is due to ask for it, so that it gets the nearest refresh.
    lead_ms: float
    has_sound: bool

    @property
    def has_focus(self) -> bool:
        """Whether keys go here, and not to the terminal. Either way `presses` has them."""

    @property
    def is_visible(self) -> bool:
        """False while the window is minimised, and once it is destroyed."""

    @property
    def is_closed(self) -> bool:
        """Whether someone closed or destroyed the window. Every method can still be called."""

    def take_focus(self) -> None:
        """Ask the desktop for the focus, without waiting. `has_focus` says when it has come."""

    def raised_priority(self) -> AbstractContextManager[None]:
        """Put this process before others, where it matters and the system allows it."""

    def now_ms(self) -> float:
        """Read the task's clock, which stamps flips, key presses and gaze samples."""

    def prepare(self, stimuli: Iterable[Stimulus]) -> None:
        """Build what the coming scenes hold, so that showing them creates nothing."""

    def show(self, scene: Scene, /) -> float:
        """Put a scene up at the next refresh, and return the time of that flip."""

    def idle(self, until_ms: float, /, eager: bool) -> None:
        """Let some time pass, to `until_ms` at most. If `eager`, do not sleep at all."""

    def presses(self) -> list[KeyPress]:
        """Return the key presses since the last call, oldest first."""

    def play(self, tone: Tone, /) -> float:
        """Start a tone without waiting for it, and return the ms until it will be heard."""

    def describe(self) -> dict[str, Any]:
        """Return facts about this display for the session's journal."""

    def close(self) -> None:
        """Give the screen back to the desktop."""


def screens_in_words(sizes_px: Sequence[tuple[int, int]]) -> str:
    """List the screens, given as (width, height), by the numbers that rig.yaml takes."""
    screens = [
        f"{number} ({width} x {height} px)" for number, (width, height) in enumerate(sizes_px)
    ]
    return f"This computer's screens are: {', '.join(screens)}."
