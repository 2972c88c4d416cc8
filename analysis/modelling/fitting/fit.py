"""Fit one learning model to one table of trials, and offer the results as tables.

`fit_model` is the whole path in order: lay out the trials, set up the design, compile the
posterior, check it, and sample it. `Fit` is what users get back from `gb.fit`. It works out each of
its tables when that is first asked for.
"""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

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
from gazebias.analysis.modelling.fitting.soundness import require_sound_density, with_what_it_reads
from gazebias.analysis.modelling.fitting.trialwise import trialwise_table
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings

if TYPE_CHECKING:
    from arviz import InferenceData

# A printed fit shows at most this many of the group's terms.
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
    choices = trials if isinstance(trials, Choices) else arrange(trials)
    posterior = Posterior(make_design(model, with_what_it_reads(model, choices), by))
    require_sound_density(posterior)
    start_s = time.perf_counter()
    draws, diagnostics, problems = converge(posterior, settings, seed)
    return Fit(posterior, draws, diagnostics, problems, time.perf_counter() - start_s)


@dataclass(frozen=True, repr=False)
class Fit:
    """A fitted model. `problems` names the diagnostics that it fails, and the likely reason.

    A fit can be pickled and copied.
    """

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
    def predicts(self) -> tuple[str, ...]:
        """What the model predicts, such as choices and response times."""
        return self.design.step.predicts

    @property
    def is_reliable(self) -> bool:
        """Whether the draws pass every diagnostic."""
        return not self.problems

    @cached_property
    def group(self) -> pd.DataFrame:
        """By term: the group mean's mean, sd, low and high (95%), and people's `scale`."""
        design = self.design
        means = dict(zip(design.coefficients, pooled(self.draws.coefficients).T, strict=True))
        for effect in design.effects:
            if not effect.coefficients:
                means[effect.name] = np.full(self.diagnostics.draws, effect.fixed_mean)
        summary = summarise(np.column_stack(list(means.values())))
        effect_names = [effect.name for effect in design.effects]
        scales = pd.Series(pooled(self.draws.scales).mean(axis=0), effect_names)
        return pd.DataFrame(summary, pd.Index(means, name="term")).assign(scale=scales)

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each person's parameters: participant, term, mean, sd, low and high (95%)."""
        design, choices = self.design, self.design.choices
        names = np.array(design.by_row([effect.name for effect in design.effects]), object)
        terms = np.tile(names, (len(choices.people), 1))
        # A parameter for each symbol is named after the symbol. Rows that a person has no symbol
        # for keep no name, and are dropped.
        person_of_trial = pd.factorize(choices.table["participant"])[0][:, None]
        for effect in design.effects:
            if effect.prior.per_symbol:
                terms[:, effect.rows] = None
                rows = effect.rows.start + choices.by_row(choices.keys["symbol"])
                symbols = pd.DataFrame(by_side(choices.table))
                labels = symbols.map(f"{effect.name}[{{}}]".format, na_action="ignore")
                terms[person_of_trial, rows] = labels.to_numpy()
        keys = {"participant": choices.people.repeat(design.row_count), "term": terms.ravel()}
        table = pd.DataFrame(keys | summarise(pooled(self.draws.people).mT))
        return table.dropna(subset="term", ignore_index=True)

    @cached_property
    def trialwise(self) -> pd.DataFrame:
        """By answered trial and side: each state before the outcome, and what `learn` records."""
        return trialwise_table(self.design, pooled(self.draws.people))

    @cached_property
    def loo(self) -> Loo:
        """Leave-one-trial-out prediction of each predicted trial, person by person."""
        by_person = []
        for part, by_trial in self.posterior.log_densities(pooled(self.draws.people)):
            _, trials, _ = by_trial.shape
            for person, of_person in enumerate(np.moveaxis(by_trial, -1, 0), part.start):
                counted = of_person[:, self.design.is_counted[:trials, person]]
                by_person.append(leave_one_out(counted.astype(float)))
        return Loo(
            elpd=np.concatenate([loo.elpd for loo in by_person]),
            pareto_k=np.concatenate([loo.pareto_k for loo in by_person]),
        )

    @property
    def elpd(self) -> float:
        """The expected log predictive density of all that the model predicts."""
        return float(self.loo.elpd.sum())

    @property
    def elpd_se(self) -> float:
        """Its standard error over trials, as the paper gives it."""
        return standard_error_of_sum(self.loo.elpd)

    @property
    def person_elpd(self) -> Floats:
        """Each person's part of `elpd`."""
        counts = self.design.is_counted.sum(axis=0)
        return np.array([part.sum() for part in np.split(self.loo.elpd, counts.cumsum()[:-1])])

    def to_arviz(self, *, log_likelihood: bool = False) -> "InferenceData":
        """The chains as ArviZ's InferenceData.

        `posterior` has every draw of each group mean and of its `NAME_scale`, and `sample_stats`
        has `diverging` and `energy`. The group `people`, and `log_likelihood` if asked for, have up
        to 250 draws of each chain.
        """
        return inference_data(self.posterior, self.draws, log_likelihood=log_likelihood)

    def __repr__(self) -> str:
        choices, diagnostics = self.design.choices, self.diagnostics
        state = f"UNRELIABLE: {', '.join(self.problems)}" if self.problems else "reliable"
        predicted = " and ".join(self.predicts)
        return (
            f"Fit of {self.model} to {self.design.is_counted.sum()} {predicted} of "
            f"{len(choices.people)} people: {state} (ESS {diagnostics.min_ess:.0f}, R-hat "
            f"{diagnostics.max_rhat:.3f})\n"
        ) + self.group.round(2).to_string(max_rows=SHOWN_ROWS, na_rep="", index_names=False)
