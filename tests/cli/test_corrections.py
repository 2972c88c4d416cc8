import contextlib
import json
import shutil
from decimal import Decimal
from itertools import count

import pandas as pd
import pytest

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.writer import locked
from support.studies import (
    Interruption,
    back_up,
    command,
    contents,
    cut_journal,
    folder_of,
    interrupted,
    skip_derived_files,
    small_study,
    tidy,
    traces,
)
from support.visits import visit

pytestmark = pytest.mark.slow

DISCARD = ("discard", "bandit", "--participant", "0_07", "--yes")
RENAME = ("rename", "--participant", "0_07", "--to", "P-8", "--yes")
WITHDRAW = ("withdraw", "--participant", "0_07", "--yes")


@pytest.fixture
def study(tmp_path_factory):
    return small_study(tmp_path_factory)


@pytest.fixture
def second(study):
    """The study as it was copied to a second computer."""
    return shutil.copytree(study, study.parent / "second")


def people(study):
    return read_register(study, "synthetic").people


def analysed(study):
    return sorted(set(gather([study], Selection()).trials["bandit"]["participant"]))


def raw_files(folder):
    kept = (".jsonl", ".parquet")
    return sorted(content for name, content in contents(folder).items() if name.endswith(kept))


def test_a_false_start_is_set_aside_and_its_pay_counts_towards_the_next(study):
    backup, before, place = back_up(study), raw_files(study), people(study)["0_07"].place
    command(study, "pay", "--participant", "0_07", "--amount", "4")
    assert "partial, 2 valid trials" in command(study, *DISCARD)
    for home in (study, backup):
        assert raw_files(home) == before
        assert analysed(home) == ["007"]
        assert len(list(home.rglob("trials.csv"))) == 2
    text = command(study, "status", "--verify")
    assert "Paid already: 4.00 to 0_07" in text
    assert " earned, 4.00 paid" in text
    visit(study, "bandit", "backup_folder=../drive", participant="0_07")
    command(study, "pay", "--participant", "0_07")
    assert people(study)["0_07"].paid["bandit-1"] < 11
    assert people(study)["0_07"].place == place
    command(study, *DISCARD)
    assert len(list(backup.glob("data/discarded/*/*/*/journal.jsonl"))) == 2
    command(study, *WITHDRAW)
    assert not traces(study.parent, "0_07")


def test_a_discard_is_undone_by_moving_the_folder_back(study):
    backup = back_up(study)
    command(study, *DISCARD)
    folder_of(study, "0_07").parent.mkdir()
    next(study.glob("data/discarded/*/*/*")).rename(folder_of(study, "0_07"))
    visit(study, "bandit", participant="0_07", resume=True)
    assert analysed(study) == analysed(backup) == ["007", "0_07"]
    assert "Set aside" not in command(study, "status", "--verify")


def test_a_session_that_was_deleted_is_taken_off_the_register(study):
    shutil.rmtree(folder_of(study, "0_07"))
    assert "its folder is gone" in command(study, *DISCARD)
    command(study, "status", "--verify")


def test_a_rename_leaves_nothing_of_the_old_id_and_changes_nothing_else(study):
    visit(study, "saccade", participant="0_07")
    backup = back_up(study)
    command(study, "discard", "saccade", "--participant", "0_07", "--yes")
    command(study, "pay", "--participant", "0_07")
    command(study, "exclude", "--participant", "0_07", "--reason", "x")
    person, raw = people(study)["0_07"], raw_files(study)
    info = (folder_of(study, "0_07") / "session.json").read_bytes()
    command(study, *RENAME)
    for home in (study, backup):
        assert not traces(home / "data/synthetic", "0_07")
        assert [path.name for path in home.glob("data/discarded/*/*")] == ["sub-P-8"]
        assert raw_files(home) == raw
        folder = folder_of(home, "P-8")
        assert (folder / "session.json").read_bytes() == info.replace(b'"0_07"', b'"P-8"')
        assert set(pd.read_csv(folder / "trials.csv")["participant"]) == {"P-8"}
        assert people(home)["P-8"].model_copy(update={"changed": person.changed}) == person
        assert analysed(home) == ["007"]
    command(study, "status", "--verify")
    assert visit(study, "bandit", participant="P-8", resume=True).is_finished


def test_one_person_who_was_run_under_two_ids_is_joined(study):
    visit(study, "saccade", participant="70")
    backup = back_up(study)
    command(study, "pay", "--participant", "70")
    older = (study / "data/synthetic/participants.json").read_bytes()
    with pytest.raises(GazebiasError, match="Both 70 and 007 have saccade-1"):
        command(study, "rename", "--participant", "70", "--to", "007", "--same-person", "--yes")
    command(study, "rename", "--participant", "70", "--to", "0_07", "--same-person", "--yes")
    assert "a newcomer gets place 2" in command(study, "status", "--verify")
    (study / "data/synthetic/participants.json").write_bytes(older)
    for home in (study, backup):
        assert list(people(home)) == ["007", "0_07"]
        assert people(home)["0_07"].paid == {"saccade-1": 10}
        assert read_session(folder_of(home, "0_07", "saccade-1")).info.participant == "0_07"


def test_ids_are_exchanged_while_the_backup_is_away(study):
    backup = back_up(study)
    away = backup.parent.rename(study.parent / "away")
    for old, new in (("007", "x"), ("0_07", "007"), ("x", "0_07")):
        assert "backup is behind" in command(
            study, "rename", "--participant", old, "--to", new, "--yes"
        )
    away.rename(backup.parent)
    command(study, "withdraw", "--participant", "007", "--yes")
    tidy(study, "0_07")
    assert raw_files(backup) == raw_files(study)
    assert read_session(folder_of(backup, "0_07")).is_finished
    command(study, "status", "--verify")


def test_only_the_case_or_the_zeros_of_an_id_can_be_corrected(study):
    for old, new in (("007", "7"), ("7", "ab"), ("ab", "AB")):
        command(study, "rename", "--participant", old, "--to", new, "--yes")
    assert sorted(path.name for path in study.glob("data/*/sub-*")) == ["sub-0_07", "sub-AB"]
    command(study, "status", "--verify")


def test_a_merge_brings_sessions_exclusions_and_payments_once(study, second):
    backup = back_up(study)
    visit(second, "bandit", participant="0_07", resume=True)
    visit(second, "bandit", participant="20")
    visit(study, "bandit", participant="10")
    command(second, "pay", "--participant", "20")
    command(second, "exclude", "--participant", "007", "--reason", "x")
    command(study, "pay", "--participant", "007")
    theirs = contents(second)
    text = command(study, "merge", second, "--yes")
    assert "copies 2 sessions" in text
    assert "share a place in the allocation: 10 and 20" in text
    assert contents(second) == theirs
    for home in (study, backup):
        assert analysed(home) == ["0_07", "10", "20"]
        assert contents(folder_of(home, "0_07")) == contents(folder_of(second, "0_07"))
        assert people(home)["20"].paid == people(second)["20"].paid
        assert people(home)["007"].paid["saccade-1"] == Decimal(10)
    before = contents(study)
    assert "copies 0 sessions" in command(study, "merge", second, "--yes")
    assert contents(study) == before
    command(study, "status", "--verify")


def test_a_merge_keeps_what_was_paid_for_a_false_start(study, second):
    visit(second, "saccade", participant="20")
    command(second, "pay", "--participant", "20")
    command(second, "discard", "saccade", "--participant", "20", "--yes")
    command(study, "merge", second, "--yes")
    assert people(study)["20"].paid == {"saccade-1": 10}


def test_every_clash_is_named_and_nothing_is_merged(study, second):
    for home in (study, second):
        visit(home, "bandit", participant="10")
        visit(home, "bandit", participant="0_07", resume=True)
    visit(study, "bandit", participant="11")
    visit(second, "bandit", participant="011")
    command(second, "rename", "--participant", "007", "--to", "700", "--yes")
    before = contents(study)
    with pytest.raises(GazebiasError) as error:
        command(study, "merge", second, "--yes")
    clashes = ("a participant 10 of its own", "went on separately")
    for words in (*clashes, "011 differs from 11", "700 is called 007 here"):
        assert words in str(error.value)
    assert contents(study) == before


def test_one_id_that_both_studies_entered_is_one_person_only_if_that_is_said(study, second):
    visit(study, "bandit", participant="10")
    visit(second, "saccade", participant="10")
    with pytest.raises(GazebiasError, match="add --same-person 10"):
        command(study, "merge", second, "--yes")
    command(study, "merge", second, "--yes", "--same-person", "10")
    assert list(people(study)["10"].sessions) == ["bandit-1", "saccade-1"]
    command(study, "status", "--verify")


def test_a_merge_undoes_no_withdrawal_or_discard_and_names_what_it_left(study, second):
    command(study, *WITHDRAW)
    command(study, "discard", "saccade", "--participant", "007", "--yes")
    cut_journal(visit(second, "bandit", participant="20").folder)
    visit(second, "bandit", participant="21")
    with pytest.raises(GazebiasError, match=r"(?s)All was merged but.*sub-20"):
        command(study, "merge", second, "--yes")
    assert analysed(study) == ["007", "21"]
    assert not traces(study, "0_07")
    assert not folder_of(study, session="saccade-1").exists()
    with pytest.raises(GazebiasError, match="0_07 withdrew in the other study"):
        command(second, "merge", study, "--yes")


def test_sessions_whose_register_is_lost_are_entered_again_in_their_places(study):
    before = {code: (p.place, p.cell) for code, p in people(study).items()}
    for path in study.glob("data/*/participants*"):
        path.unlink()
    (study / "data/synthetic").rename(study.parent / "rescued")
    assert "repeat any exclusion" in command(study, "merge", study.parent / "rescued", "--yes")
    assert {code: (p.place, p.cell) for code, p in people(study).items()} == before
    command(study, "status", "--verify")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("discard bandit --participant 0_07", "nothing was changed"),
        ("discard saccade --participant 0_07 --yes", "no such session. Theirs are: bandit-1"),
        ("discard bandit --participant 7 --yes", "no participant 7"),
        ("rename --participant 0_07 --to 9", "nothing was changed"),
        ("rename --participant 0_07 --to 007 --yes", "participant 007 already"),
        ("rename --participant 0_07 --to 7 --yes", "leading zeros"),
        ("rename --participant 0_07 --to ../x --yes", "cannot be a participant ID"),
        ("merge {study} --yes", "part of this study"),
        ("merge {study}/absent --yes", "holds no session"),
    ],
)
def test_a_mistake_changes_nothing(study, line, message):
    before = contents(study)
    with pytest.raises(GazebiasError, match=message):
        command(study, *(word.format(study=study) for word in line.split()))
    assert contents(study) == before


@pytest.mark.parametrize("words", [DISCARD, RENAME])
def test_a_running_session_is_left_alone(study, words):
    with locked(folder_of(study, "0_07")), pytest.raises(GazebiasError, match="Another gazebias"):
        command(study, *words)


def state_of(home):
    """But for the history of changes, and what a kill leaves of an unfinished write."""
    files = {n: c for n, c in contents(home / "data").items() if "/." not in n and "/" in n}
    for name in [name for name in files if "participants" in name]:
        register = json.loads(files[name])
        files[name] = [(code, p | {"changed": None}) for code, p in register["people"].items()]
    return files


@pytest.mark.parametrize("words", [DISCARD, RENAME, WITHDRAW, ("merge",)], ids=lambda w: w[0])
def test_a_command_that_is_killed_at_any_step_is_completed_by_repeating_it(
    study, second, words, monkeypatch
):
    if words == ("merge",):
        visit(
            second, "bandit", "bandit.main_trials=1", "bandit.practice_trials=0", participant="20"
        )
        shutil.rmtree(folder_of(second, "20") / "samples")
        (folder_of(second, "20") / "checksums.json").unlink()
        tidy(second, "20")
        words = ("merge", second, "--yes")
    skip_derived_files(monkeypatch)
    shutil.rmtree(folder_of(study).parent)
    shutil.rmtree(folder_of(second).parent)
    for task in ("bandit", "saccade"):
        command(study, "discard", task, "--participant", "007", "--yes")
    (study.parent / "drive").mkdir()
    (study / "rig.yaml").write_text("backup_folder: ../drive\n", encoding="utf-8")
    tidy(study, "0_07")
    (backup,) = (study.parent / "drive").iterdir()
    starts = {
        home: shutil.copytree(home, study.parent / f"start-{n}")
        for n, home in enumerate((study, backup))
    }
    raw = raw_files(study)
    command(study, *words)
    expected = [state_of(home) for home in starts]
    for step in count():
        for home, start in starts.items():
            shutil.rmtree(home)
            shutil.copytree(start, home)
        with contextlib.suppress(Interruption), interrupted(step):
            command(study, *words)
            break
        if words != WITHDRAW:
            assert all(set(raw) <= set(raw_files(home)) for home in starts)
        with contextlib.suppress(GazebiasError):
            assert len(set(analysed(study)) - {"20"}) == 1
        try:
            command(study, *words)
        except GazebiasError as error:
            # Only a withdrawal can be complete already, and then the backup just lacks its mark.
            assert "nothing is left to remove" in str(error), step
            command(study, "exclude", "--participant", "007", "--reason", "x")
            command(study, "exclude", "--participant", "007", "--undo")
        assert [state_of(home) for home in starts] == expected, step
    assert step > 5


REGROUP = ("rename", "--participant", "007", "--group", "Control", "--yes")


@pytest.fixture
def patient(tmp_path):
    """A study whose one participant was entered in the wrong group."""
    create_study(study := tmp_path / "study", Study(groups=("patient", "control")))
    visit(study, "bandit", group="patient")
    return study


def groups(home):
    """As the register, the analysis and the session's own table have it."""
    table = pd.read_csv(folder_of(home) / "trials.csv")
    trials = gather([home], Selection()).trials["bandit"]
    return {people(home)["007"].cell.group, *trials["group"], *table["group"]}


def test_a_group_is_corrected_in_the_study_its_backup_and_later_sessions(patient):
    backup, before, was = back_up(patient), raw_files(patient), people(patient)["007"]
    with pytest.raises(GazebiasError, match="rename --participant 007 --group control"):
        visit(patient, "saccade", group="control")
    with pytest.raises(GazebiasError, match="no group controls"):
        command(patient, *REGROUP[:4], "controls", "--yes")
    command(patient, *REGROUP)
    for home in (patient, backup):
        assert groups(home) == {"control"}
        assert raw_files(home) == before
    command(patient, "status", "--verify")
    assert people(patient)["007"].cell == was.cell.in_group("control")
    assert visit(patient, "saccade").info.cell.group == "control"


@pytest.mark.parametrize(("entered", "true"), [("ältere", "young"), ("young", "ältere")])
def test_a_group_whose_name_is_not_in_ascii_is_corrected(tmp_path, entered, true):
    create_study(study := tmp_path / "study", Study(groups=("ältere", "young")))
    visit(study, "bandit", group=entered)
    command(study, "rename", "--participant", "007", "--group", true, "--yes")
    assert groups(study) == {true}
    command(study, "status", "--verify")


def test_an_older_copy_neither_undoes_a_corrected_group_nor_merges(patient):
    older = shutil.copytree(patient, patient.parent / "older")
    command(patient, *REGROUP)
    shutil.copy(older / "data/synthetic/participants.json", patient / "data/synthetic")
    assert groups(patient) == {"control"}
    with pytest.raises(GazebiasError, match="control here, and in patient there"):
        command(patient, "merge", older, "--yes")


@pytest.mark.parametrize("at_change", range(5))
def test_an_interrupted_correction_of_a_group_is_completed(patient, at_change):
    with pytest.raises(Interruption), interrupted(at_change):
        command(patient, *REGROUP)
    command(patient, *REGROUP)
    assert groups(patient) == {"control"}
    command(patient, "status", "--verify")


def test_two_ids_in_different_groups_are_joined_only_with_the_right_group(patient):
    visit(patient, "saccade", participant="8", group="control")
    join = ("rename", "--participant", "8", "--to", "007", "--same-person", "--yes")
    with pytest.raises(GazebiasError, match="Add --group"):
        command(patient, *join)
    command(patient, *join, "--group", "control")
    assert groups(patient) == {"control"}
