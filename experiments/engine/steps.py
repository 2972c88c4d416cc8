"""The vocabulary in which a trial is written.

A trial's *steps* are a generator. It reads gaze and keys from an `Inputs`, yields commands such as
`Show` and `Wait`, and returns its result. Longer steps are built from shorter ones by `yield from`.
The `Runner` obeys the commands on a display, and a replay answers them from the stored record.
A *flip* is the moment at which the screen changes. All times are ms on the task's clock.

A step decides from the time stamps of samples and keys, never from how they were batched. That is
what lets a replay, and a clock that jumps, reach the decisions of a live run.
"""

import math
from collections.abc import Collection, Generator, Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gazebias.experiments.engine.keystrokes import MAY_BE_TYPED, TypingWatch
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import KeyPress
from gazebias.sessions.storage.samples import SAMPLE, Samples, lost_samples
from gazebias.stimuli.scene import Scene, Stimulus
from gazebias.stimuli.tones import Tone

# Room for half a minute at 1000 Hz, so that a trial seldom has to move its samples.
INITIAL_SAMPLES = 32_768

# What a flip or a response means in its trial, such as {"choice": "left"}. They are for listeners,
# which should not have to work that out from a scene, and they are not stored.
Fact = str | int | None
Facts = Mapping[str, Fact]
NO_FACTS: Facts = MappingProxyType({})


class Prepare(NamedTuple):
    """Build these stimuli now, so that showing them later takes no time."""

    stimuli: Iterable[Stimulus]


class Show(NamedTuple):
    """Put a scene up at the next refresh. The reply is the time of that flip."""

    scene: Scene
    # When the change was meant to come, so that a late one can be found. None means at once.
    due_ms: float | None = None
    facts: Facts = NO_FACTS


class Wait(NamedTuple):
    """Let time pass until new input may have come, and until `until_ms` at the latest."""

    until_ms: float
    # Poll without sleeping, because the display must answer gaze within a millisecond.
    eager: bool = False
    # Whether a pause may end the steps here.
    may_interrupt: bool = True


class Respond(NamedTuple):
    """Tell the listeners that this key press is the trial's response."""

    press: KeyPress
    facts: Facts


class Save(NamedTuple):
    """Add a record to the session's journal. The steps go on once it is on disk."""

    record: Record


class Play(NamedTuple):
    """Start a tone. The steps go on at once."""

    tone: Tone


Result = TypeVar("Result")
Command = Prepare | Show | Wait | Respond | Save | Play
# The reply is a time after a Show and None after the others, which one type cannot express.
Steps = Generator[Command, Any, Result]


class Interrupted(Exception):
    """The steps cannot go on without the operator. The text says why."""


class NoFixation(Interrupted):
    """The participant did not look at the fixation mark in the time allowed."""

    def __init__(self) -> None:
        super().__init__("Gaze did not settle on the fixation mark. Remind or recalibrate.")


class Inputs:
    """The time now, and all the gaze samples and key presses since the steps began."""

    def __init__(self, now_ms: float, lead_ms: float, typing: TypingWatch | None = None) -> None:
        self.now_ms = now_ms
        # How long before a change is due to ask for it, so that it gets the nearest refresh.
        self.lead_ms = lead_ms
        self.keys: list[KeyPress] = []
        self.typing = typing or TypingWatch()
        # `samples` is the filled part of this, which saves copying them all at every poll.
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
        """Return the samples that were taken at or after this time."""
        return self.samples[self.samples["time_ms"].searchsorted(start_ms) :]


def stimuli_of(*scenes: Scene) -> list[Stimulus]:
    """List everything that these scenes hold, for a `Prepare`."""
    return [item.stimulus for scene in scenes for item in scene.items]


def wait_until(inputs: Inputs, end_ms: float, *, may_interrupt: bool = True) -> Steps[None]:
    while inputs.now_ms < end_ms:
        yield Wait(end_ms, may_interrupt=may_interrupt)


def prepare_and_show(scene: Scene) -> Steps[float]:
    """Show a scene whose timing does not matter, such as a page. Return the time of its flip."""
    yield Prepare(stimuli_of(scene))
    return (yield Show(scene))


def show_at(
    inputs: Inputs,
    scene: Scene,
    due_ms: float,
    *,
    may_interrupt: bool = True,
    facts: Facts = NO_FACTS,
) -> Steps[float]:
    """Change the screen at the refresh nearest to `due_ms`, and return the time of that flip."""
    yield from wait_until(inputs, due_ms - inputs.lead_ms, may_interrupt=may_interrupt)
    return (yield Show(scene, due_ms, facts))


def await_key(
    inputs: Inputs, names: Collection[str], from_ms: float, until_ms: float = math.inf
) -> Steps[KeyPress | None]:
    """Return the first press of one of these keys in the period, or None once it is over."""
    while True:
        for press in inputs.keys:
            if press.name in names and from_ms <= press.time_ms <= until_ms:
                return press
        if inputs.now_ms >= until_ms:
            return None
        yield Wait(until_ms)


def await_any_of(inputs: Inputs, names: Collection[str], from_ms: float) -> Steps[KeyPress]:
    """Return the first press of one of these keys after `from_ms`, however long that takes."""
    press = yield from await_key(inputs, names, from_ms)
    assert press is not None
    return press


def refuse_if_typed(press: KeyPress, inputs: Inputs) -> None:
    """Raise Interrupted if this press may be part of something that the operator is typing.

    Such a press can be neither counted as a response nor dropped in silence.
    """
    if inputs.typing.is_typed(press, slips=1):
        raise Interrupted(MAY_BE_TYPED)
