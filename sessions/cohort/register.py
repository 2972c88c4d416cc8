"""Who is in a study: each code's conditions, exclusion and payments. It holds no names.

It is saved twice, and read together with its backups, so that an older file undoes nothing.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Self, get_args

from filelock import FileLock
from pydantic import Field, model_validator

from gazebias.sessions.cohort.backup_place import reachable_backups
from gazebias.sessions.cohort.person import Named, Person, latest_of, new_key, stamp_changes
from gazebias.sessions.design.allocation import cell_for_place, cell_outside_allocation
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.layout import LOCK_FILE, session_folders, source_folder
from gazebias.sessions.storage.records import Cell, Source
from gazebias.sessions.storage.stored import Versioned, load
from gazebias.sessions.tables import id_key

REGISTER_FILE = "participants.json"
MIRROR_FILE = "participants.mirror.json"
SOURCES: tuple[Source, ...] = get_args(Source)
ALLOCATED_SOURCES = ("real", "synthetic")
# Begins the keys of those who were entered before there were keys, which follow from their IDs.
DERIVED_KEY = "v1-"


class Register(Versioned):
    id: str | None = None  # tells it from another study's; None if it began before 0.4.0
    people: dict[str, Person] = Field(default_factory=dict)
    # The conditions of those who withdrew, without their codes.
    withdrawn: list[Person] = Field(default_factory=list)
    # The keys of entries that are gone, and the ids of withdrawn sessions, so that an older copy
    # of either is recognised.
    removed: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _give_keys(self) -> Self:
        for code, person in self.people.items():
            person.key = person.key or DERIVED_KEY + hashlib.sha256(code.encode()).hexdigest()[:16]
        return self

    def person(self, participant: str, source: Source) -> Person:
        """Someone who must be there, and whose ID is settled."""
        self.require_settled(participant)
        if participant not in self.people:
            raise GazebiasError(
                f"There is no participant {participant} in the {source} data. `gazebias status` "
                "lists the IDs."
            )
        return self.people[participant]

    def require_settled(self, participant: str) -> None:
        """Refuse both IDs of a rename that was interrupted."""
        for code, person in self.people.items():
            if person.renaming_from and participant in (code, person.renaming_from):
                raise GazebiasError(unfinished_rename(code, person))

    def person_or_newcomer(
        self, participant: str, source: Source, study: Study, group: str | None = None
    ) -> Person:
        """A newcomer gets the first place that is free or was vacated, but is not yet entered."""
        if participant in self.people:
            require_same_group(participant, self.people[participant].cell, group)
            return self.person(participant, source)
        self.require_free(participant)
        group = self._newcomers_group(source, study, group)
        if source in ALLOCATED_SOURCES:
            return self.next_place(study, group)
        cell = cell_outside_allocation(study, participant, group)
        return Person(place=None, cell=cell, key=new_key())

    def _newcomers_group(self, source: Source, study: Study, given: str | None) -> str | None:
        """Only a real participant's must be given. Others join the smallest."""
        if given is None and not (study.groups and source == "real"):
            sizes = Counter(p.cell.group for p in self.people.values() if p.excluded is None)
            return min(study.groups, key=sizes.__getitem__, default=None)
        return named_group(study, given)

    def require_free(self, participant: str, but_for: str | None = None) -> None:
        """Refuse a new ID that could be taken for one in use, other than `but_for`."""
        wanted = id_key(participant)
        self.require_settled(participant)
        for known in self.people:
            if known != but_for and id_key(known) == wanted:
                raise GazebiasError(
                    f"The ID {participant} differs from {known} only in letter case or leading "
                    f"zeros, which Windows and spreadsheets ignore. Type {known}, or use a new ID."
                )

    def next_place(self, study: Study, group: str | None = None) -> Person:
        """Each group has places of its own."""
        members = [person for person in self.people.values() if person.cell.group == group]
        taken = {person.place for person in members if person.excluded is None}
        place = next(place for place in count() if place not in taken)
        holders = (p.cell for p in (*members, *self.withdrawn) if p.place == place)
        earlier = [cell for cell in holders if cell.group == group]
        cell = earlier[0] if earlier else cell_for_place(study, place, group)
        return Person(place=place, cell=cell, key=new_key())

    def withdraw(self, participant: str, session_ids: Iterable[str] = ()) -> None:
        """A reason or an amount could tell who it was, so only the conditions stay."""
        removed = {*self.removed, *session_ids}
        if person := self.people.pop(participant, None):
            self.withdrawn.append(Person(place=person.place, cell=person.cell))
            removed |= {person.key, *person.sessions.values()}
        self.removed = sorted(removed)

    def combined_with(self, other: "Register") -> "Register | None":
        """All that either version knows. None if the other is not a version of this register."""
        if other == self:
            return self
        if other.id != self.id:
            return None
        removed = {*self.removed, *other.removed}
        entries = {p.key: Named(code, p) for code, p in self.people.items() if p.key not in removed}
        by_code = {entry.participant: entry for entry in entries.values()}
        other_keys = {person.key for person in other.people.values()}
        for code, person in other.people.items():
            if person.key in removed:
                continue
            ours, theirs = entries.get(person.key), Named(code, person)
            # Someone who was entered again after the whole study had been put back.
            if ours is None and code in by_code and by_code[code].person.key not in other_keys:
                ours = by_code[code]
            # The group of one and the same entry may have been corrected.
            cell = person.cell
            if ours and ours.person.key == person.key:
                cell = cell.in_group(ours.person.cell.group)
            if ours and ours.person.cell != cell:
                return None
            entries[(ours or theirs).person.key] = latest_of(ours, theirs) if ours else theirs
        people = dict(entries.values())
        if len(people) < len(entries):
            return None
        withdrawn = max(self.withdrawn, other.withdrawn, key=len)
        return Register(id=self.id, people=people, withdrawn=withdrawn, removed=sorted(removed))


def named_group(study: Study, given: str | None) -> str:
    """The study's group that --group names."""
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


def require_same_group(participant: str, cell: Cell, given: str | None) -> None:
    if given is not None and given.strip().lower() != cell.group:
        theirs = f"in the group {cell.group}" if cell.group else "without a group"
        remedy = f" If the entry was wrong, use `{regroup_command(participant, given)}`."
        raise GazebiasError(
            f"Participant {participant} was entered {theirs}, not in {given}. Check the ID, or "
            f"leave out --group.{remedy if cell.group else ''}"
        )


def regroup_command(participant: str, group: str) -> str:
    return f"gazebias rename --participant {participant} --group {group}"


def unfinished_rename(participant: str, person: Person) -> str:
    return (
        f"The renaming of {person.renaming_from} was interrupted. Complete it with `gazebias "
        f"rename --participant {person.renaming_from} --to {participant}`."
    )


def register_path(study_folder: Path, source: Source) -> Path:
    return source_folder(study_folder, source) / REGISTER_FILE


def has_register(home: Path) -> bool:
    """Whether the folder of a source holds its register."""
    return (home / REGISTER_FILE).is_file() or (home / MIRROR_FILE).is_file()


def register_copies(home: Path) -> list[Path]:
    """Such as a sync tool's "participants (conflicted copy).json"."""
    return sorted(path for path in home.glob("participants?*.json") if path.name != MIRROR_FILE)


def stored_register(home: Path) -> Register | None:
    """participants.json alone, as it lies in the folder of a source."""
    remedy = "Restore it from the backup."
    if (home / MIRROR_FILE).is_file():
        remedy = f"Correct it, or move it away: {MIRROR_FILE} then takes its place."
    return load(Register, home / REGISTER_FILE, remedy)


def register_in(home: Path, copies: Iterable[Path] = ()) -> Register | None:
    """The register in a source's folder, with all that its mirror and its `copies` add."""
    register, mirror = stored_register(home), None
    with suppress(GazebiasError):
        mirror = load(Register, home / MIRROR_FILE)
    if register and mirror and not (register := register.combined_with(mirror)):
        raise GazebiasError(
            f"{home / REGISTER_FILE} is not this study's. Move it away, and {MIRROR_FILE} takes "
            "its place. To add another study's participants, use `gazebias merge`."
        )
    if (register := register or mirror) is None:
        return None
    for copy in copies:
        # `status` names a backup whose register cannot be used.
        with suppress(GazebiasError, OSError):
            if other := register_in(copy):
                register = register.combined_with(other) or register
    return register


def missing_register(home: Path) -> str:
    return (
        f"{home / REGISTER_FILE} is missing, so exclusions and payments are unknown. Restore it "
        "from the backup. If there is none, move the participants' folders out of the study, enter "
        "them again with `gazebias merge`, and repeat each exclusion and payment."
    )


def read_register(study_folder: Path, source: Source) -> Register:
    """A study's register as it stands. An empty one, if the source has no sessions yet."""
    home = source_folder(study_folder, source)
    copies = [source_folder(backup, source) for backup in reachable_backups(study_folder)]
    if register := register_in(home, copies):
        return register
    if session_folders(home):
        raise GazebiasError(missing_register(home))
    return Register(id=new_key())


@contextmanager
def editing_register(study_folder: Path, source: Source) -> Iterator[Register]:
    """Saves the changes unless the block raises. Other processes wait their turn."""
    home = source_folder(study_folder, source)
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / LOCK_FILE):
        register = read_register(study_folder, source)
        before = {p.key: Named(code, p).facts() for code, p in register.people.items()}
        yield register
        for code, person in register.people.items():
            stamp_changes(Named(code, person), before.get(person.key, {}))
        register.save(home / MIRROR_FILE)
        register.save(home / REGISTER_FILE)
