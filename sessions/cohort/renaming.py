"""`gazebias rename`: correct a participant's ID or group, or join two entries for one person.

The register changes first, and keeps the old ID in `Person.renaming_from` until every session has
followed. So an interrupted rename is noticed by every command, and repeating it completes it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gazebias.sessions.cohort.backup_place import own_backups
from gazebias.sessions.cohort.discarding import set_aside
from gazebias.sessions.cohort.inventory import MISPLACED, Inventory, SessionEntry
from gazebias.sessions.cohort.register import (
    SOURCES,
    Register,
    editing_register,
    read_register,
    stored_register,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session
from gazebias.sessions.storage.checksums import take_checksums, write_checksums
from gazebias.sessions.storage.folders import move_folder
from gazebias.sessions.storage.identity import identities_within, regroup, relabel
from gazebias.sessions.storage.layout import (
    JOURNAL_FILE,
    is_discarded,
    participant_folder,
    source_folder,
)
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.running import require_idle
from gazebias.sessions.storage.verify import expected_checksums, read_verified
from gazebias.sessions.storage.writer import locked


@dataclass(frozen=True)
class Rename:
    """What would be renamed. Planning it changes nothing."""

    study_folder: Path
    source: Source
    old: str
    new: str
    sessions: list[SessionEntry]
    group: str | None = None  # the right one, if theirs is wrong


def unfinished_rename(study: Inventory, old: str, new: str) -> Source | None:
    """Return the source in which this very rename was begun, and has not reached every register."""
    for source in SOURCES:
        register = study.registers.get(source_folder(study.root, source))
        if not register or new not in register.people:
            continue
        if register.people[new].renaming_from == old:
            return source
        for folder in (study.root, *own_backups(study.root)):
            with suppress(GazebiasError):
                earlier = stored_register(source_folder(folder, source)) or Register()
                for code in earlier.ids_of(register.people[new]):
                    was_old = old in (code, earlier.people[code].renaming_from)
                    if was_old and old not in register.people:
                        return source
    return None


def plan_rename(
    study: Inventory,
    source: Source,
    old: str,
    new: str,
    same_person: bool = False,
    group: str | None = None,
) -> Rename:
    """Check a rename, which also mends a folder that was renamed by hand.

    With `same_person`, the ID `new` may be in use, and the two entries are joined.
    """
    folders = {participant_folder(study.root, source, code) for code in (old, new)}
    register = read_register(study.root, source)
    sessions = [entry for code in dict.fromkeys((old, new)) for entry in study.of(source, code)]
    plan = Rename(study.root, source, old, new, sessions, group)
    for entry in sessions:
        require_idle(entry.folder)
    if unfinished_rename(study, old, new) == source:
        return plan
    for code in (old, new):
        study.require_no_rename(source, code)
    if group and not register.people[old].cell.group:
        raise GazebiasError(
            f"Participant {old} was entered without a group, so there is none to correct. Give "
            "theirs to the analysis in a file, with --participants."
        )
    if new not in register.people:
        register.require_free(new, but_for=old)
    elif old == new and group:
        pass
    elif old == new or not same_person:
        raise GazebiasError(
            f"There is a participant {new} already. Choose a free ID. If one person was run under "
            "two IDs, add --same-person. To exchange two IDs, go by way of a third."
        )
    else:
        _require_joinable(study, plan, register)
    for entry in study.sessions:
        if entry.problem and (entry in sessions or folders.intersection(entry.folder.parents)):
            is_theirs = (entry.source, entry.participant) == (source, old)
            if not (is_theirs and entry.problem.summary == MISPLACED):
                raise GazebiasError(entry.problem.detail)
    for entry in sessions:
        # Its tables are about to be made anew from the journal.
        read_verified(entry.folder, study.copies_of(entry))
    return plan


def rename(plan: Rename, write_derived: Callable[[Session], list[str]]) -> list[str]:
    """Carry out a plan. `write_derived` remakes a session's tables. Both return what failed."""
    study_folder, source, old, new = plan.study_folder, plan.source, plan.old, plan.new
    with editing_register(study_folder, source) as register:
        if old in register.people:
            _rename_entry(register, old, new)
            register.people[new].renaming_from = old
        person = register.people[new]
        if plan.group:
            # Their place keeps its number, which means the same conditions in every group.
            person.cell = person.cell.in_group(plan.group)
    # Moving the folder as a whole keeps the lab's own files, and changes letter case on Windows.
    before, after = (participant_folder(study_folder, source, code) for code in (old, new))
    if old != new and before.is_dir() and (not after.exists() or after.samefile(before)):
        move_folder(before, after)
    problems = []
    for folder, identity in identities_within(study_folder.resolve() / "data").items():
        if identity.source != source or identity.id not in person.session_ids:
            continue
        relabel(folder, old, new)
        regroup(folder, person.cell.group)
        if is_discarded(folder):
            set_aside(folder, study_folder)
            continue
        if folder != (target := after / identity.name):
            move_folder(folder, target)
        session = read_verified(target)
        if (target / JOURNAL_FILE).exists():
            with locked(target):
                problems += write_derived(session)
                write_checksums(
                    target, take_checksums(target, expected_checksums(target)).checksums
                )
    with editing_register(study_folder, source) as register:
        register.people[new].renaming_from = None
    return problems


def _require_joinable(study: Inventory, plan: Rename, register: Register) -> None:
    old, new = plan.old, plan.new
    old_group, new_group = (register.people[code].cell.group for code in (old, new))
    if old_group and new_group and old_group != new_group and not plan.group:
        raise GazebiasError(
            f"{old} is in the group {old_group}, and {new} in {new_group}. Add --group with the "
            "right one."
        )
    old_names, new_names = (
        {*register.people[code].sessions, *(entry.name for entry in study.of(plan.source, code))}
        for code in (old, new)
    )
    if both := sorted(old_names & new_names):
        task, _, visit = both[0].rpartition("-")
        raise GazebiasError(
            f"Both {old} and {new} have {', '.join(both)}. First set one of each aside, as with "
            f"{study.suggest(f'discard {task}', plan.source, old, '--visit', visit)}."
        )


def _rename_entry(register: Register, old: str, new: str) -> None:
    """Change an entry's ID. If it is joined to another, that one's place and fields are kept."""
    if new not in register.people or old == new:
        register.people = {new if code == old else code: p for code, p in register.people.items()}
        return
    gone, kept = register.people.pop(old), register.people[new]
    kept.sessions |= gone.sessions
    kept.absorb_identity(gone)
    if gone.excluded and not kept.excluded:
        kept.excluded = gone.excluded
        kept.note_change("excluded")
    for name, amount in gone.paid.items():
        kept.paid[name] = amount + kept.paid.get(name, 0)
        kept.note_change(f"paid.{name}")
    for name, value in gone.fields.items():
        kept.set_field(name, kept.fields.get(name) or value)
