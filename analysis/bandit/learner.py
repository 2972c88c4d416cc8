"""The learning rule, and synthetic participants who follow it."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit

from gazebias.analysis.bandit.models import RATE_TERMS, TERMS, find_model
from gazebias.sessions.design.bandit_schedule import Schedules, main_schedules
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.settings.bandit_analysis import BanditCohort

if TYPE_CHECKING:
    import pandas as pd

# A number, or an array with a number for each of several learners who see the same trials.
Number = Any

SYMBOLS = "ABCD"
SHORTEST_DWELL = 0.04
LONGEST_TOTAL_DWELL = 0.85
# By (chosen rewarded, unchosen rewarded): the chance of any look and, given one, the chances
# that the chosen and the unchosen outcome get a look. Shaped after the paper's Figure 5.
LOOK_CHANCES = {
    (1, 1): (0.46, 0.72, 0.72),
    (1, 0): (0.48, 0.85, 0.55),
    (0, 1): (0.78, 0.62, 0.92),
    (0, 0): (0.46, 0.72, 0.72),
}
# A beta distribution of the share that one look takes: its mean is about a second in three.
DWELL_SHAPE = (2.2, 4.0)


def rate_predictors(chosen: Number, rewarded: Number, dwell: Number) -> tuple[Number, ...]:
    """What multiplies each of RATE_TERMS in the logit of the learning rate."""
    return 1.0, rewarded, chosen, rewarded * chosen, dwell


class Learner:
    """One person's values and choice traces. A term that is not given is 0."""

    def __init__(self, terms: Mapping[str, Number], initial_value: float = 0.0) -> None:
        self._rate_terms = [terms.get(term, 0.0) for term in RATE_TERMS]
        self._tau = np.exp(terms.get("log_tau", 0.0))
        self._stickiness = terms.get("stickiness", 0.0)
        self._trace_rate = expit(terms.get("trace_rate", 0.0))
        self.values: dict[str, Number] = defaultdict(lambda: initial_value)
        self.traces: dict[str, Number] = defaultdict(float)

    def p_left(self, left: str, right: str) -> Number:
        value_gap = self.values[left] - self.values[right]
        trace_gap = self.traces[left] - self.traces[right]
        return expit(self._tau * value_gap + self._stickiness * trace_gap)

    def learning_rate(self, chosen: Number, rewarded: float, dwell: float) -> Number:
        predictors = rate_predictors(chosen, rewarded, dwell)
        return expit(sum(map(operator.mul, self._rate_terms, predictors)))

    def learn(
        self,
        left: str,
        right: str,
        chose_left: Number,
        rewards: tuple[int, int],
        dwells: tuple[float, float],
    ) -> None:
        """Rewards and dwells (shares of the feedback period) are given left first."""
        sides = zip(
            (left, right), (1.0 * chose_left, 1.0 - chose_left), rewards, dwells, strict=True
        )
        for symbol, chosen, reward, dwell in sides:
            rate = self.learning_rate(chosen, reward, dwell)
            self.values[symbol] += rate * (reward - self.values[symbol])
            self.traces[symbol] += self._trace_rate * (chosen - self.traces[symbol])


def draw_terms(cohort: BanditCohort, rng: np.random.Generator) -> dict[str, float]:
    """One person's value of every term."""
    return {
        term: float(rng.normal(getattr(cohort.mean, term), getattr(cohort.scale, term)))
        for term in TERMS
    }


def draw_dwells(
    rng: np.random.Generator, chose_left: bool, rewards: tuple[int, int]
) -> tuple[float, float]:
    """Shares of the feedback period spent on the left and the right outcome."""
    chosen_first = 1 if chose_left else -1
    chosen_reward, unchosen_reward = rewards[::chosen_first]
    p_any, p_chosen, p_unchosen = LOOK_CHANCES[int(chosen_reward), int(unchosen_reward)]
    if rng.random() >= p_any:
        return 0.0, 0.0
    # The two looks overlap as little as they can, so that there is always at least one.
    draw = rng.random()
    looked = (draw < p_chosen, draw >= 1 - p_unchosen)
    extras = [rng.beta(*DWELL_SHAPE) * LONGEST_TOTAL_DWELL * look for look in looked]
    room = LONGEST_TOTAL_DWELL - SHORTEST_DWELL * sum(looked)
    shrink = min(1.0, 0.999 * room / sum(extras))
    dwells = [look * SHORTEST_DWELL + shrink * e for look, e in zip(looked, extras, strict=True)]
    left, right = dwells[::chosen_first]
    return left, right


def simulate_cohort(
    cohort: BanditCohort,
    task: BanditSettings,
    participants: int,
    rng: np.random.Generator,
    model: str = "m6p",
    initial_value: float = 0.0,
) -> "tuple[pd.DataFrame, pd.DataFrame]":
    """A checked trial table, and a row for each person with their true terms in `model`.

    Terms that the model lacks are 0, whatever the cohort says. The default lacks none.
    """
    import pandas as pd

    free_terms = find_model(model).terms
    schedules = main_schedules(task, participants, rng)
    rows, people = [], []
    for index in range(participants):
        participant = f"sim{index + 1:0{max(3, len(str(participants)))}}"
        drawn = draw_terms(cohort, rng)
        terms = {term: drawn[term] for term in free_terms}
        people.append({"participant": participant, **terms})
        played = _play(Learner(terms, initial_value), schedules, index, rng)
        rows += [{"participant": participant, "visit": 1, **row} for row in played]
    return pd.DataFrame(rows).assign(practice=0, aborted=0), pd.DataFrame(people)


def _play(
    learner: Learner, schedules: Schedules, index: int, rng: np.random.Generator
) -> Iterator[dict[str, object]]:
    schedule = zip(*(column[index].tolist() for column in schedules), strict=True)
    for trial, (arms, reward_rates, rewards) in enumerate(schedule, start=1):
        left, right = SYMBOLS[arms[0]], SYMBOLS[arms[1]]
        chose_left = bool(rng.random() < learner.p_left(left, right))
        dwells = draw_dwells(rng, chose_left, rewards)
        learner.learn(left, right, chose_left, rewards, dwells)
        yield {
            "trial": trial,
            "left": left,
            "right": right,
            "choice": "left" if chose_left else "right",
            "left_reward": float(rewards[0]),
            "right_reward": float(rewards[1]),
            "left_p": reward_rates[0],
            "right_p": reward_rates[1],
            "left_dwell": dwells[0],
            "right_dwell": dwells[1],
        }
