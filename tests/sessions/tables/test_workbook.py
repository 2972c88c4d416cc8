import zipfile

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font
from pandas.testing import assert_frame_equal

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import grid
from gazebias.sessions.tables import check_trials, read_trials
from support.trial_tables import BANDIT, frame


def fill(sheet, above=()):
    table = frame(BANDIT)
    for row in [*above, list(table.columns), *table.to_numpy(na_value=None).tolist()]:
        sheet.append(row)
    return sheet


@pytest.fixture
def book():
    book = Workbook()
    fill(book.active)
    return book


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trials.xlsx"


def saved(book, path, replacing=(b"", b"")):
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert replacing[0] in members["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(*replacing))
    return read_trials(path)


def test_the_trial_sheet_is_found_and_read_as_it_shows(path):
    book = Workbook()
    book.active.append(["participant", "age"])
    sheet = fill(book.create_sheet("Data"), above=[["Study 2"], []])
    for row in (4, 5, 6):
        sheet[f"A{row}"] = 7
        sheet[f"A{row}"].number_format = "000"
    sheet["G4"], sheet["J4"] = True, "0,4"
    sheet["XFD3"].font = Font(bold=True)
    assert_frame_equal(saved(book, path), check_trials(frame(BANDIT)))
    sheet["G5"] = 2
    with pytest.raises(GazebiasError, match="sheet 'Data', row 5: left_reward is '2'"):
        saved(book, path)


def test_a_stored_number_is_never_read_as_thousands(book, path):
    book.active["I2"], book.active["J2"] = 512.125, "0,4"
    assert saved(book, path)["rt_ms"][0] == 512.125


def test_a_remark_beside_the_table_is_kept(book, path):
    book.active["M3"] = "sneezed"
    assert saved(book, path)["column_13"][1] == "sneezed"


def test_a_wrongly_declared_size_drops_no_rows(book, path):
    assert len(saved(book, path, replacing=(b"A1:K6", b"A1:K3"))) == 5


def test_a_formula_gives_its_stored_result_and_is_refused_without_one(book, path):
    book.active["I2"] = "=600+1"
    with pytest.raises(GazebiasError, match="row 2: the formula in cell I2 has no stored result"):
        saved(book, path)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        after = archive.read("xl/worksheets/sheet1.xml").split(b"</f>")[1].split(b"</c>")[0]
    assert saved(book, path, (b"</f>" + after, b"</f><v>601</v>"))["rt_ms"][0] == 601


def test_two_trial_sheets_are_not_chosen_between(book, path):
    fill(book.create_sheet("Corrected"))
    with pytest.raises(GazebiasError, match=r"several sheets hold trials \(Sheet, Corrected\)"):
        saved(book, path)


def test_the_size_limit_applies_to_the_unpacked_workbook(book, path, monkeypatch):
    monkeypatch.setitem(grid.LIMITS, "bytes", 100_000)
    with pytest.raises(GazebiasError, match="unpacked: it has more than the 100,000 bytes"):
        saved(book, path, replacing=(b"<sheetData>", b"<sheetData>" + b" " * 200_000))


def test_a_damaged_workbook_gives_a_message(book, path, read):
    with pytest.raises(GazebiasError, match="it is damaged"):
        saved(book, path, replacing=(b"</sheetData>", b""))
    with pytest.raises(GazebiasError, match=r"not an \.xlsx workbook"):
        read(BANDIT, name="renamed.xlsx")
