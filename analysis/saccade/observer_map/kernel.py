"""The compiled loop behind the map. It decides by the same equations as `Observer`.

Every cell plays the same trials with the same noise and samples, which makes the map smooth. It
also makes it fast: observers who differ only in n_cognitive share all their work for as long as
they pick the same targets. The category is +1 throughout, since -1 is its mirror image.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from gazebias.analysis.saccade.columns import PATCHES, SACCADES
from gazebias.analysis.saccade.simulation.sensing import (
    category_ratio,
    entropy,
    expectation,
    misreading_chances,
    patch_log_odds,
    sensory_term,
)

for _equation in (
    category_ratio,
    entropy,
    expectation,
    misreading_chances,
    patch_log_odds,
    sensory_term,
):
    register_jitable(_equation)

# A sample count that stands for the exact computation.
EXACT = 0
CORRECT, CONFIRMATORY, INFORMATIVE = range(3)
PATCH_COUNT = len(PATCHES)


class Draws(NamedTuple):
    """All that is random in a batch of trials. Patch 0 is foveated; then come four pairs."""

    orientations: np.ndarray
    peripheral_noise: np.ndarray
    # (trial, fixation)
    foveal_noise: np.ndarray
    coins: np.ndarray
    # (trial, saccade, sample): a sample is +1 if its uniform number is below the belief.
    sensory: np.ndarray
    cognitive: np.ndarray


def draw_trials(
    trials: int,
    n_sensory: int,
    n_cognitive: int,
    match_probability: float,
    rng: np.random.Generator,
) -> Draws:
    return Draws(
        np.where(rng.random((trials, PATCH_COUNT)) < match_probability, 1.0, -1.0),
        rng.standard_normal((trials, PATCH_COUNT)),
        rng.standard_normal((trials, SACCADES + 1)),
        rng.random((trials, SACCADES + 1)) < 0.5,
        rng.random((trials, SACCADES, n_sensory), np.float32),
        rng.random((trials, SACCADES, n_cognitive), np.float32),
    )


@njit(cache=True, nogil=True, error_model="numpy")
def play(
    draws: Draws,
    sigmas: np.ndarray,
    n_cognitive: np.ndarray,
    sigma_fovea: float,
    match_probability: float,
) -> np.ndarray:
    """(sigma, n_cognitive, what): counts of CORRECT, CONFIRMATORY and INFORMATIVE."""
    counts = np.zeros((len(sigmas), len(n_cognitive), 3), np.int64)
    # The paths through a trial form a binary tree. Node 1 is its root, and the children of node n
    # are 2n and 2n + 1.
    odds = np.empty(2 ** (SACCADES + 1))
    sensory = np.empty((len(odds), 2))
    visited = np.empty(len(odds), np.bool_)
    nodes = np.empty(len(n_cognitive), np.int64)
    orientations, noise, foveal_noise, coins, sensory_draws, cognitive_draws = draws
    for trial in range(len(orientations)):
        first = patch_log_odds(orientations[trial, 0], foveal_noise[trial, 0], sigma_fovea)
        odds[1] = category_ratio(first, match_probability)
        for row, sigma in enumerate(sigmas):
            nodes[:] = 1
            visited[:] = False
            for saccade in range(SACCADES):
                at = 2 * saccade + 1
                shown = orientations[trial, at], orientations[trial, at + 1]
                seen = foveal_noise[trial, saccade + 1], sigma_fovea, match_probability
                a = _read(shown[0], noise[trial, at], sigma, *seen)
                b = _read(shown[1], noise[trial, at + 1], sigma, *seen)
                for column, samples in enumerate(n_cognitive):
                    node = nodes[column]
                    belief = odds[node] / (1 + odds[node])
                    if not visited[node]:
                        visited[node] = True
                        mean = _mean(sensory_draws, trial, saccade, sensory_draws.shape[2], belief)
                        sensory[node, 0] = sensory_term(mean, a.if_plus, a.if_minus)
                        sensory[node, 1] = sensory_term(mean, b.if_plus, b.if_minus)
                        odds[2 * node] = odds[node] * a.ratio_foveated * b.ratio_skipped
                        odds[2 * node + 1] = odds[node] * b.ratio_foveated * a.ratio_skipped
                    mean = _mean(cognitive_draws, trial, saccade, samples, belief)
                    score_a = sensory[node, 0] - expectation(mean, a.entropy_plus, a.entropy_minus)
                    score_b = sensory[node, 1] - expectation(mean, b.entropy_plus, b.entropy_minus)
                    takes_b = (score_b > score_a) | ((score_b == score_a) & coins[trial, saccade])
                    nodes[column] = 2 * node + takes_b
                    if shown[0] != shown[1]:
                        goes_plus = takes_b == (shown[1] > 0)
                        counts[row, column, CONFIRMATORY] += goes_plus == (belief > 0.5)
                        counts[row, column, INFORMATIVE] += 1
            last = 1.0
            for at in range(PATCH_COUNT - 2, PATCH_COUNT):
                log_odds = patch_log_odds(orientations[trial, at], noise[trial, at], sigma)
                last *= category_ratio(log_odds, match_probability)
            for column, node in enumerate(nodes):
                final = odds[node] * last
                counts[row, column, CORRECT] += (final > 1) | ((final == 1) & coins[trial, -1])
    return counts


class _Target(NamedTuple):
    """What is known of a target whatever the belief."""

    if_plus: float
    if_minus: float
    entropy_plus: float
    entropy_minus: float
    ratio_skipped: float
    ratio_foveated: float


@register_jitable
def _read(
    orientation: float,
    noise: float,
    sigma: float,
    foveal_noise: float,
    sigma_fovea: float,
    match_probability: float,
) -> _Target:
    log_odds = patch_log_odds(orientation, noise, sigma)
    foveated = log_odds + patch_log_odds(orientation, foveal_noise, sigma_fovea)
    if_plus, if_minus = misreading_chances(log_odds, match_probability)
    return _Target(
        if_plus,
        if_minus,
        entropy(if_plus),
        entropy(if_minus),
        category_ratio(log_odds, match_probability),
        category_ratio(foveated, match_probability),
    )


@register_jitable
def _mean(uniforms: np.ndarray, trial: int, saccade: int, samples: int, belief: float) -> float:
    """The share of the first so many samples that are +1."""
    if samples == EXACT:
        return belief
    threshold = np.float32(belief)
    hits = np.int32(0)
    for sample in range(samples):
        hits = np.int32(hits + (uniforms[trial, saccade, sample] < threshold))
    return float(hits) / samples
