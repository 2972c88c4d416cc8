"""Simulate observers over a grid of peripheral noise and sample counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd

from gazebias.analysis.saccade.observer_map import kernel
from gazebias.analysis.saccade.simulation.sensing import SIGMA_FOVEA
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import random_stream

SIGMA_RANGE = (0.1, 5.0)
MOST_COGNITIVE_SAMPLES = 100
TRIALS_PER_BATCH = 2000


@dataclass(frozen=True)
class Simulation:
    """What every cell shares. `trials` is the number in each."""

    trials: int = 100_000
    seed: int = 0
    match_probability: float = 0.7
    sigma_fovea: float = SIGMA_FOVEA


def default_axes(size: int) -> tuple[np.ndarray, list[int]]:
    """Log-spaced noises and sample counts. Counts that would round alike move up to differ."""
    counts = np.geomspace(1, MOST_COGNITIVE_SAMPLES, size).round()
    distinct = np.maximum(counts, np.arange(1, size + 1))
    return np.geomspace(*SIGMA_RANGE, size), distinct.astype(int).tolist()


def simulate_grid(
    sigmas: Sequence[float] | np.ndarray,
    n_sensory: int | None,
    n_cognitive: Sequence[int | None],
    simulation: Simulation,
    *,
    workers: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row for each noise and n_cognitive, judged by the observer's own belief.

    A sample count of None is exact, and is missing in the table.
    """
    noises = np.array(sigmas, float)
    samples = np.array([count or kernel.EXACT for count in n_cognitive], np.int64)
    sizes = n_sensory or kernel.EXACT, samples.max()
    chance = simulation.match_probability

    def play_batch(start: int) -> np.ndarray:
        trials = min(TRIALS_PER_BATCH, simulation.trials - start)
        rng = random_stream(simulation.seed, "observer map", start)
        draws = kernel.draw_trials(trials, *sizes, chance, rng)
        return kernel.play(draws, noises, samples, float(simulation.sigma_fovea), chance)

    starts = range(0, simulation.trials, TRIALS_PER_BATCH)
    threads = joblib.Parallel(workers or -1, backend="threading", return_as="generator")
    counts = np.zeros((len(noises) * len(samples), 3), np.int64)
    label = f"Simulating observers with n_sensory {n_sensory or 'exact'}"
    progress(label, 0, len(starts))
    for done, batch in enumerate(threads(map(joblib.delayed(play_batch), starts)), start=1):
        counts += batch.reshape(counts.shape)
        progress(label, done, len(starts))
    return pd.DataFrame(
        {
            "sigma_periphery": noises.repeat(len(samples)),
            "n_sensory": pd.array([n_sensory] * len(counts), "Int64"),
            "n_cognitive": pd.array([*n_cognitive] * len(noises), "Int64"),
            "accuracy": counts[:, kernel.CORRECT] / simulation.trials,
            "confirmatory": counts[:, kernel.CONFIRMATORY] / counts[:, kernel.INFORMATIVE],
        }
    )
