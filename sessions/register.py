"""Who is in a study: each code's conditions, exclusion and payments. It holds no names."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import count
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gazebias.sessions.allocation import cell_for_place, cell_outside_allocation
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.files import FORMAT_VERSION, write_text
from gazebias.sessions.journal import require_known_format
from gazebias.sessions.layout import LOCK_FILE, session_folders, source_folder
from gazebias.sessions.records import Cell, Source
from gazebias.sessions.settings.study import Study

REGISTER_FILE = "participants.json"
ALLOCATED_SOURCES = ("real", "synthetic")


class Person(BaseModel):
    model_config = ConfigDict(extra="forbid")

    place: int | None  # in the allocation; None for a pilot or a mouse run
    cell: Cell
    excluded: str | None = None  # the reason
    paid: dict[str, Decimal] = Field(default_factory=dict)  # by session name


class Register(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: int = FORMAT_VERSION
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
        taken = {person.place for person in self.people.values() if person.excluded is None}
        place = next(place for place in count() if place not in taken)
        earlier = [p.cell for p in (*self.people.values(), *self.withdrawn) if p.place == place]
        return Person(place=place, cell=earlier[0] if earlier else cell_for_place(study, place))


def read_register(study_folder: Path, source: Source) -> Register:
    path = source_folder(study_folder, source) / REGISTER_FILE
    if not path.exists():
        return Register()
    content = path.read_bytes()
    require_known_format(path, content)
    try:
        return Register.model_validate_json(content)
    except ValidationError as error:
        raise GazebiasError(
            f"{path} is damaged ({error.errors()[0]['msg']}). Restore it from the backup."
        ) from None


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
        write_text(folder / REGISTER_FILE, register.model_dump_json(indent=1) + "\n")
