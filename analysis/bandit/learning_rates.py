"""Work out each person's learning rate for each kind of outcome, under a fitted model.

The model must record a `learning_rate`, as those of the paper do. The kinds are the four CELLS
(chosen or not, by rewarded or not), and their two pairs: an outcome is confirmatory if it is a
reward for the chosen symbol or none for the other, and disconfirmatory otherwise.
"""

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.modelling.fitting.draws import pooled, summarise
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.fitting.posterior import replay


def person_rates(fit: Fit) -> pd.DataFrame:
    """Give each person's mean rate over the outcomes of each kind that they saw, in a row each.

    The rate is NaN for a kind that they never saw. `difference` is confirmatory minus
    disconfirmatory, and `low` and `high` are its 95% interval.
    """
    design, choices = fit.design, fit.design.choices
    chosen, rewarded = choices.sides("chosen"), choices.sides("reward")
    kinds = {
        cell: (chosen == is_chosen) & (rewarded == is_rewarded)
        for cell, (is_chosen, is_rewarded) in CELLS.items()
    }
    kinds |= {"confirmatory": chosen == rewarded, "disconfirmatory": chosen != rewarded}
    # These are (kind, trial, side, person). One person's weights for one kind sum to 1.
    is_counted = (choices.sides("seen") > 0) & choices.present[:, None]
    counted = np.array(list(kinds.values())) & is_counted
    with np.errstate(invalid="ignore"):
        weights = counted / counted.sum(axis=(1, 2), keepdims=True)

    # The model is run again in every posterior draw, for a few people at a time. Their rates are
    # (draw, trial, side, person), and end with the last trial that any of those people had.
    rates_in = replay(design, [design.step.shown["learning_rate", side] for side in (0, 1)])
    batches = []
    for people, rates in rates_in(pooled(fit.draws.people)):
        their_weights = weights[:, : rates.shape[1], :, people]
        batches.append(np.einsum("dtsp,ktsp->kdp", rates, their_weights, optimize=True))
    means = dict(zip(kinds, np.concatenate(batches, axis=-1), strict=True))  # (draw, person)
    gap = summarise(means["confirmatory"] - means["disconfirmatory"])
    columns = {kind: draws.mean(axis=0) for kind, draws in means.items()}
    columns |= {"difference": gap["mean"], "low": gap["low"], "high": gap["high"]}
    return pd.DataFrame(columns, choices.people).reset_index()
