import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gazebias.cli.main import app
from gazebias.sessions.errors import GazebiasError
from support.bandit_cohorts import cohort_trials

pytestmark = pytest.mark.slow

BRIEF = "--set analysis.bandit.min_ess=100 --set analysis.bandit.max_rhat=1.05"


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(trials, options):
        trials.to_csv("trials.csv", index=False)
        result = CliRunner().invoke(
            app, f"analyze trials.csv --out out {BRIEF} {options}", catch_exceptions=False
        )
        return json.loads((tmp_path / "out/results.json").read_bytes()), result.output

    return run


def test_opposite_groups_are_not_pooled_and_unread_columns_are_named(analyze, tmp_path):
    reverse = {"intercept": -1.5, "rewarded": 3, "chosen": 3, "interaction": -6}
    trials = cohort_trials(14, shifts={"group": {"control": {}, "patient": reverse}})
    people = trials.groupby("participant", as_index=False)["group"].first()
    people.assign(hand="left", age=np.arange(14) % 5).to_csv(tmp_path / "people.csv", index=False)
    results, output = analyze(
        trials.drop(columns="group").assign(mood=3),
        "--models m1 --participants people.csv --by age",
    )
    by = results["bandit"]["by"]
    assert by["group"]["levels"]["control"]["low"] > 0 > by["group"]["levels"]["patient"]["high"]
    assert by["group"]["difference"]["high"] < 0
    assert by["age"]["slope"]["low"] < 0 < by["age"]["slope"]["high"]
    assert "log_tau:group[patient - control]" in results["bandit"]["models"]["m1"]["mean"]
    assert results["unused_columns"] == ["mood", "hand"]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all("these columns: mood, hand" in text for text in (output, page))
    assert "The difference, group patient minus group control, is -0." in page
    assert "pool all levels of group" in page
    analysed = pd.read_csv(tmp_path / "out/tables/bandit_trials.csv")
    assert {"group", "age", "mood", "hand"} & set(analysed) == {"group", "age"}
    assert (tmp_path / "out/figures/bandit_by_group.svg").is_file()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, "--by age", "no column 'age'"),
        (
            {"group": lambda rows: pd.Series(["a", "b", None]).repeat(6).to_numpy()},
            "",
            "empty for sim003",
        ),
    ],
)
def test_a_comparison_that_cannot_be_made_stops_before_any_work(
    analyze, tmp_path, columns, options, message
):
    with pytest.raises(GazebiasError, match=message):
        analyze(cohort_trials(3, trials=6).assign(**columns), options)
    assert not (tmp_path / "out").exists()
