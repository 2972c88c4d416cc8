"""Run every statistic of the saccade task on a study, before any of it is drawn or worded.

`analyse_trials` is the one way in, for the report, for power and recovery, and from Python. It
judges each person and the group (verdict/judgement.py), compares groups, conditions and visits
(verdict/comparisons.py), and revises any verdict that those comparisons show to hide a difference.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods, likelihoods_for
from gazebias.analysis.saccade.verdict.accounts import GroupAccounts
from gazebias.analysis.saccade.verdict.comparisons import Comparisons, compare
from gazebias.analysis.saccade.verdict.excess import BELIEF
from gazebias.analysis.saccade.verdict.judgement import (
    NO_BELIEF,
    JudgedGroup,
    JudgedPerson,
    across_levels,
    analyse_group,
    analyse_people,
)
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings


@dataclass(frozen=True)
class Overall:
    """The study's headline: the group's numbers, or those of the one person with a belief."""

    verdict: str = NO_BELIEF
    # Of the saccades between unlike targets, the share that agreed with the belief.
    share: Estimate = field(default_factory=Estimate.unknown)
    # The paper's test: +1 or -1 if that share is clearly above or below a half, and else 0.
    side_of_half: int = 0
    # The coefficients in log odds, and their excesses over an exact observer's, by predictor.
    coefficients: dict[str, Estimate] = field(default_factory=dict)
    excesses: dict[str, Estimate] = field(default_factory=dict)

    @property
    def belief(self) -> Estimate | None:
        """The belief's coefficient, if the saccades can tell belief from habit."""
        return self.coefficients.get(BELIEF)

    @property
    def excess(self) -> Estimate | None:
        """The belief's excess, likewise."""
        return self.excesses.get(BELIEF)


@dataclass(frozen=True)
class Findings:
    """Everything that a study's saccades show. `group` is None with under two known beliefs."""

    people: list[JudgedPerson]
    group: JudgedGroup | None
    overall: Overall
    comparisons: Comparisons
    # The names of those whose own share differs between their visits or conditions.
    varying: list[str]
    # The tables that the observer was fitted with, which the report's figures use again.
    likelihoods: Likelihoods

    @property
    def members(self) -> list[JudgedPerson]:
        """The people whose belief is known, and who therefore make up the group."""
        return [person for person in self.people if person.has_belief]

    @property
    def accounts(self) -> GroupAccounts:
        """The evidence for each account of the saccades, over those people."""
        return GroupAccounts([person.fit for person in self.people if person.fit])


def analyse_trials(
    trials: pd.DataFrame,
    settings: SaccadeAnalysisSettings,
    by: Sequence[str] = (),
    progress: Progress = silent,
) -> Findings:
    """Analyse a checked table of completed main trials. `by` names the columns to compare by."""
    tables = likelihoods_for(trials, settings.n_sensory)
    people = analyse_people(trials, settings, progress, tables)
    comparisons = compare([person for person in people if person.has_belief], by, tables)

    cell_sides = comparisons.varying_people(settings.alpha)
    for place, person in enumerate(people):
        if person.name in cell_sides:
            verdict = across_levels(person.verdict, cell_sides[person.name])
            people[place] = replace(person, verdict=verdict)

    group = analyse_group(people)
    overall = _overall_of_group(group) if group else _overall_of_one_person(people, settings.alpha)
    if comparisons.differing:
        level_sides = [
            share.side_of(0.5)
            for contrast in comparisons.differing
            for share in contrast.levels.values()
        ]
        overall = replace(overall, verdict=across_levels(overall.verdict, level_sides))
    if group:
        group = replace(group, verdict=overall.verdict)
    return Findings(people, group, overall, comparisons, list(cell_sides), tables)


def _overall_of_group(group: JudgedGroup) -> Overall:
    return Overall(
        verdict=group.verdict,
        share=group.confirmatory.estimate,
        side_of_half=group.confirmatory.estimate.side_of(0.5),
        coefficients={name: pooled.estimate for name, pooled in group.coefficients.items()},
        excesses={name: pooled.estimate for name, pooled in group.excesses.items()},
    )


def _overall_of_one_person(people: Sequence[JudgedPerson], alpha: float) -> Overall:
    person = next((person for person in people if person.has_belief), None)
    if person is None:
        return Overall()
    return Overall(
        verdict=person.verdict,
        share=person.confirmatory.estimate,
        side_of_half=person.confirmatory.side_of_half(alpha),
        coefficients={name: effect.estimate for name, effect in person.coefficients.items()},
        excesses={name: effect.estimate for name, effect in person.excesses.items()},
    )
