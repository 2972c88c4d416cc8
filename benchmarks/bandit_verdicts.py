"""False findings and power of the bandit's verdict, on look-alikes written as our own models.

Each kind gives STUDIES studies of 29 x 240. It takes about 15 minutes on two cores.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from joblib import Parallel, delayed
from rows import Row, judged

import gazebias as gb
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.models.paper import update
from gazebias.analysis.bandit.planning.effects import TOWARDS_CONFIRMATION
from gazebias.analysis.bandit.verdict.judgement import judge
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.seeds import derive_seed

STUDIES = 20
MODELS = gb.MODELS


def choose_by_habit(p: Any, left: Any, right: Any) -> Any:
    def utility(arm: Any) -> Any:
        habits = p.stickiness * arm.trace + p.practice * gb.log(1 + arm.taken)
        return gb.exp(p.log_tau) * arm.value + arm.liking + habits

    return utility(left) - utility(right)


def learn_habits(p: Any, left: Any, right: Any) -> None:
    for arm in (left, right):
        update(arm, gb.logistic(p.intercept))
        arm.trace += gb.logistic(p.trace_rate) * (arm.chosen - arm.trace)
        arm.taken += arm.chosen


HABITS = replace(
    MODELS["m1p"],
    name="habits",
    choose=choose_by_habit,
    learn=learn_habits,
    state={"value": 0, "trace": 0, "taken": 0},
    parameters={
        **MODELS["m1p"].parameters,
        "practice": gb.Parameter(0, 1),
        "liking": gb.Parameter(0, 0, per_symbol=True),
    },
)


def with_interaction(size: float) -> dict[str, float]:
    """Centred on a learning rate of 0.11, with no effect of choice or reward alone."""
    means = {name: size * share for name, share in TOWARDS_CONFIRMATION.items()}
    return means | {"intercept": means["intercept"] - 2.1}


# The model, and its group means.
UNBIASED: dict[str, tuple[Any, dict[str, float]]] = {
    "one rate": ("m1", {"intercept": -2.1}),
    "likings and the last choice": (HABITS, {"stickiness": 1, "trace_rate": 6}),
    "a fast and a growing habit": (HABITS, {"stickiness": 0.7, "trace_rate": 2, "practice": 0.8}),
    "Pearce-Hall": ("pearce_hall", {"first_rate": -0.5}),
    "Bayesian": ("kalman", {"log_variance": -0.7, "log_drift": -9}),
    "forgetting, with lapses": ("forgetting+lapse", {"forgetting": -2, "lapse": -2.5}),
    "relative value": ("relative_value", {"context_weight": 1}),
}
# The interaction, and the share of studies in which it should be found.
BIASED = {"modest": (1.0, 0.8), "the paper's": (2.55, 1.0)}


def verdict(model: Any, means: dict[str, float], seed: int) -> str:
    scales = {}
    if not isinstance(model, str):
        # Only built-in models get the paper's people by default.
        means = {"intercept": -1.8, "log_tau": 2.09} | means
        scales = {"log_tau": 0.3, "stickiness": 0.0}
    trials = gb.simulate(model, mean=means, scale=scales, seed=seed)
    return judge(arrange(trials), BanditAnalysisSettings(), seed).verdict


def verdicts(kind: str, model: Any, means: dict[str, float], seed: int) -> Counter[str]:
    seeds = (derive_seed(seed, kind, study) for study in range(STUDIES))
    return Counter(Parallel(-1)(delayed(verdict)(model, means, each) for each in seeds))


def measure(seed: int) -> Iterator[Row]:
    total: Counter[str] = Counter()
    for kind, (model, means) in UNBIASED.items():
        total += (found := verdicts(kind, model, means, seed))
        for claim in ("confirmation", "reverse"):
            share = found[claim] / STUDIES
            yield judged(f"no bias: {kind}", f"share called {claim}", share, "<= 0.2", share <= 0.2)
    for claim, limit in (("confirmation", 0.04), ("reverse", 0.05)):
        share = total[claim] / total.total()
        yield judged(
            "no bias: all kinds", f"share called {claim}", share, f"<= {limit}", share <= limit
        )
    for kind, (size, least) in BIASED.items():
        share = verdicts(kind, "m5", with_interaction(size), seed)["confirmation"] / STUDIES
        yield judged(f"a bias: {kind}", "share found", share, f">= {least}", share >= least)
