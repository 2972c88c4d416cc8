"""What draws a saccade, in log odds: the belief, or a habit that only looks like it.

The belief is built from the patches foveated so far. So a person who repeats the orientation just
foveated, or who likes one orientation for a while, scores above a half with no belief at work.
"""

import numpy as np
import pandas as pd

from gazebias.analysis.logistic import fit_logistic
from gazebias.analysis.saccade.behaviour.shares import informative_columns
from gazebias.analysis.saccade.behaviour.stratified import (
    Effect,
    expected_effect,
    stratified_effect,
)

PREDICTORS = {
    "belief": "belief",
    "repeat": "orientation just foveated",
    "clockwise": "clockwise patch",
    "rightward": "target to the right",
    "upward": "target above",
}
PRIOR_SD = 2.5


def fit_coefficients(saccades: pd.DataFrame) -> dict[str, Effect]:
    """Every coefficient that one person's informative saccades say anything about."""
    if saccades.empty:
        return {}
    belief = belief_coefficient(saccades)
    return ({"belief": belief} if belief else {}) | _habit_coefficients(saccades)


def belief_coefficient(saccades: pd.DataFrame) -> Effect | None:
    """How much a belief of the person's typical strength adds to the log odds of its patch.

    It compares only saccades with the same history, whose beliefs differ by patches that the
    person did not pick. Neither habit can tell those apart, however strong it is.
    """
    if saccades.empty:
        return None
    strata = [saccades["history"], saccades["match_probability"]]
    return stratified_effect(saccades["belief"], saccades["chosen"] > 0, strata)


def expected_belief_coefficient(
    patterns: pd.DataFrame, chances: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """What `weights` would find in trials drawn by the last axis of `chances`, mirrored or not."""
    saccades = informative_columns(pd.concat([patterns, -patterns]), weights)
    frequencies = chances[..., saccades["row"] % len(patterns)]
    belief = saccades["belief_log_odds"]
    typical = np.sqrt(frequencies @ belief**2 / frequencies.sum(axis=-1))
    effect = expected_effect(belief, saccades["chosen"] > 0, saccades["history"], frequencies)
    return effect * typical


def _habit_coefficients(saccades: pd.DataFrame) -> dict[str, Effect]:
    """From one regression that also holds the belief. Directions only if they were recorded."""
    habits = {"repeat": saccades["foveated"], "clockwise": 1.0, **_directions(saccades)}
    predictors = pd.DataFrame({**habits, "belief": saccades["belief"]}).to_numpy()
    fit = fit_logistic(predictors, saccades["chosen"].to_numpy() > 0, PRIOR_SD)
    effects = map(Effect, fit.coefficients.tolist(), fit.se.tolist())
    return dict(zip(habits, effects, strict=False))


def _directions(saccades: pd.DataFrame) -> dict[str, np.ndarray]:
    """How far the +1 patch lies to the right of and above the other, in saccade lengths."""
    chosen, skipped = (
        np.exp(1j * np.radians(saccades[name].to_numpy()))
        for name in ("chosen_direction_deg", "skipped_direction_deg")
    )
    offset = (chosen - skipped) * saccades["chosen"].to_numpy()
    if np.isnan(offset).all():
        return {}
    offset = np.where(np.isnan(offset), 0, offset)
    return {"rightward": offset.real, "upward": offset.imag}
