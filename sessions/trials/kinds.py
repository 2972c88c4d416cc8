"""How a column of a trial table is described, and what its cells may hold."""

import math
from enum import Enum, auto
from typing import NamedTuple


class Number(NamedTuple):
    """A kind of number that the reader accepts in a column.

    Attributes:
        expected: Words for a message, which complete "it must be ...".
        low: The smallest value allowed.
        high: The largest value allowed.
        whole: Whether it must be a whole number.
        zero: Whether 0 is allowed.
        words: Words that may stand for numbers, such as ("true", 1).
    """

    expected: str
    low: float
    high: float
    whole: bool = True
    zero: bool = True
    words: tuple[tuple[str, int], ...] = ()


class Text(Enum):
    """A kind of text that the reader accepts in a column."""

    NAME = auto()  # It is never missing, so "NA" is a name.
    NAME_OR_EMPTY = auto()  # Only an empty cell is missing, so "NA" is still a name.
    LABEL = auto()  # An empty cell, "NA" and the like are missing.
    ANY = auto()  # The column holds numbers if every cell is one, and otherwise text.


class Column(NamedTuple):
    """One column of a trial table.

    Attributes:
        description: What it holds, as the manual and the data dictionaries say.
        units: Its units, if it has any.
        holds: What the reader accepts. None marks a record that no analysis of a table reads.
        required: Whether every checked table has it.
        written: Whether every session writes it.
        is_setting: Whether it repeats, in each row, the task's setting of the same name.
    """

    description: str
    units: str = ""
    holds: Number | Text | None = None
    required: bool = False
    written: bool = True
    is_setting: bool = False


def required(description: str, holds: Number | Text) -> Column:
    """Describe a column that every checked table has."""
    return Column(description, holds=holds, required=True)


def read_only(description: str, holds: Number | Text, units: str = "") -> Column:
    """Describe a column that other labs' tables may have, and that sessions do not write."""
    return Column(description, units, holds, written=False)


TRUTHS = (("true", 1), ("false", 0), ("yes", 1), ("no", 0))
BINARY = Number("0 or 1", 0, 1, words=TRUTHS)
COUNT = Number("a whole number, 0 or more", 0, 1e12)
WHOLE = Number("a whole number", -1e12, 1e12)
SHARE = Number("a share from 0 to 1", 0, 1, whole=False)
POSITIVE = Number("a number, 0 or more", 0, math.inf, whole=False)
