"""Small valid trial tables, as text and as DataFrames."""

import io

import numpy as np
import pandas as pd

BANDIT = """\
participant,block,trial,left,right,choice,left_reward,right_reward,rt_ms,left_dwell,right_dwell
007,1,1,A,B,left,1,0,512.5,0.4,0.25
007,1,2,C,A,right,0,1,1234,0.125,0.5
007,2,3,B,C,left,1,1,2250.25,,
012,1,1,B,A,right,1,0,1450,0.75,0.1
012,1,2,A,C,,,,,0,0.9
"""
SACCADE = """\
participant,trial,category,choice,fovea_1,fovea_2,fovea_3,fovea_4,skipped_1,skipped_2,skipped_3,last_a,last_b
007,1,1,1,-1,1,1,1,1,-1,-1,-1,1
007,2,-1,1,1,1,1,-1,1,1,-1,-1,-1
012,1,-1,-1,-1,1,-1,-1,-1,-1,1,-1,-1
"""


def frame(text):
    return pd.read_csv(io.StringIO(text), dtype={"participant": str})


def numbered(trials, **columns):
    """One person's bandit trials with these numbers. rt_ms holds the true order."""
    first = frame(BANDIT).drop(columns="block").iloc[[0] * len(trials)].reset_index(drop=True)
    return first.assign(trial=trials, rt_ms=range(len(trials)), **columns)


def played(people=4, trials=120, rates=(0.75, 0.25), best_share=0.8, seed=1):
    """People who choose A, the first of two symbols, in `best_share` of trials."""
    rng = np.random.default_rng(seed)
    rows = people * trials
    a_is_left = rng.random(rows) < 0.5
    left_p, right_p = np.where(a_is_left, *rates), np.where(a_is_left, *rates[::-1])
    trial = np.tile(np.arange(trials), people)
    return pd.DataFrame(
        {
            "participant": np.repeat([f"p{n + 1}" for n in range(people)], trials),
            "block": trial // 40 + 1,
            "trial": trial + 1,
            "left": np.where(a_is_left, "A", "B"),
            "right": np.where(a_is_left, "B", "A"),
            "choice": np.where((rng.random(rows) < best_share) == a_is_left, "left", "right"),
            "left_reward": (rng.random(rows) < left_p).astype(float),
            "right_reward": (rng.random(rows) < right_p).astype(float),
            "left_p": left_p,
            "right_p": right_p,
        }
    )


def without_unchosen(table, where=lambda table: True):
    """Partial feedback, in the rows that `where` picks."""
    for side in ("left", "right"):
        unseen = where(table) & (table["choice"] != side)
        table = table.assign(**{f"{side}_reward": table[f"{side}_reward"].mask(unseen)})
    return table


def learners(rates, people=6, rate=0.25, tau=5, games=1, trials=60, afresh=True, points=(0, 1)):
    """Unbiased learners with partial feedback, whose values start at 0 points.

    In each block the symbols "red" and "blue" pay the higher of `points` at `rates`, in an order
    that is drawn again for each block if learning starts `afresh`.
    """
    rng = np.random.default_rng(3)
    worse, better = points
    rows = []
    for person in range(people):
        for game in range(games):
            if afresh or game == 0:
                values, chances = np.zeros(2), rng.permutation(rates)
            for trial in range(trials):
                left, right = rng.permutation(2)
                logit = tau * (values[left] - values[right]) / (better - worse)
                chose_left = rng.random() < 1 / (1 + np.exp(-logit))
                chosen = left if chose_left else right
                outcome = better if rng.random() < chances[chosen] else worse
                values[chosen] += rate * (outcome - values[chosen])
                names = ("red", "blue")[left], ("red", "blue")[right]
                choice = "left" if chose_left else "right"
                rows.append((f"p{person}", game + 1, trial + 1, *names, choice, outcome))
    columns = ["participant", "block", "trial", "left", "right", "choice", "chosen_reward"]
    return pd.DataFrame(rows, columns=columns)
