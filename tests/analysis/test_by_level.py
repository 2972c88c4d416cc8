import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gazebias.analysis import by_level
from gazebias.analysis.by_level import levels_of, means_by, passes_holm, strata_of, subsets_of
from gazebias.analysis.contrasts.compared_by import ComparedBy


def people(count=14, seed=0):
    rows = pd.DataFrame(
        {"participant": f"p{n}", "group": "ab"[n % 3 == 0], "visit": visit}
        for n in range(count)
        for visit in (1, 2)
    )
    return rows.assign(score=np.random.default_rng(seed).normal(size=len(rows)))


def subsets(rows, by=("group", "visit")):
    return subsets_of(rows.assign(stratum=strata_of(rows, by)), levels_of(rows, by))


def test_means_and_differences_are_students_paired_or_welchs_as_the_column_needs():
    rows = people()
    table = by_level.tested_means(subsets(rows), {"score": 0.5}).set_index("level")
    by_visit = rows.pivot(index="participant", columns="visit", values="score")
    means = rows.groupby(["group", "participant"])["score"].mean()
    for level, expected in {
        "all": stats.ttest_1samp(means, 0.5),
        "b": stats.ttest_1samp(means["b"], 0.5),
        "2 - 1": stats.ttest_rel(by_visit[2], by_visit[1]),
        "b - a": stats.ttest_ind(means["b"], means["a"], equal_var=False),
    }.items():
        ours = table.loc[level, ["p_value", "low", "high"]].tolist()
        assert ours == pytest.approx([expected.pvalue, *expected.confidence_interval()])
    points = means_by(subsets(rows)[:1], "score", ["visit"])
    assert points["low"].tolist() == pytest.approx(table.loc[["1", "2"], "low"].tolist())


def test_a_reference_level_comes_first():
    by = ComparedBy(("group",), references={"group": "b"})
    table = by_level.tested_means(subsets(people(), by), {"score": 0})
    assert table["level"].tolist() == ["all", "b", "a", "a - b"]


def test_holms_correction_stops_at_the_first_failure():
    p_values = pd.Series([0.04, np.nan, 0.012, 0.02, 0.024])
    assert passes_holm(p_values).tolist() == [False, False, True, False, False]
    assert passes_holm(pd.Series([0.04, 0.02])).all()


@pytest.mark.parametrize(("count", "is_found"), [(1, False), (5, False), (8, True)])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_nothing_is_claimed_from_a_few_people(count, is_found, noise):
    rows = people(count).eval(f"score = 1 + {noise} * score")
    assert by_level.tested_means(subsets(rows, ()), {"score": 0})["found"].tolist() == [is_found]


def test_curves_are_compared_between_and_within_people():
    rows = people(24).merge(pd.DataFrame({"time_ms": np.arange(20.0)}), how="cross")
    is_affected = (rows["group"] == "b") & rows["time_ms"].between(5, 12)
    rows["score"] = np.random.default_rng(0).normal(size=len(rows)) + 2 * is_affected
    table = by_level.tested_curves(subsets(rows), "score", np.random.default_rng(0))
    found = table[table["found"]].set_index("level")
    assert found.loc["b - a", ["start_ms", "end_ms"]].tolist() == pytest.approx([5, 12], abs=1)
    assert found.loc["b", "mass"] > 0
    assert {"a", "2 - 1"} <= set(table["level"]) - set(found.index)
