"""Judge whether the belief draws saccades more than it should, in each person and in the group.

Two numbers decide, both in log odds (coefficients.py):

- The *belief's coefficient* is how strongly the belief draws a saccade, once habits are set aside.
- The *excess* is that coefficient less the most that an exact observer, who reasons perfectly,
  would show with this person's peripheral vision.

An excess above 0 is confirmation, and a coefficient below 0 is the reverse. Anything from ignoring
the belief to using it as an exact observer does is no evidence of bias. At a high match probability
a second excess can give confirmation too, and excess.py says why. docs/saccade-analysis.md
gives the formulas and a worked example.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from gazebias.analysis.saccade.behaviour.shares import Share, informative_saccades
from gazebias.analysis.saccade.behaviour.stratified import LogOdds
from gazebias.analysis.saccade.behaviour.weights import ChoiceWeights, fit_weights, follows_patches
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods, likelihoods_for
from gazebias.analysis.saccade.fitting.posterior import PersonFit, fit_person
from gazebias.analysis.saccade.verdict.coefficients import PREDICTORS, fit_coefficients
from gazebias.analysis.saccade.verdict.excess import BELIEF, DECIDING_BASES, against_exact
from gazebias.analysis.saccade.verdict.pooling import Pooled, pool_log_odds, pool_shares
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings

# The verdicts, as results.json spells them.
CONFIRMATION = "confirmation"
REVERSE = "reverse"
UNDECIDED = "undecided"
# The bias differs between groups, conditions or visits, so that no one verdict fits.
MIXED = "mixed"
# The answers say too little to estimate a belief.
NO_BELIEF = "belief unknown"

# The choice weights cannot be read from fewer answers than this.
MIN_TRIALS = 20


@dataclass(frozen=True)
class JudgedPerson:
    """All that is measured in one person, from their completed `trials` of all visits."""

    name: str
    trials: pd.DataFrame
    accuracy: Share
    # How much each patch counted in their answers.
    weights: ChoiceWeights
    # A row for each saccade between unlike targets, and the share that agreed with the belief.
    saccades: pd.DataFrame
    confirmatory: Share
    # Those of the belief and the habits, by the keys of PREDICTORS.
    coefficients: dict[str, LogOdds]
    # The fitted observer. It is None if no belief could be estimated.
    fit: PersonFit | None = None
    # The coefficients less the most that an exact observer would show, by the bases of excess.py.
    excesses: dict[str, LogOdds] = field(default_factory=dict)
    verdict: str = NO_BELIEF

    @property
    def excess(self) -> LogOdds | None:
        """The belief's excess, if the saccades can tell belief from habit."""
        return self.excesses.get(BELIEF)

    @property
    def has_belief(self) -> bool:
        """Whether a belief could be estimated. Only such people count towards the group."""
        return self.fit is not None


@dataclass(frozen=True)
class JudgedGroup:
    """The measures of the people whose belief is known, pooled over them."""

    confirmatory: Pooled
    coefficients: Mapping[str, Pooled]
    excesses: Mapping[str, Pooled]
    verdict: str


def verdict_of(belief_side: int, excess_sides: Mapping[str, int]) -> str:
    """Apply the rule. A side is +1 or -1 if that estimate is clearly above or below 0, else 0."""
    if belief_side < 0:
        return REVERSE
    if any(excess_sides.get(basis, 0) > 0 for basis in DECIDING_BASES):
        return CONFIRMATION
    return UNDECIDED


def across_levels(pooled_verdict: str, level_sides: Collection[int]) -> str:
    """Revise a verdict, once the confirmatory share is known to differ between levels of a column.

    `level_sides` has +1 for each level whose share is clearly above a half, -1 for each clearly
    below, and else 0. A finding stands unless a level contradicts it. An undecided verdict does not
    stand, because opposite levels may have cancelled.
    """
    if pooled_verdict == CONFIRMATION and -1 not in level_sides:
        return CONFIRMATION
    if pooled_verdict == REVERSE and 1 not in level_sides:
        return REVERSE
    return MIXED


def analyse_people(
    trials: pd.DataFrame,
    settings: SaccadeAnalysisSettings,
    progress: Progress = silent,
    likelihoods: Likelihoods | None = None,
) -> list[JudgedPerson]:
    """Measure and judge each person in a table of completed main trials.

    `likelihoods` are the fit's tables, for a caller that has them already.
    """
    tables = likelihoods or likelihoods_for(trials, settings.n_sensory)
    by_person = tracked(trials.groupby("participant"), "Estimating saccade bias", progress)
    return [_analyse_person(name, rows, settings, tables) for name, rows in by_person]


def analyse_group(people: Sequence[JudgedPerson]) -> JudgedGroup | None:
    """Pool and judge the people whose belief is known, or return None if there are not two.

    The group's verdict goes by 95% intervals, whereas a person's goes by the setting `alpha`.
    """
    members = [person for person in people if person.has_belief]
    share = pool_shares(person.confirmatory for person in members)
    if share is None:
        return None
    coefficients = _pool_by_name([person.coefficients for person in members])
    excesses = _pool_by_name([person.excesses for person in members])
    if BELIEF not in excesses:
        return JudgedGroup(share, coefficients, excesses, UNDECIDED)
    sides = {basis: excess.estimate.sign for basis, excess in excesses.items()}
    verdict = verdict_of(coefficients[BELIEF].estimate.sign, sides)
    return JudgedGroup(share, coefficients, excesses, verdict)


def _pool_by_name(people: Sequence[Mapping[str, LogOdds]]) -> dict[str, Pooled]:
    """Pool each of the PREDICTORS for which enough people have an estimate."""
    pooled = {name: pool_log_odds(person.get(name) for person in people) for name in PREDICTORS}
    return {name: estimate for name, estimate in pooled.items() if estimate is not None}


def _analyse_person(
    name: str, trials: pd.DataFrame, settings: SaccadeAnalysisSettings, tables: Likelihoods
) -> JudgedPerson:
    weights = fit_weights(trials, settings.weight_prior_sd)
    saccades = informative_saccades(trials, weights.by_term)
    person = JudgedPerson(
        name=name,
        trials=trials,
        accuracy=Share.of(trials["choice"] == trials["category"]),
        weights=weights,
        saccades=saccades,
        confirmatory=Share.of(saccades["confirmatory"]),
        coefficients=fit_coefficients(saccades),
    )
    if len(trials) < MIN_TRIALS or saccades.empty or not follows_patches(trials):
        return person

    fit = fit_person(trials, tables)
    measured = against_exact(trials, saccades, weights.by_term, fit, tables)
    if BELIEF not in measured:
        return replace(person, fit=fit, verdict=UNDECIDED)
    coefficients = {basis: measure.coefficient for basis, measure in measured.items()}
    excesses = {basis: measure.over_ceiling for basis, measure in measured.items()}
    sides = {basis: excess.side(settings.alpha) for basis, excess in excesses.items()}
    return replace(
        person,
        coefficients=coefficients | person.coefficients,
        fit=fit,
        excesses=excesses,
        verdict=verdict_of(coefficients[BELIEF].side(settings.alpha), sides),
    )
