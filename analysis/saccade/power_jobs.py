"""The simulated studies of the power analysis, and cohorts that have a stated share."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

from gazebias.analysis.contrasts.factors import MOST_LEVELS
from gazebias.analysis.replicates import Result
from gazebias.analysis.saccade.bias import informative_columns
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.simulate import simulate_cohort
from gazebias.analysis.saccade.verdict import CONFIRMATION
from gazebias.analysis.saccade.weights import fit_weights
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.bandit_analysis import PER_SD
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings, SaccadeCohort

MEAN = "mean"
# The share is close to linear in `confirming` on each side of 0.
CONFIRMING_KNOTS = (-1.0, 0.0, 1.0)
CALIBRATION_PEOPLE = 300
CALIBRATION_TRIALS = 200


def study_once(
    seed: int,
    cohort: SaccadeCohort,
    match_probability: float,
    settings: SaccadeAnalysisSettings,
    within: Sequence[str],
    participants: int,
    trials: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """What a report would say of one study, compared by every column that the cohort shifts by."""
    rng = random_stream(seed, "cohort")
    played = simulate_cohort(cohort, participants, trials, match_probability, rng, within=within)
    found = analyse_trials(played, settings, list(cohort.shifts))
    changes = [
        {
            "column": each.share.factor.name,
            "comparison": name,
            "estimate": change.mean,
            "sign": change.sign,
            "found": each.share.is_found(name),
        }
        for each in found.comparisons.by_column
        for name, change in each.share.changes.items()
    ]
    return {
        "raw_share": found.overall.side_of_half > 0,
        "confirmation": found.overall.verdict == CONFIRMATION,
        "changes": changes,
    }


def cohort_with(
    cohort: SaccadeCohort, by: str | None, effect: Mapping[str, float], match_probability: float
) -> SaccadeCohort:
    """The same people, with `confirming` set so that their mean shares are those of `effect`."""
    is_score = by is not None and set(effect) == {MEAN, PER_SD}
    has_levels = 2 <= len(effect) <= MOST_LEVELS and PER_SD not in effect
    if not ((is_score or has_levels) if by else set(effect) == {MEAN}):
        raise GazebiasError(
            f"The effect names {', '.join(effect)}. With --by, give the share at each of 2 to "
            f"{MOST_LEVELS} levels, or a score's {MEAN} and {PER_SD}. Without it, give one share."
        )
    shares = [_mean_share(cohort, each, match_probability) for each in CONFIRMING_KNOTS]
    wanted = np.array(list(effect.values()))
    if is_score:
        wanted = effect[MEAN] + effect[PER_SD] * np.array([-2, 2])
    if not shares[0] <= wanted.min() <= wanted.max() <= shares[-1]:
        raise GazebiasError(
            f"The effect needs shares from {wanted.min():g} to {wanted.max():g}, but the people of "
            f"synthetic.saccade can only score from {shares[0]:.2f} to {shares[-1]:.2f}. Give "
            "shares such as 0.55, or lower synthetic.saccade.sigma_periphery."
        )
    confirming = np.interp(wanted, shares, CONFIRMING_KNOTS).tolist()
    if by is None:
        return cohort.model_copy(update={"confirming": confirming[0]})
    centre, levels = 0.0, dict(zip(effect, confirming, strict=True))
    if is_score:
        scores = stats.norm.ppf(np.linspace(0.01, 0.99, 50))
        needed = np.interp(effect[MEAN] + effect[PER_SD] * scores, shares, CONFIRMING_KNOTS)
        slope, centre = np.polyfit(scores, needed, 1).tolist()
        levels = {PER_SD: slope}
    shifts = cohort.shifts | {by: {name: {"confirming": each} for name, each in levels.items()}}
    return cohort.model_copy(update={"confirming": centre, "shifts": shifts})


def _mean_share(cohort: SaccadeCohort, confirming: float, match_probability: float) -> float:
    people = cohort.model_copy(update={"confirming": confirming, "shifts": {}})
    rng = random_stream(0, "calibration")
    trials = simulate_cohort(people, CALIBRATION_PEOPLE, CALIBRATION_TRIALS, match_probability, rng)
    weights = fit_weights(trials, np.inf).coefficients
    return float(informative_columns(trials, weights)["confirmatory"].mean())
