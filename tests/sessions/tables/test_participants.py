import pandas as pd
import pytest

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import check_trials, read_participants, with_participants
from support.trial_tables import numbered

PEOPLE = "participant,group,age\n002,patient,31.5\nP7,control,NA\n009,control,40\n"


@pytest.fixture
def people(tmp_path):
    def read_text(text):
        (tmp_path / "people.csv").write_text(text, encoding="utf-8")
        return read_participants(tmp_path / "people.csv")

    return read_text


@pytest.fixture
def trials():
    return check_trials(numbered([1, 2, 1], participant=["002", "002", "P7"]))


@pytest.mark.parametrize(
    "text",
    [
        PEOPLE,
        PEOPLE.replace("002", "2").replace("P7", "p7"),
        PEOPLE.replace("002", "2.0"),
        "\ufeffOur people\n\n" + PEOPLE.replace(",", ";").replace(".", ",").replace("gr", "Gr"),
    ],
)
def test_each_person_gets_their_columns_however_the_file_was_saved(people, trials, text):
    joined = with_participants(trials, people(text))
    assert joined["participant"].tolist() == ["002", "002", "P7"]
    assert joined["group"].tolist() == ["patient", "patient", "control"]
    assert joined["age"].fillna(-1).tolist() == [31.5, 31.5, -1]


def test_a_number_with_a_thousands_separator_is_a_number(people):
    found = people('participant,income\na,"45,000"\nb,"1,200.5"\nc,0.5\n')
    assert found["income"].tolist() == [45000, 1200.5, 0.5]


def test_a_workbook_and_a_frame_serve_too(trials, tmp_path):
    frame = pd.DataFrame({"participant": [2, "P7"], "dose": [10, 20]})
    frame.to_excel(tmp_path / "people.xlsx", index=False)
    for given in (frame, read_participants(tmp_path / "people.xlsx")):
        assert with_participants(trials, given)["dose"].tolist() == [10, 10, 20]


def test_one_row_is_not_given_to_two_people(people):
    two = check_trials(numbered([1, 1], participant=["02", "002"]))
    with pytest.raises(GazebiasError, match="no row for participant 002, 02"):
        with_participants(two, people("participant,age\n2,30\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PEOPLE.replace("P7", "P8"), "no row for participant P7"),
        (PEOPLE + "p7,patient,3\n", "row 5: participant 'p7' is listed twice"),
        (PEOPLE.replace("009,c", "009,C"), "differs from 'control' only in letter case"),
        (PEOPLE.replace("participant", "id"), "Add a header such as participant"),
        (PEOPLE.replace("age", "excluded"), "column excluded, which has a meaning of its own"),
        (PEOPLE.replace("patient", "other"), "group 'other' for participant 002, but their trials"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(people, trials, text, message):
    with pytest.raises(GazebiasError, match=message):
        with_participants(trials.assign(group=["patient", None, "control"]), people(text))
