"""The chance of a person's trials, for every observer on the fit's grid.

The grid's axes are the peripheral noise (`sigma`), the observer, and the *lapse* (the chance that a
saccade or an answer is made at random). The observers are one for each number of cognitive samples,
the exact observer, one whose saccades are random, and exact ones who misjudge the match
probability.

What is seen of a trial is its orientations and its answer. Its mirror image, with every sign
flipped, is as likely. So each trial is turned to have a +1 cue, or without a cue to start with a +1
patch. What is left is its *pattern*. There are 512 with three saccades and 8,192 with five, and
twice as many with a cue. A *path* is a pattern without its last pair and its answer.

A table of every pattern's likelihood over the whole grid would take gigabytes. So the table that
people share has only the chance of each pattern with so many of its saccades lapsed. The likelihood
at each lapse rate follows from that, and is computed only for the patterns that a person's trials
have. Predictions need no more than the paths.

The shared table comes from a hidden Markov model, whose hidden state is the belief, on the lattice
of steps that saccades.py describes. Each design of trial has a table of its own.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.columns import (
    TrialDesign,
    match_probabilities,
    prior_validities,
    values_of,
)
from gazebias.analysis.saccade.fitting.saccades import (
    MOVES,
    ORIENTATIONS,
    STEPS,
    BeliefSamples,
    Lattice,
    exact_saccades,
    patch_moves,
    reach_before,
    sampled_saccades,
)
from gazebias.analysis.saccade.simulation.sensing import misjudged
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.columns import (
    LAST_PAIR,
    foveated_columns,
    patch_columns,
    saccades_in,
    skipped_columns,
)

# The grid. Each value of sigma and of the lapse stands for the cell between two edges.
SIGMA_EDGES = np.geomspace(0.1, 10, 37)
SIGMAS = np.sqrt(SIGMA_EDGES[1:] * SIGMA_EDGES[:-1])
LAPSE_EDGES = np.linspace(0, 1, 33) ** 2
LAPSES = (LAPSE_EDGES[1:] + LAPSE_EDGES[:-1]) / 2
N_COGNITIVE = np.array([1, 2, 3, 4, 6, 10, 15, 25, 50, 100])
# The factors by which a misjudging observer multiplies what a patch says, in log odds. They take a
# match probability of 0.7 for 0.60, 0.80, 0.89 and 0.97.
MISJUDGEMENTS = np.array([0.5, 1.6, 2.5, 4])
# Places along the observer axis.
SAMPLING = slice(len(N_COGNITIVE))
ONE_SAMPLE = 0
EXACT = len(N_COGNITIVE)
RANDOM = EXACT + 1
OBSERVERS = RANDOM + 1 + len(MISJUDGEMENTS)
MISJUDGING = slice(RANDOM + 1, OBSERVERS)
# Each design's table takes 9 MB with three saccades, and up to 260 MB with five.
MOST_DESIGNS = 8
# A saccade can turn out in four ways, by the orientations of the chosen and the skipped patch. The
# end of a trial can turn out in eight, by its last pair and its answer.
BRANCHES = 4
ENDINGS = 8


@dataclass(frozen=True)
class Likelihood:
    """The table for one design of trial. Its patterns are in the order of `pattern_numbers`."""

    design: TrialDesign
    # For each pattern, the chance that its patches and its cue are shown.
    stimulus_chances: np.ndarray
    # (sigma, pattern, observer, k): the chance of the saccades and of an attentive answer, given
    # the stimuli, summed over all ways in which k of the saccades can be the lapsed ones.
    behaviour: np.ndarray
    # Every path and then every mirror image, as a trial table.
    paths: pd.DataFrame
    # (sigma, observer, k, path): the same sum for the paths, times the chance of their stimuli.
    paths_by_lapses: np.ndarray
    # (sigma, observer, lapse): the chance that an answer names the true category.
    accuracy: np.ndarray

    def log_likelihood(self, trials: pd.DataFrame) -> np.ndarray:
        """Sum the log chances of completed trials, with the axes (sigma, observer, lapse).

        A lapsed answer is a coin, so with the chance lapse / 2 it is the one that was not meant.
        """
        patterns, counts = np.unique(pattern_numbers(trials, self.design), return_counts=True)
        # The answer is a pattern's last binary digit.
        with_other_answer = patterns ^ 1
        lapsed = _lapse_chances(self.design.saccades).T
        mixture = np.vstack([lapsed * (1 - LAPSES / 2), lapsed * LAPSES / 2]).astype(np.float32)
        by_sigma = []
        for behaviour in self.behaviour:
            both = np.concatenate([behaviour[patterns], behaviour[with_other_answer]], axis=-1)
            chances = both.reshape(-1, len(mixture)) @ mixture
            by_sigma.append(counts.astype(float) @ np.log(chances).reshape(len(patterns), -1))
        of_stimuli = counts @ np.log(self.stimulus_chances[patterns])
        return np.reshape(by_sigma, self.accuracy.shape) + of_stimuli

    def path_chances(self, observers: slice | int, lapse_weights: np.ndarray) -> np.ndarray:
        """Give the chance of each of `paths`, with the axes (sigma, [observer,] path).

        It is a weighted sum over LAPSES. The last axis of `lapse_weights` is the lapse, and any
        others are the result's.
        """
        by_count = (lapse_weights @ _lapse_chances(self.design.saccades)).astype(np.float32)
        chances = np.einsum("...k,...kp->...p", by_count, self.paths_by_lapses[:, observers])
        return np.tile(chances.astype(float) / 2, 2)


Likelihoods = Mapping[TrialDesign, Likelihood]


class TrialsWithTable(NamedTuple):
    """Trials of one design, and the table that holds for them."""

    trials: pd.DataFrame
    table: Likelihood


def likelihoods_for(trials: pd.DataFrame, n_sensory: int) -> Likelihoods:
    """Make the tables that these trials need, for observers with so many sensory samples."""
    designs = _designs_in(trials)
    if len(designs) > MOST_DESIGNS:
        raise GazebiasError(
            f"match_probability and prior_validity have {len(designs)} combinations of values, and "
            f"the observer can be fitted with up to {MOST_DESIGNS}. Round them, or analyse the "
            "trials in parts."
        )
    return {design: likelihood(design, n_sensory) for design in designs}


def by_likelihood(trials: pd.DataFrame, tables: Likelihoods) -> list[TrialsWithTable]:
    """Split trials by their design, and pair each part with its table."""
    return [
        TrialsWithTable(trials[has_design], tables[design])
        for design, has_design in _designs_in(trials).items()
    ]


def pattern_numbers(trials: pd.DataFrame, design: TrialDesign) -> np.ndarray:
    """Give each completed trial the number of its pattern.

    Its binary digits are the `_pattern_columns`, the highest first, with 1 for a value of -1 once
    the trial has been turned.
    """
    columns = _pattern_columns(design.saccades)
    turned_to_plus = "prior" if design.is_cued else columns[0]
    digits = values_of(trials, columns) != values_of(trials, [turned_to_plus])
    return digits @ 2 ** np.arange(len(columns))[::-1]


@lru_cache(maxsize=MOST_DESIGNS)
def likelihood(design: TrialDesign, n_sensory: int) -> Likelihood:
    """Make the table for one design of trial.

    P(pattern) = P(these stimuli are shown) * P(these saccades and this answer | the stimuli)
    """
    patterns = _all_patterns(design)
    stimuli = _stimulus_chances(patterns, design)
    samples = BeliefSamples.of(Lattice.of(design), n_sensory, N_COGNITIVE)
    counts_of_lapses = design.saccades + 1
    behaviour = np.empty((len(SIGMAS), len(patterns), OBSERVERS, counts_of_lapses), np.float32)
    path_count = len(patterns) // ENDINGS
    paths = np.empty((len(SIGMAS), OBSERVERS, counts_of_lapses, path_count), np.float32)
    right_answers = np.empty((len(SIGMAS), OBSERVERS, counts_of_lapses))
    for index, sigma in enumerate(SIGMAS):
        chances = _behaviour_chances(sigma, design, samples)
        behaviour[index] = np.moveaxis(chances, -1, 0)
        by_ending = (chances * stimuli.in_all).reshape(OBSERVERS, counts_of_lapses, -1, ENDINGS)
        paths[index] = by_ending.sum(axis=-1)
        right_answers[index] = chances @ stimuli.with_answer_right
    attentive_accuracy = right_answers @ _lapse_chances(design.saccades).T
    return Likelihood(
        design,
        stimuli.in_all,
        behaviour,
        _paths_of(patterns, design),
        paths,
        accuracy=(1 - LAPSES) * attentive_accuracy + LAPSES / 2,
    )


def _designs_in(trials: pd.DataFrame) -> dict[TrialDesign, np.ndarray]:
    """Find the designs that some completed trials have, each with a mask of its trials."""
    settings = np.column_stack([match_probabilities(trials), prior_validities(trials)])
    combinations, combination_of_trial = np.unique(settings, axis=0, return_inverse=True)
    return {
        TrialDesign(probability, saccades_in(trials), validity): combination_of_trial == number
        for number, (probability, validity) in enumerate(combinations.tolist())
    }


def _lapse_chances(saccades: int) -> np.ndarray:
    """Give the chance that just k given saccades of a trial lapse, with the axes (lapse, k)."""
    lapsed = np.arange(saccades + 1)
    return LAPSES[:, None] ** lapsed * (1 - LAPSES[:, None]) ** (saccades - lapsed)


def _pattern_columns(saccades: int) -> list[str]:
    """Name the columns of a pattern, in the order in which a trial settles them."""
    first, *chosen = foveated_columns(saccades)
    pairs = zip(chosen, skipped_columns(saccades), strict=True)
    return [first, *itertools.chain(*pairs), *LAST_PAIR, "choice"]


def _first_patches(design: TrialDesign) -> np.ndarray:
    """Give the orientations that a pattern can start with."""
    return ORIENTATIONS if design.is_cued else ORIENTATIONS[:1]


def _all_patterns(design: TrialDesign) -> pd.DataFrame:
    """List every pattern in the order of their numbers, as a trial table."""
    columns = _pattern_columns(design.saccades)
    values = [_first_patches(design), *[ORIENTATIONS] * (len(columns) - 1)]
    return pd.DataFrame(itertools.product(*values), columns=columns)


def _paths_of(patterns: pd.DataFrame, design: TrialDesign) -> pd.DataFrame:
    """List every path and then every mirror image, with the columns that give their design."""
    paths = patterns.iloc[::ENDINGS].drop(columns=[*LAST_PAIR, "choice"])
    paths = paths.assign(prior=1 if design.is_cued else np.nan)
    return pd.concat([paths, -paths], ignore_index=True).assign(
        match_probability=design.match_probability, prior_validity=design.prior_validity
    )


class _StimulusChances(NamedTuple):
    """For each pattern, the chance of its stimuli, and that jointly with its answer being right."""

    in_all: np.ndarray
    with_answer_right: np.ndarray


def _stimulus_chances(patterns: pd.DataFrame, design: TrialDesign) -> _StimulusChances:
    patches = values_of(patterns, patch_columns(design.saccades))
    chance, validity = design.match_probability, design.prior_validity
    if_plus = validity * np.where(patches > 0, chance, 1 - chance).prod(axis=1)
    if_minus = (1 - validity) * np.where(patches < 0, chance, 1 - chance).prod(axis=1)
    # A pattern does not say which of a pair's two places held the chosen patch. Without a cue, it
    # also stands for the trial that starts with -1.
    trials_per_pattern = 2**design.saccades * (1 if design.is_cued else 2)
    if_right = np.where(patterns["choice"] > 0, if_plus, if_minus)
    return _StimulusChances(
        (if_plus + if_minus) * trials_per_pattern, if_right * trials_per_pattern
    )


def _behaviour_chances(sigma: float, design: TrialDesign, samples: BeliefSamples) -> np.ndarray:
    """Give `Likelihood.behaviour` at one sigma, with the axes (observer, k, pattern).

    A trial is a chain of *stages*: its first patch, each saccade, and its ending. A stage has the
    chance of each way in which it can turn out, jointly with the belief that it leaves. Its axes
    are (observer, lapsed saccades, belief before, outcome, belief after). The beliefs are those
    within reach at that point, with 0 steps in the middle.
    """
    true_lattice = samples.lattice
    misjudged_lattices = [
        true_lattice.assuming(misjudged(design.match_probability, factor))
        for factor in MISJUDGEMENTS
    ]
    # The observers up to RANDOM share the first lattice, and each later one has its own.
    lattices = [true_lattice, *misjudged_lattices]
    lattice_of_observer = np.maximum(np.arange(OBSERVERS) - RANDOM, 0)
    moves = np.array([patch_moves(sigma, lattice) for lattice in lattices])[lattice_of_observer]
    prior_steps = np.array([lattice.prior_steps for lattice in lattices])[lattice_of_observer]

    exact = exact_saccades(sigma, true_lattice)
    # A random saccade takes either target half of the time, whatever was read of them.
    lapsed = np.broadcast_to(moves[:, None, :, None, :] / 2, (OBSERVERS, *exact.shape[1:]))
    misjudging = [exact_saccades(sigma, lattice) for lattice in misjudged_lattices]
    attentive = np.concatenate(
        [sampled_saccades(sigma, samples), exact, lapsed[[RANDOM]], *misjudging]
    )

    saccades = np.stack([attentive, lapsed], axis=1)
    stages = [
        _first_patch_stage(design),
        *(_saccade_stage(saccades, number) for number in range(1, design.saccades + 1)),
        _ending_stage(moves, prior_steps, reach_before(design.saccades + 1)),
    ]
    # Outcomes multiply along the chain. Working inwards from both ends, where there is only one
    # belief, keeps every product small until the last.
    middle = len(stages) // 2 + design.saccades % 2
    early = reduce(_one_after_another, stages[:middle])
    late = reduce(lambda later, stage: _one_after_another(stage, later), reversed(stages[middle:]))
    return _one_after_another(early, late)[:, :, 0, :, 0]


def _first_patch_stage(design: TrialDesign) -> np.ndarray:
    """Make the stage in which the first patch moves the belief from where the cue has put it."""
    beliefs = np.arange(-reach_before(1), reach_before(1) + 1)
    is_reached = beliefs == _first_patches(design)[:, None] * STEPS
    return np.broadcast_to(is_reached.astype(np.float32), (OBSERVERS, 1, 1, *is_reached.shape))


def _saccade_stage(saccades: np.ndarray, number: int) -> np.ndarray:
    """Make the stage of a trial's saccade of this number, which adds both targets to the belief.

    `saccades` has the axes (observer, is lapsed, chosen, skipped, belief, move).
    """
    reach, new_reach, middle = (
        reach_before(number),
        reach_before(number + 1),
        saccades.shape[4] // 2,
    )
    beliefs = np.arange(-reach, reach + 1)[:, None]
    stage = np.zeros((OBSERVERS, 2, len(beliefs), BRANCHES, 2 * new_reach + 1), np.float32)
    for branch, (chosen, skipped) in enumerate(np.ndindex(2, 2)):
        new_beliefs = beliefs + ORIENTATIONS[chosen] * STEPS + MOVES
        chances = saccades[:, :, chosen, skipped, middle - reach : middle + reach + 1]
        stage[:, :, beliefs + reach, branch, new_beliefs + new_reach] = chances
    return stage


def _ending_stage(moves: np.ndarray, prior_steps: np.ndarray, reach: int) -> np.ndarray:
    """Make the stage of the last pair and the answer, from each observer's moves and cue."""
    # (observer, orientations of the last pair, their summed move)
    last_moves = np.array([[np.convolve(a, b) for a in pair for b in pair] for pair in moves])
    final_steps = np.arange(-reach, reach + 1)[:, None] + np.arange(-2 * STEPS, 2 * STEPS + 1)
    # The answer has the final belief's sign, and a coin decides at exactly 0.
    sign = np.sign(prior_steps[:, None, None] + final_steps)
    answers = [(1 + answer * sign) / 2 @ last_moves.mT for answer in ORIENTATIONS]
    return np.stack(answers, axis=-1).reshape(OBSERVERS, 1, -1, ENDINGS, 1).astype(np.float32)


def _one_after_another(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Join two stages into one, by summing over the belief between them. Their lapses add up."""
    observers, first_counts, before, _, between = first.shape
    second_counts, after = second.shape[1], second.shape[-1]
    rows = first.reshape(observers, first_counts, -1, between)
    columns = second.reshape(observers, second_counts, between, -1)
    counts = first_counts + second_counts - 1
    joined = np.zeros((observers, counts, rows.shape[2], columns.shape[3]), np.float32)
    for lapsed in range(first_counts):
        joined[:, lapsed : lapsed + second_counts] += rows[:, [lapsed]] @ columns
    return joined.reshape(observers, counts, before, -1, after)
