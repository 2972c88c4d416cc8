"""The chance of everything that can happen in a trial, for every observer on the fit's grid.

What is seen of a trial is nine orientations and an answer. Its mirror image, with every sign
flipped, is as likely, so each trial is turned to start with a +1 patch. That leaves 512 *patterns*,
and a person's data are how often each occurred. Their log likelihood is then one product,

    sum over patterns of count * log chance

with a table of chances that is made once and serves everybody. Its axes are the peripheral noise
(`sigma`), the observer (each number of cognitive samples, then the exact observer, then one whose
saccades are random), the *lapse* (the chance that a saccade or an answer is made at random), and
the pattern. The table comes from the forward algorithm of a hidden Markov model, whose hidden state
is the belief, on the lattice of steps that saccades.py describes.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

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
    BeliefSamples,
    patch_moves,
    saccade_chances,
)
from gazebias.sessions.errors import GazebiasError

# The grid. Each value of sigma and of the lapse stands for the cell between two edges.
SIGMA_EDGES = np.geomspace(0.1, 10, 37)
SIGMAS = np.sqrt(SIGMA_EDGES[1:] * SIGMA_EDGES[:-1])
LAPSE_EDGES = np.linspace(0, 1, 33) ** 2
LAPSES = (LAPSE_EDGES[1:] + LAPSE_EDGES[:-1]) / 2
N_COGNITIVE = np.array([1, 2, 3, 4, 6, 10, 15, 25, 50, 100])
# Places along the observer axis.
SAMPLING = slice(len(N_COGNITIVE))
EXACT = len(N_COGNITIVE)
RANDOM = EXACT + 1
# Each match probability needs a table of its own, which takes over 100 MB.
MOST_MATCH_PROBABILITIES = 8

# A pattern's number has these as its binary digits, the highest first, with 1 for a -1 patch.
PATTERN_DIGITS = [*itertools.chain(*zip(FOVEATED[1:], SKIPPED, strict=True)), *LAST_PAIR, "choice"]
# Every pattern in that order, as a trial table.
PATTERNS = pd.DataFrame(
    itertools.product([1, -1], repeat=len(PATTERN_DIGITS)), columns=PATTERN_DIGITS
).assign(**{FOVEATED[0]: 1})
# A saccade can turn out in four ways, by the orientations of the chosen and the skipped patch.
BRANCHES = 4


@dataclass(frozen=True)
class Likelihood:
    """The table for one match probability."""

    # (sigma, observer, lapse, pattern). It sums to 1 over the patterns.
    chances: np.ndarray
    log_chances: np.ndarray
    # For each pattern, the chance that its answer names the true category.
    correct: np.ndarray


# One table for all trials, or one for each value of their column match_probability.
Likelihoods = Likelihood | Mapping[float, Likelihood]


class TrialsWithTable(NamedTuple):
    """Trials of one match probability, and the table that holds for them."""

    trials: pd.DataFrame
    table: Likelihood


def likelihoods_for(trials: pd.DataFrame, n_sensory: int) -> Likelihoods:
    """Make the tables that these trials need, for observers with so many sensory samples."""
    probabilities = np.unique(match_probabilities(trials)).tolist()
    if len(probabilities) > MOST_MATCH_PROBABILITIES:
        raise GazebiasError(
            f"match_probability has {len(probabilities)} values, and the observer can be fitted "
            f"with up to {MOST_MATCH_PROBABILITIES}. Round them, or analyse the trials in parts."
        )
    if len(probabilities) == 1:
        return likelihood(probabilities[0], n_sensory)
    return {probability: likelihood(probability, n_sensory) for probability in probabilities}


def by_likelihood(trials: pd.DataFrame, tables: Likelihoods) -> list[TrialsWithTable]:
    """Split trials by their match probability, and pair each part with its table."""
    if isinstance(tables, Likelihood):
        return [TrialsWithTable(trials, tables)]
    return [
        TrialsWithTable(rows, tables[probability])
        for probability, rows in trials.groupby("match_probability")
    ]


def count_patterns(trials: pd.DataFrame) -> np.ndarray:
    """Count how often each of PATTERNS, or its mirror image, occurs in some completed trials."""
    digits = values_of(trials, PATTERN_DIGITS) != values_of(trials, FOVEATED[:1])
    place_values = 2 ** np.arange(len(PATTERN_DIGITS))[::-1]
    return np.bincount(digits @ place_values, minlength=len(PATTERNS))


@lru_cache(maxsize=2)
def likelihood(match_probability: float, n_sensory: int) -> Likelihood:
    """Make the table of chances for one match probability.

        P(pattern) = P(these patches are shown) * P(these saccades and this answer | the patches)

    The second factor is computed once for each number of lapsed saccades. Each lapse rate is then
    only a binomial mixture of those, with the answer made at random at the same rate.
    """
    # The chance of the patches, if the answer is the true category and if it is not.
    backs_answer = PATTERNS[PATCHES].eq(PATTERNS["choice"], axis=0).to_numpy()
    if_right = np.where(backs_answer, match_probability, 1 - match_probability).prod(axis=1)
    if_wrong = np.where(backs_answer, 1 - match_probability, match_probability).prod(axis=1)
    # Each category has a chance of a half, and the mirror image doubles that again. A pattern also
    # does not say which of a pair's two places held the chosen patch.
    stimulus_chances = (if_right + if_wrong) * 2**SACCADES

    samples = BeliefSamples.of(match_probability, n_sensory, N_COGNITIVE)
    # (lapse, number of lapsed saccades)
    lapse_counts = stats.binom.pmf(np.arange(SACCADES + 1), SACCADES, LAPSES[:, None])
    observers = RANDOM + 1
    chances = np.empty((len(SIGMAS), observers, len(LAPSES), len(PATTERNS)))
    for index, sigma in enumerate(SIGMAS):
        saccades, moves = saccade_chances(sigma, samples), patch_moves(sigma, match_probability)
        behaviour = lapse_counts @ _behaviour_chances(saccades, moves)
        # The answer is a pattern's last digit. A lapse draws both answers towards their mean.
        by_answer = behaviour.reshape(observers, len(LAPSES), -1, 2)
        by_answer += LAPSES[:, None, None] * (by_answer.mean(axis=-1, keepdims=True) - by_answer)
        chances[index] = by_answer.reshape(behaviour.shape) * stimulus_chances
    return Likelihood(chances, np.log(chances), if_right / (if_right + if_wrong))


def _behaviour_chances(saccades: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Give the chance of each pattern's saccades and of its answer, if that answer is no lapse.

    The arguments come from `saccade_chances` and `patch_moves`. The result has the axes (observer,
    number of lapsed saccades, pattern), and averages over which saccades those were.

    A *path* is the orientations chosen and skipped so far. `state` has the chance of each path
    jointly with its *drift*, which is the sum of the skipped patches' moves. Its axes are
    (observer, number of lapsed saccades, path, drift), with a drift of 0 in the middle.
    """
    # A random saccade takes either target half of the time, whatever was read of them.
    at_random = np.broadcast_to(moves[:, None, :] / 2, saccades.shape[1:])[None]
    saccades = np.concatenate([saccades, at_random])
    state = np.ones((len(saccades), 1, 1, 1))
    # For each path, the sum of the foveated orientations. The first patch is +1.
    foveated_sums = np.array([1])
    for number in range(1, SACCADES + 1):
        beliefs = _beliefs_in_steps(foveated_sums, state)
        attentive = _after_saccade(state, saccades, beliefs)
        lapsed = _after_saccade(state, at_random, beliefs)
        # If k of the saccades so far were lapses, the chance that this is one is k / number.
        is_lapse = (np.arange(number + 1) / number)[:, None, None]
        state = np.zeros((len(saccades), number + 1, *attentive.shape[2:]))
        state[:, :-1] = (1 - is_lapse[:-1]) * attentive
        state[:, 1:] += is_lapse[1:] * lapsed
        foveated_sums = (foveated_sums[:, None] + ORIENTATIONS.repeat(2)).ravel()

    # (orientations of the last pair, their summed move)
    last_moves = np.array([np.convolve(a, b) for a in moves for b in moves])
    summed_moves = np.arange(-2 * STEPS, 2 * STEPS + 1)
    final_beliefs = _beliefs_in_steps(foveated_sums, state)[..., None] + summed_moves
    # The answer has the final belief's sign, and a coin decides at exactly 0.
    says_plus = (1 + np.sign(final_beliefs)) / 2 @ last_moves.T
    answers = np.stack([says_plus, 1 - says_plus], axis=-1)
    # o: observer, k: lapsed saccades, p: path, d: drift, l: last pair, a: answer
    patterns = np.einsum("okpd,pdla->okpla", state, answers, optimize=True)
    return patterns.reshape(len(saccades), SACCADES + 1, len(PATTERNS))


def _beliefs_in_steps(foveated_sums: np.ndarray, state: np.ndarray) -> np.ndarray:
    """Give the belief that goes with each (path, drift) of the state, in steps of the lattice."""
    drifts = state.shape[-1]
    return foveated_sums[:, None] * STEPS + np.arange(drifts) - drifts // 2


def _after_saccade(state: np.ndarray, saccades: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """Carry the state over one saccade: each path branches, and the skipped patch adds its move.

    new state[path and branch, drift + move]
        = sum of state[path, drift] * saccades[branch, belief at that path and drift, move]
    """
    observers, lapse_counts, paths, drifts = state.shape
    by_branch = saccades.reshape(len(saccades), BRANCHES, -1, len(MOVES))
    # (observer, path, branch, drift, move)
    move_chances = by_branch[:, :, beliefs + REACH].swapaxes(1, 2)
    # Shifting each row by its drift turns moves into new drifts, so that a product does the sum.
    transitions = np.zeros((len(saccades), paths, BRANCHES, drifts, drifts + len(MOVES) - 1))
    old_drift = np.arange(drifts)[:, None]
    transitions[..., old_drift, old_drift + np.arange(len(MOVES))] = move_chances
    # (observer, path, branch, lapsed saccades, new drift)
    after = state.swapaxes(1, 2)[:, :, None] @ transitions
    return np.moveaxis(after, 3, 1).reshape(observers, lapse_counts, BRANCHES * paths, -1)
