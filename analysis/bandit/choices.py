"""A trial table as models read it: the answered trials, as arrays of (trial, person)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.modelling.language.tracing import SIDES
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import scaled_rewards

Floats = NDArray[np.float64]
DWELLS = ["left_dwell", "right_dwell"]


@dataclass(frozen=True, repr=False)
class Choices:
    """`table` holds the answered trials, person by person, and `rows` says where each is.

    Whoever has fewer trials than the others repeats their last, which is then not `present`.
    `keys` numbers each person's symbols, pairs and visits, by scope and as (trial, side, person).
    `facts` are what a model may read, and `predicted`: 1 for a free choice that is present.
    """

    table: pd.DataFrame
    people: pd.Index
    rows: NDArray[np.intp]
    present: NDArray[np.bool_]
    keys: Mapping[str, NDArray[np.intp]]
    facts: Mapping[str, Floats]

    @property
    def symbol_count(self) -> int:
        """The most that anyone met."""
        return int(self.keys["symbol"].max()) + 1

    def sides(self, name: str) -> Floats:
        """A fact of both arms, as (trial, side, person)."""
        return np.stack([self.facts[f"{side}_{name}"] for side in SIDES], axis=1)

    def by_row(self, values: NDArray) -> NDArray:
        """From (trial, ..., person) to (row of the table, ...)."""
        return np.moveaxis(values, -1, 0)[self.present.T]

    def with_facts(self, facts: Mapping[str, Floats]) -> "Choices":
        return replace(self, facts={**self.facts, **facts})

    def with_columns(self, facts: Iterable[str]) -> "Choices":
        """With the table's own columns that these facts name."""
        wanted = {fact: fact.removeprefix("column ") for fact in facts if fact not in self.facts}
        return self.with_facts({f: _numbers(self.table, n)[self.rows] for f, n in wanted.items()})

    def of_people(self, part: slice) -> "Choices":
        """The arrays of a few people. The table stays whole."""
        length = self.present[:, part].sum(axis=0).max()
        return Choices(
            self.table,
            self.people[part],
            self.rows[:length, part],
            self.present[:length, part],
            {scope: keys[:length, :, part] for scope, keys in self.keys.items()},
            {name: values[:length, part] for name, values in self.facts.items()},
        )


def answered(trials: pd.DataFrame) -> pd.DataFrame:
    """A missed trial has no choice to predict and no feedback to learn from."""
    return trials[trials["choice"].notna()]


def has_gaze(trials: pd.DataFrame) -> bool:
    """Whether anyone was seen to look at an outcome."""
    return bool((answered(trials).reindex(columns=DWELLS) > 0).any(axis=None))


def seen_by_role(choices: Choices) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whether the chosen outcome was seen, and whether the other was."""
    chosen, seen = (choices.by_row(choices.sides(name)) > 0 for name in ("chosen", "seen"))
    return seen[chosen], seen[~chosen]


def by_side(table: pd.DataFrame, suffix: str = "") -> NDArray:
    """A pair of columns, such as left_reward and right_reward, as (row, side)."""
    return table.reindex(columns=[side + suffix for side in SIDES]).to_numpy()


def arrange(trials: pd.DataFrame) -> Choices:
    """From the analysed rows of a checked table, which has each visit in the order played."""
    trials = trials.sort_values(["participant", "visit"], kind="stable", ignore_index=True)
    is_answered = trials["choice"].notna().to_numpy()
    table = trials[is_answered].reset_index(drop=True)
    if table.empty:
        raise GazebiasError("No trial has a choice, so no model can be fitted. Check the table.")
    person, people = pd.factorize(table["participant"])
    counts = np.bincount(person)
    trial = np.arange(counts.max())[:, None]
    rows, present = counts.cumsum() - counts + np.minimum(trial, counts - 1), trial < counts

    rewards = scaled_rewards(trials)[is_answered]
    chosen = table["choice"].to_numpy()[:, None] == np.array(SIDES)
    paired = {
        "chosen": chosen,
        "seen": ~np.isnan(rewards),
        "reward": np.nan_to_num(rewards),
        "dwell": _filled_dwells(table, chosen, rewards),
    }
    facts = {
        f"{side}_{name}": values[rows, index].astype(float)
        for name, values in paired.items()
        for index, side in enumerate(SIDES)
    }
    # Missed trials count as time that passes, and so do the repeats of a last trial.
    facts["time"] = np.flatnonzero(is_answered)[rows] + np.maximum(trial - (counts - 1), 0.0)
    facts["predicted"] = present * (1.0 - table["forced"].to_numpy(float)[rows])
    keys = {scope: codes[rows].swapaxes(1, 2) for scope, codes in _keys(table, person).items()}
    return Choices(table, pd.Index(people, name="participant"), rows, present, keys, facts)


def _keys(table: pd.DataFrame, person: NDArray[np.intp]) -> dict[str, NDArray[np.intp]]:
    """As (row, side), counted from 0 within each person. All state starts afresh in a visit."""
    owner, visit = person.repeat(2), table["visit"].to_numpy().repeat(2)
    names = pd.factorize(by_side(table).ravel())[0].reshape(-1, 2)

    def numbered(*columns: Any) -> NDArray[np.intp]:
        codes = pd.Series(owner).groupby([owner, visit, *columns], sort=False).ngroup()
        return (codes - codes.groupby(owner).transform("min")).to_numpy().reshape(-1, 2)

    return {
        "symbol": numbered(names.ravel()),
        "pair": numbered(names.ravel(), names[:, ::-1].ravel()),
        "person": numbered(np.tile([0, 1], len(table))),
    }


def _filled_dwells(table: pd.DataFrame, chosen: NDArray[np.bool_], rewards: Floats) -> Floats:
    """Lost gaze becomes the person's mean for that kind of outcome, or else the group's."""
    is_seen = ~np.isnan(rewards.ravel())
    dwell = pd.Series(by_side(table, "_dwell").ravel(), dtype=float).where(is_seen)
    cell = [chosen.ravel(), rewards.ravel()]
    person = pd.factorize(table["participant"])[0].repeat(2)
    filled = (
        dwell.fillna(dwell.groupby([person, *cell]).transform("mean"))
        .fillna(dwell.groupby(cell).transform("mean"))
        .fillna(dwell.mean())
    )
    return filled.where(is_seen).fillna(0).to_numpy().reshape(-1, 2)


def _numbers(table: pd.DataFrame, column: str) -> Floats:
    if column not in table:
        raise GazebiasError(
            f"The trials have no column {column!r}. They have: {', '.join(table.columns)}."
        )
    numbers = pd.to_numeric(table[column], errors="coerce").to_numpy(float, na_value=np.nan)
    if (faulty := table[~np.isfinite(numbers)]).size:
        raise GazebiasError(
            f"The column {column!r} needs a number in every answered trial, and lacks one in "
            f"{len(faulty)}, first in trial {faulty['trial'].iloc[0]} of participant "
            f"{faulty['participant'].iloc[0]}. Fill those cells in."
        )
    return numbers
