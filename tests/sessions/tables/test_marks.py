import pytest
from pandas.testing import assert_frame_equal

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import check_trials, reading_notes, with_marks
from gazebias.sessions.trials.columns import protected_copy
from support.trial_tables import numbered

OWN = {"source": "pilot", "protocol": "p0123abcd", "format_version": 1}


@pytest.mark.parametrize(
    ("written", "saved", "meant"),
    [
        ("002", "2", "002"),
        ("000", "0", "000"),
        ("1e3", "1.00E+03", "1e3"),
        ("123456789012", "1,23457E+11", "123456789012"),
        ("3-12", "12-Mar", "3-12"),
        ("MAR01", "01.03.2001", "MAR01"),
        ("002", "3", "3"),
        ("002", "site-a-002", "site-a-002"),
        ("3-12", "anon", "anon"),
        ("3-12", "10001", "10001"),
        ("3-12", "sub-01", "sub-01"),
        ("3-12", "7-4", "7-4"),
    ],
)
def test_an_id_is_restored_only_if_a_spreadsheet_changed_it(read, written, saved, meant):
    text = numbered([1], participant=saved, participant_text=f"id:{written}", **OWN)
    table = read(text.to_csv(index=False))
    assert table["participant"].tolist() == [meant]
    assert len(reading_notes(table)) == (saved != meant)
    assert "participant_text" not in table


def test_only_an_id_that_a_spreadsheet_would_change_is_written_twice():
    for fragile in ("002", "1e3", "123456789012", "3-12", "MAR01"):
        assert protected_copy(fragile) == f"id:{fragile}"
    assert {protected_copy(safe) for safe in ("P01", "12", "site-a-002", "maria")} == {None}


def test_a_pseudonym_that_equals_the_old_number_by_chance_gives_nobody_away():
    old = ["id:001", "id:002", "id:003"]
    table = check_trials(numbered([1] * 3, participant=[3, 2, 1], participant_text=old, **OWN))
    assert table["participant"].tolist() == ["1", "2", "3"]
    assert reading_notes(table) == []


@pytest.mark.parametrize(
    ("columns", "source", "has_protocol"),
    [
        (OWN, "pilot", True),
        ({"source": "Mouse", "protocol": "p0123abcd"}, "mouse", True),
        ({"source": "pilot", "participant_text": "id:007"}, "pilot", False),
        ({"source": "SYNTHETIC"}, "synthetic", False),
        ({"source": "mouse", "protocol": "IRB-7"}, "real", False),
        ({}, "real", False),
    ],
)
def test_marks_count_in_our_rows_and_synthetic_ones_never_become_real(
    columns, source, has_protocol
):
    table = check_trials(numbered([1], **columns))
    assert_frame_equal(check_trials(table), table)
    marked = with_marks(table)
    assert (marked["source"][0], marked["protocol"].notna()[0]) == (source, has_protocol)


@pytest.mark.parametrize("source", [None, "synthetc"])
def test_our_rows_need_their_source(source):
    with pytest.raises(GazebiasError, match="may not be a real person's"):
        check_trials(numbered([1], **OWN | {"source": source}))


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("1", ""), ("yes", "0"), ("1.0", "NA")])
def test_an_exclusion_may_be_written_in_any_usual_way(read, yes, no):
    text = numbered([1, 1], participant=["a", "b"], Excluded=[yes, no]).to_csv(index=False)
    assert with_marks(read(text))["excluded"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("marks", "message"), [(["x", "x"], "--value excluded:"), ([1, 0], "only some rows")]
)
def test_an_unclear_exclusion_is_refused(marks, message):
    with pytest.raises(GazebiasError, match=message):
        check_trials(numbered([1, 2], excluded=marks))
