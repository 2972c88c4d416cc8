import copy
import dataclasses
import json
import pickle
import subprocess
import sys

import arviz
import numpy as np
import pandas as pd
import pytest

import gazebias as gb
from support.bandit_cohorts import cohort_trials

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "trials.csv"
    cohort_trials(8).to_csv(path, index=False)
    return str(path)


def test_importing_loads_no_library_and_every_name_is_there():
    code = "import gazebias, sys; print(gazebias.__version__, 'numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        gb.__version__,
        "False",
    ]
    assert all(getattr(gb, name).__doc__ for name in gb.__all__)


def test_a_fit_prints_briefly_and_gives_its_chains_to_arviz(table):
    fit = gb.fit(gb.read_trials(table), "m6")
    assert len(repr(fit).splitlines()) == 8
    assert len(repr(gb.MODELS["m6"]).splitlines()) == 2
    data = fit.to_arviz(log_likelihood=True)
    summary = arviz.summary(data, round_to="none")
    np.testing.assert_allclose(summary.loc[fit.group.index, "mean"], fit.group["mean"])
    assert summary["ess_bulk"].min() == pytest.approx(fit.diagnostics.min_ess, rel=0.02)
    assert arviz.loo(data).elpd_loo == pytest.approx(fit.elpd, abs=0.2)
    own = fit.people.query("term == 'log_tau'").set_index("participant")["mean"]
    np.testing.assert_allclose(
        data.people["log_tau"].mean(["chain", "draw"]).sel(participant=list(own.index)),
        own,
        rtol=1e-5,
    )


def test_comparison_takes_people_as_the_units(table):
    fits = [gb.fit(table, name) for name in ("m1", "m6")]
    ranking = gb.compare(fits)
    assert list(ranking["model"]) == ["m6", "m1"]
    gaps = pd.Series(fits[0].loo.elpd - fits[1].loo.elpd)
    by_person = gaps.groupby(gb.read_trials(table)["participant"].to_numpy()).sum()
    assert ranking["difference_se"][1] == pytest.approx(8 * by_person.sem())
    assert ranking["difference_se_by_trial"][1] == pytest.approx(len(gaps) * gaps.sem())
    with pytest.raises(gb.GazebiasError, match="different trials"):
        gb.compare(fits[0], gb.fit(cohort_trials(1, trials=24), "m1"))


def test_groups_are_not_pooled_unless_asked(table, tmp_path):
    people = pd.DataFrame({"participant": [f"sim00{n}" for n in range(1, 9)], "group": [*"ab" * 4]})
    people.to_csv(tmp_path / "people.csv", index=False)
    fit = gb.fit(table, "m1", participants=str(tmp_path / "people.csv"))
    assert "log_tau:group[b - a]" in fit.group.index
    assert list(gb.fit(table, "m1", participants=people, by=[]).group.index) == [
        "intercept",
        "log_tau",
    ]


def test_analyze_takes_a_users_model_and_saves_the_chains(table, tmp_path):
    mine = gb.with_side_bias(gb.MODELS["m1"])
    report = gb.analyze(table, str(tmp_path), models=[mine, "m1"])
    results = json.loads(report.with_name("results.json").read_bytes())["bandit"]["models"]
    chains = arviz.from_netcdf(tmp_path / "chains/bandit_m1+side.nc")
    assert chains.posterior["side"].mean() == pytest.approx(results["m1+side"]["mean"]["side"])
    assert "value" in pd.read_csv(tmp_path / "tables/bandit_trialwise_m1+side.csv")


@pytest.fixture(scope="module")
def small_fit():
    return gb.fit(cohort_trials(2, trials=36), gb.with_side_bias(gb.MODELS["m1"]))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_a_fit_can_be_copied_and_pickled(small_fit, duplicate):
    # Without its cached tables, the copy has to work everything out for itself.
    twin = duplicate(dataclasses.replace(small_fit))
    assert twin.elpd == small_fit.elpd
    pd.testing.assert_frame_equal(twin.trialwise, small_fit.trialwise)
    assert list(gb.compare(small_fit, twin)["model"]) == ["m1+side (1)", "m1+side (2)"]


def test_the_chains_have_their_energy(small_fit):
    assert (arviz.bfmi(small_fit.to_arviz()) > 0.3).all()


def test_analyze_takes_a_dataframe_and_one_models_name(table, tmp_path):
    report = gb.analyze(gb.read_trials(table), tmp_path, models="m1")
    results = json.loads(report.with_name("results.json").read_bytes())["bandit"]["models"]
    assert list(results) == ["m1"]
    assert results["m1"]["elpd"] == pytest.approx(gb.fit(table, "m1").elpd, abs=0.01)
    assert "energy" in arviz.from_netcdf(tmp_path / "chains/bandit_m1.nc").sample_stats


def test_a_list_of_tables_is_pooled(table):
    trials = gb.read_trials(table)
    halves = [rows for _, rows in trials.groupby(trials["participant"] > "sim004")]
    filled = trials.dropna(axis="columns", how="all")
    pd.testing.assert_frame_equal(gb.read_trials(halves)[filled.columns], filled)


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda table: gb.fit(table, ["m1", "m5"]), "gb.compare"),
        (lambda table: gb.fit("m1", pd.read_csv(table)), "Give one model"),
        (lambda table: gb.fit([{"choice": "left"}], "m1"), "pd.DataFrame"),
        (lambda table: gb.fit([], "m1"), "Give the trials"),
        (lambda table: gb.simulate(["m1"]), "Give one model"),
        (lambda table: gb.compare(3), "takes fits"),
        (lambda table: gb.analyze(table, "unused", model="m1"), "no argument 'model'"),
        (lambda table: gb.with_side_bias("m1"), "gb.MODELS"),
        (lambda table: gb.with_lapses(gb.MODELS["wide"]), "already"),
    ],
)
def test_a_wrong_kind_of_argument_is_told_what_to_write(table, call, remedy):
    with pytest.raises(gb.GazebiasError, match=remedy):
        call(table)
