import json

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.report.write import write_report
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.planning.recovery import exact_observer
from gazebias.analysis.saccade.section import saccade_section
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.tables import check_trials
from support.saccade_people import rule_cohort

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = SaccadeAnalysisSettings()


def joined(column, tables):
    """The same people at each level, unless the column is group."""
    trials = pd.concat([rows.assign(**{column: level}) for level, rows in tables.items()])
    if column == "group":
        trials["participant"] += trials["group"]
    return trials.assign(trial=np.arange(len(trials)) + 1).reset_index(drop=True)


def contrasts(trials, *by):
    found = analyse_trials(trials, SETTINGS, by).comparisons
    return {each.share.factor.name: each.share for each in found.by_column}


def test_one_person_who_changes_sides_between_visits_is_not_called_unbiased():
    visits = {1: rule_cohort(1, belief=0.7), 2: rule_cohort(1, seed=1, belief=-0.8)}
    section = saccade_section(check_trials(joined("visit", visits)), SETTINGS, by=["visit"])
    results = section.results["saccade"]
    assert results["verdict"] == results["participants"]["p000"]["verdict"] == "mixed"
    assert "differs by visit" in section.headlines[0]
    first, second = results["by"]["visit"]["levels"].values()
    assert second["high"] < 0.4 < 0.57 < first["low"]
    assert results["by"]["visit"]["difference"]["found"]


@pytest.mark.slow
def test_opposite_groups_do_not_hide_behind_their_mean(tmp_path):
    groups = {"patient": rule_cohort(4, belief=-0.7), "control": rule_cohort(5, seed=1, belief=0.7)}
    section = saccade_section(check_trials(joined("group", groups)), SETTINGS, by=["group"])
    write_report(tmp_path, "Study", [section])
    results = json.loads((tmp_path / "results.json").read_bytes())["saccade"]
    assert results["verdict"] == "mixed"
    assert results["by"]["group"]["difference"]["mean"] == pytest.approx(-0.32, abs=0.05)
    assert (tmp_path / "figures" / "saccade_by_group.svg").exists()
    assert len(pd.read_csv(tmp_path / "tables" / "saccade_cells.csv")) == 9


def test_people_who_change_in_opposite_ways_are_named_and_unreliable():
    up, down = (rule_cohort(6, seed=seed, belief=b) for seed, b in enumerate((0.8, -0.8)))
    early = up["participant"] < "p003"
    visits = {1: pd.concat([up[early], down[~early]]), 2: pd.concat([down[early], up[~early]])}
    found = analyse_trials(joined("visit", visits), SETTINGS, ["visit"])
    assert {person.verdict for person in found.people} == {"mixed"}
    (visit,) = found.comparisons.by_column
    assert visit.share.changes["2 - 1"].sign == 0
    assert visit.share.reliability.high < 0


@pytest.mark.slow
def test_stable_people_are_reliable_though_one_missed_a_visit():
    cohort = SaccadeCohort(shifts={"visit": {1: {}, 2: {}}}, shift_scale=0, n_cognitive_log_sd=1)
    trials = simulate_cohort(cohort, 20, 800, 0.7, np.random.default_rng(0))
    trials = trials.query("participant != '001' or visit == '1'")
    (visit,) = analyse_trials(trials, SETTINGS, ["visit"]).comparisons.by_column
    assert 0.6 < visit.raw_reliability < visit.share.reliability.mean


def test_groups_that_differ_only_in_a_habit_give_no_finding():
    groups = {"a": rule_cohort(6), "b": rule_cohort(6, seed=1, repeat=1)}
    contrast = contrasts(joined("group", groups), "group")["group"]
    assert contrast.changes["b - a"].low > 0.1
    assert not contrast.is_found("b - a")


def test_ideal_observers_at_two_match_rates_give_no_finding():
    cohort = SaccadeCohort(sigma_periphery=1.5, shifts={"condition": {"a": {}, "b": {}}})
    cohort, rng = cohort.model_copy(update={"shift_scale": 0}), np.random.default_rng(0)
    trials = simulate_cohort(cohort, 8, 2000, {"a": 0.7, "b": 0.9}, rng, exact_observer)
    contrast = contrasts(trials, "condition")["condition"]
    assert contrast.changes["b - a"].low > 0.03
    assert not contrast.is_found("b - a")


@pytest.mark.slow
def test_each_column_of_a_crossed_design_gets_its_own_effect():
    shifts = {
        "group": {"a": {}, "b": {}},
        "condition": {"easy": {}, "hard": {"confirming": -0.3}},
        "age": {"per_sd": {"confirming": 0.2}},
    }
    trials = simulate_cohort(SaccadeCohort(shifts=shifts), 24, 600, 0.7, np.random.default_rng(0))
    found = contrasts(trials, *shifts)
    assert found["group"].changes["b - a"].sign == 0
    assert found["condition"].changes["hard - easy"].high < -0.1
    assert found["age"].changes["per SD"].low > 0.05
    assert found["condition"].is_found("hard - easy") and found["age"].is_found("per SD")


def test_a_score_that_changes_from_trial_to_trial_has_a_slope():
    halves = {0: rule_cohort(8, 300), 1: rule_cohort(8, 300, seed=1, belief=1)}
    trials = joined("half", halves)
    trials["time"] = trials["half"] + np.random.default_rng(0).random(len(trials))
    assert contrasts(trials, "time")["time"].is_found("per SD")


def test_a_column_that_cannot_be_compared_is_named_and_costs_no_other():
    trials = joined("condition", {"a": rule_cohort(2), "b": rule_cohort(2, seed=1)})
    trials["visit"] = trials["condition"].map({"a": 1, "b": 2})
    by = ["condition", "visit", "age"]
    section = saccade_section(check_trials(trials), SETTINGS, by=by)
    assert list(section.results["saccade"]["by"]) == ["condition"]
    said = " ".join(section.headlines)
    assert "by visit. It follows from condition" in said and "no column 'age'" in said
