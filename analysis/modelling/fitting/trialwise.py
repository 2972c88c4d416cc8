"""Tabulate what a fitted model held and learned in each trial, as posterior means.

This is `Fit.trialwise`, from which a user takes values and prediction errors as regressors.
"""

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Floats, by_side
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.posterior import replay
from gazebias.analysis.modelling.language.recording import RECORDS, SIDES

# This limits the memory that is used.
DRAWS_AT_ONCE = 250
# Further digits are the rounding of single precision.
DECIMALS = 6


def trialwise_table(design: Design, draws: Floats) -> pd.DataFrame:
    """Return a row for each side of each answered trial, from draws of (draw, row, person).

    An outcome that was not seen leaves its cells empty. The empty side of a trial that offered one
    symbol has no row, but the index counts it: row 2 * n + side belongs to the design's trial n.
    """
    choices, trials = design.choices, design.choices.table
    chosen, seen, reward = (
        choices.by_row(choices.sides(name)).ravel() for name in ("chosen", "seen", "reward")
    )
    rewarded = pd.Series(reward).where(seen > 0)
    values = _mean_values(design, draws)
    for name in RECORDS:
        if name in values:
            values[name] = np.where(seen, values[name], np.nan)
    keys = trials.loc[trials.index.repeat(2), ["participant", "visit", "trial"]]
    table = keys.reset_index(drop=True).assign(
        side=np.tile(SIDES, len(trials)),
        symbol=by_side(trials).ravel(),
        chosen=chosen.astype(int),
        rewarded=rewarded if choices.is_graded else rewarded.astype("Int64"),
    )
    # A model's state may have the name of one of those columns, which must not be lost.
    named = {f"model_{name}" if name in table else name: column for name, column in values.items()}
    return table.assign(**named).dropna(subset="symbol")


def _mean_values(design: Design, draws: Floats) -> dict[str, Floats]:
    """Return each value that the model shows, for the left and right of each trial in turn."""
    choices, shown = design.choices, design.step.shown
    names = list(dict.fromkeys(name for name, _ in shown))
    if not names:
        return {}
    compute = replay(design, [shown[name, side] for name in names for side in (0, 1)])
    means = np.zeros((len(choices.rows), 2 * len(names), len(choices.people)))
    for first in range(0, len(draws), DRAWS_AT_ONCE):
        for part, outputs in compute(draws[first : first + DRAWS_AT_ONCE]):
            means[: outputs.shape[1], :, part] += outputs.sum(axis=0, dtype=float) / len(draws)
    # Adding 0 removes the sign of -0.
    rounded = choices.by_row(means).round(DECIMALS) + 0.0
    by_name = rounded.reshape(-1, len(names), len(SIDES))
    return {name: by_name[:, index].ravel() for index, name in enumerate(names)}
