"""What a bandit session stores beside the records that every task has (storage/records.py).

In each trial the participant chooses one of two symbols, and may then see both outcomes.
`BanditPlan` is a trial as it was drawn beforehand, and the others are lines of the journal.
"""

from typing import Literal

from pydantic import Field

from gazebias.sessions.bandit.settings import Feedback, Side
from gazebias.sessions.storage.record_base import Record, SavedResponse, Stored, StoredIntervals


class BanditPlan(Stored):
    """One trial of the schedule in session.json. Pairs are (left, right)."""

    trial: int
    practice: bool
    block: int
    symbols: tuple[str, str]
    reward_rates: tuple[float, float] | None  # None if a lab's schedule gives only outcomes
    rewards: tuple[int, int]  # 1 for the better outcome, whatever its points
    condition: str | None = None
    forced: Side | None = None  # the side that must be chosen, if the choice is not free
    feedback: Feedback = "complete"
    # Where outcomes show for a set time: the chosen one's, then the other's, and their order.
    reveal_ms: tuple[float, float] | None = None
    reveals_chosen_first: bool | None = None
    intervals_ms: StoredIntervals = Field(default_factory=dict)

    def sides_with_feedback(self, chosen: Side) -> tuple[Side, ...]:
        """Return the sides whose outcome may be shown after this choice."""
        if self.feedback == "complete":
            return "left", "right"
        return (chosen,) if self.feedback == "partial" else ()


class ScannerTimes(Stored):
    """When a trial that keeps to a scanner's clock is to show each thing, on the task's clock."""

    symbols_ms: float
    outcomes_ms: float


class Choice(SavedResponse):
    """A choice, saved before its outcomes can show. Without a side, the deadline passed."""

    type: Literal["choice"] = "choice"
    trial: int
    side: Side | None
    rt_ms: float | None
    confidence: int | None = None


class OutcomesWithheld(Record):
    """The trial stopped in good order before its outcomes showed, so they are still owed."""

    type: Literal["outcomes_withheld"] = "outcomes_withheld"
    trial: int
