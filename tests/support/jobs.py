"""A job that worker processes can import."""

import numpy as np


def draw_number(seed, task, replicate):
    return {
        "number": np.random.default_rng(seed).random(),
        "trials": task.main_trials,
        "gap": np.nan,
    }
