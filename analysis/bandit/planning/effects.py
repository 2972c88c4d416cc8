"""Translate between a synthetic cohort's parameters and its true bias in learning rates.

Users state a bias as a difference of learning rates (--effect 0.05), but the simulated people are
described by a model's parameters, in logits. `with_bias` finds the parameters that give a stated
bias, and `aims_of` works out the bias that given parameters imply. A "shift" is what is added to
the parameters' means, and `plans` is a sample of the trials that the study's design would deal.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from gazebias.analysis.bandit.models.wide import USUAL_DWELL
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.simulation.viewing import TIMED_LOOK_SHARE
from gazebias.analysis.bandit.verdict.measures import rates_of
from gazebias.analysis.contrasts.shifts import levels_in
from gazebias.analysis.modelling.language.tracing import fact
from gazebias.analysis.planning.question import (
    TRUTH_DECIMALS,
    Aim,
    PowerQuestion,
    difference_aim,
    slope_aim,
)
from gazebias.sessions.bandit.reveal import is_revealed_by
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import PER_SD

# In the paper's 0/1 coding, this shift raises both confirmatory logits by 0.25 and lowers the
# other two by as much. Any bias is reached by a multiple of it, sought up to WIDEST_MULTIPLE.
TOWARDS_CONFIRMATION = {"intercept": 0.25, "rewarded": -0.5, "chosen": -0.5, "interaction": 1.0}
WIDEST_MULTIPLE = 20
# Only the task's settings can make these columns vary. Any other can be dealt out to people.
SET_BY_TASK = ("condition", "visit", "forced", "block")

Shift = Mapping[str, float]


def true_bias(population: Population, shift: Shift, *, sees_unchosen: bool = True) -> float:
    """Give the typical person's confirmatory minus disconfirmatory rate, at a usual dwell.

    A model without the paper's interaction has no bias.
    """
    if not _has_interaction(population):
        return 0.0
    means = {name: np.array(mean + shift.get(name, 0)) for name, mean in population.means.items()}
    occasion = {fact("left_dwell"): np.array([USUAL_DWELL])}
    return float(rates_of(population.model, means, occasion, sees_unchosen=sees_unchosen).bias)


def aims_of(population: Population, plans: pd.DataFrame, question: PowerQuestion) -> list[Aim]:
    """List what a study should find: the overall bias, looking and any contrast."""
    sees_unchosen = _sees_unchosen(plans, question)
    shifts = {level: question.shift_at(level, population.cohort.shifts) for level in sees_unchosen}
    biases = {
        level: true_bias(population, shifts[level], sees_unchosen=sees)
        for level, sees in sees_unchosen.items()
    }
    # As in the verdict, levels that show only the chosen outcome count only if all levels do.
    complete_levels = [level for level, sees in sees_unchosen.items() if sees]
    has_interaction = any(
        population.means.get("interaction", 0) + shifts[level].get("interaction", 0) != 0
        for level in complete_levels
    )
    # Effects of choice and reward alone also part the rates a little, but are no bias. Where only
    # the chosen outcome ever shows, though, the effect of reward is the bias.
    bias = 0.0
    if has_interaction or not complete_levels:
        counted = [biases[level] for level in complete_levels or biases]
        bias = round(float(np.mean(counted)), TRUTH_DECIMALS)
    aims = [
        Aim("interaction", "bias", bias, f"learning rates that differ by {bias:z.3f}"),
        _looking_aim(population, plans),
    ]
    if question.levels:
        within = [column for column in question.columns if varies_within_people(plans, column)]
        aim = difference_aim(question, biases, "bias", within)
        if len(set(sees_unchosen.values())) > 1:
            # A change from one kind of bias to the other needs one in the chosen outcomes too.
            of_chosen = {
                level: true_bias(population, shift, sees_unchosen=False)
                for level, shift in shifts.items()
            }
            if question.change_in(of_chosen) * question.change_in(biases) <= 0:
                aim = aim._replace(truth=0, size=f"{aim.size}, which are two kinds of bias")
        aims.append(aim)
    elif question.by is not None:
        per_sd = population.cohort.shifts[question.by][PER_SD]
        sees = _ever_sees_unchosen(plans)
        sd_down = {name: -size for name, size in per_sd.items()}
        above = true_bias(population, per_sd, sees_unchosen=sees)
        below = true_bias(population, sd_down, sees_unchosen=sees)
        aims.append(slope_aim(question, (above - below) / 2, "bias"))
    return aims


def _looking_aim(population: Population, plans: pd.DataFrame) -> Aim:
    """A study can claim an effect only from durations that were dealt at random."""
    name, size = "association with dwell", population.means.get("fixation", 0)
    if is_revealed_by(plans, "timed").any():
        name, size = "effect of viewing time", TIMED_LOOK_SHARE * size
    return Aim("fixation", name, size, f"{size:.3g} in logits of the learning rate")


def varies_within_people(plans: pd.DataFrame, column: str) -> bool:
    """Say whether anyone meets more than one level of a column. One that `plans` lack cannot."""
    return column in plans and plans.groupby("participant")[column].nunique().max() > 1


def with_bias(population: Population, plans: pd.DataFrame, question: PowerQuestion) -> Population:
    """Change the population so that it has whatever bias the question states."""
    if question.mean is None and question.per_sd is None and not question.by_level:
        return population
    if not _has_interaction(population):
        raise GazebiasError(
            f"--effect sets the paper's interaction, which model {population.model.name} lacks. "
            "Give the effect in its own parameters, under synthetic.bandit.mean and shifts."
        )
    means, shifts = dict(population.cohort.mean), dict(population.cohort.shifts)
    if question.by and question.by_level:
        shifts = {key: places for key, places in shifts.items() if not question.is_about(key)}
        shifts[question.by] = {
            level: _shift_for(population, question.by_level[level], sees_unchosen=sees)
            for level, sees in _sees_unchosen(plans, question).items()
        }
    else:
        sees = _ever_sees_unchosen(plans)
        mean = question.mean
        if mean is None:
            mean = true_bias(population, {}, sees_unchosen=sees)
        for name, size in _shift_for(population, mean, sees_unchosen=sees).items():
            means[name] = population.means[name] + size
        if question.by and question.per_sd is not None:
            above = _shift_for(population, mean + question.per_sd, sees_unchosen=sees)
            below = _shift_for(population, mean - question.per_sd, sees_unchosen=sees)
            shifts[question.by] = {
                PER_SD: {name: (above[name] - below[name]) / 2 for name in above}
            }
    cohort = population.cohort.model_copy(update={"mean": means, "shifts": shifts})
    return replace(population, cohort=cohort)


def _has_interaction(population: Population) -> bool:
    """Say whether the model is one of the paper's that have an interaction, or is made from one."""
    model = population.model
    left_rate = model.step.shown.get(("learning_rate", 0))
    # A rate that depends on what has been learned ("state") has no one true value.
    return (
        left_rate is not None
        and "state" not in left_rate.kinds
        and set(TOWARDS_CONFIRMATION) <= set(model.parameters)
    )


def _ever_sees_unchosen(plans: pd.DataFrame) -> bool:
    return bool((plans["feedback"] == "complete").any())


def _sees_unchosen(plans: pd.DataFrame, question: PowerQuestion) -> dict[str, bool]:
    """Say whether the unchosen outcome shows at each level. Without levels there is one, ""."""
    if not question.levels:
        return {"": _ever_sees_unchosen(plans)}
    varied = [name for name in question.columns if name in plans and plans[name].nunique() > 1]
    for column in question.columns:
        if column in SET_BY_TASK and column not in varied:
            raise GazebiasError(
                f"{column} does not vary in this study. Set it up in study.yaml, or start a study "
                "from one of the designs that `gazebias init --help` lists."
            )
    kinds_of_trial = plans[list(dict.fromkeys([*varied, "feedback"]))].drop_duplicates().astype(str)
    sees_unchosen = {}
    for level in question.levels:
        held, rows = levels_in(question.by or "", level), kinds_of_trial
        for column in varied:
            rows = rows[rows[column] == held[column]]
        sees_unchosen[level] = _ever_sees_unchosen(rows)
    return sees_unchosen


def _shift_for(population: Population, bias: float, *, sees_unchosen: bool) -> dict[str, float]:
    """Find the multiple of TOWARDS_CONFIRMATION that gives the population this bias."""

    def shift(multiple: float) -> dict[str, float]:
        return {name: multiple * size for name, size in TOWARDS_CONFIRMATION.items()}

    def excess_bias(multiple: float) -> float:
        return true_bias(population, shift(multiple), sees_unchosen=sees_unchosen) - bias

    if excess_bias(-WIDEST_MULTIPLE) * excess_bias(WIDEST_MULTIPLE) > 0:
        raise GazebiasError(
            f"These learning rates cannot differ by {bias:g}. Give a difference such as 0.1."
        )
    return shift(brentq(excess_bias, -WIDEST_MULTIPLE, WIDEST_MULTIPLE))
