"""The operator's side of a session: what they ask for, and what they are told."""

from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

Tell = Callable[[str], None]


class Request(StrEnum):
    PAUSE = "pause"
    GO_ON = "go on"
    CALIBRATE = "calibrate"
    UNGATED = "skip the fixation"
    REPEAT_CHECK = "repeat the check"
    QUIT = "quit"


class Status(NamedTuple):
    done_trials: int
    total_trials: int
    aborts: Mapping[str, int]
    drift_deg: float | None
    remaining_s: float | None


@dataclass
class OperatorConsole:
    """`request`, `notes` and `lines_typed` may be set from another thread or a signal handler."""

    tell: Tell = lambda _message: None
    show_status: Callable[[Status], None] = lambda _status: None
    takes_notes: bool = False
    request: Request | None = None
    notes: deque[str] = field(default_factory=deque)
    lines_typed: int = 0

    # The answers that the pause in hand allows. Empty while the session runs.
    offers: Collection[Request] = ()

    def ask_for(self, request: Request) -> bool:
        """False if it makes no sense now. Nothing takes back a request to stop."""
        allowed = self.offers or (Request.PAUSE, Request.CALIBRATE, Request.QUIT)
        if request in allowed and self.request != Request.QUIT:
            self.request = request
        return request in allowed

    def take_request(self) -> Request | None:
        request, self.request = self.request, None
        return request
