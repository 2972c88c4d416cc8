"""What observers would have scored, had this analysis measured them as it does people.

A person's confirmatory share is judged by their own choice weights, and not by a true belief. To
set an observer beside them, its share has to be judged by those weights too. Each prediction here
is therefore an average over the possible trials (the paths of likelihood.py), weighted by the
observer's chance of producing each. Nothing is simulated. The report uses these to check the fit,
to show an exact observer's baseline, and to draw the paper's Figure 3.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from gazebias.analysis.saccade.behaviour.shares import Share, expected_share
from gazebias.analysis.saccade.fitting.likelihood import (
    EXACT,
    LAPSES,
    N_COGNITIVE,
    SAMPLING,
    SIGMAS,
    Likelihoods,
    by_likelihood,
)
from gazebias.analysis.saccade.fitting.posterior import PersonFit
from gazebias.analysis.saccade.verdict.judgement import JudgedPerson

# A measure this improbable under the fitted observer shows that the observer misses something.
MISFIT_P_VALUE = 0.005


class ExactShares(NamedTuple):
    """The confirmatory share that an exact observer would get in someone's place."""

    # With their fitted peripheral noise and lapse.
    baseline: float
    # The most with any peripheral noise in their interval. Errors of the baseline do not average
    # out over people, since sharp peripheries cannot be told apart.
    ceiling: float


@dataclass(frozen=True)
class FitSummary:
    """One person, their fitted observer, and the two shares that it predicts."""

    person: JudgedPerson
    fit: PersonFit
    predicted_accuracy: float
    predicted_confirmatory: float
    exact: ExactShares

    @property
    def exceeds_exact(self) -> bool:
        """Whether the whole interval of their confirmatory share lies above the exact ceiling."""
        return bool(self.person.confirmatory.estimate.low > self.exact.ceiling)

    @property
    def misfits(self) -> bool:
        """Whether a binomial test rejects the predicted accuracy or the predicted share."""
        return _is_surprising(self.person.accuracy, self.predicted_accuracy) or _is_surprising(
            self.person.confirmatory, self.predicted_confirmatory
        )


def summarise_fits(people: Sequence[JudgedPerson], tables: Likelihoods) -> list[FitSummary]:
    """Make the predictions for each person who has a fit."""
    return [_summary(person, person.fit, tables) for person in people if person.fit]


def mean_exact_shares(fits: Sequence[FitSummary]) -> ExactShares:
    """Average the exact observer's shares over people. Both are NaN if there are none."""
    if not fits:
        return ExactShares(np.nan, np.nan)
    return ExactShares(*np.mean([summary.exact for summary in fits], axis=0).tolist())


def surface(fits: Sequence[FitSummary], tables: Likelihoods, n_sensory: int) -> pd.DataFrame:
    """Tabulate the sampling observer's accuracy and bias at each peripheral noise and n_cognitive.

    The observers have these people's median lapse and are judged by their mean choice weights, so
    that the people's own scores can be drawn on the surface as contours.
    """
    median_lapse = np.median([summary.fit.intervals["lapse"].median for summary in fits])
    nearest_lapse = np.abs(LAPSES - median_lapse).argmin()
    lapse_weights = np.eye(len(LAPSES))[nearest_lapse]
    weights = pd.DataFrame(summary.person.weights.by_term for summary in fits).mean().to_dict()
    trials = pd.concat(summary.person.trials for summary in fits)

    paths, chances, accuracies = [], [], []
    for rows, table in by_likelihood(trials, tables):
        share_of_trials = len(rows) / len(trials)
        paths.append(table.paths)
        chances.append(share_of_trials * table.path_chances(SAMPLING, lapse_weights))
        accuracies.append(share_of_trials * table.accuracy[:, SAMPLING, nearest_lapse])
    shares = expected_share(pd.concat(paths), np.concatenate(chances, axis=-1), weights)
    return pd.DataFrame(
        {
            "sigma_periphery": SIGMAS.repeat(len(N_COGNITIVE)),
            "n_sensory": n_sensory,
            "n_cognitive": np.tile(N_COGNITIVE, len(SIGMAS)),
            "lapse": LAPSES[nearest_lapse],
            "accuracy": np.sum(accuracies, axis=0).ravel(),
            "confirmatory": shares.ravel(),
        }
    )


def _summary(person: JudgedPerson, fit: PersonFit, tables: Likelihoods) -> FitSummary:
    """Average the paths' chances over the posterior, and the designs of the person's trials."""
    paths, chances, accuracy = [], [], 0.0
    for rows, table in by_likelihood(person.trials, tables):
        share_of_trials = len(rows) / len(person.trials)
        # The posterior has the axes (sigma, n_cognitive, lapse).
        fitted = table.path_chances(SAMPLING, fit.posterior).sum(axis=(0, 1))
        if_exact = table.path_chances(EXACT, fit.posterior.sum(axis=1)).sum(axis=0)
        exact_by_sigma = table.path_chances(EXACT, fit.posterior.sum(axis=(0, 1)))
        paths.append(table.paths)
        chances.append(share_of_trials * np.vstack([fitted, if_exact, exact_by_sigma]))
        accuracy += share_of_trials * float((fit.posterior * table.accuracy[:, SAMPLING]).sum())
    shares = expected_share(pd.concat(paths), np.hstack(chances), person.weights.by_term)
    predicted, baseline, *by_sigma = shares
    ceiling = max(baseline, *np.compress(fit.likely_sigmas, by_sigma))
    return FitSummary(person, fit, accuracy, predicted, ExactShares(baseline, ceiling))


def _is_surprising(observed: Share, predicted: float) -> bool:
    return bool(stats.binomtest(observed.hits, observed.count, predicted).pvalue < MISFIT_P_VALUE)
