"""A table as the page shows it: its headings and cells as text, and the width that it needs."""

import math
from typing import Any, NamedTuple

import pandas as pd

from gazebias.analysis.report.vocabulary import CODED_COLUMNS, heading_of, in_words

# Generous for the widest common font, so that a table is restacked before it could be clipped.
CHARACTER_EM, PADDING_EM = 0.66, 0.9
# Sentences wrap, but are not squeezed to a word a line.
SENTENCE_CHARACTERS = 16
# page.css has a rule for each step up to the widest, which is wider than the page.
STEP_EM, WIDEST_EM = 4, 84


class Column(NamedTuple):
    heading: str
    is_words: bool
    cells: list[str]


class Layout(NamedTuple):
    columns: list[Column]
    width_em: int


def laid_out(rows: pd.DataFrame) -> Layout:
    """On a page narrower than `width_em`, each row becomes a list of its headings and cells."""
    columns = [_column(str(name), values.tolist()) for name, values in rows.items()]
    width_em = sum(PADDING_EM + CHARACTER_EM * _characters(column) for column in columns)
    return Layout(columns, min(WIDEST_EM, STEP_EM * math.ceil(width_em / STEP_EM)))


def _column(name: str, values: list[Any]) -> Column:
    decimals = None if name.endswith("p_value") else _decimals(values)
    cells = [_cell(value, decimals) for value in values]
    if name in CODED_COLUMNS:
        cells = list(map(in_words, cells))
    return Column(heading_of(name), any(isinstance(value, str) for value in values), cells)


def _characters(column: Column) -> int:
    words = " ".join([column.heading, *column.cells]).split()
    sentence = min(SENTENCE_CHARACTERS, max(map(len, column.cells), default=0))
    return max([sentence, *map(len, words)])


def _decimals(values: list[Any]) -> int:
    """One count for a whole column, so that its digits line up."""
    numbers = [abs(each) for each in values if isinstance(each, float) and math.isfinite(each)]
    if all(number.is_integer() for number in numbers):
        return 0
    return max(0, 4 - len(f"{max(numbers):.0f}"))


def _cell(value: Any, decimals: int | None) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    # A share in a column of large numbers must not be rounded to a single digit.
    if decimals is None or 0 < abs(value) < (1e-3 if decimals == 3 else 10 ** (1 - decimals)):
        return f"{value:.3g}"
    return f"{value:.{decimals}f}"
