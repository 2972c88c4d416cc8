import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from gazebias.analysis.bandit.behaviour import looking
from gazebias.analysis.bandit.behaviour.inclusion import inclusion_log
from gazebias.analysis.bandit.behaviour.performance import learning_curves, performance
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from support.bandit_cohorts import FEEDBACK_MS, cohort_trials, looks_of, with_guesser

DEFAULTS = BanditAnalysisSettings()
OTHER_SIDE = {"left": "right", "right": "left"}


@pytest.fixture(scope="module")
def cohort():
    return cohort_trials(4)


@pytest.fixture
def by_hand():
    nan = np.nan
    rows = [
        ("left", 1, 0, 0.8, 0.2, 0.2, 0.1),
        ("right", 1, 0, 0.8, 0.2, 0.5, 0.0),
        ("right", 0, 1, 0.1 + 0.2, 0.3, 0.0, 0.0),
        ("right", 1, 1, 0.2, 0.8, nan, nan),
        (None, nan, nan, 0.2, 0.8, 0.0, 0.0),
    ]
    columns = [f"{side}_{name}" for name in ("reward", "p", "dwell") for side in OTHER_SIDE]
    table = pd.DataFrame(rows, columns=["choice", *columns])
    return table.assign(participant="p", left="A", right="B", visit=1, trial=[3, 4, 7, 8, 20])


def test_a_tie_and_a_missed_trial_are_not_scored(by_hand):
    row = performance(by_hand).iloc[0]
    assert row[["trials", "missed", "better_option", "reward"]].tolist() == [5, 1, 2 / 3, 3 / 4]


def test_the_learning_curve_counts_rows_afresh_in_each_visit(cohort):
    short = cohort[cohort["trial"] <= 30]
    twice = pd.concat([short.assign(trial=short["trial"] * 7), short.assign(visit=2)])
    curves = learning_curves(twice)
    assert curves["trial"].unique().tolist() == [6.5, 21.5]
    pd.testing.assert_frame_equal(curves, learning_curves(short))


def test_lost_gaze_is_not_counted_as_zero_dwell(by_hand):
    times = looking.dwell_times(looking.seen_outcomes(by_hand, 1000)).set_index("cell")
    assert times["dwell_ms"].to_dict() == {
        "chosen_rewarded": 100,
        "chosen_unrewarded": 0,
        "unchosen_rewarded": 500,
        "unchosen_unrewarded": 50,
    }
    assert times["dwell_given_look_ms"].tolist() == [200, 0, 500, 100]
    assert times["look_length_ms"].tolist() == pytest.approx([200, np.nan, 500, 100], nan_ok=True)


def test_the_time_course_by_hand(by_hand):
    looks = pd.DataFrame(
        {"trial": [1, 3, 4], "side": "left", "start_ms": [0, 75, 0], "end_ms": [900, 150, 50]}
    ).assign(participant="p", visit=1)
    course = looking.time_course(looking.seen_outcomes(by_hand, 3000), looks)
    seen = course.loc[course["fixating"] > 0, ["pair", "chosen", "time_ms", "fixating"]]
    assert seen.to_numpy().tolist() == [
        ["only_chosen_rewarded", True, 75, 0.25],
        ["only_chosen_rewarded", True, 125, 0.5],
        ["missed_opportunity", False, 25, 1],
    ]


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), trials=st.integers(1, 30))
def test_the_area_under_the_time_course_is_the_dwell(seed, trials):
    table = cohort_trials(2, trials, seed)
    outcomes, condition = (
        looking.seen_outcomes(table, FEEDBACK_MS),
        ["participant", "pair", "chosen"],
    )
    course = looking.time_course(outcomes, looks_of(table))
    area, dwell = course.groupby(condition)["fixating"], outcomes.groupby(condition)["dwell"]
    assert area.mean().to_dict() == pytest.approx(dwell.mean().to_dict())


def test_a_visit_with_dwell_but_no_fixation_times_is_not_read_as_never_looking(cohort):
    trials = cohort.copy()
    trials.loc[trials["participant"] == "sim002", ["left_dwell", "right_dwell"]] = 0.0
    looks = looks_of(trials[trials["participant"] != "sim003"])
    timed = looking.with_timed_looks(looking.seen_outcomes(trials, FEEDBACK_MS), looks)
    assert set(timed["participant"]) == {"sim001", "sim002", "sim004"}


def test_the_regression_finds_the_effects_that_made_the_looks():
    trials, rng = cohort_trials(12), np.random.default_rng(1)
    outcomes = looking.seen_outcomes(trials, FEEDBACK_MS)
    trialwise = outcomes[looking.OUTCOME].assign(prediction_error=rng.uniform(-1, 1, len(outcomes)))
    gap = (trials["left_reward"] - trials["right_reward"]).to_numpy()
    missed = np.where(trials["choice"] == "left", gap, -gap) < 0
    effects = (
        0.5 * np.r_[gap, -gap] + 1.5 * np.tile(missed, 2) - trialwise["prediction_error"].abs()
    )
    outcomes["dwell"] = 0.1 * (rng.logistic(size=len(outcomes)) < effects - 0.5)
    table, _ = looking.look_regression(outcomes, trialwise.sample(frac=1, random_state=0))
    assert (abs(table["estimate"] - [-0.5, 0.5, 1.5, -1]) < 3 * table["se"]).all()
    assert (table["se"] < 0.15).all()


def test_with_two_rate_differences_the_inclusion_test_is_a_g_test():
    counts = np.array([[30, 10], [18, 22]])
    trials = pd.DataFrame(
        {
            "participant": "p",
            "choice": np.repeat(["left", "right"] * 2, counts.ravel()),
            "left_p": np.repeat([0.8, 0.2], 40),
            "right_p": 0.5,
            "left_reward": 1,
            "right_reward": 0,
        }
    )
    expected = chi2_contingency(counts, correction=False, lambda_="log-likelihood")
    row = inclusion_log(trials, DEFAULTS).iloc[0]
    assert [row["chi_square"], row["p_value"]] == pytest.approx(expected[:2], rel=1e-6)
    strict = BanditAnalysisSettings(inclusion_alpha=0.001)
    assert (row["result"], inclusion_log(trials, strict)["result"][0]) == ("passed", "failed")


@pytest.mark.parametrize(
    ("change", "reason", "included"),
    [
        (lambda rows: with_guesser(rows, "sim001"), "p is not below 0.05", False),
        (lambda rows: rows.assign(choice="left"), "always chose the same side", False),
        (lambda rows: rows.replace({"choice": OTHER_SIDE}), "prefers the worse symbol", False),
        (lambda rows: rows.assign(choice=None), "made no free choice", False),
        (lambda rows: rows.assign(forced=1), "made no free choice", False),
        (lambda rows: rows.assign(left_reward=np.nan, right_reward=np.nan), "saw no outcome", True),
        (lambda rows: rows.assign(left_p=np.nan), "no true reward rates", True),
        (
            lambda rows: rows.assign(left_p=0.5, right_p=0.5),
            "the rate difference never varies",
            True,
        ),
        (
            lambda rows: rows.assign(choice=np.where(rows.left_p > rows.right_p, "left", "right")),
            "p is below 0.05",
            True,
        ),
    ],
)
def test_each_inclusion_decision_has_its_reason(cohort, change, reason, included):
    log = inclusion_log(pd.concat([change(cohort[:240]), cohort[240:]]), DEFAULTS)
    assert log["reason"][0] == reason
    assert log["included"].tolist() == [included, True, True, True]


def test_failing_excludes_nobody_when_switched_off_or_when_all_fail(cohort):
    off = BanditAnalysisSettings(exclude_non_learners=False)
    for log in (
        inclusion_log(with_guesser(cohort, "sim001"), off),
        inclusion_log(cohort.assign(choice="left"), DEFAULTS),
    ):
        assert log["result"][0] == "failed"
        assert log["included"].all()
