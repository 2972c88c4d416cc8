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
from gazebias.analysis.bandit.behaviour.inclusion import inclusion_log
from gazebias.analysis.bandit.simulation.cohort import simulate_cohort
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.cli.main import app
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import DESIGNS
from gazebias.sessions.tables import check_trials
from support.bandit_cohorts import with_guesser
from support.kills import finish, kill_once
from support.studies import command, folder_of
from support.visits import trials_csv, visit

LENGTH = "bandit.main_trials=24"
PLANNED = {
    "bandit": ["trial", "block", "condition", "forced", "left", "right", "left_p", "right_p"],
    "saccade": ["trial", "block", "condition", "category", "prior", "fovea_1"],
}


def init(folder, design):
    result = CliRunner().invoke(app, ["init", str(folder), "--design", design, "--seed", "4"])
    if result.exception:
        raise result.exception
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_it_survives_kills_and_its_export_is_valid(tmp_path, request, design):
    study, rng = init(tmp_path / "study", design), np.random.default_rng(len(design))
    task = load_settings(study)[0].tasks[0]
    # Aborts, which decide a saccade trial's condition, are a matter of luck after each resume.
    changes = [LENGTH] if task == "bandit" else ["synthetic.mistake_probability=0"]
    for _ in range(max(1, request.config.getoption("--kills") // 8)):
        kill_once(study, task, changes, rng)
    finish(study, task, changes)
    session = read_session(folder_of(study, session=f"{task}-1"))
    unbroken = visit(init(tmp_path / "unbroken", design), task, *changes)
    assert trials_csv(session)[PLANNED[task]].equals(trials_csv(unbroken)[PLANNED[task]])
    assert replay_session(session).differences == []

    if design == "retest":
        visit(study, "bandit", LENGTH, visit=2)
    command(study, "export", "bids", "--out", tmp_path / "bids")
    validator = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    result = subprocess.run([validator, tmp_path / "bids", "--json"], capture_output=True)
    issues = json.loads(result.stdout)["issues"]["issues"]
    assert ([i for i in issues if i["severity"] == "error"], result.returncode) == ([], 0)
    sidecar = json.loads(next((tmp_path / "bids").rglob("*_beh.json")).read_bytes())
    assert ("what you would have won" in sidecar["Instructions"]) == (design in ("retest", "eeg"))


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


def test_the_papers_design_comes_with_a_word_on_the_better_one(tmp_path):
    def printed(name, *words):
        return CliRunner().invoke(app, ["init", str(tmp_path / name), *words]).output

    assert "--design bias-or-habit" in printed("default")
    assert "recommend" not in printed("taken", "--design", "bias-or-habit")
    assert "recommend" not in printed("other task", "--set", "tasks=[saccade]")


def test_bias_or_habit_lasts_no_longer_than_the_papers_and_tells_who_is_learning(tmp_path):
    def seconds(bandit):
        until_choice_ms = bandit.between_trials_ms + 1000
        brief_ms = bandit.no_feedback_share * bandit.feedback_period_ms("none", {})
        whole_ms = (1 - bandit.no_feedback_share) * (bandit.fixation_hold_ms + bandit.feedback_ms)
        return bandit.main_trials * (until_choice_ms + brief_ms + whole_ms) / 1000

    study, _ = load_settings(init(tmp_path, "bias-or-habit"))
    assert seconds(study.bandit) <= seconds(Study().bandit)
    population = Population.of(study.synthetic.bandit, study.analysis.bandit)
    trials, _ = simulate_cohort(population, study, 12, np.random.default_rng(1))
    assert trials.left_reward.isna().mean() == pytest.approx(0.8)
    log = inclusion_log(with_guesser(trials, "sim001"), study.analysis.bandit)
    assert log.included.tolist() == [False] + [True] * 11


def test_agents_refuse_a_design_that_they_cannot_play(tmp_path):
    study, _ = load_settings(init(tmp_path, "forced-choice"))
    with pytest.raises(GazebiasError, match=r"cannot follow this study's bandit\.forced_share"):
        simulate_agents(PAPER, study.bandit, 1, 100)


def test_an_unknown_design_is_refused_with_the_names(tmp_path):
    with pytest.raises(GazebiasError, match="Choose one of paper, bias-or-habit, "):
        init(tmp_path, "partial")
