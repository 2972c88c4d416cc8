"""The simulated cohorts of the recovery study, each analysed as real people would be."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from gazebias.analysis.replicates import Result
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.fitting.likelihood import N_COGNITIVE, SIGMA_EDGES, likelihood
from gazebias.analysis.saccade.fitting.posterior import CANNOT_TELL, LAPSE_PRIOR, fit_person
from gazebias.analysis.saccade.simulation.cohort import (
    MakeObserver,
    simulate_cohort,
    simulate_person,
)
from gazebias.analysis.saccade.simulation.observer import (
    HabitObserver,
    Observer,
    ObserverParameters,
)
from gazebias.analysis.saccade.simulation.population import draw_observer
from gazebias.analysis.saccade.verdict.judgement import CONFIRMATION
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.saccade_analysis import SaccadeAnalysisSettings, SaccadeCohort


def exact_observer(
    parameters: ObserverParameters, match_probability: float, rng: np.random.Generator
) -> Observer:
    return Observer(replace(parameters, n_sensory=None, n_cognitive=None), match_probability, rng)


# Each kind of person, the account that is true of them, and how they choose. The habits are
# strong enough to lift the raw share as far as the paper's people, or as far as they can.
KINDS: dict[str, tuple[str, MakeObserver]] = {
    "sampling observer": ("sampling", Observer),
    "exact observer": ("exact", exact_observer),
    "random saccades": ("random", HabitObserver),
    "repeats the orientation": ("habit", partial(HabitObserver, repeat=1.0)),
    "likes one orientation": ("habit", partial(HabitObserver, clockwise=2.0)),
}


def recover_parameters(
    seed: int,
    cohort: SaccadeCohort,
    trials: int,
    match_probability: float,
    n_sensory: int,
    participants: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
    **cell: float,
) -> Result:
    """Fit people with the `cell`'s parameters and the cohort's lapses, or else from the prior."""
    rng = random_stream(seed, "people")
    table = likelihood(match_probability, n_sensory)
    rows = []
    for _ in range(participants):
        drawn = replace(draw_observer(cohort, rng), **cell) if cell else _from_prior(rng)  # type: ignore[arg-type]
        truth = replace(drawn, n_sensory=n_sensory)
        fit = fit_person(simulate_person(truth, trials, match_probability, rng), table)
        row: Result = {"log_bayes_factor": fit.log_bayes_factor_1_vs_100, "account": fit.account}
        for name, interval in fit.intervals.items():
            true = getattr(truth, name)
            row[f"true_{name}"], row[f"fitted_{name}"] = true, interval.median
            row[f"covers_{name}"] = interval.low <= true <= interval.high
        rows.append(row)
    return {"people": rows}


def recover_kind(
    seed: int,
    cohort: SaccadeCohort,
    trials: int,
    match_probability: float,
    settings: SaccadeAnalysisSettings,
    kind: str,
    participants: int,
    replicate: int,  # noqa: ARG001 (it only sets the seed)
) -> Result:
    """What the whole analysis says about a cohort of one kind of person."""
    rng = random_stream(seed, "people")
    played = simulate_cohort(cohort, participants, trials, match_probability, rng, KINDS[kind][1])
    found = analyse_trials(played, settings)
    group = found.group
    rows = [
        {
            "confirmatory": person.confirmatory.share,
            "significant": person.confirmatory.p_value < settings.alpha,
            "called_confirmation": person.verdict == CONFIRMATION,
            "group_above_half": found.overall.side_of_half > 0 if group else math.nan,
            "group_called_confirmation": group.verdict == CONFIRMATION if group else math.nan,
            "account": person.fit.account if person.fit else CANNOT_TELL,
        }
        for person in found.people
    ]
    return {"people": rows}


def _from_prior(rng: np.random.Generator) -> ObserverParameters:
    return ObserverParameters(
        sigma_periphery=math.exp(rng.uniform(*np.log(SIGMA_EDGES[[0, -1]]))),
        n_cognitive=int(rng.choice(N_COGNITIVE)),
        lapse=LAPSE_PRIOR.rvs(random_state=rng),
    )
