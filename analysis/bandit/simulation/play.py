"""Learners play given trials, and choose for themselves wherever the choice was free."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gazebias.analysis.bandit.choices import Choices, Floats
from gazebias.analysis.modelling.language.expression import Value
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.analysis.modelling.language.tracing import FEEDBACK, SIDES, Step

# From a trial's number and its rewards, to its dwells and whether each outcome was seen. Arrays
# have the chosen outcome first, then the other.
Looks = Callable[[int, NDArray], tuple[NDArray, NDArray]]


def play(
    step: Step,
    parameters: Mapping[str, Value],
    choices: Choices,
    rng: np.random.Generator,
    replicates: int = 1,
    looks: Looks | None = None,
) -> dict[str, NDArray[np.float32]]:
    """Each of FEEDBACK, as (trial, side, person, replicate). Parameters are as for Learners.

    By default what was seen of the chosen and the other outcome, and for how long, is as recorded.
    """
    learners = Learners(step.updates_for([step.logit]), parameters, choices.keys, replicates)
    facts = {name: choices.facts[name][..., None] for name in step.facts}
    recorded = {name: choices.sides(name)[..., None] for name in FEEDBACK}
    rewards = recorded["reward"] if looks else _with_unseen_drawn(choices, rng, replicates)
    played = {
        name: np.empty((*choices.keys["symbol"].shape, replicates), np.float32) for name in FEEDBACK
    }
    for trial, is_free in enumerate(choices.facts["predicted"][..., None] > 0):
        learners.meet(trial, {name: values[trial] for name, values in facts.items()})
        took_left = recorded["chosen"][trial, 0] > 0
        prefers_left = rng.random((len(is_free), replicates)) < expit(learners.compute(step.logit))
        chose_left = np.where(is_free, prefers_left, took_left)
        if looks:
            dwell, seen = looks(trial, _swapped(rewards[trial], chose_left))
        else:
            dwell, seen = (_swapped(recorded[name][trial], took_left) for name in ("dwell", "seen"))
        played["chosen"][trial] = chose_left, ~chose_left
        played["seen"][trial] = seen = _swapped(seen, chose_left)
        played["dwell"][trial] = seen * _swapped(dwell, chose_left)
        played["reward"][trial] = seen * rewards[trial]
        learners.learn(by_fact({name: each[trial].astype(float) for name, each in played.items()}))
    return played


def by_fact(feedback: Mapping[str, Value]) -> dict[str, Value]:
    """From each name's left and right values to facts such as left_reward."""
    return {f"{s}_{name}": pair[i] for name, pair in feedback.items() for i, s in enumerate(SIDES)}


def _swapped(pair: NDArray, chose_left: NDArray[np.bool_]) -> NDArray:
    """Turn (left, right) into (chosen, unchosen), or back."""
    return np.where(chose_left, pair, pair[::-1])


def _with_unseen_drawn(choices: Choices, rng: np.random.Generator, replicates: int) -> Floats:
    """A learner may choose what the person did not, so it needs outcomes that were never shown.

    They are drawn at the symbol's true rate if the table has it, and otherwise at the share of
    rewards among its seen outcomes.
    """
    rewards, seen = choices.sides("reward"), choices.sides("seen")
    if seen.all():
        return rewards[..., None]
    symbols = choices.keys["symbol"] + choices.symbol_count * np.arange(len(choices.people))
    counted = seen * choices.present[:, None]
    won, shown = (
        np.bincount(symbols.ravel(), each.ravel()) for each in (counted * rewards, counted)
    )
    true_rates = (
        choices.table.reindex(columns=["left_p", "right_p"]).to_numpy(float)[choices.rows].mT
    )
    rates = np.where(np.isnan(true_rates), ((won + 1) / (shown + 2))[symbols], true_rates)
    drawn = rng.random((*rates.shape, replicates)) < rates[..., None]
    return np.where(seen[..., None], rewards[..., None], drawn)
