"""Learning rates, values and prediction errors under a fitted model, as posterior means."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from gazebias.analysis.bandit.fitting.choices import (
    Person,
    by_side,
    chosen_sides,
    swap_if_right_chosen,
)
from gazebias.analysis.bandit.fitting.fit import Fit, summarise
from gazebias.analysis.bandit.fitting.likelihood import all_terms, prediction_errors
from gazebias.analysis.bandit.learner import rate_predictors
from gazebias.analysis.bandit.models import CELLS, MODELS, RATE_TERMS, Model

VALUE_DECIMALS = 6


class Rates(NamedTuple):
    """`people` has each person's mean learning rate for each kind of outcome; NaN if never met.

    An outcome is confirmatory if it is a reward for the chosen symbol or none for the other.
    `difference` is confirmatory minus disconfirmatory; `low` and `high` are its 95% interval.

    `trialwise` has a row for each answered trial and side. `value` is held before the outcome.
    """

    people: pd.DataFrame
    trialwise: pd.DataFrame


def learning_rates(fit: Fit) -> Rates:
    model, rows, errors, rates = MODELS[fit.model], [], [], []
    for person, draws in fit.each_person():
        own_rates = _outcome_rates(model, person, draws)
        rows.append(_person_row(person, own_rates))
        rates.append(own_rates.mean(axis=0).reshape(-1, 2))
        errors.append(prediction_errors(person, model, draws, fit.choices.initial_value))
    people = pd.DataFrame(rows, pd.Index(fit.choices.people, name="participant")).reset_index()
    return Rates(people, _trialwise_table(fit.choices.table, errors, rates))


def _trialwise_table(
    table: pd.DataFrame, errors: list[NDArray[np.float64]], rates: list[NDArray[np.float64]]
) -> pd.DataFrame:
    """From each person's errors and rates, as (trial, chosen first)."""
    error, rate = (swap_if_right_chosen(np.vstack(part), table).ravel() for part in (errors, rates))
    reward = by_side(table, "_reward").ravel().astype(float)
    keys = table.loc[table.index.repeat(2), ["participant", "visit", "trial"]]
    return keys.reset_index(drop=True).assign(
        side=np.tile(["left", "right"], len(table)),
        symbol=by_side(table).ravel(),
        chosen=chosen_sides(table).ravel().astype(int),
        rewarded=reward.astype(int),
        # Further digits are rounding noise. Adding 0 removes the sign of -0.
        value=np.round(reward - error, VALUE_DECIMALS) + 0.0,
        prediction_error=np.round(error, VALUE_DECIMALS) + 0.0,
        learning_rate=rate,
    )


def _person_row(person: Person, rates: NDArray[np.float64]) -> dict[str, float]:
    chosen, rewarded = _chosen(person), person.rewards.ravel()
    kinds = {cell: (chosen == c) & (rewarded == r) for cell, (c, r) in CELLS.items()}
    kinds |= {"confirmatory": chosen == rewarded, "disconfirmatory": chosen != rewarded}
    with np.errstate(invalid="ignore"):
        means = {kind: rates @ its / its.sum() for kind, its in kinds.items()}
    gap = summarise(means["confirmatory"] - means["disconfirmatory"])
    return {
        **{kind: mean.mean() for kind, mean in means.items()},
        "difference": gap["mean"].item(),
        "low": gap["low"].item(),
        "high": gap["high"].item(),
    }


def _outcome_rates(model: Model, person: Person, draws: NDArray[np.float64]) -> NDArray[np.float64]:
    """As (draw, outcome), with each trial's chosen outcome and then the other."""
    columns = rate_predictors(_chosen(person), person.rewards.ravel(), person.dwells.ravel())
    terms = all_terms(model, draws)[:, : len(RATE_TERMS)]
    return expit(terms @ np.array(np.broadcast_arrays(*columns)))


def _chosen(person: Person) -> NDArray[np.bool_]:
    return np.tile([True, False], len(person.symbols))
