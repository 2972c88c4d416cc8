"""Simulated people whose saccades follow a simple rule and whose answers weigh what they saw."""

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.simulation.cohort import play_trials
from gazebias.sessions.saccade.columns import foveated_columns, patch_columns, skipped_columns

# The columns of the paper's trials.
FOVEATED, SKIPPED, PATCHES = foveated_columns(3), skipped_columns(3), patch_columns(3)


class RuleFollower:
    """Goes to the +1 patch of a mixed pair with log odds that sum the given coefficients.

    `repeat` may hold one value for each of three saccades. With none the saccades are random.
    """

    def __init__(self, rng, *, belief=0.0, repeat=0.0, clockwise=0.0, weight=0.9):
        self.rng, self.belief, self.clockwise, self.weight = rng, belief, clockwise, weight
        self.repeat = np.resize(repeat, 5)

    def start_trial(self, first, prior=0, prior_validity=0.5):
        self.foveated, self.done = first, 0
        self.log_odds = self.weight * first + prior * np.log(prior_validity / (1 - prior_validity))

    def choose(self, a, b):
        drive = self.belief * np.sign(self.log_odds) + self.repeat[self.done] * self.foveated
        wanted = np.sign(drive + self.clockwise + self.rng.logistic(size=len(a)))
        chosen = (b == wanted).astype(int)
        self.foveated = np.choose(chosen, [a, b])
        skipped = np.choose(chosen, [b, a])
        self.log_odds = self.log_odds + self.weight * (self.foveated + 0.3 * skipped)
        return chosen

    def foveate(self):
        self.done += 1

    def answer(self, a, b):
        total = self.log_odds + 0.3 * self.weight * (a + b)
        return np.sign(total + self.rng.logistic(size=len(a)))


def rule_cohort(people, trials=250, seed=0, design=0.7, **coefficients):
    rng = np.random.default_rng(seed)
    tables = [
        play_trials(RuleFollower(rng, **coefficients), trials, design, rng).assign(
            participant=f"p{n:03d}"
        )
        for n in range(people)
    ]
    return pd.concat(tables, ignore_index=True)
