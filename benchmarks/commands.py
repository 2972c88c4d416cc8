"""The replications' commands: time and peak memory, at the papers' size and ten times that.

A command runs in a new process, after `demo` has compiled what it needs. At the papers' size it is
also timed in a Python that has the libraries loaded. Linux or macOS.
"""

import contextlib
import io
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import recordings
from rows import Row, judged

import gazebias as gb
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort as saccade_cohort
from gazebias.cli.main import app
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.study import Study
from gazebias.sessions.settings.template import create_study
from gazebias.sessions.storage.files import write_csv

SCALES = {"paper": 1, "ten times": 10}
ONE_REPORT = "analyze a bandit session"
LIMITS_S = {
    "--help": 0.3,
    "demo": 120,
    "run bandit": 10,
    ONE_REPORT: 10,
    "analyze a saccade table": 30,
}


def jobs(scale: int, seed: int) -> Iterator[tuple[str, str]]:
    """Each job's name and arguments, in the order in which they must run."""
    trials, repeats = 240 * scale, 100_000 * scale
    run = "--participant 1 --headless"
    yield "run bandit", f"run bandit {run} --set bandit.main_trials={trials}"
    yield "run saccade", f"run saccade {run} --set saccade.trials_per_block={50 * scale}"
    yield "replay", "replay"
    yield "status --verify", "status --verify"
    yield "export bids", "export bids --out bids"
    yield ONE_REPORT, "analyze data/synthetic/sub-1/bandit-1 --out one"
    yield "analyze a bandit table, m6", "analyze ../bandit.csv --models m6 --out m6"
    yield "analyze a bandit table, ten models", "analyze ../bandit.csv --out bandit"
    yield "analyze a saccade table", "analyze ../saccade.csv --out saccade"
    yield "gaze", "gaze ../gaze.asc --out gaze"
    yield "agents", f"agents --out agents --experiments {repeats}"
    yield "observer", f"observer --out observer --trials {repeats}"
    yield "init", f"init cohort --seed {seed} --set bandit.main_trials=48"
    yield "simulate", f"simulate bandit --study cohort --participants {29 * scale}"
    yield "analyze a study, m1", "analyze cohort --models m1 --out study"
    for task, people, models in (("bandit", 29, "--models m1,m5"), ("saccade", 10, "")):
        size = f"--participants {people} --replicates {2 * scale}"
        yield f"recover {task}", f"recover {task} --out recover-{task} {size} {models}"
        yield f"power {task}", f"power {task} --out power-{task} {size}"
    if scale == 1:
        yield "--help", "--help"
        yield "check", "check --headless"


def write_inputs(folder: Path, scale: int, seed: int) -> None:
    study, rng = Study(), random_stream(seed, "commands", str(scale))
    cohorts = study.synthetic
    write_csv(
        folder / "bandit.csv",
        gb.simulate(participants=29 * scale, seed=seed),
    )
    write_csv(folder / "saccade.csv", saccade_cohort(cohorts.saccade, 10 * scale, 250, 0.7, rng))
    with mock.patch.object(recordings, "TRIALS", 260 * scale):
        recordings.write_hour(folder / "gaze.asc", seed)


def in_new_process(arguments: str, folder: Path, cache: Path) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the largest process."""
    command = [sys.executable, "-m", "gazebias.cli", *arguments.split()]
    # A child starts with its parent's peak memory, so a small Python in between does the measuring.
    probe = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    environment = os.environ | dict.fromkeys(("NUMBA_CACHE_DIR", "GAZEBIAS_CACHE"), str(cache))
    done = subprocess.run(
        [sys.executable, "-c", probe, *command],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"gazebias {arguments} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def in_this_process(arguments: str, folder: Path) -> float:
    sink = io.StringIO()
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(sink),
        contextlib.redirect_stderr(sink),
    ):
        start = time.perf_counter()
        app(arguments.split(), standalone_mode=False)
        return time.perf_counter() - start


def measure(seed: int) -> Iterator[Row]:
    warm: dict[tuple[str, str], tuple[float, float]] = {}
    with TemporaryDirectory() as scratch:
        cache = Path(scratch, "kernels")
        seconds, peak_mb = in_new_process("demo", Path(scratch), cache)
        yield _row("demo", "paper", "cold", seconds, peak_mb)
        for size, scale in SCALES.items():
            write_inputs(Path(scratch, size), scale, seed)
            for way in ("by command", "in Python") if scale == 1 else ("by command",):
                folder = Path(scratch, size, way)
                create_study(folder, Study(seed=seed))
                for name, arguments in jobs(scale, seed):
                    if way == "by command":
                        warm[name, size] = in_new_process(arguments, folder, cache)
                        yield _row(name, size, way, *warm[name, size])
                    else:
                        yield _row(name, size, way, in_this_process(arguments, folder))
        folder, arguments = Path(scratch, "paper", "by command"), dict(jobs(1, seed))[ONE_REPORT]
        first = in_new_process(arguments, folder, Path(scratch, "first report's kernels"))
        yield _row(ONE_REPORT, "paper", "cold", *first)
    for name, _ in jobs(10, seed):
        pairs = zip(warm[name, "ten times"], warm[name, "paper"], strict=True)
        growth = max(large / usual for large, usual in pairs)
        what = "growth of time or memory with ten times the data"
        yield judged(name, what, growth, "<= 10", growth <= 10)


def _row(name: str, size: str, way: str, seconds: float, peak_mb: float | None = None) -> Row:
    row: Row = {"case": f"{name} ({size})", "measure": f"seconds, {way}", "ours": seconds}
    if peak_mb:
        row["peak_mb"] = peak_mb
    if name in LIMITS_S and size != "ten times":
        row |= {"target": f"< {LIMITS_S[name]}", "met": seconds < LIMITS_S[name]}
    return row


if __name__ == "__main__":
    for found in measure(seed=1):
        print(found, flush=True)
