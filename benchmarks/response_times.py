"""Models of response times: their speed beside NumPyro, and how often their intervals are right.

The speed is measured as in bandit_fit.py. It takes about 6 minutes, or 2 without the coverage,
which `python benchmarks/response_times.py STUDIES` runs alone.
"""

import secrets
import sys
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from bandit_fit import DRAWS, ESS, PEOPLE, WARMUP, Result, run_alone
from rows import Row, beside, judged

import gazebias as gb
from gazebias.analysis.modelling.language.recording import Namespace, TrialColumns

TRUE_MEANS = {"rate": -1.5, "log_tau": 1.2, "log_separation": 0.4, "non_decision": 1.0}
COVERAGE_STUDIES = 40
STEP_S = 0.001


def choose(p: Namespace, left: Namespace, right: Namespace, trial: TrialColumns) -> gb.Diffusion:
    drift = gb.exp(p.log_tau) * (left.value - right.value)
    non_decision_s = gb.logistic(p.non_decision) * trial.fastest_s
    return gb.Diffusion(drift, gb.exp(p.log_separation), non_decision_s)


def learn(p: Namespace, left: Namespace, right: Namespace) -> None:
    for arm in (left, right):
        arm.value += arm.seen * gb.logistic(p.rate) * (arm.reward - arm.value)


def diffusion_model() -> gb.Model:
    parameters = {
        "rate": gb.Parameter(-2, 1.5),
        "log_tau": gb.Parameter(1, 1),
        "log_separation": gb.Parameter(0.5, 0.5),
        "non_decision": gb.Parameter(1, 1),
    }
    return gb.Model("diffusion", choose, learn, state={"value": 0.5}, parameters=parameters)


def measure(seed: int) -> Iterator[Row]:
    yield from speed(seed)
    yield from coverage(COVERAGE_STUDIES, seed)


def speed(seed: int) -> Iterator[Row]:
    ours, theirs = run_alone(_ours, PEOPLE, seed), run_alone(_theirs, seed)
    case, measured = f"diffusion, {PEOPLE} x 240", "seconds from text to ESS 400"
    ratio = theirs["seconds"] / ours["seconds"]
    timed = judged(case, measured, ours["seconds"], "ratio >= 50", ratio >= 50)
    yield timed | beside("NumPyro", theirs["seconds"], ratio)
    gap = float((abs(ours["mean"] - theirs["mean"]) / ours["sd"]).max())
    yield judged(case, "largest gap to NumPyro's group means (SD)", gap, "< 0.5", gap < 0.5)
    large_s = run_alone(_ours, 10 * PEOPLE, seed)["seconds"]
    growth = large_s / ours["seconds"]
    timed = judged(
        f"diffusion, {10 * PEOPLE} x 240", measured, large_s, "ratio <= 10", growth <= 10
    )
    yield timed | beside(f"{PEOPLE} people", ours["seconds"], growth)


def _ours(people: int, seed: int) -> Result:
    trials, _imported = gb.simulate(diffusion_model(), people, mean=TRUE_MEANS, seed=seed), gb.Fit
    start = time.perf_counter()
    fit = gb.fit(trials, diffusion_model(), seed=seed)
    seconds = time.perf_counter() - start if fit.is_reliable else float("inf")
    return {"seconds": seconds, **{name: fit.group[name].to_numpy() for name in ("mean", "sd")}}


def _theirs(seed: int) -> Result:
    import bandit_numpyro

    trials = gb.simulate(diffusion_model(), PEOPLE, mean=TRUE_MEANS, seed=seed)
    result = bandit_numpyro.fit(diffusion_model(), trials, WARMUP, DRAWS, seed)
    return result | {"seconds": result["warmup_s"] + result["sampling_s"] * ESS / result["min_ess"]}


def coverage(studies: int, seed: int) -> Iterator[Row]:
    """Fit m1+diffusion to people who are simulated by a plain walk, with none of our code."""
    true_means = {"intercept": -1.5, "log_tau": 1.8, "log_separation": 0.45, "log_non_decision": -1}
    rng, covered, unreliable = np.random.default_rng(seed), [], 0
    for study in range(studies):
        trials = gb.simulate("m1", PEOPLE, trials=120, seed=seed + study)
        fit = gb.fit(_walked(trials, true_means, rng), "m1+diffusion", seed=seed + study)
        unreliable += not fit.is_reliable
        draws = fit.draws.coefficients[..., : len(true_means)]
        low, high = np.quantile(draws, [0.05, 0.95], axis=(0, 1))
        covered.append((low <= list(true_means.values())) & (list(true_means.values()) <= high))
    case = f"m1+diffusion, {studies} studies of {PEOPLE} x 120"
    for name, count in zip(true_means, np.sum(covered, axis=0), strict=True):
        yield {"case": case, "measure": f"90% intervals that hold {name}", "ours": int(count)}
    share = float(np.mean(covered))
    yield judged(case, "share of all intervals", share, "0.85 to 0.95", 0.85 <= share <= 0.95)
    yield {"case": case, "measure": "unreliable fits", "ours": unreliable}


def _walked(
    trials: pd.DataFrame, true_means: dict[str, float], rng: np.random.Generator
) -> pd.DataFrame:
    """Replace the choices by those of diffusing learners, of whose responses 3% are strays."""
    intercept, log_tau, log_separation, log_non_decision = (
        rng.normal(mean, sd, (PEOPLE, 1))
        for mean, sd in zip(true_means.values(), (0.4, 0.3, 0.2, 0.2), strict=True)
    )
    symbols = pd.factorize(trials[["left", "right"]].to_numpy().ravel())[0].reshape(PEOPLE, -1, 2)
    rewards = trials[["left_reward", "right_reward"]].to_numpy().reshape(PEOPLE, -1, 2)
    values, people = np.zeros((PEOPLE, symbols.max() + 1)), np.arange(PEOPLE)[:, None]
    gaps = np.empty(symbols.shape[:2])
    for trial in range(gaps.shape[1]):
        held = values[people, symbols[:, trial]]
        gaps[:, trial] = held[:, 0] - held[:, 1]
        values[people, symbols[:, trial]] += (rewards[:, trial] - held) / (1 + np.exp(-intercept))

    drift = np.exp(log_tau - log_separation) * gaps
    # A walk in steps misses some crossings. Moving the bounds in by this much makes up for it.
    bound = np.broadcast_to(np.exp(log_separation) / 2 - 0.5826 * np.sqrt(STEP_S), gaps.shape)
    position, time_s = np.zeros((2, *gaps.shape))
    while (running := np.abs(position) < bound).any():
        position[running] += rng.normal(drift[running] * STEP_S, np.sqrt(STEP_S))
        time_s[running] += STEP_S
    # These strays do not have the shape that the model assumes.
    is_stray = rng.random(gaps.shape) < 0.03
    chose_left = np.where(is_stray, rng.random(gaps.shape) < 0.5, position > 0)
    time_s = np.where(is_stray, rng.uniform(0, 3, gaps.shape), time_s + np.exp(log_non_decision))
    choice = np.where(chose_left.ravel(), "left", "right")
    return trials.assign(choice=choice, rt_ms=1000 * time_s.ravel())


if __name__ == "__main__":
    fresh_seed = secrets.randbelow(10**6)
    print(f"Seed {fresh_seed}")
    for row in coverage(int(sys.argv[1]), fresh_seed):
        print(row)
