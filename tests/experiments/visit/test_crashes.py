"""Kills, Ctrl-C and failing writes. `--kills 200` makes it a long run."""

import contextlib
import errno
import itertools
import os
import shutil
import signal
import sys
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import numpy as np
import pytest

from gazebias.experiments.engine.operator_console import OperatorConsole, Request
from gazebias.experiments.visit.replay import replay_session
from gazebias.sessions.bandit.records import Choice
from gazebias.sessions.cohort.payment import pay_for
from gazebias.sessions.cohort.withdrawal import plan_withdrawal, withdraw
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import read_session
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage import writer
from gazebias.sessions.storage.journal import Journal
from gazebias.sessions.storage.records import Episode, Pause
from gazebias.sessions.trials.rows import trial_table
from gazebias.stimuli.scene import Phase
from support.kills import await_growth, finish, kill_once, start
from support.visits import trials_csv, visit

LONGER = ("bandit.main_trials=36", "saccade.trials_per_block=12")
TINY = (
    "bandit.main_trials=1",
    "saccade.training_trials=1",
    "saccade.blocks=1",
    "saccade.trials_per_block=1",
)
SCHEDULE = ["trial", "left", "right", "left_reward", "right_reward", "left_p", "right_p"]


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Where rescued trials go."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setattr(Path, "home", lambda: folder)
    return folder


def folder_of(study, task):
    return study / "data" / "synthetic" / "sub-007" / f"{task}-1"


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


@pytest.mark.slow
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
            kills_left -= kill_once(study, task, LONGER, rng)
            if (folder / "session.json").exists():
                records = read_session(folder).records
                assert records[: len(saved)] == saved
                saved = records
        finish(study, task, LONGER)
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
    with start(tmp_path, "bandit", LONGER) as process:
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


@pytest.mark.slow
@pytest.mark.parametrize("stays_full", [False, True], ids=["once", "until resumed"])
@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_each_write_can_fail_without_losing_a_trial(tmp_path, monkeypatch, task, stays_full):
    monkeypatch.setattr(writer, "RESERVE_BYTES", 1000)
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
            # When no disk at all takes anything, only the trial in hand is at risk.
            finished = shown[Phase.OUTCOMES if task == "bandit" else Phase.ANSWER]
            assert len(trial_table(read_session(folder))) >= finished - (task == "saccade")
        monkeypatch.setattr(os, "fsync", FailingDisk(()))
        session = run()
        assert_whole(session, reference)
        if task == "bandit":
            assert shown[Phase.OUTCOMES] == 3
        elif not stays_full:
            assert shown[Phase.FIXATION] == len(trials_csv(session))


LAST_PHASE = {"bandit": Phase.OUTCOMES, "saccade": Phase.ANSWER}


def stop_after_trouble(study, task, start_trouble):
    """Trouble starts as the second trial ends, and the operator answers it by stopping."""
    console, shown = OperatorConsole(), Counter()
    console.tell = lambda words: "Paused" in words and console.ask_for(Request.QUIT)

    def watch(scene, *_):
        shown.update([scene.phase])
        if scene.phase == LAST_PHASE[task] and shown[scene.phase] == 2:
            start_trouble()

    visit(study, task, "synthetic.mistake_probability=0", console=console, on_scene=watch)


def assert_both_trials_kept(session):
    episodes = session.episodes(session.info.task)[:2]
    assert [episode.result is not None for episode in episodes] == [True, True]
    assert all(len(session.samples(episode)) > 1000 for episode in episodes)
    assert len(session.all(Pause)) == 1


@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_stopping_on_a_full_disk_loses_no_finished_trial(tmp_path, monkeypatch, home, task):
    def used_bytes():
        files = [*tmp_path.rglob("*"), *home.rglob("*")]
        return sum(path.stat().st_size for path in files if path.is_file())

    def fill_the_disk():
        capacity = used_bytes()
        monkeypatch.setattr(os, "fsync", lambda file: used_bytes() > capacity and full(file))

    full = FailingDisk(range(10**6))
    stop_after_trouble(tmp_path, task, fill_the_disk)
    assert full.calls
    session = read_session(folder_of(tmp_path, task))
    assert_both_trials_kept(session)
    assert len(trials_csv(session)) == 2
    assert not (session.folder / writer.RESERVE_FILE).exists()


@pytest.fixture
def unplug(tmp_path, monkeypatch):
    """Makes every write under tmp_path fail, until it is called with False."""
    state = {"is_gone": False}

    def failing(function, path_of):
        def call(*arguments):
            if state["is_gone"] and path_of(arguments[0]).is_relative_to(tmp_path):
                raise OSError(errno.EIO, "Input/output error")
            return function(*arguments)

        return call

    monkeypatch.setattr(Journal, "_write", failing(Journal._write, lambda journal: journal._path))
    monkeypatch.setattr(Path, "replace", failing(Path.replace, Path))
    return lambda is_gone=True: state.update(is_gone=is_gone)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["bandit", "saccade"])
def test_stopping_without_the_disk_loses_no_finished_trial(tmp_path, home, unplug, task):
    with pytest.raises(
        GazebiasError, match=r"--resume --study .*` on this computer.*pay so far is GBP"
    ):
        stop_after_trouble(tmp_path, task, unplug)
    unplug(False)
    session = visit(tmp_path, task, resume=True)
    assert_both_trials_kept(session)
    assert_whole(session, visit(tmp_path / "unbroken", task))
    assert not list(home.iterdir())


@pytest.mark.slow
def test_a_session_goes_on_when_its_disk_is_back(tmp_path, home, unplug):
    def watch(scene, *_):
        if scene.phase in (Phase.ANSWER, Phase.MENU):
            unplug(scene.phase == Phase.ANSWER)

    session = visit(tmp_path, "saccade", on_scene=watch)
    assert len(session.all(Pause)) >= 8
    assert all(len(session.samples(episode)) for episode in session.all(Episode))
    assert_whole(session, visit(tmp_path / "unbroken", "saccade"))
    assert not list(home.iterdir())


def test_a_withdrawal_removes_what_was_rescued(tmp_path, home, unplug):
    with pytest.raises(GazebiasError):
        stop_after_trouble(tmp_path, "saccade", unplug)
    unplug(False)
    assert list(home.rglob("*.parquet"))
    (person,) = tmp_path.rglob("sub-*")
    withdraw(plan_withdrawal(tmp_path, None, person.name.removeprefix("sub-")))
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_rescue_is_left_alone_if_the_session_went_on_without_it(tmp_path, home, unplug):
    with pytest.raises(GazebiasError):
        stop_after_trouble(tmp_path, "saccade", unplug)
    unplug(False)
    aside = shutil.move(next(home.iterdir()), tmp_path)
    records = visit(tmp_path, "saccade", resume=True).records
    shutil.move(aside, home)
    assert visit(tmp_path, "saccade", resume=True).records == records
    assert list(home.rglob("*.parquet"))
