"""The columns of a saccade trial table, by role."""

import numpy as np
import pandas as pd

SACCADES = 3
FOVEATED = [f"fovea_{number}" for number in range(1, SACCADES + 2)]
SKIPPED = [f"skipped_{number}" for number in range(1, SACCADES + 1)]
LAST_PAIR = ["last_a", "last_b"]
PATCHES = FOVEATED + SKIPPED + LAST_PAIR
PAPERS_MATCH_PROBABILITY = 0.7


def values_of(trials: pd.DataFrame, names: list[str]) -> np.ndarray:
    """(trial, column). Five times as fast as indexing by the list, which simulations feel."""
    return np.column_stack([trials[name].to_numpy(float) for name in names])


def match_probabilities(trials: pd.DataFrame) -> np.ndarray:
    """Each trial's own, or the paper's in a table without that column."""
    given = trials.get("match_probability", PAPERS_MATCH_PROBABILITY)
    return np.broadcast_to(given, len(trials))
