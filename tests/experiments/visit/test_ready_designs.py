"""Each design that `init` offers, through kills, a resume and an export."""

import json
import shutil
import subprocess
import sysconfig

import numpy as np
import pytest
from typer.testing import CliRunner

from gazebias.analysis.bandit.agents.simulate import simulate_agents
from gazebias.analysis.bandit.agents.strategies import PAPER
from gazebias.analysis.bandit.simulation.cohort import simulate_cohort
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.cli.main import app
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.template import DESIGNS
from gazebias.sessions.tables import check_trials
from support.kills import finish, kill_once
from support.studies import command, folder_of
from support.visits import trials_csv, visit

LENGTH = "bandit.main_trials=24"
PLANNED = ["trial", "block", "condition", "forced", "left", "right", "left_p", "right_p"]


def init(folder, design):
    result = CliRunner().invoke(app, ["init", str(folder), "--design", design, "--seed", "4"])
    if result.exception:
        raise result.exception
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_it_survives_kills_and_its_export_is_valid(tmp_path, request, design):
    study, rng = init(tmp_path / "study", design), np.random.default_rng(len(design))
    for _ in range(max(1, request.config.getoption("--kills") // 8)):
        kill_once(study, "bandit", [LENGTH], rng)
    finish(study, "bandit", [LENGTH])
    session = read_session(folder_of(study))
    unbroken = visit(init(tmp_path / "unbroken", design), "bandit", LENGTH)
    assert trials_csv(session)[PLANNED].equals(trials_csv(unbroken)[PLANNED])
    assert replay_session(session).differences == []

    if design == "retest":
        visit(study, "bandit", LENGTH, visit=2)
    command(study, "export", "bids", "--out", tmp_path / "bids")
    validator = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    result = subprocess.run([validator, tmp_path / "bids", "--json"], capture_output=True)
    issues = json.loads(result.stdout)["issues"]["issues"]
    assert ([i for i in issues if i["severity"] == "error"], result.returncode) == ([], 0)
    sidecar = json.loads(next((tmp_path / "bids").rglob("*_beh.json")).read_bytes())
    assert ("what you would have won" in sidecar["Instructions"]) == (design == "retest")


def quick_cohort(tmp_path, design, *changes):
    study, _ = load_settings(init(tmp_path, design), ["bandit.main_trials=48", *changes])
    population = Population.of(study.synthetic.bandit, study.analysis.bandit)
    trials, _ = simulate_cohort(population, study, 8, np.random.default_rng(1))
    check_trials(trials)
    return trials.assign(shown=trials[["left_reward", "right_reward"]].notna().sum(axis=1))


def test_quick_cohorts_follow_feedback_and_the_allocation(tmp_path):
    trials = quick_cohort(tmp_path, "partial-feedback", "groups=[a, b]")
    assert trials.groupby("condition").shown.unique().map(list).to_dict() == {
        "complete": [2],
        "partial": [1],
    }
    firsts = trials.groupby("participant")[["group", "condition"]].first()
    assert firsts.value_counts().tolist() == [2, 2, 2, 2]


def test_quick_cohorts_follow_outcomes_forced_trials_and_visits(tmp_path):
    trials = quick_cohort(tmp_path, "gains-losses", "bandit.forced_share=0.5", "bandit.visits=2")
    outcomes = trials.groupby("condition").left_reward.agg(["min", "max"])
    assert outcomes.to_numpy().tolist() == [[0, 1], [-1, 0]]
    assert trials.query("forced == 1").choice.value_counts().tolist() == [192, 192]
    assert (
        trials.groupby(["participant", "left"])[["visit", "block"]].nunique().eq(1).all(axis=None)
    )


def test_quick_cohorts_see_only_what_they_uncover(tmp_path):
    trials = quick_cohort(tmp_path, "look-to-reveal").query("condition == 'reveal'")
    assert trials.left_reward.notna().equals(trials.left_dwell > 0)
    assert set(trials.shown) >= {1, 2}


def test_agents_refuse_a_design_that_they_cannot_play(tmp_path):
    study, _ = load_settings(init(tmp_path, "forced-choice"))
    with pytest.raises(GazebiasError, match=r"cannot follow this study's bandit\.forced_share"):
        simulate_agents(PAPER, study.bandit, 1, 100)


def test_an_unknown_design_is_refused_with_the_names(tmp_path):
    with pytest.raises(GazebiasError, match="Choose one of paper, forced-choice, gains-losses"):
        init(tmp_path, "partial")
