"""The bandit's outcomes, in whichever two values a condition codes them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.tables.columns import FLAGS, REWARDS


def scaled_rewards(trials: pd.DataFrame) -> NDArray[np.float64]:
    """(row, side): 1 for the better outcome of the row's condition, 0 for the worse, NaN if unseen.

    A condition that shows one value only counts it as the better one if it is above 0.
    """
    shown = trials[list(REWARDS)].to_numpy(float)
    scaled = np.full(shown.shape, np.nan)
    counted = trials["choice"].notna() & ~trials.filter(FLAGS).eq(1).any(axis=1)
    conditions = trials.reindex(columns=["condition"]).groupby("condition", dropna=False).ngroup()
    for condition in conditions.unique():
        rows = (conditions == condition).to_numpy()
        values = np.unique(shown[rows & counted.to_numpy()])
        values = values[~np.isnan(values)]
        for value in values:
            is_better = value > (values[0] if len(values) > 1 else 0)
            scaled[rows[:, None] & (shown == value)] = is_better
    return scaled
