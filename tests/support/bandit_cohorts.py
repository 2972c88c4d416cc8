"""Small simulated bandit cohorts, with the fixations that a session would have logged."""

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.learner import simulate_cohort
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.settings.bandit_analysis import BanditCohort

FEEDBACK_MS = 3000.0


def cohort_trials(participants, trials=240, seed=0):
    task = BanditSettings(main_trials=trials)
    return simulate_cohort(BanditCohort(), task, participants, np.random.default_rng(seed))[0]


def looks_of(trials):
    """One fixation for each dwell: on the left from 200 ms, then on the right."""
    left_end_ms = 200 + FEEDBACK_MS * trials["left_dwell"]
    right_end_ms = left_end_ms + FEEDBACK_MS * trials["right_dwell"]
    keys = trials[["participant", "visit", "trial"]]
    looks = pd.concat(
        [
            keys.assign(side="left", start_ms=200.0, end_ms=left_end_ms),
            keys.assign(side="right", start_ms=left_end_ms, end_ms=right_end_ms),
        ],
        ignore_index=True,
    )
    return looks[looks["end_ms"] > looks["start_ms"]]


def with_guesser(trials, participant, seed=0):
    """The same table, in which one person tosses a coin."""
    tosses = np.random.default_rng(seed).choice(["left", "right"], len(trials))
    return trials.assign(
        choice=trials["choice"].where(trials["participant"] != participant, tosses)
    )
