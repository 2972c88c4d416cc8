"""A synthetic cohort's true bias in learning rates, and the cohort that has a wanted one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from gazebias.analysis.bandit.models.wide import USUAL_DWELL
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.verdict.measures import rates_of
from gazebias.analysis.modelling.language.tracing import fact
from gazebias.sessions.bandit.analysis_settings import PER_SD
from gazebias.sessions.errors import GazebiasError

# In the paper's coding, this raises both confirmatory logits and lowers the other two alike.
TOWARDS_CONFIRMATION = {"intercept": 0.25, "rewarded": -0.5, "chosen": -0.5, "interaction": 1.0}
WIDEST_LOGITS = 20
Shift = Mapping[str, float]


class Aim(NamedTuple):
    """Something that a study should find, with its true size as a number and in words."""

    name: str
    truth: float
    size: str


# By their keys in results.json.
Aims = dict[str, Aim]


def true_bias(population: Population, shift: Shift, *, sees_unchosen: bool = True) -> float:
    """Of the typical person, at a usual dwell. A model without an interaction has none."""
    if not _has_interaction(population):
        return 0.0
    means = {n: np.array(mean + shift.get(n, 0)) for n, mean in population.means.items()}
    occasion = {fact("left_dwell"): np.array([USUAL_DWELL])}
    return float(rates_of(population.model, means, occasion, sees_unchosen=sees_unchosen).bias)


def aims_of(population: Population, plans: pd.DataFrame, by: str | None) -> Aims:
    """The bias over all levels, the effect of looking and, with `by`, the contrast."""
    shifts = population.cohort.shifts.get(by or "", {})
    levels = _levels(plans, by, shifts)
    biases = {
        level: true_bias(population, shifts.get(level, {}), sees_unchosen=sees)
        for level, sees in levels.items()
    }
    interactions = [
        population.means.get("interaction", 0) + shifts.get(level, {}).get("interaction", 0)
        for level in levels
    ]
    # Effects of choice and reward alone also part the rates a little, but are no bias.
    is_biased = any(interactions) or not any(levels.values())
    bias = round(float(np.mean([*biases.values()])), 6) * is_biased
    looking = population.means.get("fixation", 0)
    aims = {
        "interaction": Aim("bias", bias, f"learning rates that differ by {bias:.3f}"),
        "fixation": Aim(
            "effect of looking", looking, f"{looking:g} in logits of the learning rate"
        ),
    }
    if PER_SD in shifts:
        above, below = (
            true_bias(population, {n: sds * x for n, x in shifts[PER_SD].items()})
            for sds in (1, -1)
        )
        slope = round((above - below) / 2, 6)
        aims["contrast"] = Aim(
            f"slope on {by}", slope, f"a bias that changes by {slope:.3f} for each SD"
        )
    elif by:
        first, *_, last = biases
        size = f"a bias of {biases[first]:.3f} at {first} and {biases[last]:.3f} at {last}"
        aims["contrast"] = Aim(f"difference by {by}", round(biases[last] - biases[first], 6), size)
    return aims


def with_bias(
    population: Population, plans: pd.DataFrame, by: str | None, effect: Mapping[str, float]
) -> Population:
    """`effect` is the bias at each level of `by`, or its "mean" and perhaps its change PER_SD."""
    if not _has_interaction(population):
        raise GazebiasError(
            f"--effect sets the paper's interaction, which model {population.model.name} lacks. "
            "Give the effect in its own parameters, under synthetic.bandit.mean and shifts."
        )
    cohort, is_by_level = population.cohort, not set(effect) <= {"mean", PER_SD}
    if not by and (is_by_level or PER_SD in effect):
        raise GazebiasError("Say with --by which column these levels belong to, as in --by group.")
    if by and is_by_level:
        levels = _levels(plans, by, effect)
        if set(levels) != set(effect):
            raise GazebiasError(f"Give --effect for each level of {by}: {', '.join(levels)}.")
        shifts = {
            level: _shift_for(population, effect[level], sees) for level, sees in levels.items()
        }
        return replace(
            population, cohort=cohort.model_copy(update={"shifts": cohort.shifts | {by: shifts}})
        )
    sees = _levels(plans, None, {})[""]
    middle = effect.get("mean", true_bias(population, {}, sees_unchosen=sees))
    means = {n: population.means[n] + x for n, x in _shift_for(population, middle, sees).items()}
    cohort = cohort.model_copy(update={"mean": cohort.mean | means})
    if by and PER_SD in effect:
        above, below = (_shift_for(population, middle + s * effect[PER_SD], sees) for s in (1, -1))
        slope = {PER_SD: {name: (above[name] - below[name]) / 2 for name in above}}
        cohort = cohort.model_copy(update={"shifts": cohort.shifts | {by: slope}})
    return replace(population, cohort=cohort)


def _has_interaction(population: Population) -> bool:
    """Whether the model is one of the paper's that have one, or is made from one."""
    model = population.model
    rate = model.step.shown.get(("learning_rate", 0))
    return (
        rate is not None
        and "state" not in rate.kinds
        and set(TOWARDS_CONFIRMATION) <= set(model.parameters)
    )


def _levels(plans: pd.DataFrame, by: str | None, named: Mapping[str, object]) -> dict[str, bool]:
    """Whether the unchosen outcome shows at each level, in sorted order. A score has one level."""
    shows = plans["feedback"] == "complete"
    if by in plans and plans[by].nunique() > 1:
        return {str(level): bool(sees) for level, sees in shows.groupby(plans[by]).any().items()}
    if not by or PER_SD in named:
        return {"": bool(shows.any())}
    if by in ("condition", "visit", "forced", "block"):
        raise GazebiasError(
            f"{by} does not vary in this study. Set it up in study.yaml, or start from `gazebias "
            "init --design`."
        )
    if len(named) < 2:
        raise GazebiasError(
            f"Give the bias at each level of {by}, as in --effect control=0.10,patient=0.05."
        )
    return dict.fromkeys(sorted(named), bool(shows.any()))


def _shift_for(population: Population, bias: float, sees_unchosen: bool) -> dict[str, float]:
    def shift(size: float) -> dict[str, float]:
        return {name: size * share for name, share in TOWARDS_CONFIRMATION.items()}

    def miss(size: float) -> float:
        return true_bias(population, shift(size), sees_unchosen=sees_unchosen) - bias

    if miss(-WIDEST_LOGITS) * miss(WIDEST_LOGITS) > 0:
        raise GazebiasError(
            f"These learning rates cannot differ by {bias:g}. Give a difference such as 0.1."
        )
    return shift(brentq(miss, -WIDEST_LOGITS, WIDEST_LOGITS))
