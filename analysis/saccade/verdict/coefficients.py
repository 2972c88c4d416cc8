"""Measure what draws a person's saccades: their belief, or a habit that only looks like it.

The belief is built from the patches foveated so far. So a person who repeats the orientation just
foveated, or who likes one orientation for a while, makes more than half of their saccades
"confirmatory" with no belief at work. This module gives the belief and each habit a *coefficient*:
what it adds to the log odds that a saccade between unlike targets goes to the +1 target. It also
computes the belief's coefficient in an *exact observer*, who reasons perfectly from noisy readings
and still has one a little above 0. judgement.py sets the one against the other.

`saccades` is always one person's table from `informative_saccades` (behaviour/shares.py).
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.logistic import fit_logistic
from gazebias.analysis.saccade.behaviour.shares import informative_columns
from gazebias.analysis.saccade.behaviour.stratified import (
    LogOdds,
    expected_effect,
    stratified_effect,
)
from gazebias.analysis.saccade.fitting.likelihood import EXACT, PATTERNS, Likelihoods, by_likelihood
from gazebias.analysis.saccade.fitting.posterior import PersonFit

# Each coefficient's key in results.json, and what the report calls it.
PREDICTORS = {
    "belief": "belief",
    "repeat": "orientation just foveated",
    "clockwise": "clockwise patch",
    "rightward": "target to the right",
    "upward": "target above",
}
# The SD of the normal prior, in log odds, that keeps the coefficient of a perfect habit finite.
HABIT_PRIOR_SD = 2.5


class ExactCoefficient(NamedTuple):
    """The belief's coefficient, in log odds, of an exact observer in someone's place."""

    # Averaged over the posterior of the person's peripheral noise.
    typical: float
    # The most for any peripheral noise in the person's interval, and never below 0.
    ceiling: float


def fit_coefficients(saccades: pd.DataFrame) -> dict[str, LogOdds]:
    """Estimate each of the PREDICTORS that one person's saccades say anything about."""
    if saccades.empty:
        return {}
    belief, habits = belief_coefficient(saccades), _habit_coefficients(saccades)
    return habits if belief is None else {"belief": belief, **habits}


def belief_coefficient(saccades: pd.DataFrame) -> LogOdds | None:
    """Estimate what a belief of the person's typical strength adds to the log odds of its patch.

    This is `stratified_effect` of the belief on going to the +1 target. It compares only saccades
    with the same history and match probability. Their beliefs differ through patches that the
    person did not pick, such as pairs that were alike, so neither habit can tell them apart,
    however strong it is. The result is None if no such saccades differ in belief and in target.
    """
    if saccades.empty:
        return None
    strata = [saccades["history"], saccades["match_probability"]]
    return stratified_effect(saccades["belief"], saccades["chosen"] > 0, strata)


def exact_coefficient(
    trials: pd.DataFrame, fit: PersonFit, tables: Likelihoods, weights: np.ndarray
) -> ExactCoefficient:
    """Compute what `belief_coefficient` would find in an exact observer with this person's eyes.

    The observer is judged by the person's own choice `weights`. The verdict uses the ceiling,
    because errors in the fitted peripheral noise do not average out over people. The observer has
    the grid's lowest lapse, since a person's fitted lapse may come from their answers alone.
    """
    lowest_lapse = 0
    # (sigma, pattern): how many of these trials would follow each pattern.
    frequencies = np.sum(
        [
            len(rows) * table.chances[:, EXACT, lowest_lapse]
            for rows, table in by_likelihood(trials, tables)
        ],
        axis=0,
    )
    by_sigma = expected_belief_coefficient(PATTERNS, frequencies, weights)
    typical = fit.sigma_posterior @ by_sigma
    return ExactCoefficient(float(typical), float(max(0, typical, *by_sigma[fit.likely_sigmas])))


def expected_belief_coefficient(
    patterns: pd.DataFrame, chances: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Compute what `belief_coefficient` would find with these weights in an endless run of trials.

    `patterns` has a row for each possible trial, which also stands for its mirror image. `chances`,
    with the axes (..., pattern), says how common each is, and the result has the leading axes.
    """
    saccades = informative_columns(pd.concat([patterns, -patterns]), weights)
    frequencies = chances[..., saccades["row"] % len(patterns)]
    belief = saccades["belief_log_odds"]
    typical_strength = np.sqrt(frequencies @ belief**2 / frequencies.sum(axis=-1))
    effect = expected_effect(belief, saccades["chosen"] > 0, saccades["history"], frequencies)
    return effect * typical_strength


def _habit_coefficients(saccades: pd.DataFrame) -> dict[str, LogOdds]:
    """Fit all habits in one logistic regression, in which the belief is only a control.

    logit P(goes to the +1 target) = repeat * orientation foveated + clockwise
                                     + rightward * x offset + upward * y offset + b * belief
    """
    habits = {"repeat": saccades["foveated"], "clockwise": 1.0, **_target_offsets(saccades)}
    predictors = pd.DataFrame({**habits, "belief": saccades["belief"]}).to_numpy()
    fit = fit_logistic(predictors, saccades["chosen"].to_numpy() > 0, HABIT_PRIOR_SD)
    return {
        name: LogOdds(float(fit.coefficients[place]), float(fit.se[place]))
        for place, name in enumerate(habits)
    }


def _target_offsets(saccades: pd.DataFrame) -> dict[str, np.ndarray]:
    """Say how far the +1 target lies to the right of and above the other, in saccade lengths.

    A saccade without recorded directions gets 0. If none has them, there are no such predictors.
    """
    chosen = np.radians(saccades["chosen_direction_deg"].to_numpy())
    skipped = np.radians(saccades["skipped_direction_deg"].to_numpy())
    if np.isnan(chosen - skipped).all():
        return {}
    # The chosen target's orientation turns "chosen less skipped" into "+1 less -1".
    orientation = saccades["chosen"].to_numpy()
    return {
        "rightward": np.nan_to_num((np.cos(chosen) - np.cos(skipped)) * orientation),
        "upward": np.nan_to_num((np.sin(chosen) - np.sin(skipped)) * orientation),
    }
