import subprocess
import sys

import pytest

from support.xvfb import GAZEBIAS

HEAVY = {"numpy", "pandas", "pydantic", "psychopy", "pylink", "matplotlib", "numba", "rich"}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *GAZEBIAS[1:], "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "analyze" in done.stdout
    assert "typer" in imported
    assert not imported & HEAVY


@pytest.mark.slow
def test_a_mistake_gives_cause_and_remedy_without_a_traceback(tmp_path):
    command = [*GAZEBIAS, "run", "bandit", "--participant", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: There is no study.yaml")
    assert "gazebias init" in done.stderr
