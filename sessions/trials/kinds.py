"""What the cells of a column may hold."""

import math
from enum import Enum, auto
from typing import NamedTuple


class Number(NamedTuple):
    """`expected` completes "it must be ...", and `words` may stand for numbers."""

    expected: str
    low: float
    high: float
    whole: bool = True
    zero: bool = True
    words: tuple[tuple[str, int], ...] = ()


class Text(Enum):
    NAME = auto()  # never missing, so "NA" is a name
    LABEL = auto()  # may be missing
    SIDE = auto()  # left, right or missing
    ANY = auto()  # numbers if every cell is one, and otherwise text


TRUTHS = (("true", 1), ("false", 0), ("yes", 1), ("no", 0))
BINARY = Number("0 or 1", 0, 1, words=TRUTHS)
FORCED = BINARY._replace(words=(*TRUTHS, ("forced", 1), ("free", 0)))
COUNT = Number("a whole number, 0 or more", 0, 1e12)
WHOLE = Number("a whole number", -1e12, 1e12)
OUTCOME = Number("a number", -math.inf, math.inf, whole=False, words=TRUTHS)
ORIENTATION = Number("+1 (clockwise) or -1", -1, 1, zero=False)
SHARE = Number("a share from 0 to 1", 0, 1, whole=False)
ABOVE_CHANCE = Number("a chance above 0.5 and below 1", 0.5 + 1e-6, 1 - 1e-6, whole=False)
POSITIVE = Number("a number, 0 or more", 0, math.inf, whole=False)
DIRECTION = Number("an angle from -360 to 360", -360, 360, whole=False)
OF_THREE = Number("0, 1, 2 or 3", 0, 3)
