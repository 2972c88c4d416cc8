"""The listener that sends a marker for each change of the display and each response.

A *marker* is a number from the code book (marker_codes.py). It goes to three places: the rig's
port, the tracker's own file, and the journal, from which markers.csv is made. The last two get only
what has really left through the port, with the time at which it did.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from gazebias.experiments.engine import marker_codes
from gazebias.experiments.engine.gaze_check import GazeCheck
from gazebias.experiments.engine.listeners import EpisodeStart, Listener
from gazebias.experiments.engine.marker_codes import TaskMarkers
from gazebias.experiments.engine.steps import Facts
from gazebias.hardware.markers.ports import MarkerPort
from gazebias.hardware.markers.pulses import PulseLine
from gazebias.hardware.tracker import Tracker, TrackerError
from gazebias.sessions.settings.markers import MarkerSettings
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import (
    CodeBook,
    Episode,
    KeyPress,
    MarkerCode,
    Markers,
    SentMarker,
)
from gazebias.stimuli.scene import Scene


class _Event(NamedTuple):
    """Something that is to be marked. Between episodes it has no episode and no trial."""

    code: MarkerCode
    time_ms: float
    episode: int | None
    trial: int | None


class MarkerSender(Listener):
    """Sends one sitting's markers. If the port fails, the session pauses."""

    def __init__(
        self,
        port: MarkerPort,
        settings: MarkerSettings,
        task_markers: TaskMarkers,
        tracker: Tracker,
        now_ms: Callable[[], float],
    ) -> None:
        self._task_markers, self._tracker, self._now_ms = task_markers, tracker, now_ms
        self._line = PulseLine(port, settings, now_ms, self._note_sent)
        self._unsaved_book = [CodeBook(kind=settings.kind, codes=task_markers.code_book)]
        self._unsaved_markers: list[SentMarker] = []
        self._episode: int | None = None
        self._trial: int | None = None
        # The code for the next flip, if that is a trial's first.
        self._opening_code: MarkerCode | None = None

    def connect(self) -> None:
        # After a failure, the end of the episode in which it came was not heard.
        self._episode = self._trial = self._opening_code = None
        self._line.open()
        self.wake_ms = self._line.due_ms

    def on_episode_start(self, start: EpisodeStart, /) -> None:
        plan = start.script.model_dump(include={"trial", "practice"})
        self._episode, self._trial = start.number, plan.get("trial")
        if start.script.kind == start.context.info.task and not plan.get("practice"):
            self._opening_code = marker_codes.TRIAL_START
        elif start.script.kind != GazeCheck.kind:
            self._opening_code = marker_codes.PRACTICE_START

    def on_flip(self, scene: Scene, flip_ms: float, facts: Facts, /) -> None:
        code = self._opening_code or self._task_markers.code_of_flip(scene.phase, facts)
        self._opening_code = None
        self._mark(code, flip_ms)

    def on_response(self, press: KeyPress, facts: Facts, /) -> None:
        self._mark(self._task_markers.of_response(facts), press.time_ms)

    def on_episode_end(self, episode: Episode, /) -> None:
        if episode.result is None:
            self._mark(marker_codes.INTERRUPTED, self._now_ms())
        elif episode.kind != GazeCheck.kind:
            self._mark(marker_codes.TRIAL_END, self._now_ms())
        self._episode = self._trial = self._opening_code = None

    def on_wake(self, _now_ms: float, /) -> None:
        self._line.advance()
        self.wake_ms = self._line.due_ms

    def take_records(self) -> list[Record]:
        if not self._unsaved_markers:
            return []
        records: list[Record] = [*self._unsaved_book, Markers(sent=tuple(self._unsaved_markers))]
        self._unsaved_book, self._unsaved_markers = [], []
        return records

    def close(self) -> None:
        self._line.close()

    def _mark(self, code: MarkerCode, event_ms: float) -> None:
        self._line.send(code.code, event_ms, _Event(code, event_ms, self._episode, self._trial))
        self.wake_ms = self._line.due_ms

    def _note_sent(self, event: _Event, sent_ms: float) -> None:
        code, name = event.code.code, event.code.name
        self._unsaved_markers.append(
            SentMarker(sent_ms, code, name, event.trial, event.episode, event.time_ms)
        )
        # The runner finds a failed tracker by itself, and the amplifier must still get its markers.
        with suppress(TrackerError):
            self._tracker.note_marker(code)
