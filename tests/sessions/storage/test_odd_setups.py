"""Windows habits, disks that come and go, and settings that are unusual but tempting."""

import os
from pathlib import Path

import pytest
from PIL import Image

from gazebias.experiments.visit.cohort import simulate_cohort
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.files import write_bytes
from gazebias.sessions.storage.journal import Journal, read_journal
from gazebias.sessions.storage.records import Note
from support.visits import trials_csv, visit


def backup_folder_read_from(folder, text):
    (folder / "rig.yaml").write_text(f"backup_folder: {text}\n", encoding="utf-8")
    return load_settings(folder, required=False)[1].backup_folder


@pytest.mark.parametrize("text", [r'"D:\backup\new"', r'"C:\Users\lab"', r'"\\server\share"'])
def test_a_windows_path_in_double_quotes_is_not_misread(tmp_path, text):
    with pytest.raises(GazebiasError, match=r"rig.yaml, line 1.*without double quotes"):
        backup_folder_read_from(tmp_path, text)
    assert backup_folder_read_from(tmp_path, text.strip('"')) == text.strip('"')


@pytest.mark.parametrize("change", ["keys.left=q", "keys.right=C", "keys.go_on=return"])
def test_a_participant_is_given_no_key_of_the_pause_menu(tmp_path, change):
    with pytest.raises(GazebiasError, match=r"pause menu|keys.go_on is 'return'"):
        load_settings(tmp_path, [change], required=False)


@pytest.mark.parametrize(("visits", "changes"), [(2, []), (1, ["tasks=[saccade]"])])
def test_a_cohort_that_cannot_be_played_is_refused_before_it_begins(tmp_path, visits, changes):
    create_study(tmp_path)
    with pytest.raises(GazebiasError, match=f"no bandit visit {visits}"):
        simulate_cohort(tmp_path, "bandit", 1, visits=visits, overrides=changes)
    assert not (tmp_path / "data").exists()


def test_one_task_with_own_symbols_and_no_practice(tmp_path):
    names = [f"{index}.png" for index in range(6)]
    for index, name in enumerate(names):
        Image.new("L", (30, 20), 40 * index).save(tmp_path / name)
    changes = "tasks=[bandit]", "bandit.practice_trials=0", f"bandit.symbol_images={names}"
    session = visit(tmp_path, None, *changes)
    assert trials_csv(session).practice.tolist() == [0] * 6
    assert len(list((session.folder / "symbols").iterdir())) == 6
    with pytest.raises(GazebiasError, match="no session left"):
        visit(tmp_path, None, *changes)


def test_a_write_outwaits_a_program_that_has_the_file_open(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(), PermissionError()]

    def refuse_at_first(*paths):
        if refusals:
            raise refusals.pop()
        return replace(*paths)

    monkeypatch.setattr(Path, "replace", refuse_at_first)
    write_bytes(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_the_journal_goes_on_after_its_disk_is_reconnected(tmp_path):
    path = tmp_path / "journal.jsonl"
    journal = Journal(path)
    journal.append(Note(text="before"))
    # Like the handle of a disk that was unplugged, this one never works again.
    with path.open("rb") as unwritable:
        os.dup2(unwritable.fileno(), journal._file.fileno())
    with pytest.raises(OSError, match="Errno"):
        journal.append(Note(text="after"))
    journal.append(Note(text="after"))
    journal.close()
    assert [note.text for note in read_journal(path)] == ["before", "after"]
