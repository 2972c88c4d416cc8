"""Lay out a table for the report's page: its headings and cells as text, and the width it needs.

On a screen narrower than that, the page's style sheet restacks each row as a list of headings and
cells, so that no table is clipped. Widths are in em, the size of the font.
"""

import math
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.report.vocabulary import CODED_COLUMNS, heading_of, in_words

# These are generous even for the widest common font.
CHARACTER_EM, PADDING_EM = 0.66, 0.9
# Sentences wrap, but are not squeezed to a word a line.
SENTENCE_CHARACTERS = 16
# page.css has a rule for each step up to the widest, which is wider than the page.
STEP_EM, WIDEST_EM = 4, 84


class ShownColumn(NamedTuple):
    heading: str
    # Words are set flush left, and numbers flush right.
    is_words: bool
    cells: list[str]


class TableLayout(NamedTuple):
    columns: list[ShownColumn]
    width_em: int


def laid_out(rows: pd.DataFrame) -> TableLayout:
    columns = [_column(str(name), values.tolist()) for name, values in rows.items()]
    width_em = sum(PADDING_EM + CHARACTER_EM * _characters(column) for column in columns)
    return TableLayout(columns, min(WIDEST_EM, STEP_EM * math.ceil(width_em / STEP_EM)))


def _column(name: str, values: list[object]) -> ShownColumn:
    # p values span many orders of magnitude, so each keeps its own three digits.
    decimals = None if name.endswith("p_value") else _decimals(values)
    cells = [_cell(value, decimals) for value in values]
    if name in CODED_COLUMNS:
        cells = list(map(in_words, cells))
    return ShownColumn(heading_of(name), any(isinstance(value, str) for value in values), cells)


def _characters(column: ShownColumn) -> int:
    """Return how many characters wide a column must be, if its text wraps between words."""
    words = " ".join([column.heading, *column.cells]).split()
    sentence = min(SENTENCE_CHARACTERS, max(map(len, column.cells), default=0))
    return max([sentence, *map(len, words)])


def _decimals(values: list[object]) -> int:
    """Return one number of decimals for a whole column, giving its largest value four digits."""
    numbers = [abs(value) for value in values if isinstance(value, float) and math.isfinite(value)]
    if all(number.is_integer() for number in numbers):
        return 0
    return max(0, 4 - len(f"{max(numbers):.0f}"))


def _cell(value: object, decimals: int | None) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if decimals is None:
        return f"{value:.3g}"
    # A small value in a column of large ones must not be rounded to a single digit. In a column of
    # three decimals, one digit will do.
    smallest_fixed = 1e-3 if decimals == 3 else 10 ** (1 - decimals)
    if 0 < abs(value) < smallest_fixed:
        return f"{value:.3g}"
    return f"{value:.{decimals}f}"
