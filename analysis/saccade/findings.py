"""Everything that a study's saccades are found to show, before any of it is drawn or worded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.contrast import Estimate
from gazebias.analysis.saccade.behaviour.stratified import Effect
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods, likelihoods_for
from gazebias.analysis.saccade.verdict.cells import varying_people
from gazebias.analysis.saccade.verdict.comparisons import Comparisons, compare
from gazebias.analysis.saccade.verdict.judgement import NO_BELIEF, across_levels
from gazebias.analysis.saccade.verdict.people import Group, Person, analyse_group, analyse_people
from gazebias.analysis.saccade.verdict.pooling import GroupEstimate
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings


@dataclass(frozen=True)
class Overall:
    """The group's estimates, or else those of the only person whose belief is known."""

    verdict: str = NO_BELIEF
    share: Estimate = Estimate(np.nan, np.nan, np.nan)  # noqa: RUF009 (it is immutable)
    # The paper's test: +1 or -1 if the share is clearly above or below a half.
    side_of_half: int = 0
    belief: Estimate | None = None
    excess: Estimate | None = None


@dataclass(frozen=True)
class Findings:
    people: list[Person]
    group: Group | None
    overall: Overall
    comparisons: Comparisons
    # The names of those whose own share differs between their visits or conditions.
    varying: list[str]
    likelihoods: Likelihoods

    @property
    def members(self) -> list[Person]:
        """Those whose belief is known."""
        return [person for person in self.people if person.has_belief]


def analyse_trials(
    trials: pd.DataFrame,
    settings: SaccadeAnalysisSettings,
    by: Sequence[str] = (),
    progress: Progress = silent,
) -> Findings:
    """From completed main trials. `by` names the columns to compare by."""
    tables = likelihoods_for(trials, settings.n_sensory)
    people = analyse_people(trials, settings, progress, tables)
    comparisons = compare([each for each in people if each.has_belief], by, tables)
    varying = varying_people(comparisons.measures, settings.alpha) if comparisons.by_column else {}
    people = [
        replace(each, verdict=across_levels(each.verdict, varying[each.name]))
        if each.name in varying
        else each
        for each in people
    ]
    group = analyse_group(people)
    overall = _of_group(group) if group else _of_one_person(people, settings.alpha)
    if differing := comparisons.differing:
        shares = [share for each in differing for share in each.levels.values()]
        sides = [(share.low > 0.5) - (share.high < 0.5) for share in shares]
        overall = replace(overall, verdict=across_levels(overall.verdict, sides))
    if group:
        group = replace(group, verdict=overall.verdict)
    return Findings(people, group, overall, comparisons, list(varying), tables)


def _of_group(group: Group) -> Overall:
    share = group.confirmatory
    return Overall(
        group.verdict,
        Estimate(share.estimate, share.low, share.high),
        share.side_of(0.5),
        estimate_of(group.coefficients.get("belief")),
        estimate_of(group.excess),
    )


def _of_one_person(people: list[Person], alpha: float) -> Overall:
    for person in people:
        if person.has_belief:
            own = person.confirmatory
            return Overall(
                person.verdict,
                Estimate(own.share, own.low, own.high),
                int(np.sign(own.share - 0.5)) * (own.p_value < alpha),
                estimate_of(person.coefficients.get("belief")),
                estimate_of(person.excess),
            )
    return Overall()


def estimate_of(found: Effect | GroupEstimate | None) -> Estimate | None:
    """One form for a person's estimate and a group's."""
    return Estimate(found.estimate, found.low, found.high) if found else None
