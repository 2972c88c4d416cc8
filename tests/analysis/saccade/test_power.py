import numpy as np
import pytest

from gazebias.analysis.planning.power import power_section
from gazebias.analysis.planning.question import question_of
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.planning.effects import with_shares
from gazebias.analysis.saccade.planning.power import plan_power
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort
from gazebias.analysis.saccade.simulation.observer import ObserverParameters
from gazebias.analysis.saccade.simulation.population import shifted_observer
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.settings.study import Study

pytestmark = pytest.mark.filterwarnings("error")


def power(cohort=None, **options):
    study = Study.model_validate({"synthetic": {"saccade": cohort or {}}})
    return power_section("saccade", study, replicates=4, workers=1, **options).results["power"]


@pytest.mark.slow
@pytest.mark.parametrize(("n_sensory", "detected"), [(100, 4), (1, 0)])
def test_power_counts_only_a_bias_that_is_there(n_sensory, detected):
    results = power(
        {"n_sensory": n_sensory, "n_cognitive_log_sd": 0}, participants=[5], trials=[250]
    )
    assert results["confirmation"]["by_participants"][5]["detected"] == detected
    assert results["confirmation"]["one_person"][1000]["detected"] == detected


@pytest.mark.slow
def test_power_for_a_contrast_against_people_and_trials():
    effect = {"patient": 0.5, "control": 0.7}
    results = power(by="group", effect=effect, participants=[2, 12], trials=[100, 400])
    found = {(r["participants"], r["trials"]): r["detected"] for r in results["contrast"]["grid"]}
    assert (found[2, 100], found[12, 400]) == (0, 4)
    assert results["mean_estimate"] == pytest.approx(-0.2, abs=0.04)
    # Four of four is no evidence of 80%.
    assert results["recommended"] is None and "We will test" not in results["preregistration"]
    assert "between people" in results["preregistration"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("by", "effect", "expected"),
    [
        ("condition", {"a": 0.55, "b": 0.72}, [0.55, 0.72]),
        ("age", {"mean": 0.6, "per_sd": 0.04}, [0.56, 0.6, 0.64]),
    ],
)
def test_a_cohort_has_the_shares_that_were_asked_for(by, effect, expected):
    cohort = with_shares(SaccadeCohort(), question_of(by, effect, {}, {}), 0.7)
    trials = simulate_cohort(cohort, 100, 800, 0.7, np.random.default_rng(0))
    (found,) = analyse_trials(trials, SaccadeAnalysisSettings(), [by]).comparisons.by_column
    assert [each.mean for each in found.share.levels.values()] == pytest.approx(expected, abs=0.015)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"by": "group"}, "Nothing says how the bias changes"),
        ({"by": "group", "effect": {"a": 0.6}}, "each level of group"),
        ({"effect": {"a": 0.6, "b": 0.7}}, "Say with --by"),
        ({"by": "group", "effect": {"a": 55, "b": 62}}, "can only score from"),
    ],
)
def test_an_effect_that_cannot_be_simulated_is_refused(options, words):
    with pytest.raises(GazebiasError, match=words):
        power(**options)


def test_a_person_shifts_alike_whenever_they_are_at_a_level():
    cohort = SaccadeCohort(shifts={"visit": {2: {"n_cognitive": 3, "lapse": -1}}})
    usual = ObserverParameters(0.7, lapse=0.1)
    first, second, again = (shifted_observer(usual, cohort, {"visit": v}, 5) for v in (1, 2, "2"))
    assert second == again
    assert (first.n_cognitive, first.lapse, second.n_cognitive, second.lapse) == (1, 0.1, 4, 0)
    assert first.confirming != second.confirming
    with pytest.raises(GazebiasError, match="'visit'"):
        shifted_observer(usual, cohort, {}, 5)


@pytest.mark.slow
def test_power_follows_the_studys_conditions_and_their_match_probabilities():
    conditions = {"easy": {"match_probability": 0.8}, "hard": {}}
    task = {"conditions": conditions, "conditions_by": "participant"}
    study, options = Study.model_validate({"saccade": task}), {"replicates": 2, "workers": 1}
    effect = {"easy": 0.75, "hard": 0.55}
    found = power_section("saccade", study, effect=effect, participants=[20], **options).results[
        "power"
    ]
    assert found["by"] == "condition"
    assert found["mean_estimate"] == pytest.approx(-0.2, abs=0.03)
    assert (
        "0.8, or 3 saccades at a match probability of 0.7" in found["preregistration"]
        and "between" in found["preregistration"]
    )
    with pytest.raises(GazebiasError, match="each level of condition: easy, hard"):
        power_section("saccade", study, effect={"a": 0.5, "b": 0.6})


@pytest.mark.slow
@pytest.mark.parametrize(("share", "tolerance"), [(0.6, 0), (0.75, 0.015)])
def test_a_contrast_that_was_not_stated_is_measured_from_the_shifts(share, tolerance):
    stated = question_of("group", {"a": 0.6, "b": share}, {}, {})
    cohort = with_shares(SaccadeCohort(), stated, 0.7)
    study = Study.model_validate({"synthetic": {"saccade": cohort}})
    contrast = plan_power(study, question_of(None, {}, {}, cohort.shifts), ()).aims[-1]
    assert abs(contrast.truth - (share - 0.6)) <= tolerance
