"""A study's state: its cohorts, its backup, and what is amiss. It only reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gazebias.sessions.cohort.backup import (
    backup_damage,
    copy_of,
    foreign_register,
    is_backed_up,
    stale_study_files,
)
from gazebias.sessions.cohort.backup_place import find_backup, is_backup, known_backups
from gazebias.sessions.cohort.inventory import Inventory, take_inventory
from gazebias.sessions.cohort.ledger import Cohort, Entry, read_cohort
from gazebias.sessions.cohort.register import SOURCES, register_in
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.files import STUDY_FILE, load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.checksums import (
    changed_files,
    damage_in_words,
    is_raw,
    read_checksums,
)
from gazebias.sessions.storage.layout import source_folder
from gazebias.sessions.storage.running import is_running

REDO = "`gazebias run --resume` for that session"


@dataclass
class Audit:
    study: Study | None = None  # None if the settings cannot be read
    cohorts: list[Cohort] = field(default_factory=list)
    backup: Path | None = None
    # "none": no backup is asked for. Otherwise what holds for a session that has no copy.
    backup_state: str = "none"
    problems: list[str] = field(default_factory=list)
    reminders: list[str] = field(default_factory=list)
    verified_files: int = 0


def audit_study(study_folder: Path, verify: bool = False, progress: Progress = silent) -> Audit:
    audit, backup_folder = Audit(), None
    try:
        audit.study, rig = load_settings(study_folder)
        backup_folder = rig.backup_folder
    except GazebiasError as error:
        if not (study_folder / STUDY_FILE).exists() and not (study_folder / "data").is_dir():
            raise
        audit.problems.append(str(error))
    inventory = take_inventory(study_folder)
    cohorts = [read_cohort(inventory, source, verify, progress) for source in SOURCES]
    audit.problems += inventory.problems()
    audit.reminders += [f"Discarded: {entry.folder}" for entry in inventory.discarded]
    audit.cohorts = [c for c in cohorts if c.members or c.register is None or c.register.withdrawn]
    audit.problems += [problem for cohort in cohorts for problem in cohort.problems]
    try:
        _look_at_backup(audit, inventory, backup_folder)
    except (GazebiasError, OSError) as error:
        audit.backup_state = "unreachable" if audit.backup is None else audit.backup_state
        audit.problems.append(str(error))
    entries = [entry for cohort in cohorts for entry in cohort.entries]
    for entry in tracked(entries, "Verifying sessions", progress if verify else silent):
        _check_session(audit, entry, verify)
    return audit


def _look_at_backup(audit: Audit, study: Inventory, backup_folder: str | None) -> None:
    study_folder = study.root
    if is_backup(study_folder):
        audit.reminders.append("This folder is a backup. To work in it, restore it first.")
        return
    if backup_folder:
        audit.backup = find_backup(study_folder, backup_folder)
    else:
        audit.backup = next(filter(Path.is_dir, reversed(known_backups(study_folder))), None)
    audit.backup_state = "missing" if backup_folder or audit.backup else "none"
    if audit.backup is None:
        return
    if stale := stale_study_files(study_folder, audit.backup):
        audit.reminders.append(f"The next backup brings these up to date: {', '.join(stale)}.")
    kept = take_inventory(audit.backup)
    audit.problems += _lost_sessions(study, kept)
    here = {entry.identity.id for entry in (*study.sessions, *study.discarded) if entry.identity}
    audit.reminders += [
        f"Set aside in the backup, since another session took its name: {entry.folder}"
        for entry in kept.discarded
        if not (entry.identity and entry.identity.id in here)
    ]
    for source in SOURCES:
        ours = study.registers.get(source_folder(study_folder, source))
        try:
            theirs = register_in(source_folder(audit.backup, source))
        except GazebiasError:
            audit.problems.append(
                f"The backup's {source} register is damaged. The next backup replaces it."
            )
            continue
        if ours and theirs and ours.combined_with(theirs) is None:
            audit.problems.append(foreign_register(audit.backup, source))


def _lost_sessions(study: Inventory, backup: Inventory) -> Iterator[str]:
    entries = (*study.sessions, *study.discarded)
    ids = {entry.identity.id for entry in entries if entry.identity}
    places = {entry.folder for entry in entries}
    removed = study.removed_ids()
    for copy in backup.sessions:
        id_ = copy.identity and copy.identity.id
        if id_ in removed:
            yield (
                f"{copy.folder} belongs to someone who withdrew. The next backup deletes it, and "
                "so does repeating `gazebias withdraw`."
            )
        elif id_ not in ids and copy_of(copy.folder, study.root) not in places:
            yield (
                f"{copy.folder} is in the backup, but not in the study. Copy it back. If it was a "
                "false start, `gazebias discard` it then; if they withdrew, `gazebias withdraw` "
                "them again."
            )


def _check_session(audit: Audit, entry: Entry, verify: bool) -> None:
    entry.backup = audit.backup_state
    if entry.state == "running":
        entry.backup = "none" if audit.backup_state == "none" else "to come"
        return
    if entry.info is None:
        entry.backup = "none" if audit.backup_state == "none" else "?"
        return
    if entry.without_samples and entry.state != "damaged":
        audit.reminders.append(
            f"{entry.folder} has no gaze samples for {entry.without_samples} of its episodes, as "
            "after a crash. Their choices and measures are in the journal, and are used."
        )
    problems = _verify(audit, entry) if verify else []
    if audit.backup and is_backed_up(entry.folder, audit.backup):
        entry.backup = "verified" if verify else "copied"
        if verify and (damage := backup_damage(entry.folder, audit.backup)):
            entry.backup = "damaged"
            problems.append(f"{damage} If the study's own is intact, {REDO} repairs the backup.")
    elif entry.backup == "missing":
        if audit.backup and copy_of(entry.folder, audit.backup).is_dir():
            entry.backup = "behind"
        problems.append(
            f"The backup of {entry.folder} is {entry.backup}. The end of the next session "
            f"completes it, and so does {REDO}."
        )
    # One that was resumed meanwhile is changing, as it should.
    if not is_running(entry.folder):
        audit.problems += problems


def _verify(audit: Audit, entry: Entry) -> list[str]:
    folder = entry.folder
    try:
        checksums = read_checksums(folder)
    except (GazebiasError, OSError) as error:
        return [str(error)]
    if not checksums:
        found = audit.problems if entry.state == "done" else audit.reminders
        found.append(f"{folder} has no checksums, so it was not verified; {REDO} takes them.")
    audit.verified_files += len(checksums)
    # Reading the session has verified the raw ones.
    derived = {name: checksum for name, checksum in checksums.items() if not is_raw(name)}
    if changed := changed_files(folder, derived):
        return [f"{damage_in_words(folder, changed)} No raw data; {REDO} makes them anew."]
    return []
