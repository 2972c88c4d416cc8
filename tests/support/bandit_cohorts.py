"""Small simulated bandit cohorts, with the fixations that a session would have logged."""

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.simulation.cohort import simulate_cohort
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.modelling.fitting.design import make_design
from gazebias.analysis.modelling.fitting.posterior import replay
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings, BanditCohort
from gazebias.sessions.settings.study import Study

FEEDBACK_MS = 3000.0


def cohort(participants, trials=240, seed=0, model=None, **settings):
    """Its trials, and each person's true parameters. `settings` are those of synthetic.bandit."""
    population = Population.of(BanditCohort(**settings), BanditAnalysisSettings(), model)
    study = Study(bandit={"main_trials": trials})
    return simulate_cohort(population, study, participants, np.random.default_rng(seed))


def cohort_trials(*arguments, **options):
    return cohort(*arguments, **options)[0]


def looks_of(trials):
    """One fixation for each dwell: on the left from 200 ms, then on the right."""
    left_end_ms = 200 + FEEDBACK_MS * trials["left_dwell"]
    right_end_ms = left_end_ms + FEEDBACK_MS * trials["right_dwell"]
    keys = trials[["participant", "visit", "trial"]]
    looks = pd.concat(
        [
            keys.assign(side="left", start_ms=200.0, end_ms=left_end_ms),
            keys.assign(side="right", start_ms=left_end_ms, end_ms=right_end_ms),
        ],
        ignore_index=True,
    )
    return looks[looks["end_ms"] > looks["start_ms"]]


def with_guesser(trials, participant, seed=0):
    """The same table, in which one person tosses a coin."""
    tosses = np.random.default_rng(seed).choice(["left", "right"], len(trials))
    return trials.assign(
        choice=trials["choice"].where(trials["participant"] != participant, tosses)
    )


def awkward_trials(people, symbols, seed=0, longest=30):
    """Random trials of unequal length, with visits, misses, forced choices and unseen outcomes."""
    rng, tables = np.random.default_rng(seed), []
    for person in range(people):
        count = rng.integers(4, longest)
        pairs = np.array([rng.permutation(symbols)[:2] for _ in range(count)]).astype(str)
        table = {"participant": f"p{person:02}", "trial": np.arange(count) + 1}
        table["visit"] = 1 + (np.arange(count) >= rng.integers(2, longest))
        table["choice"] = [
            "left",
            *rng.choice(["left", "right", None], count - 1, p=[0.45, 0.45, 0.1]),
        ]
        table["forced"] = [0, *(rng.random(count - 1) < 0.2)]
        table["difficulty"] = rng.normal(size=count)
        for index, side in enumerate(("left", "right")):
            table[side], table[f"{side}_size"] = pairs[:, index], rng.random(count)
            table[f"{side}_reward"] = [
                index,
                *rng.choice([0, 1, np.nan], count - 1, p=[0.4, 0.4, 0.2]),
            ]
            table[f"{side}_dwell"] = rng.random(count) / 2
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True).astype({"forced": int})


def with_divergences(draws, count):
    return draws._replace(
        diverging=np.arange(draws.diverging.size).reshape(-1, draws.length) < count
    )


def compiled_logits(model, trials, draws):
    """The logits of choosing left as (draw, trial, person), for (draw, parameter, person)."""
    design = make_design(model, arrange(trials))
    [(_, outputs)] = replay(design, [design.step.logit])(draws)
    return outputs[:, :, 0]
