"""Pool one estimate from each person into an estimate for the group.

This is a Bayesian random-effects meta-analysis in which people are the studies. It serves both the
coefficients, in log odds, and the confirmatory shares, which are first put on the arcsine scale.
mixed_model.py extends it to several estimates from each person.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.saccade.behaviour.shares import Share
from gazebias.analysis.saccade.behaviour.stratified import LogOdds

MIN_PEOPLE = 2
# Scales of the half-normal priors on the SD between people. Near a half, a share's angle moves as
# the share does and its log odds four times as fast, so both are ten percentage points.
SHARE_SPREAD = 0.1
LOG_ODDS_SPREAD = 0.4
# The SD is integrated from 0 to 6 times its prior's scale, in cells that are finer near zero.
SPREAD_EDGES = np.linspace(0, 6**0.5, 201) ** 2


@dataclass(frozen=True)
class Pooled:
    """What a number of `people` say about the population that they come from."""

    # The posterior median of the population's centre, with its 95% interval.
    estimate: Estimate
    # The posterior mean of the SD of people's true values, in the estimate's unit.
    between_people_sd: float
    people: int

    def as_dict(self) -> dict[str, float]:
        """Give the numbers for results.json."""
        spread = {"between_people_sd": self.between_people_sd, "people": self.people}
        return self.estimate.as_dict("estimate") | spread


class Angles(NamedTuple):
    """Shares on the arcsine scale, in radians. There a share's error depends on its count alone."""

    values: np.ndarray
    standard_errors: np.ndarray


def pool(estimates: np.ndarray, standard_errors: np.ndarray, spread_scale: float) -> Pooled:
    """Fit the normal random-effects model to an estimate and a standard error for each person.

        estimate_i ~ Normal(centre, standard_error_i^2 + spread^2)
        centre ~ flat,  spread ~ HalfNormal(spread_scale)

    At a given spread, with precisions w_i = 1 / (standard_error_i^2 + spread^2), the centre is
    normal with the mean m = sum(w * estimate) / sum(w) and the variance 1 / sum(w). The spread's
    own posterior is proportional to

        prior * sqrt(prod(w) / sum(w)) * exp(-sum(w * (estimate - m)^2) / 2)

    So over a grid of spreads the centre's posterior is a mixture of normals, and nothing is drawn.
    """
    spreads = (SPREAD_EDGES[1:] + SPREAD_EDGES[:-1]) / 2 * spread_scale
    precisions = 1 / (standard_errors**2 + spreads[:, None] ** 2)  # (spread, person)
    centre_sds = precisions.sum(axis=1) ** -0.5
    centres = precisions @ estimates * centre_sds**2
    deviance = precisions * (estimates - centres[:, None]) ** 2 - np.log(precisions)
    log_prior = np.log(np.diff(SPREAD_EDGES)) - (spreads / spread_scale) ** 2 / 2
    spread_posterior = special.softmax(log_prior + np.log(centre_sds) - deviance.sum(axis=1) / 2)

    def quantile(level: float) -> float:
        return optimize.brentq(
            lambda value: spread_posterior @ special.ndtr((value - centres) / centre_sds) - level,
            np.min(centres - 3 * centre_sds),
            np.max(centres + 3 * centre_sds),
        )

    centre = Estimate(quantile(0.5), quantile(0.025), quantile(0.975))
    return Pooled(centre, float(spread_posterior @ spreads), len(estimates))


def pool_log_odds(effects: Iterable[LogOdds | None]) -> Pooled | None:
    """Pool the effects of those people who have one, or return None if too few do."""
    known = [effect for effect in effects if effect is not None]
    if len(known) < MIN_PEOPLE:
        return None
    values = np.array([effect.value for effect in known])
    return pool(values, np.array([effect.standard_error for effect in known]), LOG_ODDS_SPREAD)


def pool_shares(shares: Iterable[Share]) -> Pooled | None:
    """Pool the shares of those people who have any count, or return None if too few do."""
    counted = [share for share in shares if share.count > 0]
    if len(counted) < MIN_PEOPLE:
        return None
    angles = angles_of(
        np.array([share.hits for share in counted]), np.array([share.count for share in counted])
    )
    pooled = pool(angles.values, angles.standard_errors, SHARE_SPREAD)
    centre = Estimate(*shares_of(np.array(pooled.estimate)).tolist())
    # By the delta method: the slope of sin(angle)^2 is 2 * sqrt(share * (1 - share)).
    spread = pooled.between_people_sd * 2 * np.sqrt(centre.mean * (1 - centre.mean))
    return Pooled(centre, float(spread), pooled.people)


def angles_of(hits: np.ndarray, counts: np.ndarray) -> Angles:
    """Apply Anscombe's arcsine transform to binomial counts.

    angle = arcsin(sqrt((hits + 3/8) / (count + 3/4))), with the variance 1 / (4 * count + 2)
    """
    return Angles(np.arcsin(np.sqrt((hits + 3 / 8) / (counts + 3 / 4))), (4 * counts + 2) ** -0.5)


def shares_of(angles: np.ndarray) -> np.ndarray:
    """Turn angles back into shares: share = sin(angle)^2."""
    return np.sin(np.clip(angles, 0, np.pi / 2)) ** 2
