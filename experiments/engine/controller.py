"""Play a session's pages and episodes, save each, and call the operator when something fails.

An *episode* is one stretch of recording: a trial or a gaze check. A task's session module decides
what comes next, and calls `ask` for a page and `record` for an episode. The controller sees to all
that surrounds them: connecting and calibrating the tracker, writing the journal, and *pauses*.
Every fault becomes a pause, in which the operator chooses how to go on, so that no fault costs a
finished trial. The timing within an episode is the `Runner`'s job.
"""

import math
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from gazebias.experiments.engine.context import Context, Script
from gazebias.experiments.engine.listeners import EpisodeStart, Listener, Listeners
from gazebias.experiments.engine.menu import NO_FOCUS, await_focus, menu
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.runner import Run, Runner, disk_trouble
from gazebias.experiments.engine.steps import (
    Inputs,
    Interrupted,
    NoFixation,
    Result,
    Steps,
    await_any_of,
    prepare_and_show,
    refuse_if_typed,
    wait_until,
)
from gazebias.experiments.engine.validation import is_measured, validation_problem
from gazebias.experiments.engine.wording import filled, page_scene
from gazebias.hardware.display import Display
from gazebias.hardware.tracker import Tracker, TrackerError, fresh_host_name
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import (
    Calibration,
    Episode,
    Note,
    Pause,
    RecordingStart,
    TrackerConnected,
)
from gazebias.sessions.storage.writer import SessionWriter
from gazebias.stimuli.scene import Scene

# With no operator, a fault that never clears must end the run.
MAX_TROUBLES_IN_A_ROW = 12


class Stopped(Exception):
    """The operator ended the session early."""


class _Recording(NamedTuple):
    """A recording that has begun: the runner's state for it, and what the tracker said of it."""

    run: Run
    start: RecordingStart


class SessionController:
    """Conducts one sitting of a session. Any method that can pause can raise Stopped.

    `check_gaze` is played before the next trial whenever the tracker has been calibrated and has
    given no error for that calibration.
    """

    def __init__(
        self,
        writer: SessionWriter,
        display: Display,
        tracker: Tracker,
        console: OperatorConsole,
        check_gaze: Callable[["SessionController"], None],
        listeners: Iterable[Listener] = (),
    ) -> None:
        # It lacks the episodes of this sitting: whoever records one keeps what they need of it.
        self.session = writer.outline
        self.context = Context(self.session.info, display.frame_ms, display.has_sound)
        self.display, self.tracker, self.console = display, tracker, console
        self.listeners = Listeners(listeners, console.tell)
        # Whether a validation or a gaze check has measured the calibration that now stands.
        self.is_calibration_measured = True
        # The operator's answer to the last pause, for a task that offers more than going on.
        self.last_request: Request | None = None

        tracker.must_leave_setup = lambda: console.request == Request.QUIT
        tracker.records_continuously = self.context.study.physiology.continuous_recording
        self._writer = writer
        self._check_gaze = check_gaze
        task_keys = tuple(self.context.study.keys.model_dump().values())
        scanner_key = self.context.study.scanner_key_in(self.session.info.task)
        self._runner = Runner(
            display, console, writer.append, task_keys, self.listeners, scanner_key
        )
        # The name of the file that is open on the tracker's own computer, if it keeps one.
        self._host_name: str | None = None
        self._is_connected = False
        self._wants_calibration = False
        self._next_episode = len(self.session.all(Episode)) + 1
        self._is_unattended = (
            self.session.info.tracker == "synthetic" or display.describe()["kind"] == "virtual"
        )
        self._troubles_in_a_row = 0
        self.listeners.tell(lambda listener: listener.on_session_start(self.session.info, tracker))

    def save(self, record: Record) -> None:
        """Add a record to the journal. If the disk fails, pause until it can be done."""
        self._persist(lambda: self._writer.append(record))

    def save_notes(self) -> None:
        """Save what the listeners have noted, and the operator has typed, since the last call."""
        self._save_listeners_records()
        while self.console.notes:
            self.save(Note(text=self.console.notes[0]))
            self.console.notes.popleft()

    def _save_listeners_records(self) -> None:
        for record in self.listeners.take_records():
            self.save(record)

    def ask(self, scene: Scene, keys: Collection[str]) -> str:
        """Show a scene, without recording, and return the first of these keys to be pressed."""
        return self.play_unrecorded(lambda inputs: _page(scene, keys, inputs, self.console))

    def play_unrecorded(self, make_steps: Callable[[Inputs], Steps[Result]]) -> Result:
        """Play steps that are no episode, such as a page. After a pause they begin again."""
        while True:
            self._connect_listeners()
            run = self._runner.new_run()
            try:
                result = self._runner.play(make_steps(run.inputs), run)
            except Interrupted as interruption:
                self.pause(str(interruption))
                if self.last_request == Request.CALIBRATE:
                    self.get_ready()
            else:
                self._save_listeners_records()
                return result

    def record(
        self, script: Script, if_interrupted: Callable[[Episode], None] = lambda _: None
    ) -> Episode:
        """Play and save an episode.

        An episode that is interrupted has no result. `if_interrupted` is then called as soon as
        it is saved, and a pause follows.
        """
        context = self.context.under(script.condition)
        run, recording_start = self._start_recording(script, context)
        result: dict[str, Any] | None = None
        interruption: Interrupted | None = None
        try:
            result = self._runner.play(script.steps(context, run.inputs), run)
            self._troubles_in_a_row = 0
        except Interrupted as error:
            interruption = error
        episode = self._episode(script, context, run, recording_start, result)

        # Behaviour is saved first: everything after it can be worked out again or fetched.
        self.save(episode)
        if result is None:
            if_interrupted(episode)
        self._persist(lambda: self._writer.save_samples(episode.number, run.inputs.samples))
        self.listeners.tell(lambda listener: listener.on_episode_end(episode))
        self._await_silence(run)
        variables = {"kind": script.kind, **episode.plan, **(result or {}), **episode.measures}
        run.use_tracker(lambda tracker: tracker.stop_recording(variables))
        self.save_notes()

        if run.tracker_fault:
            self.lose_tracker(run.tracker_fault)
        elif isinstance(interruption, NoFixation) and script.may_waive_fixation:
            self.pause(str(interruption), Request.UNGATED)
        elif interruption or run.sound_fault:
            self.pause(str(interruption or run.sound_fault))
        return episode

    def connect(self) -> None:
        """Connect to the tracker if need be, with a pause for each failure."""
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
        """Connect to the tracker and calibrate it, as often as it takes."""
        while not self._is_ready:
            self.connect()
            if self._wants_calibration:
                self._calibrate()

    def connect_for_transfer(self) -> None:
        """Connect only to fetch files. This opens no new file, and raises instead of pausing."""
        if not self._is_connected:
            self.tracker.connect(None, self.session.info.id)
            self._is_connected = True

    def disconnect(self) -> None:
        self.tracker.close()
        self._is_connected = False

    def lose_tracker(self, fault: TrackerError) -> None:
        """Give up a connection that has failed, and pause. The next episode makes a new one."""
        self.disconnect()
        self.pause(f"{fault} Every finished trial is saved. Going on connects again.")

    def pause(self, cause: str, extra_offer: Request | None = None) -> None:
        """Tell the operator the cause, wait for their answer, and save both.

        They can always go on or stop, and usually calibrate. `extra_offer` is a further answer that
        suits this pause. The caller finds what they chose in `last_request`.
        """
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
        """Find out how the operator wants to go on."""
        request = self.console.take_request()
        if request is None and self._is_unattended:
            self._troubles_in_a_row += 1
        if self._troubles_in_a_row > MAX_TROUBLES_IN_A_ROW:
            raise GazebiasError(f"The session stopped, because a fault did not clear: {cause}")

        offers = [Request.GO_ON]
        if extra_offer:
            offers.append(extra_offer)
        if self.tracker.needs_calibration and not self.session.is_finished:
            offers.append(Request.CALIBRATE)
        offers.append(Request.QUIT)

        self.listeners.tell(lambda listener: listener.on_pause(cause, offers))
        # An operator who has asked to stop or to calibrate need not be asked again.
        if request in (Request.QUIT, Request.CALIBRATE) and request in offers:
            answer = Request(request)
        else:
            answer = self._show_menu(cause, offers)
        self.listeners.tell(lambda listener: listener.on_pause_end(answer))
        if answer == Request.CALIBRATE:
            self._wants_calibration = True
        self.last_request = answer
        return answer

    def _show_menu(self, cause: str, offers: list[Request]) -> Request:
        self.console.offers = offers
        try:
            self.console.tell(f"Paused. {cause}")
            run = self._runner.new_run()
            return self._runner.play(menu(self.context, run.inputs, self.console, cause), run)
        finally:
            self.console.offers = ()

    def _connect_listeners(self) -> None:
        """Connect the listeners that are new or have failed, with a pause for each failure."""
        while not self.listeners.are_connected:
            if self.listeners.faults:
                self.pause(self.listeners.take_faults())
            self.listeners.connect()
            self._runner.settle_listeners()

    def _persist(self, write: Callable[[], None]) -> None:
        """Repeat a write until it succeeds, pausing for the operator to make room for it."""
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
            # The write has succeeded, so the stop that was asked for can come at the next wait.
            self.console.request = answer

    def _await_disk(self) -> None:
        """Pause until room on the disk has been set aside for the next episode."""
        while self._writer.fault:
            self._writer.secure()
            if fault := self._writer.fault:
                self.pause(f"{disk_trouble(fault)} Every finished trial is safe.")

    def _calibrate(self) -> None:
        """Run the tracker's set-up, save its attempts, and pause if the last was too poor."""
        if self.tracker.setup_help:
            self.console.tell(f"Set-up, in the task's window. {self.tracker.setup_help}")
        try:
            attempts = self._run_setup()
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

    def _run_setup(self) -> list[Calibration]:
        self.listeners.tell(lambda listener: listener.on_calibration(True))
        try:
            return self.tracker.calibrate()
        finally:
            self.listeners.tell(lambda listener: listener.on_calibration(False))

    def _await_silence(self, run: Run) -> None:
        """Wait for the end of a tone, which a tracker could break up by holding Python's lock."""
        rest = self._runner.new_run()
        self._runner.play(wait_until(rest.inputs, run.tone_end_ms, may_interrupt=False), rest)

    def _start_recording(self, script: Script, context: Context) -> _Recording:
        """Wait until the disk, the devices and the window are all ready, and start recording."""
        while True:
            self._await_disk()
            self._connect_listeners()
            self._await_measured_calibration(script)
            if script.needs_focus and not self._has_focus():
                self._await_focus()
                continue
            gaze_areas = script.gaze_areas(context)
            try:
                self.tracker.preview(script.title(), gaze_areas)
                recording_start = self.tracker.start_recording(self._next_episode)
                break
            except TrackerError as fault:
                self.lose_tracker(fault)
        self.last_request = None
        start = EpisodeStart(self._next_episode, script, context, gaze_areas)
        self.listeners.tell(lambda listener: listener.on_episode_start(start))
        return _Recording(self._runner.new_run(self.tracker), recording_start)

    def _await_measured_calibration(self, script: Script) -> None:
        """Connect, calibrate and check gaze, as far as these are owed before this episode."""

        def needs_check() -> bool:
            return not self.is_calibration_measured and script.kind != "gaze_check"

        while not self._is_ready or needs_check():
            self.get_ready()
            if needs_check():
                self._check_gaze(self)
            # A trial must not spring from the calibration screen.
            words = filled(self.context, self.context.study.instructions.resuming)
            self.ask(page_scene(self.context, words), [self.context.study.keys.go_on])

    def _has_focus(self) -> bool:
        # A wait of no length lets the window handle its events.
        self.display.idle(self.display.now_ms(), False)
        return self.display.has_focus

    def _await_focus(self) -> None:
        """Wait for a click on the task's window, and save the wait as a pause."""
        self.console.tell(NO_FOCUS)
        self.listeners.tell(lambda listener: listener.on_pause(NO_FOCUS, ()))
        run = self._runner.new_run()
        began_ms = run.inputs.now_ms
        try:
            self._runner.play(
                await_focus(self.context, run.inputs, self.console, self.display), run
            )
        except Interrupted as interruption:
            self.pause(str(interruption))
        else:
            self.listeners.tell(lambda listener: listener.on_pause_end(Request.GO_ON))
            self._save_pause(NO_FOCUS, Request.GO_ON, began_ms)

    def _episode(
        self,
        script: Script,
        context: Context,
        run: Run,
        recording: RecordingStart,
        result: dict[str, Any] | None,
    ) -> Episode:
        """Make the journal's record of an episode that has just been played."""
        flips, samples = run.flips(), run.inputs.samples
        number = self._next_episode
        self._next_episode += 1
        episode = Episode(
            number=number,
            kind=script.kind,
            host_name=self._host_name,
            recording=recording,
            plan=script.model_dump(mode="json"),
            result=result,
            flips=flips,
            keys=tuple(map(self._runner.masked, run.inputs.keys)),
            had_focus=run.had_focus,
        )
        return episode.model_copy(update={"measures": context.measures_of(episode, samples)})


def _page(
    scene: Scene, keys: Collection[str], inputs: Inputs, console: OperatorConsole
) -> Steps[str]:
    """Show a page, and return the key that turns it. A space in a typed note turns no page."""
    from_ms = yield from prepare_and_show(scene)
    while True:
        press = yield from await_any_of(inputs, keys, from_ms)
        is_in_note = console.may_be_typing and inputs.typing.is_amid_text(press)
        if not (is_in_note or inputs.typing.is_in_page(press)):
            refuse_if_typed(press, inputs)
            return press.name
        from_ms = math.nextafter(press.time_ms, math.inf)
