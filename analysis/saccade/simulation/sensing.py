"""The equations of Bayesian active sensing (Chattoraj et al. 2021).

Each takes numbers or arrays and compiles under numba, so the synthetic participant, the map's
kernel and the fitted likelihood all run this one copy. A patch's log odds are those of +1 against
-1 from its readings alone, and a belief is the chance that the trial's category is +1.
"""

from typing import Any

import numpy as np

# A float or an array of them.
Numbers = Any

SIGMA_FOVEA = 0.1
# Much past this, the chance of a misreading is too small for a float, and has no entropy.
SUREST_LOG_ODDS = 650.0


def patch_log_odds(orientation: Numbers, noise: Numbers, sigma: Numbers) -> Numbers:
    """From one reading with standard normal `noise`. Adding two combines them by precision."""
    return 2 * (orientation + sigma * noise) / sigma**2


def category_ratio(log_odds: Numbers, match_probability: float) -> Numbers:
    """The factor by which a patch multiplies the odds that the category is +1."""
    evidence = (2 * match_probability - 1) * np.tanh(log_odds / 2)
    return (1 + evidence) / (1 - evidence)


def misreading_chances(log_odds: Numbers, match_probability: float) -> tuple[Numbers, Numbers]:
    """The chance that a patch is not what it looks like, if the category is +1 and if it is -1.

    Entropy is symmetric, so this tail serves in place of the chance of +1. That chance would
    round to 1 with a sharp periphery, where the choice of target rests on the tails.
    """
    doubt = np.exp(-np.minimum(np.abs(log_odds), SUREST_LOG_ODDS))
    expected = 0.5 + np.copysign(match_probability - 0.5, log_odds)
    unexpected = 1 - expected
    return (
        doubt * unexpected / (doubt * unexpected + expected),
        doubt * expected / (doubt * expected + unexpected),
    )


def entropy(chance: Numbers) -> Numbers:
    return -chance * np.log(chance) - (1 - chance) * np.log1p(-chance)


def expectation(belief: Numbers, if_plus: Numbers, if_minus: Numbers) -> Numbers:
    return belief * if_plus + (1 - belief) * if_minus


def sensory_term(belief: Numbers, if_plus: Numbers, if_minus: Numbers) -> Numbers:
    """How unsure the observer is of a patch, from its two misreading chances."""
    return entropy(expectation(belief, if_plus, if_minus))


def score(
    log_odds: Numbers, sensory_belief: Numbers, cognitive_belief: Numbers, match_probability: float
) -> Numbers:
    """What a look at a patch promises to tell about the category. The higher score is chosen."""
    if_plus, if_minus = misreading_chances(log_odds, match_probability)
    cognitive = expectation(cognitive_belief, entropy(if_plus), entropy(if_minus))
    return sensory_term(sensory_belief, if_plus, if_minus) - cognitive
