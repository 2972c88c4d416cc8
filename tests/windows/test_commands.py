"""A lab's commands, each in a process of its own, in a folder named as Windows users name them."""

import json
import stat
import subprocess
import sys
import time

import pandas as pd
import pytest

MAX_PATH = 260
# Wine opens paths of any length, so the limit that Windows has by default is put back.
LIMITED_GAZEBIAS = rf"""
import os, sys

def refuse_long_paths(event, arguments):
    if event == "open" and isinstance(arguments[0], str | os.PathLike):
        path = os.path.abspath(arguments[0])
        if len(path) >= {MAX_PATH} and not path.startswith("\\\\?\\"):
            raise FileNotFoundError(2, "The path is too long", path)

sys.addaudithook(refuse_long_paths)
from gazebias.cli.main import main
main()
"""


def start(study, *words):
    return subprocess.Popen(
        [sys.executable, "-c", LIMITED_GAZEBIAS, *map(str, words)],
        cwd=study,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def gazebias(study, *words):
    with start(study, *words) as process:
        output = process.stdout.read()
    assert process.returncode == 0, output
    return output


@pytest.fixture
def study(tmp_path):
    folder, backup = tmp_path / "Zoë's study (2)", tmp_path / "back up"
    backup.mkdir()
    changes = "bandit.practice_trials=0", "bandit.main_trials=48", f"backup_folder={backup}"
    gazebias(tmp_path, "init", folder, *(f"--set={change}" for change in changes))
    return folder


def test_from_a_killed_session_to_the_report(study, tmp_path):
    run = "run", "bandit", "--participant", "1", "--headless"
    session = study / "data/synthetic/sub-1/bandit-1"
    with start(study, *run) as process:
        while len(list(session.glob("samples/*.parquet"))) < 12:
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.005)
        process.kill()
    assert not (session / "trials.csv").exists()
    gazebias(study, *run, "--resume")
    assert pd.read_csv(session / "trials.csv").trial.tolist() == list(range(1, 49))
    assert "Sessions: 1 done" in gazebias(study, "status")

    out = tmp_path / "x".ljust(MAX_PATH - 60 - len(str(tmp_path)), "x")
    gazebias(study, "export", "bids", "--out", out)
    assert (out / "participants.tsv").exists()

    gazebias(study, "analyze", ".", "--models", "m1", "--out", tmp_path / "report")
    results = json.loads((tmp_path / "report/results.json").read_text(encoding="utf-8"))
    assert results["bandit"]["models"]["m1"]["max_rhat"] < 1.1


def test_a_session_in_a_window(study):
    brief = (
        "bandit.main_trials=1",
        "instructions.bandit.pages=[]",
        "instructions.bandit.questions=[]",
    )
    changes = (f"--set={change}" for change in brief)
    output = gazebias(study, "run", "bandit", "--participant=1", "--tracker=synthetic", *changes)
    assert "scaled to" in output
    assert len(pd.read_csv(study / "data/synthetic/sub-1/bandit-1/trials.csv")) == 1


def test_a_withdrawal_removes_files_that_are_marked_read_only(study, tmp_path):
    gazebias(
        study, "run", "bandit", "--participant", "1", "--headless", "--set=bandit.main_trials=2"
    )
    copies = list(tmp_path.rglob("sub-1"))
    assert len(copies) == 2
    for path in (path for copy in copies for path in copy.rglob("*")):
        path.chmod(stat.S_IREAD)
    gazebias(study, "withdraw", "--participant", "1", "--yes")
    assert not list(tmp_path.rglob("sub-1"))
