"""The chance of one saccade of the paper's observer, with all that is unseen integrated out.

The observer (simulation/sensing.py) takes a noisy *reading* of each of two targets, draws samples
from its belief, and goes to the target with the higher score. An experimenter sees neither the
readings nor the samples, so a likelihood has to sum over them. That is done here for one saccade,
and likelihood.py chains the results through a trial.

To make those sums finite, beliefs lie on a lattice of log odds. One *step* is
logit(match probability) / STEPS, so a foveated patch, which is seen clearly, moves the belief by
STEPS steps. A skipped patch moves it by what its reading was worth: a *move* of -STEPS to +STEPS.
The same reading also helped to decide the saccade. So the tables hold the joint chance that a
target is chosen and that the skipped one makes each move.

Every orientation axis runs (+1, -1). `sigma` is the SD of a peripheral reading's noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from gazebias.analysis.saccade.columns import SACCADES
from gazebias.analysis.saccade.simulation.sensing import category_ratio, patch_log_odds, score

STEPS = 8
MOVES = np.arange(-STEPS, STEPS + 1)
# How far a belief can lie from 0 at a saccade, in steps: the first patch and the earlier pairs.
REACH = (1 + 2 * (SACCADES - 1)) * STEPS
ORIENTATIONS = np.array([1, -1])

# The values of standard normal noise that are summed over. The chosen patch's noise matters only
# through a threshold, so it takes many equally likely values. What depends on the skipped patch's
# is smooth, and its tails matter. The last grid is for patches that decide no saccade.
CHOSEN_NOISE = special.ndtri((np.arange(72) + 0.5) / 72)
SKIPPED_NOISE = np.linspace(-4.5, 4.5, 27)
UNCONTESTED_NOISE = np.linspace(-6, 6, 1201)


@dataclass(frozen=True)
class BeliefSamples:
    """The possible means of a few samples from each belief on the lattice, and their chances.

    The mean of n samples from a belief b is Binomial(n, b) / n. The observer uses one such mean in
    the score's sensory term, and another in its cognitive term.
    """

    match_probability: float
    # The chance that the category is +1, at each point of the lattice.
    beliefs: np.ndarray
    # The possible sensory means, and their chances, with the axes (belief, sensory mean).
    sensory_means: np.ndarray
    sensory_chances: np.ndarray
    # Every mean that any n_cognitive can give, in rising order, and their chances, with the axes
    # (belief, n_cognitive, cognitive mean).
    cognitive_means: np.ndarray
    cognitive_chances: np.ndarray

    @classmethod
    def of(
        cls, match_probability: float, n_sensory: int, n_cognitive: np.ndarray
    ) -> "BeliefSamples":
        """Tabulate the means for one sensory sample count and several cognitive ones."""
        lattice = np.arange(-REACH, REACH + 1) / STEPS * special.logit(match_probability)
        beliefs = special.expit(lattice)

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
            match_probability,
            beliefs,
            means_of(n_sensory),
            chances_of(n_sensory),
            cognitive_means,
            cognitive_chances,
        )


def patch_moves(sigma: float, match_probability: float) -> np.ndarray:
    """Give the chance of each move by a peripheral patch whose reading decides no saccade.

    The axes are (orientation, move).
    """
    return _moves_by_noise(sigma, match_probability, UNCONTESTED_NOISE).sum(axis=1)


def saccade_chances(sigma: float, samples: BeliefSamples) -> np.ndarray:
    """Give the chance that a target is chosen and that the skipped one makes each move.

    The axes are (observer, chosen orientation, skipped orientation, belief, move), where the
    observers are one for each n_cognitive and then the exact one. Each entry is

        sum over the skipped patch's noise z of P(z) * P(chosen target wins | z) * P(move | z)
    """
    chosen = patch_log_odds(1, CHOSEN_NOISE, sigma)
    skipped = patch_log_odds(ORIENTATIONS[:, None], SKIPPED_NOISE, sigma).ravel()
    wins = np.concatenate(
        [_sampled_wins(chosen, skipped, samples), _exact_wins(chosen, skipped, samples)], axis=1
    )
    # To (observer, skipped orientation, belief, noise), so that a product sums over the noise.
    wins = wins.reshape(len(samples.beliefs), -1, len(ORIENTATIONS), len(SKIPPED_NOISE))
    wins = wins.transpose(1, 2, 0, 3)
    plus_is_chosen = wins @ _moves_by_noise(sigma, samples.match_probability, SKIPPED_NOISE)
    # Choosing a -1 patch is the mirror image: the skipped patch, the belief and the move all flip.
    chances = np.stack([plus_is_chosen, np.flip(plus_is_chosen, axis=(1, 2, 3))], axis=1)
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


def _exact_wins(chosen: np.ndarray, skipped: np.ndarray, samples: BeliefSamples) -> np.ndarray:
    """Give the chance that the exact observer scores a +1 patch above each reading of the other.

    `chosen` has equally likely readings of the +1 patch, and `skipped` those of the other, in log
    odds. The result has the axes (belief, 1, skipped reading). A tie counts as a half.
    """
    beliefs = samples.beliefs[:, None]
    chosen_scores = score(chosen, beliefs, beliefs, samples.match_probability)
    skipped_scores = score(skipped, beliefs, beliefs, samples.match_probability)
    lead = chosen_scores[:, :, None] - skipped_scores[:, None, :]
    wins = (lead > 0).mean(axis=1, keepdims=True)
    wins_or_ties = (lead >= 0).mean(axis=1, keepdims=True)
    return (wins + wins_or_ties) / 2


def _sampled_wins(chosen: np.ndarray, skipped: np.ndarray, samples: BeliefSamples) -> np.ndarray:
    """Give the chance of `_exact_wins` for sampling observers, averaged over both terms' samples.

    The result has the axes (belief, n_cognitive, skipped reading).
    """
    wins = _count_wins(chosen, skipped, samples)
    # (belief, skipped reading, cognitive mean)
    by_belief = np.tensordot(samples.sensory_chances, wins, axes=1)
    return samples.cognitive_chances @ by_belief.mT / len(chosen)


def _count_wins(chosen: np.ndarray, skipped: np.ndarray, samples: BeliefSamples) -> np.ndarray:
    """Count the chosen readings that win, as (sensory mean, skipped reading, cognitive mean).

    Scoring every combination would be slow. But one target's lead over the other is linear in the
    cognitive mean, so it changes sign at most once. It is enough to count the winners at a mean of
    0, and to add or subtract one at each place where a lead crosses zero.
    """

    def lead_at(cognitive_mean: float) -> np.ndarray:
        """The axes are (sensory mean, skipped reading, chosen reading)."""
        sensory_means, match_probability = samples.sensory_means[:, None], samples.match_probability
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
