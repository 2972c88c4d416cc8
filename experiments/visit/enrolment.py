"""Check that a new session can run as the study intends, and then put it on disk.

This comes after `plan_visit` has found which session is meant. Enrolling enters the participant in
the study's register, draws their schedule and writes session.json. The "protocol" is the set of
settings that decide what a task measures, and it must not change unnoticed between participants.
"""

import contextlib
import dataclasses
import hashlib
import platform
import shutil
import uuid
from datetime import datetime
from importlib.metadata import distributions
from operator import attrgetter

from gazebias.experiments.engine.operator_console import Tell
from gazebias.experiments.tasks import TASKS, screen_problems
from gazebias.experiments.visit.planning import VisitPlan, VisitRequest
from gazebias.experiments.visit.proofreading import proofread_new_session
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import Register, editing_register, read_register
from gazebias.sessions.commands import suggest
from gazebias.sessions.design.allocation import block_conditions, order_for
from gazebias.sessions.design.protocol import protocol_differences
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import derive_seed
from gazebias.sessions.session import read_info
from gazebias.sessions.settings.rig import ScreenSettings
from gazebias.sessions.settings.study import Keys
from gazebias.sessions.storage.records import SessionInfo
from gazebias.sessions.storage.writer import NEEDED_DISK_BYTES, create_session
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.symbols import own_symbol_png

# Their versions are stored with each session.
LIBRARIES = (
    "gazebias",
    "psychopy",
    "psychtoolbox",
    "pyglet",
    "numpy",
    "scipy",
    "sr-research-pylink",
    "pylsl",
)
# Settings outside the protocol whose change the operator is told of, and where each is stored.
WATCHED_SETTINGS = {
    "screen.distance_cm": "rig.screen.distance_cm",
    "screen.gamma": "rig.screen.gamma",
    **{f"keys.{name}": f"study.keys.{name}" for name in Keys.model_fields},
    "seed": "study.seed",
}


def versions() -> dict[str, str]:
    """Return the version of each library that is installed, of Python and of the system."""
    installed = {name: d.version for name in LIBRARIES for d in distributions(name=name)}
    return installed | {"python": platform.python_version(), "system": platform.platform()}


def fit_to_screen(plan: VisitPlan, tell: Tell) -> VisitPlan:
    """Refuse a screen that cannot show the task. A dry run uses the papers' screen instead."""
    screen = plan.rig.screen
    problems = screen_problems(plan.study, plan.task, Screen.of(screen))
    if not problems:
        return plan
    papers = ScreenSettings(number=screen.number, gamma=screen.gamma)
    if not plan.is_dry_run or screen_problems(plan.study, plan.task, Screen.of(papers)):
        raise GazebiasError("\n".join(problems))
    tell(f"A real run would refuse this rig. {' '.join(problems)}")
    tell("This dry run is scaled from the papers' screen instead.")
    return dataclasses.replace(plan, rig=plan.rig.model_copy(update={"screen": papers}))


class Enrolment:
    """A new session that has passed its checks.

    Making one raises for anything amiss, and writes nothing. `commit` creates the session, once the
    window has opened, so that a rig that does not work uses up no ID.
    """

    def __init__(self, request: VisitRequest, plan: VisitPlan, tell: Tell) -> None:
        self._request, self._plan = request, plan
        task = TASKS[plan.task]
        files = task.image_files(plan.study)
        self._symbol_pngs = {
            name: own_symbol_png(request.study_folder / file, task.image_size_px(plan.study))
            for name, file in files.items()
        }
        if len(set(self._symbol_pngs.values())) < len(files):
            raise GazebiasError(
                f"Two of {plan.task}.symbol_images look the same. List different ones."
            )
        free_bytes = shutil.disk_usage(request.study_folder).free
        if not plan.is_dry_run and free_bytes < NEEDED_DISK_BYTES:
            raise GazebiasError(
                f"The study's disk has {free_bytes // 10**6} MB free. Make at least "
                f"{NEEDED_DISK_BYTES // 10**6} MB free before a session."
            )
        person = self._person(read_register(request.study_folder, plan.source))
        for warning in plan.inventory.warnings():
            tell(warning)
        info = self._info(person)
        proofread_new_session(request, info, tell)
        self._check_protocol(info, tell)
        self._name_other_changes(info, tell)

    def commit(self) -> None:
        """Enter the person and the session in the register, and create the session's folder."""
        request, plan = self._request, self._plan
        with editing_register(request.study_folder, plan.source) as register:
            person = self._person(register)
            register.people[request.participant] = person
            info = self._info(person)
            person.add_session(plan.folder.name, info.id)
        create_session(plan.folder, info, self._symbol_pngs)

    def _person(self, register: Register) -> Person:
        request, plan = self._request, self._plan
        return register.person_or_newcomer(
            request.participant, plan.source, plan.study, request.group
        )

    def _info(self, person: Person) -> SessionInfo:
        """Make session.json. Its seed follows from the ID, never from a random identity."""
        plan, participant = self._plan, self._request.participant
        seed = derive_seed(plan.study.seed, participant, plan.task, plan.visit)
        order = order_for(plan.study, plan.task, person.cell, person.place)
        conditions = block_conditions(plan.study.of_task(plan.task), order, plan.visit)
        info = SessionInfo(
            id=uuid.uuid4().hex,
            participant=participant,
            task=plan.task,
            visit=plan.visit,
            source=plan.source,
            tracker=plan.tracker,
            created=datetime.now().astimezone(),
            seed=seed,
            cell=person.cell,
            study=plan.study,
            rig=plan.rig,
            symbol_checksums=tuple(
                hashlib.sha256(png).hexdigest() for png in self._symbol_pngs.values()
            ),
            conditions=conditions,
            versions=versions(),
        )
        return info.model_copy(update={"schedule": TASKS[plan.task].schedule(info)})

    def _check_protocol(self, info: SessionInfo, tell: Tell) -> None:
        """Compare with the latest session of this task, so that a change is accepted only once."""
        latest = self._latest(info.task) or info
        differences = protocol_differences(latest, info)
        if not differences:
            return
        change = (
            f"The {info.task} protocol has changed since participant {latest.participant} was run "
            f"({'; '.join(differences)}). The two will not be analysed together unless you ask."
        )
        if info.source == "real" and not self._request.accept_protocol_change:
            is_other_tracker = latest.has_gaze != info.has_gaze
            undo = f"Use --tracker {latest.tracker}" if is_other_tracker else "Restore study.yaml"
            raise GazebiasError(f"{change} {undo}, or add --accept-protocol-change.")
        tell(change)

    def _name_other_changes(self, info: SessionInfo, tell: Tell) -> None:
        """Tell of changed `WATCHED_SETTINGS`, which are easily left over from another study."""
        latest = self._latest(None) or info
        changes = []
        for name, path in WATCHED_SETTINGS.items():
            before, now = attrgetter(path)(latest), attrgetter(path)(info)
            if before != now:
                changes.append(f"{name} from {before} to {now}")
        if changes:
            words = "discard", info.task, "--participant", info.participant, "--visit", info.visit
            discard = suggest(*words, "--source", info.source, study=self._request.study_folder)
            tell(
                f"Changed since the last session ({latest.participant}'s): {'; '.join(changes)}. "
                f"If that is a mistake, stop now, and set this session aside with {discard}."
            )

    def _latest(self, task: str | None) -> SessionInfo | None:
        """Return the most recent session of this source, at one task or, with None, at any."""
        earlier = [
            (entry.identity.created, entry.folder)
            for entry in self._plan.inventory.of(self._plan.source)
            if entry.identity and not entry.problem and task in (None, entry.identity.task)
        ]
        for _, folder in sorted(earlier, reverse=True):
            # Another person's damaged file must not send this participant home.
            with contextlib.suppress(GazebiasError, OSError):
                return read_info(folder)
        return None
