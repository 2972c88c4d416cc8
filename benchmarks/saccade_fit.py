"""The cost of fitting a saccade study, and how well people are recovered, by a trial's design."""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import pandas as pd
from rows import Row, beside, judged

from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.findings import analyse_trials
from gazebias.analysis.saccade.fitting.predictions import summarise_fits
from gazebias.analysis.saccade.planning.recovery import recover_parameters
from gazebias.analysis.saccade.simulation.cohort import simulate_cohort
from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings, SaccadeCohort
from gazebias.sessions.seeds import random_stream

# People, and the trials of each.
SIZES = ((10, 250), (100, 250))
MOST_TIMES_AS_LONG = 4
MOST_MB = 2000
RECOVERED_DESIGNS = (
    TrialDesign(saccades=2),
    TrialDesign(),
    TrialDesign(saccades=5),
    TrialDesign(prior_validity=0.8),
)
RECOVERED_PEOPLE, RECOVERED_TRIALS = 200, 250


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def fit_study(seed: int, people: int, trials: int, design: TrialDesign) -> Cost:
    played = simulate_cohort(SaccadeCohort(), people, trials, design, random_stream(seed, "study"))
    start_s = time.process_time()
    findings = analyse_trials(played, SaccadeAnalysisSettings())
    summarise_fits(findings.people, findings.likelihoods)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(time.process_time() - start_s, peak / (1e6 if sys.platform == "darwin" else 1e3))


def in_new_process(seed: int, people: int, trials: int, design: TrialDesign) -> Cost:
    """A new process has no table of likelihoods yet, and no earlier peak of memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(fit_study, seed, people, trials, design).result()


def recovery(seed: int) -> Iterator[Row]:
    """Fit people who are drawn from the fit's prior, for whom its intervals should be exact."""
    n_sensory = SaccadeAnalysisSettings().n_sensory
    for design in RECOVERED_DESIGNS:
        fitted = recover_parameters(
            seed, SaccadeCohort(), RECOVERED_TRIALS, design, (), n_sensory, RECOVERED_PEOPLE, 1
        )
        case = f"{RECOVERED_PEOPLE} people, {design.in_words()}"
        for name, share in pd.DataFrame(fitted["people"]).filter(like="covers_").mean().items():
            yield judged(case, f"90% interval {name}", share, "at least 0.85", share >= 0.85)


def measure(seed: int) -> list[Row]:
    rows = []
    cases = [(size, TrialDesign(saccades=5)) for size in SIZES]
    cases.append((SIZES[0], TrialDesign(saccades=5, prior_validity=0.8)))
    for (people, trials), design in cases:
        five = in_new_process(seed, people, trials, design)
        three = in_new_process(seed, people, trials, design._replace(saccades=3))
        ratio = five.cpu_s / three.cpu_s
        target = f"at most {MOST_TIMES_AS_LONG} times, in under {MOST_MB} MB"
        is_met = ratio <= MOST_TIMES_AS_LONG and five.peak_mb < MOST_MB
        case = f"{people} x {trials}, {design.in_words()}"
        rows.append(
            judged(case, "CPU seconds", five.cpu_s, target, is_met)
            | beside("the same with three saccades", three.cpu_s, ratio)
            | {"peak_mb": five.peak_mb}
        )
    return [*rows, *recovery(seed)]
