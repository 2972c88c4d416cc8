"""Telling the user which row of which table is at fault.

Checks work on positions (0, 1, 2 ...), but a user knows a row by its number in the file or by its
index in a DataFrame. A `Places` travels with a table and translates the one into the other.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazebias.sessions.errors import GazebiasError

LONGEST_SHOWN_CELL = 40


class Places(NamedTuple):
    """Where a table came from, what the user calls each of its rows, and what to tell them.

    Attributes:
        origin: The file, or other words for the table. Every message starts with it.
        rows: The user's label for each row, by position.
        unit: The word before such a label, as in "row 12" or "index 12".
        notes: What was skipped or assumed so far. All copies of a `Places` add to the same list.
        excused: Which rows are not analysed, so that a fault in them refuses nothing.
        takes_options: Whether a message may suggest the option --value, which recodes cells.
    """

    origin: str
    rows: Sequence[object]
    unit: str
    notes: list[str]
    excused: NDArray[np.bool_] | None = None
    takes_options: bool = True

    def only(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> "Places":
        """Return the places of the rows that `kept` marks, or whose positions it lists."""
        excused = None if self.excused is None else self.excused[kept]
        return self._replace(rows=np.asarray(self.rows, object)[kept].tolist(), excused=excused)

    def note(self, text: str) -> None:
        """Add a note. Notes end up in reports, which are shared, so they name no folder."""
        self.notes.append(f"{PurePath(self.origin).name}: {text}")

    def row(self, position: int) -> str:
        """Return the user's words for the row at this position, such as "row 12"."""
        return f"{self.unit} {self.rows[position]}"

    def fail(self, position: int, cause: str) -> NoReturn:
        """Refuse the table because of the row at this position."""
        raise GazebiasError(f"{self.origin}, {self.row(position)}: {cause}")

    def refuse(self, faulty: ArrayLike, cause: Callable[[int], str]) -> None:
        """Stop at the first faulty row, if there is one. `cause` is given that row's position."""
        is_faulty = np.asarray(faulty, bool)
        if self.excused is not None:
            is_faulty = is_faulty & ~self.excused
        positions = np.flatnonzero(is_faulty)
        if len(positions):
            first = int(positions[0])
            count = f" ({len(positions):,} rows are like this.)" if len(positions) > 1 else ""
            self.fail(first, cause(first) + count)

    def require(self, cells: pd.DataFrame, remedy: str) -> None:
        """Refuse the first missing value among `cells`, which are columns of the table."""
        is_empty = cells.isna()
        self.refuse(
            is_empty.any(axis=1),
            lambda row: f"{is_empty.iloc[row].idxmax()} has no value. {remedy}",
        )


def quoted(cell: object) -> str:
    """Return a cell as a message shows it: short, and with control characters spelt out."""
    text = str(cell)
    return repr(text if len(text) <= LONGEST_SHOWN_CELL else text[:LONGEST_SHOWN_CELL] + "...")


def listed(names: Iterable[object], at_most: int = 30) -> str:
    """Return names as a message lists them, with commas between them, or "none"."""
    shown = [str(name)[:LONGEST_SHOWN_CELL] for name in names]
    if len(shown) > at_most:
        shown = [*shown[:at_most], "..."]
    return ", ".join(shown) or "none"
