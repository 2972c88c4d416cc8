"""Verified copies. A backup has a study's layout, so every command can read it as one."""

import contextlib
from pathlib import Path

from gazebias.sessions.cohort.backup_place import (
    RECORD_FILE,
    backup_lock,
    known_backups,
    open_backup,
)
from gazebias.sessions.cohort.register import SOURCES, read_register, register_path
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.files import RIG_FILE, STUDY_FILE
from gazebias.sessions.storage.checksums import (
    CHECKSUMS_FILE,
    Taken,
    changed_files,
    checksums_if_readable,
    damage_in_words,
    is_raw,
    matches,
    raw_only,
    take_checksums,
    write_checksums,
)
from gazebias.sessions.storage.files import write_bytes
from gazebias.sessions.storage.layout import INFO_FILE, JOURNAL_FILE, session_folders
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.writer import locked


def copy_of(session_folder: Path, backup: Path) -> Path:
    return backup.joinpath("data", *session_folder.parts[-3:])


def back_up_session(folder: Path, backup: Path, taken: Taken) -> None:
    """Copy a locked session, and read each copy back.

    A damaged file never replaces its copy, and nor do the tables that may have been made from it.
    """
    target, (checksums, damaged) = copy_of(folder, backup), taken
    kept = checksums_if_readable(target)
    others = {name: old for name, old in raw_only(kept).items() if checksums.get(name) != old}
    for name in changed_files(folder, others):
        if name not in damaged and matches(target, name, others[name]):
            raise GazebiasError(
                f"{target} is intact, but its {name} is not that of {folder}, so it was left as "
                "it is. If the study's session is the right one, move that copy away."
            )
    for unfinished in target.rglob(".*.tmp"):
        unfinished.unlink()
    suspect = {name for name in checksums if name in damaged or (damaged and not is_raw(name))}
    spared = {name for name in suspect if (target / name).exists() or not (folder / name).exists()}
    # A copy counts as a session only once it has its session.json.
    for name in sorted(checksums.keys() - spared, key=lambda name: (name == INFO_FILE, name)):
        _copy(folder / name, target / name)
    write_checksums(target, checksums | {name: kept[name] for name in spared & kept.keys()})


def is_backed_up(folder: Path, backup: Path) -> bool:
    """Whether the last copy was completed and nothing was recorded since. No file is verified."""
    target = copy_of(folder, backup)
    try:
        return _same(folder / CHECKSUMS_FILE, target / CHECKSUMS_FILE) and (
            (folder / JOURNAL_FILE).stat().st_size == (target / JOURNAL_FILE).stat().st_size
        )
    except OSError:
        return False


def catch_up(study_folder: Path, backup: Path, progress: Progress = silent) -> None:
    """Copy the sessions that missed their turn. `status` reports those that cannot be copied."""
    begun = (f for f in session_folders(study_folder) if (f / JOURNAL_FILE).exists())
    behind = [folder for folder in begun if not is_backed_up(folder, backup)]
    for folder in tracked(behind, "Backing up earlier sessions", progress):
        with contextlib.suppress(GazebiasError), locked(folder):
            taken = take_checksums(folder, copy_of(folder, backup))
            write_checksums(folder, taken.checksums)
            back_up_session(folder, backup, taken)


def back_up_study_files(study_folder: Path, backup: Path) -> None:
    """The settings and the registers."""
    problems = []
    with backup_lock(study_folder):
        for name in (STUDY_FILE, RIG_FILE, RECORD_FILE):
            _copy(study_folder / name, backup / name)
        for source in SOURCES:
            try:
                _back_up_register(study_folder, backup, source)
            except GazebiasError as error:
                problems.append(str(error))
    if problems:
        raise GazebiasError("\n".join(problems))


def refresh_backups(study_folder: Path, backup_folder: str | None) -> list[str]:
    """After a change to a register. Returns what went wrong: the change itself stands."""
    try:
        current = [open_backup(study_folder, backup_folder)] if backup_folder else []
        for backup in current or filter(Path.is_dir, known_backups(study_folder)):
            back_up_study_files(study_folder, backup)
    except (GazebiasError, OSError) as error:
        return [f"The backup's register is behind until the next backup: {error}"]
    return []


def stale_study_files(study_folder: Path, backup: Path) -> list[str]:
    registers = (register_path(Path(), source).as_posix() for source in SOURCES)
    names = (name for name in (STUDY_FILE, RIG_FILE, *registers) if (study_folder / name).exists())
    return [name for name in names if not _same(study_folder / name, backup / name)]


def backup_damage(folder: Path, backup: Path) -> str | None:
    """Verify every file in a session's copy."""
    target = copy_of(folder, backup)
    if names := changed_files(target, checksums_if_readable(target)):
        return damage_in_words(target, names)
    return None


def _back_up_register(study_folder: Path, backup: Path, source: Source) -> None:
    """One that is damaged, or has lost people, never replaces the backup's."""
    ours, theirs = read_register(study_folder, source).people, {}
    with contextlib.suppress(GazebiasError):
        theirs = read_register(backup, source).people
    if strangers := [code for code in theirs if code not in ours]:
        raise GazebiasError(
            f"{register_path(backup, source)} was left as it is: it lists {', '.join(strangers)}, "
            "and the study does not. If they withdrew, run `gazebias withdraw` for them again. "
            "If the study has lost them, restore them from the backup. If this is a second copy "
            f"of the study, delete its {RECORD_FILE} to give it a backup of its own."
        )
    if register_path(study_folder, source).exists():
        _copy(register_path(study_folder, source), register_path(backup, source))


def _same(one: Path, other: Path) -> bool:
    return other.is_file() and one.read_bytes() == other.read_bytes()


def _copy(source: Path, target: Path) -> None:
    content = source.read_bytes()
    if target.is_file() and target.read_bytes() == content:
        return
    write_bytes(target, content)
    if target.read_bytes() != content:
        raise GazebiasError(
            f"{target} did not read back as it was written. The backup drive may be failing: "
            "use another."
        )
