"""One model fitted to one table of trials."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Choices, Floats, arrange, by_side
from gazebias.analysis.bandit.models import find_model
from gazebias.analysis.modelling.fitting.convergence import converge
from gazebias.analysis.modelling.fitting.design import By, Design, make_design
from gazebias.analysis.modelling.fitting.diagnostics import Diagnostics
from gazebias.analysis.modelling.fitting.draws import Draws, pooled, summarise
from gazebias.analysis.modelling.fitting.inference_data import inference_data
from gazebias.analysis.modelling.fitting.loo import Loo, leave_one_out, standard_error_of_sum
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.soundness import require_finite, with_what_it_reads
from gazebias.analysis.modelling.fitting.trialwise import trialwise_table
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings

SHOWN_ROWS = 12


def fit_model(
    trials: pd.DataFrame | Choices,
    model: str | Model,
    settings: BanditAnalysisSettings,
    seed: int,
    by: By = None,
) -> "Fit":
    """Fit a model, or a built-in one by its name, to the analysed rows of a checked trial table."""
    model = find_model(model, settings)
    choices = with_what_it_reads(model, trials if isinstance(trials, Choices) else arrange(trials))
    posterior = Posterior(make_design(model, choices, by))
    require_finite(posterior)
    start = time.perf_counter()
    draws, diagnostics = converge(posterior, settings, seed)
    return Fit(
        posterior, draws, diagnostics, diagnostics.problems(settings), time.perf_counter() - start
    )


@dataclass(frozen=True, repr=False)
class Fit:
    """A posterior. `problems` names the diagnostics that it fails, if any."""

    posterior: Posterior
    draws: Draws
    diagnostics: Diagnostics
    problems: tuple[str, ...]
    sampling_s: float

    @property
    def design(self) -> Design:
        """The model, trials and contrasts, as the sampler was given them."""
        return self.posterior.design

    @property
    def model(self) -> str:
        """The model's name."""
        return self.design.model.name

    @property
    def is_reliable(self) -> bool:
        """Whether the draws pass every diagnostic."""
        return not self.problems

    @cached_property
    def group(self) -> pd.DataFrame:
        """By term: the group mean's mean, sd, low and high (95%), and people's `scale`."""
        design = self.design
        means = dict(zip(design.coefficients, pooled(self.draws.coefficients).T, strict=True))
        for each in design.effects:
            means.setdefault(each.name, np.full(self.diagnostics.draws, each.fixed_mean))
        table = pd.DataFrame(
            summarise(np.column_stack([*means.values()])), pd.Index(means, name="term")
        )
        scales = pd.Series(pooled(self.draws.scales).mean(axis=0), [e.name for e in design.effects])
        return table.assign(scale=scales)

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each person's parameters: participant, term, mean, sd, low and high (95%)."""
        design, choices = self.design, self.design.choices
        terms = np.tile(
            np.array(design.by_row([e.name for e in design.effects]), object),
            (len(choices.people), 1),
        )
        person = pd.factorize(choices.table["participant"])[0][:, None]
        for each in (each for each in design.effects if each.prior.per_symbol):
            terms[:, each.rows] = None
            rows = each.rows.start + choices.by_row(choices.keys["symbol"])
            terms[person, rows] = f"{each.name}[" + by_side(choices.table) + "]"
        keys = {"participant": choices.people.repeat(design.row_count), "term": terms.ravel()}
        table = pd.DataFrame(keys | summarise(pooled(self.draws.people).mT))
        return table.dropna(subset="term", ignore_index=True)

    @cached_property
    def trialwise(self) -> pd.DataFrame:
        """By answered trial and side: each state before the outcome, and what `learn` records."""
        return trialwise_table(self.design, pooled(self.draws.people))

    @cached_property
    def loo(self) -> Loo:
        """Leave-one-trial-out prediction of each free choice, person by person."""
        predicted = self.design.choices.facts["predicted"] > 0
        parts = [
            leave_one_out(own[:, predicted[: own.shape[1], person]].astype(float))
            for part, logits in self.posterior.choice_logits(pooled(self.draws.people))
            for person, own in enumerate(np.moveaxis(logits, -1, 0), part.start)
        ]
        return Loo(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def elpd(self) -> float:
        """The expected log predictive density of all free choices."""
        return float(self.loo.elpd.sum())

    @property
    def elpd_se(self) -> float:
        """Its standard error over trials, as the paper gives it."""
        return standard_error_of_sum(self.loo.elpd)

    @property
    def person_elpd(self) -> Floats:
        """Each person's part of `elpd`."""
        counts = self.design.choices.facts["predicted"].sum(axis=0).astype(int)
        return np.array([own.sum() for own in np.split(self.loo.elpd, counts.cumsum()[:-1])])

    def to_arviz(self, *, log_likelihood: bool = False) -> Any:
        """The chains as ArviZ's InferenceData.

        `posterior` has every draw of each group mean and of its `NAME_scale`. The group `people`,
        and `log_likelihood` if asked for, have up to 250 draws of each chain.
        """
        return inference_data(self.posterior, self.draws, log_likelihood=log_likelihood)

    def __repr__(self) -> str:
        choices, found = self.design.choices, self.diagnostics
        state = f"UNRELIABLE: {', '.join(self.problems)}" if self.problems else "reliable"
        return (
            f"Fit of {self.model} to {choices.facts['predicted'].sum():.0f} choices of "
            f"{len(choices.people)} people: {state} (ESS {found.min_ess:.0f}, R-hat "
            f"{found.max_rhat:.3f})\n"
        ) + self.group.round(2).to_string(max_rows=SHOWN_ROWS, na_rep="", index_names=False)
