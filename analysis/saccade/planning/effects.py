"""Translate between a synthetic cohort's settings and its true share of confirmatory saccades.

Users state a bias as that share (--effect 0.55), where 0.5 is none. It has no formula, so it is
measured on a large simulated cohort. A stated share is reached by setting `confirming`: the chance
that a saccade goes straight to the target most like the belief, or least like it if negative.
A "shift" is what synthetic.saccade.shifts adds to people's parameters at one level of a column
of the trial table, such as `group`, or for each SD (PER_SD) of a score such as age.

A saccade is *confirmatory* if it goes to the target whose orientation agrees with the person's
belief so far. The share is out of the *informative* saccades: those whose two targets differ.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from gazebias.analysis.contrasts.shifts import levels_in
from gazebias.analysis.planning.question import PowerQuestion
from gazebias.analysis.saccade.behaviour.shares import informative_columns
from gazebias.analysis.saccade.behaviour.weights import fit_weights
from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.simulation.cohort import Designs, by_condition, simulate_cohort
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.analysis_settings import SaccadeCohort, Shifted
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.base import PER_SD

# The share is close to linear in `confirming` on each side of 0, so it is measured only here.
CONFIRMING_KNOTS = (-1.0, 0.0, 1.0)
CALIBRATION_PEOPLE = 300
CALIBRATION_TRIALS = 200


def with_shares(cohort: SaccadeCohort, question: PowerQuestion, designs: Designs) -> SaccadeCohort:
    """Set `confirming` so that the cohort has whatever mean shares the question states."""
    if question.mean is None and question.per_sd is None and not question.by_level:
        return cohort
    knot_shares = {
        condition: _shares_at_knots(cohort, design)
        for condition, design in by_condition(designs).items()
    }
    overall: NDArray[np.float64] = np.mean(list(knot_shares.values()), axis=0)

    kept = cohort.shifts
    shifts: dict[str, dict[str, dict[str, float]]] = {}
    if question.by and question.by_level:
        kept = {key: places for key, places in kept.items() if not question.is_about(key)}
        confirming, shifts[question.by] = 0.0, {}
        for level, share in question.by_level.items():
            condition = levels_in(question.by, level).get("condition")
            shares = overall if condition is None else knot_shares.get(condition, overall)
            shifts[question.by][level] = {"confirming": _confirming_for(share, shares).item()}
    else:
        mean = question.mean
        if mean is None:
            mean = float(np.interp(cohort.confirming, CONFIRMING_KNOTS, overall))
        confirming = _confirming_for(mean, overall).item()
        if question.by and question.per_sd is not None:
            # A shift is linear in the score, so we fit a line to what people at its quantiles need.
            scores = stats.norm.ppf(np.linspace(0.02, 0.98, 49))
            needed = _confirming_for(mean + question.per_sd * scores, overall)
            slope, confirming = np.polyfit(scores, needed, 1).tolist()
            shifts[question.by] = {PER_SD: {"confirming": slope}}
    return cohort.model_copy(update={"confirming": confirming, "shifts": kept | shifts})


def true_share(cohort: SaccadeCohort, shift: Mapping[Shifted, float], designs: Designs) -> float:
    """Measure the mean share of the cohort's people with one shift added, over the conditions.

    Every call uses the same random numbers, so equal shifts give exactly equal shares.
    """
    # A column with a single level gives the shift to everyone.
    people = cohort.model_copy(update={"shifts": {"everyone": {"shifted": shift}}})
    shares = [_measured_share(people, design) for design in by_condition(designs).values()]
    return float(np.mean(shares))


def _confirming_for(wanted: ArrayLike, knot_shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Interpolate the `confirming` that gives each wanted share, from the shares at the knots."""
    shares = np.atleast_1d(wanted)
    lowest, highest = knot_shares[0], knot_shares[-1]
    if shares.min() < lowest or shares.max() > highest:
        farthest = shares[np.abs(shares - 0.5).argmax()]
        raise GazebiasError(
            f"The effect needs a share of {farthest:.3g}, but the people of synthetic.saccade can "
            f"only score from {lowest:.2f} to {highest:.2f}. Give shares such as 0.55, or "
            "lower synthetic.saccade.sigma_periphery."
        )
    return np.interp(shares, knot_shares, CONFIRMING_KNOTS)


def _shares_at_knots(cohort: SaccadeCohort, design: TrialDesign) -> NDArray[np.float64]:
    """Measure the unshifted cohort's share at each of CONFIRMING_KNOTS."""
    cohorts = [
        cohort.model_copy(update={"confirming": confirming, "shifts": {}})
        for confirming in CONFIRMING_KNOTS
    ]
    return np.array([_measured_share(people, design) for people in cohorts])


def _measured_share(cohort: SaccadeCohort, design: TrialDesign) -> float:
    """Simulate a large cohort, and score its saccades by the weights that fit all its answers."""
    rng = random_stream(0, "calibration")
    trials = simulate_cohort(cohort, CALIBRATION_PEOPLE, CALIBRATION_TRIALS, design, rng)
    # With this many trials the weights need no prior.
    weights = fit_weights(trials, np.inf).by_term
    return informative_columns(trials, weights)["confirmatory"].mean()
