"""One person's posterior on the grid, and the evidence for each account of their saccades."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from gazebias.analysis.saccade.columns import FOVEATED, SKIPPED
from gazebias.analysis.saccade.fitting.likelihood import (
    EXACT,
    LAPSE_EDGES,
    N_COGNITIVE,
    RANDOM,
    SAMPLING,
    SIGMA_EDGES,
    Likelihood,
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
    # The chances of the trial patterns under the fitted observer, and under the exact observer
    # with the same periphery and lapse.
    predicted: np.ndarray
    predicted_if_exact: np.ndarray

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


def fit_person(trials: pd.DataFrame, table: Likelihood) -> PersonFit:
    """From one person's completed trials of all visits."""
    log_prior = np.log(np.diff(LAPSE_PRIOR.cdf(LAPSE_EDGES)) / len(table.chances))
    log_joint = table.log_chances @ count_patterns(trials).astype(float) + log_prior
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
        intervals=_intervals(posterior),
        log_evidence={account: float(value) for account, value in log_evidence.items()},
        log_bayes_factor_1_vs_100=float(by_observer[SAMPLING][0] - by_observer[SAMPLING][-1]),
        predicted=np.einsum("snl,snlp->p", posterior, table.chances[:, SAMPLING]),
        predicted_if_exact=np.einsum("sl,slp->p", posterior.sum(axis=1), table.chances[:, EXACT]),
    )


def _intervals(posterior: np.ndarray) -> dict[str, Interval]:
    def within_cells(mass: np.ndarray, edges: np.ndarray) -> np.ndarray:
        return np.interp(LEVELS, np.append(0, mass.cumsum()), edges)

    quantiles = (
        np.exp(within_cells(posterior.sum(axis=(1, 2)), np.log(SIGMA_EDGES))),
        N_COGNITIVE[np.searchsorted(posterior.sum(axis=(0, 2)).cumsum(), LEVELS)],
        within_cells(posterior.sum(axis=(0, 1)), LAPSE_EDGES),
    )
    return {
        name: Interval(*values.tolist()) for name, values in zip(PARAMETERS, quantiles, strict=True)
    }


def _habit_against_random(trials: pd.DataFrame) -> float:
    """The log Bayes factor for saccades that depend on the foveated orientation alone.

    Such saccades ignore the readings' noise, so the answers are as likely as after random ones.
    """
    left, chosen, skipped = (
        trials[columns].to_numpy() for columns in (FOVEATED[:-1], FOVEATED[1:], SKIPPED)
    )
    total = 0.0
    for orientation in (1, -1):
        offered = (chosen != skipped) & (left == orientation)
        plus, minus = ((offered & (chosen == side)).sum() for side in (1, -1))
        total += special.betaln(plus + HABIT_PRIOR_COUNT, minus + HABIT_PRIOR_COUNT)
        total += (plus + minus) * np.log(2) - special.betaln(HABIT_PRIOR_COUNT, HABIT_PRIOR_COUNT)
    return total
