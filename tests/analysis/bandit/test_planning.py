from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.bandit.planning import recovery
from gazebias.analysis.bandit.planning.effects import aims_of, with_bias
from gazebias.analysis.bandit.simulation.cohort import planned_trials
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.verdict import judgement
from gazebias.analysis.modelling.fitting import fit_model
from gazebias.analysis.planning.power import power_section
from gazebias.analysis.planning.question import question_of
from gazebias.analysis.planning.recovery import recovery_section
from gazebias.sessions.bandit.analysis_settings import BanditCohort
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study

BRIEF = {"bandit": {"min_ess": 100, "max_rhat": 1.05}}
STUDY = Study(analysis=BRIEF)
PAPERS = Population.of(STUDY.synthetic.bandit, STUDY.analysis.bandit)
PLANS = planned_trials(STUDY, 4, np.random.default_rng(0))


def power_of(participants=10, means=(), **options):
    study = Study(analysis=BRIEF, synthetic={"bandit": {"mean": dict(means)}})
    return power_section("bandit", study, participants=[participants], replicates=1, **options)


def found(section, aim):
    (row,) = section.results["power"][aim]["by_participants"].values()
    return row["detected"]


def test_recovery_finds_peoples_parameters_and_tells_a_habit_from_none():
    section = recovery_section(
        "bandit", STUDY, participants=8, replicates=1, models=["m1p", "m1"], workers=1
    )
    results = section.results["recovery"]
    assert results["confusion"]["m1p"] == {"m1": 0, "m1p": 1}
    assert results["people"]["m1"]["log_tau"]["correlation"] > 0.6
    assert abs(results["group"]["m1p"]["stickiness"]["bias"]) < 1


def test_a_cohorts_own_stickiness_is_kept():
    sticky = Population.of(BanditCohort(mean={"stickiness": -0.5}), STUDY.analysis.bandit)
    assert recovery.with_stickiness(sticky) == sticky
    assert recovery.with_stickiness(PAPERS).means["stickiness"] > 0


@pytest.mark.slow
def test_power_finds_a_large_effect_and_calls_an_absent_ones_curve_false_alarms():
    section = power_of(means={"fixation": 0})
    assert (found(section, "interaction"), found(section, "fixation")) == (1, 0)
    assert "false alarms" in section.headlines[1]


@pytest.mark.slow
def test_power_counts_a_reverse_bias_on_its_own_side():
    assert found(power_of(effect={"mean": -0.15}), "interaction") == 1


@pytest.mark.slow
def test_power_finds_a_contrast_that_is_given_in_learning_rates():
    section = power_of(16, by="group", effect={"patient": -0.1, "control": 0.15}, trials=[180])
    results = section.results["power"]
    assert results["contrast"]["true"] == pytest.approx(-0.25)
    assert results["contrast"]["by_trials"][180][16]["detected"] == 1
    assert "0.150 at control and -0.100 at patient" in results["preregistration"]
    assert "16 participants in all, 8 in each of 2 groups" in section.headlines[0]


@given(st.floats(-0.4, 0.4), st.floats(-0.1, 0.1), st.sampled_from(["complete", "partial"]))
def test_a_cohort_has_the_bias_and_the_slope_that_were_asked_for(bias, slope, feedback):
    plans = PLANS.assign(feedback=feedback)
    question = question_of("age", {"mean": bias, "per_sd": slope}, {}, {})
    aims = {aim.key: aim for aim in aims_of(with_bias(PAPERS, plans, question), plans, question)}
    assert aims["interaction"].truth == pytest.approx(bias, abs=1e-5)
    assert aims["contrast"].truth == pytest.approx(slope, rel=0.1, abs=1e-5)


@pytest.mark.parametrize(
    ("by", "effect", "message"),
    [
        ("condition", {"a": 0.1, "b": 0}, "does not vary in this study"),
        (None, {"mean": 1}, "cannot differ by 1"),
    ],
)
def test_an_effect_that_does_not_fit_the_design_is_refused(by, effect, message):
    with pytest.raises(GazebiasError, match=message):
        with_bias(PAPERS, PLANS, question_of(by, effect, {}, {}))


@pytest.mark.slow
def test_an_unsound_fit_detects_and_recovers_nothing(monkeypatch):
    def unsound(*arguments):
        return replace(fit_model(*arguments), problems=("made unsound by the test",))

    for module in (judgement, recovery):
        monkeypatch.setattr(module, "fit_model", unsound)
    section = power_of()
    assert (found(section, "interaction"), section.results["power"]["unsound_fits"]) == (0, 1)
    section = recovery_section("bandit", STUDY, participants=1, replicates=1, models=["m1"])
    assert section.results["recovery"]["unsound_fits"] == 1
    assert "people" not in section.results["recovery"]
