"""`gazebias run`: one visit, from a participant's ID to a session folder in good order.

The session is planned and checked first, and only then does the window open and anything get
stored. The task itself is played by a `SessionController`. However the run ends, the devices are
closed and the housekeeping is done. A "dry run" is one with the mouse or a synthetic eye.
"""

import contextlib
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from gazebias.experiments.engine.controller import SessionController, Stopped
from gazebias.experiments.engine.gaze_check import check_gaze
from gazebias.experiments.engine.operator_console import OperatorConsole, Request, Tell
from gazebias.experiments.engine.runner import disk_trouble
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.enrolment import Enrolment, fit_to_screen, versions
from gazebias.experiments.visit.equipment import Equipment
from gazebias.experiments.visit.fetch import fetch_host_file
from gazebias.experiments.visit.housekeeping import tidy_up
from gazebias.experiments.visit.person_fields import GivenFields
from gazebias.experiments.visit.physiology import marker_port_for, physiology_listeners
from gazebias.experiments.visit.planning import VisitPlan, VisitRequest, plan_visit
from gazebias.experiments.visit.proofreading import proofread_resumed_session
from gazebias.experiments.visit.suitability import require_suitable_rig
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.commands import resume_command
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import in_words
from gazebias.sessions.session import Session
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.storage.records import Note, SegmentStart, Stop
from gazebias.sessions.storage.running import require_idle, require_idle_eyelink
from gazebias.sessions.storage.writer import SessionWriter, open_session
from gazebias.stimuli.scene import Phase, Scene

DRY_RUN_NOTICE = (
    "Dry run: the mouse pointer stands in for gaze.\n\nMove it to look, and click the right button "
    "to blink. Escape pauses. The protocol is short and its deadlines are long.{scaled}\n\n"
    "{rehearsal}\n\nPress {key} to go on."
)
REHEARSAL_NOTICE = {
    True: "This rehearsal includes a stand-in for calibration, the gaze checks and a break.",
    False: "To practise calibration, gaze checks and a break too, choose Rehearsal in the console, "
    "or add --set mouse.rehearsal=true.",
}


def run_visit(
    request: VisitRequest,
    console: OperatorConsole | None = None,
    make_equipment: Callable[[VisitPlan, bool, Tell], Equipment] = Equipment,
) -> Session:
    """Run a new session or resume one. It may come back unfinished, if the operator stopped it."""
    console = console or OperatorConsole()
    plan = plan_visit(request)
    fields = GivenFields(request, plan)
    if plan.stored and plan.stored.is_finished:
        console.tell("This session is finished already, so only its housekeeping is completed.")
        with open_session(plan.folder) as writer:
            fields.store(console.tell)
            while console.notes:
                writer.append(Note(text=console.notes.popleft()))
            _put_in_order(writer, request.study_folder, plan.rig, console.tell)
            return writer.session

    # Before a window covers the screen of a participant who is in the middle of a trial.
    require_idle(plan.folder)
    if not plan.is_dry_run:
        require_idle_eyelink(request.study_folder)
    enrolment = None
    if plan.stored is None:
        require_suitable_rig(plan, console.tell)
        plan = fit_to_screen(plan, console.tell)
        enrolment = Enrolment(request, plan, console.tell)
    else:
        proofread_resumed_session(request, plan.stored.info, console.tell)
    equipment = make_equipment(plan, request.headless, console.tell)
    marker_port = marker_port_for(plan, console.tell) if equipment.sends_markers else None
    with contextlib.ExitStack() as on_exit:
        devices = on_exit.enter_context(contextlib.ExitStack())
        display = devices.enter_context(contextlib.closing(equipment.open_display()))
        if enrolment:
            # Ctrl-C on seeing a mistyped ID must not use up a place in the allocation.
            if console.request == Request.QUIT:
                raise GazebiasError("Stopped before the session began. Nothing was stored.")
            enrolment.commit()
        fields.store(console.tell)
        writer = on_exit.enter_context(open_session(plan.folder))
        # Callbacks run last first: the devices close, then the folder is put in order.
        on_exit.callback(_put_in_order, writer, request.study_folder, plan.rig, console.tell)
        on_exit.callback(devices.close)
        display, tracker = equipment.attach_tracker(display, writer.outline)
        devices.callback(tracker.close)
        verb = "Starting" if enrolment else "Resuming, with the settings that it began with,"
        console.tell(f"{verb} {writer.outline.label} ({plan.source}).")
        first_check = partial(check_gaze, purpose="before")
        # Markers come first, so that no other listener can delay one.
        listeners = physiology_listeners(plan, marker_port, display, tracker) + equipment.listeners
        controller = SessionController(writer, display, tracker, console, first_check, listeners)
        devices.callback(controller.listeners.close)
        _conduct(controller, writer)
    return writer.session


def _put_in_order(writer: SessionWriter, study_folder: Path, rig: Rig, tell: Tell) -> None:
    """Do the housekeeping, unless records still wait elsewhere because the disk has failed."""
    writer.settle()
    if writer.rescue:
        pay, resume = pay_for(writer.outline), resume_command(writer.outline.info, study_folder)
        raise GazebiasError(
            f"{disk_trouble(writer.fault)} Then run `{resume}` on this "
            f"computer, which takes in what waits in {writer.rescue.folder}. The pay so far is "
            f"{pay.in_words(pay.total)}."
        )
    tell("Putting the session's folder in order.")
    tidy_up(writer.session, study_folder, rig, lambda *count: tell(in_words(*count)))


def _conduct(controller: SessionController, writer: SessionWriter) -> None:
    """Play what is left of the session, and fetch the tracker's files even if it is stopped."""
    session, display = controller.session, controller.display
    task = TASKS[session.info.task]
    timing = {"refresh_hz": 1000 / display.frame_ms, "lead_ms": display.lead_ms}
    facts = display.describe() | timing | {"has_sound": display.has_sound}
    now = datetime.now().astimezone()
    gap_s = (now - session.records[-1].at).total_seconds() if session.records else None
    writer.secure()
    try:
        controller.save(SegmentStart(gap_s=gap_s, display=facts, versions=versions()))
        controller.save_notes()
        if task.has_trials_left(session):
            controller.connect()
            if session.info.tracker == "mouse":
                controller.ask(_dry_run_notice(controller), [controller.context.study.keys.go_on])
            task.run_trials(controller)
            check_gaze(controller, "after")
        controller.save(Stop(finished=True))
        task.farewell(controller)
        while problem := _fetch_host_files(controller, writer):
            controller.pause(f"{problem} The behaviour is saved. Going on fetches what is missing.")
        controller.save_notes()
    except Stopped:
        if not session.is_finished:
            writer.settle()
            is_complete = not (writer.rescue or task.has_trials_left(writer.session))
            writer.append(Stop(finished=is_complete))
        if problem := _fetch_host_files(controller, writer):
            controller.console.tell(problem)


def _fetch_host_files(controller: SessionController, writer: SessionWriter) -> str:
    """Fetch the tracker's own recordings of this session. Return what failed, or an empty text."""
    problems = []
    for host_name in reversed(controller.session.unfetched_host_names()):
        controller.console.tell(f"Fetching {host_name}.EDF from the tracker.")
        # Only the journal knows this run's trials, and a failed disk may not give it back.
        session = writer.outline if writer.rescue else writer.session
        try:
            controller.connect_for_transfer()
            fetch_host_file(controller.tracker, session, host_name)
        except TrackerError as fault:
            controller.disconnect()
            problems.append(str(fault))
    return " ".join(dict.fromkeys(problems))


def _dry_run_notice(controller: SessionController) -> Scene:
    context = controller.context
    scale = controller.display.describe().get("scale", 1)
    scaled = "" if scale == 1 else f" Everything is scaled to {scale:.0%} to fit this screen."
    rehearsal, key = (
        REHEARSAL_NOTICE[context.study.mouse.rehearsal],
        context.study.keys.go_on.upper(),
    )
    words = DRY_RUN_NOTICE.format(scaled=scaled, rehearsal=rehearsal, key=key)
    return Scene(Phase.PAGE, (context.text(words, for_operator=True),))
