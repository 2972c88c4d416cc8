"""A file's cells as text, the limits on its size, and finding the row that names the columns.

Text files (delimited.py) and workbooks (workbook.py) both end in a `Grid`. People put titles above
their tables, so the header is the row near the top with most of the column names that are sought.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets.cells import PLAIN
from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import listed

LIMITS = {"bytes": 200_000_000, "rows": 2_000_000, "columns": 2_000, "cells": 20_000_000}
HEADER_WITHIN_ROWS = 100
# A row above the header with more cells than this, a number among them, is data and no title.
WIDEST_TITLE = 6


class Sought(NamedTuple):
    """The kind of table that a file should hold.

    Attributes:
        names: The names of its columns, as `names.spelling` gives them.
        rows: What its rows are, in the plural, such as "trials".
        header: Words for a message, which complete "Add a header ...".
        fewest_names: A workbook's sheet with this many of the names holds such a table.
        takes_options: Whether a message may suggest --encoding or --value.
    """

    names: frozenset[str]
    rows: str
    header: str
    fewest_names: int
    takes_options: bool = True


class Grid(NamedTuple):
    """A header and the text below it, as a file has them.

    Attributes:
        origin: The file, and its sheet if it has several.
        header_row: The header's row in the file, counted from 1.
        header: The header's cells.
        cells: The cells below it, indexed by their rows in the file.
        usual_mark: The decimal mark that such a file usually has, or "" if either is likely.
    """

    origin: str
    header_row: int
    header: list[str]
    cells: pd.DataFrame
    usual_mark: str


def refuse_past(size: int, unit: str, origin: str) -> None:
    """Refuse a file that has more than the LIMITS allow of this unit, such as "rows"."""
    if size > LIMITS[unit]:
        raise GazebiasError(
            f"{origin}: it has more than the {LIMITS[unit]:,} {unit} that a table may have. "
            "Check that it is the right file, or split it."
        )


def header_score(row: Sequence[str], sought_names: Collection[str]) -> int:
    """Count the different column names in this row that are among those sought."""
    return len({name for name in map(spelling, row[: LIMITS["columns"]]) if name in sought_names})


def find_header(rows: Sequence[Sequence[str]], sought: Sought, origin: str) -> int:
    """Return the header's position among a file's first rows. Only titles may come before it."""
    rows = rows[:HEADER_WITHIN_ROWS]
    filled_cells = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled_cells):
        raise GazebiasError(f"{origin}: it is empty. Check that it is the right file.")
    # Left and right are also values, so a row with nothing else of ours names no columns.
    telling_names = sought.names - {"left", "right"}
    scores = [header_score(row, telling_names) for row in rows]
    # Of rows with equal scores the first wins, unless it is so narrow that it may be a title.
    header = max(range(len(rows)), key=lambda row: (scores[row], filled_cells[row] > 2))
    if not scores[header] or filled_cells[header] < 2:
        raise GazebiasError(
            f"{origin}: no row near the top names the columns of a table of {sought.rows}; row "
            f"{header + 1} has {listed(rows[header])}. Add a header {sought.header}."
        )
    narrowest_data = min(filled_cells[header], WIDEST_TITLE + 1)
    for above, row in enumerate(rows[:header]):
        has_number = any(PLAIN.fullmatch(cell.strip()) for cell in row)
        if filled_cells[above] >= narrowest_data and has_number:
            raise GazebiasError(
                f"{origin}, row {above + 1}: this looks like data, but the column names are "
                f"below it, in row {header + 1}. Move them to the top."
            )
    return header
