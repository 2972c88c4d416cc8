"""Remove one participant from a study and its backups. It can be repeated until it is complete."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path

from gazebias.sessions.cohort.backup import back_up_study_files, follow_changes
from gazebias.sessions.cohort.backup_place import (
    backup_lock,
    find_backup,
    known_backups,
    related_backups,
)
from gazebias.sessions.cohort.inventory import take_inventory
from gazebias.sessions.cohort.people import only_source
from gazebias.sessions.cohort.register import (
    SOURCES,
    Register,
    editing_register,
    read_register,
)
from gazebias.sessions.cohort.traces import Traces, Wanted, find_traces
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.storage.folders import remove_folder
from gazebias.sessions.storage.layout import require_valid_id
from gazebias.sessions.storage.records import Source, TrackerConnected
from gazebias.sessions.storage.rescue import Rescue
from gazebias.sessions.storage.running import is_running


@dataclass
class Withdrawal:
    """What a withdrawal would remove. Planning one changes nothing."""

    study_folder: Path
    wanted: Wanted
    backups: list[Path]
    # Those of other copies of the study, in which only the ids of sessions tell who is meant.
    related_backups: list[Path]
    absent_backups: list[Path]
    folders: list[Path] = field(default_factory=list)  # in the study and all those backups
    host_files: list[str] = field(default_factory=list)
    other_studies: list[Path] = field(default_factory=list)  # copies that hold them, or a namesake


def plan_withdrawal(
    study_folder: Path, backup_folder: str | None, participant: str, source: Source | None = None
) -> Withdrawal:
    require_valid_id(participant)
    study_folder, known = study_folder.resolve(), known_backups(study_folder)
    with contextlib.suppress(GazebiasError):
        if found := backup_folder and find_backup(study_folder, backup_folder):
            known.append(Path(found))
    backups = [b for b in dict.fromkeys(known) if b.is_dir() and not b.samefile(study_folder)]
    related = related_backups(study_folder, backup_folder)
    # One that was deleted from a drive that is there holds nothing.
    absent = [b for b in known if not b.is_dir()] + [b for b in related if not b.parent.is_dir()]
    candidates = {each: _wanted(study_folder, each, participant) for each in SOURCES}
    holding = [
        each
        for each in ([source] if source else SOURCES)
        if any(find_traces(home, candidates[each]) for home in (study_folder, *backups))
        or any(find_traces(backup, candidates[each].by_sessions()) for backup in related)
    ]
    searched = f"the {source} data of this study" if source else "this study"
    if absent:
        searched += f", but its backup is out of reach: connect {', '.join(map(str, absent))}"
    else:
        searched += " or a backup of it, so nothing is left to remove"
    wanted = candidates[only_source(participant, holding, searched)]
    plan = Withdrawal(study_folder, wanted, backups, list(related), absent)
    own = [find_traces(home, wanted) for home in (study_folder, *backups)]
    wanted.session_ids.update(*(traces.session_ids for traces in own))
    others = [find_traces(backup, wanted.by_sessions()) for backup in related]
    for traces in (*own, *others):
        plan.folders += traces.folders
        _require_removable(traces)
    sessions = [folder for traces in own for folder in traces.sessions]
    plan.host_files = sorted({name for folder in sessions for name in _host_files(folder)})
    copies = [*own[0].nested_studies, *filter(None, related.values())]
    plan.other_studies = [c for c in dict.fromkeys(copies) if find_traces(c, wanted.by_sessions())]
    plan.other_studies += own[0].namesakes
    return plan


def withdraw(plan: Withdrawal) -> list[str]:
    """Returns what is still to be done. If nothing, the study and its backups hold no trace."""
    study_folder, wanted = plan.study_folder, plan.wanted
    try:
        # First, so that whatever an interruption leaves is never analysed.
        with editing_register(study_folder, wanted.source) as register:
            register.withdraw(wanted.participant, wanted.session_ids)
        for id_ in wanted.session_ids:
            for rescue in Rescue.all_of(id_):
                remove_folder(rescue.folder)
        find_traces(study_folder, wanted).remove()
    except OSError as error:
        raise GazebiasError(
            f"The withdrawal is not complete ({error}). Close programs that use their files, and "
            "run the same command again."
        ) from None
    left = [f"The backup {backup} is out of reach." for backup in plan.absent_backups]
    for backup in (*plan.backups, *plan.related_backups):
        try:
            if backup not in plan.backups:
                find_traces(backup, wanted.by_sessions()).remove()
                continue
            # A backup that missed a rename may have someone else under this ID.
            follow_changes(take_inventory(study_folder), backup)
            # This also replaces a register that is too damaged to edit.
            with contextlib.suppress(GazebiasError):
                back_up_study_files(study_folder, backup)
            with backup_lock(study_folder):
                find_traces(backup, wanted).remove()
        except (GazebiasError, OSError) as error:
            left.append(f"The backup {backup} may still hold their data ({error}).")
    return left


def _wanted(study_folder: Path, source: Source, participant: str) -> Wanted:
    register = Register()
    # If it is this source that they are in, the withdrawal raises this again before it deletes.
    with contextlib.suppress(GazebiasError):
        register = read_register(study_folder, source)
    register.require_settled(participant)
    others = [person for code, person in register.people.items() if code != participant]
    theirs = register.people[participant].sessions if participant in register.people else {}
    spared = {id_ for person in others for id_ in person.sessions.values()}
    return Wanted(source, participant, set(theirs.values()), spared, set(register.removed))


def _require_removable(traces: Traces) -> None:
    for folder in traces.sessions:
        if is_running(folder):
            raise GazebiasError(f"The session {folder} is running. End it, then withdraw.")
    for folder in traces.in_the_way:
        raise GazebiasError(
            f"{folder} is someone else's session, and would be deleted with theirs. Move it to its "
            "own place, which `gazebias status` names, then withdraw."
        )


def _host_files(folder: Path) -> list[str]:
    try:
        connections = read_session(folder).all(TrackerConnected)
    except GazebiasError:
        return [f"{path.stem}.EDF" for path in folder.glob("edf/*.edf")]
    return [f"{each.host_name}.EDF" for each in connections if each.host_name]
