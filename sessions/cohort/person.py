"""One participant's entry in the register, which is a study's list of its people.

An ID such as 002 is only a label: two computers can give it to two people, and `rename` changes
it. A person is recognised by random numbers instead, namely their own and their sessions'.
"""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from gazebias.sessions.storage.records import Cell

NEVER = datetime.min.replace(tzinfo=UTC)
# How the name of a decision begins if it is the value of a field, as in "field.age".
FIELD = "field."


class Person(BaseModel):
    """What a study knows of one participant. A session's name is like "bandit-1"."""

    model_config = ConfigDict(extra="forbid")

    place: int | None  # their number in the allocation; None for a pilot or a mouse run
    cell: Cell  # the counterbalanced conditions of that place
    excluded: str | None = None  # the reason
    paid: dict[str, Decimal] = Field(default_factory=dict)  # by session name
    # The values of the study's own fields (settings/fields.py). An empty one has been cleared.
    fields: dict[str, str] = Field(default_factory=dict, exclude_if=lambda values: not values)
    sessions: dict[str, str] = Field(default_factory=dict)  # each session's random id, by its name
    # The sessions that were discarded or replaced: each one's name, by its random id.
    discarded: dict[str, str] = Field(default_factory=dict)
    key: str = ""  # their random identity, drawn when their entry is first saved
    other_keys: list[str] = Field(default_factory=list)  # of entries that turned out to be theirs
    renaming_from: str | None = None  # their old ID, until a rename is complete
    # When each of their `decisions` was last made, so that a merge can keep the later one.
    changed: dict[str, AwareDatetime] = Field(default_factory=dict)

    @property
    def session_ids(self) -> set[str]:
        return {*self.sessions.values(), *self.discarded}

    @property
    def identities(self) -> set[str]:
        """Their keys and session ids. Two entries that share any of these are one person."""
        return {self.key, *self.other_keys, *self.session_ids} - {""}

    @property
    def decisions(self) -> dict[str, str | Decimal | None]:
        """The lab's decisions about them, under the names that `changed` uses."""
        payments = {f"paid.{name}": amount for name, amount in self.paid.items()}
        fields = {FIELD + name: value for name, value in self.fields.items()}
        return {"excluded": self.excluded, **payments, **fields}

    @property
    def conditions(self) -> dict[str, str]:
        """Their cell as columns of a table. What the study does not have is empty."""
        cell = self.cell
        orders = (f"{task}: {' '.join(order)}" for task, order in cell.conditions.items())
        separator = " " if max(map(len, cell.symbols)) > 1 else ""
        return {
            "group": cell.group or "",
            "reward_colour": cell.reward_colour,
            "symbols": separator.join(cell.symbols),
            "first_task": cell.first_task,
            "conditions": "; ".join(orders),
        }

    def set_field(self, name: str, value: str) -> None:
        if self.fields.get(name, "") != value:
            self.fields[name] = value
            self.note_change(FIELD + name)

    def add_session(self, name: str, session_id: str) -> None:
        """List a session. One that had the name before stays theirs, as a discarded one."""
        self.discard_session(name)
        self.sessions[name] = session_id
        self.discarded.pop(session_id, None)

    def discard_session(self, name: str) -> None:
        if session_id := self.sessions.pop(name, None):
            self.discarded[session_id] = name

    def absorb_identity(self, other: "Person") -> None:
        """Take the keys and discarded sessions of another entry for the same person."""
        self.other_keys = sorted({*self.other_keys, other.key, *other.other_keys} - {self.key, ""})
        for session_id, name in other.discarded.items():
            if session_id not in self.sessions.values():
                self.discarded[session_id] = name

    def note_change(self, decision: str) -> None:
        """Date a decision, later than the one it replaces even if the clock was put back."""
        just_after = self.changed.get(decision, NEVER) + timedelta(microseconds=1)
        self.changed[decision] = max(datetime.now(UTC), just_after)

    def decided_later_in(self, other: "Person") -> list[str]:
        """Name the decisions that another entry for this person made differently, and later."""
        later = []
        for decision, theirs in other.decisions.items():
            ours = self.decisions.get(decision)
            our_time, their_time = (p.changed.get(decision, NEVER) for p in (self, other))
            if our_time == their_time == NEVER:
                # Before 0.4.0 nothing was dated. No exclusion or payment may then be lost.
                is_larger = isinstance(ours, Decimal) and Decimal(theirs or 0) > ours
                is_later = ours is None or is_larger
            else:
                is_later = their_time > our_time
            if is_later and theirs != ours:
                later.append(decision)
        return later
