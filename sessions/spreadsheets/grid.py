"""A file's cells as text, and finding the row that names the columns."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets.cells import PLAIN
from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import listed

LIMITS = {"bytes": 200_000_000, "rows": 2_000_000, "columns": 2_000, "cells": 20_000_000}
HEADER_WITHIN_ROWS = 100
WIDEST_TITLE = 6


class Sought(NamedTuple):
    """The kind of table that a file should hold."""

    names: frozenset[str]  # of its columns, as `spelling` gives them
    rows: str  # what its rows are
    header: str  # completes "Add a header ..."
    fewest_names: int  # a sheet with this many of the names holds such a table
    takes_options: bool = True  # whether a message may suggest --encoding or --value


class Grid(NamedTuple):
    """A header and the text below it, indexed by row."""

    origin: str
    header_row: int
    header: list[str]
    cells: pd.DataFrame
    usual_mark: str  # "" if either decimal mark is likely


def refuse_past(size: int, unit: str, origin: str) -> None:
    if size > LIMITS[unit]:
        raise GazebiasError(
            f"{origin}: it has more than the {LIMITS[unit]:,} {unit} that a table may have. "
            "Check that it is the right file, or split it."
        )


def header_score(row: Sequence[str], wanted: Collection[str]) -> int:
    """How many different column names that we look for are in the row."""
    return len({name for name in map(spelling, row[: LIMITS["columns"]]) if name in wanted})


def find_header(rows: Sequence[Sequence[str]], sought: Sought, origin: str) -> int:
    """The position of the header among the first rows. Only titles may come before it."""
    rows = rows[:HEADER_WITHIN_ROWS]
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(widths):
        raise GazebiasError(f"{origin}: it is empty. Check that it is the right file.")
    # Left and right are also values, so a row with nothing else of ours names no columns.
    telling = sought.names - {"left", "right"}
    scores = [header_score(row, telling) for row in rows]
    at = max(range(len(rows)), key=lambda at: (scores[at], widths[at] > 2))
    if not scores[at] or widths[at] < 2:
        raise GazebiasError(
            f"{origin}: no row near the top names the columns of a table of {sought.rows}; row "
            f"{at + 1} has {listed(rows[at])}. Add a header {sought.header}."
        )
    for above, row in enumerate(rows[:at]):
        if widths[above] >= min(widths[at], WIDEST_TITLE + 1) and _holds_results(row):
            raise GazebiasError(
                f"{origin}, row {above + 1}: this looks like data, but the column names are "
                f"below it, in row {at + 1}. Move them to the top."
            )
    return at


def _holds_results(row: Iterable[str]) -> bool:
    return any(PLAIN.fullmatch(cell.strip()) for cell in row)
