"""Models of response times: their speed beside NumPyro, and how often their intervals are right.

The speed is measured as in bandit_fit.py. It takes about 8 minutes. To run one part, give this file
`speed`, `m1+diffusion` or `m1+ballistic` as its argument.
"""

import secrets
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from bandit_fit import DRAWS, ESS, PEOPLE, WARMUP, Result, run_alone
from rows import Row, beside, judged
from scipy.special import expit

import gazebias as gb
from gazebias.analysis.modelling.language.recording import Namespace, TrialColumns

TRUE_MEANS = {"rate": -1.5, "log_tau": 1.2, "log_separation": 0.4, "non_decision": 1.0}
COVERAGE_STUDIES = 50
STEP_S = 0.001
# Each parameter's value for every person, as a column.
Parameters = dict[str, np.ndarray]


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
    for model in ACCOUNTS:
        yield from coverage(model, COVERAGE_STUDIES, seed)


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


class Responses(NamedTuple):
    """Each array has the axes (person, trial)."""

    chose_left: np.ndarray
    decision_s: np.ndarray


def _walk(logits: np.ndarray, people: Parameters, rng: np.random.Generator) -> Responses:
    """Let evidence wander in small steps until it meets a bound."""
    separation = np.exp(people["log_separation"])
    drift = logits / separation
    # A walk in steps misses some crossings. Moving the bounds in by this much makes up for it.
    bound = np.broadcast_to(separation / 2 - 0.5826 * np.sqrt(STEP_S), logits.shape)
    position, time_s = np.zeros((2, *logits.shape))
    while (running := np.abs(position) < bound).any():
        position[running] += rng.normal(drift[running] * STEP_S, np.sqrt(STEP_S))
        time_s[running] += STEP_S
    return Responses(position > 0, time_s)


def _race(logits: np.ndarray, people: Parameters, rng: np.random.Generator) -> Responses:
    """Let two accumulators rise at steady, random speeds. One that falls never arrives."""
    drift, start_share = np.exp(people["log_drift_mean"]), expit(people["start_share"])
    threshold = drift * np.exp(people["log_rise_time"]) / (1 - start_share / 2)
    speeds = rng.normal([drift + logits / 2, drift - logits / 2])
    distances = threshold * (1 - start_share * rng.random(speeds.shape))
    left_s, right_s = np.where(speeds > 0, distances / speeds, np.inf)
    return Responses(left_s < right_s, np.minimum(left_s, right_s))


class Account(NamedTuple):
    """How people decide, and each parameter's true mean and SD over people."""

    decide: Callable[[np.ndarray, Parameters, np.random.Generator], Responses]
    truth: dict[str, tuple[float, float]]


ACCOUNTS = {
    "m1+diffusion": Account(
        _walk,
        {
            "intercept": (-1.5, 0.4),
            "log_tau": (1.8, 0.3),
            "log_separation": (0.45, 0.2),
            "log_non_decision": (-1, 0.2),
        },
    ),
    "m1+ballistic": Account(
        _race,
        {
            "intercept": (-1.5, 0.4),
            "log_tau": (1.4, 0.3),
            "log_drift_mean": (1.0, 0.15),
            "log_rise_time": (-0.6, 0.2),
            "start_share": (0.3, 0.4),
            "log_non_decision": (-1.2, 0.2),
        },
    ),
}


def coverage(model: str, studies: int, seed: int) -> Iterator[Row]:
    """Fit a ready model to people who are simulated here, with none of its code."""
    account = ACCOUNTS[model]
    true_means = np.array([mean for mean, _ in account.truth.values()])
    rng, covered, unreliable = np.random.default_rng(seed), [], 0
    for study in range(studies):
        trials = gb.simulate("m1", PEOPLE, trials=120, seed=seed + study)
        fit = gb.fit(_with_responses(trials, account, rng), model, seed=seed + study)
        unreliable += not fit.is_reliable
        # The truth is listed in the order of the model's parameters.
        draws = fit.draws.coefficients[..., : len(true_means)]
        low, high = np.quantile(draws, [0.05, 0.95], axis=(0, 1))
        covered.append((low <= true_means) & (true_means <= high))
    case = f"{model}, {studies} studies of {PEOPLE} x 120"
    for name, count in zip(account.truth, np.sum(covered, axis=0), strict=True):
        yield {"case": case, "measure": f"90% intervals that hold {name}", "ours": int(count)}
    share = float(np.mean(covered))
    yield judged(case, "share of all intervals", share, "0.85 to 0.95", 0.85 <= share <= 0.95)
    yield {"case": case, "measure": "unreliable fits", "ours": unreliable}


def _with_responses(
    trials: pd.DataFrame, account: Account, rng: np.random.Generator
) -> pd.DataFrame:
    """Replace the choices by those of delta-rule learners, of whose responses 3% are strays."""
    people = {name: rng.normal(*truth, (PEOPLE, 1)) for name, truth in account.truth.items()}
    symbols = pd.factorize(trials[["left", "right"]].to_numpy().ravel())[0].reshape(PEOPLE, -1, 2)
    rewards = trials[["left_reward", "right_reward"]].to_numpy().reshape(PEOPLE, -1, 2)
    values, rows = np.zeros((PEOPLE, symbols.max() + 1)), np.arange(PEOPLE)[:, None]
    gaps = np.empty(symbols.shape[:2])
    for trial in range(gaps.shape[1]):
        held = values[rows, symbols[:, trial]]
        gaps[:, trial] = held[:, 0] - held[:, 1]
        values[rows, symbols[:, trial]] += (rewards[:, trial] - held) * expit(people["intercept"])

    responses = account.decide(np.exp(people["log_tau"]) * gaps, people, rng)
    time_s = responses.decision_s + np.exp(people["log_non_decision"])
    # These strays do not have the shape that the model assumes. Nobody waits for over a minute.
    is_stray = (rng.random(gaps.shape) < 0.03) | (time_s > 60)
    chose_left = np.where(is_stray, rng.random(gaps.shape) < 0.5, responses.chose_left)
    time_s = np.where(is_stray, rng.uniform(0, 3, gaps.shape), time_s)
    choice = np.where(chose_left.ravel(), "left", "right")
    return trials.assign(choice=choice, rt_ms=1000 * time_s.ravel())


if __name__ == "__main__":
    fresh_seed = secrets.randbelow(10**6)
    print(f"Seed {fresh_seed}")
    is_speed = sys.argv[1] == "speed"
    for row in (
        speed(fresh_seed) if is_speed else coverage(sys.argv[1], COVERAGE_STUDIES, fresh_seed)
    ):
        print(row)
