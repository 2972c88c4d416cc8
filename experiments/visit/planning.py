"""Work out which session `gazebias run` means, before anything is opened or written.

A `VisitRequest` is what the user typed. The `VisitPlan` says which task and visit that is, with
which settings and tracker, and in which folder. Its "source" is the kind of data that results:
real, pilot, mouse or synthetic. Every refusal here names the command that would work instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from gazebias.hardware.trackers import STAND_INS, chosen_tracker
from gazebias.sessions.cohort.inventory import Inventory, SessionEntry, take_inventory
from gazebias.sessions.cohort.register import SOURCES, read_register
from gazebias.sessions.commands import resume_command, run_command, suggest
from gazebias.sessions.design.allocation import planned_sessions
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session, read_session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.storage.layout import participant_folder, require_valid_id, session_name
from gazebias.sessions.storage.records import Cell, Source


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
    fields: Sequence[str] = ()  # each as NAME=VALUE


@dataclass(frozen=True)
class VisitPlan:
    """The one session that a request means."""

    folder: Path
    task: Task
    visit: int
    source: Source
    tracker: str
    study: Study
    rig: Rig
    inventory: Inventory  # of the whole study
    # What is stored already, when the session is resumed.
    stored: Session | None = None

    @property
    def is_dry_run(self) -> bool:
        return self.tracker in STAND_INS


def plan_visit(request: VisitRequest) -> VisitPlan:
    study, rig = load_settings(request.study_folder, request.overrides, request.seed)
    tracker = chosen_tracker(request.tracker, request.headless, rig)
    source: Source = "pilot" if request.pilot else "real"
    if tracker in STAND_INS:
        source = cast(Source, tracker)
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
    """Return the task and visit of a new session, or refuse if the person should not have it."""
    who, folder = request.participant, request.study_folder
    person = read_register(folder, source).person_or_newcomer(who, source, study, request.group)
    _require_same_group(request, inventory, source, person.cell)
    if person.excluded is not None:
        raise GazebiasError(
            f"Participant {who} is excluded ({person.excluded}). Use another ID, or take the "
            f"exclusion back with {inventory.suggest('exclude', source, who, '--undo')}."
        )
    planned = planned_sessions(study, person.cell)
    stored = [entry for entry in inventory.of(source, who) if not entry.is_spare]
    begun = {(e.identity.task, e.identity.visit): e for e in stored if e.identity}
    upcoming = next((session for session in planned if session not in begun), None)
    suggestion = "They have no session left; a new person needs a new ID."
    if upcoming:
        next_command = run_command(who, source, *upcoming, folder)
        suggestion = f"Their next session is `{next_command}`; a new person needs a new ID."

    if request.task is None:
        if request.visit is not None:
            raise GazebiasError(f"--visit needs a task. {suggestion}")
        for entry in stored:
            if unfinished := _how_to_continue(entry, folder):
                raise GazebiasError(f"{unfinished} Or leave it. {suggestion}")
        if upcoming is None:
            raise GazebiasError(f"Participant {who} has been run already. {suggestion}")
        is_passed = any(later in begun for later in planned[planned.index(upcoming) :])
        if is_passed and (name := session_name(*upcoming)) in person.sessions:
            raise GazebiasError(
                f"Participant {who} has had {name} and a later session, but its folder is gone. "
                f"Copy it back from the backup, or repeat it with `{next_command}`."
            )
        return upcoming

    task, visit = request.task, request.visit or 1
    if (task, visit) in begun:
        discard = inventory.suggest(f"discard {task}", source, who, "--visit", str(visit))
        remedies = [
            _how_to_continue(begun[task, visit], folder),
            f"If it was a false start, set it aside with {discard}.",
            suggestion,
        ]
        raise GazebiasError(
            f"Participant {who} already has {task} visit {visit}, and a session is never "
            f"overwritten. {' '.join(filter(None, remedies))}"
        )
    if (task, visit) not in planned:
        raise GazebiasError(
            f"This study has no {task} visit {visit} (see tasks and {task}.visits in study.yaml). "
            f"{suggestion}"
        )
    if visit > 1 and (task, visit - 1) not in begun:
        raise GazebiasError(
            f"Participant {who} has not had {task} visit {visit - 1}. Check the ID. {suggestion}"
        )
    return task, visit


def _require_same_group(
    request: VisitRequest, inventory: Inventory, source: Source, cell: Cell
) -> None:
    """Refuse a --group that is not the one in which the person was entered."""
    who, given = request.participant, request.group
    if given is None or given.strip().lower() == cell.group:
        return
    if cell.group is None:
        raise GazebiasError(
            f"Participant {who} was entered without a group, not in {given}. Check the ID, or "
            "leave out --group."
        )
    raise GazebiasError(
        f"Participant {who} was entered in the group {cell.group}, not in {given}. Check the ID, "
        "or leave out --group. If the entry was wrong, use "
        f"{inventory.suggest('rename', source, who, '--group', given)}."
    )


def _how_to_continue(entry: SessionEntry, study_folder: Path) -> str | None:
    """Say how to go on with an unfinished session. A damaged one must not hold up their next."""
    if (session := _read_if_whole(entry)) is None or session.is_finished:
        return None
    return (
        f"Their {session.info.task} visit {session.info.visit} is unfinished: continue it with "
        f"`{resume_command(session.info, study_folder)}`."
    )


def _read_if_whole(entry: SessionEntry) -> Session | None:
    try:
        return read_session(entry.folder)
    except GazebiasError:
        return None


def _resumed(
    request: VisitRequest, inventory: Inventory, sources: Sequence[Source], rig: Rig
) -> VisitPlan:
    """Plan to resume the latest unfinished session that matches, or else the latest finished one.

    The `sources` are searched in order, and the first with a match is taken.
    """

    def urgency(entry: SessionEntry) -> tuple[bool, float]:
        session = _read_if_whole(entry)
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
            f"{suggest('status', study=request.study_folder)}, or leave out --resume to start one."
        )
    session = inventory.read(max(matches, key=urgency))
    info = session.info
    _require_same_group(request, inventory, source, info.cell)
    if info.tracker not in STAND_INS and not session.is_finished and rig.screen != info.rig.screen:
        raise GazebiasError(
            f"The screen in rig.yaml is not the one that this session began on. Put back the "
            f"values under rig.screen in {session.folder / 'session.json'}, then resume."
        )
    # Only what may have had to be repaired is taken from today's rig.yaml.
    stream = info.rig.tracker.stream.model_copy(
        update={"name": rig.tracker.stream.name, "stall_ms": rig.tracker.stream.stall_ms}
    )
    how_to_reach = {"address": rig.tracker.address, "stream": stream}
    repaired = {
        "tracker": info.rig.tracker.model_copy(update=how_to_reach),
        "markers": rig.markers,
        "lsl": rig.lsl,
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
