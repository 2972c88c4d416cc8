"""Learning rates for each kind of outcome, under a fitted model that records them."""

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.modelling.fitting.draws import pooled, summarise
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.fitting.posterior import replay


def person_rates(fit: Fit) -> pd.DataFrame:
    """Each person's mean learning rate over the outcomes of each kind that they saw; NaN if none.

    An outcome is confirmatory if it is a reward for the chosen symbol or none for the other.
    `difference` is confirmatory minus disconfirmatory; `low` and `high` are its 95% interval.
    """
    design, choices = fit.design, fit.design.choices
    chosen, rewarded = choices.sides("chosen"), choices.sides("reward")
    kinds = {cell: (chosen == c) & (rewarded == r) for cell, (c, r) in CELLS.items()}
    kinds |= {"confirmatory": chosen == rewarded, "disconfirmatory": chosen != rewarded}
    counted = np.array([*kinds.values()]) * choices.sides("seen") * choices.present[:, None]
    with np.errstate(invalid="ignore"):
        weights = counted / counted.sum(axis=(1, 2), keepdims=True)
    compute = replay(design, [design.step.shown["learning_rate", side] for side in (0, 1)])
    parts = [
        np.einsum("dtsp,ktsp->kdp", rates, weights[:, : rates.shape[1], :, part], optimize=True)
        for part, rates in compute(pooled(fit.draws.people))
    ]
    means = dict(zip(kinds, np.concatenate(parts, axis=-1), strict=True))
    gap = summarise(means["confirmatory"] - means["disconfirmatory"])
    columns = {kind: draws.mean(axis=0) for kind, draws in means.items()}
    columns |= {"difference": gap["mean"], "low": gap["low"], "high": gap["high"]}
    return pd.DataFrame(columns, choices.people).reset_index()
