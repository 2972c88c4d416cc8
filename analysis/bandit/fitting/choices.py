"""A trial table arranged as the likelihood reads it: answered trials, the chosen side first."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.learner import rate_predictors
from gazebias.analysis.bandit.models import RATE_TERMS
from gazebias.sessions.errors import GazebiasError

DWELLS = ["left_dwell", "right_dwell"]


class Person(NamedTuple):
    """One person's choices. Outcomes that share a learning rate are listed once.

    `trials` has a row for each trial: the chosen symbol, its outcome, the unchosen symbol and its
    outcome, as indices. `predictors` has a row for each rate term and a column for each outcome.
    """

    trials: NDArray[np.uint32]
    predictors: NDArray[np.float64]
    symbol_count: int

    @property
    def symbols(self) -> NDArray[np.uint32]:
        return self.trials[:, 0::2]

    @property
    def outcomes(self) -> NDArray[np.uint32]:
        return self.trials[:, 1::2]

    def predictor(self, term: str) -> NDArray[np.float64]:
        return self.predictors[RATE_TERMS.index(term)]


@dataclass(frozen=True)
class Choices:
    """`table` holds the answered trials, person by person, with lost gaze filled in."""

    table: pd.DataFrame
    people: dict[str, Person]
    initial_value: float


def answered(trials: pd.DataFrame) -> pd.DataFrame:
    """A missed trial has no choice to predict and no feedback to learn from."""
    table = trials[trials["choice"].notna()]
    return table.sort_values(["participant", "visit", "trial"], kind="stable", ignore_index=True)


def has_gaze(trials: pd.DataFrame) -> bool:
    """Whether anyone was seen to look at an outcome."""
    return bool((answered(trials).reindex(columns=DWELLS) > 0).any(axis=None))


def arrange(trials: pd.DataFrame, initial_value: float, *, with_gaze: bool) -> Choices:
    table = answered(trials)
    if table.empty:
        raise GazebiasError("No trial has a choice, so no model can be fitted. Check the table.")
    table[DWELLS] = _filled_dwells(table) if with_gaze else 0.0
    people = {str(name): _person(rows) for name, rows in table.groupby("participant", sort=False)}
    return Choices(table, people, initial_value)


def by_side(table: pd.DataFrame, suffix: str = "") -> NDArray:
    """A pair of columns, such as left_reward and right_reward, as (trial, side)."""
    return table[[f"left{suffix}", f"right{suffix}"]].to_numpy()


def chosen_sides(table: pd.DataFrame) -> NDArray[np.bool_]:
    return table["choice"].to_numpy()[:, None] == np.array(["left", "right"])


def swap_if_right_chosen(pairs: NDArray, table: pd.DataFrame) -> NDArray:
    """Turn (left, right) into (chosen, unchosen), or back."""
    return np.where(chosen_sides(table)[:, :1], pairs, pairs[:, ::-1])


def _filled_dwells(table: pd.DataFrame) -> NDArray[np.float64]:
    """Lost gaze becomes the person's mean for that kind of outcome, or else the group's."""
    dwell = pd.Series(by_side(table, "_dwell").ravel(), dtype=float)
    cell = [chosen_sides(table).ravel(), by_side(table, "_reward").ravel()]
    person = table["participant"].to_numpy().repeat(2)
    filled = (
        dwell.fillna(dwell.groupby([person, *cell]).transform("mean"))
        .fillna(dwell.groupby(cell).transform("mean"))
        .fillna(dwell.mean())
    )
    return filled.to_numpy().reshape(-1, 2)


def _person(rows: pd.DataFrame) -> Person:
    names, rewards, dwells = (
        swap_if_right_chosen(by_side(rows, suffix), rows).ravel()
        for suffix in ("", "_reward", "_dwell")
    )
    # The same name in another visit is a new symbol.
    in_visit = np.column_stack([rows["visit"].to_numpy().repeat(2), pd.factorize(names)[0]])
    _, symbols = np.unique(in_visit, axis=0, return_inverse=True)
    chosen = np.tile([True, False], len(rows))
    columns = np.broadcast_arrays(*rate_predictors(chosen, rewards.astype(float), dwells))
    predictors, outcomes = np.unique(np.array(columns), axis=1, return_inverse=True)
    indices = np.column_stack([symbols.ravel(), outcomes.ravel()]).reshape(-1, 4)
    return Person(
        indices.astype(np.uint32), np.ascontiguousarray(predictors), int(symbols.max()) + 1
    )
