"""The bandit's part of a power study: how one study is simulated, and what it should find.

The driver, analysis/planning/power.py, reaches BANDIT_POWER through the registry of tasks. It
repeats `study_once` at each size, and writes the report.
"""

import math
from collections.abc import Sequence

import pandas as pd

from gazebias.analysis.bandit.behaviour.inclusion import included_rows, inclusion_log
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.planning.effects import aims_of, varies_within_people, with_bias
from gazebias.analysis.bandit.simulation.cohort import planned_trials, play_plans
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.verdict.judgement import judge
from gazebias.analysis.bandit.verdict.measures import BIAS, LOOKING
from gazebias.analysis.contrasts.factors import columns_to_compare
from gazebias.analysis.contrasts.shifts import shifted_levels
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.planning.jobs import Result
from gazebias.analysis.planning.question import (
    PowerPlan,
    PowerQuestion,
    TaskPower,
    contrast_result,
    group_names,
    with_planned_references,
)
from gazebias.analysis.report.wording import listed
from gazebias.sessions.bandit.analysis_settings import BanditCohort
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.base import CROSSED
from gazebias.sessions.settings.study import Study

VERDICT_SIGNS = {"confirmation": 1, "positivity": 1, "reverse": -1, "undecided": 0}
# Enough people to meet every group and order of conditions.
SAMPLE_PEOPLE = 24
# What a simulated study takes of one core, twins included: so much to start, and so much a trial.
# Each further cell within people adds a share, as it gives everyone another set of parameters.
START_S, TRIAL_S, WITHIN_CELL_SHARE = 2.5, 0.0012, 0.6
RULE = (
    "The bias is the typical participant's confirmatory minus disconfirmatory learning rate, in a "
    "hierarchical model that also allows for habits, likings, the starting value, and rates that "
    "follow time and surprise. We will claim an effect if its 95% interval, calibrated on "
    "simulations of our own data without a bias (a parametric bootstrap), excludes 0."
)
SAME_IN_LOGITS = "For the bias itself, the same must hold for the gap between the rates' logits."
EXCLUSION_RULE = "Participants whose choices do not follow the true reward rates will be excluded."
ADVICE = (
    "Real people may also differ more than these, so try a harder case too, as with --effect 0.04 "
    "--set synthetic.bandit.scale.interaction=1."
)
# The result of a study in which the inclusion test left everybody out.
NOBODY_LEFT: Result = {
    "included": 0,
    "reliable": True,
    "verdict": "undecided",
    "contrast": math.nan,
    "interaction_sign": 0,
    "fixation_sign": 0,
    "contrast_sign": 0,
}


def design_levels(study: Study, by: Sequence[str]) -> dict[str, list[str]]:
    """Give the sorted levels of the columns that an analysis of this design would compare by."""
    plans = _sample_plans(study)
    wanted = (*study.analysis.by, *shifted_levels(study.synthetic.bandit.shifts), *by)
    named = [name for name in wanted if name in plans]
    return {
        column: [str(level) for level in sorted(plans[column].dropna().unique())]
        for column in columns_to_compare(plans, named)
        if plans[column].nunique() > 1
    }


def plan_power(study: Study, question: PowerQuestion, own_models: Sequence[Model]) -> PowerPlan:
    """Take the people of synthetic.bandit, with the bias that the question states."""
    plans = _sample_plans(study)
    population = Population.of(study.synthetic.bandit, study.analysis.bandit, own=own_models)
    population = with_bias(population, plans, question)
    exclusion = [EXCLUSION_RULE] if study.analysis.bandit.exclude_non_learners else []
    categories = {**shifted_levels(population.cohort.shifts), **question.design}
    between = {
        name: levels for name, levels in categories.items() if not varies_within_people(plans, name)
    }
    within_cells = math.prod(
        len(levels) for name, levels in categories.items() if name not in between
    )

    def study_s(participants: int, trials: int) -> float:
        all_trials = participants * trials * study.bandit.visits
        return START_S + TRIAL_S * all_trials * (1 + WITHIN_CELL_SHARE * (within_cells - 1))

    return PowerPlan(
        study_once,
        given={
            "study": study,
            "cohort": population.cohort,
            "model": population.model,
            "by": question.by,
            "levels": question.levels,
        },
        aims=aims_of(population, plans, question),
        cohort_text=_cohort_in_words(population),
        bias_rule=" ".join([RULE, SAME_IN_LOGITS, *exclusion]),
        contrast_rule=" ".join([RULE, *exclusion]),
        advice=ADVICE,
        groups=group_names(between),
        study_s=study_s,
    )


def _cohort_in_words(population: Population) -> str:
    """Give the simulated people's values, which a pre-registration's reader cannot look up."""
    scales = population.scales
    values = listed(
        f"{name} {mean:z.2f} ({scales[name]:.2f})" for name, mean in population.means.items()
    )
    text = (
        f"Simulated people followed model {population.model.name}, with these means "
        f"(and SDs between people): {values}."
    )
    if shifted := list(shifted_levels(population.cohort.shifts)):
        text += f" The means were then shifted by {listed(shifted)}."
    return text


def study_once(
    seed: int,
    study: Study,
    cohort: BanditCohort,
    model: Model,
    by: str | None,
    levels: Sequence[str],
    participants: int,
    trials: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """Simulate one study, and take it through the inclusion test and the verdict."""
    rng, settings = random_stream(seed, "cohort"), study.analysis.bandit
    task = study.bandit.model_copy(update={"main_trials": trials})
    plans = planned_trials(study.model_copy(update={"bandit": task}), participants, rng)
    everyone, _ = play_plans(Population(model, cohort), plans, rng)
    included = included_rows(everyone, inclusion_log(everyone, settings))
    if included.empty:
        return NOBODY_LEFT

    named = [] if by is None else by.split(CROSSED)
    columns = [name for name in columns_to_compare(included, named) if included[name].nunique() > 1]
    compared = with_planned_references(columns, by, levels)
    claims = [BIAS.name, LOOKING.name, *([by] if by else [])]
    judgement = judge(
        arrange(included), settings, derive_seed(seed, "fit"), compared, claims=claims
    )
    is_reliable, looking = judgement.fit.is_reliable, judgement.looking
    contrast = contrast_result([*judgement.contrasts, *judgement.interactions], by, levels)
    return {
        "included": included["participant"].nunique(),
        "reliable": is_reliable,
        "verdict": judgement.verdict,
        "twins": len(judgement.twins),
        "bias": judgement.bias.mean,
        "interaction_sign": VERDICT_SIGNS[judgement.verdict],
        "fixation": looking.mean if looking is not None else math.nan,
        "fixation_sign": looking.sign if looking is not None and is_reliable else 0,
        "contrast": contrast.estimate,
        "contrast_sign": contrast.sign if is_reliable and contrast.is_found else 0,
    }


def _sample_plans(study: Study) -> pd.DataFrame:
    """Deal the study's trials to some people, to see which columns vary and what is shown."""
    return planned_trials(study, SAMPLE_PEOPLE, random_stream(study.seed, "design"))


BANDIT_POWER = TaskPower(
    title="Bandit task",
    sizes=(2, 4, 8, 16, 29),
    contrast_sizes=(12, 24, 48),
    replicates=20,
    planned_trials=lambda study: study.bandit.main_trials,
    trials_unit="main trials a visit",
    design_levels=design_levels,
    plan=plan_power,
)
