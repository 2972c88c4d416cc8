import csv
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import cells, grid
from gazebias.sessions.storage.files import write_csv
from gazebias.sessions.tables import (
    analysed_rows,
    check_trials,
    read_trials,
    reading_notes,
    task_of,
    value_mapping,
)
from support.trial_tables import BANDIT, SACCADE, frame, numbered

HEADER, *ROWS = BANDIT.splitlines(keepends=True)
BODY = "".join(ROWS)
GERMAN = BANDIT.replace(",", ";").replace(".", ",")
reuses_its_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def from_r(**options):
    table = frame(BANDIT).astype({"left_reward": "boolean", "right_reward": "boolean"})
    return table.to_csv(na_rep="NA", **options).replace("True", "TRUE").replace("False", "FALSE")


SAME = {
    "Windows line ends": BANDIT.replace("\n", "\r\n"),
    "old Mac line ends": BANDIT.replace("\n", "\r"),
    "no last line end": BANDIT.rstrip(),
    "byte-order mark": "\ufeff" + BANDIT,
    "semicolons and decimal commas": GERMAN,
    "thousands with points": GERMAN.replace("1234", "1.234").replace("2250", "2.250"),
    "thousands with commas": BANDIT.replace("1234", '"1,234"').replace("2250.25", '"2,250.25"'),
    "thousands with spaces": GERMAN.replace("1234", "1\u202f234"),
    "quotes after spaces": BANDIT.replace(",A,", ',  "A",'),
    "aligned with spaces": from_r(sep=" ", index=False).replace(" ", "   ").replace("\n", "\n "),
    "tabs": BANDIT.replace(",", "\t"),
    "sep line": "sep=;\n" + GERMAN,
    "R write.csv": from_r(quoting=csv.QUOTE_NONNUMERIC),
    "R write.table": from_r(sep=" ", index_label=False),
    "letter case": HEADER.upper() + BODY.replace("left", "LEFT").replace("right", "Right"),
    "spaces": BANDIT.replace("_", " ").replace(",", "\xa0, "),
    "empty rows": "\n\n" + HEADER + ",,,\n" + "\n".join(ROWS) + "NA,NA,NA\n \n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},,\n" for line in BANDIT.splitlines()),
    "separator after each trial": HEADER + BODY.replace("\n", ",\n"),
    "separator after the header": HEADER.replace("\n", ",\n") + BODY,
    "titles": '"Study 2; participant, trial\nExported,2024-05-01\n\n' + BANDIT,
    "files joined": HEADER + "".join(ROWS[:3]) + "\ufeff" + HEADER + "".join(ROWS[3:]),
    "shuffled": HEADER + "".join(reversed(ROWS)),
    "protected zeros": BANDIT.replace("007", "'007").replace("012", '="012"'),
    "percentages": BANDIT.replace("0.4", "40%").replace("0.125", "12.5 %"),
    "names as decimals": BANDIT.replace("012,", "012.0,", 1),
    "scientific notation": BANDIT.replace("1450", "1.45E+03"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, name):
    assert_frame_equal(read(SAME[name]), check_trials(frame(BANDIT)))


@pytest.mark.parametrize("text", [SAME["thousands with points"], SACCADE.replace(",1", ",+1")])
def test_long_columns_are_converted_like_short_ones(read, monkeypatch, text):
    short = read(text)
    monkeypatch.setattr(cells, "BULK_CELLS", 0)
    assert_frame_equal(read(text), short, check_exact=True)
    with pytest.raises(GazebiasError, match="row 3: rt_ms is 'slow'"):
        read(BANDIT.replace("1234", "slow"))


def test_values_are_read_as_written(read):
    table = read(BANDIT)
    assert table["participant"].tolist() == ["007"] * 3 + ["012"] * 2
    assert table["choice"].fillna("missed").tolist() == ["left", "right", "left", "right", "missed"]
    np.testing.assert_array_equal(table["left_dwell"], [0.4, 0.125, np.nan, 0.75, 0])
    assert read(SACCADE.replace("-", "\u2212"))["category"].tolist() == [1, -1, -1]


REFUSED = {
    "row 3: left_reward is '2', but nearly all outcomes": BANDIT.replace("right,0,1", "right,2,1"),
    "row 6: left_reward is '2'": "Title\n\n" + HEADER + "\n" + BODY.replace("right,0", "right,2"),
    "row 7: trial 2 of participant '007' is repeated from row 3": BANDIT + ROWS[1],
    "row 2: symbol 'A' is on both sides": BANDIT.replace("A,B", "A,A"),
    "row 2: choice is 'L'. Recode it as left or right": BANDIT.replace("B,left", "B,L"),
    "row 2: left_dwell is '1200', but must be a share": BANDIT.replace("0.4", "1200"),
    "row 2: left_dwell and right_dwell add up to 1.05": BANDIT.replace("0.4", "0.8"),
    "row 2: right_dwell has no value": BANDIT.replace("0.4,0.25", "0.4,"),
    "row 2: rt_ms is '#DIV/0!'": BANDIT.replace("512.5", "#DIV/0!"),
    "row 2: rt_ms is '1e999'": BANDIT.replace("512.5", "1e999"),
    "row 5: participant is empty": BANDIT.replace("012,1,1", ",1,1"),
    "row 2: trial is '1.5'": BANDIT.replace("007,1,1", "007,1,1.5"),
    "row 6: the table has 11 columns, but this row has 5. If the file was cut": BANDIT[:-11],
    "row 2: the table has 11 columns, but this row has 12": BANDIT.replace("512.5", "512,5"),
    "row 4: the table has 11 columns, but this row has 12": BANDIT.replace("2250.25", "2250,1"),
    "row 6: the file ends inside quotation marks": BANDIT.replace("0.9\n", '"0.9'),
    "row 2: a cell runs on into the rows below": BANDIT.replace("0.25\n", '"0.25\n'),
    "row 1: 2 columns are called 'trial'": BANDIT.replace("block", "Trial"),
    "row 1: a bandit table needs the column choice": BANDIT.replace("choice", "key"),
    "row 1: this looks like data": ROWS[0] + HEADER + "".join(ROWS[1:]),
    "row 5: right 'a' differs from 'A' only in letter case": BANDIT.replace("B,A", "B,a"),
    "row 4: participant '7' may be '007'": BANDIT.replace("007,2", "7,2"),
    "row 3: category is '0', but must be +1": SACCADE.replace("2,-1", "2,0"),
    "row 3: category has no value": SACCADE.replace("2,-1", "2,NA"),
    "it is empty": "\n,,\n",
    "it has column names but no trials": HEADER,
    "no row near the top names the columns": BODY,
    'it is not utf-8 text. Save it as "CSV UTF-8"': BANDIT.replace("A", "é").encode("cp1252"),
    "it is not utf-8 text": BANDIT.encode("utf-16-le"),
}


@pytest.mark.slow
@pytest.mark.parametrize("message", REFUSED)
def test_a_fault_is_refused_with_file_row_and_cause(read, message):
    with pytest.raises(GazebiasError, match=rf"trials\.csv[,:] {re.escape(message)}"):
        read(REFUSED[message])


def test_a_number_that_could_be_read_two_ways_needs_evidence_from_the_table(read):
    text = "participant;trial;left;right;choice;left_reward;right_reward;rt_ms\n"
    text += "p;1;A;B;left;1;0;1.234\np;2;A;B;left;1;0;"
    assert read(text + "2,5")["rt_ms"][0] == 1234
    assert read(text + "2.5")["rt_ms"][0] == 1.234
    with pytest.raises(GazebiasError, match=r"row 2: .* decimal mark or a thousands separator"):
        read(text + "2")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["NA", "null", "None", "1e3", "=1+1", "-x", "@me", "a,b", "Zoë"])
def test_names_survive_our_own_writer(tmp_path, name):
    table = check_trials(frame(BANDIT).replace({"007": name, "A": name}))
    write_csv(tmp_path / "trials.csv", table)
    assert name in set(table["participant"]) & set(table["left"])
    assert_frame_equal(read_trials(tmp_path / "trials.csv"), table)


@pytest.mark.parametrize("column", ["participant", "left"])
def test_a_lone_na_is_not_taken_for_a_name(read, column):
    table = numbered(range(8))
    table.loc[4, column] = None
    with pytest.raises(GazebiasError, match=f"row 6: {column} 'NA' is in so few rows"):
        read(table.to_csv(index=False, na_rep="NA"))


def test_extra_columns_become_numbers_only_if_nothing_is_lost(read):
    extras = {
        "Age": [31, 40],
        "room": ["007", "12"],
        "keys": ["1,2", "3"],
        "remark": ["none", "none"],
        "note": ["two\nlines", "x"],
    }
    table = read(numbered([1, 2], **extras).to_csv(index=False))
    assert table[list(extras)].to_dict("list") == extras


def test_another_labs_names_can_be_mapped(read):
    theirs = BANDIT.replace("participant", "Subject ID").replace("block,trial", "trial,n")
    table = read(theirs, columns={"participant": "subject id", "trial": "n"})
    assert table["trial"].tolist() == [1, 2, 3, 1, 2]
    assert table["unmapped_trial"].tolist() == [1, 1, 2, 1, 1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"participant": "subj"}, "participant=subj does not name one of its columns"),
        ({"partcipant": "block"}, "no column 'partcipant'. Our name comes first, such as partic"),
        ({"visit": "block", "trial": "block"}, "uses 'block' twice"),
    ],
)
def test_a_wrong_mapping_is_explained(read, columns, message):
    with pytest.raises(GazebiasError, match=message):
        read(BANDIT, columns=columns)


def test_an_encoding_can_be_named(read):
    assert read(BANDIT.replace("A", "é").encode("cp1252"), encoding="cp1252")["left"][0] == "é"
    with pytest.raises(GazebiasError, match="no text encoding called 'ansi-ish'"):
        read(BANDIT, encoding="ansi-ish")


def test_other_files_are_refused(read, tmp_path):
    with pytest.raises(GazebiasError, match="no such file"):
        read_trials(tmp_path / "absent.csv")
    with pytest.raises(GazebiasError, match=r"Save it as \.xlsx"):
        read(BANDIT, name="trials.xls")


@pytest.mark.parametrize("unit", ["bytes", "rows", "columns", "cells"])
def test_a_table_past_a_limit_is_refused(read, monkeypatch, unit):
    monkeypatch.setitem(grid.LIMITS, unit, 5)
    with pytest.raises(GazebiasError, match=f"more than the 5 {unit}"):
        read(BANDIT)


@pytest.mark.slow
@reuses_its_folder
@given(st.integers(0, len(BANDIT)), st.integers(0, 30), st.text(',;"\n\t 0.-e%NA\0', max_size=4))
def test_a_damaged_file_gives_a_valid_table_or_a_message(read, start, length, inserted):
    try:
        table = read(BANDIT[:start] + inserted + BANDIT[start + length :])
    except GazebiasError as error:
        assert "trials.csv" in str(error)
    else:
        assert_frame_equal(check_trials(table), table)


def test_real_and_reference_tables_are_read_whole(shared):
    for path in [shared / "choices/palminteri2017_exp2.csv", *shared.glob("reference/*.csv")]:
        table, plain = read_trials(path), pd.read_csv(path, dtype={"participant": str})
        assert task_of(table) == ("saccade" if "saccade" in path.name else "bandit")
        assert_frame_equal(table[plain.columns], plain, check_dtype=False)


def test_a_symbol_is_the_same_with_and_without_its_point(read):
    table = read(numbered([1, 2], left=[1.0, 2.0], right=[2, 1]).to_csv(index=False))
    assert table[["left", "right"]].to_numpy().tolist() == [["1", "2"], ["2", "1"]]


def test_a_psychopy_file_is_read_without_its_instruction_rows(read):
    text = (
        "\ufeffleft,right,left_reward,right_reward,key.keys,loop.thisN,hello.keys,participant,\n"
        ",,,,,,space,04,\nA,B,1,0,f,0,,04,\nB,A,0,0,J,1,,04,\nA,B,0,1,None,2,,04,\n"
        ",,,,,,return,04,\n"
    )
    columns = {"trial": "loop.thisN", "choice": "key.keys"}
    table = read(text, columns=columns, values={"choice": {"left": "f", "right": "j"}})
    assert table["choice"].fillna("missed").tolist() == ["left", "right", "missed"]
    assert reading_notes(table) == [
        "trials.csv: skipped for holding no trial (2 in all): row 2, row 6."
    ]


def test_another_labs_codes_can_be_mapped(read):
    theirs = numbered([1, 2, 3], choice=[1, 2, 0], right_reward=[-99, 0, -99])
    text = theirs.assign(kind=["own", "told", "cued"]).to_csv(index=False)
    options = ["choice:left=1", "choice:right=2.0", "choice:=0", "reward:=-99", "forced:0=own"]
    options += ["forced:1=told", "forced:1=Cued", "left_reward:0=1", "right_reward:1=0"]
    table = read(text, columns={"forced": "kind"}, values=value_mapping(options))
    assert table["choice"].fillna("").tolist() == ["left", "right", ""]
    assert table["forced"].tolist() == [0, 1, 1]
    assert table["left_reward"].tolist() == [0, 0, 0]
    np.testing.assert_array_equal(table["right_reward"], [np.nan, 1, np.nan])


def test_two_codes_can_change_places(read):
    table = read(BANDIT, values={"choice": {"left": "right", "right": "left"}})
    assert table["choice"][:3].tolist() == ["right", "left", "right"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["choice=1"], "write COLUMN:OURS=THEIRS"),
        (["key:left=1"], "does not name one of its columns"),
        (["choice:left=1", "choice:right=1"], "uses '1' twice in choice"),
    ],
)
def test_a_wrong_value_mapping_is_explained(read, options, message):
    with pytest.raises(GazebiasError, match=message):
        read(BANDIT, values=value_mapping(options))


def test_small_faulty_tables_give_their_known_results(shared):
    def case(name):
        return read_trials(shared / f"cases/{name}.csv")

    assert_frame_equal(case("symbols_as_floats"), case("symbols_clean"))
    assert case("blocks_out_of_order")["block"].unique().tolist() == [3, 1, 2]
    assert len(analysed_rows(case("blank_aborted_row"))) == 2
    with pytest.raises(GazebiasError, match="the unchosen symbol paid in 0 of 1,200 trials"):
        case("unseen_as_zero")
