"""A synthetic session in a process of its own, to be killed and resumed."""

import subprocess
import time

from support.studies import folder_of
from support.visits import SHORT
from support.xvfb import GAZEBIAS


def start(study, task, changes):
    resume = ["--resume"] * (folder_of(study, session=f"{task}-1") / "session.json").exists()
    options = [f"--set={change}" for change in (*SHORT, *changes)]
    command = [*GAZEBIAS, "run", task, "--participant", "007", "--headless", *options, *resume]
    return subprocess.Popen(
        command, cwd=study, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def await_growth(process, journal, by_bytes):
    def size():
        return journal.stat().st_size if journal.exists() else 0

    goal = size() + by_bytes
    while process.poll() is None and size() < goal:
        time.sleep(0.001)


def kill_once(study, task, changes, rng):
    """Whether it was still running. Most kills fall among the trials, the rest before or after."""
    journal = folder_of(study, session=f"{task}-1") / "journal.jsonl"
    with start(study, task, changes) as process:
        if rng.random() < 0.85:
            await_growth(process, journal, rng.integers(1, 50_000))
            time.sleep(rng.uniform(0, 0.02))
        else:
            time.sleep(rng.uniform(0, 1.5))
        was_running = process.poll() is None
        process.kill()
    return was_running


def finish(study, task, changes):
    with start(study, task, changes) as process:
        output = process.stdout.read()
    assert process.returncode == 0, output
