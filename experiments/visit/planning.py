"""Work out which session a command means, before anything is opened or written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from gazebias.hardware.trackers import STAND_INS, chosen_tracker
from gazebias.sessions.cohort.inventory import Inventory, SessionEntry, take_inventory
from gazebias.sessions.cohort.register import SOURCES, read_register, require_same_group
from gazebias.sessions.design.allocation import planned_sessions
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session, read_session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.layout import participant_folder, require_valid_id, session_name
from gazebias.sessions.storage.records import Source

SOURCE_OPTIONS = {
    "real": "",
    "pilot": " --pilot",
    "mouse": " --tracker mouse",
    "synthetic": " --headless",
}


@dataclass(frozen=True)
class VisitRequest:
    """The options of `gazebias run`."""

    study_folder: Path
    participant: str
    task: Task | None = None
    visit: int | None = None
    tracker: str | None = None
    headless: bool = False
    pilot: bool = False
    resume: bool = False
    accept_protocol_change: bool = False
    overrides: Sequence[str] = ()
    seed: int | None = None
    group: str | None = None


@dataclass(frozen=True)
class VisitPlan:
    folder: Path
    task: Task
    visit: int
    source: Source
    tracker: str
    study: Study
    rig: Rig
    inventory: Inventory
    # What is stored already, when the session is resumed.
    stored: Session | None = None

    @property
    def is_dry_run(self) -> bool:
        return self.tracker in STAND_INS


def plan_visit(request: VisitRequest) -> VisitPlan:
    study, rig = load_settings(request.study_folder, request.overrides, request.seed)
    tracker = chosen_tracker(request.tracker, request.headless, rig)
    of_real_eye = "pilot" if request.pilot else "real"
    source = cast(Source, tracker if tracker in STAND_INS else of_real_eye)
    require_valid_id(request.participant)
    inventory = take_inventory(request.study_folder)
    if request.resume:
        is_named = request.tracker or request.headless or request.pilot
        return _resumed(request, inventory, [source] if is_named else [source, *SOURCES], rig)
    if tracker == "mouse":
        study, rig = load_settings(
            request.study_folder, request.overrides, request.seed, for_mouse=True
        )
    inventory.require_in_order(source, request.participant)
    task, visit = _next_session(request, source, study, inventory)
    home = participant_folder(request.study_folder, source, request.participant)
    folder = home / session_name(task, visit)
    return VisitPlan(folder, task, visit, source, tracker, study, rig, inventory)


def _next_session(
    request: VisitRequest, source: Source, study: Study, inventory: Inventory
) -> tuple[Task, int]:
    who = request.participant
    register = read_register(request.study_folder, source)
    person = register.person_or_newcomer(who, source, study, request.group)
    if person.excluded is not None:
        raise GazebiasError(
            f"Participant {who} is excluded ({person.excluded}). Use another ID, or take the "
            f"exclusion back with `gazebias exclude --participant {who} --undo`."
        )
    planned = planned_sessions(study, person.cell)
    stored = [entry for entry in inventory.of(source, who) if not entry.is_spare]
    begun = {(e.identity.task, e.identity.visit): e for e in stored if e.identity}
    to_come = [session for session in planned if session not in begun]
    suggestion = (
        f"Their next session is `{_command(who, source, *to_come[0])}`; a new person needs a "
        "new ID."
        if to_come
        else "They have no session left; a new person needs a new ID."
    )
    if request.task is None:
        if request.visit is not None:
            raise GazebiasError("--visit needs a task, as in `gazebias run saccade --visit 2`.")
        for unfinished in filter(None, map(_unfinished, stored)):
            raise GazebiasError(f"{unfinished} Or leave it. {suggestion}")
        if not to_come:
            raise GazebiasError(f"Participant {who} has been run already. {suggestion}")
        is_passed = any(later in begun for later in planned[planned.index(to_come[0]) :])
        if is_passed and (name := session_name(*to_come[0])) in person.sessions:
            raise GazebiasError(
                f"Participant {who} has had {name} and a later session, but its folder is gone. "
                "Copy it back from the backup, or repeat it with "
                f"`{_command(who, source, *to_come[0])}`."
            )
        return to_come[0]

    wanted = request.task, request.visit or 1
    if wanted in begun:
        remedies = [
            _unfinished(begun[wanted]),
            f"If it was a false start, set it aside with `gazebias discard {request.task} "
            f"--participant {who} --visit {wanted[1]}`.",
            suggestion,
        ]
        raise GazebiasError(
            f"Participant {who} already has {request.task} visit {wanted[1]}, and a session is "
            f"never overwritten. {' '.join(filter(None, remedies))}"
        )
    if wanted not in planned:
        raise GazebiasError(
            f"This study has no {request.task} visit {wanted[1]} (see tasks and "
            f"{request.task}.visits in study.yaml). {suggestion}"
        )
    if wanted[1] > 1 and (request.task, wanted[1] - 1) not in begun:
        raise GazebiasError(
            f"Participant {who} has not had {request.task} visit {wanted[1] - 1}. Check the ID. "
            f"{suggestion}"
        )
    return wanted


def resume_command(session: Session) -> str:
    info = session.info
    return f"{_command(info.participant, info.source, info.task, info.visit)} --resume"


def _command(participant: str, source: Source, task: Task, visit: int) -> str:
    """It names the source, or a pilot's next visit would be stored as a real one."""
    options = f"--participant {participant} --visit {visit}{SOURCE_OPTIONS[source]}"
    return f"gazebias run {task} {options}"


def _unfinished(entry: SessionEntry) -> str | None:
    """How to go on with it. A damaged one cannot go on, and must not hold up their next."""
    if (session := _if_readable(entry)) is None or session.is_finished:
        return None
    return (
        f"Their {session.info.task} visit {session.info.visit} is unfinished: continue it with "
        f"`{resume_command(session)}`."
    )


def _if_readable(entry: SessionEntry) -> Session | None:
    try:
        return read_session(entry.folder)
    except GazebiasError:
        return None


def _resumed(
    request: VisitRequest, inventory: Inventory, sources: Sequence[Source], rig: Rig
) -> VisitPlan:
    """The latest unfinished session that matches, or else the latest finished one."""

    def urgency(entry: SessionEntry) -> tuple[bool, float]:
        session = _if_readable(entry)
        created = entry.identity.created.timestamp() if entry.identity else 0
        return not (session and session.is_finished), created

    for source in sources:
        inventory.require_in_order(source, request.participant)
        matches = [
            entry
            for entry in inventory.of(source, request.participant)
            if entry.identity and not entry.is_spare
            if request.task in (None, entry.identity.task)
            if request.visit in (None, entry.identity.visit)
        ]
        if matches:
            break
    else:
        raise GazebiasError(
            f"Participant {request.participant} has no such session to resume. Check the ID with "
            "`gazebias status`, or leave out --resume to start one."
        )
    session = inventory.read(max(matches, key=urgency))
    info = session.info
    require_same_group(request.participant, info.cell, request.group)
    if info.tracker not in STAND_INS and not session.is_finished and rig.screen != info.rig.screen:
        raise GazebiasError(
            f"The screen in rig.yaml is not the one that this session began on. Put back the "
            f"values under rig.screen in {session.folder / 'session.json'}, then resume."
        )
    # Only what may have had to be repaired is taken from today's rig.yaml.
    repaired = {
        "tracker": info.rig.tracker.model_copy(update={"address": rig.tracker.address}),
        "room": rig.room,
        "backup_folder": rig.backup_folder,
    }
    rig = info.rig.model_copy(update=repaired)
    return VisitPlan(
        session.folder,
        info.task,
        info.visit,
        source,
        info.tracker,
        info.study,
        rig,
        inventory,
        session,
    )
