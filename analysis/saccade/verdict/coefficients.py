"""Measure what draws a person's saccades: their belief, or a habit that only looks like it.

The belief is built from the patches foveated so far. So a person who repeats the orientation just
foveated, or who likes one orientation for a while, makes more than half of their saccades
"confirmatory" with no belief at work. This module gives the belief and each habit a *coefficient*:
what it adds to the log odds that a saccade between unlike targets goes to the +1 target. excess.py
sets the belief's against that of an observer who reasons perfectly.

`saccades` is always one person's table from `informative_saccades` (behaviour/shares.py).
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from gazebias.analysis.logistic import fit_logistic
from gazebias.analysis.saccade.behaviour.stratified import LogOdds, stratified_effect

# Each coefficient's key in results.json, and what the report calls it. excess.py estimates
# those of the signature and the cue.
PREDICTORS = {
    "belief": "belief",
    "signature": "one-sample signature",
    "prior": "cue",
    "repeat": "orientation just foveated",
    "clockwise": "clockwise patch",
    "rightward": "target to the right",
    "upward": "target above",
}
# The SD of the normal prior, in log odds, that keeps the coefficient of a perfect habit finite.
HABIT_PRIOR_SD = 2.5

# Informative saccades, as a table or as its plain columns.
Saccades: TypeAlias = pd.DataFrame | Mapping[str, np.ndarray]


def fit_coefficients(saccades: pd.DataFrame) -> dict[str, LogOdds]:
    """Estimate the belief and each habit that one person's saccades say anything about."""
    if saccades.empty:
        return {}
    belief, habits = belief_coefficient(saccades), _habit_coefficients(saccades)
    return habits if belief is None else {"belief": belief, **habits}


def belief_coefficient(saccades: pd.DataFrame) -> LogOdds | None:
    """Estimate what a belief of the person's typical strength adds to the log odds of its patch.

    This is `stratified_effect` of the belief on going to the +1 target. It compares only saccades
    with the same history and design of trial. Their beliefs differ through patches that the
    person did not pick, such as pairs that were alike, so neither habit can tell them apart,
    however strong it is. The result is None if no such saccades differ in belief and in target.
    """
    if saccades.empty:
        return None
    return stratified_effect(saccades["belief"], saccades["chosen"] > 0, strata_of(saccades))


def strata_of(saccades: Saccades, *also: str) -> list[np.ndarray]:
    """Give the columns in which saccades must agree to be compared: history, design, and `also`."""
    return [saccades[name] for name in ("history", "match_probability", "prior_validity", *also)]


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
