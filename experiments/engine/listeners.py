"""How anything outside the task hears what happens in it: flips, responses, keys and gaze.

A `Listener` only hears. It cannot change what a trial shows or decides, so a replay needs none.
The markers hear first, since an amplifier dates each by its arrival. Then come the listeners in
`Equipment.listeners`, and last `TrackerMessages` in runner.py, whose messages are dated back.

Listeners are called in the task's own thread. So that none delays a flip, the runner never calls
one between deciding on a timed flip and making it:

- A flip is told straight after it, when the next is at least a frame away.
- Keys, gaze and wake-ups are told as a wait begins, and are held back if the wait is about to end.
- A response is told at once. No flip that follows a response has a set time, so that flip waits
  for any wake-up that is near, such as the end of the response's pulse.

In return, a listener's methods must return within about half a millisecond, except for `connect`
and `close`. They must not sleep, nor wait for a disk or another process.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gazebias.experiments.engine.context import Context, Script
from gazebias.experiments.engine.operator_console import Request, Tell
from gazebias.experiments.engine.steps import Facts
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import Episode, KeyPress, SessionInfo
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Rectangle
from gazebias.stimuli.scene import Scene


class EpisodeStart(NamedTuple):
    """A trial or a gaze check whose recording has begun, and which is about to be played."""

    number: int  # as in the journal, and in the tracker's TRIALID message
    script: Script  # its plan, such as the trial's number, block and condition
    context: Context  # the settings in force in that condition
    gaze_areas: Sequence[Rectangle]  # where gaze may have to go, in the screen's pixels


class Listener:
    """Hears a session as it runs. A subclass overrides the methods that it needs.

    Times are ms on the task's clock. A listener that has failed raises an exception whose text
    gives the cause and the remedy, and hears nothing more until it has been connected again.
    """

    # If an essential listener fails, the session pauses at the next safe moment, and going on
    # calls `connect` again. Any other is dropped with a message, and the session runs on.
    is_essential = True
    # One with nothing to connect hears from the very start, and so also of the tracker's troubles.
    needs_connecting = True
    # A listener that has something to do later, such as ending a pulse, sets this to the time at
    # which it wants `on_wake`. A flip or a write to the disk can make that call late.
    wake_ms = math.inf

    def connect(self) -> None:
        """Get ready. This comes before the first page and after each failure, and may be slow."""

    def on_session_start(self, info: SessionInfo, tracker: Tracker, /) -> None:
        """Hear whose session this is, and on which tracker. This comes before any `connect`."""

    def on_calibration(self, is_under_way: bool, /) -> None:
        """Hear that the tracker's set-up takes the screen, or gives it back."""

    def on_episode_start(self, start: EpisodeStart, /) -> None:
        """Hear that a trial or a gaze check begins. Pages and menus come between episodes."""

    def on_flip(self, scene: Scene, flip_ms: float, facts: Facts, /) -> None:
        """Hear that the display changed. `facts` say what the scene means in its trial."""

    def on_response(self, press: KeyPress, facts: Facts, /) -> None:
        """Hear that a trial took a key press as its response. `facts` say what was answered."""

    def on_key(self, press: KeyPress, /) -> None:
        """Hear any key press. Keys that the task does not use are all named "other"."""

    def on_gaze(self, samples: Samples, /) -> None:
        """Hear the episode's next samples, in an array that cannot be written to."""

    def on_wake(self, now_ms: float, /) -> None:
        """Hear that `wake_ms` has come. It has been cleared, and can be set again."""

    def on_episode_end(self, episode: Episode, /) -> None:
        """Hear an episode's result, once it is saved. The tracker is still recording."""

    def on_pause(self, cause: str, offers: Collection[Request], /) -> None:
        """Hear that the session waits for the operator, and which answers they may give."""

    def on_pause_end(self, answer: Request, /) -> None:
        """Hear how the operator ended the pause."""

    def take_records(self) -> list[Record]:
        """Hand over what is for the journal. This is asked between episodes, in any state."""
        return []

    def close(self) -> None:
        """Release the device. This may be called in any state."""


class Listeners:
    """A session's listeners, in the order in which they hear. One's failure harms no other."""

    def __init__(
        self, listeners: Iterable[Listener] = (), tell_operator: Tell = lambda _message: None
    ) -> None:
        self._all = list(listeners)
        self._tell_operator = tell_operator
        self._hearing = [listener for listener in self._all if not listener.needs_connecting]
        self._unconnected = [listener for listener in self._all if listener.needs_connecting]
        # Why essential listeners have failed, for as long as the operator has not been told.
        self.faults: list[str] = []

    @property
    def are_connected(self) -> bool:
        return not self._unconnected

    @property
    def next_wake_ms(self) -> float:
        """The earliest time at which a listener wants to be woken, or infinity."""
        return min([listener.wake_ms for listener in self._hearing], default=math.inf)

    def connect(self) -> None:
        """Connect each listener that is new or has failed."""
        waiting, self._unconnected = self._unconnected, []
        self._hearing = sorted(self._hearing + waiting, key=self._all.index)
        self._call(waiting, lambda listener: listener.connect())

    def tell(self, news: Callable[[Listener], None]) -> None:
        """Call `news` with each listener in turn."""
        self._call(self._hearing, news)

    def wake(self, now_ms: float) -> None:
        """Wake each listener whose time has come."""

        def wake_if_due(listener: Listener) -> None:
            if listener.wake_ms <= now_ms:
                listener.wake_ms = math.inf
                listener.on_wake(now_ms)

        self.tell(wake_if_due)

    def take_records(self) -> list[Record]:
        """Gather what the listeners have for the journal, even those that have failed since."""
        return [record for listener in self._all for record in listener.take_records()]

    def take_faults(self) -> str:
        """Return the failures as one text for the operator, and forget them."""
        text = " ".join(self.faults)
        self.faults.clear()
        return text

    @contextmanager
    def joined_by(self, last: Listener) -> Iterator[None]:
        """Let one more listener hear, after the others, for the length of a `with` block."""
        self._hearing = [*self._hearing, last]
        try:
            yield
        finally:
            self._hearing = [listener for listener in self._hearing if listener is not last]

    def close(self) -> None:
        for listener in self._all:
            # The session's folder has yet to be put in order, whatever a device does now.
            with suppress(Exception):
                listener.close()

    def _call(self, listeners: list[Listener], news: Callable[[Listener], None]) -> None:
        for listener in listeners:
            try:
                news(listener)
            # Whatever went wrong in a listener, the participant's trial must not be lost to it.
            except Exception as error:
                self._note_failure(listener, error)

    def _note_failure(self, failed: Listener, error: Exception) -> None:
        # A new list, because the old one is being gone through.
        self._hearing = [listener for listener in self._hearing if listener is not failed]
        cause = str(error) or f"{type(failed).__name__} failed with {type(error).__name__}."
        if failed.is_essential:
            self._unconnected.append(failed)
            self.faults.append(cause)
        else:
            self._tell_operator(f"{cause} The session runs on without it.")
