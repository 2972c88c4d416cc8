"""The classes from which all stored records derive.

They are apart from `records.py`, so that each task can define its own records in its own folder,
and `records.py` can then list those among the lines that a journal may hold.
"""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# A trial's own lengths of intervals, by their settings' names (settings/intervals.py). Most trials
# have none, and then the field is not written.
StoredIntervals = Annotated[dict[str, float], Field(exclude_if=lambda lengths_ms: not lengths_ms)]


class Stored(BaseModel):
    """Data that is saved as JSON. It cannot be changed, and an unknown field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Record(Stored):
    """One line of a session's journal, with the wall-clock time at which it was made."""

    at: datetime = Field(default_factory=lambda: datetime.now().astimezone())


class SavedResponse(Record):
    """A participant's response that is saved in the middle of its trial, to outlast a crash."""
