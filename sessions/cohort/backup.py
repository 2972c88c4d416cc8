"""Keep a backup in step with its study. It has a study's layout, so every command can read it.

Changes go one way, from the study to the backup, and sessions are matched by their random ids.
The only sessions that are ever deleted there are those of someone who withdrew from this study.
"""

from contextlib import suppress
from pathlib import Path

from gazebias.sessions.cohort.backup_place import (
    backup_lock,
    claim_backup,
    find_backup,
    last_backup_folder,
)
from gazebias.sessions.cohort.discarding import restore_trial_table, set_aside
from gazebias.sessions.cohort.inventory import Inventory, SessionEntry, take_inventory
from gazebias.sessions.cohort.register import (
    MIRROR_FILE,
    REGISTER_FILE,
    SOURCES,
    editing_register,
    has_register,
    missing_register,
    read_register,
    register_in,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.files import RIG_FILE, STUDY_FILE
from gazebias.sessions.storage.checksums import (
    Taken,
    checksums_if_readable,
    matches,
    take_checksums,
    write_checksums,
)
from gazebias.sessions.storage.copying import copy_file, copy_session, same_content
from gazebias.sessions.storage.folders import move_folder, remove_folder
from gazebias.sessions.storage.identity import identities_within, regroup, relabel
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
    """Return the place of a session in the backup."""
    return backup.joinpath("data", *session_folder.parts[-3:])


def is_backed_up(folder: Path, backup: Path) -> bool:
    """Tell, without verifying any file, whether a session's copy is complete and up to date."""
    target = copy_of(folder, backup)
    try:
        return same_content(folder / CHECKSUMS_FILE, target / CHECKSUMS_FILE) and (
            (folder / JOURNAL_FILE).stat().st_size == (target / JOURNAL_FILE).stat().st_size
        )
    except OSError:
        return False


def open_backup(study_folder: Path, backup_folder: str) -> Path:
    """Return the backup to write to. It is never one whose register knows more than the study's."""
    with backup_lock(study_folder):
        backup = find_backup(study_folder, backup_folder)
        is_fit = not backup or all(_may_replace(study_folder, backup, s) for s in SOURCES)
        for source in SOURCES:
            # Saving upgrades an old register, and mends one that is behind its mirror.
            if has_register(source_folder(study_folder, source)):
                with suppress(GazebiasError), editing_register(study_folder, source):
                    pass
        return claim_backup(study_folder, backup_folder, is_fit)


def refresh_backup(study_folder: Path, backup_folder: str | None) -> None:
    """Bring the whole backup up to date, after a command has changed the study."""
    if not (backup_folder := backup_folder or last_backup_folder(study_folder)):
        return
    backup = open_backup(study_folder, backup_folder)
    study = take_inventory(study_folder, heed_backups=False)
    try:
        follow_changes(study, backup)
        catch_up(study, backup)
    finally:
        # The register comes last, so that an old ID in it shows that a rename was interrupted.
        back_up_study_files(study_folder, backup)


def back_up_study_files(study_folder: Path, backup: Path) -> None:
    """Copy the settings and the registers. One that is lost or damaged never replaces its copy."""
    problems = []
    with backup_lock(study_folder):
        for name in (STUDY_FILE, RIG_FILE):
            copy_file(study_folder / name, backup / name)
        for source in SOURCES:
            ours, theirs = source_folder(study_folder, source), source_folder(backup, source)
            try:
                if has_register(ours):
                    read_register(study_folder, source)
                    for name in (MIRROR_FILE, REGISTER_FILE):
                        copy_file(ours / name, theirs / name)
                elif has_register(theirs):
                    raise missing_register(ours)
            except GazebiasError as error:
                problems.append(str(error))
    if problems:
        raise GazebiasError("\n".join(problems))


def back_up_session(folder: Path, backup: Path, taken: Taken) -> None:
    """Copy a locked session. Another that had its name before is set aside in the backup."""
    target = copy_of(folder, backup)
    if is_session(target) and not is_same_session(folder, target):
        if INFO_FILE in taken.damaged:
            return
        set_aside(target, backup)
    copy_session(folder, target, taken)


def catch_up(study: Inventory, backup: Path, progress: Progress = silent) -> None:
    """Copy the sessions that missed their turn. `status` reports those that cannot be copied."""
    begun = (e for e in study.sessions if not e.problem and (e.folder / JOURNAL_FILE).exists())
    behind = [entry.folder for entry in begun if not is_backed_up(entry.folder, backup)]
    for folder in tracked(behind, "Backing up earlier sessions", progress):
        with suppress(GazebiasError), locked(folder):
            taken = take_checksums(folder, expected_checksums(folder, [copy_of(folder, backup)]))
            write_checksums(folder, taken.checksums)
            back_up_session(folder, backup, taken)


def follow_changes(study: Inventory, backup: Path) -> None:
    """Repeat in the backup what was renamed, discarded or withdrawn in the study."""
    originals = {
        (entry.source, entry.identity.id): entry
        for entry in (*study.discarded, *study.sessions)
        if entry.identity and not entry.problem and _has_intact_identity(entry)
    }
    present = {entry.identity.id for entry in study.sessions if entry.identity}
    removed, discarded = study.removed_ids(), study.discarded_ids() - present
    moving: dict[Path, Path] = {}
    with backup_lock(study.root):
        for folder, copy in identities_within(backup / "data").items():
            if any(is_session(inner) for inner in folders_within(folder) if inner != folder):
                continue  # Another session lies within it, and must not go along.
            original = originals.get((copy.source, copy.id))
            if (copy.source, copy.id) in removed:
                remove_folder(folder)
            elif original and original.identity:
                if original.identity != copy:
                    relabel(folder, copy.participant, original.identity.participant)
                    regroup(folder, original.identity.cell.group)
                if is_discarded(original.folder):
                    set_aside(folder, backup)
                elif folder != (target := copy_of(original.folder, backup)):
                    moving[set_aside(folder, backup)] = target
            elif copy.id in discarded:
                set_aside(folder, backup)
        # These go to their places only now, since two people may have exchanged their IDs.
        for folder, target in moving.items():
            if is_session(target) and not is_same_session(folder, target):
                set_aside(target, backup)
            if not is_session(target):
                restore_trial_table(folder)
                move_folder(folder, target)


def _has_intact_identity(entry: SessionEntry) -> bool:
    checksum = checksums_if_readable(entry.folder).get(INFO_FILE)
    return checksum is None or matches(entry.folder, INFO_FILE, checksum)


def _may_replace(study_folder: Path, backup: Path, source: Source) -> bool:
    """Tell whether the study's register knows all that the backup's does."""
    try:
        ours = read_register(study_folder, source)
        theirs = register_in(source_folder(backup, source))
    except GazebiasError:
        # Either the backup's is damaged and is replaced, or the study's is and is not copied.
        return True
    if theirs is None or not has_register(source_folder(study_folder, source)):
        return True
    if theirs.history:
        return ours.follows(theirs)
    # Up to release 0.4.0 there is no history to go by, so the entries are compared.
    for person in theirs.people.values():
        codes = ours.ids_of(person)
        if any(ours.people[code].decided_later_in(person) for code in codes):
            return False
        if not codes and person.session_ids and person.session_ids.isdisjoint(ours.removed):
            return False
    return ours.id == theirs.id and set(theirs.removed) <= set(ours.removed)
