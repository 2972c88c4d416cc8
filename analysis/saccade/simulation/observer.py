"""The observer of Chattoraj et al. (2021) as a player of the saccade task, one step at a time.

It plays for the synthetic participant (experiments/saccade/synthetic.py) and for simulated cohorts
(cohort.py). It reads each patch with noise, keeps the odds that the trial's category is +1, and
looks at the target with the higher score. The equations are in sensing.py.

A target's score is the information about the category that looking at it is expected to give: how
unsure the observer is of that patch (the *sensory* term), less how unsure it would still be if it
knew the category (the *cognitive* term). Each term estimates the belief from random samples of it.
With few cognitive samples the observer favours targets that agree with its belief, which is the
paper's account of the bias. The defaults, 100 and 1, are such a biased observer.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazebias.analysis.saccade.simulation.sensing import (
    SIGMA_FOVEA,
    Numbers,
    category_ratio,
    patch_log_odds,
    score,
)


@dataclass(frozen=True)
class ObserverParameters:
    """What sets one observer apart from another."""

    # The SD of the noise in a peripheral reading, where orientations are +1 and -1.
    sigma_periphery: float
    # How many samples of the belief go into each term of the score. None uses the belief itself,
    # and an observer with None for both is called exact.
    n_sensory: int | None = 100
    n_cognitive: int | None = 1
    # The chance that a saccade or an answer is made at random.
    lapse: float = 0.0
    sigma_fovea: float = SIGMA_FOVEA
    # The chance that a saccade ignores the scores, and goes to the target that looks most like
    # the belief (least, if negative). It is not in the paper's observer, and is never fitted.
    confirming: float = 0.0


class _Gaze(NamedTuple):
    """The patch that the eye is on or on its way to, and what was read of it in the periphery."""

    orientation: Numbers
    peripheral_log_odds: Numbers


class Observer:
    """One simulated person.

    A trial is `start_trial`, then `choose` and `foveate` for each saccade, then `answer`, and
    last `confidence` if a rating is asked for.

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
        self._gaze = _Gaze(0, 0.0)
        self._answer: Numbers = 0

    @property
    def belief(self) -> Numbers:
        """The chance, for this observer, that the category is +1."""
        return self._odds / (1 + self._odds)

    def start_trial(
        self, first_orientation: Numbers, prior: Numbers = 0, prior_validity: float = 0.5
    ) -> None:
        """Forget the last trial, and foveate the first patch of a new one.

        `prior` is the category that a cue named before the trial, or 0 if there was none. The
        observer trusts it as far as its validity, the stated chance that it is right.
        """
        cue_odds = (prior_validity / (1 - prior_validity)) ** prior
        self._odds = cue_odds * np.ones(np.shape(first_orientation))
        self._gaze = _Gaze(first_orientation, 0.0)
        self.foveate()

    def choose(self, a: Numbers, b: Numbers) -> Numbers:
        """Read a pair in the periphery and pick a target: 0 for `a`, 1 for `b`.

        The skipped patch joins the belief at once, and the chosen one when it is foveated.
        """
        pair = np.array([a, b])
        readings = self._read(pair, self.parameters.sigma_periphery)
        chosen = self._decide(*self._scores(pair, readings))
        self._gaze = _Gaze(np.choose(chosen, pair), np.choose(chosen, readings))
        self._take_in(np.choose(1 - chosen, readings))
        return chosen

    def foveate(self) -> None:
        """Read the patch that the eye has landed on, and take in both of its readings."""
        foveal_log_odds = self._read(self._gaze.orientation, self.parameters.sigma_fovea)
        self._take_in(self._gaze.peripheral_log_odds + foveal_log_odds)

    def answer(self, last_a: Numbers, last_b: Numbers) -> Numbers:
        """Read the last pair in the periphery and name the likelier category, +1 or -1."""
        for patch in (last_a, last_b):
            self._take_in(self._read(patch, self.parameters.sigma_periphery))
        self._answer = 2 * self._decide(1.0, self._odds) - 1
        return self._answer

    def confidence(self, levels: int) -> Numbers:
        """Rate the answer just given, from 1 (a guess) to `levels` (certain).

        The ratings cut the chance that the answer is right into equal parts between a half and 1.
        A lapse that went against the belief gets the lowest.
        """
        chance_right = np.where(self._answer > 0, self.belief, 1 - self.belief)
        rating = np.clip(np.ceil((2 * chance_right - 1) * levels), 1, levels).astype(int)
        return rating if rating.ndim else int(rating)

    def _scores(self, pair: np.ndarray, readings: np.ndarray) -> np.ndarray:  # noqa: ARG002
        """Score both targets with the same samples. All arrays have the axes (target, trial)."""
        sensory = self._sampled_belief(self.parameters.n_sensory)
        cognitive = self._sampled_belief(self.parameters.n_cognitive)
        scores = score(readings, sensory, cognitive, self._match_probability)
        confirming = self.parameters.confirming
        if confirming != 0:
            is_direct = self._rng.random(np.shape(self._odds)) < abs(confirming)
            return np.where(is_direct, confirming * readings * (self.belief - 0.5), scores)
        return scores

    def _read(self, orientation: Numbers, sigma: float) -> Numbers:
        """Take one noisy reading of a patch, and return its log odds."""
        return patch_log_odds(orientation, self._rng.standard_normal(np.shape(orientation)), sigma)

    def _take_in(self, log_odds: Numbers) -> None:
        self._odds = self._odds * category_ratio(log_odds, self._match_probability)

    def _sampled_belief(self, samples: int | None) -> Numbers:
        """Average so many samples of the category, each 1 for +1 and else 0."""
        if samples is None:
            return self.belief
        return self._rng.binomial(samples, self.belief) / samples

    def _decide(self, first: Numbers, second: Numbers) -> Numbers:
        """Return 1 if the second is larger, and else 0. A coin settles a tie or a lapse."""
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

    def _scores(self, pair: np.ndarray, readings: np.ndarray) -> np.ndarray:  # noqa: ARG002
        """With Gumbel noise, the higher score is a logistic choice with these log odds for +1."""
        log_odds = self._repeat * self._gaze.orientation + self._clockwise
        return log_odds * pair / 2 + self._rng.gumbel(size=pair.shape)
