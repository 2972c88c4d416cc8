"""Plays a session's pages and episodes, saves each, and calls the operator when one fails."""

import math
from collections.abc import Callable, Collection
from typing import Any

from gazebias.experiments.engine.context import Context, Script
from gazebias.experiments.engine.focus import NO_FOCUS, await_focus
from gazebias.experiments.engine.keystrokes import TypingWatch
from gazebias.experiments.engine.menu import menu
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.runner import PAUSE_KEY, Run, Runner, disk_trouble
from gazebias.experiments.engine.steps import (
    Inputs,
    Interrupted,
    NoFixation,
    Prepare,
    Show,
    Steps,
    await_any_of,
    refuse_if_typed,
    stimuli_of,
    wait_until,
)
from gazebias.experiments.engine.validation import is_measured, validation_problem
from gazebias.experiments.engine.wording import filled, page_scene
from gazebias.hardware.display import Display
from gazebias.hardware.tracker import Tracker, TrackerError, fresh_host_name
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.records import (
    Episode,
    Note,
    Pause,
    Record,
    RecordingStart,
    TrackerConnected,
)
from gazebias.sessions.storage.writer import SessionWriter
from gazebias.stimuli.scene import Scene

# With no operator, a fault that never clears must end the run.
MAX_TROUBLES_IN_A_ROW = 12


class Stopped(Exception):
    """The operator ended the session early."""


class SessionController:
    """`check_gaze` is played before the next trial if the tracker gives no calibration error."""

    def __init__(
        self,
        writer: SessionWriter,
        display: Display,
        tracker: Tracker,
        console: OperatorConsole,
        check_gaze: Callable[["SessionController"], None],
    ) -> None:
        # It lacks the episodes of this run: whoever records one keeps what they need of it.
        self.session = writer.outline
        self.context = Context(self.session.info, display.frame_ms, display.has_sound)
        self.display, self.tracker, self.console = display, tracker, console
        tracker.must_leave_setup = lambda: console.request == Request.QUIT
        self.is_calibration_measured = True
        self._writer, self._check_gaze = writer, check_gaze
        self._task_keys = tuple(self.context.study.keys.model_dump().values())
        self._runner = Runner(display, console, writer.append, TypingWatch(self._task_keys))
        self._host_name: str | None = None
        self._is_connected = self._wants_calibration = False
        self._troubles = 0
        self._is_unattended = (
            self.session.info.tracker == "synthetic" or display.describe()["kind"] == "virtual"
        )
        self._next_episode = len(self.session.all(Episode)) + 1
        # The operator's answer to the last pause, for a task that offers more than going on.
        self.last_request: Request | None = None

    def save(self, record: Record) -> None:
        self._persist(lambda: self._writer.append(record))

    def save_notes(self) -> None:
        while self.console.notes:
            self.save(Note(text=self.console.notes[0]))
            self.console.notes.popleft()

    def ask(self, scene: Scene, keys: Collection[str]) -> str:
        """Show a scene, without recording, until one of the keys is pressed."""
        while True:
            run = self._runner.new_run()
            try:
                return self._runner.play(_page(scene, keys, run.inputs, self.console), run)
            except Interrupted as interruption:
                self.pause(str(interruption))
                if self.last_request == Request.CALIBRATE:
                    self.get_ready()

    def record(
        self, script: Script, if_interrupted: Callable[[Episode], None] = lambda _: None
    ) -> Episode:
        """Play and save an episode. If it is interrupted it has no result, and a pause follows."""
        context = self.context.under(script.condition)
        run, recording = self._start_recording(script, context)
        result: dict[str, Any] | None = None
        trouble: Exception | None = None
        try:
            result = self._runner.play(script.steps(context, run.inputs), run)
            self._troubles = 0
        except Interrupted as interruption:
            trouble = interruption
        run.read_gaze()
        episode = self._episode(script, context, run, recording, result)
        # Behaviour is saved first: everything after it can be worked out again or fetched.
        self.save(episode)
        if result is None:
            if_interrupted(episode)
        self._persist(lambda: self._writer.save_samples(episode.number, run.inputs.samples))
        variables = {"kind": script.kind, **episode.plan, **(result or {}), **episode.measures}
        self._await_silence(run)
        run.use_tracker(lambda tracker: tracker.stop_recording(variables))
        self.save_notes()
        if run.tracker_fault:
            self.lose_tracker(run.tracker_fault)
        elif trouble or run.sound_fault:
            may_ungate = isinstance(trouble, NoFixation) and script.may_waive_fixation
            self.pause(str(trouble or run.sound_fault), Request.UNGATED if may_ungate else None)
        return episode

    def connect(self) -> None:
        while not self._is_connected:
            self._host_name = fresh_host_name() if self.tracker.has_host_file else None
            try:
                facts = self.tracker.connect(self._host_name, self.session.info.id)
            except TrackerError as fault:
                self.lose_tracker(fault)
                continue
            self.save(TrackerConnected(host_name=self._host_name, facts=facts))
            self._is_connected = True
            self._wants_calibration = self.tracker.needs_calibration

    @property
    def _is_ready(self) -> bool:
        return self._is_connected and not self._wants_calibration

    def get_ready(self) -> None:
        """Connect and calibrate, as often as it takes."""
        while not self._is_ready:
            self.connect()
            if self._wants_calibration:
                self._calibrate()

    def connect_for_transfer(self) -> None:
        """Raises TrackerError instead of pausing, and opens no new file on the host."""
        if not self._is_connected:
            self.tracker.connect(None, self.session.info.id)
            self._is_connected = True

    def disconnect(self) -> None:
        self.tracker.close()
        self._is_connected = False

    def lose_tracker(self, fault: TrackerError) -> None:
        self.disconnect()
        self.pause(f"{fault} Every finished trial is saved. Going on connects again.")

    def pause(self, cause: str, extra_offer: Request | None = None) -> None:
        began_ms = self.display.now_ms()
        request = self._consult(cause, extra_offer)
        self._save_pause(cause, request, began_ms)
        if request == Request.QUIT:
            raise Stopped

    def _save_pause(self, cause: str, action: Request, began_ms: float) -> None:
        duration_s = round((self.display.now_ms() - began_ms) / 1000, 3)
        self.save(Pause(cause=cause, action=action, duration_s=duration_s))
        self.save_notes()

    def _consult(self, cause: str, extra_offer: Request | None = None) -> Request:
        request = self.console.take_request()
        self._troubles += request is None and self._is_unattended
        if self._troubles > MAX_TROUBLES_IN_A_ROW:
            raise GazebiasError(f"The session stopped, because a fault did not clear: {cause}")
        offers = [Request.GO_ON, Request.QUIT]
        may_calibrate = self.tracker.needs_calibration and not self.session.is_finished
        offers[1:1] = [Request.CALIBRATE] * may_calibrate
        if extra_offer:
            offers.insert(1, extra_offer)
        if request not in (Request.QUIT, Request.CALIBRATE) or request not in offers:
            request = self._show_menu(cause, offers)
        self._wants_calibration |= request == Request.CALIBRATE
        self.last_request = request
        return request

    def _show_menu(self, cause: str, offers: list[Request]) -> Request:
        self.console.offers = offers
        try:
            self.console.tell(f"Paused. {cause}")
            run = self._runner.new_run()
            return self._runner.play(menu(self.context, run.inputs, self.console, cause), run)
        finally:
            self.console.offers = ()

    def _persist(self, write: Callable[[], None]) -> None:
        """What no disk takes stays in memory while the operator makes room for it."""
        answer = None
        while True:
            try:
                write()
                break
            except OSError as error:
                if answer == Request.QUIT:
                    raise GazebiasError(disk_trouble(error)) from None
                answer = self._consult(f"{disk_trouble(error)} Stopping first would lose data.")
                self._writer.settle()
        if answer == Request.QUIT:
            self.console.request = answer

    def _await_disk(self) -> None:
        """No episode starts without room set aside for it."""
        while self._writer.fault:
            self._writer.secure()
            if fault := self._writer.fault:
                self.pause(f"{disk_trouble(fault)} Every finished trial is safe.")

    def _calibrate(self) -> None:
        if self.tracker.setup_help:
            self.console.tell(f"Set-up, in the task's window. {self.tracker.setup_help}")
        try:
            attempts = self.tracker.calibrate()
        except TrackerError as fault:
            self.lose_tracker(fault)
            return
        # The Escape that left the set-up screen is not a request for a pause.
        self.display.presses()
        if self.console.request == Request.CALIBRATE:
            self.console.take_request()
        self._wants_calibration = False
        for attempt in attempts:
            self.save(attempt)
        self.is_calibration_measured = is_measured(attempts, self.session.info.rig.tracker)
        if self.console.request == Request.QUIT:
            self.pause("The operator stopped during the calibration.")
        elif problem := validation_problem(attempts, self.session.info):
            self.pause(problem)

    def _await_silence(self, run: Run) -> None:
        """A tracker's library may hold the GIL as it stops recording, and break up the tone."""
        rest = self._runner.new_run()
        self._runner.play(wait_until(rest.inputs, run.tone_end_ms, may_interrupt=False), rest)

    def _start_recording(self, script: Script, context: Context) -> tuple[Run, RecordingStart]:
        def needs_check() -> bool:
            return not self.is_calibration_measured and script.kind != "gaze_check"

        while True:
            self._await_disk()
            while not self._is_ready or needs_check():
                self.get_ready()
                if needs_check():
                    self._check_gaze(self)
                # A trial must not spring from the calibration screen.
                words = filled(self.context, self.context.study.instructions.resuming)
                self.ask(page_scene(self.context, words), [self.context.study.keys.go_on])
            if script.needs_focus and not self._has_focus():
                self._await_focus()
                continue
            try:
                self.tracker.preview(script.title(), script.gaze_areas(context))
                recording = self.tracker.start_recording(self._next_episode)
            except TrackerError as fault:
                self.lose_tracker(fault)
            else:
                self.last_request = None
                return self._runner.new_run(self.tracker), recording

    def _has_focus(self) -> bool:
        self.display.idle(self.display.now_ms(), False)
        return self.display.has_focus

    def _await_focus(self) -> None:
        self.console.tell(NO_FOCUS)
        run = self._runner.new_run()
        began_ms = run.inputs.now_ms
        try:
            self._runner.play(await_focus(self.context, run.inputs, self.display), run)
        except Interrupted as interruption:
            self.pause(str(interruption))
        else:
            self._save_pause(NO_FOCUS, Request.GO_ON, began_ms)

    def _episode(
        self,
        script: Script,
        context: Context,
        run: Run,
        recording: RecordingStart,
        result: dict[str, Any] | None,
    ) -> Episode:
        flips, samples = run.flips(), run.inputs.samples
        # Keys come from every window, and a note or a password must not be spelled out.
        named = (*self._task_keys, PAUSE_KEY)
        keys = (key if key.name in named else key._replace(name="other") for key in run.inputs.keys)
        self._next_episode += 1
        episode = Episode(
            number=self._next_episode - 1,
            kind=script.kind,
            host_name=self._host_name,
            recording=recording,
            plan=script.model_dump(mode="json"),
            result=result,
            flips=flips,
            keys=tuple(keys),
            had_focus=run.had_focus,
        )
        return episode.model_copy(update={"measures": context.measures_of(episode, samples)})


def _page(
    scene: Scene, keys: Collection[str], inputs: Inputs, console: OperatorConsole
) -> Steps[str]:
    yield Prepare(stimuli_of(scene))
    from_ms = yield Show(scene)
    while True:
        press = yield from await_any_of(inputs, keys, from_ms)
        if not (console.takes_notes and inputs.typing.is_amid_text(press)):
            refuse_if_typed(press, inputs)
            return press.name
        from_ms = math.nextafter(press.time_ms, math.inf)
