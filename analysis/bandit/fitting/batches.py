"""People's trials laid out for the kernels: a lane for each person, and symbol after symbol.

A symbol's value depends only on its own showings. In that order, learning is one running update
that is the same in every lane, however the symbols were paired.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.fitting.choices import Person
from gazebias.analysis.bandit.kernels.lanes import LANES, aligned_zeros
from gazebias.analysis.bandit.kernels.likelihood import SHOWING_COLUMNS


class Batch(NamedTuple):
    """`showings` is (showing, column, lane), from Person.showings.

    `links` is (2, row, lane), and counts floats in an array of lanes. The first has the showing of
    each trial's chosen and unchosen symbol in turn, and the second each showing's trial. Where a
    lane has run out, a trial sets a showing against itself and a showing links to a spare trial.
    """

    showings: NDArray[np.float32]
    links: NDArray[np.uint32]

    @property
    def record(self) -> tuple[int, int, int]:
        """As density.BATCH starts. It holds addresses, so the batch must outlive it."""
        return self.showings.ctypes.data, self.links.ctypes.data, len(self.showings) // 2


def batch_of(people: Sequence[Person]) -> Batch:
    """Of at most LANES people, each in a lane."""
    batch = _empty(max(person.symbols.size for person in people))
    for lane, person in enumerate(people):
        places = LANES * np.arange(person.symbols.size) + lane
        _fill(batch, person, places, places[: len(person.symbols)])
    return batch


def spread_over_lanes(person: Person) -> Batch:
    """One person alone, whose symbols and trials take the lanes in turn."""
    lanes = person.symbols.take(person.by_symbol) % LANES
    rows = pd.Series(lanes).groupby(lanes).cumcount().to_numpy()
    batch = _empty(2 * math.ceil(max((rows.max() + 1) / 2, len(person.symbols) / LANES)))
    _fill(batch, person, LANES * rows + lanes, np.arange(len(person.symbols)))
    return batch


def in_every_lane(person: Person) -> Batch:
    """One person as many times as there are lanes, to try several sets of terms at once."""
    batch = batch_of([person])
    batch.showings[:] = batch.showings[..., :1].copy()
    batch.links[:] = batch.links[..., :1] + np.arange(LANES)
    return batch


def _empty(length: int) -> Batch:
    links = np.zeros((2, length, LANES), np.uint32)
    links[1] = LANES * (length // 2)
    return Batch(aligned_zeros(length, SHOWING_COLUMNS, LANES), links)


def _fill(
    batch: Batch, person: Person, showing_places: NDArray[np.intp], trial_places: NDArray[np.intp]
) -> None:
    """A place is LANES x row + lane. Showings come in the order of Person.by_symbol."""
    rows, lanes = np.divmod(showing_places, LANES)
    trials, sides = np.divmod(person.by_symbol, 2)
    trial_rows, trial_lanes = np.divmod(trial_places[trials], LANES)
    batch.showings[rows, :, lanes] = person.showings
    batch.links[0, 2 * trial_rows + sides, trial_lanes] = showing_places
    batch.links[1, rows, lanes] = trial_places[trials]


def in_lanes(rows: NDArray[np.float64]) -> NDArray[np.float32]:
    """(row, ...) as (batch, ..., lane), with zeros after the last row."""
    batches = aligned_zeros(-(-len(rows) // LANES), *rows.shape[1:], LANES)
    for lane in range(LANES):
        batches[: len(rows[lane::LANES]), ..., lane] = rows[lane::LANES]
    return batches
