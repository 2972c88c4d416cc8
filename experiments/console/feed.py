"""What a running session tells the console's page, and what it does with the page's orders.

`ConsoleFeed` is a listener (engine/listeners.py) that turns what it hears into the topics below,
and link.py carries them. An order only leaves a request or a note in the `OperatorConsole`, as a
line in the terminal does. An *episode* is a trial or a gaze check.

| topic | holds |
|---|---|
| visit | Who, which task, the screen's size, and how the tracker is calibrated |
| episode | Its title, condition and gaze windows, or None between episodes |
| scene | The phase, and the things on the screen in the form that sketch.js draws |
| gaze | [time in ms, x, y] of the newest sample. x and y are None while the eye is lost |
| eye_warning | A text while the eye has been lost for long, and otherwise an empty one |
| status, recent | Progress and aborts; the latest trials, their summary and warnings |
| pause | Its cause and the answers on offer, or None |
| is_calibrating, is_saving | Whether the tracker has the screen; whether the task is over |
| messages, notes | The last few lines that the terminal was given, and notes from the page |
"""

import math
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from gazebias.experiments.console.link import Order, SessionEnd
from gazebias.experiments.console.recent import RecentTrial, RecentTrials
from gazebias.experiments.engine.listeners import EpisodeStart, Listener
from gazebias.experiments.engine.operator_console import OperatorConsole, Request, Status
from gazebias.experiments.engine.steps import Facts
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.storage.records import Episode, KeyPress, SessionInfo
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.scene import Scene

LINES_KEPT = 5
LINE_CHARACTERS = 1000
# No blink lasts this long.
LONG_LOSS_MS = 2000
EYE_LOST = "The eye has not been seen for some seconds. Check the camera's picture and their head."


class ConsoleFeed(Listener):
    """Hears a session for the page. It also copies what the `console` shows in the terminal."""

    is_essential = False
    needs_connecting = False

    def __init__(self, console: OperatorConsole) -> None:
        self.link = SessionEnd(self._obey)
        self._console = console
        self._recent = RecentTrials()
        self._messages: deque[str] = deque(maxlen=LINES_KEPT)
        self._notes: deque[str] = deque(maxlen=LINES_KEPT)
        # What has been heard of the episode in hand.
        self._start: EpisodeStart | None = None
        self._is_correct: bool | None = None
        self._samples = self._lost_samples = 0
        self._eye_seen_ms: float | None = None
        self._is_eye_long_lost = False

        self._tell_terminal, self._show_in_terminal = console.tell, console.show_status
        console.tell, console.show_status = self._tell, self._show_status
        console.is_page_open = self.link.is_watched

    def on_session_start(self, info: SessionInfo, tracker: Tracker, /) -> None:
        visit = info.model_dump(include={"participant", "task", "visit", "source"}) | {
            "title": info.study.title,
            "size": [info.rig.screen.width_px, info.rig.screen.height_px],
            "can_calibrate": tracker.needs_calibration,
            "setup_help": tracker.setup_help,
        }
        self.link.publish("visit", visit)

    def on_episode_start(self, start: EpisodeStart, /) -> None:
        self._start, self._is_correct, self._eye_seen_ms = start, None, None
        self._samples = self._lost_samples = 0
        episode = {
            "title": start.script.title(),
            "condition": start.script.condition,
            "windows": start.gaze_areas,
        }
        self.link.publish("episode", episode)

    def on_flip(self, scene: Scene, _flip_ms: float, _facts: Facts, /) -> None:
        things = [item.sketch() for item in scene.items]
        self.link.publish("scene", {"phase": scene.phase, "things": things})

    def on_response(self, _press: KeyPress, facts: Facts, /) -> None:
        if facts.get("correct") is not None:
            self._is_correct = bool(facts["correct"])

    def on_gaze(self, samples: Samples, /) -> None:
        lost_samples = int(np.count_nonzero(np.isnan(samples["x_px"])))
        self._samples += len(samples)
        self._lost_samples += lost_samples
        time_ms, x_px, y_px = (float(samples[name][-1]) for name in ("time_ms", "x_px", "y_px"))
        place = [round(x_px), round(y_px)] if math.isfinite(x_px + y_px) else [None, None]
        self.link.publish("gaze", [round(time_ms), *place])
        if lost_samples < len(samples):
            self._eye_seen_ms = time_ms
            self._warn_of_lost_eye(False)
        elif self._eye_seen_ms is None:
            self._eye_seen_ms = time_ms
        elif time_ms - self._eye_seen_ms > LONG_LOSS_MS:
            self._warn_of_lost_eye(True)

    def on_episode_end(self, episode: Episode, /) -> None:
        self.link.publish("episode", None)
        if self._start is None or episode.result is None:
            return
        context = self._start.context
        if episode.kind != context.info.task:
            return
        lost_share = self._lost_samples / self._samples if self._samples else None
        self._recent.trials.append(RecentTrial.of(episode, self._is_correct, lost_share))
        summary = self._recent.summary()
        limit_deg = context.study.of_task(context.info.task).gaze_error_limit_deg
        recent = {
            "trials": [trial._asdict() for trial in self._recent.trials],
            "warnings": list(self._recent.warnings(summary, limit_deg)),
        }
        self.link.publish("recent", recent | summary._asdict())

    def on_pause(self, cause: str, offers: Collection[Request], /) -> None:
        self.link.publish("pause", {"cause": cause, "offers": list(offers)})

    def on_pause_end(self, _answer: Request, /) -> None:
        self._warn_of_lost_eye(False)
        self.link.publish("pause", None)

    def on_calibration(self, is_under_way: bool, /) -> None:
        self.link.publish("is_calibrating", is_under_way)
        self.link.publish("scene", None)
        # The warnings were about the calibration that is now replaced.
        self._recent.trials.clear()
        self.link.publish("recent", None)

    def close(self) -> None:
        self.link.publish("is_saving", True)
        for topic in ("pause", "episode", "scene"):
            self.link.publish(topic, None)

    def _warn_of_lost_eye(self, is_long_lost: bool) -> None:
        if is_long_lost != self._is_eye_long_lost:
            self._is_eye_long_lost = is_long_lost
            self.link.publish("eye_warning", EYE_LOST if is_long_lost else "")

    def _tell(self, message: str) -> None:
        self._tell_terminal(message)
        self._messages.append(message[:LINE_CHARACTERS])
        self.link.publish("messages", list(self._messages))

    def _show_status(self, status: Status) -> None:
        self._show_in_terminal(status)
        self.link.publish("status", status._asdict())

    def _obey(self, order: Order) -> str:
        """Leave an order for the session, and return the reply. The link's thread calls this."""
        console = self._console
        # Whatever was ordered, the click has taken the focus from the task's window.
        console.wants_focus_back = True
        if order.word == "focus":
            return ""
        if order.word == "note":
            console.notes.append(order.text)
            self._notes.append(order.text[:LINE_CHARACTERS])
            self.link.publish("notes", list(self._notes))
            return ""
        is_paused = bool(console.offers)
        if not console.ask_for(Request(order.word)):
            return "That does nothing at the moment."
        return "" if is_paused else "That will be done at the next safe moment."


@contextmanager
def console_feed(study_folder: Path, console: OperatorConsole) -> Iterator[ConsoleFeed]:
    """Offer a session to the study's console, which may be opened now or later."""
    feed = ConsoleFeed(console)
    with ExitStack() as on_exit:
        try:
            on_exit.enter_context(feed.link.listening(study_folder))
        except TimeoutError:
            console.tell("Another session of this study is running, and a console shows that one.")
        except OSError as error:
            console.tell(f"No console can show this session ({error}). It runs all the same.")
        yield feed
