"""Simulate the paper's observer over a grid of peripheral noise and numbers of cognitive samples.

Each *cell* of the grid is one observer, who plays many trials. Its accuracy and its share of
confirmatory saccades make the map of `gazebias observer`. The loop is compiled by numba, and
decides by the same equations (simulation/sensing.py) as the step-by-step `Observer`.

Every cell plays the same trials with the same noise and samples, which makes the map smooth. It
also makes it fast: observers who differ only in n_cognitive share all their work for as long as
they pick the same targets. The category is +1 throughout, since -1 is its mirror image.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from numba import njit
from numba.extending import register_jitable

from gazebias.analysis.saccade.columns import NO_CUE, PAPERS_MATCH_PROBABILITY
from gazebias.analysis.saccade.simulation.sensing import (
    SIGMA_FOVEA,
    category_ratio,
    entropy,
    expectation,
    misreading_chances,
    patch_log_odds,
    sensory_term,
)
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.saccade.columns import PAPER_SACCADES, patch_columns
from gazebias.sessions.seeds import random_stream

# This lets compiled code call the equations, and spares their other users the import of numba.
for _equation in (
    category_ratio,
    entropy,
    expectation,
    misreading_chances,
    patch_log_odds,
    sensory_term,
):
    register_jitable(_equation)

SIGMA_RANGE = (0.1, 5.0)
MOST_COGNITIVE_SAMPLES = 100
TRIALS_PER_BATCH = 2000
# In compiled code, this sample count stands for the exact computation.
NO_SAMPLING = 0
# What is counted in each cell: right answers, saccades to the target that agrees with the belief,
# and all saccades between two targets that differ.
CORRECT, CONFIRMATORY, INFORMATIVE = range(3)


@dataclass(frozen=True)
class MapSettings:
    """What every cell of a map shares. `trials` is the number that each plays."""

    trials: int = 100_000
    seed: int = 0
    match_probability: float = PAPERS_MATCH_PROBABILITY
    sigma_fovea: float = SIGMA_FOVEA
    saccades: int = PAPER_SACCADES
    prior_validity: float = NO_CUE


class MapAxes(NamedTuple):
    """The values of the peripheral noise and of the cognitive samples that a map crosses."""

    sigmas: np.ndarray
    n_cognitive: list[int]


def default_axes(size: int) -> MapAxes:
    """Space so many values of each evenly on a log scale. Counts that would round alike move up."""
    counts = np.geomspace(1, MOST_COGNITIVE_SAMPLES, size).round()
    distinct = np.maximum(counts, np.arange(1, size + 1))
    return MapAxes(np.geomspace(*SIGMA_RANGE, size), distinct.astype(int).tolist())


def simulate_grid(
    sigmas: Sequence[float] | np.ndarray,
    n_sensory: int | None,
    n_cognitive: Sequence[int | None],
    settings: MapSettings,
    *,
    workers: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Tabulate accuracy and the confirmatory share, with a row for each noise and n_cognitive.

    A saccade is judged by the observer's own belief. A sample count of None is exact, and is
    missing in the table. Each batch has its own seed, so the result does not depend on `workers`.
    """
    noises = np.array(sigmas, float)
    cognitive_samples = np.array([count or NO_SAMPLING for count in n_cognitive], np.int64)
    match_probability = settings.match_probability

    def play_batch(first_trial: int) -> np.ndarray:
        batch = _Batch.draw(
            min(TRIALS_PER_BATCH, settings.trials - first_trial),
            n_sensory or NO_SAMPLING,
            cognitive_samples.max(),
            settings,
            random_stream(settings.seed, "observer map", first_trial),
        )
        return _play(
            batch, noises, cognitive_samples, float(settings.sigma_fovea), match_probability
        )

    starts = range(0, settings.trials, TRIALS_PER_BATCH)
    threads = joblib.Parallel(workers or -1, backend="threading", return_as="generator")
    counts = np.zeros((len(noises) * len(cognitive_samples), 3), np.int64)
    label = f"Simulating observers with n_sensory {n_sensory or 'exact'}"
    progress(label, 0, len(starts))
    for done, batch_counts in enumerate(threads(map(joblib.delayed(play_batch), starts)), start=1):
        counts += batch_counts.reshape(counts.shape)
        progress(label, done, len(starts))
    return pd.DataFrame(
        {
            "sigma_periphery": noises.repeat(len(cognitive_samples)),
            "n_sensory": pd.array([n_sensory] * len(counts), "Int64"),
            "n_cognitive": pd.array(list(n_cognitive) * len(noises), "Int64"),
            "accuracy": counts[:, CORRECT] / settings.trials,
            "confirmatory": counts[:, CONFIRMATORY] / counts[:, INFORMATIVE],
        }
    )


class _Batch(NamedTuple):
    """All that is random in a batch of trials."""

    # (trial, patch). Patch 0 is the first one foveated, and the others follow in pairs.
    orientations: np.ndarray
    peripheral_noise: np.ndarray
    # (trial, fixation). A coin settles a tie in the saccade or the answer that ends the fixation.
    foveal_noise: np.ndarray
    coins: np.ndarray
    # (trial, saccade, sample). A sample of the belief is +1 if its uniform number is below it.
    sensory_uniforms: np.ndarray
    cognitive_uniforms: np.ndarray
    # For each trial, the odds of +1 that its cue states.
    prior_odds: np.ndarray

    @classmethod
    def draw(
        cls,
        trials: int,
        n_sensory: int,
        n_cognitive: int,
        settings: MapSettings,
        rng: np.random.Generator,
    ) -> "_Batch":
        saccades, validity = settings.saccades, settings.prior_validity
        patches = (trials, len(patch_columns(saccades)))
        odds = validity / (1 - validity)
        return cls(
            orientations=np.where(rng.random(patches) < settings.match_probability, 1.0, -1.0),
            peripheral_noise=rng.standard_normal(patches),
            foveal_noise=rng.standard_normal((trials, saccades + 1)),
            coins=rng.random((trials, saccades + 1)) < 0.5,
            sensory_uniforms=rng.random((trials, saccades, n_sensory), np.float32),
            cognitive_uniforms=rng.random((trials, saccades, n_cognitive), np.float32),
            prior_odds=np.where(rng.random(trials) < validity, odds, 1 / odds),
        )


class _Target(NamedTuple):
    """What follows from a target's readings whatever the belief, and so is computed only once."""

    orientation: float
    # The chance that it was misread if the category is +1 and if it is -1, and the two entropies.
    if_plus: float
    if_minus: float
    entropy_plus: float
    entropy_minus: float
    # The factor by which it multiplies the odds of +1, if it is skipped and if it is foveated.
    ratio_skipped: float
    ratio_foveated: float


@njit(cache=True, nogil=True, error_model="numpy")
def _play(
    batch: _Batch,
    sigmas: np.ndarray,
    n_cognitive: np.ndarray,
    sigma_fovea: float,
    match_probability: float,
) -> np.ndarray:
    """Count CORRECT, CONFIRMATORY and INFORMATIVE, with the axes (sigma, n_cognitive, which).

    The paths through a trial form a binary tree. Node 1 is its root, and from node n the first
    target, a, leads to node 2n and the second, b, to 2n + 1. The odds and the sensory terms depend
    only on the node, so the first observer to arrive there computes them for all the others.
    """
    orientations, noise, foveal_noise, coins, sensory_uniforms, cognitive_uniforms, prior_odds = (
        batch
    )
    _, saccades, n_sensory = sensory_uniforms.shape
    counts = np.zeros((len(sigmas), len(n_cognitive), 3), np.int64)
    node_count = 2 ** (saccades + 1)
    odds = np.empty(node_count)
    sensory_a, sensory_b = np.empty(node_count), np.empty(node_count)
    visited = np.empty(node_count, np.bool_)
    observers_node = np.empty(len(n_cognitive), np.int64)

    for trial in range(len(orientations)):
        first = patch_log_odds(orientations[trial, 0], foveal_noise[trial, 0], sigma_fovea)
        odds[1] = prior_odds[trial] * category_ratio(first, match_probability)
        for row, sigma in enumerate(sigmas):
            observers_node[:] = 1
            visited[:] = False
            for saccade in range(saccades):
                patch = 2 * saccade + 1
                at_fovea = foveal_noise[trial, saccade + 1], sigma_fovea, match_probability
                a = _read(orientations[trial, patch], noise[trial, patch], sigma, *at_fovea)
                b = _read(orientations[trial, patch + 1], noise[trial, patch + 1], sigma, *at_fovea)
                for column, samples in enumerate(n_cognitive):
                    node = observers_node[column]
                    belief = odds[node] / (1 + odds[node])
                    if not visited[node]:
                        visited[node] = True
                        mean = _sample_mean(sensory_uniforms, trial, saccade, n_sensory, belief)
                        sensory_a[node] = sensory_term(mean, a.if_plus, a.if_minus)
                        sensory_b[node] = sensory_term(mean, b.if_plus, b.if_minus)
                        odds[2 * node] = odds[node] * a.ratio_foveated * b.ratio_skipped
                        odds[2 * node + 1] = odds[node] * b.ratio_foveated * a.ratio_skipped
                    mean = _sample_mean(cognitive_uniforms, trial, saccade, samples, belief)
                    score_a = sensory_a[node] - expectation(mean, a.entropy_plus, a.entropy_minus)
                    score_b = sensory_b[node] - expectation(mean, b.entropy_plus, b.entropy_minus)
                    # Booleans are combined and added without `if`, as the processor cannot predict
                    # a branch on a random choice.
                    takes_b = (score_b > score_a) | ((score_b == score_a) & coins[trial, saccade])
                    observers_node[column] = 2 * node + takes_b
                    if a.orientation != b.orientation:
                        goes_to_plus = takes_b == (b.orientation > 0)
                        counts[row, column, CONFIRMATORY] += goes_to_plus == (belief > 0.5)
                        counts[row, column, INFORMATIVE] += 1

            last_pairs_ratio = 1.0
            for patch in range(2 * saccades + 1, 2 * saccades + 3):
                log_odds = patch_log_odds(orientations[trial, patch], noise[trial, patch], sigma)
                last_pairs_ratio *= category_ratio(log_odds, match_probability)
            for column, node in enumerate(observers_node):
                final_odds = odds[node] * last_pairs_ratio
                says_plus = (final_odds > 1) | ((final_odds == 1) & coins[trial, -1])
                counts[row, column, CORRECT] += says_plus
    return counts


@register_jitable
def _read(
    orientation: float,
    noise: float,
    sigma: float,
    foveal_noise: float,
    sigma_fovea: float,
    match_probability: float,
) -> _Target:
    """Read a target in the periphery, and also as it would be read if it were then foveated."""
    log_odds = patch_log_odds(orientation, noise, sigma)
    foveated_log_odds = log_odds + patch_log_odds(orientation, foveal_noise, sigma_fovea)
    if_plus, if_minus = misreading_chances(log_odds, match_probability)
    return _Target(
        orientation,
        if_plus,
        if_minus,
        entropy(if_plus),
        entropy(if_minus),
        category_ratio(log_odds, match_probability),
        category_ratio(foveated_log_odds, match_probability),
    )


@register_jitable
def _sample_mean(
    uniforms: np.ndarray, trial: int, saccade: int, samples: int, belief: float
) -> float:
    """Give the share of +1 among the first so many samples of the belief at one saccade."""
    if samples == NO_SAMPLING:
        return belief
    # With 32-bit numbers throughout, the processor compares several samples at once.
    threshold = np.float32(belief)
    hits = np.int32(0)
    for sample in range(samples):
        hits = np.int32(hits + (uniforms[trial, saccade, sample] < threshold))
    return float(hits) / samples
