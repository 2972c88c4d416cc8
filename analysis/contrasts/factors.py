"""Decide what kind of column a comparison is made by, and refuse one that would mislead.

A *factor* is a column of the trial table by which results are compared, such as `group`, `visit`
or `age`. It is either a *category*, whose distinct values are its *levels*, or a *score*, which
has a slope. Both tasks, `analyze --by` and `gb.fit` all come through `factor_of`, whether the
column is from a trial table, a participants file or a DataFrame. So the slips of typing that
would change a comparison are caught here, and a column that nobody compares by may hold anything.
matrices.py turns factors into a design matrix.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gazebias.sessions.errors import GazebiasError

# One value of a compared column.
Level = str | float

MOST_LEVELS = 12
# These are compared without being asked for, and are categories even when they hold numbers.
DEFAULT_COLUMNS = ("group", "condition", "visit")
# With only two different numbers, the difference between them says all that a slope would.
FEWEST_VALUES_OF_A_SCORE = 3
MOST_PEOPLE_NAMED = 10

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
# A cell that stands where a value should be: nothing, a question mark, or a spreadsheet's error,
# such as #DIV/0!, #NAME?, #N/A or LibreOffice's Err:502.
NO_VALUE = re.compile(r"\?*|#.*[!?]|#N/?[AVD]|#+|Err:\d+")


@dataclass(frozen=True)
class Factor:
    """A column that results are compared by.

    A category has `levels`. The first is its *reference*, and the others are in sorted order. A
    score has none, and has a `mean` and an `sd` in the column's own unit. A factor `is_within`
    people if anyone has more than one value of it, as with `visit`; otherwise it varies between
    people, as `group` does.
    """

    name: str
    is_within: bool
    levels: tuple[Level, ...] = ()
    mean: float = 0.0
    sd: float = 1.0

    @property
    def coefficient_count(self) -> int:
        """How many coefficients its effect takes: one slope, or the steps between its levels."""
        return len(self.levels) - 1 if self.levels else 1

    def starting_at(self, reference: str | None) -> "Factor":
        """Make the level of this name the first, if there is one."""
        levels = sorted(self.levels, key=lambda level: level_name(level) != reference)
        return replace(self, levels=tuple(levels))

    def coded(self, values: pd.Series) -> np.ndarray | pd.Categorical:
        """Give each value as its place among the levels or, for a score, in SDs from the mean."""
        if not self.levels:
            return (values.to_numpy(float) - self.mean) / self.sd
        places = pd.Index(self.levels).get_indexer(values)
        return pd.Categorical(places, range(len(self.levels)))

    def label(self, level: int) -> str:
        """Name the coefficient of the step up to this level, as in "group[patient - control]".

        A score's one coefficient has the score's name.
        """
        if not self.levels:
            return self.name
        upper, lower = level_name(self.levels[level]), level_name(self.levels[level - 1])
        return f"{self.name}[{upper} - {lower}]"


def level_name(level: object) -> str:
    """Write a level as results.json and the report do, with 1 for 1.0."""
    if isinstance(level, float):
        return str(int(level)) if level.is_integer() else f"{level:g}"
    return str(level)


def columns_to_compare(trials: pd.DataFrame, asked_for: Iterable[str] = ()) -> list[str]:
    """List those of DEFAULT_COLUMNS that vary in these trials, and then the columns asked for."""
    varying = [name for name in DEFAULT_COLUMNS if name in trials and trials[name].nunique() > 1]
    return list(dict.fromkeys([*varying, *asked_for]))


def factor_of(trials: pd.DataFrame, name: str) -> Factor:
    """Describe one column of the analysed trials, or say why results cannot be compared by it.

    A numeric column with over two values is a score, unless it is one of DEFAULT_COLUMNS. Any
    other column is a category.
    """
    if name not in trials:
        for column in map(str, trials.columns):
            if _plainest_spelling(column) == _plainest_spelling(str(name)):
                raise GazebiasError(
                    f"There is no column {name!r} to compare by, but there is {column!r}. Spell "
                    "it as the table does."
                )
        raise GazebiasError(
            f"There is no column {name!r} to compare by. The trials have: "
            f"{', '.join(map(str, trials.columns))}. Columns about people can come from "
            "--participants."
        )
    values, people = trials[name], trials["participant"]
    _refuse_gaps(values, people)
    # Everything below depends only on which person has which value.
    distinct = ~pd.DataFrame({"person": people, "value": values}).duplicated().to_numpy()
    held, holders = values[distinct], people[distinct]
    is_within = bool(holders.duplicated().any())
    is_numeric = pd.api.types.is_numeric_dtype(values)
    if not is_numeric:
        _refuse_false_levels(held, holders, is_within)

    value_count = held.nunique()
    if value_count < 2:
        raise GazebiasError(
            f"{name} is {level_name(values.iloc[0])} throughout the analysed trials, so there is "
            "nothing to compare. Check the column, and who was left out."
        )
    if is_numeric and value_count >= FEWEST_VALUES_OF_A_SCORE and name not in DEFAULT_COLUMNS:
        # A score of people counts once for each person, however many trials they did.
        scores = (values if is_within else values.groupby(people).first()).to_numpy(float)
        return Factor(name, is_within, mean=float(scores.mean()), sd=float(scores.std(ddof=1)))
    if value_count > MOST_LEVELS:
        raise GazebiasError(
            f"{name} has {value_count} different values, and at most {MOST_LEVELS} levels can be "
            "compared. If it is a score, make every cell a number."
        )
    levels = held.unique().tolist()
    is_mixed = len({isinstance(level, str) for level in levels}) > 1
    return Factor(name, is_within, tuple(sorted(levels, key=level_name if is_mixed else None)))


def _refuse_gaps(values: pd.Series, people: pd.Series) -> None:
    """Refuse empty and infinite cells, since leaving those people out would be a silent choice."""
    for fault, is_faulty in (
        ("empty", values.isna()),
        ("infinite", values.isin([np.inf, -np.inf])),
    ):
        lacking = [str(person) for person in people[is_faulty].unique()]
        if lacking:
            more = " and more" if len(lacking) > MOST_PEOPLE_NAMED else ""
            raise GazebiasError(
                f"{values.name} is {fault} for {', '.join(lacking[:MOST_PEOPLE_NAMED])}{more}, so "
                "they belong nowhere in the comparison. Fill it in, or leave those people out."
            )


def _refuse_false_levels(held: pd.Series, holders: pd.Series, is_within: bool) -> None:
    """Refuse a column of text whose distinct cells are not the categories that its author meant.

    `held` and `holders` have a row for each value that each person has.
    """
    first_holder: dict[str, str] = {}
    for value, person in zip(held, holders, strict=True):
        first_holder.setdefault(level_name(value), person)

    def described(cell: str) -> str:
        return f"{held.name} is {cell[:40]!r} for participant {first_holder[cell]}"

    for cell in first_holder:
        if NO_VALUE.fullmatch(cell.strip()):
            raise GazebiasError(
                f"{described(cell)}, which is a gap or a spreadsheet's error, and no value. "
                "Correct the cell, or leave that person out."
            )

    # The commonest spelling comes first, so that the message points at the slip.
    counts = held.astype(object).value_counts()
    usual_spelling: dict[str, object] = {}
    for value in counts.index:
        usual = usual_spelling.setdefault(_plainest_spelling(level_name(value)), value)
        if usual != value:
            raise GazebiasError(
                f"{described(level_name(value))}, which differs from {usual!r} only in letter "
                "case, spacing or a stray mark. Spell them alike if they are one level, or rename "
                "one."
            )

    # A pandas Categorical is its author's own word that these are categories.
    if held.name in DEFAULT_COLUMNS or isinstance(held.dtype, pd.CategoricalDtype):
        return
    numbers = [cell for cell in first_holder if NUMBER.fullmatch(cell.replace(",", "."))]
    words = sorted(first_holder.keys() - numbers)
    with_commas = [cell for cell in numbers if "," in cell]
    if len(numbers) >= FEWEST_VALUES_OF_A_SCORE and (words or with_commas):
        raise GazebiasError(
            f"{described((words or with_commas)[0])}, but otherwise it holds numbers, such as "
            f"{numbers[0]}. If it is a score, make that cell a plain number, or leave that person "
            f"out. If these are categories, begin each with a letter, as in level{numbers[0]}."
        )

    # Numbers with a unit, percentages and dates are text too. As categories, they show by giving
    # most people a level of their own.
    all_have_digits = all(re.search(r"\d", cell) for cell in first_holder)
    mostly_alone = (counts == 1).sum() > len(held) / 2
    if all_have_digits and mostly_alone and not is_within and len(counts) > 2:
        raise GazebiasError(
            f"{described(next(iter(first_holder)))}, which is text, and most people have a value "
            "of their own, so there are no groups to compare. If it is a score, make every cell a "
            "plain number, with no unit, sign of percent or leading zero."
        )


def _plainest_spelling(text: str) -> str:
    """Drop what typing varies by accident: letter case, spaces, and a closing full stop."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".,;")
