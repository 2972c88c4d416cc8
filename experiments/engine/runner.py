"""The one loop that plays a trial's steps on a display, whether that is a window or virtual.

Steps (steps.py) are a generator that yields commands such as `Show` and `Wait`. The `Runner` obeys
each command, gathers gaze and keys into the steps' `Inputs`, and tells the listeners
(listeners.py) what happened. It knows nothing of tasks. The `SessionController` decides which
steps to play, and saves what came of them.
"""

import gc
import math
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, field
from operator import methodcaller
from typing import NamedTuple

from gazebias.experiments.engine.keystrokes import TypingWatch
from gazebias.experiments.engine.listeners import Listener, Listeners
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.steps import (
    Command,
    Facts,
    Inputs,
    Interrupted,
    Play,
    Prepare,
    Respond,
    Result,
    Save,
    Show,
    Steps,
    Wait,
)
from gazebias.hardware.display import Display
from gazebias.hardware.tracker import Tracker, TrackerError
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import Flip, KeyPress
from gazebias.stimuli.scene import Scene
from gazebias.stimuli.tones import Tone

PAUSE_KEY = "escape"
PAUSE_ASKED = "The operator asked for a pause."
WINDOW_CLOSED = "The task's window was closed."
WINDOW_HIDDEN = "The task's window was minimised. Bring it back before you go on."
# A flip may follow any wait, so listeners are told nothing this close to a wait's end.
QUIET_BEFORE_FLIP_MS = 3
# Listeners hear of gaze in batches, so that most polls of the tracker cost nothing extra.
GAZE_BATCH_MS = 30
# After a response and at the end of the steps, wake-ups that come this soon are waited for.
NEAR_WAKE_MS = 100


class _Shown(NamedTuple):
    """What a `Flip` is made from after the trial, when there is time to sketch its scene."""

    scene: Scene
    due_ms: float
    flip_ms: float
    samples_seen: int
    keys_seen: int


@dataclass
class Run:
    """The state of one playing of some steps. Gaze is recorded if it has a tracker.

    A failure of the tracker or the loudspeaker is kept here instead of being raised, so that
    what is on the screen gets its full time. The controller deals with it afterwards.
    """

    inputs: Inputs
    tracker: Tracker | None = None
    tracker_fault: TrackerError | None = None
    sound_fault: GazebiasError | None = None
    # When the last tone will have been heard to its end.
    tone_end_ms: float = 0.0
    # Whether the window had the focus throughout.
    had_focus: bool = True
    # How many of the inputs the listeners have heard, and when they are next to hear of gaze.
    keys_told: int = 0
    samples_told: int = 0
    gaze_due_ms: float = -math.inf
    _shown: list[_Shown] = field(default_factory=list)

    def note_flip(self, scene: Scene, due_ms: float, flip_ms: float) -> None:
        """Remember a flip with how much input had come before it, which a replay needs."""
        inputs = self.inputs
        self._shown.append(_Shown(scene, due_ms, flip_ms, len(inputs.samples), len(inputs.keys)))
        inputs.now_ms = flip_ms

    def flips(self) -> tuple[Flip, ...]:
        """Return the flips so far, as the journal stores them."""
        return tuple(
            Flip(
                phase=shown.scene.phase,
                due_ms=shown.due_ms,
                flip_ms=shown.flip_ms,
                samples_seen=shown.samples_seen,
                keys_seen=shown.keys_seen,
                drawn=tuple(item.sketch() for item in shown.scene.items),
            )
            for shown in self._shown
        )

    def use_tracker(self, use: Callable[[Tracker], None]) -> None:
        """Call `use` with the tracker, unless there is none or it has failed."""
        if self.tracker and not self.tracker_fault:
            try:
                use(self.tracker)
            except TrackerError as fault:
                self.tracker_fault = fault

    def read_gaze(self) -> None:
        """Add the tracker's new samples to the inputs."""
        self.use_tracker(lambda tracker: self.inputs.add_samples(tracker.read()))


class TrackerMessages(Listener):
    """The last listener of every recording. It notes each flip in the tracker's own file."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def on_flip(self, scene: Scene, flip_ms: float, _facts: Facts, /) -> None:
        self._run.use_tracker(lambda tracker: tracker.mark(scene, flip_ms))


class Runner:
    """Plays steps on one display.

    `save` puts a record on disk, and `task_keys` are the keys that the participant answers with.
    A `scanner_key` comes at each of a scanner's volumes, and is nobody's typing.
    """

    def __init__(
        self,
        display: Display,
        console: OperatorConsole,
        save: Callable[[Record], None],
        task_keys: Collection[str] = (),
        listeners: Listeners | None = None,
        scanner_key: str | None = None,
    ) -> None:
        self.display, self.console = display, console
        self._save = save
        self._named_keys = {*task_keys, PAUSE_KEY, scanner_key}
        self._scanner_key = scanner_key
        self._typing = TypingWatch(task_keys)
        self._listeners = listeners or Listeners()

    def settle_listeners(self) -> None:
        """Let the listeners finish what they began outside `play`."""
        self._finish_telling(self.new_run())

    def new_run(self, tracker: Tracker | None = None) -> Run:
        """Make the state for one call of `play`. A tracker must be recording already."""
        return Run(Inputs(self.display.now_ms(), self.display.lead_ms, self._typing), tracker)

    def play(self, steps: Steps[Result], run: Run) -> Result:
        """Obey the steps to their end, and return their result.

        Raises Interrupted when the operator is needed, or has asked to be.
        """
        with ExitStack() as on_exit:
            # A collection of Python's garbage can take longer than a frame.
            if gc.isenabled():
                gc.disable()
                on_exit.callback(gc.enable)
            if run.tracker:
                on_exit.enter_context(self.display.raised_priority())
                on_exit.enter_context(self._listeners.joined_by(TrackerMessages(run)))
            on_exit.callback(self._return_focus)
            on_exit.callback(self._finish_telling, run)
            reply = None
            while True:
                try:
                    command = steps.send(reply)
                except StopIteration as end:
                    return end.value
                reply = self._obey(command, run)

    def masked(self, press: KeyPress) -> KeyPress:
        """Hide the name of a key that the task does not use.

        Keys come from every window, and a note or a password must not be spelled out.
        """
        return press if press.name in self._named_keys else press._replace(name="other")

    def _obey(self, command: Command, run: Run) -> float | None:
        """Carry out one command, and return the reply that the steps are to get."""
        match command:
            case Wait():
                self._wait(command, run)
            case Show():
                return self._show(command, run)
            case Respond(press, facts):
                self._listeners.tell(lambda listener: listener.on_response(press, facts))
                self._await_near_wakes(run)
            case Prepare(stimuli):
                self.display.prepare(stimuli)
            case Play(tone):
                self._play_tone(tone, run)
            case Save(record):
                try:
                    self._save(record)
                except OSError as error:
                    raise Interrupted(disk_trouble(error)) from None
        return None

    def _show(self, show: Show, run: Run) -> float:
        asked_ms = self.display.now_ms()
        flip_ms = self.display.show(show.scene)
        self._listeners.tell(lambda listener: listener.on_flip(show.scene, flip_ms, show.facts))
        run.note_flip(show.scene, show.due_ms or asked_ms + self.display.lead_ms, flip_ms)
        return flip_ms

    def _play_tone(self, tone: Tone, run: Run) -> None:
        try:
            latency_ms = self.display.play(tone)
        except GazebiasError as fault:
            run.sound_fault = fault
        else:
            run.tone_end_ms = self.display.now_ms() + latency_ms + tone.duration_ms

    def _wait(self, wait: Wait, run: Run) -> None:
        """Let a little time pass, and gather the gaze and the keys that came in it."""
        if wait.may_interrupt:
            self._interrupt_if_needed(run)
        until_ms = wait.until_ms
        if until_ms - run.inputs.now_ms > QUIET_BEFORE_FLIP_MS:
            self._return_focus()
            until_ms = min(until_ms, self._use_spare_time(run))
        self.display.idle(until_ms, wait.eager)
        # The clock comes first: whatever happened before this time is in the inputs below.
        run.inputs.now_ms = self.display.now_ms()
        run.read_gaze()
        # Keys come from every window, so without ours they must not become responses.
        self._heed_window(wait, run)
        self._read_keys(run)

    def _read_keys(self, run: Run) -> None:
        for press in self.display.presses():
            run.inputs.keys.append(press)
            if press.name != self._scanner_key:
                self._typing.add(press, self.display.has_focus, self.console.is_page_open())
            if press.name == PAUSE_KEY and not self.console.request:
                self.console.request = Request.PAUSE

    def _return_focus(self) -> None:
        """Give the window back the focus that a click on the console's page took from it."""
        if self.console.wants_focus_back:
            self.console.wants_focus_back = False
            self.display.take_focus()

    def _interrupt_if_needed(self, run: Run) -> None:
        """Raise Interrupted if a device has failed or the operator has asked for something."""
        if run.tracker_fault:
            raise Interrupted(run.tracker_fault)
        if self.console.request:
            raise Interrupted(WINDOW_CLOSED if self.display.is_closed else PAUSE_ASKED)
        if self._listeners.faults:
            raise Interrupted(self._listeners.take_faults())

    def _heed_window(self, wait: Wait, run: Run) -> None:
        """Note a loss of the focus, and raise Interrupted if the window is closed or hidden."""
        if not self.display.has_focus:
            run.had_focus = False
        if self.display.is_closed:
            self.console.request = Request.QUIT
            # A trial's outcomes get their full time, unless there is nothing left to show them.
            if wait.may_interrupt or (run.tracker and not self.display.is_visible):
                raise Interrupted(WINDOW_CLOSED)
        elif wait.may_interrupt and not self.display.is_visible:
            raise Interrupted(WINDOW_HIDDEN)

    def _use_spare_time(self, run: Run) -> float:
        """Tell the listeners what can wait for a quiet moment. Return when one is next to wake."""
        now_ms = run.inputs.now_ms
        self._tell_keys(run)
        if now_ms >= run.gaze_due_ms:
            self._tell_gaze(run)
            run.gaze_due_ms = now_ms + GAZE_BATCH_MS
        wake_ms = self._listeners.next_wake_ms
        if wake_ms > now_ms:
            return wake_ms
        self._listeners.wake(now_ms)
        return self._listeners.next_wake_ms

    def _tell_keys(self, run: Run) -> None:
        if run.keys_told < len(run.inputs.keys):
            for press in run.inputs.keys[run.keys_told :]:
                self._listeners.tell(methodcaller("on_key", self.masked(press)))
            run.keys_told = len(run.inputs.keys)

    def _tell_gaze(self, run: Run) -> None:
        samples = run.inputs.samples[run.samples_told :]
        if len(samples):
            samples.flags.writeable = False
            self._listeners.tell(lambda listener: listener.on_gaze(samples))
            run.samples_told += len(samples)

    def _await_near_wakes(self, run: Run) -> None:
        """Let the listeners finish what they have begun, such as a marker's pulse."""
        latest_ms = self.display.now_ms() + NEAR_WAKE_MS
        while (wake_ms := self._listeners.next_wake_ms) <= latest_ms:
            self.display.idle(wake_ms, False)
            self._listeners.wake(self.display.now_ms())
            # A virtual clock does not go past a key press that has not been read.
            self._read_keys(run)

    def _finish_telling(self, run: Run) -> None:
        """Leave no listener waiting: between two runs, nobody would wake it to end its pulse."""
        self._await_near_wakes(run)
        run.read_gaze()
        self._tell_keys(run)
        self._tell_gaze(run)


def disk_trouble(error: OSError | None) -> str:
    """Tell the operator that the disk failed, and what to do."""
    return f"The study's disk cannot be written to ({error}). Free some space or reconnect it."
