import hashlib
import json
import shutil
from decimal import Decimal

import pandas as pd
import pytest

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.experiments.visit import housekeeping
from gazebias.sessions.cohort import backup as backup_module
from gazebias.sessions.cohort.audit import audit_study
from gazebias.sessions.cohort.inventory import take_inventory
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.storage import copying
from support.studies import (
    back_up,
    contents,
    damage,
    folder_of,
    set_backup_folder,
    small_study,
    tidy,
)
from support.visits import visit

RAW_FILES = ["session.json", "journal.jsonl", "samples/00002.parquet", "edf/GABC2345.edf"]


@pytest.fixture
def study(tmp_path_factory):
    study = small_study(tmp_path_factory)
    (folder_of(study) / "edf").mkdir()
    (folder_of(study) / RAW_FILES[-1]).write_bytes(b"SR_RESEARCH")
    return study


def test_a_run_leaves_its_pay_and_a_checksum_of_every_file(tmp_path_factory):
    folder = folder_of(small_study(tmp_path_factory))
    files = contents(folder)
    listed = json.loads(files.pop("checksums.json"))
    assert listed == {
        "format_version": 1,
        "files": {name: [len(b), hashlib.sha256(b).hexdigest()] for name, b in files.items()},
    }
    payment = json.loads(files["payment.json"])
    assert Decimal(payment["total"]) == pay_for(read_session(folder)).total > 10
    assert (payment["format_version"], payment["finished"]) == (1, True)


def test_a_backup_is_a_whole_study_with_the_sessions_that_missed_their_turn(study):
    backup = back_up(study)
    assert contents(backup) | {".gitignore": b""} == contents(study) | {".gitignore": b""}
    ours, theirs = (gather([folder], Selection()).trials for folder in (study, backup))
    for task in ("bandit", "saccade"):
        pd.testing.assert_frame_equal(ours[task], theirs[task])
    assert audit_study(backup, verify=True).problems == []


def test_catching_up_counts_only_the_sessions_that_are_behind(study):
    backup, reports = back_up(study), []
    shutil.rmtree(backup_module.copy_of(folder_of(study), backup))
    backup_module.catch_up(take_inventory(study), backup, lambda _, *count: reports.append(count))
    assert reports == [(0, 1), (1, 1)]


@pytest.mark.slow
@pytest.mark.parametrize("name", RAW_FILES)
@pytest.mark.parametrize("loses_checksums", [False, True])
def test_damage_is_reported_each_time_and_never_reaches_the_backup(study, name, loses_checksums):
    backup = back_up(study)
    before, path = contents(backup), folder_of(study) / name
    damage(path)
    (folder_of(study) / "trials.csv").write_text("made from the damaged file")
    if loses_checksums:
        (folder_of(study) / "checksums.json").unlink()
    for _ in range(2):
        with pytest.raises(GazebiasError, match=f"were taken: {name}.*from the backup"):
            tidy(study)
    assert contents(backup) == before
    shutil.copy(folder_of(backup) / name, path)
    tidy(study)
    assert audit_study(study, verify=True).problems == []


def test_a_lost_raw_file_stays_reported_and_stays_in_the_backup(study):
    backup = back_up(study)
    (folder_of(study) / RAW_FILES[2]).unlink()
    for _ in range(2):
        with pytest.raises(GazebiasError, match="changed or missing"):
            tidy(study)
    assert (folder_of(backup) / RAW_FILES[2]).exists()


def test_damage_that_was_blessed_while_the_drive_was_away_still_spares_the_backup(study):
    backup = back_up(study)
    before = contents(backup)
    damage(folder_of(study) / RAW_FILES[2])
    (folder_of(study) / "checksums.json").unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(housekeeping, "open_backup", lambda *_: None)
        tidy(study)
    with pytest.raises(GazebiasError, match="is intact, but its samples/00002"):
        tidy(study)
    assert contents(backup) == before


def test_a_torn_journal_that_is_resumed_is_no_damage(study):
    with (folder_of(study, "0_07") / "journal.jsonl").open("ab") as journal:
        journal.write(b'{"at":"20')
    backup = back_up(study)
    tidy(study, "0_07")
    visit(study, "bandit", participant="0_07", resume=True)
    assert read_session(folder_of(backup, "0_07")).is_finished
    assert audit_study(study, verify=True).problems == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["journal.jsonl", "samples/00002.parquet", "checksums.json"])
def test_a_damaged_backup_is_found_and_repaired(study, name):
    (folder_of(back_up(study)) / name).write_bytes(b"junk")
    assert len(audit_study(study, verify=True).problems) == 1
    tidy(study)
    assert audit_study(study, verify=True).problems == []


@pytest.mark.slow
@pytest.mark.parametrize("writes_before_failing", [0, 3, 9, 20])
def test_an_interrupted_copy_is_completed_by_any_later_session(study, writes_before_failing):
    write, written = copying.write_bytes, []

    def failing(path, content):
        if len(written) == writes_before_failing:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_name(f".{path.name}.1.tmp").write_bytes(content[:5])
            raise OSError("No space left on device")
        written.append(path)
        write(path, content)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(GazebiasError, match="No space"):
        patch.setattr(copying, "write_bytes", failing)
        back_up(study)
    assert audit_study(study, verify=True).problems
    tidy(study, "0_07")
    audit = audit_study(study, verify=True)
    assert audit.problems == []
    assert contents(folder_of(audit.backup)) == contents(folder_of(study))


def test_a_copy_that_reads_back_wrong_is_not_accepted(study, monkeypatch):
    write = copying.write_bytes
    monkeypatch.setattr(copying, "write_bytes", lambda path, b: write(path, b[:-1]))
    with pytest.raises(GazebiasError, match="did not read back"):
        back_up(study)


def test_each_step_runs_though_others_fail(study, monkeypatch):
    def fail(error):
        def step(*_):
            raise error

        return step

    backup = back_up(study)
    shutil.rmtree(folder_of(backup))
    monkeypatch.setattr(housekeeping, "write_payment", fail(PermissionError("in use")))
    monkeypatch.setattr(housekeeping, "write_derived_tables", fail(ValueError("a bug")))
    monkeypatch.setattr(housekeeping, "write_quality_page", fail(GazebiasError("No fonts.")))
    monkeypatch.setattr(housekeeping, "write_checksums", fail(OSError("disk full")))
    with pytest.raises(GazebiasError, match=r"(?s)GBP 10.*in use.*a bug.*fonts.*full.*--resume"):
        tidy(study, tables=True)
    assert contents(folder_of(backup)) == contents(folder_of(study))


def test_failed_housekeeping_does_not_hide_why_a_run_stopped(study):
    def fail(*_):
        raise GazebiasError("The screen went dark.")

    set_backup_folder(study, "../absent")
    with pytest.raises(GazebiasError, match=r"(?s)screen went dark.*absent is not there"):
        visit(study, "bandit", participant="0_07", resume=True, on_scene=fail)


@pytest.mark.parametrize(
    ("folder", "message"),
    [(".", "inside the study"), ("data/copy", "inside the study"), ("../usb/lab", "not there")],
)
def test_an_unfit_backup_folder_is_refused_and_not_made(study, folder, message):
    set_backup_folder(study, folder)
    with pytest.raises(GazebiasError, match=message):
        tidy(study)
    assert list(study.parent.iterdir()) == [study]
    assert not (study / "data/copy").exists()
    assert "GABC2345" in (folder_of(study) / "checksums.json").read_text()


def test_an_empty_mount_point_is_not_taken_for_the_drive(study):
    backup = back_up(study)
    shutil.rmtree(backup)
    with pytest.raises(GazebiasError, match="Connect the drive"):
        tidy(study)
    assert not backup.exists()
    backup.mkdir()
    tidy(study)
    assert audit_study(study, verify=True).problems == []


def test_a_copied_study_gets_its_own_backup_and_a_moved_one_keeps_it(study):
    backup = back_up(study)
    assert back_up(shutil.copytree(study, study.parent / "second")) != backup
    assert back_up(study.rename(study.parent / "renamed")) == backup


def test_studies_of_one_name_share_a_drive(study, tmp_path_factory):
    backup, namesake = back_up(study), small_study(tmp_path_factory)
    before = contents(backup)
    set_backup_folder(namesake, backup.parent)
    tidy(namesake)
    assert contents(backup) == before
    assert len(list(backup.parent.iterdir())) == 2


def test_a_study_restored_from_its_backup_goes_on_using_it(study):
    backup = back_up(study)
    shutil.rmtree(study)
    assert back_up(shutil.copytree(backup, study.parent / "restored")) == backup


@pytest.mark.parametrize("content", ["junk", '{"people": {}}'])
def test_a_register_that_is_damaged_or_lost_people_never_replaces_the_backups(study, content):
    kept = back_up(study) / "data/synthetic/participants.json"
    before = kept.read_bytes()
    (study / "data/synthetic/participants.json").write_text(content)
    with pytest.raises(GazebiasError, match="takes its place"):
        tidy(study)
    assert kept.read_bytes() == before
