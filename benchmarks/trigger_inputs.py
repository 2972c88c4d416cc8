"""Stretches of gaze on which to score the trigger: cut from recordings, or made from a seed.

Gaze is x + iy in degrees. Except in a blink, it is turned so that the movement of interest goes
along +x, and a saccade is scaled to the task's step. Times count from that movement's onset.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc

from gazebias.hardware.recordings.read import read_recording

STEP_DEG = 2.88
LEAD_IN_MS, LEAD_OUT_MS = 100, 40

Gaze = NDArray[np.complex128]


class Case(NamedTuple):
    kind: str
    time_ms: NDArray[np.float64]
    gaze: Gaze
    end_ms: float = np.nan


def made_cases(rate_hz: int, count: int, random: np.random.Generator) -> Iterator[Case]:
    """Curved saccades of 22 to 32 ms, and microsaccades of up to half a degree."""
    time_ms = np.arange(-250, 70, 1000 / rate_hz)
    for _ in range(count):
        duration_ms = random.uniform(22, 32)
        done = betainc(2.5, 3, np.clip((time_ms + random.random()) / duration_ms, 0, 1))
        path = STEP_DEG * (done + 1j * random.normal(0, 0.15) * done * (1 - done))
        microsaccade = random.uniform(0.1, 0.5) * betainc(2.5, 3, np.clip(time_ms / 18, 0, 1))
        noise = random.normal(0, 0.01, (len(time_ms), 2)) @ [1, 1j]
        yield Case("saccade", time_ms, path + noise, duration_ms)
        anywhere = np.exp(2j * np.pi * random.random())
        yield Case("fixation", time_ms, microsaccade * anywhere + noise)
        yield Case("microsaccade at a target", time_ms, microsaccade + noise)


def recorded_cases(path: Path) -> Iterator[Case]:
    """Cases cut at the tracker's own event boundaries, from each eye."""
    recording = read_recording(path)
    for eye in recording.eyes:
        events = dict(list(recording.events[recording.events["eye"] == eye].groupby("kind")))
        if "saccade" in events:
            yield from _Eye(recording.samples, eye, events).cases()


class _Eye:
    def __init__(self, samples: pd.DataFrame, eye: str, events: dict[str, pd.DataFrame]) -> None:
        saccades = events["saccade"]
        size_px = np.hypot(*(saccades[f"end_{x}_px"] - saccades[f"start_{x}_px"] for x in "xy"))
        px_per_deg = (size_px / saccades["amplitude_deg"]).median()
        self.time_ms = samples["time_ms"].to_numpy()
        self.gaze = (samples[f"{eye}_x"] + 1j * samples[f"{eye}_y"]).to_numpy() / px_per_deg
        self.spans = {
            kind: rows[["start_ms", "end_ms"]].to_numpy() for kind, rows in events.items()
        }

    def cases(self) -> Iterator[Case]:
        saccades = [(-np.inf, -np.inf), *self.spans["saccade"], (np.inf, np.inf)]
        blinks_ms = self.spans.get("blink", np.empty((0, 2)))[:, 0]
        for before, (start, end), after in zip(saccades, saccades[1:], saccades[2:], strict=False):
            from_rest = start - before[1] >= LEAD_IN_MS
            if ((blinks_ms >= start) & (blinks_ms <= end)).any():
                yield from self._blink(start, end) if from_rest else ()
            elif after[0] - end >= LEAD_OUT_MS:
                yield from self._saccade(start, end) if from_rest else ()
                yield from self._landing(start, end, min(after[0] - 8, end + 450))
        for start, end in self.spans["fixation"]:
            if end - start >= 290 and (cut := self._cut(start + 20, start + 270, start)):
                yield Case("fixation", cut[0], cut[1] - cut[1].mean())

    def _saccade(self, start: float, end: float) -> Iterator[Case]:
        if end - start <= 60 and (cut := self._cut(start - LEAD_IN_MS, end + LEAD_OUT_MS, start)):
            time_ms, gaze = cut
            gaze = gaze - gaze[(time_ms >= -40) & (time_ms <= -10)].mean()
            step = gaze[time_ms >= end - start + 15].mean()
            if 2.2 <= abs(step) <= 3.6:
                yield Case("saccade", time_ms, gaze * STEP_DEG / step, end - start)
            elif abs(step) < 1:
                yield Case("small saccade", time_ms, gaze * abs(step) / step)

    def _landing(self, start: float, end: float, until: float) -> Iterator[Case]:
        """A fixation as the task meets it, from when the eye comes within a degree of its place."""
        if until - end >= 150 and (cut := self._cut(start, until, end)):
            time_ms, gaze = cut
            gaze = gaze - gaze[time_ms > 40].mean()
            near = np.argmax(np.abs(gaze) < 1)
            if 1.5 < abs(gaze[0]) < 5:
                yield Case("landing", time_ms[near:], gaze[near:] * abs(gaze[0]) / -gaze[0])

    def _blink(self, start: float, end: float) -> Iterator[Case]:
        if rest := self._cut(start - LEAD_IN_MS, start - 20, start):
            rows = slice(*np.searchsorted(self.time_ms, [start - LEAD_IN_MS, end]))
            yield Case("blink", self.time_ms[rows] - start, self.gaze[rows] - rest[1].mean())

    def _cut(
        self, start: float, end: float, zero: float
    ) -> tuple[NDArray[np.float64], Gaze] | None:
        """The samples between two times, unless any are missing."""
        rows = slice(*np.searchsorted(self.time_ms, [start, end + 0.1]))
        time_ms, gaze = self.time_ms[rows], self.gaze[rows]
        whole = np.diff([start, *time_ms, end]).max() <= 4 and np.isfinite(gaze).all()
        return (time_ms - zero, gaze) if whole else None
