"""Other numbers of saccades, a cue, a rating, a high match probability, and a misjudged one."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.planning.power import power_section
from gazebias.analysis.report.write import write_report
from gazebias.analysis.saccade.behaviour.stratified import expected_effect
from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.fitting.posterior import ACCOUNTS, CANNOT_TELL
from gazebias.analysis.saccade.observer_map.grid import MapSettings, simulate_grid
from gazebias.analysis.saccade.planning.recovery import (
    exact_observer,
    overrating_observer,
    plan_recovery,
)
from gazebias.analysis.saccade.report.confidence import confidence_part
from gazebias.analysis.saccade.report.verdict import verdict_headlines
from gazebias.analysis.saccade.section import saccade_section
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort, simulate_person
from gazebias.analysis.saccade.simulation.observer import Observer, ObserverParameters
from gazebias.analysis.saccade.verdict.accounts import GroupAccounts
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.settings.study import Study
from gazebias.sessions.tables import check_trials
from support.saccade_people import rule_cohort

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = SaccadeAnalysisSettings()
COHORT = SaccadeCohort(sigma_periphery=1, n_cognitive_log_sd=0)
# Each design's table takes seconds to make, so the tests share these.
CUED = TrialDesign(saccades=2, prior_validity=0.8)
HIGH = TrialDesign(0.85)
LONG = TrialDesign(saccades=5)
CUED_STUDY = {"saccades": 2, "prior_validity": 0.8}


def study_of(design, player=Observer, people=4, trials=1500, cohort=COHORT):
    return simulate_cohort(cohort, people, trials, design, np.random.default_rng(0), player)


@pytest.mark.parametrize("design", [CUED, HIGH, pytest.param(LONG, marks=pytest.mark.slow)])
def test_only_the_biased_get_the_verdict(design):
    studies = {
        "one sample": study_of(design),
        "exact": study_of(design, exact_observer),
        "habit": rule_cohort(4, 1500, design=design, repeat=1.0, clockwise=0.5),
    }
    verdicts = [analyse_trials(trials, SETTINGS).overall.verdict for trials in studies.values()]
    assert verdicts == ["confirmation", "undecided", "undecided"]


def test_at_a_high_match_probability_only_the_signature_shows_the_papers_observer():
    findings = analyse_trials(study_of(HIGH, people=6, trials=3000), SETTINGS)
    assert findings.overall.excess.sign == 0
    assert findings.overall.excesses["signature"].mean == pytest.approx(0.85, abs=0.25)
    assert "(its signature) decides too" in verdict_headlines(findings, [])[1]


def test_a_difference_in_the_papers_bias_is_found_at_a_high_match_probability():
    biased, exact = (study_of(HIGH, player, 5, 2500) for player in (Observer, exact_observer))
    exact["participant"] += "x"
    trials = pd.concat([biased.assign(group="b"), exact.assign(group="a")], ignore_index=True)
    (comparison,) = analyse_trials(trials, SETTINGS, ["group"]).comparisons.by_column
    (change,) = comparison.share.changes
    assert comparison.excesses["excess"].changes[change].sign == 0
    assert comparison.share.is_found(change)


def test_the_papers_design_has_no_second_test():
    assert list(analyse_trials(rule_cohort(2), SETTINGS).overall.excesses) == ["belief"]


def test_one_saccade_without_a_cue_is_said_to_decide_nothing():
    findings = analyse_trials(study_of(TrialDesign(saccades=1), trials=250), SETTINGS)
    assert findings.overall.verdict == "undecided"
    assert "no number of people would decide" in verdict_headlines(findings, [])[1]


@pytest.mark.slow
def test_a_report_follows_cues_and_ratings_that_change_from_trial_to_trial(tmp_path):
    designs = {"cued": CUED._replace(confidence_levels=4), "plain": TrialDesign(saccades=2)}
    cohort = COHORT.model_copy(update={"shifts": {"condition": {"cued": {}, "plain": {}}}})
    trials = study_of(designs, cohort=cohort).sample(frac=1, random_state=0)
    trials["trial"] = trials.groupby("participant").cumcount() + 1
    section = saccade_section(check_trials(trials), SETTINGS, by=["condition"])
    page = write_report(tmp_path, "Study", [section]).read_text(encoding="utf-8")
    results = section.results["saccade"]
    assert results["verdict"] == "confirmation"
    assert results["prior_excess"]["low"] > 0
    assert results["confidence"]["right_over_wrong"]["low"] > 0.6
    weights = results["participants"]["001"]["weights"]
    assert weights["prior"]["low"] > 0 and "fovea_4" not in weights
    assert "The cue, which sets the belief by design" in page


def test_a_cue_that_people_ignore_draws_no_saccades():
    trials, rng = study_of(TrialDesign(saccades=2), trials=5000), np.random.default_rng(1)
    cue = trials["category"] * np.where(rng.random(len(trials)) < 0.8, 1, -1)
    overall = analyse_trials(trials.assign(prior=cue, prior_validity=0.8), SETTINGS).overall
    assert overall.coefficients["prior"].mean == pytest.approx(0, abs=0.1)


def test_ratings_that_say_nothing_score_a_half():
    trials = study_of(0.7, people=6)
    trials["confidence"] = np.random.default_rng(1).integers(0, 100, len(trials))
    results = confidence_part(analyse_trials(trials, SETTINGS).members).results["confidence"]
    assert [test["mean"] for test in results.values()] == pytest.approx([0.5, 0.5], abs=0.025)


def test_the_observers_ratings_state_its_chance_of_being_right():
    design = CUED._replace(confidence_levels=5)
    trials = simulate_person(ObserverParameters(1.0), 50_000, design, np.random.default_rng(0))
    accuracy = trials["choice"].eq(trials["category"]).groupby(trials["confidence"]).mean()
    assert list(accuracy) == pytest.approx([0.55, 0.65, 0.75, 0.85, 0.95], abs=0.03)


@pytest.mark.parametrize("design", [CUED, LONG])
def test_the_map_follows_the_design(design):
    trials = simulate_person(ObserverParameters(1.0), 40_000, design, np.random.default_rng(0))
    settings = MapSettings(40_000, saccades=design.saccades, prior_validity=design.prior_validity)
    (accuracy,) = simulate_grid([1.0], 100, [1], settings)["accuracy"]
    assert accuracy == pytest.approx(trials["choice"].eq(trials["category"]).mean(), abs=0.008)


@pytest.mark.parametrize(
    ("player", "people", "trials", "cause", "words"),
    [
        (Observer, 6, 3000, "sampling", "favour the paper's sampling observer over"),
        (overrating_observer, 6, 3000, "misjudging", "no evidence of sampling"),
        (Observer, 2, 600, CANNOT_TELL, "cannot tell the paper's sampling observer from"),
    ],
)
def test_the_headline_says_what_causes_a_bias(player, people, trials, cause, words):
    findings = analyse_trials(study_of(0.7, player, people, trials), SETTINGS)
    assert findings.accounts.sampling_or_misjudging == cause
    assert words in verdict_headlines(findings, [])[-1]


@pytest.mark.parametrize(
    ("log_factors", "cause"),
    [
        ([1, 2, 1, 2], "sampling"),
        ([-5], "misjudging"),
        ([0.1, 0.11, 0.12], CANNOT_TELL),
        ([60, -1, -1, -1], CANNOT_TELL),
    ],
)
def test_an_account_needs_a_decisive_factor_that_holds_over_people(log_factors, cause):
    fits = [
        SimpleNamespace(log_evidence=dict.fromkeys(ACCOUNTS, 0.0) | {"sampling": factor})
        for factor in log_factors
    ]
    assert GroupAccounts(fits).sampling_or_misjudging == cause


def test_power_follows_the_design():
    study = Study.model_validate({"saccade": CUED_STUDY})
    options = {"participants": [5], "trials": [500], "replicates": 1, "workers": 1}
    results = power_section("saccade", study, **options).results["power"]
    assert results["confirmation"]["by_participants"][5]["detected"] == 1
    assert "2 saccades at a match probability of 0.7 after a cue" in results["preregistration"]


def test_recovery_follows_each_condition():
    conditions = {"cued": {}, "plain": {"prior_validity": None}}
    task = CUED_STUDY | {"conditions": conditions, "conditions_by": "trial"}
    plan = plan_recovery(Study.model_validate({"saccade": task}), (), ())
    _, regions, kinds = plan.batches
    cell = {"sigma_periphery": 1.0, "n_cognitive": 1, "participants": 5, "replicate": 1}
    people = pd.DataFrame(regions.cohort_once(seed=0, **regions.given, **cell)["people"])
    assert people["fitted_sigma_periphery"].median() == pytest.approx(1, abs=0.15)
    assert people["fitted_n_cognitive"].median() == 1
    played = simulate_cohort(
        kinds.given["cohort"], 1, 100, kinds.given["designs"], np.random.default_rng(0)
    )
    assert played.groupby("condition")["prior"].count().to_dict() == {"cued": 50, "plain": 0}


def test_a_stratum_that_never_occurs_adds_nothing_to_an_expected_effect():
    cause, outcome = np.array([1.0, 1, -1, -1, 1]), np.array([1, 0, 1, 0, 1])
    frequencies = np.array([[3.0, 1, 1, 3, 0]])
    assert expected_effect(cause, outcome, [[0, 0, 0, 0, 1]], frequencies) == pytest.approx([1.0])
