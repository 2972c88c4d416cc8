"""Other labs' layouts of the same trials must give the table that ours does."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gazebias.sessions.bandit.outcomes import game_numbers
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import (
    check_trials,
    read_trials,
    reading_notes,
    unused_columns,
    value_mapping,
)
from support.trial_tables import learners, numbered, played, without_unchosen

REWARDS = ["left_reward", "right_reward"]
SIDE_CODES = {"choice": {"left": "1", "right": "2"}}
TRIALS = played(people=2, trials=40)
CHOSEN = TRIALS["left"].where(TRIALS["choice"] == "left", TRIALS["right"])


def assert_same(table, expected):
    assert_frame_equal(table, check_trials(expected), check_like=True)
    assert_frame_equal(check_trials(table), table)


def as_text(table):
    return table.to_csv(index=False)


def test_choice_may_name_the_symbol(read):
    assert_same(read(as_text(TRIALS.assign(choice=CHOSEN))), TRIALS)
    assert_same(check_trials(TRIALS.assign(chosen_symbol=CHOSEN)), TRIALS)
    with pytest.raises(GazebiasError, match="index 3: choice is 'C'"):
        check_trials(TRIALS.assign(choice=CHOSEN.mask(TRIALS.index == 3, "C")))
    with pytest.raises(GazebiasError, match="chosen_symbol is not the symbol on the side"):
        check_trials(TRIALS.assign(chosen_symbol="A"))


def test_codes_that_could_be_sides_or_symbols_need_a_word_from_the_user(read):
    ours = TRIALS.replace({"A": "1", "B": "2"})
    text = as_text(ours.assign(choice=CHOSEN.map({"A": 1, "B": 2})))
    with pytest.raises(GazebiasError, match="may be sides or symbols"):
        read(text)
    assert_same(read(text, columns={"chosen_symbol": "choice"}), ours)


def test_a_table_without_symbols_participant_or_trial_is_one_person_with_two_options(read):
    table = read("key,won\n2,-1\n1,1\n,\n1,-1\n", "s7.csv", **FIXED)
    assert table[["participant", "trial", "choice"]].to_numpy().tolist() == [
        ["s7", 1, "right"],
        ["s7", 2, "left"],
        ["s7", 3, "left"],
    ]
    np.testing.assert_array_equal(table[REWARDS], [[np.nan, -1], [1, np.nan], [-1, np.nan]])
    assert (table["left"].nunique(), table["right"].nunique()) == (1, 1)
    assert len(reading_notes(table)) == 3


FIXED = {"columns": {"choice": "key", "chosen_reward": "won"}, "values": SIDE_CODES}


def test_fixed_options_may_be_named_in_choice_and_differ_by_pair(read):
    text = "participant,choice,chosen_reward,condition\n" + "p,red,1,a\np,blue,0,b\n" * 5
    with pytest.raises(GazebiasError, match="--column pair=condition"):
        read(text)
    table = read(text, columns={"pair": "condition"})
    assert table[["left", "right", "choice", "condition"]][:2].to_numpy().tolist() == [
        ["a: blue", "a: red", "right", "a"],
        ["b: blue", "b: red", "left", "b"],
    ]
    with pytest.raises(GazebiasError, match="row 12: choice is 'rde'"):
        read(text + "p,rde,1,a\n", columns={"pair": "condition"})


@pytest.mark.parametrize(
    ("renamed", "message"),
    [
        ({"left": "stimL", "right": "stimR"}, "--column left=stimL --column right=stimR"),
        ({"left": "left_img", "right": "right_img"}, "--column left=left_img"),
        ({"left": "theirs"}, "needs the column left"),
        ({"participant": "SubjID"}, "--column participant=SubjID"),
        ({"trial": "TrialNo"}, "--column trial=TrialNo"),
    ],
)
def test_a_column_that_was_only_not_mapped_is_not_assumed_away(read, renamed, message):
    with pytest.raises(GazebiasError, match=message):
        read(as_text(TRIALS[::-1].rename(columns=renamed)))


@pytest.mark.parametrize("values", [None, SIDE_CODES])
@pytest.mark.parametrize("arms", [3, 4])
def test_three_or_more_arms_are_refused(read, arms, values):
    table = pd.DataFrame({"choice": np.arange(60) % arms + 1, "chosen_reward": np.arange(60) % 7})
    with pytest.raises(GazebiasError, match="three or more arms"):
        read(as_text(table), values=values)


@pytest.mark.parametrize("gap", ["", "NA"])
@pytest.mark.parametrize("has_forced", [True, False])
def test_a_trial_with_one_symbol_is_forced(read, gap, has_forced):
    is_single = TRIALS["trial"] % 2 == 0
    ours = without_unchosen(TRIALS).assign(forced=is_single * 1)
    for side in ("left", "right"):
        ours[side] = ours[side].mask(is_single & (ours["choice"] != side))
    theirs = ours if has_forced else ours.drop(columns="forced")
    table = read(theirs.to_csv(index=False, na_rep=gap))
    assert_same(table, ours)
    assert (table["forced"].sum(), table[["left", "right"]].isna().sum().sum()) == (40, 40)


@pytest.mark.parametrize(
    "cells",
    [{"forced": 0, "right_reward": None}, {"forced": 1}, {"choice": "right", "right_reward": None}],
)
def test_a_symbol_that_must_have_been_there_is_missed(cells):
    with pytest.raises(GazebiasError, match="right is empty"):
        check_trials(numbered([1], right=None, **cells))


def test_outcomes_that_were_logged_but_not_shown_are_emptied(read):
    kinds = np.resize(["Complete", "partial", "none"], len(TRIALS))
    ours = without_unchosen(TRIALS, lambda _: kinds == "partial")
    ours.loc[kinds == "none", REWARDS] = np.nan
    table = read(as_text(TRIALS.assign(feedback=kinds)))
    assert_frame_equal(table[REWARDS], ours[REWARDS])
    assert unused_columns(table) == []
    with pytest.raises(GazebiasError, match="feedback is 'both', but must be"):
        check_trials(TRIALS.assign(feedback=np.resize(["both", "none"], len(TRIALS))))


def test_a_feedback_column_with_another_meaning_is_named_and_left_alone(read):
    text = as_text(TRIALS.assign(feedback=TRIALS["trial"] % 2))
    table = read(text)
    assert (table[REWARDS].count().sum(), unused_columns(table)) == (160, ["feedback"])
    assert "--value feedback:none=" in reading_notes(table)[0]
    mapped = read(text, values={"feedback": {"none": "0", "complete": "1"}})
    assert mapped[REWARDS].count().sum() == 80


def test_times_may_be_in_seconds_and_one_below_zero_is_missing(read):
    seconds = np.resize([1.234, 0.5, -1], len(TRIALS))
    text = as_text(TRIALS.assign(rt=seconds))
    table = read(text, columns={"rt_s": "rt"})
    np.testing.assert_array_equal(table["rt_ms"][:3], [1234, 500, np.nan])
    assert "below 0 is taken as missing (26 in all): row 4," in reading_notes(table)[0]
    with pytest.raises(GazebiasError, match="--column rt_s="):
        read(text, columns={"rt_ms": "rt"})
    with pytest.raises(GazebiasError, match="not the same time"):
        check_trials(TRIALS.assign(rt_s=1, rt_ms=2000))


def test_a_column_can_be_given_any_name_that_a_model_reads(read):
    text = as_text(TRIALS.assign(Diff=0.5, pe=1))
    table = read(text, columns={"difficulty": "Diff", "right_pe": "pe"})
    assert unused_columns(table) == ["difficulty", "right_pe"]


def test_blocks_may_have_names():
    table = check_trials(numbered([1, 2, 1], block=["learning", "learning", "transfer"]))
    assert table[["block", "trial"]].to_numpy().tolist() == [[1, 1], [1, 2], [2, 3]]
    with pytest.raises(GazebiasError, match="block is 'x'"):
        check_trials(numbered([1, 2], block=["1", "x"]))


def test_a_new_game_starts_at_every_change_and_may_restart_the_count():
    table = check_trials(
        numbered([1, 2, 3] * 3, block=np.repeat([1, 2, 3], 3), game=[*"aaabbbaaa"])
    )
    assert game_numbers(table).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert check_trials(numbered([1, 2, 1, 2], game=[*"bbaa"]))["rt_ms"].tolist() == [0, 1, 2, 3]
    with pytest.raises(GazebiasError, match="back and forth"):
        check_trials(numbered(range(8), game=[*"abababab"]))
    for slip, message in (("A", "only in letter case"), ("a.", "or form"), ("x", "trial alone")):
        with pytest.raises(GazebiasError, match=f"index 2: game .*{message}"):
            check_trials(numbered(range(20), game=["a", "a", slip, *"aaaaaaabbbbbbbbbb"]))
    with pytest.raises(GazebiasError, match="game has no value"):
        check_trials(numbered([1, 2], game=["a", None]))


def test_blocks_that_are_new_games_must_say_so(read):
    text = as_text(learners((0.8, 0.2), games=14, trials=16))
    with pytest.raises(GazebiasError, match=r"predicted far better .* --column game=block"):
        read(text)
    table = read(text, columns={"game": "block"})
    assert (game_numbers(table).max() + 1, table["block"].max()) == (6 * 14, 14)
    assert game_numbers(read(text, columns={"game": "participant"})).max() + 1 == 6


@pytest.mark.parametrize(("rate", "tau"), [(0.05, 8), (0.25, 5), (0.9, 3), (0.25, 0)])
def test_learning_that_carries_over_is_left_alone(rate, tau):
    table = learners((0.7, 0.3), rate=rate, tau=tau, games=14, trials=16, afresh=False)
    assert len(check_trials(table)) == len(table)


def test_a_transfer_test_is_no_new_game_however_badly_it_is_predicted():
    table = learners((0.9, 0.1), games=2, afresh=False)
    is_test = table["block"] == 2
    table.loc[is_test, "choice"] = table["choice"].map({"left": "right", "right": "left"})
    table["chosen_reward"] = table["chosen_reward"].mask(is_test)
    assert len(check_trials(table)) == len(table)


def test_a_folder_with_a_file_for_each_person_is_a_table(tmp_path):
    for person, rows in TRIALS.groupby("participant"):
        rows.drop(columns="participant").to_csv(tmp_path / f"{person}.csv", index=False)
    for other in ("README.txt", "participants.csv", "._p1.csv", "~$p1.xlsx", "notes.pdf"):
        (tmp_path / other).write_text("not trials", encoding="utf-8")
    table = read_trials(tmp_path)
    assert_same(table, TRIALS)
    assert [note[:30] for note in reading_notes(table)] == [
        "Each of 2 files: it has no col",
        "Not read as trials: README.txt",
    ]
    (tmp_path / "p3.csv").write_text("trial,left\n1,A\n", encoding="utf-8")
    with pytest.raises(GazebiasError, match=r"p3\.csv, row 1: a bandit table needs"):
        read_trials(tmp_path)


def test_the_small_tables_of_other_layouts_have_their_known_sizes(shared):
    def case(name, **options):
        return read_trials(shared / f"cases/{name}.csv", **options)

    assert len(case("outcomes_gaussian")) == 360
    assert case("single_offer_left")["forced"].agg(["size", "sum"]).tolist() == [288, 48]
    codes = value_mapping(["choice:left=1", "choice:right=2"])
    assert len(case("layout_no_symbol_columns", columns={"choice": "key"}, values=codes)) == 72
    with pytest.raises(GazebiasError, match="--column game=block"):
        case("new_games_partial")
