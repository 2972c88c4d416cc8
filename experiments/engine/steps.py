"""The vocabulary of a trial: a generator that reads `Inputs` and yields commands.

A step decides from the time stamps of samples and keys, never from how they were batched. That is
what lets a replay, and a clock that jumps, reach the decisions of a live run.
"""

import math
from collections.abc import Collection, Generator, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gazebias.experiments.engine.keystrokes import MAY_BE_TYPED, TypingWatch
from gazebias.sessions.storage.records import KeyPress, Record
from gazebias.sessions.storage.samples import SAMPLE, Samples, lost_samples
from gazebias.stimuli.scene import Scene, Stimulus
from gazebias.stimuli.tones import Tone

# Room for half a minute at 1000 Hz, so that a trial seldom has to move its samples.
INITIAL_SAMPLES = 32_768


class Prepare(NamedTuple):
    stimuli: Iterable[Stimulus]


class Show(NamedTuple):
    """Answered with the time of the flip. Without `due_ms`, it is due at once."""

    scene: Scene
    due_ms: float | None = None


class Wait(NamedTuple):
    """Answered when new input may have come, and at `until_ms` at the latest."""

    until_ms: float
    eager: bool = False
    may_interrupt: bool = True


class Save(NamedTuple):
    """Answered once the record is on disk."""

    record: Record


class Play(NamedTuple):
    tone: Tone


Result = TypeVar("Result")
Command = Prepare | Show | Wait | Save | Play
Steps = Generator[Command, Any, Result]


class Interrupted(Exception):
    """The steps cannot go on without the operator. The text says why."""


class NoFixation(Interrupted):
    def __init__(self) -> None:
        super().__init__("Gaze did not settle on the fixation mark. Remind or recalibrate.")


class Inputs:
    """All that has come in since the steps began."""

    def __init__(self, now_ms: float, lead_ms: float, typing: TypingWatch | None = None) -> None:
        self.now_ms = now_ms
        self.lead_ms = lead_ms
        self.keys: list[KeyPress] = []
        self.typing = typing or TypingWatch()
        self._buffer = lost_samples(0)
        self.samples = self._buffer

    def add_samples(self, new: Samples) -> None:
        count = len(self.samples) + len(new)
        if count > len(self._buffer):
            self._buffer = np.empty(max(2 * count, INITIAL_SAMPLES), SAMPLE)
            self._buffer[: len(self.samples)] = self.samples
        self._buffer[len(self.samples) : count] = new
        self.samples = self._buffer[:count]

    def samples_from(self, start_ms: float) -> Samples:
        return self.samples[self.samples["time_ms"].searchsorted(start_ms) :]


def stimuli_of(*scenes: Scene) -> list[Stimulus]:
    return [item.stimulus for scene in scenes for item in scene.items]


def wait_until(inputs: Inputs, end_ms: float, *, may_interrupt: bool = True) -> Steps[None]:
    while inputs.now_ms < end_ms:
        yield Wait(end_ms, may_interrupt=may_interrupt)


def show_at(
    inputs: Inputs, scene: Scene, due_ms: float, *, may_interrupt: bool = True
) -> Steps[float]:
    """Change the screen at the refresh nearest to `due_ms`."""
    yield from wait_until(inputs, due_ms - inputs.lead_ms, may_interrupt=may_interrupt)
    return (yield Show(scene, due_ms))


def await_key(
    inputs: Inputs, names: Collection[str], from_ms: float, until_ms: float = math.inf
) -> Steps[KeyPress | None]:
    while True:
        for press in inputs.keys:
            if press.name in names and from_ms <= press.time_ms <= until_ms:
                return press
        if inputs.now_ms >= until_ms:
            return None
        yield Wait(until_ms)


def await_any_of(inputs: Inputs, names: Collection[str], from_ms: float) -> Steps[KeyPress]:
    """Wait for a key as long as it takes."""
    press = yield from await_key(inputs, names, from_ms)
    assert press is not None
    return press


def refuse_if_typed(press: KeyPress, inputs: Inputs) -> None:
    """A press of unknown origin may be neither counted nor dropped, so the operator is called."""
    if inputs.typing.is_typed(press, slips=1):
        raise Interrupted(MAY_BE_TYPED)
