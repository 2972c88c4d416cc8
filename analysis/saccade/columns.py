"""The columns of a saccade trial table, as arrays, and the design of a trial that they record.

Every patch is +1 (clockwise) or -1. A trial starts with the eye on `fovea_1`. Before saccade k, two
*targets* are on offer in the periphery: the one that the eye goes to becomes `fovea_(k+1)`, and the
other is `skipped_k`. After the last saccade come `last_a` and `last_b`, which are never foveated,
and then the person's answer, `choice`. Each patch matches the trial's true `category` with a chance
called the *match probability*. Before a trial, a *cue* may name a category (`prior`), and state its
*validity*, which is the chance that it is right.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from gazebias.analysis.report.wording import counted
from gazebias.sessions.saccade.columns import (
    PAPER_SACCADES,
    foveated_columns,
    saccades_in,
    skipped_columns,
)
from gazebias.sessions.saccade.settings import SaccadeSettings

PAPERS_MATCH_PROBABILITY = 0.7
# A cue that is right half of the time says nothing, and so stands for no cue.
NO_CUE = 0.5


class TrialDesign(NamedTuple):
    """Those settings of a trial that an observer's decisions follow. The defaults: the paper's."""

    match_probability: float = PAPERS_MATCH_PROBABILITY
    saccades: int = PAPER_SACCADES
    prior_validity: float = NO_CUE
    # The steps of the confidence rating, or None if there is no rating.
    confidence_levels: int | None = None

    @classmethod
    def of(cls, task: SaccadeSettings) -> "TrialDesign":
        """Read it from the task's settings, or from those of one condition."""
        validity = task.prior_validity or NO_CUE
        return cls(task.match_probability, task.saccades, validity, task.confidence_levels)

    @property
    def is_cued(self) -> bool:
        """Whether a cue says something about the category."""
        return self.prior_validity != NO_CUE

    def in_words(self) -> str:
        """Describe it, as in "3 saccades at a match probability of 0.7"."""
        saccades = counted(self.saccades, "saccade")
        cue = f" after a cue of validity {self.prior_validity:g}" if self.is_cued else ""
        return f"{saccades} at a match probability of {self.match_probability:g}{cue}"


def values_of(trials: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Return the named columns as floats, with the axes (trial, column).

    This is five times as fast as `trials[names]`, which matters in simulated studies.
    """
    return np.column_stack([trials[name].to_numpy(float) for name in names])


def foveated_patches(trials: pd.DataFrame) -> np.ndarray:
    """Return the orientations that were looked at, with the axes (trial, fixation)."""
    return values_of(trials, foveated_columns(saccades_in(trials)))


def skipped_patches(trials: pd.DataFrame) -> np.ndarray:
    """Return the orientations that were passed over, with the axes (trial, saccade)."""
    return values_of(trials, skipped_columns(saccades_in(trials)))


def match_probabilities(trials: pd.DataFrame) -> np.ndarray:
    """Return each trial's match probability, or the paper's if the table has no such column."""
    given = trials.get("match_probability", PAPERS_MATCH_PROBABILITY)
    return np.broadcast_to(given, len(trials))


def prior_validities(trials: pd.DataFrame) -> np.ndarray:
    """Return the stated validity of each trial's cue, or NO_CUE."""
    if "prior" not in trials or "prior_validity" not in trials:
        return np.full(len(trials), NO_CUE)
    cue, validity = values_of(trials, ["prior", "prior_validity"]).T
    return np.where(np.isnan(cue), NO_CUE, validity)


def prior_log_odds(trials: pd.DataFrame) -> np.ndarray:
    """Return the log odds of +1 that each trial's cue states, which are 0 without a cue."""
    cue = np.nan_to_num(np.asarray(trials.get("prior", 0), float))
    return cue * logit(prior_validities(trials))
