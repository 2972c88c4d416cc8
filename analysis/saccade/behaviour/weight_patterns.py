"""The paper's two results on the choice weights: their trend, and their link with the bias."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from gazebias.analysis.contrasts.contrast import Estimate
from gazebias.analysis.saccade.behaviour.stratified import Effect
from gazebias.analysis.saccade.behaviour.weights import TERMS
from gazebias.analysis.saccade.columns import FOVEATED, LAST_PAIR, SKIPPED
from gazebias.analysis.saccade.findings import estimate_of
from gazebias.analysis.saccade.verdict.people import Person
from gazebias.analysis.saccade.verdict.pooling import pool_effects

# The fixation during which each patch of a kind was shown.
FIXATIONS = {
    "foveated": dict(zip(FOVEATED, (1, 2, 3, 4), strict=True)),
    "peripheral": dict(zip(SKIPPED + LAST_PAIR, (1, 2, 3, 4, 4), strict=True)),
}
# Fisher's interval for a correlation needs this many pairs.
FEWEST_FOR_LINK = 4


def weight_trend(person: Person, kind: str) -> Effect:
    """The least-squares slope of the weights of one kind of patch, in log odds a fixation."""
    fixations = np.array([FIXATIONS[kind].get(term, np.nan) for term in TERMS])
    gaps = np.nan_to_num(fixations - np.nanmean(fixations))
    contrast, weights = gaps / (gaps @ gaps), person.weights
    error = np.sqrt(contrast @ weights.covariance @ contrast)
    return Effect(float(contrast @ weights.coefficients), float(error))


def overall_trend(people: Sequence[Person], kind: str) -> Estimate | None:
    """The group's, or the only person's."""
    trends = [weight_trend(person, kind) for person in people]
    return estimate_of(trends[0] if len(trends) == 1 else pool_effects(trends))


def peripheral_weight(person: Person) -> float:
    """The mean weight of the five patches that were never foveated."""
    return float(person.weights.coefficients[np.isin(TERMS, SKIPPED + LAST_PAIR)].mean())


def peripheral_link(people: Sequence[Person]) -> Estimate | None:
    """Pearson's correlation of the share with that weight. None with too few people who differ."""
    pairs = np.array([(peripheral_weight(each), each.confirmatory.share) for each in people])
    if len(pairs) < FEWEST_FOR_LINK or not np.ptp(pairs, axis=0).all():
        return None
    test = stats.pearsonr(*pairs.T)
    return Estimate(float(test.statistic), *map(float, test.confidence_interval()))
