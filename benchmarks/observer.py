"""The observer's map against vectorised NumPy, and the time to analyse ten people."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
from rows import Row, beside, judged

from gazebias.analysis.saccade.observer_map.grid import MapSettings, default_axes, simulate_grid
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort
from gazebias.analysis.saccade.simulation.sensing import (
    SIGMA_FOVEA,
    category_ratio,
    entropy,
    expectation,
    misreading_chances,
    patch_log_odds,
    sensory_term,
)
from gazebias.sessions.saccade.analysis_settings import SaccadeCohort
from gazebias.sessions.saccade.columns import PAPER_SACCADES
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.storage.files import write_csv

SIZE = 21
TRIALS = 100_000
N_SENSORY = 100
MATCH = 0.7
WORKERS = 2


def numpy_row(sigma: float, n_cognitive: list[int], seed: int) -> list[tuple[float, float]]:
    """Accuracy and bias in one row of the map, vectorised over trials.

    Like our kernel, it works out only once what does not depend on n_cognitive.
    """
    rng = random_stream(seed, "numpy map", str(sigma))
    shown = np.where(rng.random((9, TRIALS)) < MATCH, 1.0, -1.0)
    peripheral = patch_log_odds(shown, rng.standard_normal(shown.shape), sigma)
    foveal = patch_log_odds(shown, rng.standard_normal(shown.shape), SIGMA_FOVEA)
    first, skipped = category_ratio(foveal[0], MATCH), category_ratio(peripheral, MATCH)
    foveated = category_ratio(peripheral + foveal, MATCH)
    if_plus, if_minus = misreading_chances(peripheral, MATCH)
    entropy_plus, entropy_minus = entropy(if_plus), entropy(if_minus)
    coins = rng.random((PAPER_SACCADES, TRIALS)) < 0.5
    cells = []
    for samples in n_cognitive:
        odds, confirmatory, informative = first, 0, 0
        for saccade in range(PAPER_SACCADES):
            a, b = 2 * saccade + 1, 2 * saccade + 2
            pair = slice(a, b + 1)
            belief = odds / (1 + odds)
            sensory, cognitive = (rng.binomial(n, belief) / n for n in (N_SENSORY, samples))
            scores = sensory_term(sensory, if_plus[pair], if_minus[pair])
            scores -= expectation(cognitive, entropy_plus[pair], entropy_minus[pair])
            takes_b = (scores[1] > scores[0]) | ((scores[1] == scores[0]) & coins[saccade])
            differ = shown[a] != shown[b]
            agrees = (takes_b == (shown[b] > 0)) == (belief > 0.5)
            confirmatory += np.count_nonzero(differ & agrees)
            informative += np.count_nonzero(differ)
            odds = odds * np.where(takes_b, foveated[b] * skipped[a], foveated[a] * skipped[b])
        cells.append((np.mean(odds * skipped[7] * skipped[8] > 1), confirmatory / informative))
    return cells


def measure_map(seed: int) -> list[Row]:
    sigmas, n_cognitive = default_axes(SIZE)
    simulate_grid(sigmas, N_SENSORY, n_cognitive, MapSettings(100))  # Compile first.
    start = time.perf_counter()
    grid = simulate_grid(sigmas, N_SENSORY, n_cognitive, MapSettings(TRIALS, seed), workers=WORKERS)
    ours_s = time.perf_counter() - start
    start = time.perf_counter()
    rows = joblib.Parallel(WORKERS, backend="threading")(
        joblib.delayed(numpy_row)(sigma, n_cognitive, seed) for sigma in sigmas
    )
    theirs_s = time.perf_counter() - start
    gap = np.abs(grid[["accuracy", "confirmatory"]].to_numpy() - np.concatenate(rows)).max()
    case = f"{SIZE} x {SIZE} map, {TRIALS:,} trials a cell, {WORKERS} threads each"
    ratio = theirs_s / ours_s
    return [
        judged(case, "seconds", ours_s, ">= 5", ratio >= 5)
        | beside("vectorised NumPy", theirs_s, ratio),
        {"case": case, "measure": "largest gap between the two maps", "ours": float(gap)},
    ]


def measure_analysis(seed: int) -> list[Row]:
    """The whole command in a new process, from the table to the report."""
    trials = simulate_cohort(SaccadeCohort(), 10, 250, MATCH, random_stream(seed, "ten people"))
    with tempfile.TemporaryDirectory() as folder:
        write_csv(Path(folder, "people.csv"), trials)
        command = [sys.executable, "-m", "gazebias.cli"]
        start = time.perf_counter()
        arguments = ["analyze", "people.csv", "--out", "report"]
        subprocess.run([*command, *arguments], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - start
    return [judged("saccade analysis, 10 x 250", "seconds", seconds, "< 30", seconds < 30)]


def measure(seed: int) -> list[Row]:
    return measure_map(seed) + measure_analysis(seed)


if __name__ == "__main__":
    print(*measure(seed=0), sep="\n")
