"""Learners play given trials, and choose for themselves wherever the choice was free.

This serves synthetic cohorts, posterior predictive checks and the verdict's simulated studies. Each
person may be played by several learners at once, the "replicates".
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Choices
from gazebias.analysis.modelling.language.distributions import Response
from gazebias.analysis.modelling.language.expression import Value
from gazebias.analysis.modelling.language.learners import Learners
from gazebias.analysis.modelling.language.recording import FEEDBACK, SIDES
from gazebias.analysis.modelling.language.tracing import Step

# Given a trial's number and its rewards, it draws the dwells and whether each outcome was seen.
# All three arrays are (chosen then unchosen, person, replicate).
Looks = Callable[[int, NDArray], tuple[NDArray, NDArray]]


def play(
    step: Step,
    parameters: Mapping[str, Value],
    choices: Choices,
    rng: np.random.Generator,
    replicates: int = 1,
    looks: Looks | None = None,
) -> dict[str, NDArray[np.float32]]:
    """Return what happened: chosen, seen, reward, points and dwell, by those names.

    Each is (trial, side, person, replicate), and parameters are (person, replicate). If the model
    predicts times or other columns, those are there too, as (trial, person, replicate), under the
    names of their facts, such as "column rt_ms". With `looks`,
    the trials must hold both outcomes. Without it, a learner sees its chosen and its unchosen
    outcome if the person saw theirs, and for as long, whichever side it chose.
    """
    learners = Learners(step.needed_updates, parameters, choices.keys, replicates)
    facts = {name: choices.facts[name][..., None] for name in step.facts}
    recorded = {name: choices.sides(name)[..., None] for name in FEEDBACK}
    rewards = recorded["reward"] if looks else choices.rewards_with_unseen_drawn(rng, replicates)
    points = choices.points_of(rewards)
    shape = (*choices.keys["symbol"].shape, replicates)
    played = {name: np.empty(shape, np.float32) for name in FEEDBACK}
    everyone = len(choices.people), replicates
    drawn_columns = defaultdict(list)

    for trial, is_free in enumerate(choices.facts["predicted"][..., None] > 0):
        learners.meet(trial, {name: values[trial] for name, values in facts.items()})
        person_chose_left = recorded["chosen"][trial, 0] > 0
        response = learners.prediction(step, step.response, matters=is_free).draw(rng, everyone)
        chose_left = np.where(is_free, response.chose_left, person_chose_left)

        if looks:
            dwell_by_role, seen_by_role = looks(trial, _swapped(rewards[trial], chose_left))
        else:
            dwell_by_role = _swapped(recorded["dwell"][trial], person_chose_left)
            seen_by_role = _swapped(recorded["seen"][trial], person_chose_left)
        seen = _swapped(seen_by_role, chose_left)
        played["chosen"][trial] = chose_left, ~chose_left
        played["seen"][trial] = seen
        played["dwell"][trial] = np.where(seen, _swapped(dwell_by_role, chose_left), 0)
        played["reward"][trial] = np.where(seen, rewards[trial], 0)
        played["points"][trial] = np.where(seen, points[trial], 0)
        feedback = {name: values[trial].astype(float) for name, values in played.items()}
        learners.take_in(by_fact(feedback))
        for name, values in draw_columns(step, learners, response, rng).items():
            drawn_columns[name].append(values)
        learners.learn({})
    return played | {name: np.array(values, np.float32) for name, values in drawn_columns.items()}


def draw_columns(
    step: Step, learners: Learners, response: Response, rng: np.random.Generator
) -> dict[str, Value]:
    """Return the trial's response time, if predicted, and draw each column that `observe` gives.

    They are named as facts, and the learners are told of each, as the model may go on to read it.
    """
    drawn = {}
    if step.response.has_time:
        drawn["column rt_ms"] = 1000 * response.time_s
        learners.take_in({**drawn, "column rt_s": response.time_s})
    for column, distribution in step.columns.items():
        values = learners.prediction(step, distribution).draw(rng, np.shape(response.chose_left))
        drawn[f"column {column}"] = values.astype(float)
        learners.take_in(drawn)
    return drawn


def by_fact(feedback: Mapping[str, Value]) -> dict[str, Value]:
    """Turn each name's pair of left and right values into facts such as left_reward."""
    return {
        f"{side}_{name}": pair[index]
        for name, pair in feedback.items()
        for index, side in enumerate(SIDES)
    }


def _swapped(pair: NDArray, chose_left: NDArray[np.bool_]) -> NDArray:
    """Turn (left, right) on the first axis into (chosen, unchosen), or back."""
    return np.where(chose_left, pair, pair[::-1])
