"""Hierarchical group estimates: each person's true value is drawn from one normal population."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from gazebias.analysis.saccade.behaviour.stratified import Effect

MIN_PEOPLE = 2
# Scales of the half-normal priors on the SD between people. Near a half, the arcsine of a share's
# root moves as the share does, so both are ten percentage points.
SHARE_SPREAD = 0.1
LOG_ODDS_SPREAD = 0.4
# The SD is integrated over, in units of its prior's scale, in steps that are finer near zero.
SPREAD_EDGES = np.linspace(0, 6**0.5, 201) ** 2


@dataclass(frozen=True)
class GroupEstimate:
    """The posterior median of the population's centre, with its 95% interval."""

    estimate: float
    low: float
    high: float
    between_people_sd: float
    people: int

    def side_of(self, value: float) -> int:
        """+1 if the whole interval is above the value, -1 if it is below, else 0."""
        return (self.low > value) - (self.high < value)


def pool(estimates: np.ndarray, errors: np.ndarray, spread_scale: float) -> GroupEstimate:
    """The normal random-effects model with a flat prior on the mean, by quadrature."""
    spreads = (SPREAD_EDGES[1:] + SPREAD_EDGES[:-1]) / 2 * spread_scale
    precisions = 1 / (errors**2 + spreads[:, None] ** 2)
    mean_sds = precisions.sum(axis=1) ** -0.5
    means = precisions @ estimates * mean_sds**2
    misfit = precisions * (estimates - means[:, None]) ** 2 - np.log(precisions)
    log_prior = np.log(np.diff(SPREAD_EDGES)) - (spreads / spread_scale) ** 2 / 2
    mass = special.softmax(log_prior + np.log(mean_sds) - misfit.sum(axis=1) / 2)

    def quantile(level: float) -> float:
        return optimize.brentq(
            lambda value: mass @ special.ndtr((value - means) / mean_sds) - level,
            np.min(means - 3 * mean_sds),
            np.max(means + 3 * mean_sds),
        )

    return GroupEstimate(
        quantile(0.5), quantile(0.025), quantile(0.975), float(mass @ spreads), len(estimates)
    )


def pool_effects(effects: Iterable[Effect | None]) -> GroupEstimate | None:
    """None if too few people have one."""
    known = np.array([(each.estimate, each.error) for each in effects if each])
    return pool(known[:, 0], known[:, 1], LOG_ODDS_SPREAD) if len(known) >= MIN_PEOPLE else None


def angles_of(hits: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Binomial shares on the arcsine scale, and their errors, which depend on counts alone."""
    return np.arcsin(np.sqrt((hits + 3 / 8) / (counts + 3 / 4))), (4 * counts + 2) ** -0.5


def shares_of(angles: np.ndarray) -> np.ndarray:
    """Back from the arcsine scale."""
    return np.sin(np.clip(angles, 0, np.pi / 2)) ** 2


def pool_shares(hits: np.ndarray, counts: np.ndarray) -> GroupEstimate:
    group = pool(*angles_of(hits, counts), SHARE_SPREAD)
    centre, low, high = shares_of(np.array([group.estimate, group.low, group.high]))
    spread = group.between_people_sd * 2 * np.sqrt(centre * (1 - centre))
    return GroupEstimate(float(centre), float(low), float(high), float(spread), group.people)
