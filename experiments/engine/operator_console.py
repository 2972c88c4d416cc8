"""All that a session knows of its operator: what they ask for, and how to tell them things.

The operator is whoever runs the participant. `cli/terminal.py` connects an `OperatorConsole` to
their terminal, and `experiments/console/feed.py` to the console's web page. One that is connected
to nothing serves simulations and tests.
"""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

Tell = Callable[[str], None]


class Request(StrEnum):
    """What an operator can ask for. The journal stores these words as a pause's action."""

    PAUSE = "pause"
    GO_ON = "go on"
    CALIBRATE = "calibrate"
    UNGATED = "skip the fixation"  # let this one trial go on without waiting for gaze
    REPEAT_CHECK = "repeat the check"
    QUIT = "quit"


class Status(NamedTuple):
    """How far the session has come, as the operator is told after each trial."""

    done_trials: int
    total_trials: int
    aborts: Mapping[str, int]  # how many trials were aborted, for each reason
    drift_deg: float | None  # how far gaze has lately been from the fixation mark
    remaining_s: float | None  # None until the pace is known


@dataclass
class OperatorConsole:
    """A letter box between the session and its operator.

    `request`, `notes`, `lines_typed` and `wants_focus_back` may be set from another thread or a
    signal handler.
    """

    tell: Tell = lambda _message: None
    show_status: Callable[[Status], None] = lambda _status: None
    # Whether the operator can type, in which case some of the keys that arrive are theirs.
    takes_notes: bool = False
    # What they have asked for, and the notes that they have written, until the session takes them.
    request: Request | None = None
    notes: deque[str] = field(default_factory=deque)
    # This lets the pause menu tell the Enter that ends a typed line from an answer.
    lines_typed: int = 0
    # The answers that the pause in hand allows. Empty while the session runs.
    offers: Collection[Request] = ()
    # Whether the console's page is open, so that the operator reads and types there.
    is_page_open: Callable[[], bool] = lambda: False
    # Set when a click on that page has taken the focus from the task's window.
    wants_focus_back: bool = False

    @property
    def may_be_typing(self) -> bool:
        """Whether some of the keys that arrive may be part of the operator's words."""
        return self.takes_notes or self.is_page_open()

    def ask_for(self, request: Request) -> bool:
        """Leave a request, or return False if it makes no sense now. Nothing takes back a stop."""
        allowed = self.offers or (Request.PAUSE, Request.CALIBRATE, Request.QUIT)
        if request in allowed and self.request != Request.QUIT:
            self.request = request
        return request in allowed

    def take_request(self) -> Request | None:
        """Return the waiting request, if there is one, and clear it."""
        request, self.request = self.request, None
        return request
