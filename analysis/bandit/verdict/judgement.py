"""Decide whether a bandit study shows a confirmation bias.

`judge` does it in three steps, for both `analyze` and `power`:

1. It fits the "wide" model (models/wide.py), which holds the bias beside the habits and other
   mechanisms that can look like one.
2. It turns the posterior into the bias and the other quantities of measures.py.
3. If any of them comes near a claim, it simulates and fits the study again without a bias. These
   "twins" (twins.py, a parametric bootstrap) show the fit's error, by which it is "calibrated".

The result is a Judgement, which report/verdict.py puts into words.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.choices import Choices, Floats, has_gaze, seen_by_role
from gazebias.analysis.bandit.dealt_durations import has_dealt_durations, with_dealt_durations
from gazebias.analysis.bandit.models.wide import TrialKinds, wide_model
from gazebias.analysis.bandit.verdict.comparisons import contrast_by, interaction_of
from gazebias.analysis.bandit.verdict.measures import (
    BIAS,
    CONFIRMATORY,
    DISCONFIRMATORY,
    LOGIT_GAP,
    LOOKING,
    LearningRates,
    Measures,
    Quantity,
)
from gazebias.analysis.bandit.verdict.twins import MOST_TWINS, Twin, calibrated, twin_batches
from gazebias.analysis.contrasts.compared_by import ComparedBy
from gazebias.analysis.contrasts.contrast import Contrast
from gazebias.analysis.contrasts.interaction import Interaction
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
# A smaller share of trials without feedback, such as a few gaps in a table, is no design.
LEAST_NO_FEEDBACK_SHARE = 0.2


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
        """The rate's logit for a whole feedback period of viewing, minus that for none.

        It is an effect if the durations were dealt at random, an association if it comes from
        dwell, and None without either.
        """
        return self.estimates.get(LOOKING)

    @property
    def is_positivity(self) -> bool:
        """Whether no unchosen outcome was seen, so that confirming means just being rewarded."""
        return "interaction" not in self.fit.design.model.parameters

    @property
    def is_of_free_choices(self) -> bool:
        """Whether people also learned from forced choices, which the bias then leaves aside."""
        return _learns_from_free_and_forced(self.fit.design.choices)

    @property
    def has_choices_without_feedback(self) -> bool:
        """Whether the design parts a bias from a habit by free choices that show no outcome."""
        choices = self.fit.design.choices
        saw_chosen, saw_unchosen = seen_by_role(choices)
        is_free = choices.table["forced"].to_numpy() == 0
        return bool((is_free & ~saw_chosen & ~saw_unchosen).mean() >= LEAST_NO_FEEDBACK_SHARE)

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
        biases = self._peoples_rate_draws.bias + self.shift_of(BIAS)
        return pd.DataFrame(summarise(biases), self.fit.design.choices.people).reset_index()

    @property
    def peoples_rates(self) -> pd.DataFrame:
        """By participant, the two mean rates whose difference is their bias, shifted likewise."""
        draws = self._peoples_rate_draws
        rates = {CONFIRMATORY: draws.confirmatory, DISCONFIRMATORY: draws.disconfirmatory}
        means = {rate.name: rates[rate].mean(axis=0) + self.shift_of(rate) for rate in rates}
        return pd.DataFrame(means, self.fit.design.choices.people)

    @cached_property
    def _peoples_rate_draws(self) -> LearningRates:
        """As (draw, person), with NaN for whoever has only a positivity bias among the rest."""
        rates = self.measures.of_people(pooled(self.fit.draws.people), {})
        return LearningRates(*np.where(self.measures.has_overall_bias, rates, np.nan))

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """How the bias changes with each column by which the study was compared."""
        return [contrast_by(self, factor) for factor in self.fit.design.factors.values()]

    @cached_property
    def interactions(self) -> list[Interaction]:
        """Whether one column's effect depends on another, for each pair that the model crosses."""
        return [interaction_of(self, crossing) for crossing in self.fit.design.crossings]

    @property
    def has_both_measures(self) -> bool:
        """Whether some levels show only the chosen outcome. `bias` then leaves those aside."""
        return self.measures.has_both_kinds

    def shift_of(self, quantity: Quantity) -> float:
        """Return how far the calibration moved a quantity's mean."""
        return self.estimates[quantity].mean - self.fitted[quantity].mean()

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
    "bias", "looking", a column of `by` or two, as in "condition:group". Only those then decide how
    many twins are made.
    """
    by = ComparedBy.of(by).for_all_parameters()
    held_equal: tuple[str, ...] = SAME_AT_ALL_LEVELS
    if has_dealt_durations(choices.table):
        choices = with_dealt_durations(choices)
        # A level without dealt durations would bring only its prior to the mean effect.
        held_equal += ("fixation",)
    model = model_for(choices, by)
    fit = fit_model(choices, model, settings, seed, varying(model, choices, by, held_equal))
    measures = Measures(fit.design)
    fitted = measures.of_group(pooled(fit.draws.coefficients))
    claimable = {
        quantity: fitted[quantity]
        for quantity in (BIAS, LOOKING, *measures.changes)
        if quantity in fitted and (claims is None or (quantity.factor or quantity.name) in claims)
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


def model_for(choices: Choices, by: Sequence[str] = ()) -> Model:
    """Make the wide model, with only the parameters that these trials can tell anything about."""
    saw_chosen, saw_unchosen = seen_by_role(choices)
    if not saw_chosen.any():
        raise GazebiasError(
            "No chosen outcome was shown, so nothing could be learned. Check the rewards."
        )
    kinds = TrialKinds(
        has_gaze=has_gaze(choices.table),
        sees_unchosen=bool(saw_unchosen.any()),
        has_partial_feedback=bool((saw_chosen & ~saw_unchosen).any()),
        has_no_feedback=bool((~saw_chosen & ~saw_unchosen).any()),
        has_forced=bool(choices.table["forced"].any()),
        # A comparison by `forced` lets every parameter of learning differ already.
        learns_apart_when_forced=_learns_from_free_and_forced(choices) and "forced" not in by,
    )
    return wide_model(kinds)


def _learns_from_free_and_forced(choices: Choices) -> bool:
    """Say whether outcomes were seen both after free choices and after forced ones."""
    saw_chosen, _ = seen_by_role(choices)
    return choices.table.loc[saw_chosen, "forced"].nunique() > 1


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
