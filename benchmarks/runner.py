"""The whole runner: its work per frame, its memory, and its score on real saccades.

python benchmarks/runner.py              work and memory, with synthetic gaze
python benchmarks/runner.py CASES.csv    display changes in flight, with recorded saccades
"""

import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rows import Row, judged

from gazebias.experiments.engine.operator_console import OperatorConsole, Status
from gazebias.experiments.synthetic import devices, participant
from gazebias.experiments.synthetic.eye import Movement, SyntheticEye
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.session import Session
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Point

FRAME_MS = 1000 / 120
TIMED_PHASES = ("hold", "outcomes", "fixation", "patches", "cue", "answer")


def play(task: Any, seed: int, *overrides: str, console: OperatorConsole | None = None) -> Session:
    with TemporaryDirectory() as folder:
        create_study(Path(folder))
        request = VisitRequest(
            Path(folder), "1", task, headless=True, overrides=overrides, seed=seed
        )
        return run_visit(request, console)


def work_per_frame_ms(task: str, seed: int, *overrides: str) -> NDArray[np.float64]:
    """Hand the runner a frame's samples at a time, and time it until it waits again.

    That covers reading the samples (here also simulating them), storing them and deciding.
    """
    work_ms: list[float] = []
    state: dict[str, Any] = {"phase": "", "woke": 0.0}
    real_show = VirtualDisplay.show

    def note_work() -> None:
        if state["woke"] and state["phase"] in TIMED_PHASES:
            work_ms.append((time.perf_counter() - state["woke"]) * 1000)

    def idle(display: Any, until_ms: float, _eager: bool) -> None:
        note_work()
        display._now_ms = max(display._now_ms, min(until_ms, display._now_ms + FRAME_MS))
        state["woke"] = time.perf_counter()

    def show(display: Any, scene: Any) -> float:
        note_work()
        state.update(phase=scene.phase, woke=0.0)
        return real_show(display, scene)

    with mock.patch.multiple(VirtualDisplay, idle=idle, show=show):
        play(task, seed, *overrides)
    return np.array(work_ms)


def memory_growth_mb(seed: int) -> float:
    """From the tenth trial of a session of an hour to its last."""
    sizes: list[int] = []

    def note(status: Status) -> None:
        if status.done_trials in (10, status.total_trials):
            sizes.append(tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    try:
        play("bandit", seed, "bandit.main_trials=640", console=OperatorConsole(show_status=note))
    finally:
        tracemalloc.stop()
    return (sizes[-1] - sizes[0]) / 1e6


def measure(seed: int) -> list[Row]:
    rows: list[Row] = []
    for task, size in (("bandit", "bandit.main_trials=40"), ("saccade", "saccade.blocks=2")):
        p99_ms = float(np.percentile(work_per_frame_ms(task, seed, size), 99))
        what = "work per frame at 1000 Hz, 99th percentile (ms)"
        rows.append(judged(task, what, p99_ms, "< 1", p99_ms < 1))
    growth_mb, what = memory_growth_mb(seed), "growth of Python's memory (MB)"
    return [*rows, judged("an hour of the bandit task", what, growth_mb, "< 1", growth_mb < 1)]


class Trace(NamedTuple):
    """A recorded saccade from 0 to 1, with its time counted from the onset."""

    time_ms: NDArray[np.float64]
    path: NDArray[np.complex128]
    end_ms: float


def recorded_eye(
    traces: Iterator[Trace], flights: list[Movement], seed: int
) -> Callable[..., SyntheticEye]:
    """An eye whose saccades between patches are recorded ones, aimed a little off."""
    rng = np.random.default_rng(seed)

    class RecordedEye(SyntheticEye):
        flight: tuple[Movement, Trace] | None = None

        def look_at(self, point: Point, start_ms: float) -> float:
            shift_px = complex(*point) - complex(*self.goal)
            if not self.is_cued:
                return super().look_at(point, start_ms)
            trace, start_ms = next(traces), 2 * round(start_ms / 2)
            shift_px *= rng.normal(0.95, 0.07) * np.exp(1j * np.radians(rng.normal(0, 5)))
            self.flight = Movement(start_ms, start_ms + trace.end_ms, shift_px), trace
            self._movements.append(self.flight[0])
            flights.append(self.flight[0])
            return self.flight[0].end_ms

        def gaze_px(self, times_ms: NDArray[np.float64]) -> NDArray[np.complex128]:
            gaze = super().gaze_px(times_ms)
            if self.flight:
                (start_ms, end_ms, shift_px), trace = self.flight
                since_ms = times_ms - start_ms
                simulated = (1 - np.cos(np.pi * (since_ms / (end_ms - start_ms)).clip(0, 1))) / 2
                inside = (since_ms >= trace.time_ms[0]) & (since_ms <= trace.time_ms[-1])
                gaze += (
                    inside * shift_px * (np.interp(since_ms, trace.time_ms, trace.path) - simulated)
                )
            return gaze

        is_cued = False

    return RecordedEye


def changes_in_flight(traces: list[Trace], period_ms: int, seed: int) -> list[bool]:
    """For each cued saccade: did the right display reach mid-screen before it ended?"""
    flights: list[Movement] = []
    real_read, real_see = devices.SyntheticTracker.read, participant.SyntheticParticipant.see

    def read(tracker: Any) -> Samples:
        samples = real_read(tracker)
        return samples[samples["time_ms"] % period_ms == 0]

    def see(person: Any, scene: Any, at_ms: float) -> None:
        person.eye.is_cued = scene.phase == "cue"
        real_see(person, scene, at_ms)

    with (
        mock.patch.object(participant, "SyntheticEye", recorded_eye(cycle(traces), flights, seed)),
        mock.patch.object(participant.SyntheticParticipant, "see", see),
        mock.patch.object(devices.SyntheticTracker, "read", read),
    ):
        # The traces bring their own noise. Each is played about twelve times.
        trials = f"saccade.trials_per_block={len(traces)}"
        quiet = ("synthetic.mistake_probability=0", "synthetic.gaze_noise_deg=0.003")
        no_training = ("saccade.training_trials=0", "saccade.fovea_test.trials=0")
        session = play("saccade", seed, trials, *no_training, *quiet)
    flips_ms = np.array(
        [
            result[f"flip_ms_{k}"]
            for result in (episode.result or {} for episode in session.episodes("saccade"))
            for k in (1, 2, 3)
            if f"flip_ms_{k}" in result
            and (result["saccades_made"] >= k or result["abort_reason"] == "missed_landing")
        ]
    )
    return [
        bool(((flips_ms > f.start_ms) & (flips_ms + FRAME_MS / 2 <= f.end_ms)).any())
        for f in flights
    ]


def measure_recorded(cases: Path, seed: int) -> list[Row]:
    """`cases` has the columns case, kind, t_ms, x, y and end_ms."""
    by_period: dict[int, list[Trace]] = {}
    for _, rows in pd.read_csv(cases).query("kind == 'saccade'").groupby("case"):
        trace = Trace(rows.t_ms.to_numpy(), (rows.x + 1j * rows.y).to_numpy(), rows.end_ms.iloc[0])
        by_period.setdefault(round(np.median(np.diff(trace.time_ms))), []).append(trace)
    hits = [
        hit
        for period, traces in by_period.items()
        for hit in changes_in_flight(traces, period, seed)
    ]
    case = f"{len(hits)} recorded saccades through the whole runner"
    return [
        {
            "case": case,
            "measure": "share of display changes in flight",
            "ours": float(np.mean(hits)),
        }
    ]


if __name__ == "__main__":
    print(*(measure_recorded(Path(sys.argv[1]), 1) if sys.argv[1:] else measure(1)), sep="\n")
