"""Accuracy and bias over the observer's parameters, as this analysis would measure them."""

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.behaviour.shares import expected_share
from gazebias.analysis.saccade.fitting.likelihood import (
    LAPSES,
    N_COGNITIVE,
    PATTERNS,
    SAMPLING,
    SIGMAS,
    Likelihoods,
    by_likelihood,
)
from gazebias.analysis.saccade.fitting.summary import FitSummary


def surface(fits: list[FitSummary], tables: Likelihoods, n_sensory: int) -> pd.DataFrame:
    """At these people's median lapse and judged by their mean weights, so contours compare."""
    lapse = np.median([each.fit.intervals["lapse"].median for each in fits])
    nearest = np.abs(LAPSES - lapse).argmin()
    weights = np.mean([each.person.weights.coefficients for each in fits], axis=0)
    trials = pd.concat(each.person.trials.filter(["match_probability"]) for each in fits)
    chances, accuracy = np.zeros(()), np.zeros(())
    for rows, table in by_likelihood(trials, tables):
        share = len(rows) / len(trials)
        part = share * table.chances[:, SAMPLING, nearest].reshape(-1, len(PATTERNS))
        chances, accuracy = chances + part, accuracy + part @ table.correct
    return pd.DataFrame(
        {
            "sigma_periphery": SIGMAS.repeat(len(N_COGNITIVE)),
            "n_sensory": n_sensory,
            "n_cognitive": np.tile(N_COGNITIVE, len(SIGMAS)),
            "lapse": LAPSES[nearest],
            "accuracy": accuracy,
            "confirmatory": expected_share(PATTERNS, chances, weights),
        }
    )
