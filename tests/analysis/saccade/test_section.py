import json

import numpy as np
import pandas as pd
import pytest

from gazebias.analysis.across_tasks import across_tasks_section
from gazebias.analysis.planning.recovery import recovery_section
from gazebias.analysis.report.blocks import Paragraph, Section, Table
from gazebias.analysis.report.write import write_report
from gazebias.analysis.saccade.planning.recovery import exact_observer
from gazebias.analysis.saccade.section import saccade_section
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.saccade.settings import SaccadeSettings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.tables import check_trials
from support.saccade_people import FOVEATED, PATCHES, SKIPPED, rule_cohort

pytestmark = pytest.mark.filterwarnings("error")


def section_of(trials, **settings):
    return saccade_section(check_trials(trials), SaccadeAnalysisSettings(**settings))


def text_of(section):
    return " ".join(block.text for block in section.blocks if isinstance(block, Paragraph))


def cautions(section):
    return " ".join(b.text for b in section.blocks if isinstance(b, Paragraph) and b.is_caution)


@pytest.mark.slow
def test_report_holds_the_figures_and_counts_only_completed_main_trials(tmp_path):
    odd_name = r"_$\frac{<b>$"
    trials = rule_cohort(3, belief=0.8).replace({"participant": {"p000": odd_name}})
    trials.loc[trials["trial"] <= 20, "practice"] = 1
    trials.loc[trials["trial"] > 230, "aborted"] = 1
    page = write_report(tmp_path, "Study", [section_of(trials)]).read_text(encoding="utf-8")
    results = json.loads((tmp_path / "results.json").read_bytes())["saccade"]

    kept = trials.query("participant == 'p001' and 20 < trial <= 230")
    person = results["participants"]["p001"]
    assert person["accuracy"] == pytest.approx((kept["choice"] == kept["category"]).mean())
    assert person["informative"] == (kept[FOVEATED[1:]].values != kept[SKIPPED].values).sum()
    assert person["low"] < person["confirmatory"] < person["high"]
    assert person["p_value"] < 0.001
    assert odd_name in results["participants"]
    assert (results["aborts"]["attempts"], results["aborts"]["aborted"]) == (690, 60)
    assert results["verdict"] == "confirmation"
    assert results["exceeds_exact"] and person["exceeds_exact"]
    assert "Saccades show a confirmation bias" in page
    assert all(name in page for name in ("2A", "2B", "2C", "3B", "3C and 3D"))


def test_headline_claims_no_confirmation_for_a_habit():
    section = section_of(rule_cohort(3, repeat=1.2))
    verdict, papers_analysis, next_step, habit = section.headlines
    assert "no clear bias" in verdict and "If this model is right, the data rule out" in verdict
    assert "finds a bias" in papers_analysis and "cannot decide: habits move it" in papers_analysis
    assert "`gazebias power saccade" in next_step
    assert "A habit outweighs the belief" in habit
    assert "share is above a half" in text_of(section)
    assert "a habit for 3" in text_of(section)
    assert section.results["saccade"]["verdict"] == "undecided"


def test_ideal_observers_get_no_verdict_though_they_pass_the_papers_test():
    cohort, rng = SaccadeCohort(sigma_periphery=1.5), np.random.default_rng(0)
    section = section_of(simulate_cohort(cohort, 6, 3000, 0.7, rng, exact_observer))
    results = section.results["saccade"]
    assert (results["verdict"], results["against_half"]["result"]) == ("undecided", "above")
    assert results["belief"]["low"] > 0
    assert section.headlines[0].startswith("Saccades show no clear bias beyond that of an ideal")
    assert "in 6 of 6 people, and none would" in text_of(section)


def test_headline_says_when_a_habit_outweighs_the_belief():
    bias, grounds, _, habit = section_of(rule_cohort(4, 5000, belief=0.4, repeat=1.2)).headlines
    assert "confirmation bias" in bias and "other mechanisms remain possible" in grounds
    assert "A habit outweighs the belief: the coefficient of the orientation just foveated" in habit


def test_late_changes_are_reported_and_can_be_left_out():
    trials = rule_cohort(1).assign(late_changes=[2] * 30 + [0] * 170 + [np.nan] * 50)
    kept, dropped = (section_of(trials, exclude_late_changes=drop) for drop in (False, True))
    for section, count in ((kept, 250), (dropped, 220)):
        assert section.results["saccade"]["participants"]["p000"]["trials"] == count
        assert [len(t.rows) for t in section.tables if t.name == "saccade_trials"] == [count]
        assert section.results["saccade"]["changed_in_flight"] == pytest.approx(0.9)
    assert "one person, so no group estimate" in kept.headlines[0]


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda t: t.head(3), id="three trials"),
        pytest.param(lambda t: t.assign(choice=1), id="one key"),
        pytest.param(lambda t: t.assign(**dict.fromkeys(PATCHES, 1)), id="no pairs differ"),
        pytest.param(lambda t: t.assign(aborted=1), id="all aborted"),
        pytest.param(lambda t: t.assign(practice=1), id="all practice"),
    ],
)
def test_degenerate_data_give_a_note_and_no_finding(tmp_path, spoil):
    section = section_of(spoil(rule_cohort(2, 100, belief=2)))
    assert section.results["saccade"]["verdict"] == "belief unknown"
    assert "could not be measured" in section.headlines[0]
    assert "p000" in cautions(section)
    assert write_report(tmp_path, "Study", [section]).exists()


def both_tasks(people, slope):
    rng = np.random.default_rng(0)
    names, bias = [f"p{n}" for n in range(people)], rng.normal(size=people)
    share = 0.6 + slope * bias + rng.normal(0, 0.02, people)
    terms = pd.DataFrame({"participant": names, "mean": bias, "low": bias - 1, "high": bias + 1})
    saccade = pd.DataFrame({"participant": names, "confirmatory": share, "verdict": "undecided"})
    saccade = saccade.assign(low=share - 0.05, high=share + 0.05)
    return [
        Section("Bandit", [Table("bandit_person_bias", "", terms)]),
        Section("Saccade", [Table("saccade_participants", "", saccade[::-1])]),
    ]


@pytest.mark.parametrize(
    ("people", "slope", "words"),
    [(20, 0.05, "go together"), (20, -0.05, "less of"), (20, 0, "No clear"), (3, 1, "at least 4")],
)
def test_one_bias_against_the_other(people, slope, words):
    section = across_tasks_section(both_tasks(people, slope))
    assert words in section.headlines[0]
    assert section.results["across_tasks"]["people"] == people


def test_nothing_is_compared_unless_someone_did_both_tasks():
    bandit, saccade = both_tasks(5, 0)
    assert across_tasks_section([saccade]) is None
    saccade.blocks[0].rows["participant"] += "x"
    assert across_tasks_section([bandit, saccade]) is None


def test_recovery_study():
    study = Study(saccade=SaccadeSettings(visits=1, blocks=5))
    results = recovery_section("saccade", study, participants=4, replicates=1, workers=1).results[
        "recovery"
    ]
    assert results["trials"] == 250
    assert results["regions"][0]["tells_1_from_100"] == 1
    assert results["kinds"]["repeats the orientation"]["significant"] == 1
    assert results["confusion"]["habit"]["habit"] == 1
    assert results["kinds"]["sampling observer"]["group_called_confirmation"] == 1
    assert results["kinds"]["exact observer"]["group_called_confirmation"] == 0
