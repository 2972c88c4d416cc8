import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

import gazebias as gb
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.models.wide import TRACE_RATES
from gazebias.analysis.bandit.report.verdict import verdict_part
from gazebias.analysis.bandit.simulation.cohort import planned_trials, play_plans
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.verdict.judgement import judge, model_for
from gazebias.analysis.bandit.verdict.measures import LOGIT_GAP
from gazebias.analysis.bandit.verdict.twins import TwinEstimate, calibrated
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings, BanditCohort
from gazebias.sessions.settings.study import Study
from support.bandit_cohorts import cohort_trials

pytestmark = pytest.mark.slow

BRIEF = BanditAnalysisSettings(min_ess=100, max_rhat=1.05)


def means_for(chosen_rewarded, chosen_unrewarded, unchosen_rewarded, unchosen_unrewarded):
    both, chosen, rewarded, neither = logit(
        [chosen_rewarded, chosen_unrewarded, unchosen_rewarded, unchosen_unrewarded]
    )
    effects = {"chosen": chosen - neither, "rewarded": rewarded - neither, "fixation": 0}
    return effects | {"intercept": neither, "interaction": both - chosen - rewarded + neither}


def judged(trials, by=(), settings=BRIEF):
    return judge(arrange(trials), settings, 1, by)


def with_feedback(feedback, people, means):
    rng = np.random.default_rng(0)
    plans = planned_trials(Study(), people, rng).assign(feedback=feedback)
    population = Population.of(BanditCohort(mean=means), BanditAnalysisSettings(initial_value=0.5))
    return play_plans(population, plans.assign(condition=plans["feedback"]), rng)[0]


def test_the_bias_is_a_difference_of_rates_and_no_starting_value_changes_it():
    trials = cohort_trials(14, mean=means_for(0.25, 0.05, 0.05, 0.25))
    found = judged(trials)
    assert found.verdict == "confirmation"
    assert found.bias.low < 0.2 < found.bias.high
    assert found.bias.mean == pytest.approx(0.2, abs=0.07)
    assert found.looking.low < 0 < found.looking.high
    assert max(abs(twin[LOGIT_GAP].truth) for twin in found.twins) < 1e-9
    assert (
        judged(trials, settings=BRIEF.model_copy(update={"initial_value": 0.5})).bias == found.bias
    )


def test_an_interaction_that_the_rates_do_not_bear_out_is_no_claim():
    found = judged(cohort_trials(40, mean=means_for(0.25, 0.55, 0.01, 0.15)))
    assert found.estimates[LOGIT_GAP].mean > 0 > found.bias.mean
    assert found.verdict == "undecided"


def test_rates_that_differ_only_through_choice_and_reward_apart_are_no_claim():
    found = judged(cohort_trials(30, mean=means_for(0.6, 0.12, 0.12, 0.012)))
    assert found.bias.low > 0
    assert found.verdict == "undecided"
    assert "no need for the two to combine" in verdict_part(found).headlines[0]


@pytest.mark.parametrize(
    ("rates", "verdict"), [((0.2,) * 4, "undecided"), ((0.45, 0.08, 0.2, 0.2), "positivity")]
)
def test_partial_feedback_alone_measures_positivity(rates, verdict):
    found = judged(with_feedback("partial", 20, means_for(*rates)))
    words = " ".join(verdict_part(found).headlines)
    assert found.verdict == verdict
    assert "the measure is a positivity bias" in words
    assert ("rule out a bias above" in words) == (verdict == "undecided")
    assert "Confirmation bias" not in words


def test_each_condition_is_measured_on_the_outcomes_that_it_shows():
    def feedback(rows):
        return np.array(["complete", "partial", "complete", "partial", "none"])[
            (rows["trial"] - 1) // 48
        ]

    found = judged(with_feedback(feedback, 16, means_for(0.3, 0.3, 0.03, 0.45)), ["condition"])
    levels = found.contrasts[0].levels
    assert levels["complete"].low < 0.21 < levels["complete"].high
    assert levels["partial"].low < 0 < levels["partial"].high
    assert not levels["none"].is_known
    words = " ".join(verdict_part(found).headlines)
    assert "not measurable for condition none" in words
    assert "Where only the chosen outcome was shown" in words


def test_visits_give_each_estimate_and_how_well_they_agree():
    rng = np.random.default_rng(0)
    plans = pd.concat(planned_trials(Study(), 14, rng).assign(visit=visit) for visit in (1, 2))
    population = Population.of(BanditCohort(scale={"interaction": 1.5}), BRIEF)
    (contrast,) = judged(play_plans(population, plans, rng)[0], ["visit"]).contrasts
    assert list(contrast.levels) == ["1", "2"]
    assert not contrast.is_found("2 - 1")
    assert contrast.reliability.low > 0


@given(st.floats(-3, 3), st.floats(0.2, 4), st.integers(8, 32))
def test_calibration_removes_the_twins_error_and_never_narrows(error, spread, count):
    rng = np.random.default_rng(0)
    draws, errors = rng.normal(5, 1, 500), rng.normal(error, spread, count)
    found = calibrated(draws, [TwinEstimate(2, 2 + each, 1) for each in errors])
    assert found.mean() == pytest.approx(draws.mean() - errors.mean())
    assert found.std() > max(1, 0.55 * errors.std()) * draws.std()


def parameters_for(**bandit):
    study, rng = Study(bandit={"main_trials": 24, **bandit}), np.random.default_rng(0)
    trials, _ = play_plans(Population.of(BanditCohort(), BRIEF), planned_trials(study, 2, rng), rng)
    return set(model_for(arrange(trials)).parameters)


def test_a_term_is_there_only_where_the_design_bears_on_it():
    papers, partial = parameters_for(), parameters_for(feedback="partial")
    assert papers - partial == {"chosen", "interaction", "matching"}
    assert partial - papers == {"uncertain_rate", "uncertainty", "novelty"}
    slowed = parameters_for(no_feedback_share=0.5) - papers
    assert slowed == {f"slowed_{name}" for name in TRACE_RATES}
    assert "forced_interaction" in parameters_for(forced_share=0.5) - papers


@pytest.mark.parametrize("by", [(), ("forced",)])
def test_with_forced_trials_the_bias_is_that_after_free_choices(by):
    after_free, after_forced = means_for(0.25, 0.05, 0.05, 0.25), means_for(0.05, 0.25, 0.25, 0.05)
    shift = {name: after_forced[name] - after_free[name] for name in after_free}
    cohort = BanditCohort(mean=after_free, shifts={"forced": {"0": {}, "1": shift}})
    rng = np.random.default_rng(0)
    plans = planned_trials(Study(bandit={"forced_share": 0.5}), 24, rng)
    choices = arrange(play_plans(Population.of(cohort, BRIEF), plans, rng)[0])
    judgement = judge(choices, BRIEF, 1, by, claims=())
    assert judgement.is_of_free_choices
    # Pooled with the forced trials, whose bias is the reverse, the gap would be 0.
    gap, true_gap = judgement.estimates[LOGIT_GAP], logit(0.25) - logit(0.05)
    assert 0 < gap.low < true_gap < gap.high
    if by:
        levels = judgement.contrasts[0].levels
        assert levels["0"].mean == pytest.approx(judgement.bias.mean)
        assert levels["1"].high < 0


@pytest.mark.parametrize("name", ["pairwise", "uncertainty_averse"])
def test_look_alikes_that_once_passed_for_a_bias_do_not(shared, name):
    trials = gb.read_trials(shared / "cohorts" / f"{name}.csv", task="bandit")
    judgement = judge(arrange(trials), BRIEF, 1, claims=())
    assert judgement.bias.low < 0 < judgement.bias.high < 0.06
