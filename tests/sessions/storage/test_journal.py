from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import write_csv
from gazebias.sessions.storage.journal import Journal, read_journal
from gazebias.sessions.storage.records import Note, SegmentStart


def write(path, *records):
    with closing(Journal(path)) as journal:
        for record in records:
            journal.append(record)


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4), st.floats(0, 1), st.integers(0, 9))
def test_a_journal_cut_anywhere_keeps_its_whole_records_and_goes_on(
    tmp_path_factory, texts, share, zeros
):
    path = tmp_path_factory.mktemp("journal") / "journal.jsonl"
    notes = [Note(text=text) for text in texts]
    write(path, *notes)
    content = path.read_bytes()
    cut = content[: round(share * len(content))]
    # After a power cut, a file may end in zeros.
    path.write_bytes(cut + bytes(zeros))
    lacks_only_newline = not zeros and content[len(cut) :].startswith(b"\n")
    whole = notes[: cut.count(b"\n") + lacks_only_newline]
    assert read_journal(path) == whole
    write(path, after := Note(text="after"))
    assert read_journal(path) == [*whole, after]


def test_damage_in_the_middle_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "journal.jsonl"
    write(path, Note(text="one"), Note(text="two"), Note(text="three"))
    path.write_bytes(damaged := path.read_bytes().replace(b'"two"}', b'"tw'))
    with pytest.raises(GazebiasError, match="line 2, is damaged"):
        Journal(path)
    assert path.read_bytes() == damaged


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    path = tmp_path / "journal.jsonl"
    write(path, SegmentStart(format_version=2, gap_s=None, display={}, versions={}))
    with pytest.raises(GazebiasError, match=r"format version 2.*Upgrade"):
        read_journal(path)


def test_text_in_a_table_cannot_run_as_a_formula(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-2+3", "+A1", "-1", "007", "a=b"]
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=id": texts, "n": -1.5}))
    table = pd.read_csv(tmp_path / "t.csv", dtype=str)
    assert list(table["'=id"]) == ["'=1+1", "'@SUM(A1)", "'-2+3", "'+A1", "-1", "007", "a=b"]
    assert set(table["n"]) == {"-1.5"}
