import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from gazebias.sessions.bandit.outcomes import has_graded_outcomes, rewards_of_zero, scaled_rewards
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import check_trials, read_trials
from support.trial_tables import numbered, played, without_unchosen

REWARDS = ["left_reward", "right_reward"]
two_values = st.lists(st.integers(-50, 50), min_size=2, max_size=2, unique=True).map(sorted)


@given(two_values, two_values)
@settings(max_examples=15)
def test_each_condition_is_scaled_by_its_own_two_values(first, second):
    plain = without_unchosen(played(people=1, trials=60), lambda rows: rows["trial"] % 3 == 0)
    coded = plain.assign(condition=plain["trial"] % 2)
    for name in REWARDS:
        for condition, values in enumerate((first, second)):
            coded.loc[coded["condition"] == condition, name] = plain[name].map(
                dict(enumerate(values))
            )
    table = check_trials(coded)
    np.testing.assert_array_equal(table[REWARDS], coded[REWARDS])
    np.testing.assert_array_equal(scaled_rewards(table), plain[REWARDS])


def test_a_condition_with_one_outcome_follows_the_rest_of_the_table():
    raw = numbered([1, 2], condition=["a", "b"], left_reward=[-1, 0], right_reward=0)
    assert scaled_rewards(check_trials(raw)).tolist() == [[0, 1], [1, 1]]


def test_a_missed_or_practice_trial_may_have_other_outcomes():
    raw = numbered([1, 2, 3], left_reward=[1, -5, 10], choice=["left", None, "left"])
    table = check_trials(raw.assign(practice=[0, 0, 1]))
    np.testing.assert_array_equal(scaled_rewards(table)[:, 0], [1, np.nan, np.nan])


def test_outcomes_may_be_given_by_choice(read):
    sides = without_unchosen(played(people=1), lambda rows: rows["trial"] > 20)
    is_left = sides["choice"] == "left"
    both = sides.assign(
        chosen_reward=sides["left_reward"].where(is_left, sides["right_reward"]),
        unchosen_reward=sides["right_reward"].where(is_left, sides["left_reward"]),
    )
    expected = check_trials(sides)
    by_choice = both.drop(columns=REWARDS)
    assert_frame_equal(read(by_choice.to_csv(index=False)), expected, check_like=True)
    assert_frame_equal(check_trials(both), expected)
    partial = check_trials(by_choice.drop(columns="unchosen_reward"))
    assert_frame_equal(partial, check_trials(without_unchosen(sides)), check_like=True)
    with pytest.raises(GazebiasError, match="index 0: unchosen_reward disagrees with left_reward"):
        check_trials(both.assign(unchosen_reward=np.nan))


@pytest.mark.parametrize(
    ("partial", "where"),
    [
        (lambda rows: rows["trial"] > 0, "480 trials, which"),
        (lambda rows: rows["kind"] == "b", "240 trials where kind is 'b'"),
        (lambda rows: rows["participant"] == "p2", "120 trials where participant is 'p2'"),
        (lambda rows: rows["block"] == 2, "160 trials where block is '2'"),
    ],
)
@pytest.mark.parametrize("filler", [0, 1])
def test_unseen_outcomes_that_were_filled_in_are_refused(partial, where, filler):
    raw = played(best_share=0.6).assign(kind=lambda rows: np.where(rows["trial"] % 2, "a", "b"))
    with pytest.raises(GazebiasError, match=rf"unchosen symbol paid in \d+ of {where}"):
        check_trials(without_unchosen(raw, partial).fillna(filler))


def test_the_chosen_outcome_in_both_columns_is_refused():
    raw = without_unchosen(played())
    outcome = raw[REWARDS].sum(axis=1)
    with pytest.raises(GazebiasError, match="had the chosen one's outcome in all 480 trials"):
        check_trials(raw.assign(left_reward=outcome, right_reward=outcome))


@pytest.mark.parametrize("rates", [(0.75, 0.25), (0.5, 0), (1, 0), (1, 1), (0.98, 0.97), (0.1, 0)])
@pytest.mark.parametrize("best_share", [0.5, 0.97, 1])
def test_outcomes_that_were_really_drawn_pass(rates, best_share):
    assert len(check_trials(played(rates=rates, best_share=best_share))) == 480


def test_people_who_share_a_schedule_are_no_evidence_against_it():
    one = numbered(
        range(8),
        choice=["left", "right"] * 4,
        left_reward=[1, 0, 1, 0, 0, 0, 1, 0],
        right_reward=[0, 1, 0, 0, 0, 0, 0, 0],
        left_p=0.4,
        right_p=0.6,
    )
    everyone = pd.concat([one.assign(participant=f"p{n}") for n in range(60)])
    assert len(check_trials(everyone)) == 480


def test_a_chance_of_losing_is_not_taken_for_a_reward_rate():
    losses = played()
    losses[REWARDS] *= -1
    with pytest.raises(GazebiasError, match="the chance of not losing"):
        check_trials(losses)
    assert len(check_trials(losses.assign(left_p=losses["right_p"], right_p=losses["left_p"])))


def test_real_data_with_partial_feedback_and_forced_trials_are_read(shared):
    table = read_trials(shared / "choices/chambon2020_exp2.csv")
    assert (len(table), table["forced"].sum()) == (24 * 640, 24 * 320)
    np.testing.assert_array_equal(scaled_rewards(table), (table[REWARDS] + 1) / 2)
    for filler, message in ((0, "had the same outcome in all"), (-1, "paid in 0 of")):
        assert_frame_equal(check_trials(table.fillna(filler)), table, check_flags=False)
        with pytest.raises(GazebiasError, match=message):
            check_trials(table.fillna(filler).rename(columns={"feedback": "kind"}))


def test_graded_outcomes_run_from_0_to_1_over_their_condition():
    raw = numbered(
        range(6),
        condition=list("aaabbb"),
        left_reward=[10, 20, 50, -4, -3, 0],
        right_reward=[30, 40, 15, -2, -1, -2.5],
    )
    table = check_trials(raw)
    assert scaled_rewards(table)[:, 0].tolist() == [0, 0.25, 1, 0, 0.25, 1]
    assert has_graded_outcomes(table)
    assert not has_graded_outcomes(check_trials(played()))
    stated = check_trials(raw.assign(lowest_reward=-50, highest_reward=50))
    assert scaled_rewards(stated)[:3, 0].tolist() == [0.6, 0.7, 1]
    with pytest.raises(GazebiasError, match="index 2: lowest_reward must be below"):
        check_trials(raw.assign(lowest_reward=-50, highest_reward=45))


def in_points(table, seed=0):
    """The same trials with outcomes around 30 and 40."""
    noise = np.random.default_rng(seed).normal(30, 4, (len(table), 2)).round()
    return table.assign(**(10 * table[REWARDS] + noise)).drop(columns=["left_p", "right_p"])


def with_cell(table, value):
    return table.assign(left_reward=table["left_reward"].mask(table.index == 7, value))


def with_blind_trials_as_zero(table):
    return table.assign(**(2 * table[REWARDS] - 1).mask(table["trial"] % 4 == 0, 0, axis=0))


def with_second_coding(table):
    return table.assign(**table[REWARDS].mask(table["participant"] == "p3", 2 * table[REWARDS] - 1))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (with_cell(played(), 11), "index 7: left_reward is '11', but nearly all"),
        (with_cell(in_points(played()), 410), "index 7: left_reward is '410', but its condition's"),
        (without_unchosen(in_points(played())).fillna(-99), "is '-99', but its condition's other"),
        (
            without_unchosen(in_points(played()), lambda rows: rows["trial"] % 7 < 3).fillna(0),
            "is '0', but no chosen symbol ever",
        ),
        (without_unchosen(in_points(played())).fillna(35), "had the same outcome in all 480"),
        (with_blind_trials_as_zero(played()), "is '0', but no chosen symbol ever"),
        (with_second_coding(played()), "index 240: this participant's outcomes are -1 and 1"),
    ],
)
def test_what_was_never_shown_is_not_taken_for_a_graded_outcome(table, message):
    with pytest.raises(GazebiasError, match=message):
        check_trials(table)


def test_a_rare_jackpot_is_accepted_once_the_range_is_stated():
    table = check_trials(with_cell(played(), 10).assign(lowest_reward=0, highest_reward=10))
    assert set(scaled_rewards(table).ravel()) == {0, 0.1, 1}


@pytest.mark.parametrize("best_share", [0.5, 0.98, 1])
def test_graded_outcomes_that_were_really_drawn_pass(best_share):
    complete = in_points(played(best_share=best_share))
    for table in (complete, without_unchosen(complete)):
        assert has_graded_outcomes(check_trials(table))


@pytest.mark.parametrize(
    ("worse", "better", "zero"), [(0, 1, 0), (-10, 0, 1), (-1, 1, 0.5), (-1, 3, 0.25), (5, 9, 0)]
)
def test_zero_points_has_its_place_on_each_conditions_scale(worse, better, zero):
    table = check_trials(numbered([1], left_reward=better, right_reward=worse))
    assert rewards_of_zero(table).tolist() == [[zero, zero]]
