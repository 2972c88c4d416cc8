"""Fit the wide model, judge its estimates against no-bias twins, and decide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Choices, Floats, has_gaze, seen_by_role
from gazebias.analysis.bandit.models.wide import wide_model
from gazebias.analysis.bandit.verdict.measures import Key, Measures
from gazebias.analysis.bandit.verdict.twins import MOST, Twin, calibrated_all, twins_of
from gazebias.analysis.contrasts.contrast import Contrast, Estimate, level_values, reliability_of
from gazebias.analysis.contrasts.factors import Factor, level_name
from gazebias.analysis.modelling.fitting.design import varying
from gazebias.analysis.modelling.fitting.draws import pooled, summarise
from gazebias.analysis.modelling.fitting.fit import Fit, fit_model
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent

Verdict = Literal["confirmation", "positivity", "reverse", "undecided"]
# In SDs from 0: where a claim starts, and from where re-centring could carry an estimate there.
CLAIM_Z, WORTH_TWINS_Z = 1.96, 1.4
# An answer is clear once it lies this many of the twins' standard errors from CLAIM_Z.
CLEAR = 1.5
# All other look-alikes may differ between levels, or they could pass for a difference in bias.
ALWAYS_ALIKE = ("side", "side_habit", "lapse")


@dataclass(frozen=True, repr=False)
class Judgement:
    """`fitted` has the draws of each measure, and `twins` each twin's estimates of them."""

    fit: Fit
    measures: Measures
    fitted: Mapping[Key, Floats]
    twins: Sequence[Mapping[Key, Twin]]

    @cached_property
    def estimates(self) -> dict[Key, Estimate]:
        """Calibrated on the twins, if there are any."""
        return {
            key: Estimate.of(each) for key, each in calibrated_all(self.fitted, self.twins).items()
        }

    @property
    def bias(self) -> Estimate:
        """The typical person's confirmatory minus disconfirmatory learning rate."""
        return self.estimates["bias",]

    @property
    def looking(self) -> Estimate | None:
        """What a look lasting the whole feedback adds to the logit of the learning rate."""
        return self.estimates.get(("looking",))

    @property
    def is_positivity(self) -> bool:
        """Whether no unchosen outcome was seen, so that confirming means just being rewarded."""
        return "interaction" not in self.fit.design.model.parameters

    @property
    def verdict(self) -> Verdict:
        """Rates and logits must agree, as either alone can come from choice and reward apart."""
        sign = self.bias.sign
        if not (self.fit.is_reliable and sign and sign == self.estimates["logit_gap",].sign):
            return "undecided"
        return "reverse" if sign < 0 else "positivity" if self.is_positivity else "confirmation"

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each person's bias, corrected like the group's: participant, mean, sd, low and high."""
        draws = self.measures.of_people(pooled(self.fit.draws.people), {})
        draws += self.bias.mean - self.fitted["bias",].mean()
        return pd.DataFrame(summarise(draws), self.fit.design.choices.people).reset_index()

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return [self._contrast(factor) for factor in self.fit.design.factors.values()]

    def _contrast(self, factor: Factor) -> Contrast:
        choices, values = self.fit.design.choices, level_values(factor)
        own = {key[1]: each for key, each in self.estimates.items() if key[:-1] == (factor.name,)}
        levels = {name: own.pop(name) for name in values}
        rows = choices.table[["participant", factor.name]].set_axis(
            ["participant", "level"], axis=1
        )
        if not factor.levels:
            people = rows.groupby("participant", sort=False, as_index=False).mean()
            return Contrast(factor, levels, own, people.assign(bias=self.people["mean"]))
        came = (
            pd.crosstab(rows["level"].map(level_name), rows["participant"]).loc[
                list(values), choices.people
            ]
            > 0
        )
        people_draws = pooled(self.fit.draws.people)
        draws = np.stack(
            [self.measures.of_people(people_draws, {factor.name: at}) for at in values.values()], 1
        )
        corrections = [levels[name].mean - self.fitted[factor.name, name].mean() for name in values]
        draws = np.where(came, draws + np.array(corrections)[:, None], np.nan)
        means = pd.DataFrame(draws.mean(axis=0), came.index, choices.people)
        people = means.melt(ignore_index=False, value_name="bias").dropna().reset_index()
        return Contrast(
            factor, levels, own, people, reliability_of(draws) if factor.name == "visit" else None
        )

    def __repr__(self) -> str:
        return (
            f"Verdict: {self.verdict}. Bias {self.bias.in_words()}, against {len(self.twins)} "
            "twins."
        )


def judge(
    choices: Choices,
    settings: BanditAnalysisSettings,
    seed: int,
    by: Sequence[str] = (),
    progress: Progress = silent,
    claims: Sequence[str] | None = None,
) -> Judgement:
    """Twins are played whenever a claim might be made, until each is clear.

    `claims` limits that to some of: bias, looking and the columns of `by`.
    """
    model = model_for(choices)
    fit = fit_model(choices, model, settings, seed, varying(model, choices, by, ALWAYS_ALIKE))
    measures = Measures(fit.design)
    fitted = measures.of_group(pooled(fit.draws.coefficients))
    levels = {(n, level) for n, each in fit.design.factors.items() for level in level_values(each)}
    tested = [
        key for key in fitted if key not in levels and (key[1:] or key[0] in ("bias", "looking"))
    ]
    tested = [key for key in tested if claims is None or key[0] in claims]
    twins: list[dict[Key, Twin]] = []
    if fit.is_reliable and any(_z(fitted[key]) > WORTH_TWINS_Z for key in tested):
        progress("Fitting no-bias twins", 0, MOST)
        for more in twins_of(fit, measures, seed):
            twins += more
            progress("Fitting no-bias twins", len(twins), MOST)
            found, margin = calibrated_all(fitted, twins), CLEAR / np.sqrt(len(twins))
            if not any(abs(_z(found[key]) - CLAIM_Z) < margin for key in tested):
                break
        progress("Fitting no-bias twins", MOST, MOST)
    return Judgement(fit, measures, fitted, twins)


def model_for(choices: Choices) -> Model:
    """The wide model, with the parameters that these trials can tell anything about."""
    own, other = seen_by_role(choices)
    if not own.any():
        raise GazebiasError(
            "No chosen outcome was shown, so nothing could be learned. Check the rewards."
        )
    has_forced = bool(choices.table["forced"].any())
    return wide_model(
        has_gaze=has_gaze(choices.table), sees_unchosen=bool(other.any()), has_forced=has_forced
    )


def _z(draws: Floats) -> float:
    return abs(draws.mean()) / draws.std()
