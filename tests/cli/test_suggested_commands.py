"""The commands that messages suggest work when they are pasted, from any folder."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from gazebias.cli.main import app
from gazebias.sessions import commands
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.template import create_study
from support.studies import (
    back_up,
    command,
    cut_journal,
    folder_of,
    skip_derived_files,
    small_study,
)
from support.visits import SHORT, visit

AWKWARD = "Ann's study (R&D) ü"
PLACEHOLDERS = {"ID": "P9", "NEW_ID": "P9", "REASON": "asleep", "AMOUNT": "4"}


def test_the_real_shell_gives_back_each_word(tmp_path):
    words = ["merge", str(tmp_path / "a&b"), "--note=two words", "--study", str(tmp_path / "a b")]
    echo = tmp_path / "echo.py"
    echo.write_text("import sys; print(ascii(sys.argv[2:]))", encoding="utf-8")
    line = commands.command_line(*words[:3], study=tmp_path / "a b")
    done = subprocess.run(f'"{sys.executable}" "{echo}" {line}', shell=True, capture_output=True)
    assert done.stdout.decode().strip() == ascii(words)


def test_windows_gets_double_quotes(monkeypatch):
    monkeypatch.setattr(commands.sys, "platform", "win32")
    line = commands.command_line("merge", r"D:\R&D", r"C:\my lab", r"C:\lab")
    assert line == r'gazebias merge "D:\R&D" "C:\my lab" C:\lab'


def test_the_current_folder_is_not_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert commands.suggest("status", study=tmp_path) == "`gazebias status`"


def paste(line):
    words = [word.strip('"') for word in shlex.split(line, posix=sys.platform != "win32")][1:]
    words = [PLACEHOLDERS.get(word, word) for word in words]
    if words[0] == "run":
        words += [f"--set={change}" for change in SHORT]
        words += [] if "--headless" in words else ["--headless"]
    result = CliRunner().invoke(app, words, input="yes\n", catch_exceptions=False)
    assert result.exit_code == 0, (line, result.output)


def status(study):
    return command(study, "status")


def empty_study(study):
    shutil.rmtree(study)
    create_study(study)
    return status(study)


def session_exists(study):
    visit(study, "bandit", participant="0_07")


def excluded(study):
    command(study, "exclude", "--participant", "007", "--reason=x")
    visit(study, None)


def unknown_id(study):
    command(study, "pay", "--participant", "99")


def folder_gone(study):
    shutil.rmtree(folder_of(study, session="saccade-1"))
    return status(study).partition("Problems:")[2]


def folder_renamed(study):
    folder_of(study, "0_07").parent.rename(folder_of(study, "P9").parent)
    return status(study).partition("Problems:")[2]


def backup_behind(study):
    shutil.rmtree(folder_of(back_up(study)))
    return status(study).partition("Problems:")[2]


def journal_cut(study):
    cut_journal(folder_of(study))
    (folder_of(study) / "checksums.json").unlink()
    return status(study).partition("Problems:")[2]


def namesakes(study):
    other = shutil.copytree(study, study.with_name("room 2"))
    for folder in (study, other):
        visit(folder, "bandit", participant="5")
    command(study, "merge", other, "--yes")


@pytest.mark.slow
@pytest.mark.parametrize(
    "situation",
    [
        *(status, empty_study, session_exists, excluded, unknown_id),
        *(folder_gone, folder_renamed, backup_behind, journal_cut, namesakes),
    ],
)
def test_each_suggestion_works_when_pasted_elsewhere(situation, tmp_path_factory, monkeypatch):
    study = small_study(tmp_path_factory)
    study = study.rename(study.with_name(AWKWARD))
    skip_derived_files(monkeypatch)
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    try:
        message = situation(study)
    except GazebiasError as error:
        message = str(error)
    lines = re.findall(r"`(gazebias [^`]*)`", message)
    assert lines
    saved = shutil.copytree(study.parent, tmp_path_factory.mktemp("saved") / "lab")
    for line in lines:
        paste(line)
        shutil.rmtree(study.parent)
        shutil.copytree(saved, study.parent)
