"""Telling the user which row of which table is at fault."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from gazebias.sessions.errors import GazebiasError


class Places(NamedTuple):
    """Where a table came from, and what the user calls each of its rows."""

    origin: str
    rows: Sequence[object]
    unit: str = "row"

    def row(self, position: int) -> str:
        return f"{self.unit} {self.rows[position]}"

    def fail(self, position: int, cause: str) -> NoReturn:
        raise GazebiasError(f"{self.origin}, {self.row(position)}: {cause}")

    def refuse(self, faulty: ArrayLike, cause: Callable[[int], str]) -> None:
        """Stop at the first faulty row, if there is one. `cause` is given its position."""
        positions = np.flatnonzero(np.asarray(faulty))
        if len(positions):
            first = int(positions[0])
            count = f" ({len(positions):,} rows are like this.)" if len(positions) > 1 else ""
            self.fail(first, cause(first) + count)


def quoted(cell: object) -> str:
    """A cell as a message shows it: short, on one line, with control characters spelt out."""
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:40] + "...")
