"""How much each patch counts in a person's answer, and the beliefs that follow from that."""

import numpy as np
import pandas as pd

from gazebias.analysis.logistic import Regression, fit_logistic
from gazebias.analysis.resampling import Z_95
from gazebias.analysis.saccade.columns import FOVEATED, PATCHES, SKIPPED, values_of

TERMS = ["bias", *PATCHES]


def fit_weights(trials: pd.DataFrame, prior_sd: float) -> Regression:
    """One person's weights, in the order of TERMS, from their completed trials of all visits."""
    predictors = np.column_stack([np.ones(len(trials)), values_of(trials, PATCHES)])
    return fit_logistic(predictors, trials["choice"].to_numpy(float) > 0, prior_sd)


def weight_rows(fit: Regression) -> pd.DataFrame:
    """Each weight in log odds, with its 95% interval."""
    weight, margin = fit.coefficients, Z_95 * fit.se
    return pd.DataFrame(
        {"term": TERMS, "weight": weight, "low": weight - margin, "high": weight + margin}
    )


def follows_patches(trials: pd.DataFrame) -> bool:
    """Whether answers go with the foveated patches. If not, the weights show no belief."""
    # Centring keeps a person who always gives one answer from passing by luck.
    answers = trials["choice"].to_numpy(float)
    agreement = (answers - answers.mean()) * values_of(trials, FOVEATED).sum(axis=1)
    return bool(agreement.sum() > Z_95 * np.sqrt((agreement**2).sum()))


def belief_log_odds(trials: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """The belief at each of the four fixations (columns) of each trial (rows).

    It leaves out the pair on offer. The patch that gets foveated has the larger weight, so a
    belief that held the pair would agree with the saccade by construction.
    """
    foveated, skipped = (
        values_of(trials, names) * weights[np.isin(TERMS, names)] for names in (FOVEATED, SKIPPED)
    )
    return weights[0] + (foveated + np.pad(skipped, [(0, 0), (1, 0)])).cumsum(axis=1)
