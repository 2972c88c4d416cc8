"""Fit the learning models to a bandit study, and work out every statistic that comes from them.

This is the numerical half of the report's part about models; report/findings.py words and draws
it. "The paper" is Tarantola et al. (2021), whose own model is m6, or m5 without gaze. The "wide"
model is the one behind the verdict (verdict/judgement.py). A fit is "reliable" if its draws pass
the convergence checks, and only reliable fits give results.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Choices, arrange, has_gaze, seen_by_role
from gazebias.analysis.bandit.learning_rates import RateDraws, group_table, people_table, rate_draws
from gazebias.analysis.bandit.models import DEFAULT_MODELS, MODELS, find_models, paper_model
from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.bandit.simulation.predictive import BETTER_RECORD, Checks, predictive_checks
from gazebias.analysis.bandit.verdict.judgement import Judgement, judge
from gazebias.analysis.bandit.verdict.measures import Measures, Quantity
from gazebias.analysis.contrasts.factors import level_name
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.fitting import comparison
from gazebias.analysis.modelling.fitting.design import varying
from gazebias.analysis.modelling.fitting.draws import pooled
from gazebias.analysis.modelling.fitting.fit import Fit, fit_model
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.seeds import random_stream

# Whoever names one of these models is asking whether there is a bias beyond habits.
ASKING_FOR_VERDICT = {WIDE, "m5p", "m6p"}


@dataclass(frozen=True)
class PapersRates:
    """The learning rates in the paper's own model, which makes no allowance for habits.

    There is a rate for each of the four CELLS: chosen or not, by rewarded or not.
    """

    fit: Fit
    seed: int

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each person's four rates, their confirmatory and disconfirmatory means, and the gap."""
        return people_table(self._draws[None], self.fit.design.choices.people)

    @cached_property
    def group(self) -> pd.DataFrame:
        """The mean of people's rates, with its posterior SD and interval. Levels are pooled."""
        return group_table(self._draws[None], random_stream(self.seed, "learning rates"))

    @cached_property
    def by_level(self) -> pd.DataFrame | None:
        """The same at each level of each category that is compared, if there is one."""
        rng = random_stream(self.seed, "learning rates by level")
        tables = {
            level: group_table(draws, rng).dropna()
            for level, draws in self._draws.items()
            if level is not None
        }
        return pd.concat(tables, names=["column", "level"]).reset_index() if tables else None

    @cached_property
    def _draws(self) -> dict[tuple[str, str] | None, RateDraws]:
        """People's rates in all trials, under None, and in those of each (column, level)."""
        design, choices = self.fit.design, self.fit.design.choices
        trial_sets: dict[tuple[str, str] | None, NDArray[np.bool_]] = {None: choices.present}
        for name, factor in design.factors.items():
            for level in factor.levels:
                is_at_level = (choices.table[name] == level).to_numpy()
                trial_sets[name, level_name(level)] = is_at_level[choices.rows]
        return dict(zip(trial_sets, rate_draws(self.fit, list(trial_sets.values())), strict=True))

    @cached_property
    def estimates(self) -> dict[Quantity, Estimate]:
        """The verdict's quantities, such as the bias, as this model gives them, uncalibrated."""
        draws = Measures(self.fit.design).of_group(pooled(self.fit.draws.coefficients))
        return {quantity: Estimate.of(values) for quantity, values in draws.items()}


@dataclass(frozen=True)
class ModelAnalysis:
    """A study's fits by model name, and the statistics that are derived from them on demand.

    `skipped` gives the reason for each wanted model that these trials cannot serve. `judgement`
    is None if no verdict was asked for, or if the outcomes are graded. Graded outcomes take more
    than two values, so whatever sets rewarded against unrewarded ones is withheld for them.
    """

    fits: Mapping[str, Fit]
    skipped: Mapping[str, str]
    judgement: Judgement | None
    has_gaze: bool
    is_graded: bool
    seed: int

    @property
    def reliable_fits(self) -> dict[str, Fit]:
        """The fits that passed the convergence checks, by model name."""
        return {name: fit for name, fit in self.fits.items() if fit.is_reliable}

    @property
    def extra_fits(self) -> list[Fit]:
        """The reliable fits of models that are fitted only when named, such as a user's own."""
        defaults = [model.name for model in DEFAULT_MODELS]
        return [fit for name, fit in self.reliable_fits.items() if name not in defaults]

    @property
    def main_fits(self) -> list[Fit]:
        """The fits whose parameters are drawn: the paper's and the wide one, or else the last."""
        preferred = self._reliable_among(paper_model(self.has_gaze), WIDE)
        return preferred or list(self.reliable_fits.values())[-1:]

    @property
    def papers_fit(self) -> Fit | None:
        """The fit in which the paper would test for a bias: m6, or failing that m5.

        If no unchosen outcome was seen it is m2, which has a rate for each of the two outcomes.
        """
        if self.rates is not None:
            return self.rates.fit
        fit = self.reliable_fits.get("m2")
        if fit is None or self.is_graded:
            return None
        _, saw_unchosen = seen_by_role(fit.design.choices)
        return None if saw_unchosen.any() else fit

    @cached_property
    def rates(self) -> PapersRates | None:
        """The learning rates in m6, or failing that in m5."""
        if self.is_graded:
            return None
        fits = self._reliable_among(paper_model(self.has_gaze), paper_model(has_gaze=False))
        return PapersRates(fits[0], self.seed) if fits else None

    @cached_property
    def rankings(self) -> dict[tuple[str, ...], pd.DataFrame]:
        """The models in order of how well they predict left-out trials (ELPD), the best first.

        There is a ranking for each set of things that are predicted, starting with choices alone.
        """
        groups = comparison.by_prediction(self.reliable_fits.values())
        return {predicted: comparison.ranking(groups[predicted]) for predicted in sorted(groups)}

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The difference in ELPD between every two models that predict the same things."""
        groups = comparison.by_prediction(self.reliable_fits.values())
        return pd.concat(map(comparison.pairwise, groups.values()), ignore_index=True)

    @cached_property
    def checks(self) -> Checks | None:
        """The posterior predictive checks of the main models, the simplest and any extra ones."""
        fits = [*self._reliable_among(paper_model(self.has_gaze), WIDE, "m1"), *self.extra_fits]
        if not fits:
            return None
        checks = predictive_checks(fits, random_stream(self.seed, "predictive checks"))
        if self.is_graded:
            # The other check asks what people do after a reward and after none.
            checks = Checks(*(rows[rows["check"] == BETTER_RECORD] for rows in checks))
        return None if checks.group.empty else checks

    def _reliable_among(self, *names: str) -> list[Fit]:
        return [self.reliable_fits[name] for name in names if name in self.reliable_fits]


def analyse_models(
    trials: pd.DataFrame,
    settings: BanditAnalysisSettings,
    seed: int,
    models: Sequence[str | Model] | None = None,
    progress: Progress = silent,
    by: Sequence[str] = (),
) -> ModelAnalysis:
    """Fit the named models, or the default ones, and reach the verdict if it is asked for.

    `trials` are the main trials of the included people, with at least one free choice among them.
    Every model's parameters depend on the columns in `by`.
    """
    wanted, choices = find_models(models, settings), arrange(trials)
    names = {model.name for model in wanted}
    skipped = {
        model.name: reason for model in wanted if (reason := _reason_to_skip(model, choices))
    }
    # The wide model is fitted by `judge`, which first adapts it to the trials.
    to_fit = [model for model in wanted if model.name != WIDE and model.name not in skipped]
    fits: dict[str, Fit] = {}
    judgement = None
    # The sampler leaves Python's interpreter free, so a thread meanwhile works out the last fit's
    # leave-one-out prediction, which the fit then keeps.
    with ThreadPoolExecutor(1) as background:
        for model in tracked(to_fit, "Fitting learning models", progress):
            fit = fit_model(choices, model, settings, seed, varying(model, choices, by))
            fits[model.name] = fit
            if fit.is_reliable:
                background.submit(getattr, fit, "loo")
        if (by or names & ASKING_FOR_VERDICT) and not choices.is_graded:
            judgement = judge(choices, settings, seed, by, progress)
            if WIDE in names:
                fits[WIDE] = judgement.fit
    return ModelAnalysis(fits, skipped, judgement, has_gaze(trials), choices.is_graded, seed)


def _reason_to_skip(model: Model, choices: Choices) -> str | None:
    """Say why these trials cannot serve a model, or return None if they can."""
    if model.name == WIDE:
        graded = "Outcomes take more than two values, so the verdict's model was skipped"
        return graded if choices.is_graded else None
    if model.needs_gaze and not has_gaze(choices.table):
        return "These trials record no look at an outcome, so the gaze models were skipped"
    _, saw_unchosen = seen_by_role(choices)
    # Only in a built-in model do we know what a parameter called `chosen` means.
    if model.name in MODELS and "chosen" in model.parameters and not saw_unchosen.any():
        return (
            "No unchosen outcome was shown, so the models that compare it with the chosen one "
            "were skipped"
        )
    return None


def checks_passed(checks: Checks) -> pd.DataFrame:
    """Count, by model, the observed means inside its 95% interval: `passed` out `of` how many."""
    return checks.group.groupby("model", sort=False)["is_covered"].agg(passed="sum", of="size")
