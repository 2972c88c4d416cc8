import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.tables import (
    analysed_rows,
    check_trials,
    pool_trials,
    reading_notes,
    task_of,
    unused_columns,
)
from support.trial_tables import BANDIT, SACCADE, frame, numbered


@pytest.mark.parametrize(("text", "task"), [(BANDIT, "bandit"), (SACCADE, "saccade")])
def test_checking_gives_canonical_types_whatever_came_in(text, task):
    raw = frame(text)
    table = check_trials(raw)
    assert_frame_equal(raw, frame(text))
    assert task_of(table) == task
    assert table[["visit", "practice", "aborted"]].drop_duplicates().to_numpy().tolist() == [
        [1, 0, 0]
    ]
    assert (table[["visit", "trial", "practice", "aborted"]].dtypes == "int64").all()
    assert table["left_reward" if task == "bandit" else "category"].dtype == "float64"
    for same in (table, raw.astype(object), raw.astype("category"), raw.convert_dtypes()):
        assert_frame_equal(check_trials(same), table)
    assert_frame_equal(check_trials(raw[:0]), table[:0])


def test_numbers_that_serve_as_names_lose_their_point():
    table = check_trials(numbered([1], participant=3.0, left=1, right=2.0))
    assert table.loc[0, ["participant", "left", "right"]].tolist() == ["3", "1", "2"]


def test_ids_that_differ_in_zeros_are_two_people_if_both_did_a_trial():
    table = check_trials(numbered([1, 1], participant=["7", "007"]))
    assert table["participant"].tolist() == ["007", "7"]


def test_a_fault_is_located_by_index_or_else_by_position():
    faulty = numbered([1, 2], left_reward=[1, 2])
    with pytest.raises(GazebiasError, match="mine, index 11: left_reward"):
        check_trials(faulty.set_axis([10, 11]), "mine")
    with pytest.raises(GazebiasError, match="the table, position 1: left_reward"):
        check_trials(faulty.set_axis([0, 0]))


def test_practice_and_aborted_rows_are_kept_but_not_analysed():
    raw = frame(SACCADE).assign(practice=[True, False, False], aborted=[None, 1, None])
    raw.loc[1, ["choice", "fovea_4"]] = np.nan
    table = check_trials(raw)
    assert len(table) == 3
    assert analysed_rows(table)["participant"].tolist() == ["012"]


def test_rounded_dwells_may_add_up_to_just_over_one():
    table = check_trials(numbered([1, 2], left_dwell=[0.51, 1 + 1e-12], right_dwell=[0.5, 0]))
    assert table["left_dwell"].tolist() == [0.51, 1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (numbered([1], format_version=FORMAT_VERSION + 1).drop(columns="left"), "Update gazebias"),
        (numbered([1]).drop(columns="right_dwell"), "only one of the columns left_dwell and"),
        (numbered([1], choice=0), "choice is '0'. Recode it"),
        (numbered([1], rt_ms_=5), "2 columns are called 'rt_ms'"),
        (numbered([1], visit=np.nan), "visit has no value"),
        (numbered([1], left_reward=[[1]]), r"left_reward is '\[1\]'"),
        (frame(SACCADE).assign(last_a=True), "last_a is 'True'"),
        (frame(SACCADE).assign(left=1, right=2, left_reward=0, right_reward=1), "both tasks"),
        (pd.DataFrame(), "needs the column participant"),
    ],
)
def test_impossible_frames_are_refused(table, message):
    with pytest.raises(GazebiasError, match=message):
        check_trials(table)


@pytest.mark.slow
@given(st.lists(st.integers(1, 12), min_size=2, max_size=4), st.integers(0, 99))
def test_blocks_whose_count_restarts_are_taken_in_the_order_of_the_rows(lengths, seed):
    trials = [trial for length in lengths for trial in range(1, length + 1)]
    order = np.random.default_rng(seed).permutation(len(lengths))
    table = check_trials(numbered(trials, block=np.repeat(order + 9, lengths)))
    assert table["rt_ms"].tolist() == list(range(len(trials)))
    assert table["trial"].tolist() == list(range(1, len(trials) + 1))
    assert table["original_trial"].tolist() == trials
    assert bool(reading_notes(table)) == (list(order) != sorted(order))
    assert_frame_equal(check_trials(table), table)


@pytest.mark.parametrize(
    ("trials", "blocks"), [([1, 1, 2, 2], [1, 2, 1, 2]), ([2, 1, 2, 1], [2, 2, 1, 1])]
)
def test_rows_that_do_not_show_the_order_of_the_blocks_are_refused(trials, blocks):
    with pytest.raises(GazebiasError, match="the order of the blocks is unknown"):
        check_trials(numbered(trials, block=blocks))


def test_practice_may_have_a_count_of_its_own_and_be_repeated():
    raw = numbered([1, 2, 1, 2, 2, 1], practice=[1, 1, 1, 1, 0, 0])
    table = check_trials(raw)
    assert table["rt_ms"].tolist() == [0, 1, 2, 3, 5, 4]
    assert table["trial"].is_unique


def test_a_row_that_is_not_analysed_blocks_nothing(read):
    rows = ["p,1,0,A,B,left,1,0", "p,2,1,,,,,", "p,2,1,A,A,space,7,oops", "p,,1,a,,,,"]
    rows += [",,1,,,left,,", "p,2,0,B,A,right,0,1"]
    table = read(
        "participant,trial,aborted,left,right,choice,left_reward,right_reward\n" + "\n".join(rows)
    )
    assert table["aborted"].tolist() == [0, 1, 1, 1, 0]
    assert analysed_rows(table)["choice"].tolist() == ["left", "right"]
    assert reading_notes(table) == ["trials.csv: skipped for holding no trial (1 in all): row 6."]
    assert_frame_equal(check_trials(table), table)


@pytest.mark.parametrize(
    ("text", "column"),
    [(SACCADE, "fovea_7"), (SACCADE, "Skipped 6"), (SACCADE, "last_c"), (BANDIT, "middle_reward")],
)
def test_a_table_of_another_design_is_refused(text, column):
    with pytest.raises(GazebiasError, match=f"the column {column} shows another design"):
        check_trials(frame(text).assign(**{column: 1}))
    assert column in check_trials(frame(text).assign(**{column: np.nan}))


def test_columns_that_no_analysis_reads_are_named():
    extras = {"age": 30, "Group": "patient", "episode": 1, "confidence": 3, "source": "web"}
    table = check_trials(numbered([1, 1], block=[1, 2], **extras))
    assert unused_columns(table) == ["age", "group", "unmapped_source"]
    assert unused_columns(table.assign(confidence="sure"), ["age", "group"])[0] == "confidence"


def test_levels_are_text_in_one_spelling(read):
    text = numbered([1, 2, 3], condition=["none", "NA", "1.0"], group="Patient").to_csv(index=False)
    assert read(text)["condition"].fillna("missing").tolist() == ["none", "missing", "1"]
    with pytest.raises(GazebiasError, match="group 'patient' differs from 'Patient' only in"):
        read(text.replace("Patient", "patient", 1))


@pytest.mark.parametrize(
    ("trials", "blocks"),
    [
        ([1, 2, 3, 3, 5, 6], [1, 1, 1, 2, 2, 2]),
        ([1, 2, 3, 1, 5, 6], [1, 1, 1, 2, 2, 2]),
        ([1, 2, 3, 1, 2, 2], [1, 1, 1, 2, 2, 2]),
        ([1, 2, 3, 3], [1, 1, 1, 2]),
        ([1, 2, 1, 2], [1, 1, None, None]),
    ],
)
def test_a_slip_is_not_taken_for_a_restart(trials, blocks):
    with pytest.raises(GazebiasError, match="is repeated from index"):
        check_trials(numbered(trials, block=blocks))


def test_the_user_says_what_a_session_is(read):
    text = numbered([1, 2, 1, 2], Session=[1, 1, 2, 2]).to_csv(index=False)
    with pytest.raises(GazebiasError, match=r"--column visit=Session .* --column block=Session"):
        read(text)
    assert read(text, columns={"visit": "Session"})["visit"].tolist() == [1, 1, 2, 2]
    assert read(text, columns={"block": "Session"})["trial"].tolist() == [1, 2, 3, 4]


def test_pooling_sorts_and_keeps_every_column():
    early = check_trials(numbered([1, 2]))
    late = check_trials(numbered([1], visit=2, source="synthetic"))
    pooled = pool_trials({"late": late, "early": early})
    assert pooled["visit"].tolist() == [1, 1, 2]
    assert pooled["source"].tolist() == ["real", "real", "synthetic"]
    assert_frame_equal(check_trials(pooled), pooled)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (numbered([2, 3]), r"in b\.csv: trial 2 of participant '007' is also in a\.csv"),
        (numbered([1], visit=2, participant="7"), r"in b\.csv: participant '7' may be '007'"),
        (numbered([1, 2], participant="7"), "'7' may be '007' .* the very same trials"),
        (
            numbered([3], right_reward=-1),
            r"in b\.csv: right_reward is '-1', but nearly all outcomes",
        ),
        (frame(SACCADE), r"a\.csv holds the bandit task and b\.csv the saccade task"),
    ],
)
def test_pooling_refuses_tables_that_clash(other, message):
    with pytest.raises(GazebiasError, match=message):
        pool_trials({"a.csv": check_trials(numbered([1, 2])), "b.csv": check_trials(other)})
