"""A trial table arranged as the likelihood reads it: answered trials, the chosen side first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.errors import GazebiasError

DWELLS = ["left_dwell", "right_dwell"]


@dataclass(frozen=True)
class Person:
    """One person's answered trials, as (trial, chosen first). Symbols are numbered from 0."""

    symbols: NDArray[np.intp]
    rewards: NDArray[np.float64]
    dwells: NDArray[np.float64]

    @cached_property
    def by_symbol(self) -> NDArray[np.intp]:
        """The flat places of the first symbol's showings, then of the second's, and so on."""
        return np.argsort(self.symbols, axis=None, kind="stable")

    @cached_property
    def showings(self) -> NDArray[np.float64]:
        """In that order: whether rewarded, whether chosen, dwell, and whether it is the first."""
        order = self.by_symbol
        is_first = np.diff(self.symbols.take(order), prepend=-1) > 0
        columns = self.rewards.take(order), order % 2 == 0, self.dwells.take(order), is_first
        return np.column_stack(columns)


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
    is_binary = np.isin(by_side(table, "_reward"), (0, 1)).all()
    if not is_binary or table.filter(["forced"]).any(axis=None):
        raise GazebiasError("The models need free choices with both outcomes shown, as 0 or 1.")
    table[DWELLS] = _filled_dwells(table) if with_gaze else 0.0
    return Choices(table, _people(table), initial_value)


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


def _people(table: pd.DataFrame) -> dict[str, Person]:
    names, rewards, dwells = (
        swap_if_right_chosen(by_side(table, suffix), table) for suffix in ("", "_reward", "_dwell")
    )
    # The same name in another visit is a new symbol.
    showings = pd.DataFrame({"visit": table["visit"].to_numpy().repeat(2), "name": names.ravel()})
    codes = showings.groupby(["visit", "name"], sort=False).ngroup().to_numpy().reshape(-1, 2)
    return {
        str(name): Person(
            pd.factorize(codes[rows.index].ravel())[0].reshape(-1, 2),
            rewards[rows.index].astype(float),
            dwells[rows.index].astype(float),
        )
        for name, rows in table["trial"].groupby(table["participant"], sort=False)
    }
