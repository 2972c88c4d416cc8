"""Judge whether the belief draws saccades more than it should, in each person and in the group.

Two numbers decide, both in log odds (coefficients.py):

- The *belief's coefficient* is how strongly the belief draws a saccade, once habits are set aside.
- The *excess* is that coefficient less the most that an exact observer, who reasons perfectly,
  would show with this person's peripheral vision.

An excess above 0 is confirmation, and a coefficient below 0 is the reverse. Anything from ignoring
the belief to using it as an exact observer does is no evidence of bias. docs/saccade-analysis.md
gives the formulas and a worked example.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gazebias.analysis.logistic import Regression
from gazebias.analysis.saccade.behaviour.shares import Share, informative_saccades
from gazebias.analysis.saccade.behaviour.stratified import LogOdds
from gazebias.analysis.saccade.behaviour.weights import fit_weights, follows_patches
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods, likelihoods_for
from gazebias.analysis.saccade.fitting.posterior import PersonFit, fit_person
from gazebias.analysis.saccade.verdict.coefficients import (
    PREDICTORS,
    exact_coefficient,
    fit_coefficients,
)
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

# Ten weights cannot be read from fewer answers than this.
MIN_TRIALS = 20


@dataclass(frozen=True)
class JudgedPerson:
    """All that is measured in one person, from their completed `trials` of all visits."""

    name: str
    trials: pd.DataFrame
    accuracy: Share
    # How much each patch counted in their answers.
    weights: Regression
    # A row for each saccade between unlike targets, and the share that agreed with the belief.
    saccades: pd.DataFrame
    confirmatory: Share
    # Those of the belief and the habits, by the keys of PREDICTORS.
    coefficients: dict[str, LogOdds]
    # The fitted observer. It and the excess are None if no belief could be estimated.
    fit: PersonFit | None = None
    excess: LogOdds | None = None
    verdict: str = NO_BELIEF

    @property
    def has_belief(self) -> bool:
        """Whether a belief could be estimated. Only such people count towards the group."""
        return self.fit is not None


@dataclass(frozen=True)
class JudgedGroup:
    """The measures of the people whose belief is known, pooled over them."""

    confirmatory: Pooled
    coefficients: Mapping[str, Pooled]
    excess: Pooled | None
    verdict: str


def verdict_of(belief_side: int, excess_side: int) -> str:
    """Apply the rule. A side is +1 or -1 if that estimate is clearly above or below 0, else 0."""
    if excess_side > 0:
        return CONFIRMATION
    if belief_side < 0:
        return REVERSE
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
    coefficients = {}
    for name in PREDICTORS:
        pooled = pool_log_odds(person.coefficients.get(name) for person in members)
        if pooled is not None:
            coefficients[name] = pooled
    belief = coefficients.get("belief")
    excess = pool_log_odds(person.excess for person in members)
    if belief is None or excess is None:
        return JudgedGroup(share, coefficients, excess, UNDECIDED)
    verdict = verdict_of(belief.estimate.sign, excess.estimate.sign)
    return JudgedGroup(share, coefficients, excess, verdict)


def _analyse_person(
    name: str, trials: pd.DataFrame, settings: SaccadeAnalysisSettings, tables: Likelihoods
) -> JudgedPerson:
    weights = fit_weights(trials, settings.weight_prior_sd)
    saccades = informative_saccades(trials, weights.coefficients)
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
    belief = person.coefficients.get("belief")
    if belief is None:
        return replace(person, fit=fit, verdict=UNDECIDED)
    # The ceiling is a bound and no estimate, so it adds nothing to the standard error.
    ceiling = exact_coefficient(trials, fit, tables, weights.coefficients).ceiling
    excess = LogOdds(belief.value - ceiling, belief.standard_error)
    verdict = verdict_of(belief.side(settings.alpha), excess.side(settings.alpha))
    return replace(person, fit=fit, excess=excess, verdict=verdict)
