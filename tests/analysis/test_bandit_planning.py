from dataclasses import replace

import pytest

from gazebias.analysis.bandit.fitting import fit_model
from gazebias.analysis.bandit.planning import power, recovery
from gazebias.sessions.settings.bandit import BanditSettings
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings, BanditCohort

TASK, SETTINGS = BanditSettings(), BanditAnalysisSettings(min_ess=100, max_rhat=1.05)


def power_of(participants=6, **means):
    cohort = BanditCohort.model_validate({"mean": means})
    return power.power_section(cohort, TASK, SETTINGS, 1, sizes=[participants], replicates=1)


def found(section, term):
    (row,) = section.results["power"][term]["by_participants"].values()
    return row["detected"]


def test_recovery_finds_peoples_terms_and_tells_a_habit_from_none():
    section = recovery.recovery_section(
        BanditCohort(),
        TASK,
        SETTINGS,
        1,
        participants=8,
        replicates=1,
        models=["m1p", "m1"],
        workers=1,
    )
    results = section.results["recovery"]
    assert results["confusion"]["m1p"] == {"m1": 0, "m1p": 1}
    assert results["people"]["m1"]["log_tau"]["correlation"] > 0.6
    assert abs(results["group"]["m1p"]["stickiness"]["bias"]) < 1


def test_a_cohorts_own_stickiness_is_kept():
    sticky = BanditCohort.model_validate({"mean": {"stickiness": -0.5}})
    assert recovery.with_stickiness(sticky) == sticky
    assert recovery.with_stickiness(BanditCohort()).mean["stickiness"] > 0


def test_power_finds_a_large_effect_and_calls_an_absent_ones_curve_false_alarms():
    section = power_of(fixation=0)
    assert (found(section, "interaction"), found(section, "fixation")) == (1, 0)
    assert "false alarms" in section.headlines[1]


def test_power_counts_a_reverse_bias_on_its_own_side():
    section = power_of(intercept=-3.2, rewarded=1.6, chosen=1.6, interaction=-3.2, fixation=0)
    assert found(section, "interaction") == 1


@pytest.fixture
def unsound_fits(monkeypatch):
    def unsound(*arguments):
        return replace(fit_model(*arguments), problems=("made unsound by the test",))

    for module in (power, recovery):
        monkeypatch.setattr(module, "fit_model", unsound)


def test_an_unsound_fit_detects_and_recovers_nothing(unsound_fits):
    section = power_of()
    assert (found(section, "interaction"), section.results["power"]["unsound_fits"]) == (0, 1)
    section = recovery.recovery_section(
        BanditCohort(), TASK, SETTINGS, 1, participants=1, replicates=1, models=["m1"]
    )
    assert section.results["recovery"]["unsound_fits"] == 1
    assert "people" not in section.results["recovery"]
