"""Turn recorded values into words, and their absence into a visible blank."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import pandas as pd

from gazebias.analysis.report.wording import listed
from gazebias.analysis.study.review import Review

MAX_LISTED = 3


def blank(wanted: str) -> str:
    return f"[____ {wanted}]"


def in_words(values: Iterable[Any], wanted: str = "not recorded") -> str:
    """Every value that occurs, or the range of many. A blank joins them if any is unknown."""
    values = list(values) or [None]
    known = sorted({value for value in values if _is_known(value)})
    words = [_word(value) for value in known]
    if len(words) > MAX_LISTED and isinstance(known[0], int | float):
        words = [f"{words[0]} to {words[-1]}"]
    return " or ".join(words + [blank(wanted)] * (not all(map(_is_known, values))))


def spread(values: pd.Series, layout: str, wanted: str) -> str:
    """The median and the range, of those that are known."""
    known = values.dropna()
    if known.empty:
        return blank(wanted)
    median, low, high = (layout.format(value) for value in known.agg(["median", "min", "max"]))
    details = [f"median; range {low} to {high}"] * (low != high)
    details += [f"known for {len(known)} of {len(values)}"] * (len(known) < len(values))
    return median + (f" ({'; '.join(details)})" if details else "")


class Recorded:
    """Words for a field of session.json, such as rig.screen.width_cm, over several sessions."""

    def __init__(self, reviews: Sequence[Review], group: str) -> None:
        self._groups = [attrgetter(group)(review.info) for review in reviews]

    def values(self, name: str) -> list[Any]:
        return list(map(attrgetter(name), self._groups))

    def __call__(self, name: str, wanted: str = "not recorded") -> str:
        return in_words(self.values(name), wanted)


def _is_known(value: Any) -> bool:
    return value is not None and value != "" and value == value


def _word(value: Any) -> str:
    if isinstance(value, tuple):
        return listed(map(_word, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
