import json

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.bandit.agents.strategies import fitted_population
from gazebias.analysis.bandit.section import bandit_section
from gazebias.analysis.report.blocks import Figure, Paragraph
from gazebias.analysis.report.write import write_report
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import check_trials
from support.bandit_cohorts import cohort_trials, looks_of, with_guesser

pytestmark = pytest.mark.slow

SETTINGS = BanditAnalysisSettings(bootstrap_draws=200)
DWELLS = ["left_dwell", "right_dwell"]


def section_of(trials, models=(), **options):
    return bandit_section(check_trials(trials), SETTINGS, 1, models=models, **options)


def text_of(section):
    return " ".join(block.text for block in section.blocks if isinstance(block, Paragraph))


@pytest.fixture(scope="module")
def trials():
    return with_guesser(cohort_trials(7), "sim002")


@pytest.fixture(scope="module")
def whole(trials, tmp_path_factory):
    section = section_of(trials, ["m6", "m6p"], looks=looks_of(trials))
    out = tmp_path_factory.mktemp("report")
    write_report(out, "Study", [section])
    return section, out, json.loads((out / "results.json").read_bytes())["bandit"]


def test_the_verdict_leads_and_behaviour_comes_before_models(whole):
    section, _, results = whole
    assert results["verdict"] == "confirmation"
    assert section.headlines[0].startswith(results["verdict_reason"])
    figures = [block.name for block in section.blocks if isinstance(block, Figure)]
    order = ["bandit_learning_curve", "bandit_dwell", "bandit_verdict", "bandit_predictive_checks"]
    assert [name for name in figures if name in order] == order
    assert section.picture.source["mean"].tolist() == [results["bias"]["mean"]]


def test_every_figure_is_saved_with_its_source(whole):
    section, out, _ = whole
    names = [table.name for table in section.tables]
    assert len(set(names)) == len(names)
    for name in ("learning_curve", "dwell", "dwell_given_look", "fixation_time_course"):
        assert (out / "figures" / f"bandit_{name}.svg").is_file()
    assert pd.read_csv(out / "tables" / "bandit_dwell_people.csv")["participant"].nunique() == 6


def test_the_guesser_is_excluded_from_everything_and_both_samples_are_reported(whole):
    section, out, results = whole
    assert results["excluded"] == ["sim002"]
    assert "excluded 1 of 7 participants" in text_of(section)
    assert len(pd.read_csv(out / "tables" / "bandit_inclusion.csv")) == 7
    analysed = pd.read_csv(out / "tables" / "bandit_trials.csv")
    assert (len(analysed), analysed["participant"].nunique()) == (6 * 240, 6)
    assert "sim002" not in results["person_learning_rates"]
    kept, everyone = results["with_exclusions"], results["without_exclusions"]
    assert kept["better_option"] == results["performance"]["better_option"]
    assert kept["chosen_rewarded_dwell_ms"] == pytest.approx(results["dwell_ms"]["chosen_rewarded"])
    assert everyone["better_option"]["participants"] == 7
    assert everyone["better_option"]["mean"] < kept["better_option"]["mean"] - 0.02


def test_the_regression_uses_the_models_prediction_errors(whole):
    terms = whole[2]["look_regression"]["terms"]
    assert terms["missed_opportunity"]["z"] > 3
    assert terms["absolute_prediction_error"]["se"] > 0


def test_agents_can_imitate_the_fitted_study(whole):
    _, out, results = whole
    population = fitted_population(out)
    assert population.rates == results["learning_rates"]
    assert np.log(population.tau) == pytest.approx(results["models"]["m6"]["mean"]["log_tau"])
    rates = pd.read_csv(out / "tables" / "bandit_trialwise.csv")["learning_rate"]
    assert population.average_rate == pytest.approx(rates.mean(), abs=0.005)


def test_practice_rows_change_nothing(trials):
    main = trials[trials["trial"] > 200]
    practice = trials[trials["trial"] <= 20].assign(practice=1)
    with_practice = section_of(pd.concat([practice, main]), looks=looks_of(trials))
    assert json.dumps(with_practice.results, default=int) == json.dumps(
        section_of(main).results, default=int
    )


def test_dwell_times_follow_the_length_of_feedback(trials):
    rows = trials[:24].drop(columns="feedback_ms")
    short, usual = (section_of(rows, feedback_ms=ms).results for ms in (1500, 3000))
    for cell, dwell in usual["bandit"]["dwell_ms"].items():
        assert short["bandit"]["dwell_ms"][cell]["mean"] == pytest.approx(dwell["mean"] / 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("change", "notes"),
    [
        (lambda rows: rows[:3], ["Nobody passed", "at least 40 trials", "needs the times"]),
        (lambda rows: rows.assign(choice="left"), ["Nobody passed", "analysed all the same"]),
        (lambda rows: rows.drop(columns=["left_p", "right_p"]), ["could not run", "No better"]),
        (lambda rows: rows.drop(columns=DWELLS), ["No trial has a dwell"]),
        (lambda rows: rows.assign(left_dwell=0, right_dwell=0), ["No look at an outcome"]),
        (lambda rows: rows.assign(left_dwell=0.2, right_dwell=0.2), ["always or never looked"]),
        (lambda rows: rows.assign(left_reward=1, right_reward=1), ["never occurred"]),
        (lambda rows: rows.assign(practice=1), ["nothing to analyse"]),
    ],
)
def test_degenerate_data_get_a_note_and_no_finding(trials, change, notes):
    section = section_of(change(trials[:120]))
    assert [note for note in notes if note not in text_of(section)] == []
    assert section.results["bandit"]["verdict"] == "undecided"
    assert not section.results["bandit"].get("excluded")


def test_sessions_that_logged_no_look_skip_the_time_course(trials):
    no_looks = pd.DataFrame([], columns=looks_of(trials).columns)
    assert "needs the times" in text_of(section_of(trials[:24], looks=no_looks))


def test_an_unknown_model_is_refused_even_with_nothing_to_fit(trials):
    with pytest.raises(GazebiasError, match="no model named 'm7'"):
        section_of(trials[:3].assign(practice=1), ["m7"])
