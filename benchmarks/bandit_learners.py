"""Simulated people for the bandit, written in plain NumPy and not in the model language.

A verdict that is tried only on people made by its own code shares their assumptions. So nothing
here comes from gazebias. `play` takes planned trials of any design and a `Learner`, and returns a
trial table. UNBIASED has learners who treat confirming and disconfirming outcomes alike, and BIASED
those who do not. Arrays have a row for each person, and everyone plays a trial at once.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

Floats = NDArray[np.float64]
SIDES = ("left", "right")
# The mean share of the feedback spent on an outcome in Tarantola et al. (2021), by whether it was
# chosen (rows) and rewarded (columns). No learner here is affected by looking.
MEAN_DWELL = np.array([[0.084, 0.169], [0.10, 0.12]])
LOOKED_AT_SHARE = 0.4


class Habit(NamedTuple):
    """A trace of a symbol's choices, which moves at `rate`, and its weight in logits."""

    weight: float
    weight_sd: float
    rate: float


class Kalman(NamedTuple):
    """A value's variance at the start and its growth in a showing, over the outcome's variance."""

    first_variance: float
    growth: float


@dataclass(frozen=True)
class Learner:
    """A cohort's typical person. The defaults are a delta rule with one learning rate."""

    rate: float = 0.11
    tau: float = 8.0
    start: float = 0.0
    # The only true bias: the interaction of choice and reward in the logit of the rate.
    interaction: float = 0.0

    # The rate is a Kalman gain, in place of `rate`.
    kalman: Kalman | None = None
    # Logits added to the rate at first, which fade over about ten outcomes.
    early_boost: float = 0.0
    # Logits added to the rate for each unit of a symbol's recent absolute prediction error.
    surprise_boost: float = 0.0
    # The share of the usual update that is made when both symbols give the same outcome.
    learning_when_matching: float = 1.0
    # How far the other symbol's outcome, reversed, stands in for a symbol's own.
    relative_share: float = 0.0
    # The SD of the noise in an update, over the size of the update.
    update_noise: float = 0.0
    # The share of a symbol's worth that comes from a second value, which learns at a rate of 0.7.
    fast_value_share: float = 0.0
    # The share of its worth that comes from one outcome, recalled afresh for each choice.
    recall_share: float = 0.0

    habits: tuple[Habit, ...] = ()
    # How fast habits move in a trial without feedback, compared with one that has it.
    habit_speed_without_feedback: float = 1.0
    # Logits for the symbol that was taken when this pair was last shown.
    pair_habit: float = 0.0
    # The SD, in logits, of a person's liking for a symbol, and its correlation between trials.
    liking_sd: float = 0.0
    liking_persistence: float = 1.0
    # Logits against a symbol for each unit of its value's SD in the Kalman filter.
    uncertainty_aversion: float = 0.0
    # The mean shares of choices that are random, and that repeat the pair's last choice unthinking.
    lapse: float = 0.0
    autopilot: float = 0.0


LAST_CHOICE = (Habit(1, 0.3, 1),)
MILD_MIXTURE = Learner(
    rate=0.09, start=0.5, early_boost=1, lapse=0.03, liking_sd=0.5, habits=(Habit(0.5, 0.3, 0.7),)
)
# The verdict's model has a term for each of these, or for something close to it.
FORESEEN = {
    "plain": Learner(),
    "liking_and_last_choice": Learner(liking_sd=0.5, habits=LAST_CHOICE),
    "two_traces": Learner(habits=(Habit(0.7, 0.3, 0.9), Habit(2, 0.5, 0.05))),
    "two_slower_traces": Learner(habits=(Habit(1.2, 0.3, 0.5), Habit(2.5, 0.5, 0.03))),
    "noise_and_last_choice": Learner(update_noise=1, habits=LAST_CHOICE),
    "mild_mixture": MILD_MIXTURE,
    "beta_bernoulli": Learner(start=0.5, kalman=Kalman(0.5, 0)),
    "pair_perseveration": Learner(pair_habit=1),
    "kalman": Learner(start=0.5, kalman=Kalman(0.25, 0.0045)),
    "pearce_hall": Learner(rate=0.15, tau=6, start=0.5, surprise_boost=4),
    "lapses": Learner(lapse=0.1),
    "relative_value": Learner(start=0.5, relative_share=0.5),
    "pairwise": Learner(rate=0.2, start=0.5, learning_when_matching=0),
    "uncertainty_averse": Learner(start=0.5, kalman=Kalman(0.5, 0.01), uncertainty_aversion=4),
    "autopilot": Learner(rate=0.2, start=0.5, autopilot=0.3),
    "slower_habit_without_feedback": Learner(
        start=0.5, habits=(Habit(2, 0.5, 0.2),), habit_speed_without_feedback=0.5
    ),
}
# These played no part in the making of the model, and so are the fairer test.
UNFORESEEN = {
    "drifting_liking": Learner(start=0.5, liking_sd=1, liking_persistence=0.97),
    "fast_and_slow_values": Learner(rate=0.05, start=0.5, fast_value_share=0.3, habits=LAST_CHOICE),
    "recalls_one_outcome": Learner(start=0.5, recall_share=0.25, habits=LAST_CHOICE),
}
UNBIASED = FORESEEN | UNFORESEEN
BIASED = {
    "modest": Learner(interaction=1),
    "modest_in_mixture": replace(MILD_MIXTURE, interaction=1),
}


class People:
    """A cohort's traits and memories. A `pair` holds the symbols on offer, as (person, side)."""

    def __init__(self, who: Learner, count: int, symbols: int, rng: np.random.Generator) -> None:
        self.who, self.rng = who, rng
        self.rows = np.arange(count)[:, None]
        # Traits are (person, 1).
        self.rate_logit = rng.normal(logit(who.rate), 0.4, (count, 1))
        self.tau = who.tau * rng.lognormal(0, 0.3, (count, 1))
        self.interaction = rng.normal(who.interaction, 0.4 if who.interaction else 0, (count, 1))
        self.lapse = 2 * who.lapse * rng.beta(2, 2, (count, 1))
        self.habit_weights = [rng.normal(h.weight, h.weight_sd, (count, 1)) for h in who.habits]
        # Memories are (person, symbol).
        shape = count, symbols
        self.value, self.fast_value = np.full(shape, who.start), np.full(shape, who.start)
        self.liking = rng.normal(0, who.liking_sd, shape)
        first_variance = who.kalman.first_variance if who.kalman else 0
        self.variance = np.ones(shape) * first_variance * rng.lognormal(0, 0.4, (count, 1))
        self.recent_error = np.full(shape, 0.4)
        self.outcomes_seen, self.rewards_seen = np.zeros(shape), np.zeros(shape)
        self.traces = [np.zeros(shape) for _ in who.habits]
        # (person, symbol, other symbol): 1 if the symbol was taken when these two last met.
        self.taken_last = np.zeros((count, symbols, symbols))

    def choose_left(self, pair: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Return everyone's free choice, as (person,)."""
        who, rng, shown = self.who, self.rng, (self.rows, pair)
        past_rate = (self.rewards_seen[shown] + 0.5) / (self.outcomes_seen[shown] + 1)
        recalled = rng.random(pair.shape) < past_rate
        worth = (1 - who.fast_value_share - who.recall_share) * self.value[shown]
        worth += who.fast_value_share * self.fast_value[shown] + who.recall_share * recalled
        taken_last = self.taken_last[self.rows, pair, pair[:, ::-1]]
        pull = self.tau * worth + self.liking[shown] + who.pair_habit * taken_last
        pull -= who.uncertainty_aversion * np.sqrt(self.variance[shown])
        for weight, trace in zip(self.habit_weights, self.traces, strict=True):
            pull += weight * trace[shown]

        chance = expit(pull[:, 0] - pull[:, 1])
        chance = np.where(rng.random(len(pair)) < self.lapse[:, 0], 0.5, chance)
        is_on_autopilot = taken_last.any(axis=1) & (rng.random(len(pair)) < who.autopilot)
        chance = np.where(is_on_autopilot, taken_last[:, 0], chance)
        return rng.random(len(pair)) < chance

    def learn(self, pair: NDArray[np.intp], chosen: Floats, reward: Floats, seen: Floats) -> None:
        """Update the values by the outcomes that were seen. All arguments are (person, side)."""
        who, shown = self.who, (self.rows, pair)
        sees_both = seen.all(axis=1, keepdims=True)
        other_reward = reward[:, ::-1]
        relative = np.where(sees_both, who.relative_share, 0)
        error = (1 - relative) * reward + relative * (1 - other_reward) - self.value[shown]

        rate_logit = self.rate_logit + who.early_boost * np.exp(-self.outcomes_seen[shown] / 10)
        if who.kalman:
            gain = self.variance[shown] / (self.variance[shown] + 1)
            rate_logit = logit(gain)
            self.variance[shown] = (1 - seen * gain) * self.variance[shown] + who.kalman.growth
        rate_logit += who.surprise_boost * (self.recent_error[shown] - 0.4)
        rate_logit += self.interaction * (chosen - 0.5) * (reward - 0.5)
        rate = expit(rate_logit) * self.rng.normal(1, who.update_noise, pair.shape)
        rate *= np.where(sees_both & (reward == other_reward), who.learning_when_matching, 1)

        self.value[shown] += seen * rate * error
        self.fast_value[shown] += seen * 0.7 * (reward - self.fast_value[shown])
        self.recent_error[shown] += seen * 0.3 * (np.abs(error) - self.recent_error[shown])
        self.outcomes_seen[shown] += seen
        self.rewards_seen[shown] += seen * reward

    def form_habits(self, pair: NDArray[np.intp], chosen: Floats, seen: Floats) -> None:
        """Let the choice leave its traces, and the likings drift."""
        who, shown = self.who, (self.rows, pair)
        speed = np.where(seen.any(axis=1, keepdims=True), 1, who.habit_speed_without_feedback)
        for habit, trace in zip(who.habits, self.traces, strict=True):
            trace[shown] += speed * habit.rate * (chosen - trace[shown])
        self.taken_last[self.rows, pair, pair[:, ::-1]] = chosen
        step_sd = who.liking_sd * np.sqrt(1 - who.liking_persistence**2)
        self.liking = self.rng.normal(who.liking_persistence * self.liking, step_sd)


def play(plans: pd.DataFrame, who: Learner, rng: np.random.Generator) -> pd.DataFrame:
    """Let a cohort play free trials, and return the trial table that a lab would have.

    `plans` has the same number of rows for each participant, one person after another. Beside the
    symbols and both outcomes (0 or 1), it has `feedback`: complete, partial or none.
    """
    count = plans["participant"].nunique()
    # These are (person, trial, side).
    names = plans[list(SIDES)].to_numpy().ravel()
    pairs = pd.factorize(names)[0].reshape(count, -1, 2)
    rewards = plans[["left_reward", "right_reward"]].to_numpy(float).reshape(pairs.shape)
    feedback = plans["feedback"].to_numpy().reshape(count, -1, 1)
    chosen, seen = np.zeros(pairs.shape), np.zeros(pairs.shape)

    people = People(who, count, pairs.max() + 1, rng)
    for trial in range(pairs.shape[1]):
        pair, shows = pairs[:, trial], feedback[:, trial]
        chose_left = people.choose_left(pair)
        chosen[:, trial] = np.column_stack([chose_left, ~chose_left])
        seen[:, trial] = (shows == "complete") | ((shows == "partial") & (chosen[:, trial] == 1))
        people.learn(pair, chosen[:, trial], rewards[:, trial], seen[:, trial])
        people.form_habits(pair, chosen[:, trial], seen[:, trial])

    dwell = _dwells(chosen, rewards, seen, rng)
    table = plans[["participant", "trial", "left", "right", "left_p", "right_p"]].copy()
    table["choice"] = np.where(chosen[..., 0].ravel() == 1, "left", "right")
    for index, side in enumerate(SIDES):
        table[f"{side}_reward"] = np.where(seen, rewards, np.nan)[..., index].ravel()
        table[f"{side}_dwell"] = dwell[..., index].ravel()
    return table


def _dwells(chosen: Floats, rewards: Floats, seen: Floats, rng: np.random.Generator) -> Floats:
    """Draw the share of the feedback spent on each outcome, as (person, trial, side)."""
    mean_if_looked_at = MEAN_DWELL[chosen.astype(int), rewards.astype(int)] / LOOKED_AT_SHARE
    mean_if_looked_at *= rng.lognormal(0, 0.3, (len(chosen), 1, 1))
    is_looked_at = (seen == 1) & (rng.random(seen.shape) < LOOKED_AT_SHARE)
    dwell = np.where(is_looked_at, rng.gamma(3, mean_if_looked_at / 3), 0)
    return np.floor(1000 * dwell / np.maximum(1, dwell.sum(axis=2, keepdims=True))) / 1000
