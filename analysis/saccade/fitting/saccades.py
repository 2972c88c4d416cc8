"""The chance of one saccade, with the two peripheral readings integrated out.

Beliefs lie on a lattice of log odds, on which a clearly seen patch is STEPS steps. A skipped
patch moves the belief by what its reading was worth, at most that far. Each table here is the
joint chance that a target is chosen and that the skipped one moves the belief by so many steps.
Orientation axes run (+1, -1).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from gazebias.analysis.saccade.simulation.sensing import category_ratio, patch_log_odds, score

STEPS = 8
MOVES = np.arange(-STEPS, STEPS + 1)
# At most five patches are behind a saccade.
REACH = 5 * STEPS
ORIENTATIONS = np.array([1, -1])

# The chosen patch's noise only enters through a threshold, so it takes many equally likely
# values. What depends on the skipped patch's is smooth, and its tails matter.
CHOSEN_NOISE = special.ndtri((np.arange(72) + 0.5) / 72)
SKIPPED_NOISE = np.linspace(-4.5, 4.5, 27)
UNCHOSEN_NOISE = np.linspace(-6, 6, 1201)


@dataclass(frozen=True)
class Sampler:
    """How the beliefs of the lattice turn into the means of so many samples."""

    match_probability: float
    beliefs: np.ndarray
    sensory_means: np.ndarray
    # (belief, sensory mean)
    sensory_chances: np.ndarray
    cognitive_means: np.ndarray
    # (belief, n_cognitive, cognitive mean)
    cognitive_chances: np.ndarray


def make_sampler(match_probability: float, n_sensory: int, n_cognitive: np.ndarray) -> Sampler:
    lattice = np.arange(-REACH, REACH + 1) / STEPS * special.logit(match_probability)
    beliefs = special.expit(lattice)

    def binomial(samples: int) -> tuple[np.ndarray, np.ndarray]:
        hits = np.arange(samples + 1)
        return hits / samples, stats.binom.pmf(hits, samples, beliefs[:, None])

    cognitive = [binomial(samples) for samples in n_cognitive]
    all_means = np.unique(np.concatenate([means for means, _ in cognitive]))
    all_chances = np.zeros((len(beliefs), len(n_cognitive), len(all_means)))
    for index, (means, chances) in enumerate(cognitive):
        all_chances[:, index, np.searchsorted(all_means, means)] = chances
    return Sampler(match_probability, beliefs, *binomial(n_sensory), all_means, all_chances)


def patch_moves(sigma: float, match_probability: float) -> np.ndarray:
    """(orientation, move): how a patch moves the belief when no decision hangs on its reading."""
    return _moves(sigma, match_probability, UNCHOSEN_NOISE).sum(axis=1)


def saccade_chances(sigma: float, sampler: Sampler) -> np.ndarray:
    """(observer, chosen, skipped, belief, move), for each n_cognitive and then the exact one."""
    chosen = patch_log_odds(1, CHOSEN_NOISE, sigma)
    skipped = patch_log_odds(ORIENTATIONS[:, None], SKIPPED_NOISE, sigma).ravel()
    wins = np.concatenate(
        [_sampled_wins(chosen, skipped, sampler), _exact_wins(chosen, skipped, sampler)], axis=1
    ).reshape(len(sampler.beliefs), -1, 2, len(SKIPPED_NOISE))
    moves = _moves(sigma, sampler.match_probability, SKIPPED_NOISE)
    plus = wins.transpose(1, 2, 0, 3) @ moves
    # Choosing a -1 patch is the mirror image of choosing a +1 patch.
    chances = np.stack([plus, plus[:, ::-1, ::-1, ::-1]], axis=1)
    # One of the two is always chosen; quadrature alone leaves that true only to about 0.001.
    totals = chances.sum(axis=-1, keepdims=True)
    return chances / (totals + totals.swapaxes(1, 2))


def _moves(sigma: float, match_probability: float, noise: np.ndarray) -> np.ndarray:
    """(orientation, noise, move): each value's chance, split between the two nearest moves."""
    ratios = category_ratio(patch_log_odds(ORIENTATIONS[:, None], noise, sigma), match_probability)
    steps = np.log(ratios) / special.logit(match_probability) * STEPS
    nearness = np.maximum(1 - np.abs(steps[..., None] - MOVES), 0)
    return nearness * special.softmax(-(noise**2) / 2)[:, None]


def _exact_wins(chosen: np.ndarray, skipped: np.ndarray, sampler: Sampler) -> np.ndarray:
    """(belief, 1, skipped reading): the chance that a +1 patch has the higher score."""
    beliefs = sampler.beliefs[:, None]
    ours, theirs = (
        score(readings, beliefs, beliefs, sampler.match_probability)
        for readings in (chosen, skipped)
    )
    leads = ours[:, :, None] - theirs[:, None, :]
    return ((leads > 0).mean(axis=1, keepdims=True) + (leads >= 0).mean(axis=1, keepdims=True)) / 2


def _sampled_wins(chosen: np.ndarray, skipped: np.ndarray, sampler: Sampler) -> np.ndarray:
    """(belief, n_cognitive, skipped reading): the same chance, over both terms' samples."""
    means = sampler.cognitive_means

    def lead(cognitive_mean: float) -> np.ndarray:
        ours, theirs = (
            score(one, sampler.sensory_means[:, None], cognitive_mean, sampler.match_probability)
            for one in (chosen, skipped)
        )
        return ours[:, None, :] - theirs[:, :, None]

    # The lead is linear in the cognitive mean, so it changes sign at most once along it.
    at_zero, at_one = lead(0.0), lead(1.0)
    ahead = at_zero > 0
    crosses = np.flatnonzero(ahead != (at_one > 0))
    start, end = at_zero.take(crosses), at_one.take(crosses)
    place = np.maximum(np.searchsorted(means, start / (start - end)), 1)
    # (sensory mean, skipped reading, cognitive mean): first the changes, and then their sums.
    shape = (len(sampler.sensory_means), len(skipped), len(means))
    cells = crosses // len(chosen) * len(means) + place
    wins = np.bincount(cells, np.where(start > 0, -1.0, 1.0), np.prod(shape)).reshape(shape)
    wins[..., 0] = ahead.sum(axis=2)
    wins.cumsum(axis=2, out=wins)
    # When every sample of both terms agrees, both scores are zero and a coin decides.
    wins[0, :, 0] = wins[-1, :, -1] = len(chosen) / 2
    by_belief = np.tensordot(sampler.sensory_chances, wins, axes=1)
    return sampler.cognitive_chances @ by_belief.mT / len(chosen)
