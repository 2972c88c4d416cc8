import numpy as np
import pandas as pd
import pytest

import gazebias as gb
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.modelling.fitting.design import make_design
from gazebias.analysis.modelling.fitting.draws import pooled
from support.bandit_cohorts import awkward_trials

BRIEF = {"analysis.bandit.min_ess": 100, "analysis.bandit.max_rhat": 1.05}


def design_of(by, **columns):
    trials = awkward_trials(8, 4).assign(
        number=lambda rows: rows["participant"].str[1:].astype(int)
    )
    return make_design(gb.MODELS["m1"], arrange(trials.assign(**columns)), by)


def test_a_group_a_score_and_a_difference_within_people_come_back():
    shifts = {
        "group": {"control": {}, "patient": {"log_tau": -0.8}},
        "age": {"per_sd": {"intercept": 0.6}},
    }
    first, second = (
        gb.simulate("m1", 40, shifts=shifts, trials=120, seed=1, mean={"intercept": mean})
        for mean in (-2.0, -1.0)
    )
    trials = pd.concat([first, second.assign(visit=2)])
    fit = gb.fit(trials, "m1", by=["group", "age", "visit"], settings=BRIEF)
    expected = {
        "log_tau:group[patient - control]": -0.8,
        "intercept:age": 0.6 * first.groupby("participant")["age"].first().std(),
        "intercept:visit[2 - 1]": 1.0,
        "log_tau:visit[2 - 1]": 0.0,
    }
    found = fit.group.loc[list(expected)]
    assert (abs(found["mean"] - list(expected.values())) < 3 * found["sd"]).all()
    assert (found["sd"] < 0.2).all()
    assert (fit.people["term"] == "intercept:visit[2 - 1]").sum() == 40
    draws = pooled(fit.draws.coefficients)
    patient, control = (
        fit.design.typical(draws, {"group": g})["log_tau"] for g in ("patient", "control")
    )
    assert (patient - control).mean() == pytest.approx(found["mean"].iloc[0])


def test_any_name_and_level_stays_text():
    name = "__import__('os') + `x`"
    design = design_of([name], **{name: lambda rows: np.where(rows["number"] < 3, "a]:b", "x0")})
    assert f"intercept:{name}[x0 - a]:b]" in design.coefficients


def test_categories_are_crossed_unless_a_cell_is_empty():
    columns = {"sex": lambda rows: rows["number"] % 2, "site": lambda rows: rows["number"] // 4}
    assert len(design_of(["sex", "site"], **columns).coefficients) == 2 * 4
    columns["site"] = lambda rows: (rows["number"] == 1) * 1
    assert len(design_of(["sex", "site"], **columns).coefficients) == 2 * 3


@pytest.mark.parametrize(
    ("by", "columns", "message"),
    [
        ("grop", {}, "no column 'grop'"),
        ("log(number)", {}, "no column 'log"),
        ("a +", {}, "neither a column nor a formula"),
        ({"rate": "number"}, {}, "Choose from intercept, log_tau"),
        ("x", {"x": 1}, "nothing to compare"),
        ("x", {"x": lambda rows: rows["number"].where(rows["number"] != 2)}, "empty for p02"),
        ("x", {"x": lambda rows: rows["difficulty"].astype(str)}, "at most 12 levels"),
        (["number", "x"], {"x": lambda rows: 2 * rows["number"]}, "cannot be told apart"),
    ],
)
def test_a_design_that_cannot_be_fitted_is_refused(by, columns, message):
    with pytest.raises(gb.GazebiasError, match=message):
        design_of(by, **columns)


def test_too_many_symbols_for_a_parameter_each_are_refused():
    trials = gb.simulate("m1", 1).assign(
        left=lambda rows: "l" + rows["trial"].astype(str),
        right=lambda rows: "r" + rows["trial"].astype(str),
    )
    with pytest.raises(gb.GazebiasError, match="met 480, where the limit is 300"):
        make_design(gb.MODELS["wide"], arrange(trials))
