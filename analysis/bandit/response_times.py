"""What a fitted model of response times says, and how well it predicts the times that people took.

This is the numerical half of the report's part on response times; report/response_times.py words
and draws it. A choice is *better* if its symbol pays more on average than the other one on offer.
"""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Choices, Floats
from gazebias.analysis.bandit.simulation.predictive import replicated_play
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.fitting.draws import evenly_spaced, pooled
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.fitting.posterior import replay
from gazebias.sessions.bandit import outcomes

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
KINDS = ("better", "worse")
# A person with fewer choices of one kind than this has no quantiles for it.
MIN_RESPONSES = 5
DRAWS = 200
REPLICATES = 100


def mean_arguments(fit: Fit) -> dict[str, Estimate]:
    """Return each argument of the response's distribution, such as `separation`, by its name.

    Each is averaged over a person's predicted trials and then over these people, so the interval
    leaves out the sampling of people. A diffusion's drift changes its sign with the side of the
    better symbol, so its size is averaged. Arguments that the model fixes are left out.
    """
    design = fit.design
    arguments = {
        name: abs(argument) if name == "drift" else argument
        for name, argument in design.step.response.arguments().items()
        if argument.operation != "constant"
    }
    is_timed = design.choices.facts["timed"] > 0
    draws = evenly_spaced(pooled(fit.draws.people), DRAWS)
    sums = np.zeros((len(draws), len(arguments), len(design.choices.people)))
    for part, values in replay(design, list(arguments.values()))(draws):
        # `values` is (draw, trial, argument, person).
        counts = is_timed[: values.shape[1], None, part]
        sums[..., part] = values.sum(axis=1, dtype=float, where=counts)
    has_times = is_timed.any(axis=0)
    means = (sums[..., has_times] / is_timed.sum(axis=0)[has_times]).mean(axis=-1)
    return {name: Estimate.of(means[:, index]) for index, name in enumerate(arguments)}


def quantile_check(fit: Fit, rng: np.random.Generator) -> pd.DataFrame:
    """Set the observed quantiles of response time beside those that the fitted model predicts.

    Quantiles are taken for each person and averaged over people. The predictions come from fitted
    learners who play each person's own trials. The table has a row for each kind of choice and each
    quantile, with observed_ms, predicted_ms, and the 95% range of the replicates as low and high.
    """
    choices = fit.design.choices
    advantage = _advantage_of_left(choices)[..., None]
    is_timed = choices.facts["timed"][..., None] > 0
    chose_left = choices.facts["left_chosen"][..., None]
    observed_ms = 1000 * choices.times_s[..., None]
    observed = _person_quantiles(chose_left, observed_ms, advantage, is_timed)
    replicated = []
    for part, _, played in replicated_play(fit, rng, REPLICATES):
        times_ms = played["column rt_ms"]
        these = slice(len(times_ms)), part
        replicated.append(
            _person_quantiles(played["chosen"][:, 0], times_ms, advantage[these], is_timed[these])
        )
    # The same people count on both sides, or those who seldom err would shift only the prediction.
    predicted = np.where(np.isnan(observed), np.nan, np.concatenate(replicated, axis=2))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        by_replicate = np.nanmean(predicted, axis=2)
        low, high = np.nanquantile(by_replicate, [0.025, 0.975], axis=-1)
        columns = {
            "people": np.isfinite(observed).sum(axis=2),
            "observed_ms": np.nanmean(observed, axis=2),
            "predicted_ms": np.nanmean(by_replicate, axis=-1),
            "low": low,
            "high": high,
        }
    rows = pd.MultiIndex.from_product([KINDS, QUANTILES], names=["choice", "quantile"])
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, rows)
    return table.dropna().reset_index()


def _advantage_of_left(choices: Choices) -> Floats:
    """Return how much more the left symbol pays than the right, as (trial, person), or NaN.

    Where the table does not give a symbol's true mean, that of its seen outcomes stands in.
    """
    table = choices.table
    points = pd.Series(outcomes.both_sides(table, "_reward").ravel())
    seen_means = points.groupby(outcomes.symbol_numbers(table).ravel()).transform("mean")
    true_means = outcomes.expected_points(table)
    means = np.where(np.isnan(true_means), seen_means.to_numpy().reshape(-1, 2), true_means)
    return (means[:, 0] - means[:, 1])[choices.rows]


def _person_quantiles(
    chose_left: NDArray, times_ms: NDArray, advantage: Floats, is_timed: NDArray[np.bool_]
) -> Floats:
    """Turn arrays of (trial, person, replicate) into (kind, quantile, person, replicate)."""
    advantage_of_choice = np.where(chose_left > 0, advantage, -advantage)
    by_kind = []
    for is_kind in (advantage_of_choice > 0, advantage_of_choice < 0):
        counts = is_kind & is_timed
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            quantiles = np.nanquantile(np.where(counts, times_ms, np.nan), QUANTILES, axis=0)
        by_kind.append(np.where(counts.sum(axis=0) >= MIN_RESPONSES, quantiles, np.nan))
    return np.array(by_kind)
