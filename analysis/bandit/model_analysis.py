"""Every statistic of the learning models, before any of it is drawn or worded."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import pandas as pd

from gazebias.analysis.bandit.choices import Choices, arrange, has_gaze, seen_by_role
from gazebias.analysis.bandit.models import CELLS, DEFAULT_MODELS, MODELS, find_models, paper_model
from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.bandit.simulation.predictive import Checks, predictive_checks
from gazebias.analysis.bandit.verdict.judgement import Judgement, judge
from gazebias.analysis.bandit.verdict.measures import Key, Measures
from gazebias.analysis.contrasts.contrast import Estimate
from gazebias.analysis.contrasts.factors import level_name
from gazebias.analysis.modelling.fitting import comparison
from gazebias.analysis.modelling.fitting.design import varying
from gazebias.analysis.modelling.fitting.draws import pooled
from gazebias.analysis.modelling.fitting.fit import Fit, fit_model
from gazebias.analysis.modelling.fitting.rates import person_rates
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.resampling import bootstrap_mean, bootstrap_table
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.seeds import random_stream

# Whoever names one of these is asking whether there is a bias beyond habits.
ASKING_FOR_VERDICT = {WIDE, "m5p", "m6p"}
KINDS = ["confirmatory", "disconfirmatory"]


@dataclass(frozen=True)
class PapersRates:
    """What the paper's own model says of learning, with no allowance for habits."""

    fit: Fit
    bootstrap_draws: int
    seed: int

    @cached_property
    def people(self) -> pd.DataFrame:
        return person_rates(self.fit)

    @cached_property
    def group(self) -> pd.DataFrame:
        """By kind of outcome, over all levels of the design."""
        kinds = pd.Index([*CELLS, *KINDS], name="outcome")
        rng = random_stream(self.seed, "learning rates")
        estimate = bootstrap_mean(self.people[kinds], self.bootstrap_draws, rng)
        return pd.DataFrame(estimate._asdict(), index=kinds)

    @cached_property
    def by_level(self) -> pd.DataFrame | None:
        """The four rates at each level of each category that is compared, if there is one."""
        design = self.fit.design
        names = [name for name, factor in design.factors.items() if factor.levels]
        if not names:
            return None
        seen = self.fit.trialwise["rewarded"].notna().to_numpy()
        outcomes, cell_of = self.fit.trialwise[seen], {kind: cell for cell, kind in CELLS.items()}
        kinds = zip(outcomes["chosen"] == 1, outcomes["rewarded"] == 1, strict=True)
        outcomes = outcomes.assign(outcome=[cell_of[kind] for kind in kinds])
        key, tables = ["column", "level", "outcome"], []
        for name in names:
            # The trial-wise table has a row for each side of each trial.
            levels = design.choices.table[name].map(level_name).repeat(2).to_numpy()[seen]
            rows = outcomes.assign(column=name, level=levels)
            people = rows.groupby(["participant", *key], as_index=False)["learning_rate"].mean()
            rng = random_stream(self.seed, "learning rates", name)
            tables.append(bootstrap_table(people, "learning_rate", key, self.bootstrap_draws, rng))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def estimates(self) -> dict[Key, Estimate]:
        """The verdict's measures, as this model gives them."""
        found = Measures(self.fit.design).of_group(pooled(self.fit.draws.coefficients))
        return {key: Estimate.of(draws) for key, draws in found.items()}


@dataclass(frozen=True)
class ModelAnalysis:
    """`skipped` gives the reason for each model that the trials could not serve."""

    fits: Mapping[str, Fit]
    skipped: Mapping[str, str]
    judgement: Judgement | None
    has_gaze: bool
    bootstrap_draws: int
    seed: int

    @property
    def sound(self) -> dict[str, Fit]:
        return {name: fit for name, fit in self.fits.items() if fit.is_reliable}

    @property
    def named(self) -> list[Fit]:
        """The sound fits of models that are not fitted by default."""
        defaults = [model.name for model in DEFAULT_MODELS]
        return [fit for name, fit in self.sound.items() if name not in defaults]

    @property
    def main(self) -> list[Fit]:
        """The paper's model and the verdict's, or else the last one."""
        return self._of(paper_model(self.has_gaze), WIDE) or list(self.sound.values())[-1:]

    @cached_property
    def rates(self) -> PapersRates | None:
        fits = self._of(paper_model(self.has_gaze), paper_model(has_gaze=False))
        return PapersRates(fits[0], self.bootstrap_draws, self.seed) if fits else None

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return comparison.ranking(list(self.sound.values()))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return comparison.pairwise(list(self.sound.values()))

    @cached_property
    def checks(self) -> Checks | None:
        fits = [*self._of(paper_model(self.has_gaze), WIDE, "m1"), *self.named]
        if not fits:
            return None
        checks = predictive_checks(fits, random_stream(self.seed, "predictive checks"))
        return None if checks.group.empty else checks

    def _of(self, *names: str) -> list[Fit]:
        return [self.sound[name] for name in names if name in self.sound]


def analyse_models(
    trials: pd.DataFrame,
    settings: BanditAnalysisSettings,
    seed: int,
    models: Sequence[str | Model] | None = None,
    progress: Progress = silent,
    by: Sequence[str] = (),
) -> ModelAnalysis:
    """Fit the named models, or the default ones, to analysed rows that hold a free choice.

    Every model's parameters depend on the columns in `by`.
    """
    wanted, choices = find_models(models, settings), arrange(trials)
    names = [model.name for model in wanted]
    skipped = dict(_skipped_models([model for model in wanted if model.name != WIDE], choices))
    possible = [model for model in wanted if model.name not in (WIDE, *skipped)]
    fits, judgement = {}, None
    # The sampler needs no interpreter, which meanwhile works out the last model's LOO.
    with ThreadPoolExecutor(1) as background:
        for model in tracked(possible, "Fitting learning models", progress):
            fits[model.name] = fit = fit_model(
                choices, model, settings, seed, varying(model, choices, by)
            )
            if fit.is_reliable:
                background.submit(attrgetter("loo"), fit)
        if by or set(names) & ASKING_FOR_VERDICT:
            judgement = judge(choices, settings, seed, by, progress)
            if WIDE in names:
                fits[WIDE] = judgement.fit
    return ModelAnalysis(fits, skipped, judgement, has_gaze(trials), settings.bootstrap_draws, seed)


def _skipped_models(wanted: Sequence[Model], choices: Choices) -> Iterator[tuple[str, str]]:
    """The name of each model that these trials cannot serve, with the reason."""
    gaze, sees_unchosen = has_gaze(choices.table), seen_by_role(choices)[1].any()
    for model in wanted:
        if model.needs_gaze and not gaze:
            yield (
                model.name,
                "These trials record no look at an outcome, so the gaze models were skipped",
            )
        elif model.name in MODELS and "chosen" in model.parameters and not sees_unchosen:
            yield (
                model.name,
                "No unchosen outcome was shown, so the models that compare it with the chosen one "
                "were skipped",
            )


def checks_passed(checks: Checks) -> pd.DataFrame:
    """By model: how many observed means lie inside its interval, and of how many."""
    return checks.group.groupby("model", sort=False)["is_covered"].agg(passed="sum", of="size")
