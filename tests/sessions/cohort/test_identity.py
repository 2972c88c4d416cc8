"""A person is not a label: two computers can give one ID to two people."""

import contextlib
import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.identity import identities_within
from support.computers import Computer, live_sessions, two_computers
from support.studies import (
    Interruption,
    as_before_mirrors,
    back_up,
    command,
    contents,
    folder_of,
    interrupted,
    skip_derived_files,
    small_study,
    traces,
)

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[2] / "stored"
DISCARD = ("discard", "bandit", "--participant", "0_07", "--yes")


@pytest.fixture
def study(tmp_path_factory, monkeypatch):
    study = small_study(tmp_path_factory)
    skip_derived_files(monkeypatch)
    return study


@pytest.fixture
def rooms(study):
    return two_computers(study, same_path=True)


def who(participant):
    return "--participant", participant


@pytest.mark.parametrize("same_path", [True, False])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_withdrawal_on_one_computer_spares_the_namesake_on_the_other(study, same_path, order):
    one, two = computers = two_computers(study, same_path)
    sessions = {number: computers[number].run("002") for number in order}
    two.command("withdraw", *who("002"), "--yes")
    on_drive = {session.id for session in identities_within(one.drive).values()}
    assert sessions[0] in live_sessions(one.drive)
    assert sessions[1] not in on_drive
    assert one.analysed()[sessions[0]] == "002"
    assert "002" not in two.analysed().values()
    for computer in computers:
        assert "Delete" not in computer.command("status", "--verify")


def test_a_withdrawal_names_the_other_computer_only_if_it_has_that_person(rooms):
    _, two = rooms
    for computer in rooms:
        computer.run("002")
    assert "withdraw them there too" not in two.command("withdraw", *who("002"), "--yes")
    assert "withdraw them there too" in two.command("withdraw", *who("007"), "--yes")


def test_no_decision_about_a_namesake_crosses_the_backup(rooms):
    one, two = rooms
    ours = one.run("002")
    two.run("002")
    for words in (["pay"], ["exclude", "--reason=x"], ["discard", "bandit", "--yes"]):
        two.command(*words, *who("002"))
    two.command("rename", *who("002"), "--to", "020", "--yes")
    assert one.analysed()[ours] == "002"
    assert ours in live_sessions(one.drive)
    assert "paid now" in one.command("pay", *who("002"))
    one.command("status", "--verify")


def test_what_the_other_computer_decided_about_the_same_person_is_explained(rooms):
    one, two = rooms
    two.command("pay", *who("007"))
    with pytest.raises(GazebiasError, match=r"007 as paid for .*`gazebias pay"):
        one.command("pay", *who("007"))
    two.command("withdraw", *who("0_07"), "--yes")
    assert set(one.analysed().values()) == {"007"}
    assert "0_07 as withdrawn. Repeat that here" in one.command("status")
    one.command("withdraw", *who("0_07"), "--yes")
    one.command("merge", two.folder, "--yes")
    assert "paid now" not in one.command("pay", *who("007"))
    one.command("status", "--verify")


def test_a_study_that_was_put_back_leaves_its_backup_alone_and_can_take_it_in(rooms):
    later, put_back = rooms
    session = later.run("002")
    later.command("exclude", *who("0_07"), "--reason=x")
    (backup,) = later.drive.iterdir()
    before = contents(backup)
    put_back.run("003")
    assert contents(backup) == before
    assert set(put_back.analysed().values()) == {"007", "003"}
    put_back.command("merge", backup, "--yes")
    assert put_back.analysed()[session] == "002"
    put_back.command("status", "--verify")


def test_an_excluded_and_discarded_namesake_does_not_exclude_the_good_one(rooms):
    here, there = rooms
    good = here.run("001")
    there.run("001")
    there.command("exclude", *who("001"), "--reason=x")
    there.command("discard", "bandit", *who("001"), "--yes")
    with pytest.raises(GazebiasError, match="a participant 001 of its own"):
        here.command("merge", there.folder, "--yes")
    there.command("rename", *who("001"), "--to", "B1", "--yes")
    here.command("merge", there.folder, "--yes")
    assert here.analysed()[good] == "001"
    assert read_register(here.folder, "synthetic").people["B1"].excluded == "x"


@pytest.mark.parametrize("is_run_again", [False, True])
def test_a_discard_in_the_other_room_arrives_with_the_next_merge(rooms, is_run_again):
    here, there = rooms
    false_start = there.run("002")
    here.command("merge", there.folder, "--yes")
    assert false_start in here.analysed()
    there.command("discard", "bandit", *who("002"), "--yes")
    expected = [there.run("002")] if is_run_again else []
    assert "was discarded there" in here.command("merge", there.folder, "--yes")
    assert [session for session, code in here.analysed().items() if code == "002"] == expected
    assert false_start not in live_sessions(here.drive)
    assert list(here.folder.glob("data/discarded/*/sub-002/*/journal.jsonl"))
    here.command("status", "--verify")


def test_an_exclusion_that_was_taken_back_there_is_taken_back_by_a_merge(rooms):
    here, there = rooms
    for option, is_analysed in (("--reason=x", False), ("--undo", True)):
        there.command("exclude", *who("007"), option)
        here.command("merge", there.folder, "--yes")
        assert ("007" in here.analysed().values()) == is_analysed


@pytest.mark.parametrize(
    "words", [DISCARD, ("rename", *who("0_07"), "--to", "8", "--yes")], ids=["discard", "rename"]
)
def test_repeating_a_killed_command_succeeds_and_reaches_the_backup(study, words):
    shutil.rmtree(folder_of(study).parent)
    backup = back_up(study, "0_07")
    saved = shutil.copytree(study.parent, study.parent.with_name(f"{study.parent.name}-saved"))
    for step in count():
        with contextlib.suppress(Interruption), interrupted(step):
            command(study, *words)
            break
        command(study, *words)
        for home in (study, backup):
            assert not folder_of(home, "0_07").exists(), step
            person = read_register(home, "synthetic").people.get("0_07")
            assert person is None or not person.sessions, step
        shutil.rmtree(study.parent)
        shutil.copytree(saved, study.parent)
    assert step > 8


def test_discarding_a_session_whose_folder_is_gone_sets_its_backup_aside(study):
    backup = back_up(study)
    shutil.rmtree(folder_of(study, "0_07"))
    command(study, *DISCARD)
    assert len(live_sessions(backup)) == 2
    command(study, "status", "--verify")


def test_a_namesakes_folder_that_was_copied_in_is_neither_used_nor_changed(rooms):
    here, there = rooms
    here.run("002")
    stranger = there.run("002", "saccade")
    copy = folder_of(here.folder, "002", "saccade-1")
    shutil.copytree(folder_of(there.folder, "002", "saccade-1"), copy)
    before = contents(copy)
    assert stranger not in here.analysed()
    for words in (["pay"], ["rename", "--to=9", "--yes"], ["discard", "saccade", "--yes"]):
        with pytest.raises(GazebiasError, match="does not list it"):
            here.command(*words, *who("002"))
    assert "not known to be theirs" in here.command("withdraw", *who("002"), "--yes")
    assert contents(copy) == before
    assert list(copy.parent.iterdir()) == [copy]


@pytest.mark.parametrize("name", ["format-1-release-0.3.1", "format-1-release-0.4.0"])
def test_two_old_copies_that_are_upgraded_apart_know_whom_they_share(name, tmp_path, monkeypatch):
    skip_derived_files(monkeypatch)
    study = shutil.copytree(STORED / name, tmp_path / "study")
    one, two = two_computers(study, same_path=True, first_session=None, overrides=())
    ours, theirs = one.run("020"), two.run("020")
    two.command("exclude", *who("008"), "--reason=x")
    with pytest.raises(GazebiasError, match="020 of its own") as refusal:
        one.command("merge", two.folder, "--yes")
    assert len(str(refusal.value).splitlines()) == 2
    two.command("rename", *who("020"), "--to", "021", "--yes")
    one.command("merge", two.folder, "--yes")
    analysed = one.analysed()
    assert (analysed[ours], analysed[theirs]) == ("020", "021")
    assert set(analysed.values()) == {"007", "020", "021"}
    one.command("status", "--verify")


def test_namesakes_from_before_the_upgrade_are_two_people(study):
    second = shutil.copytree(study, study.parent / "second")
    one, two = (Computer(folder, folder, None) for folder in (study, second))
    one.run("002")
    two.run("002", "saccade")
    for folder in (study, second):
        as_before_mirrors(folder)
    with pytest.raises(GazebiasError, match="002 of its own") as refusal:
        one.command("merge", second, "--yes")
    assert "007" not in str(refusal.value)


def test_namesakes_who_came_to_share_a_key_in_0_4_0_are_two_people(rooms):
    one, two = rooms
    ours = one.run("002")
    two.run("002")
    for computer in rooms:
        for path in computer.folder.glob("data/*/participants*.json"):
            register = json.loads(path.read_bytes())
            del register["history"]
            register["people"]["002"]["key"] = "shared"
            path.write_text(json.dumps(register), encoding="utf-8")
    with pytest.raises(GazebiasError, match="002 of its own"):
        one.command("merge", two.folder, "--yes")
    two.command("withdraw", *who("002"), "--yes")
    assert one.analysed()[ours] == "002"


def test_a_clash_with_a_backup_is_settled_here_and_not_in_the_backup(rooms):
    one, two = rooms
    one.run("002")
    (backup,) = one.drive.iterdir()
    two.run("002")
    with pytest.raises(GazebiasError, match="002 of its own") as refusal:
        two.command("merge", backup, "--yes")
    assert backup.name not in str(refusal.value)


def test_an_old_backup_that_knows_more_is_explained_and_not_overwritten(study):
    older = shutil.copytree(study / "data/synthetic", study.parent / "older")
    backup = back_up(study)
    command(study, "exclude", *who("0_07"), "--reason=x")
    command(study, "pay", *who("007"))
    for path in older.glob("participants*"):
        shutil.copy(path, study / "data/synthetic")
    for folder in (study, backup):
        as_before_mirrors(folder)
    computer, before = Computer(study, study, None), contents(backup)
    assert set(computer.analysed().values()) == {"007"}
    with pytest.raises(GazebiasError, match="007 as paid"):
        command(study, "pay", *who("007"))
    computer.run("009")
    assert contents(backup) == before
    command(study, "merge", backup, "--yes")
    assert read_register(study, "synthetic").people["0_07"].excluded == "x"
    command(study, "status", "--verify")


def test_an_old_study_keeps_its_backup_and_withdraws_from_it(study):
    backup = back_up(study)
    command(study, *DISCARD)
    for folder in (study, backup):
        as_before_mirrors(folder)
    command(study, "withdraw", *who("0_07"), "--yes")
    assert list(backup.parent.iterdir()) == [backup]
    assert not traces(study.parent, "0_07")
    command(study, "status", "--verify")
