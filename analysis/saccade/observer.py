"""An observer who plays the saccade task one step at a time."""

from dataclasses import dataclass

import numpy as np

from gazebias.analysis.saccade.sensing import (
    SIGMA_FOVEA,
    Numbers,
    category_ratio,
    patch_log_odds,
    score,
)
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

    Orientations are +1 or -1. Ints play one trial and get ints back; arrays play many trials at
    once. `parameters` may be replaced between trials.
    """

    def __init__(
        self, parameters: ObserverParameters, match_probability: float, rng: np.random.Generator
    ) -> None:
        self.parameters = parameters
        self._match_probability = match_probability
        self._rng = rng
        self._odds: Numbers = 1.0
        # The orientation of the chosen target, and its log odds from the periphery.
        self._target: tuple[Numbers, Numbers] = (0, 0.0)

    @property
    def belief(self) -> Numbers:
        """The chance, for this observer, that the category is +1."""
        return self._odds / (1 + self._odds)

    def start_trial(self, first_orientation: Numbers) -> None:
        self._odds = np.ones(np.shape(first_orientation))
        self._target = (first_orientation, 0.0)
        self.foveate()

    def choose(self, a: Numbers, b: Numbers) -> Numbers:
        """Read a pair in the periphery and pick a target: 0 for `a`, 1 for `b`."""
        pair = np.array([a, b])
        readings = self._read(pair, self.parameters.sigma_periphery)
        chosen = self._decide(*self._appeal(pair, readings))
        self._target = (np.choose(chosen, pair), np.choose(chosen, readings))
        self._take_in(np.choose(1 - chosen, readings))
        return chosen

    def foveate(self) -> None:
        """The eye has landed on the chosen target."""
        orientation, from_periphery = self._target
        self._take_in(from_periphery + self._read(orientation, self.parameters.sigma_fovea))

    def answer(self, last_a: Numbers, last_b: Numbers) -> Numbers:
        """Read the last pair in the periphery and name the category."""
        for patch in (last_a, last_b):
            self._take_in(self._read(patch, self.parameters.sigma_periphery))
        return 2 * self._decide(1.0, self._odds) - 1

    def _appeal(self, pair: np.ndarray, readings: np.ndarray) -> np.ndarray:  # noqa: ARG002
        sensory = self._sampled_belief(self.parameters.n_sensory)
        cognitive = self._sampled_belief(self.parameters.n_cognitive)
        return score(readings, sensory, cognitive, self._match_probability)

    def _read(self, orientation: Numbers, sigma: float) -> Numbers:
        return patch_log_odds(orientation, self._rng.standard_normal(np.shape(orientation)), sigma)

    def _take_in(self, log_odds: Numbers) -> None:
        self._odds = self._odds * category_ratio(log_odds, self._match_probability)

    def _sampled_belief(self, samples: int | None) -> Numbers:
        if samples is None:
            return self.belief
        return self._rng.binomial(samples, self.belief) / samples

    def _decide(self, first: Numbers, second: Numbers) -> Numbers:
        """0 or 1, for whichever is larger. A tie or a lapse is settled by a coin."""
        attention, coin = self._rng.random((2, *np.shape(second)))
        guesses = (attention < self.parameters.lapse) | (first == second)
        decision = np.where(guesses, coin < 0.5, second > first).astype(int)
        return decision if decision.ndim else int(decision)


class HabitObserver(Observer):
    """A look-alike: it answers as `Observer` does, but its belief plays no part in its saccades.

    `repeat` draws it to the orientation just foveated and `clockwise` to +1, both in log odds.
    With neither, its saccades are random.
    """

    def __init__(
        self,
        parameters: ObserverParameters,
        match_probability: float,
        rng: np.random.Generator,
        *,
        repeat: float = 0.0,
        clockwise: float = 0.0,
    ) -> None:
        super().__init__(parameters, match_probability, rng)
        self._repeat, self._clockwise = repeat, clockwise

    def _appeal(self, pair: np.ndarray, readings: np.ndarray) -> np.ndarray:  # noqa: ARG002
        foveated, _ = self._target
        pull = self._repeat * foveated + self._clockwise
        return pull * pair / 2 + self._rng.gumbel(size=pair.shape)
