"""An observer who plays the saccade task one step at a time."""

from dataclasses import dataclass

import numpy as np

from gazebias.analysis.saccade.sensing import SIGMA_FOVEA, category_ratio, patch_log_odds, score
from gazebias.sessions.settings.saccade_analysis import (
    MAX_SAMPLES,
    MAX_SIGMA_PERIPHERY,
    MIN_SIGMA_PERIPHERY,
    SaccadeCohort,
)


@dataclass(frozen=True)
class ObserverParameters:
    """A sample count of None computes that term exactly."""

    sigma_periphery: float
    n_sensory: int | None = 100
    n_cognitive: int | None = 1
    # The chance that a saccade or an answer is made at random.
    lapse: float = 0.0
    sigma_fovea: float = SIGMA_FOVEA


def draw_observer(cohort: SaccadeCohort, rng: np.random.Generator) -> ObserverParameters:
    sigma = cohort.sigma_periphery * rng.lognormal(0, cohort.sigma_periphery_log_sd)
    samples = cohort.n_cognitive * rng.lognormal(0, cohort.n_cognitive_log_sd)
    half_range = min(cohort.lapse_half_range, cohort.lapse, 1 - cohort.lapse)
    return ObserverParameters(
        sigma_periphery=float(np.clip(sigma, MIN_SIGMA_PERIPHERY, MAX_SIGMA_PERIPHERY)),
        n_sensory=cohort.n_sensory,
        n_cognitive=int(np.clip(round(samples), 1, MAX_SAMPLES)),
        lapse=cohort.lapse + half_range * rng.uniform(-1, 1),
    )


class Observer:
    """A trial is `start_trial`, then `choose` and `foveate` for each saccade, then `answer`.

    Orientations are +1 or -1. `parameters` may be replaced between trials.
    """

    def __init__(
        self, parameters: ObserverParameters, match_probability: float, rng: np.random.Generator
    ) -> None:
        self.parameters = parameters
        self._match_probability = match_probability
        self._rng = rng
        self._odds = 1.0
        # The orientation of the chosen target, and its log odds from the periphery.
        self._target = (0, 0.0)

    @property
    def belief(self) -> float:
        """The chance, for this observer, that the category is +1."""
        return self._odds / (1 + self._odds)

    def start_trial(self, first_orientation: int) -> None:
        self._odds = 1.0
        self._target = (first_orientation, 0.0)
        self.foveate()

    def choose(self, a: int, b: int) -> int:
        """Read a pair in the periphery and pick a target: 0 for `a`, 1 for `b`."""
        readings = [self._read(patch, self.parameters.sigma_periphery) for patch in (a, b)]
        sensory = self._sampled_belief(self.parameters.n_sensory)
        cognitive = self._sampled_belief(self.parameters.n_cognitive)
        first, second = score(np.array(readings), sensory, cognitive, self._match_probability)
        guesses = self._lapses() or first == second
        chosen = int(self._rng.integers(2) if guesses else second > first)
        self._target = ((a, b)[chosen], readings[chosen])
        self._take_in(readings[1 - chosen])
        return chosen

    def foveate(self) -> None:
        """The eye has landed on the chosen target."""
        orientation, from_periphery = self._target
        self._take_in(from_periphery + self._read(orientation, self.parameters.sigma_fovea))

    def answer(self, last_a: int, last_b: int) -> int:
        """Read the last pair in the periphery and name the category."""
        for patch in (last_a, last_b):
            self._take_in(self._read(patch, self.parameters.sigma_periphery))
        guesses = self._lapses() or self._odds == 1
        return 1 if (self._rng.integers(2) if guesses else self._odds > 1) else -1

    def _read(self, orientation: int, sigma: float) -> float:
        return patch_log_odds(orientation, self._rng.standard_normal(), sigma)

    def _take_in(self, log_odds: float) -> None:
        self._odds *= category_ratio(log_odds, self._match_probability)

    def _sampled_belief(self, samples: int | None) -> float:
        if samples is None:
            return self.belief
        return self._rng.binomial(samples, self.belief) / samples

    def _lapses(self) -> bool:
        return self._rng.random() < self.parameters.lapse
