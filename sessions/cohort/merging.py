"""Take in the participants of another study folder, which is only read.

If it is interrupted, the same command completes it.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from gazebias.sessions.cohort.inventory import Inventory, SessionEntry
from gazebias.sessions.cohort.person import Named, Person, latest_of, new_key
from gazebias.sessions.cohort.register import (
    ALLOCATED_SOURCES,
    DERIVED_KEY,
    SOURCES,
    Register,
    editing_register,
    read_register,
    regroup_command,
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
from gazebias.sessions.storage.records import SessionInfo, Source
from gazebias.sessions.storage.running import require_idle
from gazebias.sessions.storage.verify import damage_and_remedy, expected_checksums, journal_bytes
from gazebias.sessions.storage.writer import locked


@dataclass
class Merge:
    """What a merge would do. Planning one changes nothing."""

    study: Inventory
    other: Inventory
    same_people: Collection[str]  # IDs that mean one person in both, whatever their conditions
    people: dict[Source, dict[str, Person]] = field(default_factory=lambda: defaultdict(dict))
    sessions: list[tuple[Path, Identity]] = field(default_factory=list)  # to be copied
    notes: list[str] = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)  # what cannot be read, with remedies
    clashes: list[str] = field(default_factory=list)


def plan_merge(study: Inventory, other: Inventory, same_people: Collection[str] = ()) -> Merge:
    """Raises with every clash."""
    if other.root.is_relative_to(study.root / "data") or other.root == study.root:
        raise GazebiasError(f"{other.root} is part of this study. Name the other study's folder.")
    if not other.sessions:
        raise GazebiasError(f"{other.root} holds no session. Name the other study's folder.")
    plan = Merge(study, other, same_people)
    plan.left_behind += [e.problem.detail for e in other.sessions if e.problem and not e.is_spare]
    for source in SOURCES:
        theirs: dict[str, list[SessionEntry]] = defaultdict(list)
        for entry in other.of(source):
            if entry.participant and not entry.problem:
                theirs[entry.participant].append(entry)
        known = [r for home, r in other.registers.items() if r and home.name == source]
        people = {code: person for each in known for code, person in each.people.items()}
        # Someone whose only session was discarded may still have been paid or excluded.
        for code in (code for code, p in people.items() if p.paid or p.excluded is not None):
            theirs.setdefault(code, [])
        if theirs:
            register = read_register(study.root, source)
            for code, entries in theirs.items():
                person = entries[0].person if entries else people[code]
                person = person or _from_session(plan, register, read_info(entries[0].folder))
                _plan_person(plan, register, source, Named(code, person), entries)
            _compare(plan, register, source)
    removed = other.removed_ids()
    plan.clashes += [
        f"Participant {entry.participant} withdrew in the other study. Withdraw them here too."
        for entry in study.sessions
        if entry.identity and entry.identity.id in removed
    ]
    if plan.clashes:
        raise GazebiasError("\n".join(["Nothing was merged.", *dict.fromkeys(plan.clashes)]))
    return plan


def merge(plan: Merge, progress: Progress = silent) -> None:
    """People come first, so that no session is here without its exclusion and payments."""
    for source, people in plan.people.items():
        with editing_register(plan.study.root, source) as register:
            for code, person in people.items():
                if ours := register.people.get(code):
                    person = latest_of(Named(code, ours), Named(code, person)).person
                    person.sessions |= people[code].sessions
                register.people[code] = person
    for folder, identity in tracked(plan.sessions, "Copying sessions", progress):
        target = identity.folder_in(source_folder(plan.study.root, identity.source))
        target.mkdir(parents=True, exist_ok=True)
        with locked(target):
            copy_session(folder, target, take_checksums(folder, expected_checksums(folder)))


def _plan_person(
    plan: Merge,
    register: Register,
    source: Source,
    named: Named,
    entries: list[SessionEntry],
) -> None:
    code, person = named
    identities = {entry.identity.id for entry in entries if entry.identity}
    keys = {*identities, *person.sessions.values()}
    keys |= set() if person.key.startswith(DERIVED_KEY) else {person.key}
    here = [e for e in (*plan.study.sessions, *plan.study.discarded) if e.source == source]
    shared = [e.participant for e in here if e.identity and e.identity.id in identities]
    shared += [c for c, p in register.people.items() if keys & {p.key, *p.sessions.values()}]
    rename = f'`gazebias rename --study "{plan.other.root}" --participant {code} --to'
    if known := next((each for each in shared if each != code), None):
        plan.clashes.append(f"{code} is called {known} here. First run {rename} {known}`.")
        return
    if keys.intersection(register.removed):
        plan.notes.append(f"{code} withdrew, and is not taken in. Withdraw them there too.")
        return
    ours = register.people.get(code)
    try:
        plan.study.require_in_order(source, code)
        if ours is None:
            register.require_free(code)
    except GazebiasError as error:
        plan.clashes.append(f"{error} (To change the other study's ID: {rename} ID`.)")
    if ours and ours.cell.group and person.cell.group not in (None, ours.cell.group):
        plan.clashes.append(
            f"{code} is in the group {ours.cell.group} here, and in {person.cell.group} there. If "
            f"these are two people, first run {rename} ID`. If it is one, run "
            f"`{regroup_command(code, 'GROUP')}` in the study that has it wrong."
        )
    if ours and not shared:
        if ours.cell != person.cell and code not in plan.same_people:
            plan.clashes.append(
                f"{code} has other conditions here. If these are two people, first run {rename} "
                f"ID`. If it is one, add --same-person {code}."
            )
        plan.notes.append(f"{code} is in both studies, and is taken to be one person.")
    taken = {
        e.name: e.identity.id for e in entries if e.identity and _plan_session(plan, e, rename)
    }
    # An entry's key and its changes of ID mean something only in its own register.
    changed = {n: t for n, t in person.changed.items() if n == "excluded" or n.startswith("paid.")}
    key = new_key() if person.key.startswith(DERIVED_KEY) else person.key
    update = {"key": key, "sessions": taken, "changed": changed}
    plan.people[source][code] = person.model_copy(update=update)


def _plan_session(plan: Merge, entry: SessionEntry, rename: str) -> bool:
    """Whether the study will have it."""
    identity = entry.identity
    assert identity
    if any(e.identity and e.identity.id == identity.id for e in plan.study.discarded):
        plan.notes.append(f"The session of {entry.label} was discarded here, and stays so.")
        return False
    try:
        require_idle(entry.folder)
        if damaged := sorted(plan.other.read(entry).damaged):
            copies = plan.other.copies_of(entry)
            plan.notes.append(damage_and_remedy(entry.folder, damaged, copies))
    except GazebiasError as error:
        plan.left_behind.append(str(error))
        return False
    theirs = journal_bytes(entry.folder)
    for own in plan.study.of(identity.source, identity.participant):
        if own.name != entry.name or own.is_spare or own.identity is None:
            continue
        ours = journal_bytes(own.folder)
        if own.identity.id != identity.id:
            plan.clashes.append(
                f"Both studies have a session of {entry.label}, and they differ. If these are two "
                f"people, first run {rename} ID`. If one is a false start, `gazebias discard` it."
            )
        elif not (ours.startswith(theirs) or theirs.startswith(ours)):
            plan.clashes.append(
                f"The session of {entry.label} went on separately in {own.folder} and in "
                f"{entry.folder}. Move the one that you do not want out of its study."
            )
        elif len(ours) > len(theirs) or (ours == theirs and _has_all_files(own, entry)):
            return True
    plan.sessions.append((entry.folder, identity))
    return True


def _has_all_files(own: SessionEntry, other: SessionEntry) -> bool:
    """Not after an interrupted merge, or if the tracker's file was fetched there."""
    ours = expected_checksums(own.folder)
    return bool(ours) and ours.keys() >= expected_checksums(other.folder).keys()


def _from_session(plan: Merge, register: Register, info: SessionInfo) -> Person:
    """For someone who comes without a register: the first free place that has their conditions."""
    plan.notes.append(f"{info.participant} has no register there: repeat any exclusion or payment.")
    people = [*register.people.values(), *plan.people[info.source].values()]
    study, cell = info.study, info.cell
    taken = {person.place for person in people if person.cell.group == cell.group}
    is_allocated = info.source in ALLOCATED_SOURCES
    places = range(
        (len(people) + len(plan.other.sessions) + places_per_cycle(study)) * is_allocated
    )
    free = (p for p in places if p not in taken and cell_for_place(study, p, cell.group) == cell)
    return Person(place=next(free, None), cell=info.cell, key=new_key())


def _compare(plan: Merge, register: Register, source: Source) -> None:
    """Note what tips the balance, or keeps the two sets of sessions from being pooled."""
    holders = {
        (p.cell.group, p.place): code for code, p in register.people.items() if p.excluded is None
    }
    pairs = [
        f"{holders[person.cell.group, person.place]} and {code}"
        for code, person in plan.people[source].items()
        if code not in register.people and person.excluded is None
        if person.place is not None and (person.cell.group, person.place) in holders
    ]
    if pairs:
        plan.notes.append(f"These will share a place in the allocation: {', '.join(pairs)}.")
    ours = {e.identity.task: e for e in plan.study.of(source) if e.identity and not e.problem}
    theirs = {
        identity.task: folder for folder, identity in plan.sessions if identity.source == source
    }
    for task in sorted(ours.keys() & theirs.keys()):
        if changes := protocol_differences(read_info(ours[task].folder), read_info(theirs[task])):
            plan.notes.append(
                f"The {task} protocol differs ({'; '.join(changes)}). The two will not be analysed "
                "together unless you ask."
            )
