"""What a model with given terms makes of one person's trials."""

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit.fitting.batches import in_every_lane
from gazebias.analysis.bandit.fitting.choices import Person
from gazebias.analysis.bandit.kernels.likelihood import replay
from gazebias.analysis.bandit.models import TERMS, Model


def term_places(model: Model) -> list[int]:
    return [TERMS.index(term) for term in model.terms]


def all_terms(model: Model, draws: NDArray[np.float64]) -> NDArray[np.float64]:
    """Widen draws of a model's free terms to all TERMS."""
    terms = np.zeros((len(draws), len(TERMS)))
    terms[:, term_places(model)] = draws
    return terms


def choice_logits(
    person: Person, model: Model, draws: NDArray[np.float64], initial_value: float
) -> NDArray[np.float64]:
    """The logit of each choice made, as (draw, trial). A draw is a row of free terms."""
    return _replay(person, model, draws, initial_value, np.zeros(0))


def prediction_errors(
    person: Person, model: Model, draws: NDArray[np.float64], initial_value: float
) -> NDArray[np.float64]:
    """Their mean over the draws, as (trial, chosen first)."""
    totals = np.zeros(person.symbols.size)
    _replay(person, model, draws, initial_value, totals)
    return person.rewards - totals[np.argsort(person.by_symbol)].reshape(-1, 2) / len(draws)


def _replay(
    person: Person,
    model: Model,
    draws: NDArray[np.float64],
    start: float,
    values: NDArray[np.float64],
) -> NDArray[np.float64]:
    batch, logits = in_every_lane(person), np.empty((len(draws), len(person.symbols)))
    replay(batch.record, all_terms(model, draws), float(start), logits, values)
    return logits
