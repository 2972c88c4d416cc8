"""Work out each person's learning rate for each kind of outcome, under a fitted model.

The model must record a `learning_rate`, as those of the paper do. The kinds are the four CELLS
(chosen or not, by rewarded or not), and their two pairs: an outcome is confirmatory if it is a
reward for the chosen symbol or none for the other, and disconfirmatory otherwise.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Floats
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.fitting.draws import pooled, summarise
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.fitting.posterior import replay

# Draws of each person's mean rate, as (draw, person), by the kind of outcome.
RateDraws = Mapping[str, Floats]


def person_rates(fit: Fit) -> pd.DataFrame:
    """Give each person's mean rate over the outcomes of each kind that they saw, in a row each."""
    choices = fit.design.choices
    (draws,) = rate_draws(fit, [choices.present])
    return people_table(draws, choices.people)


def rate_draws(fit: Fit, trial_sets: Sequence[NDArray[np.bool_]]) -> list[RateDraws]:
    """Average each person's rates within each set of trials, in every posterior draw.

    A set marks its trials as (trial, person). A rate is NaN for a kind that the person never saw.
    """
    design, choices = fit.design, fit.design.choices
    chosen, rewarded = choices.sides("chosen"), choices.sides("reward")
    kinds = {
        cell: (chosen == is_chosen) & (rewarded == is_rewarded)
        for cell, (is_chosen, is_rewarded) in CELLS.items()
    }
    kinds |= {"confirmatory": chosen == rewarded, "disconfirmatory": chosen != rewarded}
    is_seen = (choices.sides("seen") > 0) & choices.present[:, None]
    # These are (set, kind, trial, side, person). One person's weights for one kind sum to 1.
    counted = np.array(list(kinds.values())) & is_seen & np.array(trial_sets)[:, None, :, None]
    with np.errstate(invalid="ignore"):
        weights = counted / counted.sum(axis=(2, 3), keepdims=True)

    # The model is run again in every posterior draw, for a few people at a time. Their rates are
    # (draw, trial, side, person), and end with the last trial that any of those people had.
    rates_in = replay(design, [design.step.shown["learning_rate", side] for side in (0, 1)])
    batches = []
    for people, rates in rates_in(pooled(fit.draws.people)):
        their_weights = weights[:, :, : rates.shape[1], :, people]
        batches.append(np.einsum("dtsp,aktsp->akdp", rates, their_weights, optimize=True))
    return [dict(zip(kinds, means, strict=True)) for means in np.concatenate(batches, axis=-1)]


def people_table(draws: RateDraws, people: pd.Index) -> pd.DataFrame:
    """Give each person's posterior mean rates, in a row each.

    `difference` is confirmatory minus disconfirmatory, and `low` and `high` are its 95% interval.
    """
    gap = summarise(draws["confirmatory"] - draws["disconfirmatory"])
    columns = {kind: rates.mean(axis=0) for kind, rates in draws.items()}
    columns |= {"difference": gap["mean"], "low": gap["low"], "high": gap["high"]}
    return pd.DataFrame(columns, people).reset_index()


def group_table(draws: RateDraws, rng: np.random.Generator) -> pd.DataFrame:
    """Summarise the posterior of the population's mean rate, in a row for each kind of outcome.

    The columns are mean, se (the posterior's SD), low and high (95%), and participants. Two things
    are uncertain: these people's rates, and how well they stand for the population. So each draw's
    rates are averaged with random Dirichlet(1, ..., 1) weights, which is the Bayesian bootstrap.
    Resampling people's point estimates would miss the first, which all of them share.
    """
    rows = {}
    for kind, everyones_rates in draws.items():
        rates = everyones_rates[:, ~np.isnan(everyones_rates[0])]
        draw_count, people_count = rates.shape
        if people_count == 0:
            continue
        means = (rates * rng.dirichlet(np.ones(people_count), draw_count)).sum(axis=1)
        interval = Estimate.of(means)
        rows[kind] = (rates.mean(), means.std(), interval.low, interval.high, people_count)
    columns = ["mean", "se", "low", "high", "participants"]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns)
    return table.reindex(pd.Index(draws, name="outcome"))
