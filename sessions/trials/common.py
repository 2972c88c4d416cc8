"""What the trial tables of both tasks have in common: how a row is named, and which rows count.

A trial table has one row for each trial. Its *analysed* rows are those that are marked neither as
practice nor as aborted.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Together, these columns identify a trial. A checked table is sorted by them.
KEY = ["participant", "visit", "trial"]
# A 1 in either of these columns keeps a row out of every analysis.
FLAGS = ("practice", "aborted")
# The columns that name the levels of a design.
LEVELS = ("condition", "group")


def is_analysed(table: pd.DataFrame) -> NDArray[np.bool_]:
    """Say for each row of a checked table whether it is neither practice nor aborted."""
    analysed = np.ones(len(table), bool)
    for flag in FLAGS:
        if flag in table:
            analysed &= table[flag].to_numpy() != 1
    return analysed
