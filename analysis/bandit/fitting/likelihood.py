"""What a model with given terms makes of one person's trials."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit import kernels
from gazebias.analysis.bandit.fitting.choices import Person
from gazebias.analysis.bandit.models import TERMS, Model


class Replay(NamedTuple):
    """The logit of each choice made (draw, trial); mean prediction errors (trial, chosen first)."""

    logits: NDArray[np.float64]
    prediction_errors: NDArray[np.float64]


def term_places(model: Model) -> list[int]:
    return [TERMS.index(term) for term in model.terms]


def all_terms(model: Model, draws: NDArray[np.float64]) -> NDArray[np.float64]:
    """Widen draws of a model's free terms to all TERMS."""
    terms = np.zeros((len(draws), len(TERMS)))
    terms[:, term_places(model)] = draws
    return terms


def replay(
    person: Person, model: Model, draws: NDArray[np.float64], initial_value: float
) -> Replay:
    """`draws` has a row for each set of the person's free terms."""
    count = len(person.trials)
    work = np.empty((1 + model.has_trace, kernels.WORK_ROWS, 2 * count))
    logits, errors = np.empty((len(draws), count)), np.zeros((count, 2))
    terms = all_terms(model, draws)
    kernels.replay(tuple(person), terms, float(initial_value), work, logits, errors)
    return Replay(logits, errors / len(draws))
