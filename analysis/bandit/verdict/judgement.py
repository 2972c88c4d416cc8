"""Decide whether a bandit study shows a confirmation bias.

`judge` does it in three steps, for both `analyze` and `power`:

1. It fits the "wide" model (models/wide.py), which holds the bias beside the habits and other
   mechanisms that can look like one.
2. It turns the posterior into the bias and the other quantities of measures.py.
3. If any of them comes near a claim, it simulates and fits the study again without a bias. These
   "twins" (twins.py, a parametric bootstrap) show the fit's error, by which it is "calibrated".

The result is a Judgement, which report/verdict.py puts into words.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Choices, Floats, has_gaze, seen_by_role
from gazebias.analysis.bandit.models.wide import wide_model
from gazebias.analysis.bandit.verdict.measures import BIAS, LOGIT_GAP, LOOKING, Measures, Quantity
from gazebias.analysis.bandit.verdict.twins import MOST_TWINS, Twin, calibrated, twin_batches
from gazebias.analysis.contrasts.contrast import Contrast, level_values, reliability_of
from gazebias.analysis.contrasts.factors import Factor, level_name
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.modelling.fitting.design import varying
from gazebias.analysis.modelling.fitting.draws import pooled, summarise
from gazebias.analysis.modelling.fitting.fit import Fit, fit_model
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent

Verdict = Literal["confirmation", "positivity", "reverse", "undecided"]

# An estimate's z is the distance of its mean from 0, in posterior SDs. A claim needs about CLAIM_Z.
CLAIM_Z = 1.96
# Below this z, the twins' correction could hardly carry an estimate to a claim, so none are made.
WORTH_TWINS_Z = 1.4
# More twins are made while a z lies within this many of its Monte Carlo errors of CLAIM_Z.
CLEAR_BY_ERRORS = 1.5
# These parameters are the same at every level of a comparison. All others may differ between
# levels, since a difference in a habit could otherwise pass for a difference in the bias.
SAME_AT_ALL_LEVELS = ("side", "side_habit", "lapse")


@dataclass(frozen=True, repr=False)
class Judgement:
    """The wide model's fit, its twins, and everything that is concluded from the two.

    `fitted` has each quantity's posterior draws before calibration. `twins` is empty if the fit
    is unreliable or no estimate came near a claim, and the estimates are then as fitted.
    """

    fit: Fit
    measures: Measures
    fitted: Mapping[Quantity, Floats]
    twins: Sequence[Twin]

    @cached_property
    def estimates(self) -> dict[Quantity, Estimate]:
        """Each quantity with its 95% interval, calibrated on the twins."""
        return {
            quantity: Estimate.of(calibrated(draws, [twin[quantity] for twin in self.twins]))
            for quantity, draws in self.fitted.items()
        }

    @property
    def bias(self) -> Estimate:
        """The typical person's confirmatory minus disconfirmatory learning rate."""
        return self.estimates[BIAS]

    @property
    def looking(self) -> Estimate | None:
        """What a look lasting the whole feedback adds to the rate's logit, or None without gaze."""
        return self.estimates.get(LOOKING)

    @property
    def is_positivity(self) -> bool:
        """Whether no unchosen outcome was seen, so that confirming means just being rewarded."""
        return "interaction" not in self.fit.design.model.parameters

    @property
    def verdict(self) -> Verdict:
        """The claim, which needs the bias and its logit gap to be clear of 0 on the same side.

        Either alone can mislead. Separate effects of choice and of reward part the rates with no
        gap in logits, and a gap in logits can go with confirmatory rates that are the lower ones.
        """
        side = self.bias.sign
        if not self.fit.is_reliable or side == 0 or side != self.estimates[LOGIT_GAP].sign:
            return "undecided"
        if side < 0:
            return "reverse"
        return "positivity" if self.is_positivity else "confirmation"

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each person's bias, shifted as the group's was: participant, mean, sd, low and high."""
        biases = self.measures.of_people(pooled(self.fit.draws.people), {}) + self._shift(BIAS)
        return pd.DataFrame(summarise(biases), self.fit.design.choices.people).reset_index()

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """How the bias changes with each column by which the study was compared."""
        return [self._contrast(factor) for factor in self.fit.design.factors.values()]

    def _shift(self, quantity: Quantity) -> float:
        """Return how far the calibration moved a quantity's mean."""
        return self.estimates[quantity].mean - self.fitted[quantity].mean()

    def _contrast(self, factor: Factor) -> Contrast:
        """Gather one factor's estimates, with each person's bias for the figure."""
        choices, level_names = self.fit.design.choices, list(level_values(factor))
        levels = {name: self.estimates[Quantity(name, factor.name)] for name in level_names}
        changes = {
            quantity.name: estimate
            for quantity, estimate in self.estimates.items()
            if quantity.factor == factor.name and quantity.name not in levels
        }
        trials = pd.DataFrame(
            {"participant": choices.table["participant"], "level": choices.table[factor.name]}
        )
        if not factor.levels:
            # For a score, such as age, a person is drawn at their own mean score.
            scores = trials.groupby("participant", sort=False, as_index=False).mean()
            return Contrast(factor, levels, changes, scores.assign(bias=self.people["mean"]))

        trial_counts = pd.crosstab(trials["level"].map(level_name), trials["participant"])
        took_part = trial_counts.loc[level_names, choices.people] > 0
        biases = np.where(took_part, self._peoples_biases_by_level(factor), np.nan)
        means = pd.DataFrame(biases.mean(axis=0), took_part.index, choices.people)
        people = means.melt(ignore_index=False, value_name="bias").dropna().reset_index()
        reliability = reliability_of(biases) if factor.name == "visit" else None
        return Contrast(factor, levels, changes, people, reliability)

    def _peoples_biases_by_level(self, factor: Factor) -> Floats:
        """Give everyone's bias as (draw, level, person), shifted as each level's was."""
        people = pooled(self.fit.draws.people)
        by_level = [
            self.measures.of_people(people, {factor.name: value})
            + self._shift(Quantity(level, factor.name))
            for level, value in level_values(factor).items()
        ]
        return np.stack(by_level, axis=1)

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
    """Fit the wide model, compared by the columns in `by`, and calibrate it where that matters.

    Twins are costly, so a caller that will read only some results can name them in `claims`:
    "bias", "looking" or a column of `by`. Only those then decide how many twins are made.
    """
    model = model_for(choices)
    fit = fit_model(choices, model, settings, seed, varying(model, choices, by, SAME_AT_ALL_LEVELS))
    measures = Measures(fit.design)
    fitted = measures.of_group(pooled(fit.draws.coefficients))
    claimable = {
        quantity: fitted[quantity]
        for quantity in _claimable(fitted, fit.design.factors)
        if claims is None or (quantity.factor or quantity.name) in claims
    }
    twins: list[Twin] = []
    if fit.is_reliable and any(_z(draws) > WORTH_TWINS_Z for draws in claimable.values()):
        label = "Fitting no-bias twins"
        progress(label, 0, MOST_TWINS)
        for batch in twin_batches(fit, measures, seed):
            twins += batch
            progress(label, len(twins), MOST_TWINS)
            if not _is_close_call(claimable, twins):
                break
        progress(label, MOST_TWINS, MOST_TWINS)
    return Judgement(fit, measures, fitted, twins)


def model_for(choices: Choices) -> Model:
    """Make the wide model, with only the parameters that these trials can tell anything about."""
    saw_chosen, saw_unchosen = seen_by_role(choices)
    if not saw_chosen.any():
        raise GazebiasError(
            "No chosen outcome was shown, so nothing could be learned. Check the rewards."
        )
    return wide_model(
        has_gaze=has_gaze(choices.table),
        sees_unchosen=bool(saw_unchosen.any()),
        has_forced=bool(choices.table["forced"].any()),
    )


def _claimable(quantities: Iterable[Quantity], factors: Mapping[str, Factor]) -> list[Quantity]:
    """Pick what a report can make a claim about: the bias, looking, and changes between levels."""
    claimable = []
    for quantity in quantities:
        if quantity.factor is None:
            if quantity in (BIAS, LOOKING):
                claimable.append(quantity)
        elif quantity.name not in level_values(factors[quantity.factor]):
            claimable.append(quantity)
    return claimable


def _is_close_call(claimable: Mapping[Quantity, Floats], twins: Sequence[Twin]) -> bool:
    """Say whether further twins could well turn a claim into none, or the other way round."""
    # The mean error of n twins is uncertain by 1 / sqrt(n) of a posterior SD, and so is z.
    margin = CLEAR_BY_ERRORS / np.sqrt(len(twins))
    for quantity, draws in claimable.items():
        z = _z(calibrated(draws, [twin[quantity] for twin in twins]))
        if abs(z - CLAIM_Z) < margin:
            return True
    return False


def _z(draws: Floats) -> float:
    """Return the distance of the draws' mean from 0, in their own SDs."""
    return abs(draws.mean()) / draws.std()
