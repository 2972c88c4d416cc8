"""Draw the true parameters of simulated people, and shift them with the design.

The settings under `synthetic.saccade` (a `SaccadeCohort`) give each parameter's centre and spread.
Their `shifts` add to a parameter at some level of a column, as in
{"group": {"patient": {"lapse": 0.1}}}, or for each SD of a score. That is how a simulated study
gets a true difference between groups, conditions or visits.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gazebias.analysis.contrasts.factors import Level, level_name
from gazebias.analysis.contrasts.shifts import shifted_levels, total_shift
from gazebias.analysis.saccade.simulation.observer import ObserverParameters
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.analysis_settings import (
    MAX_SAMPLES,
    MAX_SIGMA_PERIPHERY,
    MIN_SIGMA_PERIPHERY,
    SaccadeCohort,
)
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.base import PER_SD

# The parameters that can be drawn or shifted, with the lowest and highest value of each.
RANGES = {
    "sigma_periphery": (MIN_SIGMA_PERIPHERY, MAX_SIGMA_PERIPHERY),
    "n_cognitive": (1, MAX_SAMPLES),
    "lapse": (0, 1),
    "confirming": (-1, 1),
}


def draw_observer(cohort: SaccadeCohort, rng: np.random.Generator) -> ObserverParameters:
    """Draw one person, before any shift.

    The peripheral noise and the cognitive samples are log-normal, and the lapse is uniform.
    """
    half_range = min(cohort.lapse_half_range, cohort.lapse, 1 - cohort.lapse)
    drawn = {
        "sigma_periphery": cohort.sigma_periphery * rng.lognormal(0, cohort.sigma_periphery_log_sd),
        "n_cognitive": cohort.n_cognitive * rng.lognormal(0, cohort.n_cognitive_log_sd),
        "lapse": cohort.lapse + half_range * rng.uniform(-1, 1),
        "confirming": cohort.confirming,
    }
    return _with_values(ObserverParameters(cohort.sigma_periphery, cohort.n_sensory), drawn)


def shifted_observer(
    usual: ObserverParameters, cohort: SaccadeCohort, situation: Mapping[str, Level], seed: int
) -> ObserverParameters:
    """Shift a person from `draw_observer` to where the design's columns have these values.

    `situation` gives each column's level, or a score in SDs. At each level people also differ in
    `confirming`, with an SD of `shift_scale`. `seed` is the person's own, so that they differ in
    the same way in every session.
    """
    values = {name: getattr(usual, name) for name in RANGES}
    levels = {}
    for column, named_levels in shifted_levels(cohort.shifts).items():
        if column not in situation:
            raise GazebiasError(
                f"synthetic.saccade.shifts names the column {column!r}, which these trials do not "
                "have. Use condition, group or visit."
            )
        if PER_SD in named_levels:
            for name, shift in cohort.shifts.get(column, {}).get(PER_SD, {}).items():
                values[name] += float(situation[column]) * shift
        else:
            level = levels[column] = level_name(situation[column])
            values["confirming"] += random_stream(seed, column, level).normal(0, cohort.shift_scale)
    for name, shift in total_shift(cohort.shifts, levels).items():
        values[name] += shift
    return _with_values(usual, values)


def _with_values(observer: ObserverParameters, values: Mapping[str, float]) -> ObserverParameters:
    """Set each parameter of RANGES to the nearest value that it can take."""
    clipped = {name: float(np.clip(value, *RANGES[name])) for name, value in values.items()}
    return replace(
        observer,
        sigma_periphery=clipped["sigma_periphery"],
        n_cognitive=round(clipped["n_cognitive"]),
        lapse=clipped["lapse"],
        confirming=clipped["confirming"],
    )
