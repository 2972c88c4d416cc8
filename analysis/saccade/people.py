"""The model-free analysis of each person, and of the group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.bias import Share, informative_saccades, share_of
from gazebias.analysis.saccade.logistic import LogisticFit
from gazebias.analysis.saccade.pooling import (
    LOG_ODDS_SPREAD,
    MIN_PEOPLE,
    GroupEstimate,
    pool,
    pool_shares,
)
from gazebias.analysis.saccade.pulls import PULLS, fit_pulls
from gazebias.analysis.saccade.stratified import Effect
from gazebias.analysis.saccade.weights import fit_weights, follows_patches
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings

# Ten weights cannot be read from fewer answers than this.
MIN_TRIALS = 20

CONFIRMATION = "confirmation"
REVERSE = "reverse"
NOT_SEPARATED = "not separated from habit"
UNDECIDED = "undecided"
NO_BELIEF = "belief unknown"


@dataclass(frozen=True)
class Person:
    name: str
    trials: pd.DataFrame
    accuracy: Share
    weights: LogisticFit
    # Whether the answers say enough to estimate a belief. Only such people join the group.
    has_belief: bool
    saccades: pd.DataFrame
    confirmatory: Share
    pulls: dict[str, Effect]
    verdict: str


@dataclass(frozen=True)
class Group:
    confirmatory: GroupEstimate
    pulls: dict[str, GroupEstimate]
    verdict: str


@dataclass(frozen=True)
class Finding:
    verdict: str
    share: float
    low: float
    high: float
    people: int


def analyse_people(
    trials: pd.DataFrame, settings: SaccadeAnalysisSettings, progress: Progress = silent
) -> list[Person]:
    """From completed trials only. A person's visits are pooled."""
    by_name = tracked(trials.groupby("participant"), "Estimating saccade bias", progress)
    return [_analyse_person(name, own, settings) for name, own in by_name]


def analyse_group(people: list[Person]) -> Group | None:
    """None with fewer than two people whose belief could be estimated."""
    members = [person for person in people if person.has_belief]
    share = pool_people([person.confirmatory for person in members])
    if share is None:
        return None
    pulls = {}
    for name in PULLS:
        own = [person.pulls[name] for person in members if name in person.pulls]
        if len(own) >= MIN_PEOPLE:
            estimates, errors = np.array([(pull.estimate, pull.error) for pull in own]).T
            pulls[name] = pool(estimates, errors, LOG_ODDS_SPREAD)
    belief_side = pulls["belief"].side_of(0) if "belief" in pulls else 0
    return Group(share, pulls, _verdict(share.side_of(0.5), belief_side))


def overall_finding(people: list[Person], group: Group | None) -> Finding:
    """The group's, or else that of the only person whose belief is known."""
    if group:
        pooled = group.confirmatory
        return Finding(group.verdict, pooled.estimate, pooled.low, pooled.high, pooled.people)
    for person in people:
        if person.has_belief:
            own = person.confirmatory
            return Finding(person.verdict, own.share, own.low, own.high, 1)
    return Finding(NO_BELIEF, np.nan, np.nan, np.nan, 0)


def pool_people(shares: list[Share]) -> GroupEstimate | None:
    counted = [(share.hits, share.count) for share in shares if share.count]
    return pool_shares(*np.transpose(counted)) if len(counted) >= MIN_PEOPLE else None


def _analyse_person(name: str, trials: pd.DataFrame, settings: SaccadeAnalysisSettings) -> Person:
    weights = fit_weights(trials, settings.weight_prior_sd)
    saccades = informative_saccades(trials, weights.coefficients)
    share, pulls = share_of(saccades["confirmatory"]), fit_pulls(saccades)
    has_belief = len(trials) >= MIN_TRIALS and share.count > 0 and follows_patches(trials)
    verdict = NO_BELIEF
    if has_belief:
        belief = pulls.get("belief")
        verdict = _verdict(
            np.sign(share.share - 0.5) * (share.p_value < settings.alpha),
            np.sign(belief.estimate) * (belief.p_value < settings.alpha) if belief else 0,
        )
    accuracy = share_of(trials["choice"] == trials["category"])
    return Person(name, trials, accuracy, weights, has_belief, saccades, share, pulls, verdict)


def _verdict(share_side: int, belief_side: int) -> str:
    """Each side is +1 or -1 for a clear departure from no bias, else 0. Both must agree."""
    if share_side == 0:
        return UNDECIDED
    if share_side != belief_side:
        return NOT_SEPARATED
    return CONFIRMATION if share_side > 0 else REVERSE
