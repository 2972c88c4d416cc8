"""A lab's own study, by command and from Python, at the usual size and ten times that.

It takes about ten minutes. Every command starts with no compiled model.
"""

import contextlib
import inspect
import runpy
import shutil
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import bandit_fit
from commands import in_new_process, in_this_process
from rows import Row, judged

import gazebias as gb
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort as saccade_cohort
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.study import Study

SCALES = {"usual": 1, "ten times": 10}
MODEL_FILE = "\n".join(
    [
        "from typing import Any\nimport gazebias as gb",
        *map(inspect.getsource, (bandit_fit.choose, bandit_fit.learn, bandit_fit.model_named)),
        'mine = model_named("mine")',
    ]
)
# Its name, its command and, where the Python interface has a call of its own, that call.
Job = tuple[str, str, Callable[[], object] | None]


def analysis(name: str, table: str, model: str) -> Job:
    """Return the job of making the report of TABLE.csv with one model."""
    command = f"analyze {table}.csv --models {model} --out {table}"
    return name, command, lambda: gb.analyze(f"{table}.csv", f"{table}-2", models=[model])


def jobs(scale: int, seed: int) -> Iterator[Job]:
    mine = runpy.run_path("mine.py")["mine"]
    command = "analyze plain.csv --model-file mine.py --models mine --out mine"
    yield "a user's model", command, lambda: gb.compare(gb.fit(gb.read_trials("plain.csv"), mine))
    yield analysis("the verdict, with twins", "plain", "wide")
    yield analysis("the verdict by group and condition", "designed", "wide")
    yield analysis("saccades by group and condition", "saccades", "m1")
    command = (
        f"simulate bandit --participants {3 * scale} --study study --set bandit.main_trials=48"
    )
    yield (
        "simulate a design",
        command,
        lambda: gb.simulate(None, 29 * scale, study="study", seed=seed),
    )
    command = (
        f"power bandit --by group --effect a=0.1,b=0 --participants 12 --replicates {2 * scale}"
    )
    yield "power for a contrast", f"{command} --out power", None
    yield "merge", "merge study --study empty --yes", None
    yield "rename", "rename --participant s001 --to x001 --study study --yes", None
    yield "discard", "discard bandit --participant s002 --study study --yes", None


def write_inputs(scale: int, seed: int) -> None:
    Path("mine.py").write_text(MODEL_FILE, encoding="utf-8")
    for study in ("study", "empty"):
        in_this_process(f"init {study} --design partial-feedback --seed {seed}", Path())
    gb.simulate("m6", 29 * scale, seed=seed).to_csv("plain.csv", index=False)
    designed = gb.simulate(None, 24 * scale, study="study", settings={"groups": ["a", "b"]})
    designed.to_csv("designed.csv", index=False)
    shifts = {"group": {"a": {}, "b": {}}, "condition": {"x": {}, "y": {}}}
    cohort = Study(synthetic={"saccade": {"shifts": shifts}}).synthetic.saccade
    saccades = saccade_cohort(cohort, 10 * scale, 250, 0.7, random_stream(seed, "saccades"))
    saccades.to_csv("saccades.csv", index=False)


def timed_at_both_sizes(
    write_inputs: Callable[[int, int], None], jobs: Callable[[int, int], Iterator[Job]], seed: int
) -> Iterator[Row]:
    """Time each job in a scratch folder. Both functions take the scale and the seed."""
    warnings.simplefilter("ignore")
    by_command: dict[str, list[tuple[float, float]]] = {}
    for size, scale in SCALES.items():
        with TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            write_inputs(scale, seed)
            for name, command, call in jobs(scale, seed):
                shutil.rmtree("cache", ignore_errors=True)
                seconds, peak_mb = in_new_process(command, Path(), Path("cache").resolve())
                by_command.setdefault(name, []).append((seconds, peak_mb))
                case = f"{name} ({size})"
                yield {
                    "case": case,
                    "measure": "seconds, by command",
                    "ours": seconds,
                    "peak_mb": peak_mb,
                }
                if call:
                    start = time.perf_counter()
                    call()
                    yield {
                        "case": case,
                        "measure": "seconds, in Python",
                        "ours": time.perf_counter() - start,
                    }
    for name, (usual, large) in by_command.items():
        growth = max(after / before for before, after in zip(usual, large, strict=True))
        yield judged(name, "growth of time or memory", growth, "<= 10", growth <= 10)


def measure(seed: int) -> Iterator[Row]:
    return timed_at_both_sizes(write_inputs, jobs, seed)
