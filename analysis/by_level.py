"""Average people's own values, for the whole study and for each of its groups and conditions.

The analyses of gaze and response times share these steps. Each first works out its measures for
every person in every *stratum*, which is one combination of the columns that the study is compared
by, such as gains at visit 2. A *subset* is all strata, or those at one level of one column. A
person's value in a subset is the mean over their strata, so a difference between conditions cannot
pass for an effect within them. People are the unit of every interval and test, which are Student's.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from gazebias.analysis.clusters import (
    ALPHA,
    FEWEST_PEOPLE,
    Cluster,
    ClusterTest,
    clusters_against_zero,
    clusters_between_groups,
)
from gazebias.analysis.contrasts.compared_by import ComparedBy
from gazebias.analysis.contrasts.factors import level_name

# The column and the level of the subset that holds everything.
ALL = "all"
TEST_COLUMNS = ["mean", "low", "high", "p_value", "participants"]


class StudyLevel(NamedTuple):
    """One level of a column that the study is compared by, with the names of its strata."""

    column: str
    name: str
    strata: set[str]


class Subset(NamedTuple):
    """The rows at one level of one column. They have a column `participant`."""

    column: str
    level: str
    rows: pd.DataFrame


class LevelPair(NamedTuple):
    """Two subsets of one column, whose difference is the later minus the first."""

    first: Subset
    later: Subset

    @property
    def name(self) -> str:
        return f"{self.later.level} - {self.first.level}"


class MeanTest(NamedTuple):
    """A mean or a difference of means, with its 95% interval and two-sided p value."""

    mean: float
    low: float
    high: float
    p_value: float
    participants: int


class _TestName(NamedTuple):
    kind: str
    column: str
    level: str


def strata_of(trials: pd.DataFrame, by: Sequence[str]) -> pd.Series:
    """Name each trial's stratum, as in "condition: gains, visit: 2"."""
    if not by:
        return pd.Series(ALL, trials.index)
    first, *others = (f"{name}: " + trials[name].map(level_name).astype("str") for name in by)
    return first.str.cat(others, sep=", ") if others else first


def levels_of(trials: pd.DataFrame, by: Sequence[str]) -> list[StudyLevel]:
    """List the levels of the categories `by`, with each column's reference level first."""
    strata = strata_of(trials, by)
    return [
        StudyLevel(name, level_name(level), set(strata[trials[name] == level].unique()))
        for name in by
        if trials[name].nunique() > 1
        for level in ComparedBy.of(by).factor(name, trials.dropna(subset=name)).levels
    ]


def subsets_of(rows: pd.DataFrame, levels: Sequence[StudyLevel]) -> list[Subset]:
    """Return all rows, and then those at each level, by their column `stratum`."""
    return [Subset(ALL, ALL, rows)] + [
        Subset(level.column, level.name, rows[rows["stratum"].isin(level.strata)])
        for level in levels
    ]


def level_pairs(subsets: Sequence[Subset]) -> Iterator[LevelPair]:
    """Pair each column's first level with each of its others."""
    first_of_column: dict[str, Subset] = {}
    for subset in subsets:
        first = first_of_column.setdefault(subset.column, subset)
        if first is not subset:
            yield LevelPair(first, subset)


def means_by(subsets: Sequence[Subset], value: str, by: Sequence[str]) -> pd.DataFrame:
    """Average the column `value` over people, in each subset and at each value of the columns `by`.

    This gives the points of a figure, in the columns column, level, those of `by`, mean, low, high
    and participants. One person alone has no interval.
    """
    tables = []
    for column, level, rows in subsets:
        people = rows.groupby([*by, "participant"], observed=True)[value].mean().dropna()
        points = people.groupby(level=list(by), observed=True).agg(["mean", "sem", "count"])
        half_width = points["sem"] * stdtrit(points["count"] - 1, 1 - ALPHA / 2)
        table = points[["mean"]].assign(
            low=points["mean"] - half_width,
            high=points["mean"] + half_width,
            participants=points["count"],
        )
        tables.append(table.reset_index().assign(column=column, level=level))
    return pd.concat(tables, ignore_index=True)[
        ["column", "level", *by, "mean", "low", "high", "participants"]
    ]


def tested_means(subsets: Sequence[Subset], null_values: Mapping[str, float]) -> pd.DataFrame:
    """Test each measure against its value without an effect, and compare it between levels.

    The measures are columns of the subsets' rows. The table has the columns measure, kind (overall,
    level or difference), column, level, those of `MeanTest`, and `found`. That says whether a
    result is claimed: it must pass Holm's correction among the rows of its kind.
    """
    rows = []
    for measure, null_value in null_values.items():
        for subset in subsets:
            kind = "overall" if subset is subsets[0] else "level"
            test = _mean_against(_values_of(subset, measure), null_value)
            rows.append((measure, kind, subset.column, subset.level, *test))
        for pair in level_pairs(subsets):
            test = _difference(_values_of(pair.first, measure), _values_of(pair.later, measure))
            rows.append((measure, "difference", pair.first.column, pair.name, *test))
    table = pd.DataFrame(rows, columns=["measure", "kind", "column", "level", *TEST_COLUMNS])
    table = table.dropna(subset="mean").reset_index(drop=True)
    p_values = table["p_value"].where(table["participants"] >= FEWEST_PEOPLE)
    return table.assign(found=p_values.groupby(table["kind"]).transform(passes_holm).astype(bool))


def tested_curves(subsets: Sequence[Subset], value: str, rng: np.random.Generator) -> pd.DataFrame:
    """Test a column's time course against 0 in each subset, and compare it between levels.

    The subsets' rows have a column `time_ms`. The table has a row for each cluster of each test
    (see clusters.py), with the columns kind, column, level, those of `Cluster`, participants and
    found. A test without a cluster has one row with a p value of 1, and a test of too few people
    has none. Holm's correction is among the tests of one kind.
    """
    times_ms = np.unique(np.concatenate([subset.rows["time_ms"] for subset in subsets]))

    def curves_of(subset: Subset) -> pd.DataFrame:
        means = subset.rows.groupby(["participant", "time_ms"])[value].mean()
        return means.unstack("time_ms").reindex(columns=times_ms)

    tests: dict[_TestName, ClusterTest] = {}
    for subset in subsets:
        kind = "overall" if subset is subsets[0] else "level"
        test = clusters_against_zero(curves_of(subset), times_ms, rng)
        tests[_TestName(kind, subset.column, subset.level)] = test
    for pair in level_pairs(subsets):
        first, later = curves_of(pair.first), curves_of(pair.later)
        if first.index.intersection(later.index).empty:
            test = clusters_between_groups(first, later, times_ms, rng)
        else:
            test = clusters_against_zero(later - first, times_ms, rng)
        if len(first) and len(later):
            tests[_TestName("difference", pair.first.column, pair.name)] = test

    tests = {name: test for name, test in tests.items() if test.participants >= FEWEST_PEOPLE}
    rows = []
    for name, test in tests.items():
        rivals = [
            tests[other].p_value for other in tests if other.kind == name.kind and other != name
        ]
        for cluster in test.clusters or [Cluster(np.nan, np.nan, np.nan, 1.0)]:
            is_found = passes_holm(pd.Series([cluster.p_value, *rivals]))[0]
            rows.append((*name, *cluster, test.participants, is_found))
    columns = [*_TestName._fields, *Cluster._fields, "participants", "found"]
    return pd.DataFrame(rows, columns=columns).astype({"found": bool, "p_value": float})


def passes_holm(p_values: pd.Series) -> pd.Series:
    """Say which tests pass Holm's (1979) correction. A missing p value is no test.

    Of m tests, the k-th lowest p value must be below ALPHA / (m - k + 1), as must all before it.
    """
    rising = p_values.dropna().sort_values()
    is_below = rising < ALPHA / np.arange(len(rising), 0, -1)
    return is_below.cummin().reindex(p_values.index, fill_value=False)


def _values_of(subset: Subset, measure: str) -> pd.Series:
    return subset.rows.groupby("participant")[measure].mean().dropna()


def _mean_against(values: pd.Series, null_value: float) -> MeanTest:
    count = len(values)
    return _t_test(values.mean(), null_value, values.sem(), count - 1, count)


def _difference(first: pd.Series, later: pd.Series) -> MeanTest:
    """Compare two levels within the people who have both, or if none has, by Welch's test."""
    paired = (later - first).dropna()
    if len(paired):
        return _mean_against(paired, 0)
    counts = np.array([len(first), len(later)])
    variances = np.array([first.sem(), later.sem()], float) ** 2
    # Welch and Satterthwaite's degrees of freedom: (v1 + v2)^2 / sum(v^2 / (n - 1)).
    with np.errstate(invalid="ignore", divide="ignore"):
        degrees = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    difference = later.mean() - first.mean()
    return _t_test(difference, 0, np.sqrt(variances.sum()), degrees, int(counts.sum()))


def _t_test(mean: float, null_value: float, se: float, degrees: float, count: int) -> MeanTest:
    if se == 0:
        # Everyone has the same value, so there is no t. This is the p value of the sign test.
        p_value = 1.0 if mean == null_value else 2.0 ** (1 - count)
        return MeanTest(mean, mean, mean, p_value, count)
    half_width = se * stdtrit(degrees, 1 - ALPHA / 2)
    p_value = 2 * stdtr(degrees, -abs(mean - null_value) / se)
    return MeanTest(mean, mean - half_width, mean + half_width, p_value, count)
