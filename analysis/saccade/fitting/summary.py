"""Each person's fit, set beside what they did."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import stats

from gazebias.analysis.saccade.bias import Share, expected_share
from gazebias.analysis.saccade.fitting.likelihood import PATTERNS, Likelihood
from gazebias.analysis.saccade.fitting.posterior import PersonFit, fit_person
from gazebias.analysis.saccade.people import Person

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
    chances = np.array([fit.predicted, fit.predicted_if_exact])
    predicted, baseline = expected_share(PATTERNS, chances, person.weights.coefficients).tolist()
    return FitSummary(person, fit, float(fit.predicted @ table.correct), predicted, baseline)


def _is_surprising(observed: Share, predicted: float) -> bool:
    return bool(stats.binomtest(observed.hits, observed.count, predicted).pvalue < MISFIT_P_VALUE)
