"""Who is in a study: each code's conditions, exclusion and payments. It holds no names."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import get_args

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field

from gazebias.sessions.design.allocation import cell_for_place, cell_outside_allocation
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.layout import LOCK_FILE, session_folders, source_folder
from gazebias.sessions.storage.records import Cell, Source
from gazebias.sessions.storage.stored import Versioned, load

REGISTER_FILE = "participants.json"
SOURCES: tuple[Source, ...] = get_args(Source)
ALLOCATED_SOURCES = ("real", "synthetic")


class Person(BaseModel):
    model_config = ConfigDict(extra="forbid")

    place: int | None  # in the allocation; None for a pilot or a mouse run
    cell: Cell
    excluded: str | None = None  # the reason
    paid: dict[str, Decimal] = Field(default_factory=dict)  # by session name

    @property
    def conditions(self) -> dict[str, str]:
        """The cell, as columns of a table."""
        return self.cell.model_dump() | {"symbols": "".join(self.cell.symbols)}


class Register(Versioned):
    people: dict[str, Person] = Field(default_factory=dict)
    # The conditions of those who withdrew, without their codes.
    withdrawn: list[Person] = Field(default_factory=list)

    def person_or_newcomer(self, participant: str, source: Source, study: Study) -> Person:
        """A newcomer gets the first place that is free or was vacated, but is not yet entered."""
        if participant in self.people:
            return self.people[participant]
        for known in self.people:
            if known.lower() == participant.lower():
                raise GazebiasError(
                    f"The ID {participant} differs from {known} only in letter case, which "
                    f"Windows and macOS ignore. Type {known}, or use another ID."
                )
        if source not in ALLOCATED_SOURCES:
            return Person(place=None, cell=cell_outside_allocation(study, participant))
        return self.next_place(study)

    def next_place(self, study: Study) -> Person:
        taken = {person.place for person in self.people.values() if person.excluded is None}
        place = next(place for place in count() if place not in taken)
        earlier = [p.cell for p in (*self.people.values(), *self.withdrawn) if p.place == place]
        return Person(place=place, cell=earlier[0] if earlier else cell_for_place(study, place))

    def withdraw(self, participant: str) -> None:
        """A reason or an amount could tell who it was, so only the conditions stay."""
        if person := self.people.pop(participant, None):
            self.withdrawn.append(Person(place=person.place, cell=person.cell))


def register_path(study_folder: Path, source: Source) -> Path:
    return source_folder(study_folder, source) / REGISTER_FILE


def read_register(study_folder: Path, source: Source) -> Register:
    return load(Register, register_path(study_folder, source)) or Register()


@contextmanager
def editing_register(study_folder: Path, source: Source) -> Iterator[Register]:
    """Saves the changes unless the block raises. Other processes wait their turn."""
    folder = source_folder(study_folder, source)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK_FILE):
        if not (folder / REGISTER_FILE).exists() and session_folders(folder):
            raise GazebiasError(
                f"{folder} has sessions but no {REGISTER_FILE}, so the allocation is unknown. "
                "Restore that file from the backup."
            )
        register = read_register(study_folder, source)
        yield register
        register.save(folder / REGISTER_FILE)
