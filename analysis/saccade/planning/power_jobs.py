"""The simulated studies of the power analysis."""

from collections.abc import Mapping, Sequence

from gazebias.analysis.replicates import Result
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort
from gazebias.analysis.saccade.verdict.judgement import CONFIRMATION
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings, SaccadeCohort


def study_once(
    seed: int,
    cohort: SaccadeCohort,
    match_probability: float | Mapping[str, float],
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
