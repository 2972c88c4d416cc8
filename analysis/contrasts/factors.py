"""A column by which results are compared: a group, a condition, a visit or a score."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gazebias.sessions.errors import GazebiasError

MOST_LEVELS = 12
# These are analysed without being asked for.
DEFAULT_COLUMNS = ("group", "condition", "visit")


@dataclass(frozen=True)
class Factor:
    """A category has `levels`, in sorted order. A number has none, and a mean and an SD.

    It `is_within` people if anyone has more than one value of it.
    """

    name: str
    is_within: bool
    levels: tuple[Any, ...] = ()
    mean: float = 0.0
    sd: float = 1.0

    def coded(self, values: pd.Series) -> Any:
        """A level's place among the levels, or a number in SDs from the mean."""
        if not self.levels:
            return (values.to_numpy(float) - self.mean) / self.sd
        places = pd.Index(self.levels).get_indexer(values)
        return pd.Categorical(places, range(len(self.levels)))

    def label(self, level: int) -> str:
        """Of the coefficient that leads up to this level."""
        if not self.levels:
            return self.name
        return (
            f"{self.name}[{level_name(self.levels[level])} - {level_name(self.levels[level - 1])}]"
        )


def level_name(level: Any) -> str:
    """As results.json has it, with 1 for 1.0."""
    return f"{level:g}" if isinstance(level, float) else str(level)


def columns_to_compare(trials: pd.DataFrame, asked_for: Iterable[str] = ()) -> list[str]:
    """Those of DEFAULT_COLUMNS that vary, and then those asked for."""
    varying = [name for name in DEFAULT_COLUMNS if name in trials and trials[name].nunique() > 1]
    return list(dict.fromkeys([*varying, *asked_for]))


def factor_of(trials: pd.DataFrame, name: str) -> Factor:
    """Numbers with over two values are a score, unless they are in one of DEFAULT_COLUMNS."""
    if name not in trials:
        raise GazebiasError(
            f"There is no column {name!r} to compare by. The trials have: "
            f"{', '.join(trials.columns)}. Columns about people can come from --participants."
        )
    values, people = trials[name], trials["participant"]
    if lacking := list(people[values.isna()].unique()):
        raise GazebiasError(
            f"{name} is empty for {', '.join(lacking[:10])}{' and more' * (len(lacking) > 10)}, "
            "so they belong nowhere in the comparison. Fill it in, or leave those people out."
        )
    is_within, count = bool(values.groupby(people).nunique().max() > 1), values.nunique()
    if count < 2:
        raise GazebiasError(
            f"{name} is {level_name(values.iloc[0])} throughout the analysed trials, so there is "
            "nothing to compare. Check the column, and who was left out."
        )
    if pd.api.types.is_numeric_dtype(values) and count > 2 and name not in DEFAULT_COLUMNS:
        numbers = (values if is_within else values.groupby(people).first()).to_numpy(float)
        return Factor(
            name, is_within, mean=float(numbers.mean()), sd=float(np.std(numbers, ddof=1))
        )
    if count > MOST_LEVELS:
        raise GazebiasError(
            f"{name} has {count} different values, and at most {MOST_LEVELS} levels can be "
            "compared. If it is a score, make every cell a number."
        )
    return Factor(name, is_within, tuple(sorted(values.unique().tolist())))
