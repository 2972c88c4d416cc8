"""Gather the bandit's estimates into contrasts and interactions, as by group and condition.

measures.py works out the bias at each level and in each cell, and judgement.py calibrates them.
This module only arranges them, in the form that both tasks share (analysis/contrasts/).

Where the unchosen outcome is shown, the bias is a confirmation bias, and where it is not, a
positivity bias. The two can differ although nobody learns differently: someone who favours good
news about both symbols has the second and not the first. So a change from one kind to the other is
claimed only if the chosen outcomes alone, which both kinds have, change in the same way.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.bandit.verdict.measures import BIAS, Quantity, Situation
from gazebias.analysis.contrasts.contrast import Contrast, level_values, reliability_of
from gazebias.analysis.contrasts.factors import Factor, level_name
from gazebias.analysis.contrasts.interaction import Crossing, Interaction
from gazebias.analysis.contrasts.overlap import overlaps_among
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.fitting.draws import pooled

if TYPE_CHECKING:
    from gazebias.analysis.bandit.verdict.judgement import Judgement

MEASURES_DOUBT = (
    "no finding, as it sets one kind of bias against another, and learning from the chosen "
    "outcome, which both share, does not clearly change with it"
)


def contrast_by(judgement: "Judgement", factor: Factor) -> Contrast:
    """Gather one factor's estimates, with each person's bias for the figure."""
    design = judgement.fit.design
    situations = {name: {factor.name: value} for name, value in level_values(factor).items()}
    levels = {name: judgement.estimates[Quantity(name, factor.name)] for name in situations}
    changes = _changes(judgement, factor.name)

    reliability = None
    if factor.levels:
        biases = _peoples_biases_by_level(judgement, factor)
        means = pd.DataFrame(
            biases.mean(axis=0), pd.Index(levels, name="level"), design.choices.people
        )
        people = means.melt(ignore_index=False, value_name="bias").dropna().reset_index()
        if factor.name == "visit":
            reliability = reliability_of(biases)
    else:
        # For a score, such as age, a person is drawn at their own mean score.
        trials = design.choices.table
        scores = trials[factor.name].groupby(trials["participant"], sort=False).mean()
        people = scores.rename("level").reset_index().assign(bias=judgement.people["mean"])
    return Contrast(
        factor,
        levels,
        people,
        reliability,
        overlaps_among(design.factors, design.choices.table).get(factor.name),
        changes=changes,
        doubts=_doubts(judgement, factor.name, changes),
        adjusted_for=_others(judgement, [factor]),
        measures=_measures(judgement, situations),
    )


def interaction_of(judgement: "Judgement", crossing: Crossing) -> Interaction:
    """Gather the cells of two factors, and the differences of their differences."""
    situations = crossing.situations
    changes = _changes(judgement, crossing.name)
    return Interaction(
        crossing,
        {cell: judgement.estimates[Quantity(cell.name, crossing.name)] for cell in situations},
        crossing.sizes(judgement.fit.design.choices.table),
        changes=changes,
        doubts=_doubts(judgement, crossing.name, changes),
        adjusted_for=_others(judgement, crossing),
        measures=_measures(judgement, {cell.name: held for cell, held in situations.items()}),
    )


def _changes(judgement: "Judgement", compared: str) -> dict[str, Estimate]:
    """Pick the changes of the factor or crossing of this name."""
    return {
        change.name: judgement.estimates[change]
        for change in judgement.measures.changes
        if change.factor == compared
    }


def _doubts(
    judgement: "Judgement", compared: str, changes: Mapping[str, Estimate]
) -> dict[str, str]:
    """Doubt each change between kinds of bias that the chosen outcomes alone do not bear out."""
    doubts = {}
    for name, change in changes.items():
        like_for_like = judgement.estimates.get(Quantity(name, compared).in_chosen_outcomes)
        if like_for_like is not None and change.sign not in (0, like_for_like.sign):
            doubts[name] = MEASURES_DOUBT
    return doubts


def _others(judgement: "Judgement", factors: Iterable[Factor]) -> list[str]:
    names = {factor.name for factor in factors}
    return [name for name in judgement.fit.design.factors if name not in names]


def _measures(judgement: "Judgement", situations: Mapping[str, Situation]) -> dict[str, str]:
    """Name the kind of bias in each situation that has one, if the study has both kinds."""
    if not judgement.has_both_measures:
        return {}
    kinds = {name: judgement.measures.kind_in(held) for name, held in situations.items()}
    return {name: kind for name, kind in kinds.items() if kind is not None}


def _peoples_biases_by_level(judgement: "Judgement", factor: Factor) -> Floats:
    """Give everyone's bias as (draw, level, person), with NaN at the levels that they never met.

    Each level's biases are shifted as the calibration shifted that level's estimate. But where a
    level holds all of a person's trials, they keep the one bias that their card gives.
    """
    choices, people = judgement.fit.design.choices, pooled(judgement.fit.draws.people)
    measures = judgement.measures
    by_level = []
    for level, value in level_values(factor).items():
        situation = {factor.name: value}
        is_overall = not factor.is_within and measures.kind_in(situation) == measures.kind_in({})
        shift = judgement.shift_of(BIAS if is_overall else Quantity(level, factor.name))
        by_level.append(measures.of_people(people, situation).bias + shift)
    trials = choices.table
    trial_counts = pd.crosstab(trials[factor.name].map(level_name), trials["participant"])
    took_part = trial_counts.loc[list(level_values(factor)), choices.people] > 0
    return np.where(took_part, np.stack(by_level, axis=1), np.nan)
