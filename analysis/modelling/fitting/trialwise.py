"""What a fitted model held and learned in each trial, as posterior means."""

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Floats, by_side
from gazebias.analysis.modelling.fitting.design import Design
from gazebias.analysis.modelling.fitting.posterior import replay
from gazebias.analysis.modelling.language.recording import RECORDS, SIDES

DRAWS_AT_ONCE = 250
# Further digits are the rounding of single precision.
DECIMALS = 6


def trialwise_table(design: Design, draws: Floats) -> pd.DataFrame:
    """From draws of (draw, row, person). An outcome that was not seen leaves its cells empty."""
    choices, shown = design.choices, design.step.shown
    names = list(dict.fromkeys(name for name, _ in shown))
    means = np.zeros((len(choices.rows), 2 * len(names), len(choices.people)))
    if names:
        compute = replay(design, [shown[name, side] for name in names for side in (0, 1)])
        for first in range(0, len(draws), DRAWS_AT_ONCE):
            for part, outputs in compute(draws[first : first + DRAWS_AT_ONCE]):
                means[: outputs.shape[1], :, part] += outputs.sum(axis=0, dtype=float) / len(draws)
    # Adding 0 removes the sign of -0.
    values = choices.by_row(means).round(DECIMALS) + 0.0

    table = choices.table
    chosen, seen, reward = (
        choices.by_row(choices.sides(name)).ravel() for name in ("chosen", "seen", "reward")
    )
    columns = {name: values[:, 2 * i : 2 * i + 2].ravel() for i, name in enumerate(names)}
    columns |= {name: np.where(seen, columns[name], np.nan) for name in RECORDS if name in columns}
    keys = table.loc[table.index.repeat(2), ["participant", "visit", "trial"]]
    rewards = pd.Series(reward).where(seen > 0)
    arms = keys.reset_index(drop=True).assign(
        side=np.tile(SIDES, len(table)),
        symbol=by_side(table).ravel(),
        chosen=chosen.astype(int),
        rewarded=rewards if choices.is_graded else rewards.astype("Int64"),
        **columns,
    )
    return arms.dropna(subset="symbol")
