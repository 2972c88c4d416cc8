"""Remove one participant from a study and its backups. It can be repeated until it is complete."""

import contextlib
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from gazebias.sessions.cohort.backup import back_up_study_files
from gazebias.sessions.cohort.backup_place import backup_lock, find_backup, known_backups
from gazebias.sessions.cohort.people import only_source
from gazebias.sessions.cohort.register import (
    REGISTER_FILE,
    SOURCES,
    editing_register,
    read_register,
    register_path,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_info, read_session
from gazebias.sessions.storage.layout import INFO_FILE, participant_folder, session_folders
from gazebias.sessions.storage.records import Source, TrackerConnected
from gazebias.sessions.storage.rescue import Rescue
from gazebias.sessions.storage.running import is_running
from gazebias.sessions.storage.writer import locked


@dataclass
class Withdrawal:
    """What a withdrawal would remove. Planning one changes nothing."""

    study_folder: Path
    source: Source
    participant: str
    backups: list[Path]
    absent_backups: list[Path]
    sessions: list[Path] = field(default_factory=list)  # in the study and its backups
    host_files: list[str] = field(default_factory=list)


def plan_withdrawal(
    study_folder: Path, backup_folder: str | None, participant: str, source: Source | None = None
) -> Withdrawal:
    known = known_backups(study_folder)
    with contextlib.suppress(GazebiasError):
        if found := backup_folder and find_backup(study_folder, backup_folder):
            known.append(Path(found))
    backups = [b for b in dict.fromkeys(known) if b.is_dir() and not b.samefile(study_folder)]
    absent = [backup for backup in known if not backup.is_dir()]
    homes = [study_folder, *backups]
    holding = [
        each
        for each in ([source] if source else SOURCES)
        if any(_holds(home, each, participant) for home in homes)
    ]
    searched = f"the {source} data of this study" if source else "this study"
    if absent:
        searched += f", but its backup is out of reach: connect {', '.join(map(str, absent))}"
    else:
        searched += " or a backup of it, so nothing is left to remove"
    source = only_source(participant, holding, searched)
    plan = Withdrawal(study_folder, source, participant, backups, absent)
    for home in homes:
        if folder := _folder(home, source, participant):
            plan.sessions += session_folders(folder)
    for folder in plan.sessions:
        if is_running(folder):
            raise GazebiasError(f"The session {folder} is running. End it, then withdraw.")
    plan.host_files = sorted({name for folder in plan.sessions for name in _host_files(folder)})
    return plan


def withdraw(plan: Withdrawal) -> list[str]:
    """Returns what is still to be done. If nothing, the study and its backups hold no trace."""
    try:
        # No session of theirs can be created while the register is held.
        with editing_register(plan.study_folder, plan.source) as register:
            _remove_data(plan.study_folder, plan.source, plan.participant)
            _remove_unfinished_registers(plan.study_folder, plan.source)
            register.withdraw(plan.participant)
    except OSError as error:
        raise GazebiasError(
            f"The withdrawal is not complete ({error}). Close programs that use their files, "
            "check that these are not read-only, and run the same command again."
        ) from None
    left = [f"The backup {backup} is out of reach." for backup in plan.absent_backups]
    for backup in plan.backups:
        try:
            with backup_lock(plan.study_folder):
                _withdraw_from_backup(backup, plan.source, plan.participant)
            # This also replaces a register that was too damaged to edit.
            with contextlib.suppress(GazebiasError):
                back_up_study_files(plan.study_folder, backup)
            if _holds(backup, plan.source, plan.participant):
                left.append(f"The backup {backup} still lists them.")
        except (GazebiasError, OSError) as error:
            left.append(f"The backup {backup} may still hold their data ({error}).")
    return left


def _withdraw_from_backup(backup: Path, source: Source, participant: str) -> None:
    _remove_data(backup, source, participant)
    _remove_unfinished_registers(backup, source)
    with contextlib.suppress(GazebiasError):
        register = read_register(backup, source)
        if participant in register.people:
            register.withdraw(participant)
            register.save(register_path(backup, source))


def _remove_data(home: Path, source: Source, participant: str) -> None:
    if not (folder := _folder(home, source, participant)):
        return
    sessions = session_folders(folder)
    # Windows cannot delete a lock that is held. So under the locks the sessions only cease to be.
    with contextlib.ExitStack() as locks:
        for session in sessions:
            locks.enter_context(locked(session))
        for session in sessions:
            _remove_rescues(session)
            (session / INFO_FILE).unlink()
    shutil.rmtree(folder)


def _remove_rescues(session: Path) -> None:
    """Trials that still wait in this user's folder, from when the study's disk failed."""
    with contextlib.suppress(GazebiasError):
        for rescue in Rescue.all_of(read_info(session).id):
            shutil.rmtree(rescue.folder)


def _remove_unfinished_registers(home: Path, source: Source) -> None:
    """A crash while one was being saved leaves a file that lists everyone."""
    for path in register_path(home, source).parent.glob(f".{REGISTER_FILE}.*.tmp"):
        path.unlink(missing_ok=True)


def _folder(home: Path, source: Source, participant: str) -> Path | None:
    """By its exact name, since on Windows and macOS another letter case would match too."""
    folder = participant_folder(home, source, participant)
    return folder if folder.name in (each.name for each in folder.parent.glob("sub-*")) else None


def _holds(home: Path, source: Source, participant: str) -> bool:
    if _folder(home, source, participant):
        return True
    try:
        return participant in read_register(home, source).people
    except GazebiasError:
        return f'"{participant}"'.encode() in register_path(home, source).read_bytes()


def _host_files(folder: Path) -> list[str]:
    try:
        connections = read_session(folder).all(TrackerConnected)
    except GazebiasError:
        return [f"{path.stem}.EDF" for path in folder.glob("edf/*.edf")]
    return [f"{each.host_name}.EDF" for each in connections if each.host_name]
