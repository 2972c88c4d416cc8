"""Columns that results are compared by get the same checks by every way in."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import gazebias as gb
from gazebias.analysis.contrasts.compared_by import ComparedBy
from gazebias.analysis.contrasts.factors import factor_of
from gazebias.analysis.contrasts.matrices import Matrix
from gazebias.cli.main import app
from gazebias.sessions.tables import check_trials, with_participants
from support.trial_tables import numbered

IDS = [f"p{number}" for number in range(1, 9)]
AGES = [21, 34, 28, 45, 39, 52, 23, 30]
SEXES = list("FMFMFMFM")


def predictors(by, rows):
    return ComparedBy.parse(by, rows.columns).predictors(rows)


@pytest.fixture(scope="module")
def trials():
    return check_trials(numbered([1, 2] * 8, participant=np.repeat(IDS, 2).tolist()))


def people(**columns):
    return pd.DataFrame({"participant": IDS, **columns})


def with_slip(values, slip):
    """The third person's cell is replaced."""
    return [*values[:2], slip, *values[3:]]


@pytest.fixture(params=["analyze", "list", "formula", "DataFrame"])
def compare_by(request, trials, tmp_path):
    """Ask for a comparison by all of a participants table's columns, in one of four ways."""

    def run(table):
        names, file = list(table.columns[1:]), tmp_path / "people.csv"
        table.to_csv(file, index=False)
        if request.param == "analyze":
            trials.to_csv(tmp_path / "trials.csv", index=False)
            arguments = ["analyze", tmp_path / "trials.csv", "--out", tmp_path / "out"]
            arguments += ["--participants", file, *(f"--by={name}" for name in names)]
            CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        else:
            by = " + ".join(["1", *names]) if request.param == "formula" else names
            gb.fit(
                trials, "m1", by=by, participants=table if request.param == "DataFrame" else file
            )

    return run


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"sex": with_slip(SEXES, "f")}, "sex is 'f' for participant p3, which differs from 'F'"),
        ({"arm": with_slip(["low dose", "high"] * 4, "low  dose")}, "'low  dose' for .* p3"),
        ({"arm": with_slip(["drug", "none"] * 4, "drug.")}, "'drug.' for participant p3"),
        ({"age": with_slip(AGES, "#DIV/0!")}, "age is '#DIV/0!' for participant p3"),
        ({"sex": with_slip(SEXES, "#REF!")}, "spreadsheet's error"),
        ({"smoker": with_slip([0, 1] * 4, "?")}, r"smoker is '\?' for participant p3"),
        (
            {"age": with_slip(AGES, "unknown")},
            "'unknown' for .* p3, but otherwise it holds numbers",
        ),
        ({"age": with_slip(AGES, "NA")}, "age is empty for p3"),
        ({"age": [f"{age} y" for age in AGES]}, "most people have a value of their own"),
        (
            {"sex": SEXES, "years": AGES, "months": np.multiply(AGES, 12)},
            "effects of years, months cannot be told apart",
        ),
        ({"sex": SEXES, "site": list("abababab")}, "effects of sex, site cannot be told apart"),
    ],
)
def test_a_column_that_would_mislead_is_refused(compare_by, columns, message):
    with pytest.raises(gb.GazebiasError, match=message):
        compare_by(people(**columns))


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (with_slip(SEXES, " F "), ("F", "M")),
        (["placebo", "10", "20", "10"] * 2, ("10", "20", "placebo")),
        (["01", "02", "03", "01"] * 2, ("01", "02", "03")),
        (["+", "-"] * 4, ("+", "-")),
        (["#1", "#2"] * 4, ("#1", "#2")),
        ([0, 1] * 4, (0, 1)),
        (pd.Series(AGES, dtype=object), ()),
    ],
)
def test_a_file_and_a_data_frame_give_the_same_levels(trials, tmp_path, values, levels):
    table = people(x=values, notes=with_slip(AGES, "#DIV/0!"))
    table.rename(columns={"participant": "Participant"}).to_csv(tmp_path / "p.csv", index=False)
    for participants in (str(tmp_path / "p.csv"), table, table.set_index("participant")):
        factor = factor_of(with_participants(trials, participants), "x")
        assert factor.levels == levels
        assert factor.mean == (0 if levels else 34)


def test_a_categorical_is_taken_at_its_word_and_infinity_is_no_score(trials):
    doses = pd.Categorical(["none", "10", "20", "40"] * 2)
    assert len(factor_of(with_participants(trials, people(x=doses)), "x").levels) == 4
    with pytest.raises(gb.GazebiasError, match="x is infinite for p3"):
        factor_of(with_participants(trials, people(x=with_slip(AGES, np.inf))), "x")


def test_a_column_that_is_capitalised_otherwise_is_pointed_out(trials):
    with pytest.raises(gb.GazebiasError, match="no column 'age' to compare by, but there is 'Age'"):
        gb.fit(trials, "m1", by="age", participants=people(Age=AGES))


def test_an_empty_cell_costs_a_list_its_interaction_and_stops_a_formula(trials):
    table = people(sex=SEXES, site=list("aaaaabab"))
    with pytest.raises(gb.GazebiasError, match="as no trial has sex F with site b"):
        gb.fit(trials, "m1", by="sex * site", participants=table)
    terms = predictors(["sex", "site"], with_participants(trials, table)).terms
    assert terms == [(), ("sex",), ("site",)]


def test_a_group_that_lacks_a_condition_is_not_crossed_with_it():
    rows = people(group=list("aaaabbbb")).merge(pd.Series([1, 2], name="visit"), how="cross")
    assert ("group", "visit") in predictors(["group", "visit"], rows).terms
    rows = rows.query("group == 'a' or visit == 1")
    assert predictors(["group", "visit"], rows).terms == [(), ("group",), ("visit",)]


def test_four_columns_of_twelve_levels_take_little_memory():
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(list("abcdefghijkl"), 30_000) for name in "wxyz"}
    rows = pd.DataFrame({"participant": rng.choice(IDS, 30_000), **columns})
    predictors("w + x", rows)  # Imports do not count.
    tracemalloc.start()
    try:
        assert len(predictors(list("wxyz"), rows).terms) == 5
        with pytest.raises(gb.GazebiasError, match=r"20,736 coefficients.*limit is 500"):
            predictors("w * x * y * z", rows)
        with pytest.raises(gb.GazebiasError, match="1,728 coefficients"):
            predictors(list("wxy"), rows)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 100e6


@pytest.mark.slow
@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10_000), st.sampled_from([["a", "b", "c"], "a * b + c", "a * b * c"]))
def test_whatever_is_accepted_can_be_estimated(seed, by):
    rng = np.random.default_rng(seed)
    person = np.arange(rng.integers(3, 14)).repeat(2)
    rows = pd.DataFrame({"participant": person.astype(str), "c": rng.integers(2, size=len(person))})
    rows["a"], rows["b"] = rng.choice(["u", "v"], (2, len(person)))[:, person]
    try:
        factors, terms = predictors(by, rows)
    except gb.GazebiasError:
        cells = len(rows[["a", "b", "c"]].drop_duplicates())
        assert cells < 8
    else:
        matrix = Matrix.of(terms, factors, rows).values
        assert np.linalg.matrix_rank(matrix) == matrix.shape[1]
