"""Kills, Ctrl-C and failing writes. `--kills 200` makes it a long run."""

import contextlib
import errno
import itertools
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest

from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.payment import pay_for
from gazebias.sessions.records import Choice
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.trial_rows import trial_table
from gazebias.stimuli.scene import Phase
from support.visits import SHORT, trials_csv, visit
from support.xvfb import GAZEBIAS

LONGER = ("bandit.main_trials=36", "saccade.trials_per_block=12")
TINY = (
    "bandit.main_trials=1",
    "saccade.training_trials=1",
    "saccade.blocks=1",
    "saccade.trials_per_block=1",
)
SCHEDULE = ["trial", "left", "right", "left_reward", "right_reward", "left_p", "right_p"]


def folder_of(study, task):
    return study / "data" / "synthetic" / "sub-007" / f"{task}-1"


def start(study, task):
    resume = ["--resume"] * (folder_of(study, task) / "session.json").exists()
    changes = [f"--set={change}" for change in SHORT + LONGER]
    command = [*GAZEBIAS, "run", task, "--participant", "007", "--headless", *changes, *resume]
    return subprocess.Popen(
        command, cwd=study, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def await_growth(process, journal, by_bytes):
    def size():
        return journal.stat().st_size if journal.exists() else 0

    goal = size() + by_bytes
    while process.poll() is None and size() < goal:
        time.sleep(0.001)


def assert_whole(session, reference):
    """No trial is lost or repeated, and the schedule and pay are those of an unbroken session."""
    trials, expected = trials_csv(session), trials_csv(reference)
    assert session.is_finished
    assert trials.trial.tolist() == list(range(1, len(trials) + 1))
    assert replay_session(session).differences == []
    if session.info.task == "saccade":
        kept = [table.query("aborted == 0").groupby("block").size() for table in (trials, expected)]
        assert kept[0].equals(kept[1])
        plans = [
            [e.plan["noise_seeds"] for e in s.episodes("saccade") if e.result]
            for s in (session, reference)
        ]
        assert all(one == other for one, other in zip(*plans, strict=False))
        return
    assert trials[SCHEDULE].equals(expected[SCHEDULE])
    main = trials.query("practice == 0")
    rewards = int(np.where(main.choice == "left", main.left_reward, main.right_reward).sum())
    exact = 10 + rewards * Decimal("0.0208")
    assert pay_for(session).total == exact.quantize(Decimal("0.01"), ROUND_HALF_UP)


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_a_session_killed_at_random_moments_resumes_whole(tmp_path, request, task):
    rng = np.random.default_rng(len(task))
    reference = visit(tmp_path / "unbroken", task, *LONGER)
    kills_left = request.config.getoption("--kills") // 2
    for number in itertools.count():
        study = tmp_path / str(number)
        folder, saved = folder_of(study, task), []
        create_study(study)
        while kills_left and not (saved and read_session(folder).is_finished):
            with start(study, task) as process:
                # Most kills fall among the trials; the rest in start-up and housekeeping.
                if rng.random() < 0.85:
                    await_growth(process, folder / "journal.jsonl", rng.integers(1, 50_000))
                    time.sleep(rng.uniform(0, 0.02))
                else:
                    time.sleep(rng.uniform(0, 1.5))
                kills_left -= process.poll() is None
                process.kill()
            if (folder / "session.json").exists():
                records = read_session(folder).records
                assert records[: len(saved)] == saved
                saved = records
        with start(study, task) as process:
            output = process.stdout.read()
        assert process.returncode == 0, output
        session = read_session(folder)
        assert session.records[: len(saved)] == saved
        assert set(Counter(choice.trial for choice in session.all(Choice)).values()) <= {1}
        assert_whole(session, reference)
        if not kills_left:
            break


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_saves_every_finished_trial_and_says_how_to_go_on(tmp_path):
    create_study(tmp_path)
    folder = folder_of(tmp_path, "bandit")
    with start(tmp_path, "bandit") as process:
        await_growth(process, folder / "journal.jsonl", 10_000)
        process.send_signal(signal.SIGINT)
        output = process.stdout.read()
    session = read_session(folder)
    assert "--resume" in output
    assert "Traceback" not in output
    assert not session.is_finished
    assert 0 < len(trials_csv(session)) == len({choice.trial for choice in session.all(Choice)})


class FailingDisk:
    """Every write ends in a sync. This fails the syncs with the given numbers."""

    def __init__(self, fails):
        self.fails, self.calls = fails, 0

    def __call__(self, descriptor):
        self.calls += 1
        if self.calls in self.fails:
            # A full disk leaves part of what was written.
            os.ftruncate(descriptor, max(0, os.fstat(descriptor).st_size - 9))
            raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("stays_full", [False, True], ids=["once", "until resumed"])
@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_each_write_can_fail_without_losing_a_trial(tmp_path, monkeypatch, task, stays_full):
    create_study(tmp_path / "unbroken")
    monkeypatch.setattr(os, "fsync", disk := FailingDisk(()))
    reference = visit(tmp_path / "unbroken", task, *TINY)
    assert disk.calls > 15
    for failing in range(1, disk.calls + 1):
        study, shown = tmp_path / str(failing), Counter()
        folder = folder_of(study, task)

        def run(study=study, folder=folder, shown=shown):
            resume = (folder / "session.json").exists()
            return visit(
                study, task, *TINY, resume=resume, on_scene=lambda s, *_: shown.update([s.phase])
            )

        monkeypatch.setattr(os, "fsync", FailingDisk(()))
        create_study(study)
        monkeypatch.setattr(
            os, "fsync", FailingDisk(range(failing, 10**6 if stays_full else failing + 1))
        )
        with contextlib.suppress(GazebiasError, OSError):
            run()
        if stays_full and (folder / "session.json").exists():
            # What was finished but could not be written is at most the trial in hand.
            finished = shown[Phase.OUTCOMES if task == "bandit" else Phase.ANSWER]
            assert len(trial_table(read_session(folder))) >= finished - (task == "saccade")
        monkeypatch.setattr(os, "fsync", FailingDisk(()))
        session = run()
        assert_whole(session, reference)
        if task == "bandit":
            assert shown[Phase.OUTCOMES] == 3
        elif not stays_full:
            assert shown[Phase.FIXATION] == len(trials_csv(session))
