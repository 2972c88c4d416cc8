"""Telling the user which row of which table is at fault."""

from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebias.sessions.errors import GazebiasError


class Places(NamedTuple):
    """Where a table came from, what the user calls each of its rows, and what to tell them."""

    origin: str
    rows: Sequence[object]
    unit: str
    notes: list[str]
    excused: NDArray[np.bool_] | None = None  # rows that are not analysed, and so block nothing
    takes_options: bool = True  # whether a message may suggest --value

    def only(self, kept: NDArray[np.bool_]) -> "Places":
        """The places of some of the rows."""
        excused = None if self.excused is None else self.excused[kept]
        return self._replace(rows=np.asarray(self.rows, object)[kept].tolist(), excused=excused)

    def note(self, text: str) -> None:
        """Notes end up in reports, which are shared, so they name the file without its folder."""
        self.notes.append(f"{PurePath(self.origin).name}: {text}")

    def row(self, position: int) -> str:
        return f"{self.unit} {self.rows[position]}"

    def fail(self, position: int, cause: str) -> NoReturn:
        raise GazebiasError(f"{self.origin}, {self.row(position)}: {cause}")

    def refuse(self, faulty: ArrayLike, cause: Callable[[int], str]) -> None:
        """Stop at the first faulty row, if there is one. `cause` is given its position."""
        faulty = np.asarray(faulty, bool)
        positions = np.flatnonzero(faulty if self.excused is None else faulty & ~self.excused)
        if len(positions):
            first = int(positions[0])
            count = f" ({len(positions):,} rows are like this.)" if len(positions) > 1 else ""
            self.fail(first, cause(first) + count)


def quoted(cell: object) -> str:
    """A cell as a message shows it: short, on one line, with control characters spelt out."""
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:40] + "...")
