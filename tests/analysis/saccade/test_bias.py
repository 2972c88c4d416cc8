import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.analysis.estimate import Estimate
from gazebias.analysis.saccade.behaviour.shares import Share, informative_saccades
from gazebias.analysis.saccade.behaviour.weights import belief_log_odds, fit_weights, weight_rows
from gazebias.analysis.saccade.report.bias import break_down
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort
from gazebias.analysis.saccade.verdict.judgement import (
    CONFIRMATION,
    NO_BELIEF,
    REVERSE,
    UNDECIDED,
    analyse_group,
    analyse_people,
)
from gazebias.analysis.saccade.verdict.pooling import pool_shares
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.tables import read_trials
from support.saccade_people import FOVEATED, PATCHES, SKIPPED, rule_cohort

SETTINGS = SaccadeAnalysisSettings()
TERMS = ["bias", *PATCHES]


@pytest.mark.slow
def test_unbiased_observers_score_a_half_and_one_in_twenty_is_significant():
    people = analyse_people(rule_cohort(200), SETTINGS)
    assert np.mean([each.confirmatory.share for each in people]) == pytest.approx(0.5, abs=0.01)
    assert 0.02 <= np.mean([each.confirmatory.p_value < 0.05 for each in people]) <= 0.08
    assert analyse_group(people).verdict == UNDECIDED


@pytest.mark.parametrize(
    ("name", "share", "verdict"), [("confirming", 0.64, CONFIRMATION), ("unbiased", 0.5, UNDECIDED)]
)
def test_reference_tables(shared, name, share, verdict):
    people = analyse_people(read_trials(shared / "reference" / f"saccade_{name}.csv"), SETTINGS)
    assert np.mean([each.confirmatory.share for each in people]) == pytest.approx(share, abs=0.01)
    assert analyse_group(people).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habit", "name"),
    [
        ({"repeat": 0.8}, "repeat"),
        ({"repeat": 3}, "repeat"),
        ({"repeat": 40}, "repeat"),
        ({"repeat": (0, 0.5, 2)}, "repeat"),
        ({"clockwise": 3}, "clockwise"),
    ],
)
def test_a_habit_lifts_the_share_but_is_not_called_confirmation(habit, name):
    people = analyse_people(rule_cohort(40, **habit), SETTINGS)
    everyone = analyse_group(people)
    assert everyone.confirmatory.estimate.low > 0.5
    assert everyone.coefficients[name].estimate.low > 0.4
    # A false alarm has a chance of one in forty, for a person and for a study alike.
    studies = [analyse_group(people[start : start + 5]).verdict for start in range(0, 40, 5)]
    assert studies.count(CONFIRMATION) <= 1
    assert sum(person.verdict == CONFIRMATION for person in people) <= 4


@pytest.mark.parametrize(
    ("coefficients", "verdict"),
    [
        ({"belief": 0.6}, CONFIRMATION),
        ({"belief": 0.6, "repeat": 0.5, "clockwise": 0.5}, CONFIRMATION),
        ({"belief": -0.6}, REVERSE),
    ],
)
def test_an_effect_of_the_belief_is_found_and_sized(coefficients, verdict):
    group = analyse_group(analyse_people(rule_cohort(10, **coefficients), SETTINGS))
    assert group.verdict == verdict
    assert group.coefficients["belief"].estimate.mean == pytest.approx(
        coefficients["belief"], abs=0.25
    )


def test_a_liking_for_one_direction_is_named():
    trials, rng = rule_cohort(6), np.random.default_rng(1)
    for number in (1, 2, 3):
        pair = rng.integers(6, size=len(trials)) * 60 + np.array([[0], [60]])
        chosen = (1.5 * np.cos(np.radians(pair)) + rng.gumbel(size=pair.shape)).argmax(axis=0)
        trials[f"chosen_direction_deg_{number}"] = np.choose(chosen, pair)
        trials[f"skipped_direction_deg_{number}"] = np.choose(1 - chosen, pair)
    group = analyse_group(analyse_people(trials, SETTINGS))
    assert group.verdict == UNDECIDED
    rightward, upward = (group.coefficients[name].estimate for name in ("rightward", "upward"))
    assert rightward.low < 1.5 < rightward.high
    assert upward.low < 0 < upward.high


def test_the_default_cohort_is_biased_and_more_so_when_sure():
    trials = simulate_cohort(SaccadeCohort(), 10, 250, 0.7, np.random.default_rng(0))
    people = analyse_people(trials, SETTINGS)
    assert analyse_group(people).verdict == CONFIRMATION
    weak, strong = break_down(people, "strength", ["weak", "strong"]).group.itertuples()
    assert strong.low > weak.high


def test_one_trial_by_hand():
    trial = pd.DataFrame([[1, -1, -1, 1, 1, -1, -1, 1, 1]], columns=PATCHES)
    weights = dict(zip(TERMS, [0.1, 1, 2, 3, 4, 0.2, 0.4, 0.6, 9, 9], strict=True))
    assert belief_log_odds(trial, weights)[0] == pytest.approx([1.1, -0.7, -4.1, -0.7])
    saccades = informative_saccades(trial, weights)
    assert list(saccades["saccade"]) == [1, 3]
    assert list(saccades["confirmatory"]) == [False, False]


@given(st.lists(st.sampled_from([-1, 1]), min_size=9, max_size=9), st.integers(0, 2))
def test_a_belief_never_holds_the_pair_on_offer_or_later_ones(patches, done):
    trial = pd.DataFrame([patches], columns=PATCHES)
    weights = {term: float(number) for number, term in enumerate(TERMS, start=1)}
    flipped = trial.copy()
    flipped[FOVEATED[done + 1 :] + SKIPPED[done:] + ["last_a", "last_b"]] *= -1
    assert belief_log_odds(flipped, weights)[0, done] == belief_log_odds(trial, weights)[0, done]


def test_weights_are_recovered():
    rows = weight_rows(fit_weights(rule_cohort(1, 20_000, belief=0.6), 2.5))
    assert list(rows["weight"]) == pytest.approx([0] + [0.9] * 4 + [0.27] * 5, abs=0.07)


def test_weights_stay_finite_under_perfect_separation():
    trials = rule_cohort(1, 100)
    rows = weight_rows(fit_weights(trials.assign(choice=trials["fovea_4"]), 2.5)).set_index("term")
    assert rows.abs().max(axis=None) < 12
    assert list(rows.index[rows["low"] > 0]) == ["fovea_4"]


def test_swapped_keys_do_not_pass_for_a_reverse_bias():
    trials = rule_cohort(3, belief=1)
    trials.loc[trials["participant"] == "p000", "choice"] *= -1
    people = analyse_people(trials, SETTINGS)
    assert [person.verdict for person in people] == [NO_BELIEF, CONFIRMATION, CONFIRMATION]
    assert analyse_group(people).confirmatory.people == 2


def test_a_short_run_of_near_perfect_answers_still_shows_a_belief():
    trials = simulate_cohort(SaccadeCohort(lapse=0), 10, 30, 0.85, np.random.default_rng(0))
    assert all(person.has_belief for person in analyse_people(trials, SETTINGS))


def test_visits_are_pooled():
    trials = rule_cohort(1, belief=0.6)
    (whole,) = analyse_people(trials, SETTINGS)
    (split,) = analyse_people(trials.assign(visit=1 + trials["trial"] // 100), SETTINGS)
    assert split.confirmatory == whole.confirmatory


def test_group_interval_covers_the_population_centre():
    rng, covered, widths = np.random.default_rng(0), 0, []
    for _ in range(300):
        counts = rng.integers(40, 600, 10)
        hits = rng.binomial(counts, rng.normal(0.62, 0.06, 10))
        unknown = Estimate.unknown(), np.nan
        group = pool_shares(
            Share(*both, *unknown) for both in zip(hits, counts, strict=True)
        ).estimate
        covered += group.low < 0.62 < group.high
        widths.append(group.high - group.low)
    assert 0.92 <= covered / 300 <= 0.99
    assert np.mean(widths) < 0.11
