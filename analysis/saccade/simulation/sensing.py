"""The equations of Bayesian active sensing (Chattoraj et al. 2021).

The observer must name a trial's category, +1 or -1. Each patch has that orientation with the *match
probability* m, and is seen only through a noisy *reading*. A patch's *log odds* are those of +1
against -1 from its readings alone, and the *belief* is the chance that the category is +1. The
observer looks next at the target with the higher `score`.

Every function takes floats, or arrays that broadcast, and compiles under numba. So the synthetic
participant, the observer's map and the fitted likelihood all run this one copy.
"""

from typing import Any

import numpy as np

# A number or an array of them. Type checkers cannot follow which of the two comes back.
Numbers = Any

# The SD of the noise in a foveal reading, as in the paper. The orientations are 2 apart.
SIGMA_FOVEA = 0.1
# Much past this, the chance of a misreading is too small for a float, and has no entropy.
SUREST_LOG_ODDS = 650.0
# A misjudged match probability stops here, where a few patches already leave a float no doubt.
SUREST_MATCH_PROBABILITY = 0.999


def misjudged(match_probability: float, factor: float) -> float:
    """Give the match probability of someone who multiplies its log odds by this factor."""
    odds = (match_probability / (1 - match_probability)) ** factor
    return float(min(odds / (1 + odds), SUREST_MATCH_PROBABILITY))


def patch_log_odds(orientation: Numbers, noise: Numbers, sigma: Numbers) -> Numbers:
    """Give the log odds 2 x / sigma^2 of the reading x = orientation + sigma * noise.

    `noise` is standard normal. Adding two readings' log odds combines them by their precision.
    """
    return 2 * (orientation + sigma * noise) / sigma**2


def category_ratio(log_odds: Numbers, match_probability: float) -> Numbers:
    """Give the factor by which a patch multiplies the odds that the category is +1.

    With q = logistic(log odds), it is [m q + (1 - m)(1 - q)] / [(1 - m) q + m (1 - q)], which is
    written here with 2 q - 1 = tanh(log odds / 2). Even a patch seen perfectly gives m / (1 - m).
    """
    evidence = (2 * match_probability - 1) * np.tanh(log_odds / 2)
    return (1 + evidence) / (1 - evidence)


def misreading_chances(log_odds: Numbers, match_probability: float) -> tuple[Numbers, Numbers]:
    """Give the chance that a patch is not what it looks like, if the category is +1 and if -1.

    Given the category, the chance that the patch is +1 is t = logistic(log odds +- logit m). This
    returns 1 - t for a patch that looks like +1, and t for one that looks like -1. Entropy is
    symmetric, so this tail serves in place of t, which would round to 1 with a sharp periphery,
    where the choice of target rests on the tails.
    """
    doubt = np.exp(-np.minimum(np.abs(log_odds), SUREST_LOG_ODDS))
    # The chances that a +1 category shows the orientation that this patch seems to have, or not.
    expected = 0.5 + np.copysign(match_probability - 0.5, log_odds)
    unexpected = 1 - expected
    if_plus = doubt * unexpected / (doubt * unexpected + expected)
    if_minus = doubt * expected / (doubt * expected + unexpected)
    return if_plus, if_minus


def entropy(chance: Numbers) -> Numbers:
    """Give H(p) = -p log p - (1 - p) log(1 - p), in nats."""
    return -chance * np.log(chance) - (1 - chance) * np.log1p(-chance)


def expectation(belief: Numbers, if_plus: Numbers, if_minus: Numbers) -> Numbers:
    """Average something over the two categories, by the belief."""
    return belief * if_plus + (1 - belief) * if_minus


def sensory_term(belief: Numbers, if_plus: Numbers, if_minus: Numbers) -> Numbers:
    """Say how unsure the observer is of a patch, in nats, from its two misreading chances."""
    return entropy(expectation(belief, if_plus, if_minus))


def score(
    log_odds: Numbers, sensory_belief: Numbers, cognitive_belief: Numbers, match_probability: float
) -> Numbers:
    """Say how much a look at a patch promises to tell about the category, in nats.

        score = H(b1 t+ + (1 - b1) t-) - [b2 H(t+) + (1 - b2) H(t-)]

    The first, *sensory* term is how unsure the observer is of the patch. The second, *cognitive*
    term is how unsure it would still be if it knew the category. When b1 and b2 are both the
    belief, this is the mutual information of patch and category. The paper's observer uses the
    mean of a few samples from its belief for each, and fewer for b2 give a confirmation bias.
    """
    if_plus, if_minus = misreading_chances(log_odds, match_probability)
    cognitive_term = expectation(cognitive_belief, entropy(if_plus), entropy(if_minus))
    return sensory_term(sensory_belief, if_plus, if_minus) - cognitive_term
