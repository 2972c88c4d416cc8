import json
import re
import shutil
from decimal import Decimal

import pandas as pd
import pytest

from gazebias.sessions.cohort.audit import audit_study
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.cohort.person import Person
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.records import TrackerConnected
from gazebias.sessions.storage.writer import locked, open_session
from support.studies import (
    NOTE,
    back_up,
    command,
    contents,
    copy_as_source,
    damage,
    folder_of,
    set_backup_folder,
    small_study,
    tidy,
    traces,
)

WITHDRAW = ("withdraw", "--participant", "0_07", "--yes")


@pytest.fixture
def study(tmp_path_factory):
    return small_study(tmp_path_factory)


def ledger(study):
    command(study, "status", "--out", study.parent / "ledger.csv")
    table = pd.read_csv(study.parent / "ledger.csv", dtype=str, keep_default_na=False)
    return table.set_index(["participant", "session"])


def people(study, source="synthetic"):
    return read_register(study, source).people


def use_host_file(study):
    with open_session(folder_of(study, "0_07")) as writer:
        writer.append(TrackerConnected(host_name="GABC2345", facts={}))


@pytest.mark.slow
def test_status_shows_the_cohort_and_what_is_next(study):
    use_host_file(study)
    text = command(study, "status")
    assert "2 included, 0 excluded, 0 withdrawn. Sessions: 2 done, 1 partial." in text
    assert re.search(r"0_07 +1 .*bandit-1 +partial, EDF missing +2 ", text)
    assert "reward colour orange 1, purple 1" in text
    assert "007: run saccade-2" in text
    assert f"0_07, bandit-1: {NOTE}" in text
    assert "0_07: resume bandit-1" in text
    assert "0_07: fetch GABC2345" in text
    assert "".join(people(study)["007"].cell.symbols) not in text
    assert "a newcomer gets place 2" in text
    assert ledger(study)["valid_trials"].tolist() == ["6", "6", "2"]


def test_status_of_an_empty_study_and_of_no_study(tmp_path):
    with pytest.raises(GazebiasError, match="gazebias init"):
        command(tmp_path, "status")
    create_study(tmp_path)
    assert "No participants yet" in command(tmp_path, "status", "--verify")


def test_status_writes_nothing_and_sees_a_running_session(study):
    def state():
        return {path: path.stat().st_mtime_ns for path in study.parent.rglob("*")}

    back_up(study)
    (folder_of(study) / ".lock").unlink(missing_ok=True)
    with locked(folder_of(study, "0_07")):
        before = state()
        text = command(study, "status", "--verify")
        assert state() == before
    assert "2 done, 1 running" in text
    assert len(re.findall(r" verified$", text, re.MULTILINE)) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "data/synthetic/sub-007/bandit-1/session.json",
        "data/synthetic/sub-007/bandit-1/journal.jsonl",
        "data/synthetic/participants.json",
        "study.yaml",
    ],
)
@pytest.mark.parametrize("is_lost", [False, True])
def test_damage_hides_no_other_session_and_fails_verification(study, name, is_lost):
    (study / name).unlink() if is_lost else (study / name).write_text("junk\njunk\n")
    assert re.search(r"saccade-1 +done +6", command(study, "status"))
    with pytest.raises(GazebiasError, match="did not verify"):
        command(study, "status", "--verify")


def test_verification_names_a_changed_sample_file_and_an_absent_backup(study):
    backup = back_up(study)
    damage(folder_of(study) / "samples/00003.parquet")
    shutil.rmtree(backup.parent)
    changed, absent = audit_study(study, verify=True).problems
    assert "drive is not there" in absent
    assert "samples/00003.parquet" in changed
    assert set(ledger(study)["backup"]) == {"unreachable"}


def test_status_names_a_protocol_change(study):
    path = folder_of(study, "0_07") / "session.json"
    info = json.loads(path.read_bytes())
    info["study"]["bandit"]["feedback_ms"] = 2000
    path.write_text(json.dumps(info))
    (path.parent / "checksums.json").unlink()
    text = command(study, "status")
    assert re.search("at participant 0_07.*feedback_ms: the default against 2000", text)


@pytest.mark.parametrize("name", ["study.yaml", "data/synthetic/sub-007/bandit-1/trials.csv"])
def test_the_ledger_overwrites_nothing_of_the_study(study, name):
    with pytest.raises(GazebiasError, match="outside the study's data"):
        command(study, "status", "--out", study / name)


def test_paying_twice_records_it_once_and_reaches_the_backup(study):
    backup = back_up(study)
    total = pay_for(read_session(folder_of(study))).total
    assert f"GBP {total} paid now" in command(study, "pay", "--participant", "007")
    assert "paid now" not in command(study, "pay", "--participant", "007")
    assert people(backup)["007"].paid == {"bandit-1": total, "saccade-1": Decimal(10)}
    assert ledger(study).loc["007", "owed"].tolist() == ["0.00", "0.00"]


def test_a_part_payment_leaves_the_rest_due(study):
    total = pay_for(read_session(folder_of(study, "0_07"))).total
    command(study, "pay", "--participant", "0_07", "--amount", "4")
    assert ledger(study).loc["0_07", "owed"].item() == str(total - 4)
    assert f"GBP {total - 4} paid now" in command(study, "pay", "--participant", "0_07")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        *(
            (f"pay --participant 0_07 --amount {amount}", "give a number")
            for amount in ("-1", "nan", "1,50", "1.005", "1e99")
        ),
        ("pay --participant 007 --amount 5", "Add --session"),
        ("pay --participant 007 --session saccade-2", "has no session saccade-2"),
        ("pay --participant 7", "no participant 7"),
        ("pay --participant 007 --source real", "no participant 007 in the real"),
        ("exclude --participant 007", "either --reason"),
        ("exclude --participant 007 --reason x --undo", "either --reason"),
        ("exclude --participant 007 --reason=", "Give --reason"),
        ("exclude --participant 007 --undo", "is not excluded"),
        ("withdraw --participant 7 --yes", "no participant 7"),
        ("withdraw --participant ../.. --yes", "cannot be a participant ID"),
        ("withdraw --participant 007", "nothing was deleted"),
    ],
)
def test_a_mistake_changes_nothing(study, line, message):
    before = contents(study)
    with pytest.raises(GazebiasError, match=message):
        command(study, *line.split())
    assert contents(study) == before


@pytest.mark.parametrize("words", [("pay", "--participant", "0_07"), WITHDRAW])
def test_a_running_session_is_neither_paid_nor_withdrawn(study, words):
    before = contents(study)
    with locked(folder_of(study, "0_07")), pytest.raises(GazebiasError, match="is running"):
        command(study, *words)
    assert contents(study) == before


@pytest.mark.slow
def test_an_exclusion_vacates_the_place_and_can_be_undone(study):
    backup = back_up(study)
    command(study, "exclude", "--participant", "007", "--reason", "=asleep()")
    assert "a newcomer gets place 0" in command(study, "status")
    assert ledger(study).loc["007", "exclusion_reason"].iloc[0] == "'=asleep()"
    assert people(backup)["007"].excluded == "=asleep()"
    command(study, "exclude", "--participant", "007", "--undo")
    assert people(backup)["007"].excluded is None


def test_a_change_stands_when_the_backup_is_absent(study):
    set_backup_folder(study, "../absent")
    assert "backup is behind" in command(study, "exclude", "--participant", "007", "--reason=x")
    assert people(study)["007"].excluded == "x"


def test_an_id_in_two_sources_needs_one_named(study):
    copy_as_source(study, "real")
    for words in (("pay", "--participant", "0_07"), WITHDRAW):
        with pytest.raises(GazebiasError, match="--source with one of: real, synthetic"):
            command(study, *words)
    command(study, *WITHDRAW, "--source", "real")
    assert not traces(study / "data/real", "0_07")
    assert folder_of(study, "0_07").is_dir()


@pytest.mark.slow
def test_a_withdrawal_leaves_only_an_anonymous_entry(study):
    use_host_file(study)
    backup, person = back_up(study), people(study)["0_07"]
    command(study, "pay", "--participant", "0_07")
    command(study, "exclude", "--participant", "0_07", "--reason", "a rare illness")
    (study / "data/synthetic/.participants.json.1.tmp").write_text('{"people": {"0_07"')
    others = contents(folder_of(study).parent)
    with pytest.raises(GazebiasError, match="nothing was deleted"):
        command(study, *WITHDRAW[:-1], typed="yes\n")
    text = command(study, *WITHDRAW[:-1], typed="0_07\n")
    assert "reports, exports" in text
    assert "GABC2345.EDF" in text
    assert not traces(study.parent, "0_07")
    for home in (study, backup):
        withdrawn = read_register(home, "synthetic").withdrawn
        assert withdrawn == [Person(place=person.place, cell=person.cell)]
        assert contents(folder_of(home).parent) == others
    assert "a newcomer gets place 1" in command(study, "status", "--verify")


@pytest.mark.slow
def test_a_withdrawal_is_completed_when_the_drive_is_back(study):
    drive = back_up(study).parent
    away = drive.rename(study.parent / "away")
    for message in ("not complete", "out of reach"):
        with pytest.raises(GazebiasError, match=message):
            command(study, *WITHDRAW)
    assert not traces(study, "0_07")
    away.rename(drive)
    assert "repeating the withdrawal" in command(study, "status")
    command(study, *WITHDRAW)
    assert not traces(study.parent, "0_07")
    assert len(read_register(study, "synthetic").withdrawn) == 1
    assert audit_study(study, verify=True).problems == []


@pytest.mark.slow
def test_a_withdrawal_reaches_an_earlier_backup_and_a_damaged_register(study):
    register = back_up(study) / "data/synthetic/participants.json"
    (study.parent / "later").mkdir()
    set_backup_folder(study, "../later")
    tidy(study)
    register.write_bytes(register.read_bytes()[:-9])
    command(study, *WITHDRAW)
    assert not traces(study.parent, "0_07")
