"""One model fitted to one table of trials."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.fitting.choices import Choices, Person, arrange, has_gaze
from gazebias.analysis.bandit.fitting.convergence import converge
from gazebias.analysis.bandit.fitting.diagnostics import Diagnostics
from gazebias.analysis.bandit.fitting.guide import evenly_spaced
from gazebias.analysis.bandit.fitting.likelihood import choice_logits
from gazebias.analysis.bandit.fitting.loo import Loo, leave_one_out, standard_error_of_sum
from gazebias.analysis.bandit.fitting.sampler import pooled
from gazebias.analysis.bandit.models import MODELS, find_model
from gazebias.analysis.bandit.precompile import load_kernels
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings

KEPT_PERSON_DRAWS = 1000


@dataclass(frozen=True)
class Fit:
    """A posterior. LOO is computed when one of its results is first read.

    `group` is indexed by term, with the group mean's mean, sd, low and high (95%), and the group's
    scale. `people` has the columns participant, term, mean, sd, low and high. `mean_draws` is
    (draw, term) and `person_draws` (draw, person, term). Pointwise values follow `choices.table`.
    """

    model: str
    choices: Choices
    group: pd.DataFrame
    people: pd.DataFrame
    mean_draws: NDArray[np.float64]
    person_draws: NDArray[np.float64]
    diagnostics: Diagnostics
    problems: tuple[str, ...]
    sampling_s: float

    @property
    def is_reliable(self) -> bool:
        return not self.problems

    @property
    def pointwise_elpd(self) -> NDArray[np.float64]:
        return self._loo.elpd

    @property
    def pareto_k(self) -> NDArray[np.float64]:
        return self._loo.pareto_k

    @property
    def elpd(self) -> float:
        return float(self.pointwise_elpd.sum())

    @property
    def elpd_se(self) -> float:
        return standard_error_of_sum(self.pointwise_elpd)

    def each_person(self) -> Iterator[tuple[Person, NDArray[np.float64]]]:
        """Each person's trials, with their draws as (draw, term)."""
        return zip(self.choices.people.values(), self.person_draws.swapaxes(0, 1), strict=True)

    @cached_property
    def _loo(self) -> Loo:
        model, initial_value = MODELS[self.model], self.choices.initial_value
        parts = [
            leave_one_out(choice_logits(person, model, draws, initial_value))
            for person, draws in self.each_person()
        ]
        return Loo(*map(np.concatenate, zip(*parts, strict=True)))


def fit_model(trials: pd.DataFrame, model: str, settings: BanditAnalysisSettings, seed: int) -> Fit:
    """Fit a model of analysis.bandit.models to the analysed rows of a checked trial table."""
    row = find_model(model)
    if row.needs_gaze and not has_gaze(trials):
        raise GazebiasError(
            f"Model {model} needs gaze, and these trials have no look at an outcome. "
            "Add left_dwell and right_dwell, or fit a model without the fixation term."
        )
    choices = arrange(trials, settings.initial_value, with_gaze=row.needs_gaze)
    # Compiling happens once for an installation, so it is not counted as sampling.
    load_kernels()
    start = time.perf_counter()
    run, diagnostics = converge(choices, row, settings, seed)
    sampling_s = time.perf_counter() - start

    (means, scales), people = pooled(run.group).swapaxes(0, 1), pooled(run.thinned)[:, 2:]
    terms = pd.Index(row.terms, name="term")
    everyone = pd.MultiIndex.from_product([choices.people, terms], names=["participant", "term"])
    return Fit(
        model=model,
        choices=choices,
        group=pd.DataFrame(summarise(means), index=terms).assign(scale=scales.mean(axis=0)),
        people=pd.DataFrame(summarise(people), index=everyone).reset_index(),
        mean_draws=means,
        person_draws=evenly_spaced(people, KEPT_PERSON_DRAWS),
        diagnostics=diagnostics,
        problems=diagnostics.problems(settings),
        sampling_s=sampling_s,
    )


def summarise(draws: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Mean, SD and central 95% interval over the first axis, with the other axes flattened."""
    flat = draws.reshape(len(draws), -1)
    low, high = np.quantile(flat, [0.025, 0.975], axis=0)
    return {"mean": flat.mean(axis=0), "sd": flat.std(axis=0, ddof=1), "low": low, "high": high}
