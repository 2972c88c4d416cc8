"""Whether differences and slopes come back with honest intervals. About 10 minutes on two cores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from rows import Row, judged

from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.simulation.cohort import planned_trials, play_plans
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.verdict.judgement import judge
from gazebias.analysis.modelling.fitting import fit_model
from gazebias.analysis.modelling.fitting.draws import pooled
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.study import Study

PEOPLE, RECOVERIES, NULL_STUDIES = 32, 100, 40
BY = ["group", "age", "condition"]
GROUP, SLOPE, WITHIN = -0.4, 0.3, 0.5


def cohort(model: str, size: float, seed: int) -> tuple[pd.DataFrame, Study]:
    """Two groups, a score and two conditions in alternating blocks, with effects times `size`."""
    shifts = {
        "group": {"a": {}, "b": {"log_tau": size * GROUP}},
        "age": {"per_sd": {"intercept": size * SLOPE}},
        "condition": {"x": {}, "y": {"intercept": size * WITHIN}},
    }
    study = Study(synthetic={"bandit": {"model": model, "shifts": shifts}})
    rng = random_stream(seed, "cohort")
    plans = planned_trials(study, PEOPLE, rng)
    plans["condition"] = np.where((plans["trial"] - 1) // 60 % 2, "y", "x")
    population = Population.of(study.synthetic.bandit, study.analysis.bandit)
    return play_plans(population, plans, rng)[0], study


def covered(seed: int) -> list[bool]:
    trials, study = cohort("m1", 1, seed)
    fit = fit_model(trials, "m1", study.analysis.bandit, seed, "group + age + condition")
    draws = pd.DataFrame(pooled(fit.draws.coefficients), columns=list(fit.design.coefficients))
    truths = {
        "log_tau:group[b - a]": GROUP,
        "intercept:age": SLOPE * fit.design.factors["age"].sd,
        "intercept:condition[y - x]": WITHIN,
    }
    return [0.05 < (draws[name] < truth).mean() < 0.95 for name, truth in truths.items()]


def found_without_a_difference(seed: int) -> list[bool]:
    trials, study = cohort("m6", 0, seed)
    contrasts = judge(arrange(trials), study.analysis.bandit, seed, BY, claims=BY).contrasts
    return [contrast.is_found(name) for contrast in contrasts for name in contrast.changes]


def measure(seed: int) -> Iterator[Row]:
    kinds = ("a group difference", "a slope", "a difference within people")
    runs = Parallel(-1)(delayed(covered)(derive_seed(seed, n)) for n in range(RECOVERIES))
    for kind, share in zip(kinds, np.mean(runs, axis=0), strict=True):
        yield judged(kind, "coverage of 90% intervals", share, "about 0.9", 0.82 <= share <= 0.98)
    calls = (
        delayed(found_without_a_difference)(derive_seed(seed, "null", n))
        for n in range(NULL_STUDIES)
    )
    share = np.mean(Parallel(-1)(calls))
    yield judged(
        "no true difference",
        "share of contrasts that exclude 0",
        share,
        "about 0.05",
        share <= 0.09,
    )
