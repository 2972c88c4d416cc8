"""Find how much each patch counts in a person's answers, and from that what they believed.

A person's *choice weights* are the coefficients of a logistic regression of their answers on the
patches (the paper's Figure 2C):

    logit P(answer is +1) = bias + sum over patches of weight * orientation

Their *belief* at some moment of a trial is the same sum over the patches seen so far. It is the log
odds that they would answer +1 if asked then. Every measure of saccade bias starts from it. The
patches' names are explained in columns.py.
"""

import numpy as np
import pandas as pd

from gazebias.analysis.estimate import Z_95
from gazebias.analysis.logistic import Regression, fit_logistic
from gazebias.analysis.saccade.behaviour.stratified import LogOdds
from gazebias.analysis.saccade.columns import FOVEATED, LAST_PAIR, PATCHES, SKIPPED, values_of

# The order of every array of weights. The bias is the regression's intercept.
TERMS = ["bias", *PATCHES]
# For each kind of patch, the number of the fixation during which each such patch was shown.
FIXATIONS = {
    "foveated": {name: number for number, name in enumerate(FOVEATED, start=1)},
    "peripheral": {name: number for number, name in enumerate(SKIPPED, start=1)}
    | dict.fromkeys(LAST_PAIR, len(FOVEATED)),
}


def fit_weights(trials: pd.DataFrame, prior_sd: float) -> Regression:
    """Fit one person's weights, in log odds, to their completed trials of all visits.

    Each weight has a normal prior around 0, which keeps it finite if a patch predicts every answer.
    """
    predictors = np.column_stack([np.ones(len(trials)), values_of(trials, PATCHES)])
    return fit_logistic(predictors, trials["choice"].to_numpy(float) > 0, prior_sd)


def weight_rows(fit: Regression) -> pd.DataFrame:
    """Tabulate each term's weight, in log odds, with its 95% interval."""
    weight, margin = fit.coefficients, Z_95 * fit.se
    return pd.DataFrame(
        {"term": TERMS, "weight": weight, "low": weight - margin, "high": weight + margin}
    )


def follows_patches(trials: pd.DataFrame) -> bool:
    """Test whether answers go with the foveated patches. If not, the weights show no belief.

    In each trial, agreement = (answer - mean answer) * sum of the foveated patches. The person
    passes if z = sum(agreement) / sqrt(sum(agreement^2)) exceeds 1.96. Centring the answers keeps
    someone who always gives the same one from passing by luck.
    """
    answers = trials["choice"].to_numpy(float)
    agreement = (answers - answers.mean()) * values_of(trials, FOVEATED).sum(axis=1)
    return bool(agreement.sum() > Z_95 * np.sqrt((agreement**2).sum()))


def belief_log_odds(trials: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Compute the belief at each fixation, with the axes (trial, fixation).

    At fixation k it is the bias plus the weighted `fovea_1..k` and `skipped_1..k-1`. The pair on
    offer is left out on purpose. The patch that gets foveated has the larger weight, so a belief
    that held the pair would agree with the saccade by construction.
    """
    evidence = values_of(trials, FOVEATED) * weights[np.isin(TERMS, FOVEATED)]
    # A skipped patch first counts at the fixation after the one during which it was on offer.
    evidence[:, 1:] += values_of(trials, SKIPPED) * weights[np.isin(TERMS, SKIPPED)]
    return weights[TERMS.index("bias")] + evidence.cumsum(axis=1)


def weight_trend(weights: Regression, kind: str) -> LogOdds:
    """Fit a line through the weights of one kind of FIXATIONS, and return its slope.

    The slope is in log odds for each fixation. By least squares it is c . weights, where
    c = (fixation - mean fixation) / sum((fixation - mean fixation)^2) for patches of that kind and
    0 for the others. Its variance is c' * covariance * c.
    """
    fixations = np.array([FIXATIONS[kind].get(term, np.nan) for term in TERMS])
    centred = np.nan_to_num(fixations - np.nanmean(fixations))
    contrast = centred / (centred @ centred)
    standard_error = np.sqrt(contrast @ weights.covariance @ contrast)
    return LogOdds(float(contrast @ weights.coefficients), float(standard_error))


def peripheral_weight(weights: Regression) -> float:
    """Average the weights of the patches that were never foveated."""
    return float(weights.coefficients[np.isin(TERMS, SKIPPED + LAST_PAIR)].mean())
