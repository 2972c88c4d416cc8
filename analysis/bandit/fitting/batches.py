"""People's trials laid out for the kernels: a lane for each person, and symbol after symbol.

A symbol's value depends only on its own showings. In that order, learning is one running update
that is the same in every lane, however the symbols were paired.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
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

    showings: NDArray[np.float64]
    links: NDArray[np.uint32]

    @property
    def record(self) -> tuple[int, int, int]:
        """As density.BATCH starts. It holds addresses, so the batch must outlive it."""
        return self.showings.ctypes.data, self.links.ctypes.data, len(self.showings) // 2


def batch_of(people: Sequence[Person]) -> Batch:
    """Of at most LANES people."""
    length = max(person.symbols.size for person in people)
    showings, rows = (
        aligned_zeros(length, SHOWING_COLUMNS, LANES),
        np.zeros((2, length, LANES), np.uint32),
    )
    rows[1] = length // 2
    for lane, person in enumerate(people):
        order, count = person.by_symbol, person.symbols.size
        showings[:count, :, lane] = person.showings
        rows[0, order, lane], rows[1, :count, lane] = np.arange(count), order // 2
    return Batch(showings, LANES * rows + np.arange(LANES, dtype=np.uint32))


def in_lanes(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """(row, ...) as (batch, ..., lane), with zeros after the last row."""
    batches = aligned_zeros(-(-len(rows) // LANES), *rows.shape[1:], LANES)
    for lane in range(LANES):
        batches[: len(rows[lane::LANES]), ..., lane] = rows[lane::LANES]
    return batches
