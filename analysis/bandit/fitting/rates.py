"""Learning rates, values and prediction errors under a fitted model, as posterior means."""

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
from gazebias.analysis.bandit.fitting.likelihood import all_terms, replay
from gazebias.analysis.bandit.models import CELLS, MODELS, RATE_TERMS


def trialwise_table(fit: Fit) -> pd.DataFrame:
    """A row for each answered trial and side. `value` is the one held before the outcome."""
    table, errors, rates = fit.choices.table, [], []
    for person, draws in fit.each_person():
        replayed = replay(person, MODELS[fit.model], draws, fit.choices.initial_value)
        errors.append(replayed.prediction_errors)
        rates.append(_outcome_rates(fit, person, draws).mean(axis=0)[person.outcomes])
    error, rate = (swap_if_right_chosen(np.vstack(part), table).ravel() for part in (errors, rates))
    reward = by_side(table, "_reward").ravel().astype(float)
    keys = table.loc[table.index.repeat(2), ["participant", "visit", "trial"]]
    return keys.reset_index(drop=True).assign(
        side=np.tile(["left", "right"], len(table)),
        symbol=by_side(table).ravel(),
        chosen=chosen_sides(table).ravel().astype(int),
        rewarded=reward.astype(int),
        # Rounding removes the subtraction's noise around 0.
        value=np.round(reward - error, 12) + 0.0,
        prediction_error=error,
        learning_rate=rate,
    )


def person_rates(fit: Fit) -> pd.DataFrame:
    """Each person's mean learning rate for each kind of outcome; NaN if they never met it.

    An outcome is confirmatory if it is a reward for the chosen symbol or none for the other.
    `difference` is confirmatory minus disconfirmatory; `low` and `high` are its 95% interval.
    """
    rows = [_person_row(fit, person, draws) for person, draws in fit.each_person()]
    return pd.DataFrame(rows, pd.Index(fit.choices.people, name="participant")).reset_index()


def _person_row(fit: Fit, person: Person, draws: NDArray[np.float64]) -> dict[str, float]:
    chosen, rewarded = person.predictor("chosen"), person.predictor("rewarded")
    kinds = {cell: (chosen == c) & (rewarded == r) for cell, (c, r) in CELLS.items()}
    kinds |= {"confirmatory": chosen == rewarded, "disconfirmatory": chosen != rewarded}
    rates, counts = _outcome_rates(fit, person, draws), np.bincount(person.outcomes.ravel())
    with np.errstate(invalid="ignore"):
        means = {
            kind: rates[:, its] @ counts[its] / counts[its].sum() for kind, its in kinds.items()
        }
    gap = summarise(means["confirmatory"] - means["disconfirmatory"])
    return {
        **{kind: mean.mean() for kind, mean in means.items()},
        "difference": gap["mean"].item(),
        "low": gap["low"].item(),
        "high": gap["high"].item(),
    }


def _outcome_rates(fit: Fit, person: Person, draws: NDArray[np.float64]) -> NDArray[np.float64]:
    """As (draw, outcome)."""
    return expit(all_terms(MODELS[fit.model], draws)[:, : len(RATE_TERMS)] @ person.predictors)
