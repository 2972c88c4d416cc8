"""The chance of one saccade of the paper's observer, with all that is unseen integrated out.

The observer (simulation/sensing.py) takes a noisy *reading* of each of two targets, draws samples
from its belief, and goes to the target with the higher score. An experimenter sees neither the
readings nor the samples, so a likelihood has to sum over them. That is done here for one saccade,
and likelihood.py chains the results through a trial.

To make those sums finite, beliefs lie on a lattice of log odds. One *step* is
logit(match probability) / STEPS, so a foveated patch, which is seen clearly, moves the belief by
STEPS steps. A skipped patch moves it by what its reading was worth: a *move* of -STEPS to +STEPS.
The same reading also helped to decide the saccade. So the tables hold the joint chance that a
target is chosen and that the skipped one makes each move. Steps count from where the cue, if there
is one, has put the belief.

Every orientation axis runs (+1, -1). `sigma` is the SD of a peripheral reading's noise.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.simulation.sensing import category_ratio, patch_log_odds, score

STEPS = 8
MOVES = np.arange(-STEPS, STEPS + 1)
ORIENTATIONS = np.array([1, -1])

# The values of standard normal noise that are summed over. The chosen patch's noise matters only
# through a threshold, so it takes many equally likely values. What depends on the skipped patch's
# is smooth, and its tails matter. The last grid is for patches that decide no saccade.
CHOSEN_NOISE = special.ndtri((np.arange(72) + 0.5) / 72)
SKIPPED_NOISE = np.linspace(-4.5, 4.5, 27)
UNCONTESTED_NOISE = np.linspace(-6, 6, 1201)


def reach_before(saccade_number: int) -> int:
    """Say by how many steps the first patch and the earlier pairs can have moved the belief."""
    return (1 + 2 * (saccade_number - 1)) * STEPS


@dataclass(frozen=True)
class Lattice:
    """The beliefs that an observer can hold at a saccade, in a trial whose cue is +1 or absent."""

    # As the observer takes it to be.
    match_probability: float
    prior_log_odds: float
    # The most steps each way.
    reach: int

    @classmethod
    def of(cls, design: TrialDesign) -> "Lattice":
        """Make the lattice of an observer who knows the design."""
        prior_log_odds = special.logit(design.prior_validity)
        return cls(design.match_probability, prior_log_odds, reach_before(design.saccades))

    def assuming(self, match_probability: float) -> "Lattice":
        """Make the lattice of an observer who takes the match probability to be this."""
        return replace(self, match_probability=match_probability)

    @property
    def step_log_odds(self) -> float:
        """The size of a step."""
        return float(special.logit(self.match_probability) / STEPS)

    @property
    def prior_steps(self) -> float:
        """What the cue is worth. Rounding lets it cancel a patch of the same validity exactly."""
        return round(self.prior_log_odds / self.step_log_odds, 9)

    @property
    def beliefs(self) -> np.ndarray:
        """The chance that the category is +1 at each point, after the same for a cue of -1.

        Reversing the array thus gives the mirror images. Without a cue, each point is there once.
        """
        starts = np.unique([-self.prior_log_odds, self.prior_log_odds])
        steps = np.arange(-self.reach, self.reach + 1)
        return special.expit(starts[:, None] + steps * self.step_log_odds).ravel()


@dataclass(frozen=True)
class BeliefSamples:
    """The possible means of a few samples from each belief on the lattice, and their chances.

    The mean of n samples from a belief b is Binomial(n, b) / n. The observer uses one such mean in
    the score's sensory term, and another in its cognitive term.
    """

    lattice: Lattice
    # The possible sensory means, and their chances, with the axes (belief, sensory mean).
    sensory_means: np.ndarray
    sensory_chances: np.ndarray
    # Every mean that any n_cognitive can give, in rising order, and their chances, with the axes
    # (belief, n_cognitive, cognitive mean).
    cognitive_means: np.ndarray
    cognitive_chances: np.ndarray

    @classmethod
    def of(cls, lattice: Lattice, n_sensory: int, n_cognitive: np.ndarray) -> "BeliefSamples":
        """Tabulate the means for one sensory sample count and several cognitive ones."""
        beliefs = lattice.beliefs

        def means_of(samples: int) -> np.ndarray:
            return np.arange(samples + 1) / samples

        def chances_of(samples: int) -> np.ndarray:
            return stats.binom.pmf(np.arange(samples + 1), samples, beliefs[:, None])

        cognitive_means = np.unique(np.concatenate([means_of(samples) for samples in n_cognitive]))
        cognitive_chances = np.zeros((len(beliefs), len(n_cognitive), len(cognitive_means)))
        for index, samples in enumerate(n_cognitive):
            places = np.searchsorted(cognitive_means, means_of(samples))
            cognitive_chances[:, index, places] = chances_of(samples)
        return cls(
            lattice,
            means_of(n_sensory),
            chances_of(n_sensory),
            cognitive_means,
            cognitive_chances,
        )


def patch_moves(sigma: float, lattice: Lattice) -> np.ndarray:
    """Give the chance of each move by a peripheral patch whose reading decides no saccade.

    The axes are (orientation, move).
    """
    return _moves_by_noise(sigma, lattice.match_probability, UNCONTESTED_NOISE).sum(axis=1)


def sampled_saccades(sigma: float, samples: BeliefSamples) -> np.ndarray:
    """Give the `_saccade_chances` of the sampling observers, one for each n_cognitive."""
    return _saccade_chances(_sampled_wins(_Readings.at(sigma), samples), sigma, samples.lattice)


def exact_saccades(sigma: float, lattice: Lattice) -> np.ndarray:
    """Give the `_saccade_chances` of the one exact observer."""
    return _saccade_chances(_exact_wins(_Readings.at(sigma), lattice), sigma, lattice)


class _Readings(NamedTuple):
    """The readings of two targets that are summed over, in log odds."""

    # Equally likely ones of a +1 patch.
    chosen: np.ndarray
    # Those of the other patch at each of SKIPPED_NOISE, first as +1 and then as -1.
    skipped: np.ndarray

    @classmethod
    def at(cls, sigma: float) -> "_Readings":
        skipped = patch_log_odds(ORIENTATIONS[:, None], SKIPPED_NOISE, sigma)
        return cls(patch_log_odds(1, CHOSEN_NOISE, sigma), skipped.ravel())


def _saccade_chances(wins: np.ndarray, sigma: float, lattice: Lattice) -> np.ndarray:
    """Give the chance that a target is chosen and that the skipped one makes each move.

    `wins` has the axes (belief, observer, skipped reading). The result's are (observer, chosen
    orientation, skipped orientation, belief in steps, move), and each entry is

        sum over the skipped patch's noise z of P(z) * P(chosen target wins | z) * P(move | z)
    """
    # To (observer, skipped orientation, belief, noise), so that a product sums over the noise.
    wins = wins.reshape(len(wins), -1, len(ORIENTATIONS), len(SKIPPED_NOISE)).transpose(1, 2, 0, 3)
    plus_is_chosen = wins @ _moves_by_noise(sigma, lattice.match_probability, SKIPPED_NOISE)
    # Choosing a -1 patch is the mirror image: the skipped patch, the belief and the move all flip.
    chances = np.stack([plus_is_chosen, np.flip(plus_is_chosen, axis=(1, 2, 3))], axis=1)
    # The beliefs after a cue of -1 were needed only for that.
    chances = chances[:, :, :, -(2 * lattice.reach + 1) :]
    # One of the two is always chosen; quadrature alone leaves that true only to about 0.001.
    totals = chances.sum(axis=-1, keepdims=True)
    return chances / (totals + totals.swapaxes(1, 2))


def _moves_by_noise(sigma: float, match_probability: float, noise: np.ndarray) -> np.ndarray:
    """Give P(noise) * P(move | noise) on an even grid, with the axes (orientation, noise, move).

    A reading's worth seldom falls on the lattice, so it is split between the two nearest moves.
    """
    ratios = category_ratio(patch_log_odds(ORIENTATIONS[:, None], noise, sigma), match_probability)
    steps = np.log(ratios) / special.logit(match_probability) * STEPS
    nearness = np.maximum(1 - np.abs(steps[..., None] - MOVES), 0)
    noise_chances = special.softmax(-(noise**2) / 2)
    return nearness * noise_chances[:, None]


def _exact_wins(readings: _Readings, lattice: Lattice) -> np.ndarray:
    """Give the chance that the exact observer scores a +1 patch above each reading of the other.

    The result has the axes (belief, 1, skipped reading). A tie counts as a half.
    """
    beliefs = lattice.beliefs[:, None]
    chosen = score(readings.chosen, beliefs, beliefs, lattice.match_probability)[:, :, None]
    skipped = score(readings.skipped, beliefs, beliefs, lattice.match_probability)[:, None, :]
    wins_less_losses = (chosen > skipped).astype(np.int8) - (chosen < skipped)
    return (1 + wins_less_losses.mean(axis=1, keepdims=True)) / 2


def _sampled_wins(readings: _Readings, samples: BeliefSamples) -> np.ndarray:
    """Give the chance of `_exact_wins` for sampling observers, averaged over both terms' samples.

    The result has the axes (belief, n_cognitive, skipped reading).
    """
    wins = _count_wins(readings, samples)
    # (belief, skipped reading, cognitive mean)
    by_belief = np.tensordot(samples.sensory_chances, wins, axes=1)
    return samples.cognitive_chances @ by_belief.mT / len(readings.chosen)


def _count_wins(readings: _Readings, samples: BeliefSamples) -> np.ndarray:
    """Count the chosen readings that win, as (sensory mean, skipped reading, cognitive mean).

    Scoring every combination would be slow. But one target's lead over the other is linear in the
    cognitive mean, so it changes sign at most once. It is enough to count the winners at a mean of
    0, and to add or subtract one at each place where a lead crosses zero.
    """
    chosen, skipped = readings
    sensory_means = samples.sensory_means[:, None]
    match_probability = samples.lattice.match_probability

    def lead_at(cognitive_mean: float) -> np.ndarray:
        """The axes are (sensory mean, skipped reading, chosen reading)."""
        chosen_scores = score(chosen, sensory_means, cognitive_mean, match_probability)
        skipped_scores = score(skipped, sensory_means, cognitive_mean, match_probability)
        return chosen_scores[:, None, :] - skipped_scores[:, :, None]

    lead_at_zero, lead_at_one = lead_at(0.0), lead_at(1.0)
    starts_ahead = lead_at_zero > 0
    crossings = np.flatnonzero(starts_ahead != (lead_at_one > 0))
    start, end = lead_at_zero.take(crossings), lead_at_one.take(crossings)
    means = samples.cognitive_means
    first_mean_past = np.maximum(np.searchsorted(means, start / (start - end)), 1)

    # In a flat index, this swaps the last axis from the chosen reading to the cognitive mean.
    places = crossings // len(chosen) * len(means) + first_mean_past
    shape = (len(samples.sensory_means), len(skipped), len(means))
    changes = np.bincount(places, np.where(start > 0, -1.0, 1.0), np.prod(shape)).reshape(shape)
    changes[..., 0] = starts_ahead.sum(axis=2)
    wins = changes.cumsum(axis=2, out=changes)
    # When every sample of both terms agrees, both scores are zero and a coin decides.
    wins[0, :, 0] = wins[-1, :, -1] = len(chosen) / 2
    return wins
