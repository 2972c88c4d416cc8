"""The manual's three walks, at their own size, give what they say that they give."""

import json

import pandas as pd
import pytest

from support.manual import DOCS, code_blocks, commands_of, run

pytestmark = pytest.mark.slow

NO_HARDWARE = ["--tracker", "synthetic", "--headless", "--set=bandit.main_trials=12"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def results_in(folder):
    return json.loads((folder / "results.json").read_bytes())


def test_a_replication(tmp_path):
    init, dry_run, *rest = commands_of(DOCS / "walks/replication.md")
    run(init)
    # Without a hand on the mouse the dry run is synthetic, so it goes in a study of its own.
    run([*init[:1], "elsewhere", *init[2:]])
    assert "Pay" in run([*dry_run, *NO_HARDWARE, "--study", "elsewhere"])
    outputs = [run(command) for command in rest]
    found = results_in(tmp_path / "rehearsal")
    assert (found["source"], found["bandit"]["verdict"]) == ("synthetic", "confirmation")
    assert found["bandit"]["bias"]["low"] < 0.1 < found["bandit"]["bias"]["high"]
    assert "s008" in outputs[-2]
    assert len(pd.read_csv(tmp_path / "bids/participants.tsv", sep="\t")) == 8


def test_a_study_with_groups_and_conditions(tmp_path):
    for command in commands_of(DOCS / "walks/groups.md"):
        run(command + ["--participants", "6", "--replicates", "1"] * (command[0] == "power"))
    power = results_in(tmp_path / "power")["power"]
    assert power["contrast"]["true"] == pytest.approx(-0.08)
    assert "0.100 at control and 0.020 at patient" in power["preregistration"]
    by = results_in(tmp_path / "rehearsal")["bandit"]["by"]
    assert list(by["condition"]["levels"]) == ["complete", "partial"]
    assert by["group"]["difference"]["high"] < 0


def test_a_model_of_ones_own(tmp_path):
    page, names = DOCS / "walks/own-model.md", {}
    cells = code_blocks(page, "python")
    for cell in cells:
        exec(cell, names)
    group = names["fit"].group
    assert (abs(group["mean"] - [-1.5, 2, 1]) < 3 * group["sd"]).all()
    assert names["ranking"]["model"][0] == "relative"
    assert names["summary"].loc["rate", "r_hat"] <= 1.01
    timed = names["timed_fit"].group.loc[["rate", "log_tau", "log_separation"]]
    assert (abs(timed["mean"] - [-1.5, 1, 0.3]) < 3 * timed["sd"]).all()

    (tmp_path / "mine.py").write_text(cells[0], encoding="utf-8")
    [command] = commands_of(page)
    run(command)
    recovery = results_in(tmp_path / "recovery")["recovery"]
    assert abs(recovery["group"]["relative"]["rate"]["bias"]) < 0.3
    assert recovery["people"]["relative"]["log_tau"]["correlation"] > 0.6
