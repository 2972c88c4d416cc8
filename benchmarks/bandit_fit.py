"""Speed of the bandit models beside NumPyro. Takes about 12 minutes; Linux or macOS.

Every case runs in a new process, ours with an empty cache. At 29
participants both sides' times include compiling and warm-up. At 290 a full NumPyro run would take
half an hour, so it runs briefly and gets two allowances: its warm-up is not timed, and its ESS per
draw is taken to be at least that of its full run at 29.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from unittest import mock

from rows import Row, beside, judged

if TYPE_CHECKING:
    import pandas as pd

Result = dict[str, Any]


class PeerRun(NamedTuple):
    people: int
    warmup: int
    draws: int
    times_warmup: bool


FULL_RUN = PeerRun(people=29, warmup=1000, draws=2000, times_warmup=True)
BRIEF_RUN = PeerRun(people=290, warmup=150, draws=300, times_warmup=False)


def measure(seed: int, small: PeerRun = FULL_RUN, large: PeerRun = BRIEF_RUN) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours = [_alone(folder / f"{run.people}", _ours, run.people, seed) for run in (small, large)]
        theirs = [_alone(folder, _theirs, run, seed) for run in (small, large)]
        whole = _alone(folder / "report", _report, small.people, seed)
    theirs[1]["min_ess"] = max(
        theirs[1]["min_ess"], theirs[0]["min_ess"] * large.draws / small.draws
    )
    rows = []
    for run, our, their in zip((small, large), ours, theirs, strict=True):
        rows += _model_6_rows(f"{run.people} x 240", our, their)
    growth = (ours[1]["fit_and_loo_s"] / large.people) / (ours[0]["fit_and_loo_s"] / small.people)
    case, peer_s = f"{small.people} x 240, nine models, LOO and report", theirs[0]["seconds"]
    whole_s = whole["process_s"]
    return [
        *rows,
        judged(
            f"{large.people} against {small.people}",
            "Model 6 and LOO: ratio of seconds per participant",
            growth,
            "<= 1.5",
            growth <= 1.5,
        ),
        judged(case, "seconds", whole_s, "< NumPyro's for Model 6", whole_s < peer_s)
        | beside("NumPyro", peer_s, peer_s / whole_s),
        judged(case, "lowest bulk ESS", whole["min_ess"], ">= 400", whole["min_ess"] >= 400),
        judged(case, "peak memory (GB)", whole["peak_gb"], "< 2", whole["peak_gb"] < 2),
    ]


def _model_6_rows(case: str, ours: Result, theirs: Result) -> list[Row]:
    our_rate, their_rate = (side["min_ess"] / side["seconds"] for side in (ours, theirs))
    ratio = our_rate / their_rate
    gap = float((abs(ours["mean"] - theirs["mean"]) / ours["sd"]).max())
    return [
        judged(case, "lowest bulk ESS per second", our_rate, "ratio >= 10", ratio >= 10)
        | beside("NumPyro", their_rate, ratio),
        {
            "case": case,
            "measure": "lowest bulk ESS per second of sampling, without compiling the density",
            "ours": ours["min_ess"] / ours["sampling_s"],
        },
        judged(case, "largest gap to NumPyro's group means (SD)", gap, "< 0.5", gap < 0.5),
    ]


def _alone(cache: Path, job: Callable[..., Result], *arguments: object) -> Result:
    """Run a job in a new process. `process_s` covers its whole life, imports included."""
    start = time.perf_counter()
    with (
        mock.patch.dict(os.environ, GAZEBIAS_CACHE=str(cache)),
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        result = pool.submit(job, *arguments).result()
    return result | {"process_s": time.perf_counter() - start}


def _cohort(people: int, seed: int) -> "pd.DataFrame":
    import gazebias as gb

    return gb.simulate("m6", people, seed=seed)


def _ours(people: int, seed: int) -> Result:
    from gazebias.analysis.bandit.fitting import fit_model
    from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings

    trials = _cohort(people, seed)
    start = time.perf_counter()
    fit = fit_model(trials, "m6", BanditAnalysisSettings(), seed)
    fitted = time.perf_counter()
    return {
        "seconds": fitted - start,
        "sampling_s": fit.sampling_s,
        "min_ess": fit.diagnostics.min_ess,
        "mean": fit.group["mean"].to_numpy(),
        "sd": fit.group["sd"].to_numpy(),
        "elpd": fit.elpd,
        "fit_and_loo_s": fit.sampling_s + time.perf_counter() - fitted,
    }


def _theirs(run: PeerRun, seed: int) -> Result:
    import bandit_numpyro

    trials = _cohort(run.people, seed)
    return bandit_numpyro.fit(trials, run.warmup, run.draws, seed, times_warmup=run.times_warmup)


def _report(people: int, seed: int) -> Result:
    import resource

    from gazebias.analysis.bandit.section import bandit_section
    from gazebias.analysis.report.write import write_report
    from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings

    settings = BanditAnalysisSettings(exclude_non_learners=False)
    section = bandit_section(_cohort(people, seed), settings, seed)
    with tempfile.TemporaryDirectory() as out:
        write_report(Path(out), "Benchmark", [section])
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return {
        "min_ess": min(model["min_ess"] for model in section.results["bandit"]["models"].values()),
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9,
    }


if __name__ == "__main__":
    for row in measure(seed=1):
        print(row)
