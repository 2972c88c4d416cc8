"""Keep a backup in step with its study. It has a study's layout, so every command can read it."""

import contextlib
from pathlib import Path

from gazebias.sessions.cohort.backup_place import (
    RECORD_FILE,
    backup_lock,
    open_backup,
)
from gazebias.sessions.cohort.inventory import Inventory, SessionEntry, take_inventory
from gazebias.sessions.cohort.register import (
    MIRROR_FILE,
    REGISTER_FILE,
    SOURCES,
    editing_register,
    has_register,
    missing_register,
    register_in,
    register_path,
)
from gazebias.sessions.cohort.set_aside import hide_trial_table, set_aside
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.files import RIG_FILE, STUDY_FILE
from gazebias.sessions.storage.checksums import (
    Taken,
    changed_files,
    checksums_if_readable,
    damage_in_words,
    matches,
    take_checksums,
    write_checksums,
)
from gazebias.sessions.storage.copying import copy_file, copy_session, same_content
from gazebias.sessions.storage.folders import move_folder, remove_folder
from gazebias.sessions.storage.identity import regroup, relabel
from gazebias.sessions.storage.layout import (
    CHECKSUMS_FILE,
    INFO_FILE,
    JOURNAL_FILE,
    folders_within,
    is_discarded,
    is_session,
    source_folder,
)
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.verify import expected_checksums, is_same_session
from gazebias.sessions.storage.writer import locked


def copy_of(session_folder: Path, backup: Path) -> Path:
    return backup.joinpath("data", *session_folder.parts[-3:])


def back_up_session(folder: Path, backup: Path, taken: Taken) -> None:
    """Copy a locked session. Another that had its name before is set aside in the backup."""
    target = copy_of(folder, backup)
    if is_session(target) and not is_same_session(folder, target):
        if INFO_FILE in taken.damaged:
            return
        hide_trial_table(set_aside(target, backup))
    copy_session(folder, target, taken)


def is_backed_up(folder: Path, backup: Path) -> bool:
    """Whether the last copy was completed and nothing was recorded since. No file is verified."""
    target = copy_of(folder, backup)
    try:
        return same_content(folder / CHECKSUMS_FILE, target / CHECKSUMS_FILE) and (
            (folder / JOURNAL_FILE).stat().st_size == (target / JOURNAL_FILE).stat().st_size
        )
    except OSError:
        return False


def follow_changes(study: Inventory, backup: Path) -> None:
    """Repeat in the backup what was renamed, discarded or withdrawn in the study."""
    removed = study.removed_ids()
    known = (e for e in (*study.discarded, *study.sessions) if not e.problem)
    ours = {(entry.source, entry.identity.id): entry for entry in known if entry.identity}
    with backup_lock(study.root):
        copies, returning = take_inventory(backup), []
        # The deepest first, in case one lies in another.
        for copy in reversed((*copies.sessions, *copies.discarded)):
            if any(map(is_session, list(folders_within(copy.folder))[1:])):
                continue
            if copy.identity and copy.identity.id in removed:
                remove_folder(copy.folder)
                with contextlib.suppress(OSError):
                    copy.folder.parent.rmdir()
            elif copy.identity and (own := ours.get((copy.source, copy.identity.id))):
                returning += _follow(own, copy, backup)
        # Only now, since two people may have exchanged their IDs.
        for folder, target in returning:
            if is_session(target) and not is_same_session(folder, target):
                hide_trial_table(set_aside(target, backup))
            if not is_session(target):
                move_folder(folder, target)


def catch_up(study: Inventory, backup: Path, progress: Progress = silent) -> None:
    """Copy the sessions that missed their turn. `status` reports those that cannot be copied."""
    begun = (e for e in study.sessions if not e.problem and (e.folder / JOURNAL_FILE).exists())
    behind = [entry for entry in begun if not is_backed_up(entry.folder, backup)]
    for entry in tracked(behind, "Backing up earlier sessions", progress):
        with contextlib.suppress(GazebiasError), locked(folder := entry.folder):
            taken = take_checksums(folder, expected_checksums(folder, [copy_of(folder, backup)]))
            write_checksums(folder, taken.checksums)
            back_up_session(folder, backup, taken)


def back_up_study_files(study_folder: Path, backup: Path) -> None:
    """The settings and the registers."""
    problems = []
    with backup_lock(study_folder):
        for name in (STUDY_FILE, RIG_FILE, RECORD_FILE):
            copy_file(study_folder / name, backup / name)
        for source in SOURCES:
            try:
                _back_up_register(study_folder, backup, source)
            except GazebiasError as error:
                problems.append(str(error))
    if problems:
        raise GazebiasError("\n".join(problems))


def refresh_backups(
    study_folder: Path, backup_folder: str | None, progress: Progress = silent
) -> list[str]:
    """After a change to the study. Returns what went wrong: the change itself stands."""
    try:
        current = [open_backup(study_folder, backup_folder)] if backup_folder else []
        study = take_inventory(study_folder)
        for backup in current or study.backups:
            back_up_study_files(study_folder, backup)
            follow_changes(study, backup)
            catch_up(study, backup, progress)
    except (GazebiasError, OSError) as error:
        return [f"The backup is behind until the next command that changes the study: {error}"]
    return []


def stale_study_files(study_folder: Path, backup: Path) -> list[str]:
    registers = (register_path(Path(), source).as_posix() for source in SOURCES)
    names = (name for name in (STUDY_FILE, RIG_FILE, *registers) if (study_folder / name).exists())
    return [name for name in names if not same_content(study_folder / name, backup / name)]


def backup_damage(folder: Path, backup: Path) -> str | None:
    """Verify every file in a session's copy."""
    target = copy_of(folder, backup)
    if names := changed_files(target, checksums_if_readable(target)):
        return damage_in_words(target, names)
    return None


def foreign_register(backup: Path, source: Source) -> str:
    return (
        f"{register_path(backup, source)} was left as it is: it lists other people than the "
        "study's register. If the study's was replaced, restore it from the backup. If the study "
        f"was begun afresh or is a second copy, delete its {RECORD_FILE} to give it a new backup."
    )


def _follow(own: SessionEntry, copy: SessionEntry, backup: Path) -> list[tuple[Path, Path]]:
    """Returns the move that is left to make: from where it was set aside, to its new place."""
    is_renamed, target = own.participant != copy.participant, copy_of(own.folder, backup)
    is_same = not is_renamed and own.group == copy.group
    if is_same and not is_discarded(own.folder) and copy.folder == target:
        return []
    checksum = checksums_if_readable(own.folder).get(INFO_FILE)
    if checksum and not matches(own.folder, INFO_FILE, checksum):
        return []
    if is_renamed and own.participant and copy.participant:
        relabel(copy.folder, copy.participant, own.participant)
    if own.group != copy.group:
        regroup(copy.folder, own.group)
    folder = set_aside(copy.folder, backup)
    if is_discarded(own.folder):
        hide_trial_table(folder)
        return []
    return [(folder, target)]


def _back_up_register(study_folder: Path, backup: Path, source: Source) -> None:
    """The study's first takes over whatever the backup's knows, so the copy loses nothing."""
    ours, theirs, kept = source_folder(study_folder, source), source_folder(backup, source), None
    with contextlib.suppress(GazebiasError):
        kept = register_in(theirs)
    if not has_register(ours):
        if kept:
            raise GazebiasError(missing_register(ours))
        return
    with editing_register(study_folder, source) as register:
        if kept and register.combined_with(kept) is None:
            raise GazebiasError(foreign_register(backup, source))
    for name in (MIRROR_FILE, REGISTER_FILE):
        copy_file(ours / name, theirs / name)
