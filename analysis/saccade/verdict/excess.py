"""Set what draws a person's saccades against what would draw those of an exact observer.

An *exact observer* reasons perfectly from noisy readings, and its belief still draws its saccades a
little. An *excess* is a person's coefficient (coefficients.py) less that of an exact observer in
their place. There is one for each of up to three predictors, or *bases*:

belief     The belief that the person's choice weights give. It decides the verdict.
signature  How much more than an exact observer the paper's one-sample observer would favour the +1
           target, in log odds. It also decides, but only at a high match probability.
prior      The category that a cue named. It needs no estimate of the belief, and is only reported.

At a high match probability the belief's excess misses the paper's observer, for two reasons. Three
agreeing patches make that observer so sure that all of its samples agree, both targets score zero,
and a coin decides. Its pull thus rises and then falls with the belief, and a straight line through
that is no steeper than an exact observer's. Also, few trials are close calls, so the answers leave
the choice weights vague. The signature has that rise and fall, and does not use the weights.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from gazebias.analysis.saccade.behaviour.shares import informative_columns
from gazebias.analysis.saccade.behaviour.stratified import (
    LogOdds,
    expected_effect,
    stratified_effect,
    stratum_numbers,
)
from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.fitting.likelihood import (
    EXACT,
    LAPSES,
    ONE_SAMPLE,
    Likelihoods,
    by_likelihood,
    likelihoods_for,
)
from gazebias.analysis.saccade.fitting.posterior import PersonFit
from gazebias.analysis.saccade.verdict.coefficients import Saccades, belief_coefficient, strata_of

BELIEF, SIGNATURE, PRIOR = "belief", "signature", "prior"
# What each excess is called in tables and in results.json.
EXCESS_NAMES = {BELIEF: "excess", SIGNATURE: "signature_excess", PRIOR: "prior_excess"}
# The bases whose excess can give the verdict of confirmation.
DECIDING_BASES = (BELIEF, SIGNATURE)
# Up to this match probability, the belief's own excess finds the paper's observer.
HIGH_MATCH_PROBABILITY = 0.75
# The signature is that of the paper's observer, however many sensory samples the fit is given.
PAPERS_N_SENSORY = 100
# Saccades that agree in these columns follow the same evidence, in whatever order it came.
SITUATION = ("match_probability", "prior_validity", "cue", "saccade", "foveated_tally", "tally")


class AgainstExact(NamedTuple):
    """A person's coefficient for one basis, and that of an exact observer in their place."""

    coefficient: LogOdds
    # Averaged over the posterior of the person's peripheral noise.
    typical: float
    # The most for any peripheral noise in the person's interval, and never below 0.
    ceiling: float

    @classmethod
    def of(cls, coefficient: LogOdds, by_sigma: np.ndarray, fit: PersonFit) -> "AgainstExact":
        """Summarise the exact observer's coefficient at each peripheral noise by a person's fit."""
        typical = fit.sigma_posterior @ by_sigma
        ceiling = max(0, typical, *by_sigma[fit.likely_sigmas])
        return cls(coefficient, float(typical), float(ceiling))

    @property
    def over_ceiling(self) -> LogOdds:
        """The excess for a verdict, since errors in the fitted noise do not average out.

        The ceiling is a bound and no estimate, so it adds nothing to the standard error.
        """
        return LogOdds(self.coefficient.value - self.ceiling, self.coefficient.standard_error)

    @property
    def over_typical(self) -> LogOdds:
        """The excess for comparisons, in which a bound would favour the better measured side."""
        return LogOdds(self.coefficient.value - self.typical, self.coefficient.standard_error)


def deciding_bases(designs: Iterable[TrialDesign]) -> tuple[str, ...]:
    """Name the bases that decide in a study of these designs, for all of its people alike."""
    is_high = any(design.match_probability > HIGH_MATCH_PROBABILITY for design in designs)
    return DECIDING_BASES if is_high else (BELIEF,)


def against_exact(
    trials: pd.DataFrame,
    saccades: pd.DataFrame,
    weights: Mapping[str, float],
    fit: PersonFit,
    tables: Likelihoods,
) -> dict[str, AgainstExact]:
    """Measure some of one person's trials on each basis that their `saccades` say anything about.

    `weights` are the person's own, by which the exact observer is judged too. `fit` is the observer
    that was fitted to these trials.
    """
    possible = _PossibleSaccades.of(trials, weights, tables)
    exact_counts = possible.counts(EXACT, trials, tables)
    went_to_plus, goes_to_plus = saccades["chosen"] > 0, possible.columns["chosen"] > 0

    def in_exact(predictor: np.ndarray, *also_within: str) -> np.ndarray:
        strata = strata_of(possible.columns, *also_within)
        return expected_effect(predictor, goes_to_plus, strata, exact_counts)

    measured = {}
    if (coefficient := belief_coefficient(saccades)) is not None:
        belief = possible.columns["belief_log_odds"]
        typical_strength = np.sqrt(exact_counts @ belief**2 / exact_counts.sum(axis=-1))
        # `saccades` count in beliefs of the person's typical strength over all of their trials.
        typical_strength /= np.sqrt(np.mean(saccades["belief"] ** 2))
        measured[BELIEF] = AgainstExact.of(coefficient, in_exact(belief) * typical_strength, fit)

    if SIGNATURE in deciding_bases(tables):
        signature = _signature(possible, saccades, trials, fit)
        coefficient = stratified_effect(signature.made, went_to_plus, strata_of(saccades))
        if coefficient is not None:
            measured[SIGNATURE] = AgainstExact.of(coefficient, in_exact(signature.possible), fit)

    # The patches so far also point to the cued category, so their tally is held equal.
    coefficient = stratified_effect(saccades["cue"], went_to_plus, strata_of(saccades, "tally"))
    if coefficient is not None:
        by_sigma = in_exact(possible.columns["cue"], "tally")
        measured[PRIOR] = AgainstExact.of(coefficient, by_sigma, fit)
    return measured


@dataclass(frozen=True)
class _PossibleSaccades:
    """Every informative saccade that can happen in the designs of some trials."""

    # As `informative_columns` gives them.
    columns: dict[str, np.ndarray]

    @classmethod
    def of(
        cls, trials: pd.DataFrame, weights: Mapping[str, float], tables: Likelihoods
    ) -> "_PossibleSaccades":
        paths = pd.concat(table.paths for _, table in by_likelihood(trials, tables))
        return cls(informative_columns(paths, weights))

    def counts(self, observer: int, trials: pd.DataFrame, tables: Likelihoods) -> np.ndarray:
        """Say how often an observer would make each in these trials, as (sigma, saccade).

        It has the grid's lowest lapse, since a person's fitted one may come from their answers.
        """
        lowest_lapse = np.eye(len(LAPSES))[0]
        by_path = [
            len(rows) * table.path_chances(observer, lowest_lapse)
            for rows, table in by_likelihood(trials, tables)
        ]
        return np.hstack(by_path)[:, self.columns["row"]]


class _Signature(NamedTuple):
    """The signature at each saccade that is possible, and at each that a person made."""

    possible: np.ndarray
    made: np.ndarray


def _signature(
    possible: _PossibleSaccades, made: Saccades, trials: pd.DataFrame, fit: PersonFit
) -> _Signature:
    """Compute the signature in each SITUATION, for observers with a person's peripheral noise.

    signature = logit P(one-sample observer goes to +1) - logit P(exact observer goes to +1)
    """
    situations = stratum_numbers(
        [np.concatenate([possible.columns[name], made[name]]) for name in SITUATION]
    )
    of_possible, of_made = np.split(situations, [len(possible.columns["row"])])
    papers_tables = likelihoods_for(trials, PAPERS_N_SENSORY)

    def log_odds_of_plus(observer: int) -> np.ndarray:
        counts = fit.sigma_posterior @ possible.counts(observer, trials, papers_tables)
        to_plus = np.bincount(of_possible, counts * (possible.columns["chosen"] > 0))
        return special.logit(to_plus / np.bincount(of_possible, counts))

    by_situation = log_odds_of_plus(ONE_SAMPLE) - log_odds_of_plus(EXACT)
    return _Signature(by_situation[of_possible], by_situation[of_made])
