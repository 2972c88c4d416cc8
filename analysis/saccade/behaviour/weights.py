"""Find how much each patch counts in a person's answers, and from that what they believed.

A person's *choice weights* are the coefficients of a logistic regression of their answers on the
patches (the paper's Figure 2C):

    logit P(answer is +1) = bias + sum over patches of weight * orientation

If any of their trials had a cue, the log odds that it stated are one more term, `prior`.

Their *belief* at some moment of a trial is the same sum over the patches seen so far. It is the log
odds that they would answer +1 if asked then. Every measure of saccade bias starts from it. The
patches' names are explained in columns.py.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazebias.analysis.estimate import Z_95
from gazebias.analysis.logistic import fit_logistic
from gazebias.analysis.saccade.behaviour.stratified import LogOdds
from gazebias.analysis.saccade.columns import (
    foveated_patches,
    prior_log_odds,
    skipped_patches,
    values_of,
)
from gazebias.sessions.saccade.columns import (
    LAST_PAIR,
    foveated_columns,
    patch_columns,
    saccades_in,
    skipped_columns,
)

PATCH_KINDS = ("foveated", "peripheral")


@dataclass(frozen=True)
class ChoiceWeights:
    """One person's weights, in trials of so many `saccades`."""

    saccades: int
    # In log odds: bias, which is the intercept, each patch by its column, and any prior.
    by_term: dict[str, float]
    # Its rows and columns are in that order too.
    covariance: np.ndarray

    @property
    def coefficients(self) -> np.ndarray:
        """The weights as an array."""
        return np.array(list(self.by_term.values()))

    @property
    def se(self) -> np.ndarray:
        """Each weight's standard error."""
        return np.sqrt(np.diag(self.covariance))

    def fixations(self, kind: str) -> dict[str, int]:
        """For each patch of one of PATCH_KINDS, give the fixation during which it was shown."""
        if kind == "foveated":
            return {name: k for k, name in enumerate(foveated_columns(self.saccades), start=1)}
        skipped = {name: k for k, name in enumerate(skipped_columns(self.saccades), start=1)}
        return skipped | dict.fromkeys(LAST_PAIR, self.saccades + 1)


def fit_weights(trials: pd.DataFrame, prior_sd: float) -> ChoiceWeights:
    """Fit one person's weights, in log odds, to their completed trials of all visits.

    Each weight has a normal prior around 0, which keeps it finite if a patch predicts every answer.
    """
    saccades = saccades_in(trials)
    terms = ["bias", *patch_columns(saccades)]
    predictors = [np.ones(len(trials)), values_of(trials, patch_columns(saccades))]
    cue_log_odds = prior_log_odds(trials)
    if cue_log_odds.any():
        terms.append("prior")
        predictors.append(cue_log_odds)
    fit = fit_logistic(np.column_stack(predictors), trials["choice"].to_numpy(float) > 0, prior_sd)
    by_term = dict(zip(terms, fit.coefficients.tolist(), strict=True))
    return ChoiceWeights(saccades, by_term, fit.covariance)


def weight_rows(weights: ChoiceWeights) -> pd.DataFrame:
    """Tabulate each term's weight, in log odds, with its 95% interval."""
    terms, weight, margin = list(weights.by_term), weights.coefficients, Z_95 * weights.se
    return pd.DataFrame(
        {"term": terms, "weight": weight, "low": weight - margin, "high": weight + margin}
    )


def follows_patches(trials: pd.DataFrame) -> bool:
    """Test whether answers go with the foveated patches. If not, the weights show no belief.

    In each trial, agreement = (answer - mean answer) * sum of the foveated patches. The person
    passes if z = sum(agreement) / sqrt(sum(agreement^2)) exceeds 1.96. Centring the answers keeps
    someone who always gives the same one from passing by luck.
    """
    answers = trials["choice"].to_numpy(float)
    agreement = (answers - answers.mean()) * foveated_patches(trials).sum(axis=1)
    return bool(agreement.sum() > Z_95 * np.sqrt((agreement**2).sum()))


def belief_log_odds(trials: pd.DataFrame, weights: Mapping[str, float]) -> np.ndarray:
    """Compute the belief at each fixation, with the axes (trial, fixation).

    At fixation k it is the bias plus the weighted cue, `fovea_1..k` and `skipped_1..k-1`. The pair
    on offer is left out on purpose. The patch that gets foveated has the larger weight, so a belief
    that held the pair would agree with the saccade by construction.
    """
    saccades = saccades_in(trials)
    evidence = foveated_patches(trials) * [weights[name] for name in foveated_columns(saccades)]
    # A skipped patch first counts at the fixation after the one during which it was on offer.
    evidence[:, 1:] += skipped_patches(trials) * [
        weights[name] for name in skipped_columns(saccades)
    ]
    start = weights["bias"] + weights.get("prior", 0.0) * prior_log_odds(trials)
    return start[:, None] + evidence.cumsum(axis=1)


def answer_log_odds(trials: pd.DataFrame, weights: Mapping[str, float]) -> np.ndarray:
    """Compute each trial's belief at its answer, once the last pair has been seen too."""
    of_last_pair = values_of(trials, LAST_PAIR) @ [weights[name] for name in LAST_PAIR]
    return belief_log_odds(trials, weights)[:, -1] + of_last_pair


def weight_trend(weights: ChoiceWeights, kind: str) -> LogOdds:
    """Fit a line through the weights of one of PATCH_KINDS, and return its slope.

    The slope is in log odds for each fixation. By least squares it is c . weights, where
    c = (fixation - mean fixation) / sum((fixation - mean fixation)^2) for patches of that kind and
    0 for the others. Its variance is c' * covariance * c.
    """
    fixations = np.array([weights.fixations(kind).get(term, np.nan) for term in weights.by_term])
    centred = np.nan_to_num(fixations - np.nanmean(fixations))
    contrast = centred / (centred @ centred)
    standard_error = np.sqrt(contrast @ weights.covariance @ contrast)
    return LogOdds(float(contrast @ weights.coefficients), float(standard_error))


def peripheral_weight(weights: ChoiceWeights) -> float:
    """Average the weights of the patches that were never foveated."""
    return float(np.mean([weights.by_term[name] for name in weights.fixations("peripheral")]))
