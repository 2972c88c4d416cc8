"""The people whom a power analysis simulates: the study's design, and a stated effect."""

from collections.abc import Mapping

import numpy as np
from scipy import stats

from gazebias.analysis.contrasts.factors import MOST_LEVELS
from gazebias.analysis.saccade.behaviour.shares import informative_columns
from gazebias.analysis.saccade.behaviour.weights import fit_weights
from gazebias.analysis.saccade.simulation.cohort import WITHIN_PEOPLE, simulate_cohort
from gazebias.sessions.bandit.analysis_settings import PER_SD
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.saccade_analysis import SaccadeCohort
from gazebias.sessions.settings.study import Study

MEAN = "mean"
# The share is close to linear in `confirming` on each side of 0.
CONFIRMING_KNOTS = (-1.0, 0.0, 1.0)
CALIBRATION_PEOPLE = 300
CALIBRATION_TRIALS = 200


def design_levels(study: Study) -> dict[str, list[str]]:
    """The levels of each column that the study's settings vary."""
    levels = {"condition": list(study.saccade.conditions), "group": list(study.groups)}
    return {column: names for column, names in levels.items() if len(names) > 1}


def within_people(study: Study) -> list[str]:
    """The columns that take every level in each person."""
    is_between = study.saccade.conditions_by == "participant"
    return [name for name in WITHIN_PEOPLE if not (name == "condition" and is_between)]


def match_probabilities_of(study: Study) -> float | dict[str, float]:
    """One for the study, or one for each condition if they differ."""
    chances = {str(n): each.match_probability for n, each in study.saccade.variants().items()}
    return chances if len(set(chances.values())) > 1 else min(chances.values())


def planned_cohort(study: Study, by: str | None, effect: Mapping[str, float]) -> SaccadeCohort:
    """That of synthetic.saccade, with every level of the design and the shares of `effect`."""
    cohort, design = study.synthetic.saccade, design_levels(study)
    shifts = cohort.shifts | {
        column: {name: cohort.shifts.get(column, {}).get(name, {}) for name in names}
        for column, names in design.items()
    }
    if by and not effect and by not in cohort.shifts:
        raise GazebiasError(
            f"Nothing says how the bias changes with {by}. Give --effect as shares, or name the "
            "column in synthetic.saccade.shifts."
        )
    if effect and by in design and set(effect) != set(design[by]):
        raise GazebiasError(f"Give --effect for each level of {by}: {', '.join(design[by])}.")
    cohort = cohort.model_copy(update={"shifts": shifts})
    return cohort_with(cohort, by, effect, match_probabilities_of(study)) if effect else cohort


def cohort_with(
    cohort: SaccadeCohort,
    by: str | None,
    effect: Mapping[str, float],
    match_probability: float | Mapping[str, float],
) -> SaccadeCohort:
    """The same people, with `confirming` set so that their mean shares are those of `effect`."""
    is_score = by is not None and set(effect) == {MEAN, PER_SD}
    has_levels = 2 <= len(effect) <= MOST_LEVELS and PER_SD not in effect
    if not ((is_score or has_levels) if by else set(effect) == {MEAN}):
        raise GazebiasError(
            f"The effect names {', '.join(effect)}. With --by, give the share at each of 2 to "
            f"{MOST_LEVELS} levels, or a score's {MEAN} and {PER_SD}. Without it, give one share."
        )
    chances = match_probability
    if not isinstance(chances, Mapping):
        chances = {MEAN: chances}
    curves = {name: _mean_shares(cohort, chance) for name, chance in chances.items()}
    overall: np.ndarray = np.mean([*curves.values()], axis=0)
    centre, levels = 0.0, {}
    if is_score:
        scores = stats.norm.ppf(np.linspace(0.02, 0.98, 49))
        needed = _confirming_for(effect[MEAN] + effect[PER_SD] * scores, overall)
        levels[PER_SD], centre = np.polyfit(scores, needed, 1).tolist()
    else:
        for name, share in effect.items():
            curve = curves.get(name, overall) if by == "condition" else overall
            levels[name] = _confirming_for(np.array([share]), curve).item()
    if by is None:
        return cohort.model_copy(update={"confirming": levels[MEAN]})
    shifts = cohort.shifts | {by: {name: {"confirming": each} for name, each in levels.items()}}
    return cohort.model_copy(update={"confirming": centre, "shifts": shifts})


def _confirming_for(wanted: np.ndarray, curve: np.ndarray) -> np.ndarray:
    if not curve[0] <= wanted.min() <= wanted.max() <= curve[-1]:
        farthest = wanted[np.abs(wanted - 0.5).argmax()]
        raise GazebiasError(
            f"The effect needs a share of {farthest:.3g}, but the people of synthetic.saccade can "
            f"only score from {curve[0]:.2f} to {curve[-1]:.2f}. Give shares such as 0.55, or "
            "lower synthetic.saccade.sigma_periphery."
        )
    return np.interp(wanted, curve, CONFIRMING_KNOTS)


def _mean_shares(cohort: SaccadeCohort, chance: float) -> np.ndarray:
    """At each of CONFIRMING_KNOTS."""
    shares = []
    for confirming in CONFIRMING_KNOTS:
        people = cohort.model_copy(update={"confirming": confirming, "shifts": {}})
        rng = random_stream(0, "calibration")
        trials = simulate_cohort(people, CALIBRATION_PEOPLE, CALIBRATION_TRIALS, chance, rng)
        weights = fit_weights(trials, np.inf).coefficients
        shares.append(informative_columns(trials, weights)["confirmatory"].mean())
    return np.array(shares)
