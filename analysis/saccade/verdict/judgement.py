"""The verdict: whether the belief draws saccades more than it would an exact observer's."""

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.fitting.likelihood import EXACT, PATTERNS, Likelihoods, by_likelihood
from gazebias.analysis.saccade.fitting.posterior import PersonFit
from gazebias.analysis.saccade.verdict.coefficients import expected_belief_coefficient

CONFIRMATION = "confirmation"
REVERSE = "reverse"
MIXED = "mixed"
UNDECIDED = "undecided"
NO_BELIEF = "belief unknown"
SIDES = {CONFIRMATION: 1, REVERSE: -1}


def verdict_of(belief_side: int, excess_side: int) -> str:
    """Each side is +1 or -1 if that estimate is clearly above or below 0, and else 0.

    Anything from ignoring the belief to using it as an exact observer does is no bias.
    """
    if excess_side > 0:
        return CONFIRMATION
    return REVERSE if belief_side < 0 else UNDECIDED


def across_levels(pooled: str, level_sides: list[int]) -> str:
    """The verdict when the share is known to differ between levels, on these sides of a half."""
    return pooled if pooled in SIDES and -SIDES[pooled] not in level_sides else MIXED


def exact_coefficient(
    trials: pd.DataFrame, fit: PersonFit, tables: Likelihoods, weights: np.ndarray
) -> tuple[float, float]:
    """The belief's coefficient in an exact observer: with the fitted periphery, and at most.

    The most is over every periphery in the person's interval, as errors in it do not average out
    over people. It has the lowest lapse, since the fitted one may come from the answers alone.
    """
    chances = np.sum(
        [len(rows) * each.chances[:, EXACT, 0] for rows, each in by_likelihood(trials, tables)], 0
    )
    by_sigma = expected_belief_coefficient(PATTERNS, chances, weights)
    typical = fit.posterior.sum(axis=(1, 2)) @ by_sigma
    return float(typical), float(max(0, typical, *by_sigma[fit.likely_sigmas]))
