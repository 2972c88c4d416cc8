"""False findings and power of the saccade verdict and its contrasts, on simulated observers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from rows import Row, judged

from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.findings import Findings, analyse_trials
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort
from gazebias.analysis.saccade.simulation.observer import Observer, ObserverParameters
from gazebias.analysis.saccade.simulation.sensing import Numbers
from gazebias.analysis.saccade.verdict.judgement import CONFIRMATION, REVERSE
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.seeds import random_stream

STUDIES = 40
CONTRAST_STUDIES = 200
# People, trials, and the design of a trial.
Size = tuple[int, int, TrialDesign]
PAPERS_SIZE = (10, 250, TrialDesign())
# Each with the least power that is wanted for the observer with one sample.
SIZES: dict[Size, float] = {
    PAPERS_SIZE: 1.0,
    (1, 600, TrialDesign()): 0,
    (30, 600, TrialDesign()): 0,
    (10, 250, TrialDesign(0.6)): 0,
    (10, 250, TrialDesign(0.85)): 0.8,
    (30, 600, TrialDesign(0.85)): 0,
    (10, 250, TrialDesign(saccades=2)): 0.9,
    (10, 250, TrialDesign(saccades=5)): 0.9,
    (10, 250, TrialDesign(prior_validity=0.8)): 0.9,
}
PEOPLE = SaccadeCohort(sigma_periphery=1, n_cognitive_log_sd=0, lapse=0.05)


@dataclass(frozen=True)
class Kind:
    """An exact observer unless it has cognitive samples. Habits are shares of its saccades."""

    n_cognitive: int | None = None
    noise_factor: float = 1
    random: float = 0
    # Below zero, it avoids the orientation just foveated.
    repeat: float = 0
    # Towards an orientation that is drawn afresh after so many trials.
    favourite: float = 0
    salience: float = 0
    spell_trials: int = 1
    # In this share of spells it has its habits.
    habitual_spells: float = 1
    # The power to which the odds are raised at each fixation: below 1 recency, above it primacy.
    memory: float = 1
    assumed_match_probability: float | None = None
    answer_lapse: float = 0


UNBIASED = {
    "exact": Kind(),
    "exact, sharp periphery": Kind(noise_factor=0.4),
    "exact, poor periphery": Kind(noise_factor=3),
    "exact, repeats": Kind(repeat=0.2),
    "exact, alternates": Kind(repeat=-0.3),
    "exact, repeats in spells": Kind(repeat=0.5, spell_trials=25, habitual_spells=0.4),
    "exact, a favourite in spells": Kind(favourite=0.4, spell_trials=25),
    "exact, primacy": Kind(memory=1.5),
    "exact, recency": Kind(memory=0.6),
    "exact, careless answers": Kind(answer_lapse=0.3),
    "random, repeats": Kind(random=1, repeat=0.6),
    "random, a favourite each trial": Kind(random=1, favourite=0.8),
    "random, follows salience": Kind(random=1, salience=0.8),
}
# Its belief does draw its saccades more than an ideal observer's, though it takes no samples. Only
# the comparison of accounts can tell that from the paper's bias.
OVERCONFIDENT = Kind(assumed_match_probability=0.9)
# With the least power that is wanted at the paper's size.
BIASED = {
    "one sample": (Kind(n_cognitive=1), 1.0),
    "one sample, alternates": (Kind(n_cognitive=1, repeat=-0.2), 0.8),
    "three samples": (Kind(n_cognitive=3), 0.6),
}
TWO_LEVELS: dict[str, Any] = {"a": {}, "b": {}}
NULL_CONTRASTS: dict[str, dict[str, Any]] = {
    "between people": {"group": TWO_LEVELS},
    "within people": {"condition": TWO_LEVELS},
    "slope": {"age": {"per_sd": {}}},
}


class LookAlike(Observer):
    """Plays all of a person's trials at once."""

    def __init__(
        self, kind: Kind, drawn: ObserverParameters, chance: float, rng: np.random.Generator
    ) -> None:
        parameters = replace(
            drawn,
            sigma_periphery=drawn.sigma_periphery * kind.noise_factor,
            n_sensory=kind.n_cognitive and drawn.n_sensory,
            n_cognitive=kind.n_cognitive,
        )
        super().__init__(parameters, kind.assumed_match_probability or chance, rng)
        self._kind = kind

    def start_trial(
        self, first_orientation: Numbers, prior: Numbers = 0, prior_validity: float = 0.5
    ) -> None:
        super().start_trial(first_orientation, prior, prior_validity)
        count = len(first_orientation)
        spell = np.arange(count) // self._kind.spell_trials
        self._favourite = self._rng.choice([-1, 1], count)[spell]
        self._is_habitual = self._rng.random(count)[spell] < self._kind.habitual_spells

    def foveate(self) -> None:
        self._odds = self._odds**self._kind.memory
        super().foveate()

    def answer(self, last_a: Numbers, last_b: Numbers) -> Numbers:
        slips = self._rng.random(len(last_a)) < self._kind.answer_lapse / 2
        return super().answer(last_a, last_b) * np.where(slips, -1, 1)

    def _scores(self, pair: np.ndarray, readings: np.ndarray) -> np.ndarray:
        kind, scores = self._kind, super()._scores(pair, readings)
        for share, instead in (
            (kind.random, self._rng.random(pair.shape)),
            (kind.salience, np.abs(readings)),
            (kind.repeat, kind.repeat * readings * self._gaze.orientation),
            (kind.favourite, readings * self._favourite),
        ):
            follows = self._rng.random(pair.shape[1]) < abs(share) * self._is_habitual
            scores = np.where(follows, instead, scores)
        return scores


def studies(
    count: int, seed: int, cohort: SaccadeCohort, size: Size, kind: Kind | None = None
) -> Iterator[Findings]:
    rng = random_stream(seed, repr((cohort, size, kind)))
    people, trials, design = size
    make = partial(LookAlike, kind) if kind else Observer
    for _ in range(count):
        played = simulate_cohort(cohort, people, trials, design, rng, make)
        yield analyse_trials(played, SaccadeAnalysisSettings(), list(cohort.shifts))


def rates(seed: int, size: Size, kind: Kind) -> list[float]:
    """The shares of studies called confirmation, called reverse, and above a half."""
    found = [each.overall for each in studies(STUDIES, seed, PEOPLE, size, kind)]
    outcomes = [
        (f.verdict == CONFIRMATION, f.verdict == REVERSE, f.side_of_half > 0) for f in found
    ]
    return np.mean(outcomes, axis=0).tolist()


def verdict_rows(seed: int, size: Size) -> Iterator[Row]:
    """The peer is the paper's test of the share against a half."""
    people, trials, design = size
    where = f"{people} x {trials}, {design.in_words()}"

    def row(case: str, shares: list[float], target: str, met: bool) -> Row:
        peer = {"peer": "test against a half", "theirs": shares[2]}
        return judged(f"{where}: {case}", "called confirmation", shares[0], target, met) | peer

    false = {name: rates(seed, size, kind) for name, kind in UNBIASED.items()}
    mean, worst = np.mean([*false.values()], axis=0).tolist(), max(false, key=false.__getitem__)
    yield row(f"{len(false)} unbiased kinds", mean, "at most 0.05", mean[0] <= 0.05)
    yield row(f"the worst ({worst})", false[worst], "at most 0.2", false[worst][0] <= 0.2)
    yield judged(f"{where}: unbiased", "called reverse", mean[1], "at most 0.05", mean[1] <= 0.05)
    yield row("exact, but assumes 0.9", rates(seed, size, OVERCONFIDENT), "", True)
    for name, (kind, at_papers_size) in BIASED.items():
        shares, least = rates(seed, size, kind), at_papers_size if size == PAPERS_SIZE else 0
        if name == "one sample":
            least = SIZES[size]
        yield row(name, shares, f"at least {least:g}" if least else "", shares[0] >= least)


def cause_rows(seed: int) -> Iterator[Row]:
    """How often a group's data tell sampling from a misjudged match probability, and wrongly."""
    kinds = {"sampling": Kind(n_cognitive=1), "misjudging": OVERCONFIDENT}
    for size in (PAPERS_SIZE, (10, 600, TrialDesign())):
        for truth, kind in kinds.items():
            found = studies(STUDIES, seed, PEOPLE, size, kind)
            counts = Counter(study.accounts.sampling_or_misjudging for study in found)
            wrong = sum(counts[account] for account in kinds if account != truth) / STUDIES
            case = f"{size[0]} x {size[1]}: {truth}"
            yield judged(case, "the right account", counts[truth] / STUDIES, "", True)
            yield judged(case, "the wrong account", wrong, "at most 0.05", wrong <= 0.05)


def contrast_rows(seed: int) -> Iterator[Row]:
    """Studies of 20 people with no true change. The target allows for the noise of the count."""
    for name, shifts in NULL_CONTRASTS.items():
        cohort = SaccadeCohort(shifts=shifts)
        contrasts = [
            (change.sign != 0, each.share.is_found(label))
            for found in studies(CONTRAST_STUDIES, seed, cohort, (20, 300, TrialDesign()))
            for each in found.comparisons.by_column
            for label, change in each.share.changes.items()
        ]
        excluding, claimed = np.mean(contrasts, axis=0).tolist()
        case = f"no true change, {name}"
        yield judged(
            case, "interval excludes 0", excluding, "about 0.05", 0.01 <= excluding <= 0.09
        )
        yield judged(case, "found", claimed, "at most 0.05", claimed <= 0.05)


def measure(seed: int) -> Iterator[Row]:
    for size in SIZES:
        yield from verdict_rows(seed, size)
    yield from cause_rows(seed)
    yield from contrast_rows(seed)
