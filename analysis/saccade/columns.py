"""The columns of a saccade trial table, grouped by the part that each patch plays in a trial.

Every patch is +1 (clockwise) or -1. A trial starts with the eye on `fovea_1`. Before saccade k, two
*targets* are on offer in the periphery: the one that the eye goes to becomes `fovea_(k+1)`, and the
other is `skipped_k`. After the last saccade come `last_a` and `last_b`, which are never foveated,
and then the person's answer, `choice`. Each patch matches the trial's true `category` with a chance
called the *match probability*.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

SACCADES = 3
FOVEATED = [f"fovea_{number}" for number in range(1, SACCADES + 2)]
SKIPPED = [f"skipped_{number}" for number in range(1, SACCADES + 1)]
LAST_PAIR = ["last_a", "last_b"]
PATCHES = FOVEATED + SKIPPED + LAST_PAIR
PAPERS_MATCH_PROBABILITY = 0.7


def values_of(trials: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Return the named columns as floats, with the axes (trial, column).

    This is five times as fast as `trials[names]`, which matters in simulated studies.
    """
    return np.column_stack([trials[name].to_numpy(float) for name in names])


def match_probabilities(trials: pd.DataFrame) -> np.ndarray:
    """Return each trial's match probability, or the paper's if the table has no such column."""
    given = trials.get("match_probability", PAPERS_MATCH_PROBABILITY)
    return np.broadcast_to(given, len(trials))
