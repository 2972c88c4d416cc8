"""`gazebias check` and `gazebias fetch-edf`."""

import re

import pytest
from typer.testing import CliRunner

from gazebias.cli.main import app
from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit import fetch, run
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.writer import locked
from support.fake_pylink import installed
from support.fake_pylink_host import Host
from support.fake_pylink_session import play_eyelink_session


def invoke(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def refusal(result):
    assert isinstance(result.exception, GazebiasError), result.exception
    return str(result.exception)


def test_a_headless_check_says_what_it_could_not_check(tmp_path):
    create_study(tmp_path)
    result = invoke("check", "--headless", "--study", tmp_path)
    assert result.exit_code == 0
    assert re.search(r"^PASS +look here", result.stdout, re.M)
    assert re.search(r"^COULD NOT CHECK +refresh rate", result.stdout, re.M)


def test_a_failure_ends_in_an_error_after_the_whole_report(tmp_path):
    create_study(tmp_path)
    result = invoke("check", "--headless", "--study", tmp_path, "--set", "screen.distance_cm=30")
    assert "not ready" in refusal(result)
    assert re.search(r"^FAIL +geometry +The patches would alias", result.stdout, re.M)
    assert "look here" in result.stdout


def test_mistakes_in_the_command_are_refused(tmp_path):
    assert "no study.yaml" in refusal(invoke("check", "--headless", "--study", tmp_path))
    create_study(tmp_path)
    words = "check", "--headless", "--tracker", "mouse", "--study", tmp_path
    assert "cannot be used with --tracker mouse" in refusal(invoke(*words))


@pytest.fixture
def stranded(tmp_path, monkeypatch):
    """Two sessions whose files stayed on the host, because the operator gave up on them."""
    monkeypatch.setattr(run, "tidy_up", lambda *_: None)
    host, console = Host(damage=lambda content: b""), OperatorConsole()
    console.tell = lambda words: "Paused" in words and setattr(console, "request", Request.QUIT)
    changes = ("bandit.main_trials=1", "tracker.sample_rate_hz=250")
    sessions = [
        play_eyelink_session(tmp_path, "bandit", who, overrides=changes, host=host, console=console)
        for who in "12"
    ]
    assert all(session.is_finished and session.unfetched_host_names() for session in sessions)
    host.damage = bytes
    with installed(host):
        yield host, sessions


def lacking(sessions):
    return [bool(read_session(session.folder).unfetched_host_names()) for session in sessions]


@pytest.mark.slow
def test_files_are_fetched_for_one_person_or_for_all(stranded, tmp_path):
    host, sessions = stranded
    (name,) = sessions[1].unfetched_host_names()
    # As after a crash, which leaves the file open.
    host.file = host.files[f"{name}.EDF"]
    result = invoke("fetch-edf", "bandit", "--participant", 2, "--visit", 1, "--study", tmp_path)
    assert result.exit_code == 0 and name in result.stdout
    assert lacking(sessions) == [True, False]
    assert name in next(sessions[1].folder.glob("*sum*")).read_text("utf-8")

    assert invoke("fetch-edf", "--study", tmp_path).exit_code == 0
    assert lacking(sessions) == [False, False]
    connections = host.calls["EyeLink"]
    assert "No session lacks" in invoke("fetch-edf", "--study", tmp_path).stdout
    assert host.calls["EyeLink"] == connections


@pytest.mark.slow
def test_one_lost_file_does_not_hold_up_the_others(stranded, tmp_path, monkeypatch):
    monkeypatch.setattr(fetch, "tidy_up", lambda *_: None)
    host, sessions = stranded
    del host.files[f"{sessions[0].unfetched_host_names()[0]}.EDF"]
    result = invoke("fetch-edf", "--study", tmp_path)
    assert "For participant 1" in refusal(result)
    assert result.stdout.count("Fetched and verified") == 1
    assert "Fetching: 1 of 2" in result.stderr
    assert lacking(sessions) == [True, False]


def test_what_cannot_be_fetched_is_explained(stranded, tmp_path):
    host, sessions = stranded
    connections, words = host.calls["EyeLink"], ("fetch-edf", "--study", tmp_path)
    with locked(sessions[0].folder):
        assert "would end its recording" in refusal(invoke(*words, "--participant", 2))
    assert "No EyeLink session matches" in refusal(invoke(*words, "--participant", 3))
    assert host.calls["EyeLink"] == connections
    host.is_reachable = False
    assert "No EyeLink answered" in refusal(invoke(*words))
    assert host.calls["EyeLink"] == connections + 1
