"""What the operator's console costs a session, and how soon gaze reaches its page.

A synthetic participant plays the saccade task three times with one seed: with no console, with the
page open in headless Chromium, and with that page's script halted. The server and the browser are
real. The display draws nothing, but its trials keep to the real clock and to a refresh of 120 Hz.
"""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from rows import Row, judged
from runner import TIMED_PHASES

from gazebias.analysis.study.quality.measures import measure_quality
from gazebias.analysis.study.survey import survey_gaze
from gazebias.experiments.console.feed import console_feed
from gazebias.experiments.engine.operator_console import OperatorConsole
from gazebias.experiments.visit.equipment import Equipment
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.display import DRAWING_MS
from gazebias.hardware.priority import raised_priority
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.settings.template import create_study
from gazebias.stimuli.scene import Scene

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.browser import browser
from support.console import Operator, eventually, serving

SIZES = ("training_trials=0", "fovea_test.trials=0", "blocks=1", "trials_per_block=7")
SKIPPED_PHASES = ("page", "question", "correction", "target")
# For each piece of gaze: its sample's time on the task's clock, and when a frame came to draw it.
NOTE_ARRIVALS = """
window.arrivals = [];
window.EventSource = class extends EventSource {
  constructor(address) {
    super(address);
    this.addEventListener("message", (event) => {
      const { gaze, episode } = JSON.parse(event.data);
      if (episode !== undefined) requestAnimationFrame(() => arrivals.push(null));
      if (gaze) requestAnimationFrame(() => arrivals.push([gaze[0], Date.now()]));
    });
  }
};
"""


class PacedDisplay(VirtualDisplay):
    """Keeps to the real clock, but jumps over the pages and gaze checks around the trials.

    Like the runner's own benchmark, it hands over a frame's samples at a time, and times the runner
    until it waits again.
    """

    def __init__(self, refresh_hz: float) -> None:
        super().__init__(refresh_hz)
        self.work_ms: list[float] = []
        # The same without the time in which other threads and programs had the processor.
        self.own_work_ms: list[float] = []
        # The system's time at which the task's clock read zero, as of the latest trial.
        self.zero_ms = self._zero_ms = time.time() * 1000
        self.trials_ms = [math.inf, 0.0]
        self._phase, self._woke_s, self._own_woke_s = "page", 0.0, 0.0

    def raised_priority(self) -> AbstractContextManager[None]:
        return raised_priority()

    def now_ms(self) -> float:
        return time.time() * 1000 - self._zero_ms

    def show(self, scene: Scene, /) -> float:
        self._note_work()
        self._phase = scene.phase
        refresh_ms = math.ceil((self.now_ms() + DRAWING_MS) / self.frame_ms) * self.frame_ms
        self._wait_for(refresh_ms, eager=True)
        if scene.phase in TIMED_PHASES:
            self.zero_ms = self._zero_ms
            self.trials_ms = [min(self.trials_ms[0], refresh_ms), refresh_ms]
        return self.now_ms()

    def idle(self, until_ms: float, /, eager: bool) -> None:
        self._note_work()
        if self._phase in SKIPPED_PHASES and math.isfinite(until_ms):
            self._zero_ms -= max(until_ms - self.now_ms(), 0)
        self._wait_for(min(until_ms, self.now_ms() + self.frame_ms), eager)
        self._woke_s, self._own_woke_s = time.perf_counter(), time.thread_time()

    def _wait_for(self, end_ms: float, eager: bool) -> None:
        """Wait as the real window does: asleep, but for the last moments."""
        while (left_ms := end_ms - self.now_ms()) > 0:
            if not eager and left_ms > 3:
                time.sleep(0.001)

    def _note_work(self) -> None:
        if self._woke_s and self._phase in TIMED_PHASES:
            self.work_ms.append((time.perf_counter() - self._woke_s) * 1000)
            self.own_work_ms.append((time.thread_time() - self._own_woke_s) * 1000)
        self._woke_s = 0.0


class Played(NamedTuple):
    display: PacedDisplay
    late_flips: int


def play(study: Path, participant: str, seed: int, with_console: bool) -> Played:
    display, console = PacedDisplay(120), OperatorConsole()

    class PacedEquipment(Equipment):
        def open_display(self) -> PacedDisplay:
            return display

    with ExitStack() as on_exit:
        feeds: list[Any] = []
        if with_console:
            feeds.append(on_exit.enter_context(console_feed(study, console)))
            eventually(console.is_page_open)
        sizes = [f"saccade.{size}" for size in SIZES]
        overrides = [*sizes, "synthetic.mistake_probability=0"]
        request = VisitRequest(
            study, participant, "saccade", headless=True, overrides=overrides, seed=seed
        )
        session = run_visit(request, console, partial(PacedEquipment, listeners=feeds))
    quality = measure_quality(session, survey_gaze(session))
    return Played(display, quality.summary["late_flips"])


def gaze_ages_ms(arrivals: list[list[float] | None], display: PacedDisplay) -> list[float]:
    """Return the age that the gaze on the page had reached each time that it was replaced."""
    first_ms, last_ms = display.trials_ms
    return [
        newer[1] - (display.zero_ms + older[0])
        for older, newer in pairwise(arrivals)
        if older and newer and first_ms <= older[0] <= last_ms
    ]


def rows_of(case: str, played: Played, alone: Played) -> Iterator[Row]:
    work_ms = float(np.percentile(played.display.work_ms, 99))
    what = f"work per frame, 99th percentile of {len(played.display.work_ms)} (ms)"
    yield judged(case, what, work_ms, "< 1", work_ms < 1)
    own_ms = float(np.percentile(played.display.own_work_ms, 99))
    yield {"case": case, "measure": "the same in its thread's processor time (ms)", "ours": own_ms}
    if played is alone:
        yield {"case": case, "measure": "late flips", "ours": played.late_flips}
    else:
        is_met = played.late_flips <= alone.late_flips
        yield judged(case, "late flips", played.late_flips, f"<= {alone.late_flips}", is_met)


def measure(seed: int) -> list[Row]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")

        def play_in(name: str, with_console: bool) -> Played:
            # The same ID in an empty study gets the same trials.
            played = play(study, "1", seed, with_console)
            (study / "data").rename(folder / name)
            return played

        create_study(study := folder / "study")
        alone = play_in("alone", with_console=False)
        with serving(study) as served, browser(folder / "profile") as page:
            page.send("Page.addScriptToEvaluateOnNewDocument", source=NOTE_ARRIVALS)
            operator = Operator(page)
            operator.open(served.address)
            operator.sees("Start a visit")
            # Or else the browser would report every event to a debugger that is not reading.
            page.send("Network.disable")
            watched = play_in("watched", with_console=True)
            ages_ms = gaze_ages_ms(page.value("arrivals"), watched.display)
            page.send("Debugger.enable")
            page.send("Runtime.evaluate", expression="setTimeout(() => { debugger; })")
            page.await_event("Debugger.paused", "")
            stalled = play_in("stalled", with_console=True)
    age_ms = float(np.percentile(ages_ms, 99))
    what = f"age of the gaze on the page as it is replaced, 99th percentile of {len(ages_ms)} (ms)"
    return [
        *rows_of("no console", alone, alone),
        *rows_of("page open", watched, alone),
        judged("page open", what, age_ms, "< 100", age_ms < 100),
        *rows_of("page stalled", stalled, alone),
    ]
