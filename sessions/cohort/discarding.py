"""Set a false start aside, so that the person can be run again."""

from dataclasses import dataclass
from pathlib import Path

from gazebias.sessions.cohort.inventory import Inventory, SessionEntry
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import editing_register, read_register
from gazebias.sessions.cohort.set_aside import hide_trial_table, set_aside
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.layout import participant_folder, session_name
from gazebias.sessions.storage.records import Source
from gazebias.sessions.storage.running import require_idle


@dataclass(frozen=True)
class Discard:
    """What would be set aside. Planning it changes nothing."""

    study_folder: Path
    source: Source
    participant: str
    person: Person
    name: str
    entry: SessionEntry | None  # None if only the register still has it


def plan_discard(
    study: Inventory, source: Source, participant: str, task: str, visit: int | None
) -> Discard:
    person = read_register(study.root, source).person(participant, source)
    home = participant_folder(study.root, source, participant)
    theirs = study.of(source, participant)
    names = sorted({*person.sessions, *(entry.name for entry in theirs)})
    wanted = [
        name
        for name in names
        if (name == session_name(task, visit) if visit else name.rpartition("-")[0] == task)
    ]
    if len(wanted) != 1:
        cause = "more than one such session, so add --visit" if wanted else "no such session"
        raise GazebiasError(
            f"Participant {participant} has {cause}. Theirs are: {', '.join(names) or 'none'}."
        )
    folder = home / wanted[0]
    # Of two that claim the name, it is the one in the place that is meant.
    entry = next((entry for entry in theirs if entry.folder == folder), None)
    elsewhere = (e.problem for e in theirs if e.name == wanted[0] and e is not entry)
    inside = (e.problem for e in study.sessions if e is not entry and folder in e.folder.parents)
    for problem in filter(None, (*inside, *elsewhere)):
        raise GazebiasError(problem.detail)
    require_idle(folder)
    return Discard(study.root, source, participant, person, wanted[0], entry)


def discard(plan: Discard) -> Path | None:
    """Returns where the session now lies. What was paid for it counts towards its successor."""
    with editing_register(plan.study_folder, plan.source) as register:
        folder = None
        if plan.entry:
            require_idle(plan.entry.folder)
            hide_trial_table(plan.entry.folder)
            folder = set_aside(plan.entry.folder, plan.study_folder)
        register.people[plan.participant].sessions.pop(plan.name, None)
    return folder
