"""The chance of everything that can happen in a trial, for every observer on a grid.

A trial is nine orientations and an answer. Its mirror image is as likely, so each trial is turned
to start with a +1 patch, which leaves 512 patterns. A person's data are their counts.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import stats

from gazebias.analysis.saccade.columns import (
    FOVEATED,
    LAST_PAIR,
    PATCHES,
    SACCADES,
    SKIPPED,
    match_probabilities,
    values_of,
)
from gazebias.analysis.saccade.fitting.saccades import (
    MOVES,
    ORIENTATIONS,
    REACH,
    STEPS,
    make_sampler,
    patch_moves,
    saccade_chances,
)
from gazebias.sessions.errors import GazebiasError

# Each grid value stands for the cell between two edges.
SIGMA_EDGES = np.geomspace(0.1, 10, 37)
SIGMAS = np.sqrt(SIGMA_EDGES[1:] * SIGMA_EDGES[:-1])
LAPSE_EDGES = np.linspace(0, 1, 33) ** 2
LAPSES = (LAPSE_EDGES[1:] + LAPSE_EDGES[:-1]) / 2
N_COGNITIVE = np.array([1, 2, 3, 4, 6, 10, 15, 25, 50, 100])
# Places along the observer axis.
SAMPLING = slice(len(N_COGNITIVE))
EXACT = len(N_COGNITIVE)
RANDOM = EXACT + 1
# The table of the likelihood takes over 100 MB for each.
MOST_MATCH_PROBABILITIES = 8

_IN_ORDER = [*itertools.chain(*zip(FOVEATED[1:], SKIPPED, strict=True)), *LAST_PAIR, "choice"]
PATTERNS = pd.DataFrame(itertools.product([1, -1], repeat=len(_IN_ORDER)), columns=_IN_ORDER)
PATTERNS[FOVEATED[0]] = 1


@dataclass(frozen=True)
class Likelihood:
    # (sigma, observer, lapse, pattern); it sums to 1 over patterns.
    chances: np.ndarray
    log_chances: np.ndarray
    # For each pattern, the chance that its answer is right.
    correct: np.ndarray


# One table for all trials, or one for each value of their column match_probability.
Likelihoods = Likelihood | Mapping[float, Likelihood]


def likelihoods_for(trials: pd.DataFrame, n_sensory: int) -> Likelihoods:
    """The tables that these trials need."""
    chances = np.unique(match_probabilities(trials)).tolist()
    if len(chances) > MOST_MATCH_PROBABILITIES:
        raise GazebiasError(
            f"match_probability has {len(chances)} values, and the observer can be fitted with up "
            f"to {MOST_MATCH_PROBABILITIES}. Round them, or analyse the trials in parts."
        )
    tables = {chance: likelihood(chance, n_sensory) for chance in chances}
    return tables[chances[0]] if len(tables) == 1 else tables


def by_likelihood(
    trials: pd.DataFrame, tables: Likelihoods
) -> list[tuple[pd.DataFrame, Likelihood]]:
    """The trials in parts, each with the table that holds for it."""
    if isinstance(tables, Likelihood):
        return [(trials, tables)]
    return [(rows, tables[chance]) for chance, rows in trials.groupby("match_probability")]


def count_patterns(trials: pd.DataFrame) -> np.ndarray:
    turned = values_of(trials, _IN_ORDER) != values_of(trials, FOVEATED[:1])
    return np.bincount(turned @ 2 ** np.arange(len(_IN_ORDER))[::-1], minlength=len(PATTERNS))


@lru_cache(maxsize=2)
def likelihood(match_probability: float, n_sensory: int) -> Likelihood:
    """The chance of each pattern of patches and answer, for every observer on the fit's grid."""
    sampler = make_sampler(match_probability, n_sensory, N_COGNITIVE)
    matches = PATTERNS[PATCHES].eq(PATTERNS["choice"], axis=0).to_numpy()
    if_right, if_wrong = (
        np.where(matches, chance, 1 - chance).prod(axis=1)
        for chance in (match_probability, 1 - match_probability)
    )
    # Either target of a pair could have been the chosen one.
    stimuli = (if_right + if_wrong) * 2**SACCADES
    lapse_counts = stats.binom.pmf(np.arange(SACCADES + 1), SACCADES, LAPSES[:, None])
    chances = np.empty((len(SIGMAS), RANDOM + 1, len(LAPSES), len(PATTERNS)))
    for index, sigma in enumerate(SIGMAS):
        by_lapses = _behaviour(
            saccade_chances(sigma, sampler), patch_moves(sigma, match_probability)
        )
        answers = lapse_counts @ by_lapses
        answers = answers.reshape(*answers.shape[:2], -1, 2)
        answers += LAPSES[:, None, None] * (answers.mean(axis=-1, keepdims=True) - answers)
        chances[index] = answers.reshape(chances.shape[1:]) * stimuli
    return Likelihood(chances, np.log(chances), if_right / (if_right + if_wrong))


def _behaviour(saccades: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """(observer, lapsed saccades, pattern): the chance of the saccades and an attentive answer."""
    at_random = np.broadcast_to(moves[:, None, :] / 2, saccades.shape[1:])[None]
    saccades = np.concatenate([saccades, at_random])
    # (observer, lapsed saccades, path so far, steps from the skipped patches)
    state = np.ones((len(saccades), 1, 1, 1))
    foveated = np.array([1])
    for done in range(SACCADES):
        beliefs = _beliefs(foveated, state)
        # Of the ways to place that many lapses, this share puts one on the present saccade.
        now = (np.arange(done + 2) / (done + 1))[:, None, None]
        attentive, lapsed = (_advance(state, table, beliefs) for table in (saccades, at_random))
        state = (1 - now) * np.pad(attentive, [(0, 0), (0, 1), (0, 0), (0, 0)])
        state += now * np.pad(lapsed, [(0, 0), (1, 0), (0, 0), (0, 0)])
        foveated = (foveated[:, None] + ORIENTATIONS.repeat(2)).ravel()
    last_pairs = np.array([np.convolve(a, b) for a in moves for b in moves])
    final = _beliefs(foveated, state)[..., None] + np.arange(-2 * STEPS, 2 * STEPS + 1)
    says_plus = (1 + np.sign(final)) / 2 @ last_pairs.T
    answers = np.stack([says_plus, 1 - says_plus], axis=-1)
    patterns = np.einsum("olps,psac->olpac", state, answers, optimize=True)
    return patterns.reshape(*state.shape[:2], -1)


def _beliefs(foveated: np.ndarray, state: np.ndarray) -> np.ndarray:
    """(path, steps from the skipped patches): the belief in steps."""
    width = state.shape[-1]
    return foveated[:, None] * STEPS + np.arange(width) - width // 2


def _advance(state: np.ndarray, saccades: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """Branch each path four ways, by the orientations of the chosen and the skipped patch."""
    observers, lapses, paths, width = state.shape
    table = saccades.reshape(len(saccades), 4, -1, len(MOVES))[:, :, beliefs + REACH]
    # (observer, path, branch, steps before, steps after): a band, so a product does the sums.
    band = np.zeros((len(table), paths, 4, width, width + len(MOVES) - 1))
    before = np.arange(width)[:, None]
    band[..., before, before + np.arange(len(MOVES))] = table.swapaxes(1, 2)
    after = state.swapaxes(1, 2)[:, :, None] @ band
    return after.transpose(0, 3, 1, 2, 4).reshape(observers, lapses, 4 * paths, -1)
