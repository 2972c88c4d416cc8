"""`gazebias discard`: set a false start aside, so that the person can be run again.

The session moves to data/discarded/, which no analysis reads. The register remembers its id, so
that it is still known as theirs. If the command is interrupted, repeating it completes it.
"""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gazebias.sessions.cohort.inventory import Inventory, SessionEntry
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import editing_register, read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import replace
from gazebias.sessions.storage.folders import move_folder
from gazebias.sessions.storage.identity import identity_if_readable
from gazebias.sessions.storage.layout import (
    DISCARDED_FOLDER,
    TRIALS_FILE,
    participant_folder,
    session_name,
)
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.running import require_idle

# Under this name, a search for every trials.csv does not find a discarded session's.
DISCARDED_TRIALS_FILE = f"discarded-{TRIALS_FILE}"


@dataclass(frozen=True)
class Discard:
    """What would be set aside. Planning it changes nothing."""

    study_folder: Path
    source: Source
    participant: str
    person: Person
    name: str
    entry: SessionEntry | None  # None if its folder is gone, or was set aside already


def plan_discard(
    study: Inventory, source: Source, participant: str, task: str, visit: int | None
) -> Discard:
    """Find the one session that is meant, and refuse if that is in doubt."""
    study.require_no_rename(source, participant)
    person = read_register(study.root, source).people[participant]
    theirs = study.of(source, participant)

    def is_meant(name: str) -> bool:
        return name == session_name(task, visit) if visit else name.rpartition("-")[0] == task

    names = sorted({*person.sessions, *(entry.name for entry in theirs)})
    meant = [*filter(is_meant, names)] or [*filter(is_meant, person.discarded.values())][-1:]
    if len(meant) != 1:
        cause = "more than one such session, so add --visit" if meant else "no such session"
        raise GazebiasError(
            f"Participant {participant} has {cause}. Theirs are: {', '.join(names) or 'none'}."
        )
    folder = participant_folder(study.root, source, participant) / meant[0]
    entry = next((e for e in theirs if e.folder == folder and e.person), None)
    for other in study.sessions:
        is_rival = other in theirs and other.name == meant[0]
        if other.problem and other is not entry and (is_rival or folder in other.folder.parents):
            raise GazebiasError(other.problem.detail)
    require_idle(folder)
    return Discard(study.root, source, participant, person, meant[0], entry)


def discard(plan: Discard) -> Path | None:
    """Return where the session now lies. What was paid for it counts towards its successor."""
    with editing_register(plan.study_folder, plan.source) as register:
        register.people[plan.participant].discard_session(plan.name)
        return set_aside(plan.entry.folder, plan.study_folder) if plan.entry else None


def set_aside(folder: Path, study_folder: Path) -> Path:
    """Move a session among the discarded ones of a study or a backup, and return its folder."""
    require_idle(folder)
    source, participant, name = folder.parts[-3:]
    if identity := identity_if_readable(folder):
        source, participant, name = identity.folder_in(Path(identity.source)).parts
    if (folder / TRIALS_FILE).is_file():
        replace(folder / TRIALS_FILE, folder / DISCARDED_TRIALS_FILE)
    parent = study_folder.resolve() / "data" / DISCARDED_FOLDER / source / participant
    if folder.parent == parent:
        return folder
    targets = (parent / f"{name}.{number}" for number in count(1))
    target = next(target for target in targets if not target.exists())
    move_folder(folder, target)
    return target


def restore_trial_table(folder: Path) -> None:
    """Give the table its name back, in a session that is no longer set aside."""
    if (folder / DISCARDED_TRIALS_FILE).is_file():
        replace(folder / DISCARDED_TRIALS_FILE, folder / TRIALS_FILE)
