"""The top of a bandit report: its numbers, in a browser, and the commands that it suggests."""

import json
import shlex

import numpy as np
import pytest
from typer.testing import CliRunner

import gazebias as gb
from gazebias.analysis.bandit.report.next_step import bias_to_look_for, people_needed
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.planning import power
from gazebias.analysis.report.blocks import Section
from gazebias.cli.main import app
from support.browser import browser
from support.headlines import assert_headlines_match

QUICK = {"analysis.bandit.min_ess": 100, "analysis.bandit.max_rhat": 1.05}
HABIT_ALONE = {"intercept": -2.1, "stickiness": 2.5, "trace_rate": -1}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture(scope="module")
def habit_report(tmp_path_factory):
    """People with a habit and no bias, whom the paper's own model calls biased."""
    trials = gb.simulate("m1p", 10, mean=HABIT_ALONE, seed=1)
    return gb.analyze(
        trials, tmp_path_factory.mktemp("out"), models="m6,wide", settings=QUICK
    ).parent


def results_of(out):
    return json.loads((out / "results.json").read_bytes())["bandit"]


@pytest.mark.slow
def test_the_headline_numbers_are_those_of_the_results(page, habit_report):
    text = assert_headlines_match(
        page,
        habit_report,
        {
            "learning rate was": "bandit.verdict_rates.confirmatory",
            "confirmatory outcomes and": "bandit.verdict_rates.disconfirmatory",
            "a difference of": "bandit.bias",
            "If the model is right, the data rule out a bias above": "bandit.bias.high",
            "finds confirmation bias, with rates that differ by": "bandit.papers_model.bias",
            "repeat earlier choices whatever came of them (by up to": "bandit.habit.mean",
            "The difference becomes": "bandit.bias_before_calibration.mean",
            "log odds differ by": "bandit.looking_effect",
        },
    )
    assert "Undecided:" in text and "This is an association" in text
    assert results_of(habit_report)["looking_basis"] == "dwell"
    with pytest.raises(AssertionError, match="but the page has"):
        assert_headlines_match(page, habit_report, {"a difference of": "bandit.papers_model.bias"})


@pytest.mark.slow
def test_real_peoples_report_leads_from_the_papers_finding_to_the_verdict(page, shared, tmp_path):
    choices = shared / "choices/palminteri2017_exp2.csv"
    gb.analyze(choices, tmp_path, models="m5,m5p,wide", settings=QUICK)
    steps = "bandit", "bias_by_analysis"
    expected = {
        "learning rate was": "bandit.verdict_rates.confirmatory",
        "confirmatory outcomes and": "bandit.verdict_rates.disconfirmatory",
        "a difference of": "bandit.bias",
        "Model 5 finds confirmation bias, with rates that differ by": (*steps, "Model 5"),
        "The difference becomes": (*steps, "Model 5 with habit", "mean"),
        "with one habit in the model": (*steps, "Wide model, as fitted", "mean"),
        "20 participants (": "bandit.performance.choices",
        "earned a reward in": "bandit.performance.reward.mean",
    }
    text = assert_headlines_match(page, tmp_path, expected)
    assert "gazebias init follow-up --design bias-or-habit" in text


@pytest.mark.slow
def test_a_card_gives_the_persons_numbers_under_each_models_name(page, habit_report):
    results = results_of(habit_report)
    page.open(habit_report / "report.html")
    card = page.value("document.querySelector('.card:not(.amiss)').textContent").strip()
    person = next(name for name in results["person_bias"] if card.startswith(name))
    bias, rates = results["person_bias"][person]["mean"], results["person_verdict_rates"][person]
    assert rates["confirmatory"] - rates["disconfirmatory"] == pytest.approx(bias)
    wide, papers = card.split("In the paper's Model 6")
    assert f"In the wide model, the learning rate is {rates['confirmatory']:z.3f}" in wide
    assert f"the bias is {bias:z.3f}" in wide
    assert f"is {results['person_learning_rates'][person]['difference']:z.3f}" in papers


@pytest.mark.slow
def test_the_rates_errors_include_what_peoples_estimates_share(habit_report):
    results = results_of(habit_report)
    for cell, error in results["learning_rates_se"].items():
        rates = [person[cell] for person in results["person_learning_rates"].values()]
        assert error > np.std(rates) / np.sqrt(len(rates))


@pytest.mark.slow
def test_the_suggested_commands_work_when_pasted(page, habit_report, tmp_path, monkeypatch):
    asked = []
    # The simulations take minutes, and have tests of their own.
    monkeypatch.setattr(
        power, "power_section", lambda _, study, *a, **k: asked.append(study) or Section("Power")
    )
    monkeypatch.chdir(tmp_path)
    page.open(habit_report / "report.html")
    commands = page.value("[...document.querySelectorAll('.command')].map(c => c.textContent)")
    assert [shlex.split(line)[1] for line in commands] == ["init", "power", "init"]
    for line in commands:
        assert CliRunner().invoke(app, shlex.split(line)[1:]).exit_code == 0, line
    assert asked[0].bandit.no_feedback_share > 0


@pytest.mark.slow
def test_dealt_durations_give_an_effect_without_any_gaze(page, tmp_path):
    timed = {"bandit.reveal": "timed", "bandit.reveal_ms": [600, 2400]}
    trials = gb.simulate("m6", 8, mean={"fixation": 4, "intercept": -3}, settings=timed, seed=1)
    blind = trials.drop(columns=["left_dwell", "right_dwell"])
    gb.analyze(blind, tmp_path, models="wide", settings=QUICK)
    text = assert_headlines_match(page, tmp_path, {"log odds by": "bandit.looking_effect"})
    assert "Showing an outcome for longer caused more learning" in text
    results = results_of(tmp_path)
    assert results["looking_basis"] == "assigned"
    # Synthetic people look for 70% of a showing.
    assert results["looking_effect"]["low"] < 0.7 * 4 < results["looking_effect"]["high"]
    assert "dealt at random" in (tmp_path / "report.html").read_text("utf-8").split("Methods")[-1]


def test_the_people_needed_follow_the_usual_formula():
    # 20 people give an SD of 0.05, and 80% power needs one of 0.05 / 2.8.
    assert people_needed(Estimate.from_standard_error(0.01, 0.05), 20, 0.05) == 160
    assert bias_to_look_for(Estimate(0.01, -0.09, 0.11)) == 0.05
    assert bias_to_look_for(Estimate(0.0, -0.02, 0.021)) == 0.01
