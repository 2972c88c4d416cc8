"""Phrases for the draft of the methods, which turn recorded values into words.

Sessions may differ, so a phrase gives every value that occurs. What was not recorded becomes a
*blank*, such as [____ age], which the report highlights for the author to fill in.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from operator import attrgetter
from typing import Any

import pandas as pd

from gazebias.analysis.report.wording import counted, listed
from gazebias.analysis.study.review import Review
from gazebias.sessions.settings.conditions import TaskSettings
from gazebias.sessions.settings.intervals import LengthOrRange, interval_in_words
from gazebias.sessions.settings.study import Study

NOT_ANALYSED = "These trials could not be analysed."
TIMES = "\N{MULTIPLICATION SIGN}"
# More numbers than this are given as their range.
MAX_LISTED = 3
# It completes "The conditions were given ...", for each value of a task's `conditions_by`.
CONDITIONS_GIVEN = {
    "trial": "in a random order from trial to trial, with equal shares of each block",
    "block": "by block, in an order that was counterbalanced by a Williams square",
    "visit": "by visit, in an order that was counterbalanced by a Williams square",
    "participant": "between participants, by a balanced allocation",
}


class RecordedSettings:
    """One group of the settings that sessions stored, such as `rig.screen`, over several sessions.

    Calling it with a setting's name gives that setting's values in words.
    """

    def __init__(self, reviews: Sequence[Review], group: str) -> None:
        self._as_stored = [attrgetter(group)(review.info) for review in reviews]
        self._groups: list[object] = []
        for settings in self._as_stored:
            # A task's own value of a setting was never used if every condition overrides it.
            is_task = isinstance(settings, TaskSettings)
            self._groups += settings.variants().values() if is_task else [settings]

    def values(self, name: str) -> list[Any]:
        """Return a setting's value in each session and condition. The name may have dots in it."""
        return list(map(attrgetter(name), self._groups))

    def of_task(self, name: str) -> list[Any]:
        """Return each session's value of a setting that belongs to no single condition."""
        return list(map(attrgetter(name), self._as_stored))

    def __call__(self, name: str, wanted: str = "not recorded") -> str:
        return values_in_words(self.values(name), wanted)

    def interval(self, name: str) -> str:
        """Give the values of a setting that may be a range."""
        return intervals_in_words(self.values(name))


def blank(wanted: str) -> str:
    """Return a blank that says what the author must supply."""
    return f"[____ {wanted}]"


def values_in_words(values: Iterable[Any], wanted: str = "not recorded") -> str:
    """Give every value that occurs, as in "90 or 105", with a blank if any of them is unknown."""
    values = list(values)
    known = sorted({value for value in values if _is_known(value)})
    words = [_value_in_words(value) for value in known]
    if len(words) > MAX_LISTED and isinstance(known[0], int | float):
        words = [f"{words[0]} to {words[-1]}"]
    if not values or not all(map(_is_known, values)):
        words.append(blank(wanted))
    return " or ".join(words)


def intervals_in_words(intervals: Sequence[LengthOrRange]) -> str:
    """Give every length and range that occurs, as in "500 or a random 700 to 900"."""
    lengths = [interval for interval in intervals if not isinstance(interval, tuple)]
    ranges = sorted({interval for interval in intervals if isinstance(interval, tuple)})
    words = [values_in_words(lengths)] if lengths else []
    return " or ".join([*words, *(f"a random {interval_in_words(ends)}" for ends in ranges)])


def median_and_range(values: pd.Series, layout: str, wanted: str) -> str:
    """Give the median and the range of the known values, each formatted by `layout`."""
    known = values.dropna()
    if known.empty:
        return blank(wanted)
    median, low, high = (layout.format(value) for value in known.agg(["median", "min", "max"]))
    details = []
    if low != high:
        details.append(f"median; range {low} to {high}")
    if len(known) < len(values):
        details.append(f"known for {len(known)} of {len(values)}")
    return f"{median} ({'; '.join(details)})" if details else median


def conditions_in_words(how_given: str, differences: Mapping[str, Sequence[str]]) -> str:
    """Name a design's conditions, and say how each differs. The text begins with a space.

    `differences` holds, for each condition, a clause for each way in which it is unlike others.
    """
    if not differences:
        return ""
    text = f" The conditions ({', '.join(differences)}) were given {how_given}."
    for name, clauses in differences.items():
        if clauses:
            text += f" In the condition {name}, {'; '.join(clauses)}."
    return text


def merged_over_sessions(texts: Iterable[str]) -> str:
    """Merge one text for each session. They differ if several protocols were pooled."""
    counts = Counter(texts)
    if len(counts) == 1:
        return next(iter(counts))
    return "".join(
        f" In {counted(count, 'session')}:{text}" for text, count in counts.items() if text
    )


def software_in_words(study: Study) -> str:
    return f"Data were analysed with gazebias {version('gazebias')} (seed {study.seed})."


def _is_known(value: object) -> bool:
    return isinstance(value, tuple) or not (pd.isna(value) or value == "")


def _value_in_words(value: object) -> str:
    if isinstance(value, tuple):
        return listed(map(_value_in_words, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
