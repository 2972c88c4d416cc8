"""A trial's log likelihood: a model's distributions, applied to what was observed in the trial.

A model predicts the response of each free trial, and perhaps further columns of the table (see
language/distributions.py). They are independent given the model's state, so their log densities
add. Whatever is missing in a trial adds nothing: a trial without a time, under a model of times,
is learned from but not predicted.

What was observed reaches the expression as *facts*, arrays of (trial, person) in `Choices`. A
missing value is filled with a harmless one there, and a second fact of 0 or 1 says if it counts.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Choices, Floats
from gazebias.analysis.modelling.language.distributions import Bernoulli, Distribution, Response
from gazebias.analysis.modelling.language.expression import Expression, Value, as_expression, where
from gazebias.analysis.modelling.language.tracing import Step, fact
from gazebias.sessions.errors import GazebiasError

OBSERVED_RESPONSE = Response(fact("left_chosen"), fact("response_s"))
SIDE_CODES = {"left": 1.0, "right": 0.0}


class Observation(NamedTuple):
    """One thing that a model predicts. `counts` names the fact that is 1 where it was observed."""

    distribution: Distribution
    observed: Response | Expression
    counts: str


def observations(step: Step) -> Iterator[Observation]:
    """Yield the response, and then each column that the model's `observe` predicts."""
    yield Observation(
        step.response, OBSERVED_RESPONSE, "timed" if step.response.has_time else "predicted"
    )
    for column, distribution in step.columns.items():
        yield Observation(distribution, fact(f"observed {column}"), f"has {column}")


def log_likelihood_of_trial(step: Step) -> Expression:
    """Return the sum of the log densities, or NaN if an argument is outside its limits."""
    total: Value = 0.0
    for distribution, observed, counts in observations(step):
        log_density = distribution.log_density(observed)
        for requirement in distribution.requirements():
            log_density = log_density + where(requirement.holds, 0.0, math.nan)
        total = total + fact(counts) * log_density
    return as_expression(total)


def counted_trials(step: Step, choices: Choices) -> NDArray[np.bool_]:
    """Say in which trials the model predicts anything, as (trial, person)."""
    return np.any([choices.facts[seen.counts] > 0 for seen in observations(step)], axis=0)


def with_observations(step: Step, choices: Choices) -> Choices:
    """Add the facts of what the model predicts. Raises if the trials do not have it."""
    facts = _response_times(step, choices) if step.response.has_time else {}
    for column, distribution in step.columns.items():
        values = _observed_column(step, choices.table, column, distribution)[choices.rows]
        is_known = np.isfinite(values)
        facts[f"observed {column}"] = np.where(is_known, values, np.nanmax(values))
        facts[f"has {column}"] = (is_known & choices.present).astype(float)
    return choices.with_facts(facts)


def _response_times(step: Step, choices: Choices) -> dict[str, Floats]:
    times_s = choices.times_s
    is_timed = np.isfinite(times_s)
    if not is_timed.any():
        raise GazebiasError(
            f"Model {step.model_name} predicts response times, and no free choice in these trials "
            "has one. Name their column, as with --column rt_ms=THEIR_NAME or rt_s=THEIR_NAME."
        )
    return {
        "response_s": np.where(is_timed, times_s, np.nanmax(times_s)),
        "timed": is_timed.astype(float),
    }


def _observed_column(
    step: Step, table: pd.DataFrame, column: str, distribution: Distribution
) -> Floats:
    """Return a predicted column's numbers for each row of the table, with NaN for an empty cell."""
    about = f"Model {step.model_name} predicts the column {column!r}"
    if column not in table or table[column].isna().all():
        raise GazebiasError(
            f"{about}, which these trials do not have, or leave empty. If it has another name, "
            f"give that with --column {column}=THEIR_NAME."
        )
    cells = table[column].astype(object)
    is_binary = isinstance(distribution, Bernoulli)
    if is_binary:
        cells = cells.map(lambda cell: SIDE_CODES.get(cell, cell))
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    is_valid = np.isin(numbers, (0, 1)) if is_binary else np.isfinite(numbers)
    faulty = table[cells.notna().to_numpy() & ~is_valid]
    if len(faulty):
        first, expected = faulty.iloc[0], "0, 1, left or right" if is_binary else "a number"
        raise GazebiasError(
            f"{about}, so each of its cells must be {expected}, or empty. Trial {first['trial']} "
            f"of participant {first['participant']} has '{first[column]}'."
        )
    return numbers
