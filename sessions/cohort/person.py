"""One entry of the register, and how two versions of it become one."""

import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from gazebias.sessions.storage.records import Cell

NEVER = datetime.min.replace(tzinfo=UTC)


class Person(BaseModel):
    model_config = ConfigDict(extra="forbid")

    place: int | None  # in the allocation; None for a pilot or a mouse run
    cell: Cell
    excluded: str | None = None  # the reason
    paid: dict[str, Decimal] = Field(default_factory=dict)  # by session name
    # The ids of their sessions, by name. Those from before 0.4.0 may be missing.
    sessions: dict[str, str] = Field(default_factory=dict)
    # Tells them from a later holder of their ID, and stays when the ID is corrected.
    key: str = ""
    renaming_from: str | None = None  # their old ID, until a rename is complete
    # When each of their `facts` last changed.
    changed: dict[str, AwareDatetime] = Field(default_factory=dict)

    @property
    def conditions(self) -> dict[str, str]:
        """The cell, as columns of a table. What a study does not have is empty."""
        cell = self.cell
        orders = (f"{task}: {' '.join(order)}" for task, order in cell.conditions.items())
        return {
            "group": cell.group or "",
            "reward_colour": cell.reward_colour,
            "symbols": (" " if max(map(len, cell.symbols)) > 1 else "").join(cell.symbols),
            "first_task": cell.first_task,
            "conditions": "; ".join(orders),
        }


class Named(NamedTuple):
    participant: str
    person: Person

    def facts(self) -> dict[str, Any]:
        """All that can change about them."""
        person = self.person
        facts = {
            "participant": self.participant,
            "group": person.cell.group,
            "excluded": person.excluded,
            "renaming_from": person.renaming_from,
            **{f"paid.{name}": amount for name, amount in person.paid.items()},
            **{f"sessions.{name}": id_ for name, id_ in person.sessions.items()},
        }
        return {name: value for name, value in facts.items() if value is not None}


def new_key() -> str:
    return uuid.uuid4().hex


def stamp_changes(entry: Named, before: dict[str, Any]) -> None:
    """Note when each fact that differs from `before` changed."""
    after, changed, now = entry.facts(), entry.person.changed, datetime.now(UTC)
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            # A clock that was put back must not make a change older than the one it replaces.
            changed[name] = max(now, changed.get(name, NEVER) + timedelta(microseconds=1))
    entry.person.changed = dict(sorted(changed.items()))


def latest_of(ours: Named, theirs: Named) -> Named:
    """Each fact as it was last set. Where that is unknown, no exclusion or payment is lost."""
    versions = [(entry.facts(), entry.person.changed) for entry in (ours, theirs)]
    latest: dict[str, Any] = {}
    changed = {}
    for name in sorted({name for facts, times in versions for name in (*facts, *times)}):
        candidates = [(times.get(name, NEVER), facts.get(name)) for facts, times in versions]
        when, latest[name] = max(candidates, key=_precedence)
        if when != NEVER:
            changed[name] = when

    def group(prefix: str) -> dict[str, Any]:
        known = ((name, value) for name, value in latest.items() if value is not None)
        return {name.removeprefix(prefix): v for name, v in known if name.startswith(prefix)}

    update = {name: latest.get(name) for name in ("excluded", "renaming_from")}
    update |= {"paid": group("paid."), "sessions": group("sessions."), "changed": changed}
    if "group" in changed:
        update["cell"] = ours.person.cell.in_group(latest["group"])
    return Named(latest["participant"], ours.person.model_copy(update=update))


def _precedence(candidate: tuple[datetime, Any]) -> tuple[datetime, bool, Decimal]:
    when, value = candidate
    return when, value is not None, value if isinstance(value, Decimal) else Decimal(0)
