"""Word and draw the means over people that `analysis/by_level.py` works out.

That module defines *subset* and *stratum*. In a figure, a *series* is the points of one subset.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle, groupby
from typing import Literal, NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from gazebias.analysis.by_level import ALL, TEST_COLUMNS, Subset, tested_means
from gazebias.analysis.clusters import FEWEST_PEOPLE
from gazebias.analysis.report.blocks import Paragraph, Results, Section, Table
from gazebias.analysis.report.style import BLACK, SERIES, shortened, spread
from gazebias.analysis.report.wording import counted, listed

# A figure draws the levels of as many columns as stay within this. The rest are in its table.
MOST_SERIES = 6
LONGEST_LABEL = 30
# What the columns of these tables hold, for a task's descriptions of its tables.
COLUMN_WORDS = {
    "stratum": "The levels of all the columns that the study is compared by",
    "kind": "overall, at one level, or the difference between two levels",
    "column": "The column that is compared by; all for the whole study",
    "mean": "The mean of people's own values",
    "low": "The lower end of the 95% interval, by Student's t over people",
    "high": "The upper end of that interval",
    "p_value": "The two-sided p value, before any correction for the number of tests",
    "found": "Whether the result is claimed, after Holm's correction among the rows of its kind",
}


class MeasureWords(NamedTuple):
    """How a measure is tested and put into a sentence."""

    # The start of the sentence, with {} where the mean and its interval go.
    sentence: str
    # A share is written as a percentage. Any other unit follows the number.
    unit: Literal["share", "%", " ms"]
    # Its value if there is no effect.
    null_value: float = 0.0

    def number(self, value: float) -> str:
        return f"{value:z.1%}" if self.unit == "share" else f"{value:z.1f}{self.unit}"

    def with_interval(self, test: pd.Series) -> str:
        if pd.isna(test["low"]):
            return self.number(test["mean"])
        mean, low, high = map(self.number, test[["mean", "low", "high"]])
        return f"{mean} (95% interval {low} to {high})"


class Series(NamedTuple):
    column: str
    level: str
    label: str
    colour: str

    def rows_in(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["column"] == self.column) & (table["level"] == self.level)]


def tests_part(
    name: str, title: str, subsets: Sequence[Subset], measures: Mapping[str, MeasureWords]
) -> Section:
    """Test the measures, and give the sentences, the table `name` and the results by measure."""
    tests = tested_means(subsets, {key: words.null_value for key, words in measures.items()})
    part = Section(title)
    sentences = []
    for measure, rows in tests.groupby("measure", sort=False):
        sentences += _sentences(rows, measures[measure])
        part.results[measure] = _results(rows)
    if not sentences:
        return part
    if tests["participants"].max() < FEWEST_PEOPLE:
        sentences.append(f"Nothing is claimed from fewer than {FEWEST_PEOPLE} people.")
    is_split = len(subsets) > 1
    if is_split:
        columns = listed(dict.fromkeys(subset.column for subset in subsets[1:]))
        sentences.append(f"The table gives these for each level of {columns}.")
    part.blocks += [Paragraph(" ".join(sentences)), Table(name, title, tests, shown=is_split)]
    return part


def _sentences(tests: pd.DataFrame, words: MeasureWords) -> list[str]:
    """Give one measure's overall mean, and any difference between levels that is claimed."""
    sentences = []
    for _, test in tests.iterrows():
        if test["kind"] == "overall":
            text = words.sentence.format(words.with_interval(test))
            null_value = words.number(words.null_value).replace(".0", "")
            if test["found"]:
                side = "above" if test["mean"] > words.null_value else "below"
                text += f", which is {side} {null_value}"
            elif test["participants"] >= FEWEST_PEOPLE:
                text += f", which is not clearly different from {null_value}"
            sentences.append(f"{text} ({counted(test['participants'], 'person')}).")
        elif test["kind"] == "difference" and test["found"]:
            difference = words.with_interval(test)
            sentences.append(f"That differs by {test['column']}: {test['level']} is {difference}.")
    return sentences


def _results(tests: pd.DataFrame) -> Results:
    results: Results = {}
    for test in tests.to_dict("records"):
        numbers = {name: test[name] for name in [*TEST_COLUMNS, "found"]}
        if test["kind"] == "overall":
            results |= numbers
        else:
            of_column = results.setdefault("by", {}).setdefault(test["column"], {})
            of_column.setdefault(f"{test['kind']}s", {})[test["level"]] = numbers
    return results


def series_to_draw(subsets: Sequence[Subset]) -> list[Series]:
    """Choose a figure's series: the levels of the first columns, or else the whole study."""
    levels = subsets[1:]
    if not levels:
        return [Series(ALL, ALL, "mean and 95% interval", BLACK)]
    drawn: list[Subset] = []
    for _, of_column in groupby(levels, key=lambda subset: subset.column):
        with_column = [*drawn, *of_column]
        if not drawn or len(with_column) <= MOST_SERIES:
            drawn = with_column
    return [
        Series(column, level, shortened(f"{column}: {level}", LONGEST_LABEL), colour)
        for (column, level, _), colour in zip(drawn, cycle(SERIES))
    ]


def draw_points(
    panel: Axes, points: pd.DataFrame, across: pd.Series, series: Sequence[Series], line: str = ""
) -> None:
    """Draw means with their intervals, from a table of `means_by`.

    `across` gives the place of each of its rows, and `line` is the style that joins a series.
    """
    # The series stand a little apart, so that their intervals do not hide each other.
    gap = (across.max() - across.min()) / max(1, across.nunique() - 1) or 1
    half_width = (0.08 if line else 0.25) * gap
    for one, offset in zip(series, spread(len(series), half_width), strict=True):
        rows = one.rows_in(points)
        places = across[rows.index] + offset
        panel.vlines(places, rows["low"], rows["high"], color=one.colour, lw=1)
        panel.plot(
            places, rows["mean"], f"o{line}", color=one.colour, ms=3.5, lw=1, label=one.label
        )
