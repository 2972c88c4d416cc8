"""How often the trigger changes the display in flight, beside a window round each target.

python benchmarks/trigger_scores.py            on gaze made from the seed, with the cost of a call
python benchmarks/trigger_scores.py FILE...    on real recordings, pooled
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from rows import Row, judged
from trigger_inputs import STEP_DEG, Case, Gaze, made_cases, recorded_cases

from gazebias.experiments.trigger import SaccadeTrigger
from gazebias.sessions.saccade.trigger_settings import TriggerSettings
from gazebias.sessions.seeds import random_stream

Answer = tuple[float, int] | None

SETTINGS = TriggerSettings()
WINDOW_DEG = 1.39
FRAME_MS = 1000 / 120
# The link, drawing, and scanning out to mid-screen. The wait for a refresh comes on top.
DELAY_MS = 3 + 1 + FRAME_MS / 2
EARLY_MS = -4
# The median distance between two draws of round Gaussian noise, in standard deviations.
MEDIAN_STEP_SD = 1.665
# Of each kind. With 1000, a true share of 0.3% would exceed 0.5% in one run of twelve.
MADE_CASES = 4000
FAULTS = ("wrong or early", "missed", "fired in fixation")


def staged(case: Case, noise: float, random: np.random.Generator) -> tuple[Gaze, Gaze]:
    """Gaze aimed at the first of two targets, with aiming and calibration error and more noise."""
    sixths = random.integers(6) + np.array([0, random.choice([-1, 1])])
    directions = np.exp(1j * np.pi / 3 * sixths)
    aim = random.normal(0.95, 0.07) * np.exp(1j * np.radians(random.normal(0, 5)))
    gaze = case.gaze if case.kind == "blink" else case.gaze * directions[0] * aim
    own_sd = np.nanmedian(np.abs(np.diff(gaze[: len(gaze) // 2]))) / MEDIAN_STEP_SD
    added = random.normal(0, own_sd * np.sqrt(noise**2 - 1), (len(gaze), 2))
    return gaze + (added + random.normal(0, 0.2, 2)) @ [1, 1j], STEP_DEG * directions


def by_trigger(case: Case, gaze: Gaze, targets: Gaze) -> Answer:
    trigger = SaccadeTrigger(SETTINGS, (0, 0), [(to.real, to.imag) for to in targets.tolist()])
    fired = trigger.feed(case.time_ms, gaze.real, gaze.imag)
    return (fired.decided_ms, fired.target) if fired else None


def by_window(case: Case, gaze: Gaze, targets: Gaze) -> Answer:
    distances = np.abs(gaze[:, None] - targets)
    inside = np.flatnonzero(distances.min(axis=1) < WINDOW_DEG)
    return (case.time_ms[inside[0]], int(distances[inside[0]].argmin())) if len(inside) else None


def outcomes(case: Case, answer: Answer) -> dict[str, float]:
    if case.kind != "saccade":
        return {f"fired in {case.kind}": answer is not None}
    decided_ms, target = answer or (np.inf, 0)
    wrong = target != 0 or decided_ms < EARLY_MS
    in_flight = 0 if wrong else np.clip((case.end_ms - decided_ms - DELAY_MS) / FRAME_MS, 0, 1)
    long = {"in flight, 24 ms or longer": in_flight} if case.end_ms >= 24 else {}
    return {"in flight": in_flight, **long, "wrong or early": wrong, "missed": answer is None}


def score(name: str, cases: Iterable[Case], noise: float, random: np.random.Generator) -> list[Row]:
    results: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for case in cases:
        scene = staged(case, noise, random)
        ours, theirs = (outcomes(case, rule(case, *scene)) for rule in (by_trigger, by_window))
        for outcome in ours:
            results[outcome].append((ours[outcome], theirs[outcome]))
    rows = []
    for outcome, pairs in sorted(results.items()):
        share, by_peer = np.mean(pairs, axis=0).round(4).tolist()
        row: Row = {"case": f"{name}, noise x {noise}", "measure": outcome, "ours": share}
        row |= {"peer": "window rule", "theirs": by_peer}
        if outcome == "in flight":
            row |= {"target": ">= 0.97", "met": share >= 0.97}
        elif outcome in FAULTS:
            row |= {"target": "<= 0.005", "met": share <= 0.005}
        rows.append(row)
    return rows


def cost(cases: Iterable[Case], random: np.random.Generator) -> Row:
    calls_us = []
    for case in cases:
        gaze, targets = staged(case, 3, random)
        trigger = SaccadeTrigger(SETTINGS, (0, 0), [(to.real, to.imag) for to in targets.tolist()])
        for sample in np.stack([case.time_ms, gaze.real, gaze.imag], axis=1)[..., None]:
            start = time.perf_counter()
            fired = trigger.feed(*sample)
            calls_us.append(1e6 * (time.perf_counter() - start))
            if fired:
                break
    slow_us = round(float(np.percentile(calls_us, 99)), 1)
    what = "microseconds, 99th percentile"
    return judged("one sample a call", what, slow_us, "< 100", slow_us < 100)


def measure(seed: int) -> list[Row]:
    random = random_stream(seed, "trigger benchmark")
    rows = []
    for rate_hz in (500, 1000, 2000):
        rows += score(f"made, {rate_hz} Hz", made_cases(rate_hz, MADE_CASES, random), 3, random)
    return [*rows, cost(made_cases(1000, 70, random), random)]


def measure_recordings(paths: list[Path], seed: int) -> list[Row]:
    cases = [case for path in paths for case in recorded_cases(path)]
    random = random_stream(seed, "trigger benchmark")
    rows = [row for noise in (1, 3) for row in score("recorded", cases * 8, noise, random)]
    return [dict(Counter(case.kind for case in cases)), *rows]


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]]
    for result in measure_recordings(files, seed=1) if files else measure(seed=1):
        print(result)
