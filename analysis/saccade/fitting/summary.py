"""Each person's fit, set beside what they did."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import stats

from gazebias.analysis.saccade.bias import Share, expected_share
from gazebias.analysis.saccade.fitting.likelihood import EXACT, PATTERNS, SAMPLING, Likelihood
from gazebias.analysis.saccade.fitting.posterior import PersonFit, fit_person
from gazebias.analysis.saccade.people import CONFIRMATION, Finding, Person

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

    @property
    def exceeds_exact(self) -> bool:
        return self.person.confirmatory.low > self.exact_baseline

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


def summarise_fit(person: Person, table: Likelihood) -> FitSummary:
    fit = fit_person(person.trials, table)
    # The chances of the patterns under the fitted observer, and under the exact observer with the
    # same periphery and lapse.
    fitted = np.einsum("snl,snlp->p", fit.posterior, table.chances[:, SAMPLING])
    if_exact = np.einsum("sl,slp->p", fit.posterior.sum(axis=1), table.chances[:, EXACT])
    shares = expected_share(PATTERNS, np.array([fitted, if_exact]), person.weights.coefficients)
    return FitSummary(person, fit, float(fitted @ table.correct), *shares.tolist())


def mean_baseline(fits: list[FitSummary]) -> float:
    baselines = [each.exact_baseline for each in fits if each.person.has_belief]
    return float(np.mean(baselines)) if baselines else np.nan


def exceeds_exact(found: Finding, fits: list[FitSummary]) -> bool:
    """An exact observer scores above a half too, so only this shows a departure from the ideal."""
    return found.low > mean_baseline(fits)


def shows_bias(found: Finding, fits: list[FitSummary]) -> bool:
    """Whether a report says that it found a confirmation bias."""
    return found.verdict == CONFIRMATION and exceeds_exact(found, fits)


def _is_surprising(observed: Share, predicted: float) -> bool:
    return bool(stats.binomtest(observed.hits, observed.count, predicted).pvalue < MISFIT_P_VALUE)
