"""Synthetic people's true parameters, and how those shift with the design."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gazebias.analysis.contrasts.factors import level_name
from gazebias.analysis.saccade.simulation.observer import ObserverParameters
from gazebias.sessions.bandit.analysis_settings import PER_SD
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.saccade_analysis import (
    MAX_SAMPLES,
    MAX_SIGMA_PERIPHERY,
    MIN_SIGMA_PERIPHERY,
    SaccadeCohort,
)

RANGES = {
    "sigma_periphery": (MIN_SIGMA_PERIPHERY, MAX_SIGMA_PERIPHERY),
    "n_cognitive": (1, MAX_SAMPLES),
    "lapse": (0, 1),
    "confirming": (-1, 1),
}


def draw_observer(cohort: SaccadeCohort, rng: np.random.Generator) -> ObserverParameters:
    """One person, before any shift."""
    half_range = min(cohort.lapse_half_range, cohort.lapse, 1 - cohort.lapse)
    drawn = {
        "sigma_periphery": cohort.sigma_periphery * rng.lognormal(0, cohort.sigma_periphery_log_sd),
        "n_cognitive": cohort.n_cognitive * rng.lognormal(0, cohort.n_cognitive_log_sd),
        "lapse": cohort.lapse + half_range * rng.uniform(-1, 1),
        "confirming": cohort.confirming,
    }
    return ObserverParameters(n_sensory=cohort.n_sensory, **_in_range(drawn))


def shifted_observer(
    usual: ObserverParameters, cohort: SaccadeCohort, situation: Mapping[str, Any], seed: int
) -> ObserverParameters:
    """The person of `draw_observer` where columns have these values. A score is in SDs.

    `seed` is the person's own, so that they depart from a level's shift alike in every session.
    """
    values = {name: getattr(usual, name) for name in RANGES}
    for column, levels in cohort.shifts.items():
        if column not in situation:
            raise GazebiasError(
                f"synthetic.saccade.shifts names the column {column!r}, which these trials do not "
                "have. Use condition, group or visit."
            )
        level, times = level_name(situation[column]), 1.0
        if PER_SD in levels:
            level, times = PER_SD, situation[column]
        else:
            values["confirming"] += random_stream(seed, column, level).normal(0, cohort.shift_scale)
        for name, shift in levels.get(level, {}).items():
            values[name] += times * shift
    return replace(usual, **_in_range(values))


def _in_range(values: Mapping[str, float]) -> dict[str, Any]:
    clipped = {name: float(np.clip(value, *RANGES[name])) for name, value in values.items()}
    return clipped | {"n_cognitive": round(clipped["n_cognitive"])}
