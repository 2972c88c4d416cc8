"""The register: who is in a study, with their conditions, exclusions, payments and sessions.

Each source of data (real, pilot, mouse or synthetic) has its own, in its folder data/<source>/,
which the code calls its "home". It is saved twice there and copied to the backup. Versions are
never combined. The latest is read whole, so that an older file that is put back undoes nothing.
"""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import get_args

from filelock import FileLock
from pydantic import Field

from gazebias.sessions.cohort.backup_place import is_backup, own_backups
from gazebias.sessions.cohort.person import NEVER, Person
from gazebias.sessions.commands import suggest
from gazebias.sessions.design.allocation import cell_for_place, cell_outside_allocation
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import enclosing_study
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.identity import identities_within
from gazebias.sessions.storage.layout import (
    DISCARDED_FOLDER,
    LOCK_FILE,
    is_discarded,
    session_folders,
    source_folder,
)
from gazebias.sessions.storage.records import Cell, Source
from gazebias.sessions.storage.stored import Versioned, load
from gazebias.sessions.tables import id_key

REGISTER_FILE = "participants.json"
MIRROR_FILE = "participants.mirror.json"
SOURCES: tuple[Source, ...] = get_args(Source)
# Only these take places in the allocation, the sequence of counterbalanced conditions.
ALLOCATED_SOURCES = ("real", "synthetic")


class Register(Versioned):
    """The people of one source, by their IDs."""

    id: str | None = None  # tells it from another study's; None if it began before 0.4.0
    people: dict[str, Person] = Field(default_factory=dict)
    withdrawn: list[Person] = Field(default_factory=list)  # only their places and conditions
    # The `Person.identities` of those who withdrew, so that a copy that turns up is recognised.
    removed: list[str] = Field(default_factory=list)
    # A random word for each change that was saved. Empty up to release 0.4.0.
    history: list[str] = Field(default_factory=list)

    def follows(self, other: "Register") -> bool:
        """Tell whether this is the same version as `other`, or was made from it."""
        return self.id == other.id and self.history[: len(other.history)] == other.history

    def owners(self) -> dict[str, str]:
        """Return the ID that each of its people's `Person.identities` belongs to."""
        people = self.people.items()
        return {identity: code for code, person in people for identity in person.identities}

    def ids_of(self, person: Person) -> list[str]:
        """Return the IDs that this register has for a person from another one."""
        identities = person.identities
        return [code for code, ours in self.people.items() if identities & ours.identities]

    def holders_of_place(self, person: Person) -> list[str]:
        """Return the IDs of the included people who have this person's place in their group."""
        return [
            code
            for code, other in self.people.items()
            if other.place is not None and other.excluded is None
            if (other.place, other.cell.group) == (person.place, person.cell.group)
        ]

    def person_or_newcomer(
        self, participant: str, source: Source, study: Study, group: str | None = None
    ) -> Person:
        """Return the person with this ID, or else a new entry that the caller has to add."""
        if participant in self.people:
            return self.people[participant]
        self.require_free(participant)
        if group is None and not (study.groups and source == "real"):
            # Only a real participant's group must be given. Others join the smallest.
            sizes = Counter(p.cell.group for p in self.people.values() if p.excluded is None)
            group = min(study.groups, key=lambda name: sizes[name], default=None)
        else:
            group = named_group(study, group)
        if source in ALLOCATED_SOURCES:
            return self.next_place(study, group)
        return Person(place=None, cell=cell_outside_allocation(study, participant, group))

    def require_free(self, participant: str, but_for: str | None = None) -> None:
        """Refuse a new ID that could be taken for one in use, other than `but_for`."""
        for known in self.people:
            if known != but_for and id_key(known) == id_key(participant):
                raise GazebiasError(
                    f"The ID {participant} differs from {known} only in letter case or leading "
                    f"zeros, which Windows and spreadsheets ignore. Type {known}, or use a new ID."
                )

    def next_place(self, study: Study, group: str | None = None) -> Person:
        """Make an entry for the group's first free place. A vacated place keeps its conditions."""
        members = [person for person in self.people.values() if person.cell.group == group]
        taken = {person.place for person in members if person.excluded is None}
        place = next(place for place in count() if place not in taken)
        for earlier in (*members, *self.withdrawn):
            if earlier.place == place and earlier.cell.group == group:
                return Person(place=place, cell=earlier.cell)
        return Person(place=place, cell=cell_for_place(study, place, group))

    def withdraw(self, participant: str) -> None:
        """Remove a person. A reason or an amount could tell who it was, so neither stays."""
        person = self.people.pop(participant)
        self.withdrawn.append(Person(place=person.place, cell=person.cell))
        self.removed = sorted({*self.removed, *person.identities})


def named_group(study: Study, given: str | None) -> str:
    """Return the study's group that --group names."""
    if not study.groups:
        raise GazebiasError(
            "This study has no groups. List them in study.yaml, as in "
            "`groups: [patient, control]`, or leave out --group."
        )
    if (group := (given or "").strip().lower()) not in study.groups:
        options = " or ".join(f"--group {name}" for name in study.groups)
        cause = f"There is no group {given}" if given else "A new participant needs a group"
        raise GazebiasError(f"{cause}. Add {options}.")
    return group


def has_register(home: Path) -> bool:
    return (home / REGISTER_FILE).is_file() or (home / MIRROR_FILE).is_file()


def stored_register(home: Path) -> Register | None:
    """Read participants.json alone, as it is stored."""
    remedy = "Restore it from the backup."
    if (home / MIRROR_FILE).is_file():
        remedy = f"Correct it, or move it away: {MIRROR_FILE} then takes its place."
    return load(Register, home / REGISTER_FILE, remedy)


def latest_register(home: Path, copies: Iterable[Path] = ()) -> Register | None:
    """Read the latest version of a register, from its home or the homes of its `copies`."""
    register, mirror = stored_register(home), None
    with suppress(GazebiasError):
        mirror = load(Register, home / MIRROR_FILE)
    if register and mirror and not (register.follows(mirror) or mirror.follows(register)):
        raise GazebiasError(
            f"{home / REGISTER_FILE} is not this study's. Move it away, and {MIRROR_FILE} takes "
            f"its place. To add another study's participants, use {merge_command(home)}."
        )
    latest = max(filter(None, (mirror, register)), key=_recency, default=None)
    for copy in copies:
        # `status` names a backup whose register cannot be read.
        with suppress(GazebiasError, OSError):
            other = latest_register(copy)
            # Up to 0.4.0, two computers could have mixed their people in one backup.
            if not (latest and other) or (not other.history and is_backup(copy.parents[1])):
                continue
            if other.follows(latest) and _recency(other) > _recency(latest):
                latest = other
    return latest


def register_in(home: Path, copies: Iterable[Path] = ()) -> Register | None:
    """Read the latest register, in which even one from an old release lists every session."""
    register = latest_register(home, copies)
    if register and not register.history:
        _list_old_sessions(register, home)
    return register


def read_register(study_folder: Path, source: Source) -> Register:
    """Read a study's register as it stands. It is empty if the source has no sessions yet."""
    home = source_folder(study_folder, source)
    copies = [source_folder(backup, source) for backup in own_backups(study_folder)]
    if register := register_in(home, copies):
        return register
    if session_folders(home):
        raise missing_register(home)
    return Register(id=uuid.uuid4().hex)


@contextmanager
def editing_register(study_folder: Path, source: Source) -> Iterator[Register]:
    """Give the register to change, and save it unless the block raises. Other processes wait."""
    home = source_folder(study_folder, source)
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / LOCK_FILE):
        register = read_register(study_folder, source)
        before = register.model_dump()
        yield register
        for person in register.people.values():
            person.key = person.key or uuid.uuid4().hex
        if not register.history or register.model_dump() != before:
            register.history.append(uuid.uuid4().hex[:8])
        register.save(home / MIRROR_FILE)
        register.save(home / REGISTER_FILE)


def missing_register(home: Path) -> GazebiasError:
    return GazebiasError(
        f"{home / REGISTER_FILE} is missing, so exclusions and payments are unknown. Restore it "
        "from the backup. If there is none, move the participants' folders out of the study, enter "
        f"them again with {merge_command(home)}, and repeat each exclusion and payment."
    )


def merge_command(home: Path) -> str:
    return suggest("merge", "FOLDER", study=enclosing_study(home))


def _recency(register: Register) -> tuple[int, int, datetime, int]:
    """Order two versions. Those from 0.4.0 only date their changes, and older ones only grow."""
    people = register.people.values()
    last_change = max((time for p in people for time in p.changed.values()), default=NEVER)
    decisions = sum(bool(value) for person in people for value in person.decisions.values())
    return len(register.history), len(register.removed), last_change, decisions


def _list_old_sessions(register: Register, home: Path) -> None:
    """Give each person the sessions in this study's folder that have their ID and conditions.

    Up to 0.4.0 that is how sessions were owned, and this is the only place where an ID decides it.
    The keys of that time are dropped, since two namesakes could come to share one. Two copies of a
    study that are upgraded apart draw different keys, but still recognise the people whom they
    share, by these sessions' ids.
    """
    for entry in register.people.values():
        entry.key = ""
    listed = {*register.removed, *register.owners()}
    discarded = home.parent / DISCARDED_FOLDER / home.name
    for folder, session in (identities_within(home) | identities_within(discarded)).items():
        person = register.people.get(session.participant)
        if person is None or session.id in listed or not _is_alike(person.cell, session.cell):
            continue
        if is_discarded(folder):
            person.discarded[session.id] = session.name
        elif folder == session.folder_in(home):
            person.sessions[session.name] = session.id
        else:
            person.sessions.setdefault(session.name, session.id)


def _is_alike(one: Cell, other: Cell) -> bool:
    """Compare conditions, but not the group, whose correction may have been interrupted."""
    return one.in_group(None) == other.in_group(None)
