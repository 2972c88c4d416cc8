"""What draws a saccade: the belief, or a habit that only looks like it.

The belief is built from the patches foveated so far. So a person who repeats the orientation just
foveated, or who always likes one orientation, scores above a half with no belief at work.
"""

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.logistic import fit_logistic
from gazebias.analysis.saccade.stratified import Effect, stratified_effect

PULLS = {
    "belief": "belief",
    "repeat": "orientation just foveated",
    "clockwise": "clockwise patch",
    "rightward": "target to the right",
    "upward": "target above",
}
PRIOR_SD = 2.5


def fit_pulls(saccades: pd.DataFrame) -> dict[str, Effect]:
    """Every pull that one person's informative saccades say anything about."""
    if saccades.empty:
        return {}
    belief = _belief_pull(saccades)
    return ({"belief": belief} if belief else {}) | _habit_pulls(saccades)


def _belief_pull(saccades: pd.DataFrame) -> Effect | None:
    """How much a belief of the person's typical strength adds to the log odds of its patch.

    It compares only saccades of the same number made from the same orientation, after different
    earlier patches. Neither habit can tell those apart, however strong it is.
    """
    strata = [saccades["saccade"], saccades["foveated"]]
    return stratified_effect(_lean(saccades), saccades["chosen"] > 0, strata)


def _habit_pulls(saccades: pd.DataFrame) -> dict[str, Effect]:
    """From one regression that also holds the belief. Directions only if they were recorded."""
    habits = {"repeat": saccades["foveated"], "clockwise": 1.0, **_directions(saccades)}
    predictors = pd.DataFrame({**habits, "belief": _lean(saccades)}).to_numpy()
    fit = fit_logistic(predictors, saccades["chosen"].to_numpy(), PRIOR_SD)
    effects = map(Effect, fit.coefficients.tolist(), fit.errors.tolist())
    return dict(zip(habits, effects, strict=False))


def _lean(saccades: pd.DataFrame) -> np.ndarray:
    """The chance of +1 less that of -1, in units of its root mean square."""
    lean = np.tanh(saccades["belief_log_odds"].to_numpy() / 2)
    return lean / np.sqrt(np.mean(lean**2))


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
