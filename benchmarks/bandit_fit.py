"""Speed of the bandit models beside NumPyro. Takes about 8 minutes; Linux or macOS.

Every case runs in a new process with an empty cache, and both sides' times include compiling and
warm-up. NumPyro gets two allowances. Its warm-up is half its default, and its time is for exactly
an ESS of 400: sampling is scaled down if it gave more, and only sampling is scaled up if less.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest import mock

from rows import Row, beside, judged

import gazebias as gb

if TYPE_CHECKING:
    import pandas as pd

Result = dict[str, Any]
PEOPLE, WARMUP, DRAWS, ESS = 29, 500, 1000, 400
COMPARED = ("context", "pearce_hall", "kalman", "m6")
TWO_BY_TWO = {
    "group": {"a": {}, "b": {"log_tau": 0.3}},
    "condition": {"x": {}, "y": {"interaction": -1}},
}


def choose(p: Any, left: Any, right: Any) -> Any:
    return gb.exp(p.log_tau) * (left.value - right.value)


def learn(p: Any, left: Any, right: Any) -> None:
    context = gb.logistic(p.weight) * ((left.value + right.value) / 2 - 0.5)
    for arm in (left, right):
        arm.value += arm.seen * gb.logistic(p.rate) * (arm.reward - context - arm.value)


def model_named(name: str) -> "gb.Model":
    """A model of a user's own, or a built-in one."""
    priors = {"rate": (-2, 1.5), "log_tau": (1.5, 1), "weight": (0, 1.5)}
    parameters = {each: gb.Parameter(*prior) for each, prior in priors.items()}
    return gb.MODELS.get(name) or gb.Model(
        name, choose, learn, state={"value": 0.5}, parameters=parameters
    )


def measure(seed: int) -> Iterator[Row]:
    for name in COMPARED:
        ours, theirs = run_alone(_ours, name, PEOPLE, 4, seed), run_alone(_theirs, name, seed)
        case, ratio = f"{name}, {PEOPLE} x 240", theirs["seconds"] / ours["seconds"]
        gap = float((abs(ours["mean"] - theirs["mean"]) / ours["sd"]).max())
        timed = judged(
            case, "seconds from text to ESS 400", ours["seconds"], "ratio >= 10", ratio >= 10
        )
        yield timed | beside("NumPyro", theirs["seconds"], ratio)
        yield judged(case, "largest gap to NumPyro's group means (SD)", gap, "< 0.5", gap < 0.5)
    peer_s = theirs["seconds"]
    for name in ("context", "m6"):
        for people, symbols in ((PEOPLE, 16), (10 * PEOPLE, 4)):
            seconds = run_alone(_ours, name, people, symbols, seed)["seconds"]
            case = f"{name}, {people} x 240, {symbols} symbols"
            yield {"case": case, "measure": "seconds from text to ESS 400", "ours": seconds}

    whole, case = (
        run_alone(_report, PEOPLE, None, True, seed),
        f"{PEOPLE} x 240, ten models, twins and report",
    )
    seconds = whole["process_s"]
    target = "< half of NumPyro's for Model 6"
    timed = judged(case, "seconds", seconds, target, seconds < peer_s / 2)
    yield timed | beside("NumPyro", peer_s, peer_s / seconds)
    yield judged(case, "peak memory (GB)", whole["peak_gb"], "< 2", whole["peak_gb"] < 2)

    compared, pooled = (
        run_alone(_report, 60, TWO_BY_TWO, keeps, seed)["process_s"] for keeps in (True, False)
    )
    ratio = compared / pooled
    timed = judged(
        "60 people, two by two", "seconds to analyse", compared, "ratio <= 3", ratio <= 3
    )
    yield timed | beside("the same, pooled", pooled, ratio)


def run_alone(job: Callable[..., Result], *arguments: object) -> Result:
    """Run a job in a new process. `process_s` covers its whole life, imports included."""
    start = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, GAZEBIAS_CACHE=cache),
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        result = pool.submit(job, *arguments).result()
    return result | {"process_s": time.perf_counter() - start}


def _cohort(name: str, people: int, symbols: int, seed: int) -> "pd.DataFrame":
    """More symbols are the same four under new names, in each part of the session."""
    trials = gb.simulate(model_named(name), people, seed=seed)
    part = ((trials["trial"] - 1) * (symbols // 4) // 240).astype(str)
    return trials.assign(left=trials["left"] + part, right=trials["right"] + part)


def _ours(name: str, people: int, symbols: int, seed: int) -> Result:
    trials, _imported = _cohort(name, people, symbols, seed), gb.Fit
    start = time.perf_counter()
    fit = gb.fit(trials, model_named(name), seed=seed)
    seconds = time.perf_counter() - start if fit.is_reliable else float("inf")
    return {
        "seconds": seconds,
        "mean": fit.group["mean"].to_numpy(),
        "sd": fit.group["sd"].to_numpy(),
    }


def _theirs(name: str, seed: int) -> Result:
    import bandit_numpyro

    found = bandit_numpyro.fit(
        model_named(name), _cohort(name, PEOPLE, 4, seed), WARMUP, DRAWS, seed
    )
    return found | {"seconds": found["warmup_s"] + found["sampling_s"] * ESS / found["min_ess"]}


def _report(people: int, shifts: dict | None, keeps_design: bool, seed: int) -> Result:
    import resource

    from gazebias.analysis.bandit.simulation.cohort import planned_trials, play_plans
    from gazebias.analysis.bandit.simulation.population import Population
    from gazebias.sessions.seeds import random_stream
    from gazebias.sessions.settings.study import Study

    study, rng = (
        Study(synthetic={"bandit": {"shifts": shifts or {}}}),
        random_stream(seed, "report"),
    )
    plans = planned_trials(study, people, rng)
    if shifts:
        plans["condition"] = ((plans["trial"] - 1) // 60 % 2).map({0: "x", 1: "y"})
    trials, _ = play_plans(Population.of(study.synthetic.bandit, study.analysis.bandit), plans, rng)
    with tempfile.TemporaryDirectory() as out:
        table = Path(out) / "trials.csv"
        trials.drop(columns=[] if keeps_design else list(shifts or ())).to_csv(table, index=False)
        gb.analyze(table, Path(out) / "report", seed=seed)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return {"peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9}
