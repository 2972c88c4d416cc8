"""The one loop that plays steps on a display, whether that is a window or virtual."""

import gc
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from gazebias.experiments.engine.keystrokes import TypingWatch
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.engine.steps import (
    Command,
    Inputs,
    Interrupted,
    Play,
    Prepare,
    Result,
    Save,
    Show,
    Steps,
    Wait,
)
from gazebias.hardware.display import Display
from gazebias.hardware.tracker import Tracker, TrackerError
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.records import Flip, Record
from gazebias.stimuli.scene import Scene

PAUSE_KEY = "escape"
WINDOW_CLOSED = "The task's window was closed."
WINDOW_HIDDEN = "The task's window was minimised. Bring it back before you go on."


@dataclass
class Run:
    """One playing of some steps. With a tracker, gaze is recorded."""

    inputs: Inputs
    tracker: Tracker | None = None
    tracker_fault: TrackerError | None = None
    sound_fault: GazebiasError | None = None
    tone_end_ms: float = 0.0
    # Whether the window had the focus throughout.
    had_focus: bool = True
    _shown: list[tuple[Scene, float, float, int, int]] = field(default_factory=list)

    def note_flip(self, scene: Scene, due_ms: float, flip_ms: float) -> None:
        seen = len(self.inputs.samples), len(self.inputs.keys)
        self._shown.append((scene, due_ms, flip_ms, *seen))
        self.inputs.now_ms = flip_ms

    def flips(self) -> tuple[Flip, ...]:
        return tuple(
            Flip(
                phase=scene.phase,
                due_ms=due_ms,
                flip_ms=flip_ms,
                samples_seen=samples_seen,
                keys_seen=keys_seen,
                drawn=tuple(item.sketch() for item in scene.items),
            )
            for scene, due_ms, flip_ms, samples_seen, keys_seen in self._shown
        )

    def use_tracker(self, use: Callable[[Tracker], None]) -> None:
        """A failure is kept for later, so that outcomes on the screen get their full time."""
        if self.tracker and not self.tracker_fault:
            try:
                use(self.tracker)
            except TrackerError as fault:
                self.tracker_fault = fault

    def read_gaze(self) -> None:
        self.use_tracker(lambda tracker: self.inputs.add_samples(tracker.read()))


@dataclass
class Runner:
    display: Display
    console: OperatorConsole
    save: Callable[[Record], None]
    typing: TypingWatch = field(default_factory=TypingWatch)

    def new_run(self, tracker: Tracker | None = None) -> Run:
        return Run(Inputs(self.display.now_ms(), self.display.lead_ms, self.typing), tracker)

    def play(self, steps: Steps[Result], run: Run) -> Result:
        """Raises Interrupted when the operator is needed, or has asked to be."""
        with ExitStack() as on_exit:
            if gc.isenabled():
                gc.disable()
                on_exit.callback(gc.enable)
            if run.tracker:
                on_exit.enter_context(self.display.raised_priority())
            reply = None
            while True:
                try:
                    command = steps.send(reply)
                except StopIteration as end:
                    return end.value
                reply = self._obey(command, run)

    def _obey(self, command: Command, run: Run) -> float | None:
        match command:
            case Wait():
                self._wait(command, run)
            case Show(scene, due_ms):
                asked_ms = self.display.now_ms()
                flip_ms = self.display.show(scene)
                run.note_flip(scene, due_ms or asked_ms + self.display.lead_ms, flip_ms)
                run.use_tracker(lambda tracker: tracker.mark(scene, flip_ms))
                return flip_ms
            case Prepare(stimuli):
                self.display.prepare(stimuli)
            case Play(tone):
                try:
                    latency_ms = self.display.play(tone)
                    run.tone_end_ms = self.display.now_ms() + latency_ms + tone.duration_ms
                except GazebiasError as fault:
                    run.sound_fault = fault
            case Save(record):
                try:
                    self.save(record)
                except OSError as error:
                    raise Interrupted(disk_trouble(error)) from None
        return None

    def _wait(self, wait: Wait, run: Run) -> None:
        if wait.may_interrupt and (run.tracker_fault or self.console.request):
            asked = WINDOW_CLOSED if self.display.is_closed else "The operator asked for a pause."
            raise Interrupted(run.tracker_fault or asked)
        self.display.idle(wait.until_ms, wait.eager)
        # The clock comes first: whatever happened before this time is in the inputs below.
        run.inputs.now_ms = self.display.now_ms()
        run.read_gaze()
        # Keys come from every window, so without ours they must not become responses.
        self._heed_window(wait, run)
        for press in self.display.presses():
            run.inputs.keys.append(press)
            self.typing.add(press, self.display.has_focus)
            if press.name == PAUSE_KEY and not self.console.request:
                self.console.request = Request.PAUSE

    def _heed_window(self, wait: Wait, run: Run) -> None:
        run.had_focus &= self.display.has_focus
        if self.display.is_closed:
            self.console.request = Request.QUIT
            # A trial's outcomes get their full time, unless there is nothing left to show them.
            if wait.may_interrupt or (run.tracker and not self.display.is_visible):
                raise Interrupted(WINDOW_CLOSED)
        elif wait.may_interrupt and not self.display.is_visible:
            raise Interrupted(WINDOW_HIDDEN)


def disk_trouble(error: OSError | None) -> str:
    return f"The study's disk cannot be written to ({error}). Free some space or reconnect it."
