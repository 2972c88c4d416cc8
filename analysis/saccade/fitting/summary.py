"""Each person's fit, set beside what they did."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import stats

from gazebias.analysis.saccade.behaviour.shares import Share, expected_share
from gazebias.analysis.saccade.fitting.likelihood import (
    EXACT,
    PATTERNS,
    SAMPLING,
    Likelihood,
    Likelihoods,
    by_likelihood,
)
from gazebias.analysis.saccade.fitting.posterior import PersonFit
from gazebias.analysis.saccade.verdict.people import Person

# A measure this improbable under the fitted observer shows that the observer misses something.
MISFIT_P_VALUE = 0.005


@dataclass(frozen=True)
class FitSummary:
    person: Person
    fit: PersonFit
    predicted_accuracy: float
    predicted_confirmatory: float
    # What the analysis would find in an exact observer with this person's periphery and lapse.
    exact_baseline: float
    # The most that it would find with any periphery in the person's interval. Errors of the
    # baseline do not average out over people, since sharp peripheries cannot be told apart.
    exact_ceiling: float

    @property
    def exceeds_exact(self) -> bool:
        return bool(self.person.confirmatory.low > self.exact_ceiling)

    @property
    def misfits(self) -> bool:
        return _is_surprising(self.person.accuracy, self.predicted_accuracy) or _is_surprising(
            self.person.confirmatory, self.predicted_confirmatory
        )

    def as_results(self) -> dict[str, Any]:
        return {
            **{name: asdict(interval) for name, interval in self.fit.intervals.items()},
            "log_evidence": self.fit.log_evidence,
            "log_bayes_factor_1_vs_100": self.fit.log_bayes_factor_1_vs_100,
            "account": self.fit.account,
            "plausible_accounts": self.fit.plausible_accounts,
            "predicted_accuracy": self.predicted_accuracy,
            "predicted_confirmatory": self.predicted_confirmatory,
            "misfits": self.misfits,
        }


def summarise_fits(people: list[Person], tables: Likelihoods) -> list[FitSummary]:
    """Of those whose belief is known."""
    return [_summary(person, person.fit, tables) for person in people if person.fit]


def _summary(person: Person, fit: PersonFit, tables: Likelihoods) -> FitSummary:
    chances, accuracy = np.zeros(()), 0.0
    for rows, table in by_likelihood(person.trials, tables):
        part = _pattern_chances(fit, table) * (len(rows) / len(person.trials))
        chances, accuracy = chances + part, accuracy + float(part[0] @ table.correct)
    predicted, baseline, *shares = expected_share(PATTERNS, chances, person.weights.coefficients)
    ceiling = max(baseline, *np.compress(fit.likely_sigmas, shares))
    return FitSummary(person, fit, accuracy, predicted, baseline, ceiling)


def _pattern_chances(fit: PersonFit, table: Likelihood) -> np.ndarray:
    """Under the fitted observer, the exact one with its periphery and lapse, and each periphery."""
    fitted = np.einsum("snl,snlp->p", fit.posterior, table.chances[:, SAMPLING])
    if_exact = np.einsum("sl,slp->p", fit.posterior.sum(axis=1), table.chances[:, EXACT])
    by_sigma = fit.posterior.sum(axis=(0, 1)) @ table.chances[:, EXACT]
    return np.vstack([fitted, if_exact, by_sigma])


def exact_scores(fits: list[FitSummary]) -> tuple[float, float]:
    """The mean baseline and ceiling of the people whose belief is known."""
    scores = [(each.exact_baseline, each.exact_ceiling) for each in fits]
    baseline, ceiling = np.mean(scores, axis=0) if scores else (np.nan, np.nan)
    return float(baseline), float(ceiling)


def _is_surprising(observed: Share, predicted: float) -> bool:
    return bool(stats.binomtest(observed.hits, observed.count, predicted).pvalue < MISFIT_P_VALUE)
