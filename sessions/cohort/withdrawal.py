"""`gazebias withdraw`: delete one participant from a study and from every backup within reach.

A session is deleted only if the register lists its random id as theirs, wherever it has been put.
One that merely has the same participant ID may be someone else's, and is named instead. If the
command is interrupted or a backup is absent, repeating it completes it.

The *register* is the study's list of people, one for each *source* of gaze (real, pilot, mouse or
synthetic), and its *mirror* is a second copy beside it. A participant's *ID*, such as 002, is only
a label. Their *identities* are random numbers: their own, and those of their sessions.

What is deleted is that person's session folders, any copies that were rescued from a failing disk,
and their entry in every register, under their present ID and any earlier one. That happens in the
study and in every *related* backup: those that this study has written to (*known*), and all that
lie beside them. A known backup is this copy's *own* if no other computer has written to it since.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gazebias.sessions.cohort.backup import refresh_backup
from gazebias.sessions.cohort.backup_place import known_backups, own_backups, related_backups
from gazebias.sessions.cohort.inventory import take_inventory
from gazebias.sessions.cohort.people import only_source
from gazebias.sessions.cohort.register import (
    SOURCES,
    Register,
    editing_register,
    has_register,
    read_register,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.files import STUDY_FILE
from gazebias.sessions.storage.folders import remove_folder
from gazebias.sessions.storage.identity import identity_if_readable
from gazebias.sessions.storage.layout import (
    folders_within,
    id_in_name,
    is_session,
    require_valid_id,
    source_folder,
)
from gazebias.sessions.storage.records import Source, TrackerConnected
from gazebias.sessions.storage.rescue import Rescue
from gazebias.sessions.storage.running import is_running
from gazebias.sessions.storage.stored import load

# This includes the mirror, conflicted copies, and what a crash left of an unfinished write.
REGISTER_PATTERN = "*participants*.json*"


@dataclass(frozen=True)
class Leaver:
    """The person who withdraws."""

    source: Source
    participant: str
    identities: set[str]  # their `Person.identities`; empty if the register has lost them already
    removed: set[str]  # those of all who withdrew before, for a withdrawal that is repeated

    def owns(self, participant: str, identities: set[str]) -> bool:
        """Tell whether a session or a register's entry, with this ID and these ids, is theirs."""
        was_theirs = participant == self.participant and bool(identities & self.removed)
        return was_theirs or bool(identities & self.identities)


@dataclass
class Traces:
    """All that one folder, a study or a backup, holds of a person."""

    sessions: dict[Path, str] = field(default_factory=dict)  # with their ids
    folders: list[Path] = field(default_factory=list)  # to delete; none lies within another
    registers: dict[Path, set[str]] = field(default_factory=dict)  # with the IDs to take out
    namesakes: list[Path] = field(default_factory=list)  # sessions with their ID, but not theirs
    nested_studies: list[Path] = field(default_factory=list)  # which were not searched


@dataclass
class Withdrawal:
    """What a withdrawal would delete. Planning one changes nothing."""

    study_folder: Path
    backup_folder: str | None
    leaver: Leaver
    backups: list[Path]
    absent_backups: list[Path]
    folders: list[Path] = field(default_factory=list)  # in the study and all those backups
    host_files: list[str] = field(default_factory=list)  # on the tracker's own computer
    other_studies: list[Path] = field(default_factory=list)  # copies of the study that hold them
    others_backups: list[Path] = field(default_factory=list)  # hold them; not written by this copy
    namesakes: list[Path] = field(default_factory=list)


def plan_withdrawal(
    study_folder: Path, backup_folder: str | None, participant: str, source: Source | None = None
) -> Withdrawal:
    require_valid_id(participant)
    study = take_inventory(study_folder)
    related, known = related_backups(study.root, backup_folder), known_backups(study.root)
    backups = [backup for backup in related if backup.is_dir()]
    # Another study's backup that was deleted from a drive that is there holds nothing.
    absent = [b for b in related if not (b if b in known else b.parent).is_dir()]
    leavers: dict[Source, Leaver] = {}
    for candidate in [source] if source else SOURCES:
        # A rename that was interrupted must be finished first, as their folders have two IDs.
        study.require_no_rename(candidate, participant)
        if study.of(candidate, participant):
            register = read_register(study.root, candidate)  # This raises if it is damaged.
        else:
            register = study.registers.get(source_folder(study.root, candidate)) or Register()
        person = register.people.get(participant)
        identities = person.identities if person else set()
        leaver = Leaver(candidate, participant, identities, set(register.removed))
        searches = (_find_traces(root, leaver, study.root) for root in (study.root, *backups))
        # Without a register's entry, a session that cannot be read may be anybody's.
        may_be_repeat = leaver.removed and all(e.identity for e in study.of(candidate, participant))
        if person or (may_be_repeat and any(t.folders or t.registers for t in searches)):
            leavers[candidate] = leaver
        else:
            # This refuses if a session has their ID, but no register says that it is theirs.
            study.require_in_order(candidate, participant)
    searched = f"the {source} data of this study" if source else "this study"
    if absent:
        searched += f", but its backup is out of reach: connect {', '.join(map(str, absent))}"
    else:
        searched += " or a backup of it, so nothing is left to remove"
    leaver = leavers[only_source(study, participant, list(leavers), searched)]
    plan = Withdrawal(study.root, backup_folder, leaver, backups, absent)
    copies = [home for home in related.values() if home and home != study.root]
    for root in (study.root, *backups):
        traces = _find_traces(root, leaver, study.root)
        plan.folders += traces.folders
        copies += traces.nested_studies
        if traces.sessions and root not in (study.root, *own_backups(study.root)):
            plan.others_backups.append(root)
        if root == study.root or root in known:
            plan.namesakes += traces.namesakes
        for folder in traces.sessions:
            if is_running(folder):
                raise GazebiasError(f"The session {folder} is running. End it, then withdraw.")
            plan.host_files = sorted({*plan.host_files, *_host_files(folder)})
    for copy in dict.fromkeys(copies):
        if _find_traces(copy, leaver).sessions:
            plan.other_studies.append(copy)
    return plan


def withdraw(plan: Withdrawal) -> list[str]:
    """Return what is still to be done. If nothing, the study and its backups hold no trace."""
    study_folder, leaver = plan.study_folder, plan.leaver
    try:
        # The register comes first, so that whatever an interruption leaves is never analysed.
        with editing_register(study_folder, leaver.source) as register:
            if leaver.participant in register.people:
                register.withdraw(leaver.participant)
        traces = _find_traces(study_folder, leaver, study_folder)
        for session_id in {*leaver.identities, *traces.sessions.values()}:
            for rescue in Rescue.all_of(session_id):
                remove_folder(rescue.folder)
        _remove(traces)
    except OSError as error:
        raise GazebiasError(
            f"The withdrawal is not complete ({error}). Close programs that use their files, and "
            "run the same command again."
        ) from None
    left = [f"The backup {backup} is out of reach." for backup in plan.absent_backups]
    for backup in plan.backups:
        try:
            _remove(_find_traces(backup, leaver, study_folder))
        except (GazebiasError, OSError) as error:
            left.append(f"The backup {backup} may still hold their data ({error}).")
    # `status` names a backup that is behind.
    with suppress(GazebiasError, OSError):
        refresh_backup(study_folder, plan.backup_folder)
    return left


def _find_traces(root: Path, leaver: Leaver, study_folder: Path | None = None) -> Traces:
    """Search a study or a backup, including conflicted copies and misplaced sessions.

    What has no identity that can be read, such as the lab's own notes in their folder, is theirs if
    it lies with their sessions, or under their ID in the data of `study_folder` or its own backup.
    """
    traces, folders, others = Traces(), [], []
    for folder in folders_within(root, thorough=True):
        if (
            folder != root
            and root / "data" not in folder.parents
            and (folder / STUDY_FILE).exists()
        ):
            traces.nested_studies.append(folder)
        elif not any(map(folder.is_relative_to, traces.nested_studies)):
            folders.append(folder)
    codes = {leaver.participant}
    for folder in folders:
        if not is_session(folder) or not (session := identity_if_readable(folder)):
            continue
        if session.source == leaver.source and leaver.owns(session.participant, {session.id}):
            traces.sessions[folder] = session.id
            codes.add(session.participant)
            continue
        others.append(folder)
        if (session.source, session.participant) == (leaver.source, leaver.participant):
            traces.namesakes.append(folder)
    above_theirs = {parent for folder in traces.sessions for parent in folder.parents}
    above_others = {*others, *(parent for folder in others for parent in folder.parents)}
    if obstacle := next((f for f in others if traces.sessions.keys() & f.parents), None):
        raise GazebiasError(
            f"{obstacle} is someone else's session, and would be deleted with theirs. Move it to "
            "its own place, then withdraw."
        )
    is_ours = study_folder is not None and root in (study_folder, *own_backups(study_folder))
    for folder in folders:
        if any(map(folder.is_relative_to, traces.folders)):
            continue
        parts = folder.relative_to(root).parts
        in_our_data = is_ours and parts[:1] == ("data",) and leaver.source in parts
        holds_theirs = folder in above_theirs and has_register(folder.parent)
        is_their_folder = (in_our_data and id_in_name(folder) == leaver.participant) or (
            holds_theirs and id_in_name(folder) in codes
        )
        if folder in traces.sessions or (is_their_folder and folder not in above_others):
            traces.folders.append(folder)
        elif re.match(rf"{leaver.source}\b", folder.name):
            ids_are_ours = in_our_data or folder in above_theirs
            for path in folder.glob(REGISTER_PATTERN):
                if listed := _their_entries(path, leaver, ids_are_ours):
                    traces.registers[path] = listed
    return traces


def _their_entries(path: Path, leaver: Leaver, ids_are_ours: bool) -> set[str]:
    """Return their IDs in a register. The ID alone counts only where there is nothing better."""
    if (register := _register_if_whole(path)) is None:
        is_named = f'"{leaver.participant}"'.encode() in path.read_bytes()
        return {leaver.participant} if ids_are_ours and is_named else set()
    return {
        code
        for code, person in register.people.items()
        if leaver.owns(code, person.identities)
        or (ids_are_ours and code == leaver.participant and not person.session_ids)
    }


def _remove(traces: Traces) -> None:
    """Edit the registers before the folders go, since only the sessions may lead to them."""
    for path, codes in traces.registers.items():
        if register := _register_if_whole(path):
            register.people = {code: p for code, p in register.people.items() if code not in codes}
            register.save(path)
        else:
            path.unlink()
    for folder in traces.folders:
        remove_folder(folder)


def _register_if_whole(path: Path) -> Register | None:
    try:
        return None if path.suffix == ".tmp" else load(Register, path)
    except GazebiasError:
        return None


def _host_files(folder: Path) -> list[str]:
    try:
        connections = read_session(folder).all(TrackerConnected)
    except GazebiasError:
        return [f"{path.stem}.EDF" for path in folder.glob("edf/*.edf")]
    return [f"{connection.host_name}.EDF" for connection in connections if connection.host_name]
