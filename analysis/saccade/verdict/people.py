"""The analysis of each person, and of the group."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazebias.analysis.logistic import Regression
from gazebias.analysis.saccade.behaviour.shares import Share, informative_saccades, share_of
from gazebias.analysis.saccade.behaviour.stratified import Effect
from gazebias.analysis.saccade.behaviour.weights import fit_weights, follows_patches
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods, likelihoods_for
from gazebias.analysis.saccade.fitting.posterior import PersonFit, fit_person
from gazebias.analysis.saccade.verdict.coefficients import PREDICTORS, fit_coefficients
from gazebias.analysis.saccade.verdict.judgement import NO_BELIEF, exact_coefficient, verdict_of
from gazebias.analysis.saccade.verdict.pooling import (
    MIN_PEOPLE,
    GroupEstimate,
    pool_effects,
    pool_shares,
)
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings

# Ten weights cannot be read from fewer answers than this.
MIN_TRIALS = 20


@dataclass(frozen=True)
class Person:
    name: str
    trials: pd.DataFrame
    accuracy: Share
    weights: Regression
    saccades: pd.DataFrame
    confirmatory: Share
    coefficients: dict[str, Effect]
    # None unless the answers say enough to estimate a belief.
    fit: PersonFit | None = None
    # The belief's coefficient less the most that an exact observer would show.
    excess: Effect | None = None
    verdict: str = NO_BELIEF

    @property
    def has_belief(self) -> bool:
        """Only such people join the group."""
        return self.fit is not None


@dataclass(frozen=True)
class Group:
    confirmatory: GroupEstimate
    coefficients: Mapping[str, GroupEstimate]
    excess: GroupEstimate | None
    verdict: str


def analyse_people(
    trials: pd.DataFrame,
    settings: SaccadeAnalysisSettings,
    progress: Progress = silent,
    likelihoods: Likelihoods | None = None,
) -> list[Person]:
    """From completed trials only. A person's visits are pooled."""
    tables = likelihoods or likelihoods_for(trials, settings.n_sensory)
    by_name = tracked(trials.groupby("participant"), "Estimating saccade bias", progress)
    return [_analyse_person(name, own, settings, tables) for name, own in by_name]


def analyse_group(people: list[Person]) -> Group | None:
    """None with fewer than two people whose belief could be estimated."""
    members = [person for person in people if person.has_belief]
    share = pool_people([person.confirmatory for person in members])
    if share is None:
        return None
    coefficients = {
        name: pooled
        for name in PREDICTORS
        if (pooled := pool_effects(person.coefficients.get(name) for person in members))
    }
    belief, excess = coefficients.get("belief"), pool_effects(each.excess for each in members)
    sides = (each.side_of(0) if each else 0 for each in (belief, excess))
    return Group(share, coefficients, excess, verdict_of(*sides))


def pool_people(shares: list[Share]) -> GroupEstimate | None:
    counted = [(share.hits, share.count) for share in shares if share.count]
    return pool_shares(*np.transpose(counted)) if len(counted) >= MIN_PEOPLE else None


def _analyse_person(
    name: str, trials: pd.DataFrame, settings: SaccadeAnalysisSettings, tables: Likelihoods
) -> Person:
    accuracy = share_of(trials["choice"] == trials["category"])
    weights = fit_weights(trials, settings.weight_prior_sd)
    saccades = informative_saccades(trials, weights.coefficients)
    share, coefficients = share_of(saccades["confirmatory"]), fit_coefficients(saccades)
    measures = name, trials, accuracy, weights, saccades, share, coefficients
    if len(trials) < MIN_TRIALS or not share.count or not follows_patches(trials):
        return Person(*measures)
    fit, excess = fit_person(trials, tables), None
    if belief := coefficients.get("belief"):
        _, ceiling = exact_coefficient(trials, fit, tables, weights.coefficients)
        excess = Effect(belief.estimate - ceiling, belief.error)
    sides = (each.side(settings.alpha) if each else 0 for each in (belief, excess))
    return Person(*measures, fit, excess, verdict_of(*sides))
