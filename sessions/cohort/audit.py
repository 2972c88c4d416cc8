"""All that `gazebias status` finds out: the ledgers, the backup's state, and what is amiss.

It only reads. A "problem" makes `status --verify` fail, and a "reminder" does not.
"""

from dataclasses import dataclass, field
from pathlib import Path

from gazebias.sessions.cohort.backup import copy_of, is_backed_up
from gazebias.sessions.cohort.backup_place import (
    find_backup,
    is_backup,
    last_backup_folder,
    own_backups,
)
from gazebias.sessions.cohort.inventory import Inventory, take_inventory
from gazebias.sessions.cohort.ledger import Ledger, SessionLine, read_ledger
from gazebias.sessions.cohort.register import REGISTER_FILE, SOURCES
from gazebias.sessions.commands import resume_command, suggest
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.files import RIG_FILE, STUDY_FILE, load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.checksums import (
    changed_files,
    checksums_if_readable,
    damage_in_words,
    is_raw,
    read_checksums,
)
from gazebias.sessions.storage.copying import same_content
from gazebias.sessions.storage.running import is_running


@dataclass
class Audit:
    folder: Path
    study: Study | None = None  # None if the settings cannot be read
    ledgers: list[Ledger] = field(default_factory=list)
    backup: Path | None = None
    # What holds for a session that has no copy: "none" is asked for, "missing" or "unreachable".
    backup_state: str = "none"
    problems: list[str] = field(default_factory=list)
    reminders: list[str] = field(default_factory=list)
    verified_files: int = 0


def audit_study(study_folder: Path, verify: bool = False, progress: Progress = silent) -> Audit:
    """Examine a study. With `verify`, every file and its copy are held to their checksums."""
    audit, backup_folder = Audit(study_folder), None
    try:
        audit.study, rig = load_settings(study_folder)
        backup_folder = rig.backup_folder
    except GazebiasError as error:
        if not (study_folder / STUDY_FILE).exists() and not (study_folder / "data").is_dir():
            raise
        audit.problems.append(str(error))
    inventory = take_inventory(study_folder)
    audit.problems += inventory.problems()
    audit.reminders += [f"Discarded: {entry.folder}" for entry in inventory.discarded]
    for source in SOURCES:
        ledger = read_ledger(inventory, source, verify, progress)
        audit.problems += ledger.problems
        if ledger.members or ledger.register is None or ledger.register.withdrawn:
            audit.ledgers.append(ledger)
    try:
        _check_backup(audit, inventory, backup_folder or last_backup_folder(study_folder))
    except (GazebiasError, OSError) as error:
        audit.backup_state = "unreachable" if audit.backup is None else audit.backup_state
        audit.problems.append(str(error))
    lines = [line for ledger in audit.ledgers for line in ledger.sessions]
    for line in tracked(lines, "Verifying sessions", progress if verify else silent):
        _check_session(audit, line, verify)
    return audit


def _check_backup(audit: Audit, study: Inventory, backup_folder: str | None) -> None:
    """Find the backup, and name what it holds that the study does not."""
    if is_backup(study.root):
        audit.reminders.append("This folder is a backup. To work in it, restore it first.")
        return
    if not backup_folder:
        return
    audit.backup = backup = find_backup(study.root, backup_folder)
    audit.backup_state = "missing"
    own = own_backups(study.root)
    audit.reminders += [
        f"Another copy of this study has written to the backup {shared}, or this folder was put "
        "back to an earlier day. That backup is left as it is, and this study keeps one of its "
        f"own. To take in what it holds, use {suggest('merge', shared, study=study.root)}."
        for shared in study.backups
        if shared not in own
    ]
    if backup is None or backup not in own:
        return
    names = [STUDY_FILE, RIG_FILE, *(f"data/{source}/{REGISTER_FILE}" for source in SOURCES)]
    names = [name for name in names if (study.root / name).exists()]
    if stale := [name for name in names if not same_content(study.root / name, backup / name)]:
        audit.reminders.append(f"The next backup brings these up to date: {', '.join(stale)}.")
    kept, entries = take_inventory(backup, heed_backups=False), (*study.sessions, *study.discarded)
    if None in kept.registers.values():
        audit.problems.append("The backup's register is damaged. The next backup replaces it.")
    ids = {entry.identity.id for entry in entries if entry.identity} | study.discarded_ids()
    places, removed = {entry.folder for entry in entries}, study.removed_ids()
    for copy in kept.sessions:
        session_id = copy.identity.id if copy.identity else None
        if (copy.source, session_id) in removed:
            audit.problems.append(
                f"{copy.folder} belongs to someone who withdrew. The next backup deletes it, and "
                "so does repeating the withdrawal before their ID is used again."
            )
        elif session_id not in ids and copy_of(copy.folder, study.root) not in places:
            audit.problems.append(
                f"{copy.folder} is in the backup, but not in the study. Take it in with "
                f"{suggest('merge', backup, study=study.root)}."
            )


def _check_session(audit: Audit, line: SessionLine, verify: bool) -> None:
    """Fill in the state of a session's backup, and add the session's problems."""
    folder, line.backup = line.folder, audit.backup_state
    if line.state == "running" or line.info is None:
        if audit.backup_state != "none":
            line.backup = "to come" if line.state == "running" else "?"
        return
    if line.episodes_without_samples and line.state != "damaged":
        audit.reminders.append(
            f"{folder} has no gaze samples for {line.episodes_without_samples} of its episodes, as "
            "after a crash. Their choices and measures are in the journal, and are used."
        )
    resume = f"`{resume_command(line.info, audit.folder)}`"
    problems = _verify_derived_files(audit, line, resume) if verify else []
    copy = copy_of(folder, audit.backup) if audit.backup else None
    if audit.backup and copy and is_backed_up(folder, audit.backup):
        line.backup = "verified" if verify else "copied"
        if verify and (changed := changed_files(copy, checksums_if_readable(copy))):
            line.backup = "damaged"
            remedy = f"If the study's own is intact, {resume} repairs the backup."
            problems.append(f"{damage_in_words(copy, changed)} {remedy}")
    elif line.backup == "missing":
        line.backup = "behind" if copy and copy.is_dir() else "missing"
        problems.append(
            f"The backup of {folder} is {line.backup}. The end of the next session completes it, "
            f"and so does {resume}."
        )
    # One that was resumed meanwhile is changing, as it should.
    if not is_running(folder):
        audit.problems += problems


def _verify_derived_files(audit: Audit, line: SessionLine, resume: str) -> list[str]:
    """Check the tables and pages. The raw files were verified when the session was read."""
    try:
        checksums = read_checksums(line.folder)
    except (GazebiasError, OSError) as error:
        return [str(error)]
    if not checksums:
        texts = audit.problems if line.state == "done" else audit.reminders
        texts.append(
            f"{line.folder} has no checksums, so it was not verified; {resume} takes them."
        )
    audit.verified_files += len(checksums)
    derived = {name: checksum for name, checksum in checksums.items() if not is_raw(name)}
    if changed := changed_files(line.folder, derived):
        return [f"{damage_in_words(line.folder, changed)} No raw data; {resume} makes them anew."]
    return []
