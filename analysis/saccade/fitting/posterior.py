"""Fit the observer to one person, and weigh five accounts of their saccades against each other.

The posterior is the prior times the likelihood at every point of the grid in likelihood.py, so
nothing is sampled. The parameters are the noise of peripheral vision (`sigma_periphery`), the
number of samples behind the score's cognitive term (`n_cognitive`), and the `lapse`. The *accounts*
all answer as the observer does, and differ in how they pick a target:

sampling    the paper's observer, whose few samples make it biased
exact       the same observer with no sampling
misjudging  an exact observer who takes the match probability to be higher or lower than it is
random      either target, by a coin
habit       by the orientation just foveated, and nothing else
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import interpolate, special, stats

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.saccade.columns import foveated_patches, skipped_patches
from gazebias.analysis.saccade.fitting.likelihood import (
    EXACT,
    LAPSE_EDGES,
    MISJUDGEMENTS,
    MISJUDGING,
    N_COGNITIVE,
    RANDOM,
    SAMPLING,
    SIGMA_EDGES,
    SIGMAS,
    Likelihoods,
    by_likelihood,
)

PARAMETERS = ("sigma_periphery", "n_cognitive", "lapse")
ACCOUNTS = ("sampling", "exact", "misjudging", "random", "habit")
CANNOT_TELL = "cannot tell"
# An account is ruled out when another makes the data this many times as likely.
DECISIVE_BAYES_FACTOR = 10
# The other priors are flat over the grid's values, which are log-spaced.
LAPSE_PRIOR = stats.beta(1, 4)
# The habit account has a chance of going to +1 after each foveated orientation, each Beta(a, a).
HABIT_PRIOR_COUNT = 2
# The median, and then the ends of the 90% interval.
QUANTILES = np.array([0.5, 0.05, 0.95])
# How far below its peak the log likelihood lies at the ends of a 90% likelihood-ratio interval.
LOG_LIKELIHOOD_DROP = stats.chi2(1).ppf(0.9) / 2
# That interval's ends are sought at so many points in each cell of the grid.
POINTS_PER_SIGMA_CELL = 20


class FittedParameter(Estimate):
    """An Estimate whose centre is the posterior median, and whose interval is a 90% one."""

    @property
    def median(self) -> float:
        """The centre, under its proper name."""
        return self.mean


@dataclass(frozen=True)
class PersonFit:
    """One person's fit of the sampling observer, and the evidence for each account."""

    # (sigma, n_cognitive, lapse). It sums to 1.
    posterior: np.ndarray
    # By the names in PARAMETERS.
    intervals: dict[str, FittedParameter]
    # The natural logarithm of each account's marginal likelihood.
    log_evidence: dict[str, float]
    # The natural logarithm of the Bayes factor for one cognitive sample against 100.
    log_bayes_factor_1_vs_100: float
    # Of the MISJUDGEMENTS, the one that fits best. Above 1, it overrates what a patch says.
    misjudgement: float

    @property
    def sigma_posterior(self) -> np.ndarray:
        """The posterior chance of each of SIGMAS."""
        return self.posterior.sum(axis=(1, 2))

    @property
    def likely_sigmas(self) -> np.ndarray:
        """A mask of those SIGMAS whose cell overlaps the interval of the peripheral noise."""
        noise = self.intervals["sigma_periphery"]
        return (SIGMA_EDGES[1:] >= noise.low) & (SIGMA_EDGES[:-1] <= noise.high)

    @property
    def plausible_accounts(self) -> list[str]:
        """The accounts that the data do not rule out."""
        least_evidence = max(self.log_evidence.values()) - np.log(DECISIVE_BAYES_FACTOR)
        return [account for account in ACCOUNTS if self.log_evidence[account] > least_evidence]

    @property
    def account(self) -> str:
        """The one account that the data leave standing, or CANNOT_TELL if they leave several."""
        first, *others = self.plausible_accounts
        return CANNOT_TELL if others else first


def fit_person(trials: pd.DataFrame, tables: Likelihoods) -> PersonFit:
    """Fit one person's completed trials, of all their visits together.

    An account's marginal likelihood is the sum of prior * likelihood over its part of the grid.
    """
    log_prior = np.log(np.diff(LAPSE_PRIOR.cdf(LAPSE_EDGES)) / len(SIGMAS))
    log_likelihood = sum(
        table.log_likelihood(rows) for rows, table in by_likelihood(trials, tables)
    )
    log_joint = log_prior + log_likelihood  # (sigma, observer, lapse)
    by_observer = special.logsumexp(log_joint, axis=(0, 2))
    by_n_cognitive = by_observer[SAMPLING]
    log_evidence = {
        "sampling": special.logsumexp(by_n_cognitive) - np.log(len(N_COGNITIVE)),
        "exact": by_observer[EXACT],
        "misjudging": special.logsumexp(by_observer[MISJUDGING]) - np.log(len(MISJUDGEMENTS)),
        "random": by_observer[RANDOM],
        "habit": by_observer[RANDOM] + _habit_against_random(trials),
    }

    posterior = special.softmax(log_joint[:, SAMPLING])
    sigma_log_likelihood = special.logsumexp(log_joint[:, SAMPLING], axis=(1, 2))
    n_cognitive = N_COGNITIVE[np.searchsorted(posterior.sum(axis=(0, 2)).cumsum(), QUANTILES)]
    lapse = _quantiles(posterior.sum(axis=(0, 1)), LAPSE_EDGES)
    return PersonFit(
        posterior=posterior,
        intervals={
            "sigma_periphery": _fitted_sigma(posterior.sum(axis=(1, 2)), sigma_log_likelihood),
            "n_cognitive": FittedParameter(*n_cognitive.tolist()),
            "lapse": FittedParameter(*lapse.tolist()),
        },
        log_evidence={account: float(value) for account, value in log_evidence.items()},
        log_bayes_factor_1_vs_100=float(by_n_cognitive[0] - by_n_cognitive[-1]),
        misjudgement=float(MISJUDGEMENTS[by_observer[MISJUDGING].argmax()]),
    )


def _quantiles(cell_chances: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Find the QUANTILES of a distribution that is even within each cell between two edges."""
    return np.interp(QUANTILES, np.append(0, cell_chances.cumsum()), edges)


def _fitted_sigma(sigma_posterior: np.ndarray, log_likelihood: np.ndarray) -> FittedParameter:
    """Give the peripheral noise its posterior median, and a likelihood-ratio interval.

    Both arguments have a value for each of SIGMAS, with the other parameters integrated out. The
    posterior's quantiles will not do for the interval. All peripheries sharper than about 0.4
    behave alike and hold 30% of the prior, which drags the upper quantile below a truth just above
    them. The interval is widened to hold the median if it would not.
    """
    log_median, _, _ = _quantiles(sigma_posterior, np.log(SIGMA_EDGES))
    points = POINTS_PER_SIGMA_CELL * len(SIGMAS) + 1
    log_sigmas = np.log(np.geomspace(SIGMA_EDGES[0], SIGMA_EDGES[-1], points))
    curve = interpolate.CubicSpline(np.log(SIGMAS), log_likelihood)(log_sigmas)
    not_rejected = np.append(log_sigmas[curve >= curve.max() - LOG_LIKELIHOOD_DROP], log_median)
    return FittedParameter(*np.exp([log_median, not_rejected.min(), not_rejected.max()]).tolist())


def _habit_against_random(trials: pd.DataFrame) -> float:
    """Compute the log Bayes factor for the habit account against the random one.

    Neither looks at the readings, so their answers are equally likely, and only the saccades
    between unlike targets tell them apart. If, after one foveated orientation, p of those went to
    +1 and m to -1, that orientation adds a beta-binomial against a coin:

        log[B(p + a, m + a) / B(a, a)] - (p + m) * log(1/2),  where a = HABIT_PRIOR_COUNT
    """
    foveated, skipped = foveated_patches(trials), skipped_patches(trials)
    departed_from, chosen = foveated[:, :-1], foveated[:, 1:]
    prior_count = HABIT_PRIOR_COUNT
    log_factor = 0.0
    for orientation in (1, -1):
        picks = chosen[(chosen != skipped) & (departed_from == orientation)]
        plus, minus = (picks > 0).sum(), (picks < 0).sum()
        log_factor += special.betaln(plus + prior_count, minus + prior_count)
        log_factor += len(picks) * np.log(2) - special.betaln(prior_count, prior_count)
    return log_factor
