"""One person's posterior on the grid, and the evidence for each account of their saccades."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import interpolate, special, stats

from gazebias.analysis.saccade.columns import FOVEATED, SKIPPED, values_of
from gazebias.analysis.saccade.fitting.likelihood import (
    EXACT,
    LAPSE_EDGES,
    N_COGNITIVE,
    RANDOM,
    SAMPLING,
    SIGMA_EDGES,
    SIGMAS,
    Likelihoods,
    by_likelihood,
    count_patterns,
)

PARAMETERS = ("sigma_periphery", "n_cognitive", "lapse")
ACCOUNTS = ("sampling", "exact", "random", "habit")
CANNOT_TELL = "cannot tell"
# An account is ruled out when another makes the data this many times as likely.
DECISIVE_BAYES_FACTOR = 10
# The priors are flat over the cells of sigma and n_cognitive, both log-spaced.
LAPSE_PRIOR = stats.beta(1, 4)
# The habit account has a chance of going to +1 after each foveated orientation, each Beta(a, a).
HABIT_PRIOR_COUNT = 2
# The median, then the ends of the 90% interval.
LEVELS = np.array([0.5, 0.05, 0.95])
# How far below its peak the log likelihood lies at the ends of a 90% likelihood-ratio interval.
LOG_LIKELIHOOD_DROP = stats.chi2(1).ppf(0.9) / 2


@dataclass(frozen=True)
class Interval:
    median: float
    low: float
    high: float


@dataclass(frozen=True)
class PersonFit:
    # (sigma, n_cognitive, lapse) under the sampling observer; it sums to 1.
    posterior: np.ndarray
    intervals: dict[str, Interval]
    # Natural logarithms of the marginal likelihoods, by account.
    log_evidence: dict[str, float]
    # Of n_cognitive 1 against 100.
    log_bayes_factor_1_vs_100: float

    @property
    def likely_sigmas(self) -> np.ndarray:
        """Which cells of the grid lie in the periphery's interval."""
        noise = self.intervals["sigma_periphery"]
        return (SIGMA_EDGES[1:] >= noise.low) & (SIGMA_EDGES[:-1] <= noise.high)

    @property
    def plausible_accounts(self) -> list[str]:
        """Those that the data do not rule out. More than one: the data cannot tell them apart."""
        bar = max(self.log_evidence.values()) - np.log(DECISIVE_BAYES_FACTOR)
        return [account for account in ACCOUNTS if self.log_evidence[account] > bar]

    @property
    def account(self) -> str:
        """The one account that the data leave standing, or CANNOT_TELL."""
        first, *others = self.plausible_accounts
        return CANNOT_TELL if others else first


def fit_person(trials: pd.DataFrame, tables: Likelihoods) -> PersonFit:
    """From one person's completed trials of all visits."""
    log_prior = np.log(np.diff(LAPSE_PRIOR.cdf(LAPSE_EDGES)) / len(SIGMAS))
    log_joint = log_prior + sum(
        table.log_chances @ count_patterns(rows).astype(float)
        for rows, table in by_likelihood(trials, tables)
    )
    by_observer = special.logsumexp(log_joint, axis=(0, 2))
    posterior = special.softmax(log_joint[:, SAMPLING])
    log_evidence = {
        "sampling": special.logsumexp(by_observer[SAMPLING]) - np.log(len(N_COGNITIVE)),
        "exact": by_observer[EXACT],
        "random": by_observer[RANDOM],
        "habit": by_observer[RANDOM] + _habit_against_random(trials),
    }
    return PersonFit(
        posterior=posterior,
        intervals=_intervals(posterior, special.logsumexp(log_joint[:, SAMPLING], axis=(1, 2))),
        log_evidence={account: float(value) for account, value in log_evidence.items()},
        log_bayes_factor_1_vs_100=float(by_observer[SAMPLING][0] - by_observer[SAMPLING][-1]),
    )


def _intervals(posterior: np.ndarray, sigma_log_likelihood: np.ndarray) -> dict[str, Interval]:
    def within_cells(mass: np.ndarray, edges: np.ndarray) -> np.ndarray:
        return np.interp(LEVELS, np.append(0, mass.cumsum()), edges)

    log_sigma, *_ = within_cells(posterior.sum(axis=(1, 2)), np.log(SIGMA_EDGES))
    likely = np.append(_likely_log_sigmas(sigma_log_likelihood), log_sigma)
    quantiles = (
        np.exp([log_sigma, likely.min(), likely.max()]),
        N_COGNITIVE[np.searchsorted(posterior.sum(axis=(0, 2)).cumsum(), LEVELS)],
        within_cells(posterior.sum(axis=(0, 1)), LAPSE_EDGES),
    )
    return {
        name: Interval(*values.tolist()) for name, values in zip(PARAMETERS, quantiles, strict=True)
    }


def _likely_log_sigmas(log_likelihood: np.ndarray) -> np.ndarray:
    """Those that a likelihood-ratio test does not reject.

    The posterior's quantiles will not do. All peripheries sharper than about 0.4 behave alike and
    hold 30% of the prior, which drags the upper quantile below a truth just above them.
    """
    log_sigmas = np.log(np.geomspace(SIGMA_EDGES[0], SIGMA_EDGES[-1], 20 * len(SIGMAS) + 1))
    curve = interpolate.CubicSpline(np.log(SIGMAS), log_likelihood)(log_sigmas)
    return log_sigmas[curve >= curve.max() - LOG_LIKELIHOOD_DROP]


def _habit_against_random(trials: pd.DataFrame) -> float:
    """The log Bayes factor for saccades that depend on the foveated orientation alone.

    Such saccades ignore the readings' noise, so the answers are as likely as after random ones.
    """
    foveated, skipped = values_of(trials, FOVEATED), values_of(trials, SKIPPED)
    left, chosen = foveated[:, :-1], foveated[:, 1:]
    total = 0.0
    for orientation in (1, -1):
        offered = (chosen != skipped) & (left == orientation)
        plus, minus = ((offered & (chosen == side)).sum() for side in (1, -1))
        total += special.betaln(plus + HABIT_PRIOR_COUNT, minus + HABIT_PRIOR_COUNT)
        total += (plus + minus) * np.log(2) - special.betaln(HABIT_PRIOR_COUNT, HABIT_PRIOR_COUNT)
    return total
