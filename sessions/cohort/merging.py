"""`gazebias merge`: take in the participants of another study folder, which is only read.

Two entries are one person only if they share a random identity, or if the user says so with
--same-person. Anything in doubt is a clash, and one clash stops the whole merge before it begins.
If the command is interrupted, repeating it completes it.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gazebias.sessions.cohort.backup_place import is_backup
from gazebias.sessions.cohort.discarding import set_aside
from gazebias.sessions.cohort.inventory import Inventory, SessionEntry
from gazebias.sessions.cohort.person import FIELD, NEVER, Person
from gazebias.sessions.cohort.register import (
    ALLOCATED_SOURCES,
    SOURCES,
    Register,
    editing_register,
    read_register,
)
from gazebias.sessions.design.allocation import cell_for_place, places_per_cycle
from gazebias.sessions.design.protocol import protocol_differences
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.session import read_info
from gazebias.sessions.storage.checksums import take_checksums
from gazebias.sessions.storage.copying import copy_session
from gazebias.sessions.storage.identity import Identity
from gazebias.sessions.storage.layout import source_folder
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.running import require_idle
from gazebias.sessions.storage.verify import damage_and_remedy, expected_checksums, journal_bytes
from gazebias.sessions.storage.writer import locked
from gazebias.sessions.tables import id_key


@dataclass
class Arrival:
    """A person as the other study has them."""

    source: Source
    code: str  # their ID
    person: Person
    entries: list[SessionEntry]  # their usable sessions


@dataclass
class Merge:
    """What a merge would do. "Here" is `study`, and "there" is `other`."""

    study: Inventory
    other: Inventory
    same_people: Collection[str]  # IDs that the user says mean one person in both
    arrivals: list[Arrival] = field(default_factory=list)
    sessions: dict[Path, Identity] = field(default_factory=dict)  # folders there, to be copied
    discards: list[Path] = field(default_factory=list)  # folders here, to be set aside
    notes: list[str] = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)  # what cannot be read, with remedies
    clashes: list[str] = field(default_factory=list)


def plan_merge(study: Inventory, other: Inventory, same_people: Collection[str] = ()) -> Merge:
    """Work out the merge without changing anything, or raise with every clash."""
    if other.root.is_relative_to(study.root / "data") or other.root == study.root:
        raise GazebiasError(f"{other.root} is part of this study. Name the other study's folder.")
    if not (other.sessions or other.registers):
        raise GazebiasError(f"{other.root} holds no session. Name the other study's folder.")
    plan = Merge(study, other, same_people)
    plan.left_behind += [e.problem.detail for e in other.sessions if e.problem and not e.is_spare]
    for source in SOURCES:
        theirs = [r for home, r in other.registers.items() if r and home.name == source]
        if not theirs and not other.of(source):
            continue
        register = read_register(study.root, source)
        withdrawn = {identity for known in theirs for identity in known.removed}
        for code, person in register.people.items():
            if person.session_ids & withdrawn:
                withdraw = study.suggest("withdraw", source, code)
                plan.clashes.append(f"{code} withdrew in the other study. First run {withdraw}.")
        for arrival in _arrivals(plan, source, theirs, register):
            if _may_arrive(plan, register, arrival):
                _plan_sessions(plan, arrival)
                _note_changes(plan, register, arrival)
                plan.arrivals.append(arrival)
        _note_protocols(plan, source)
    if plan.clashes:
        raise GazebiasError("\n".join(["Nothing was merged.", *dict.fromkeys(plan.clashes)]))
    return plan


def merge(plan: Merge, progress: Progress = silent) -> None:
    """Carry out a plan. People come before sessions, so that none is here without its exclusion."""
    for folder in plan.discards:
        set_aside(folder, plan.study.root)
    for source in dict.fromkeys(arrival.source for arrival in plan.arrivals):
        with editing_register(plan.study.root, source) as register:
            for arrival in plan.arrivals:
                if arrival.source == source:
                    _enter(register, arrival)
    for folder in tracked(plan.sessions, "Copying sessions", progress):
        identity = plan.sessions[folder]
        target = identity.folder_in(source_folder(plan.study.root, identity.source))
        target.mkdir(parents=True, exist_ok=True)
        with locked(target):
            copy_session(folder, target, take_checksums(folder, expected_checksums(folder)))


def _enter(register: Register, arrival: Arrival) -> None:
    theirs = arrival.person
    newcomer = Person(place=theirs.place, cell=theirs.cell, key=theirs.key)
    ours = register.people.setdefault(arrival.code, newcomer)
    for decision in ours.decided_later_in(theirs):
        ours.changed[decision] = theirs.changed.get(decision, NEVER)
        if decision == "excluded":
            ours.excluded = theirs.excluded
        elif decision.startswith(FIELD):
            name = decision.removeprefix(FIELD)
            ours.fields[name] = theirs.fields[name]
        else:
            name = decision.removeprefix("paid.")
            ours.paid[name] = theirs.paid[name]
    for session_id, name in theirs.discarded.items():
        if ours.sessions.get(name) == session_id:
            ours.discard_session(name)
    for entry in arrival.entries:
        if entry.identity:
            ours.add_session(entry.name, entry.identity.id)
    ours.absorb_identity(theirs)


def _arrivals(
    plan: Merge, source: Source, registers: list[Register], here: Register
) -> Iterator[Arrival]:
    """Give everyone who is there, with a new entry for those who come without a register."""
    people = {code: person for known in registers for code, person in known.people.items()}
    usable = [entry for entry in plan.other.of(source) if not entry.problem]
    for code in dict.fromkeys([*people, *(str(entry.participant) for entry in usable)]):
        entries = [entry for entry in usable if entry.participant == code]
        person = people.get(code) or (entries[0].person if entries else None)
        if person is None:
            plan.notes.append(f"{code} has no register there: repeat any exclusion or payment.")
            person = _person_from_session(plan, here, entries[0].folder)
        person = person.model_copy(deep=True)
        # A session that was moved back to its place there is no longer a discarded one.
        for entry in entries:
            if entry.identity:
                person.add_session(entry.name, entry.identity.id)
        yield Arrival(source, code, person, entries)


def _person_from_session(plan: Merge, register: Register, folder: Path) -> Person:
    """Make an entry with the first free place that has the session's conditions."""
    info = read_info(folder)
    people = [*register.people.values()]
    people += [arrival.person for arrival in plan.arrivals if arrival.source == info.source]
    taken = {person.place for person in people if person.cell.group == info.cell.group}
    if info.source in ALLOCATED_SOURCES:
        for place in range(len(people) + len(plan.other.sessions) + places_per_cycle(info.study)):
            if (
                place not in taken
                and cell_for_place(info.study, place, info.cell.group) == info.cell
            ):
                return Person(place=place, cell=info.cell)
    return Person(place=None, cell=info.cell)


def _may_arrive(plan: Merge, register: Register, arrival: Arrival) -> bool:
    """Decide whether it is beyond doubt who this is here. If not, add the clash."""
    source, code, person = arrival.source, arrival.code, arrival.person
    known_as, namesake = register.ids_of(person), register.people.get(code)
    if not known_as and not person.identities.isdisjoint(register.removed):
        plan.notes.append(f"{code} withdrew, and is not taken in. Withdraw them there too.")
        return False
    if not (known_as or arrival.entries or person.paid or person.excluded):
        return False
    # A backup or a loose folder is no place to run commands in, so then the ID changes here.
    can_rename_there = plan.other.study_folder is not None and not is_backup(plan.other.root)
    place = plan.other if can_rename_there else plan.study
    rename = place.suggest("rename", source, code, "--to", "NEW_ID")
    rename_here = partial(plan.study.suggest, "rename", source)
    try:
        if known_as and known_as != [code]:
            called = next(known for known in known_as if known != code)
            remedy = rename_here(called, "--to", code)
            if can_rename_there:
                remedy = f"{plan.other.suggest('rename', source, code, '--to', called)} or {remedy}"
            raise GazebiasError(f"{code} is called {called} here. First run {remedy}.")
        if namesake and not known_as and code not in plan.same_people:
            raise GazebiasError(
                f"Each study has entered a participant {code} of its own. If these are two people, "
                f"first run {rename}. If it is one, add --same-person {code}."
            )
        plan.study.require_in_order(source, code)
        for known in register.people:
            if namesake is None and id_key(known) == id_key(code):
                raise GazebiasError(
                    f"The ID {code} differs from {known} here only in letter case or leading "
                    f"zeros. First run {rename_here(known, '--to', 'NEW_ID')}."
                )
        if (
            namesake
            and namesake.cell.group
            and person.cell.group not in (None, namesake.cell.group)
        ):
            raise GazebiasError(
                f"{code} is in the group {namesake.cell.group} here, and in {person.cell.group} "
                f"there. Run {rename_here(code, '--group', 'GROUP')}, or "
                "the same in the other study."
            )
    except GazebiasError as error:
        plan.clashes.append(str(error))
        return False
    return True


def _plan_sessions(plan: Merge, arrival: Arrival) -> None:
    """Plan what to copy and to set aside. `arrival` keeps the sessions that the study will have."""
    ours: dict[str, SessionEntry] = {}
    for entry in plan.study.of(arrival.source, arrival.code):
        if entry.identity and entry.identity.id in arrival.person.discarded and not entry.is_spare:
            require_idle(entry.folder)
            plan.discards.append(entry.folder)
            plan.notes.append(
                f"The session of {entry.label} was discarded there, and is set aside."
            )
        elif not entry.is_spare:
            ours[entry.name] = entry
    discarded = {entry.identity.id for entry in plan.study.discarded if entry.identity}
    discarded |= plan.study.discarded_ids()
    discarded -= {entry.identity.id for entry in ours.values() if entry.identity}
    for entry in list(arrival.entries):
        assert entry.identity
        if entry.identity.id in discarded:
            plan.notes.append(f"The session of {entry.label} was discarded here, and stays so.")
            arrival.entries.remove(entry)
            continue
        try:
            require_idle(entry.folder)
            if damaged := sorted(plan.other.read(entry).damaged):
                plan.notes.append(damage_and_remedy(entry.folder, damaged))
        except GazebiasError as error:
            plan.left_behind.append(str(error))
            arrival.entries.remove(entry)
            continue
        if entry.name not in ours or _holds_more(plan, entry, ours[entry.name]):
            plan.sessions[entry.folder] = entry.identity


def _holds_more(plan: Merge, there: SessionEntry, here: SessionEntry) -> bool:
    """Compare two sessions of the same name, and add a clash unless one continues the other."""
    assert there.identity and here.identity
    session, theirs, ours = here.identity, journal_bytes(there.folder), journal_bytes(here.folder)
    if there.identity.id != session.id:
        words = f"discard {session.task}", session.source, session.participant
        discard = plan.study.suggest(*words, "--visit", str(session.visit))
        plan.clashes.append(
            f"Both studies have a session of {here.label}, and they differ. Set the false start "
            f"aside with {discard}, or the same in the other study."
        )
    elif not (ours.startswith(theirs) or theirs.startswith(ours)):
        plan.clashes.append(
            f"The session of {here.label} went on separately in {here.folder} and in "
            f"{there.folder}. Move the one that you do not want out of its study."
        )
    elif ours == theirs:
        # Files are lacking after an interrupted merge, or if the tracker's file was fetched there.
        files = expected_checksums(here.folder).keys()
        return not files or not files >= expected_checksums(there.folder).keys()
    return len(theirs) > len(ours)


def _note_changes(plan: Merge, register: Register, arrival: Arrival) -> None:
    """Say what changes for someone who is here, and whose place a newcomer will share."""
    code, person = arrival.code, arrival.person
    if ours := register.people.get(code):
        for decision in ours.decided_later_in(person):
            change = f"as paid {person.decisions[decision]} for {decision.removeprefix('paid.')}"
            if decision == "excluded":
                change = "as excluded" if person.excluded else "as included again"
            elif decision.startswith(FIELD):
                change = f"with {decision.removeprefix(FIELD)} {person.decisions[decision]!r}"
            plan.notes.append(f"{code} will be recorded {change}, as they are there.")
    elif person.excluded is None:
        for holder in register.holders_of_place(person):
            plan.notes.append(f"These will share a place in the allocation: {holder} and {code}.")


def _note_protocols(plan: Merge, source: Source) -> None:
    ours = {
        e.identity.task: e.folder for e in plan.study.of(source) if e.identity and not e.problem
    }
    theirs = {s.task: folder for folder, s in plan.sessions.items() if s.source == source}
    for task in sorted(ours.keys() & theirs.keys()):
        if changes := protocol_differences(read_info(ours[task]), read_info(theirs[task])):
            plan.notes.append(
                f"The {task} protocol differs ({'; '.join(changes)}). The two will not be analysed "
                "together unless you ask."
            )
