"""Correct a participant's ID or group. If it is interrupted, the same command completes it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gazebias.sessions.cohort.inventory import Inventory, SessionEntry, take_inventory
from gazebias.sessions.cohort.register import Register, editing_register, read_register
from gazebias.sessions.cohort.set_aside import set_aside
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.storage.checksums import take_checksums, write_checksums
from gazebias.sessions.storage.folders import move_folder
from gazebias.sessions.storage.identity import regroup, relabel
from gazebias.sessions.storage.layout import JOURNAL_FILE, is_discarded, participant_folder
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.running import require_idle
from gazebias.sessions.storage.verify import expected_checksums, read_verified
from gazebias.sessions.storage.writer import locked


@dataclass(frozen=True)
class Rename:
    """Planning one changes nothing."""

    study_folder: Path
    source: Source
    old: str
    new: str
    sessions: list[SessionEntry]
    group: str | None = None  # the right one, if theirs is wrong


def plan_rename(
    study: Inventory,
    source: Source,
    old: str,
    new: str,
    same_person: bool = False,
    group: str | None = None,
) -> Rename:
    """It also mends a folder that was renamed by hand. With `same_person`, `new` may be in use."""
    register, target = (
        read_register(study.root, source),
        participant_folder(study.root, source, new),
    )
    sessions = [entry for code in dict.fromkeys((old, new)) for entry in study.of(source, code)]
    plan = Rename(study.root, source, old, new, sessions, group)
    for entry in plan.sessions:
        require_idle(entry.folder)
    if new in register.people and register.people[new].renaming_from == old:
        return plan
    register.require_settled(old)
    if group and not register.person(old, source).cell.group:
        raise GazebiasError(
            f"Participant {old} was entered without a group, so there is none to correct. Give "
            "theirs to `gazebias analyze` in a file, with --participants."
        )
    if new not in register.people:
        register.require_free(new, but_for=old)
    elif old != new or not group:
        _require_joinable(plan, register, same_person)
    homes = {target, participant_folder(study.root, source, old)}
    for entry in study.sessions:
        is_theirs = (entry.source, entry.participant) == (source, old)
        is_involved = entry in plan.sessions or homes.intersection(entry.folder.parents)
        if entry.problem and is_involved and not (is_theirs and entry.is_only_misplaced):
            raise GazebiasError(entry.problem.detail)
    for entry in plan.sessions:
        # Its tables are about to be made anew from the journal.
        read_verified(entry.folder, study.copies_of(entry))
    return plan


def rename(plan: Rename, write_derived: Callable[[Session], list[str]]) -> list[str]:
    """`write_derived` makes a session's files that are not raw. Both return what was not made."""
    study_folder, source, old, new = plan.study_folder, plan.source, plan.old, plan.new
    with editing_register(study_folder, source) as register:
        if old in register.people:
            _rename_entry(register, old, new)
            register.people[new].renaming_from = old
            ids = {entry.name: entry.identity.id for entry in plan.sessions if entry.identity}
            register.people[new].sessions |= ids
        if plan.group:
            # Their place keeps its number, which means the same conditions in every group.
            register.people[new].cell = register.people[new].cell.in_group(plan.group)
        group = register.people[new].cell.group
    # As a whole if it can be, which keeps the lab's own files and changes letter case on Windows.
    before, after = (participant_folder(study_folder, source, code) for code in (old, new))
    if old != new and before.is_dir() and (not after.exists() or after.samefile(before)):
        move_folder(before, after)
    study, problems = take_inventory(study_folder), []
    # The deepest first, in case one lies in another.
    for entry in reversed((*study.discarded, *study.sessions)):
        if not entry.identity or entry.source != source or entry.participant not in (old, new):
            continue
        relabel(entry.folder, old, new)
        regroup(entry.folder, group)
        if is_discarded(entry.folder):
            set_aside(entry.folder, study_folder)
            continue
        if entry.folder != (folder := after / entry.name):
            move_folder(entry.folder, folder)
        session = read_verified(folder)
        if (folder / JOURNAL_FILE).exists():
            with locked(folder):
                problems += write_derived(session)
                taken = take_checksums(folder, expected_checksums(folder))
                write_checksums(folder, taken.checksums)
    with editing_register(study_folder, source) as register:
        register.people[new].renaming_from = None
    return problems


def _require_joinable(plan: Rename, register: Register, same_person: bool) -> None:
    old, new = plan.old, plan.new
    register.require_settled(new)
    if old == new or not same_person:
        raise GazebiasError(
            f"There is a participant {new} already. Choose a free ID. If one person was run under "
            "two IDs, add --same-person. To exchange two IDs, go by way of a third."
        )
    groups = [register.people[code].cell.group for code in (old, new)]
    if all(groups) and groups[0] != groups[1] and not plan.group:
        raise GazebiasError(
            f"{old} is in the group {groups[0]}, and {new} in {groups[1]}. Add --group with the "
            "right one."
        )
    names = [
        {*register.people[code].sessions, *(e.name for e in plan.sessions if e.participant == code)}
        for code in (old, new)
    ]
    if both := ", ".join(sorted(names[0] & names[1])):
        raise GazebiasError(
            f"Both {old} and {new} have {both}. Set one aside with `gazebias discard` first."
        )


def _rename_entry(register: Register, old: str, new: str) -> None:
    """Joined to an entry that exists, they keep its place and give up the other."""
    if new not in register.people or old == new:
        register.people = {new if code == old else code: p for code, p in register.people.items()}
        return
    gone, kept = register.people.pop(old), register.people[new]
    register.removed = sorted([*register.removed, gone.key])
    kept.excluded = kept.excluded or gone.excluded
    kept.sessions |= gone.sessions
    kept.paid |= {name: amount + kept.paid.get(name, 0) for name, amount in gone.paid.items()}
