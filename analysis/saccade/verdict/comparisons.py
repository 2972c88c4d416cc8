"""The bias at each level of the design's columns, and its changes, from one hierarchical fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.contrast import (
    Contrast,
    changes_between,
    contrast_of,
    level_values,
    reliability_of,
)
from gazebias.analysis.contrasts.factors import Factor, factor_of, level_name
from gazebias.analysis.contrasts.matrices import Matrix, can_estimate, crossed, main_effects
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods
from gazebias.analysis.saccade.verdict.cells import cells_of
from gazebias.analysis.saccade.verdict.mixed_model import MixedModel
from gazebias.analysis.saccade.verdict.people import Person
from gazebias.analysis.saccade.verdict.pooling import (
    LOG_ODDS_SPREAD,
    SHARE_SPREAD,
    angles_of,
    shares_of,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import random_stream

HABIT_DOUBT = (
    "a change in the share, but the belief's own effect does not clearly change with it, so a "
    "habit or what an ideal observer would do may explain it"
)
# The chance that equal levels are taken to differ, over all the comparisons of a study.
FAMILY_ALPHA = 0.05


@dataclass(frozen=True)
class Comparison:
    """One column's contrast in the confirmatory share, and in the belief's excess coefficient."""

    share: Contrast
    excess: Contrast
    # The smallest two-sided tail probability among the share's changes.
    tail: float
    # The correlation of people's raw shares between visits.
    raw_reliability: float | None


@dataclass(frozen=True)
class Comparisons:
    by_column: list[Comparison] = field(default_factory=list)
    # Why a column could not be compared, by its name.
    left_out: dict[str, str] = field(default_factory=dict)
    # A row for each cell, as `cells_of` gives them.
    levels: pd.DataFrame = field(default_factory=pd.DataFrame)
    measures: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def differing(self) -> list[Contrast]:
        """The shares that still differ between levels after Bonferroni's correction."""
        count = sum(len(each.share.changes) for each in self.by_column)
        return [each.share for each in self.by_column if each.tail < FAMILY_ALPHA / count]


def compare(people: Sequence[Person], by: Sequence[str], tables: Likelihoods) -> Comparisons:
    """Of people whose belief is known. With one of them, the levels are that person's own."""
    if not people or not by:
        return Comparisons()
    informative = pd.concat(each.trials.iloc[each.saccades["row"].unique()] for each in people)
    factors, left_out = _usable_factors(informative.reset_index(drop=True), by)
    if not factors:
        return Comparisons(left_out=left_out)
    levels, measures = cells_of(people, list(factors.values()), tables)
    matrix = Matrix.of(crossed(factors, levels), factors, levels)
    effects = _random_effects(list(factors.values()), levels) if len(people) > 1 else []

    def fitted(estimate: np.ndarray, error: np.ndarray, scale: float) -> tuple[np.ndarray, ...]:
        rows = measures[["participant"]].assign(estimate=estimate, error=error)
        model = MixedModel.of(rows, matrix.values, effects, scale)
        return model.posterior(random_stream(0, "saccade comparisons"))

    cells = _Cells(matrix, levels, measures)
    angles = fitted(*angles_of(measures["hits"], measures["informative"]), SHARE_SPREAD)
    excess = fitted(measures["excess"], measures["excess_error"], LOG_ODDS_SPREAD)
    by_column = [cells.comparison(each, angles, excess) for each in factors.values()]
    return Comparisons(by_column, left_out, levels, measures)


def _usable_factors(
    trials: pd.DataFrame, by: Sequence[str]
) -> tuple[dict[str, Factor], dict[str, str]]:
    """A column that is at fault, or that follows from earlier ones, must not cost the others."""
    factors: dict[str, Factor] = {}
    left_out = {}
    for name in by:
        try:
            wider = factors | {name: factor_of(trials, name)}
        except GazebiasError as error:
            left_out[name] = str(error)
            continue
        if can_estimate(main_effects(wider), wider, trials):
            factors = wider
        else:
            left_out[name] = f"It follows from {' and '.join(factors)}, whose effect holds its own."
    return factors, left_out


def _random_effects(factors: Sequence[Factor], levels: pd.DataFrame) -> list[np.ndarray]:
    """People differ in their mean, and in how they change with each column that varies in them."""
    within = [each for each in factors if each.is_within]
    effects = [np.ones((len(levels), 1))]
    for factor in within:
        coded = factor.coded(levels[factor.name])
        effects.append(pd.get_dummies(coded).to_numpy(float) if factor.levels else coded[:, None])
    return effects


@dataclass(frozen=True)
class _Cells:
    matrix: Matrix
    levels: pd.DataFrame
    measures: pd.DataFrame

    def comparison(
        self, factor: Factor, angles: Sequence[np.ndarray], log_odds: Sequence[np.ndarray]
    ) -> Comparison:
        """Each posterior is the draws of the coefficients, and those of the cells."""
        values = level_values(factor)
        rows = {value: self.matrix.mean_row({factor.name: value}) for value in values.values()}

        def contrast(draws: Sequence[np.ndarray], scaled: Callable) -> Contrast:
            people = self._by_level(factor, scaled(draws[1])).mean(axis=1).rename("bias")
            return contrast_of(factor, lambda at: scaled(draws[0] @ rows[at]), people.reset_index())

        share, excess = contrast(angles, shares_of), contrast(log_odds, np.asarray)
        doubts = {
            name: HABIT_DOUBT
            for name, change in share.changes.items()
            if change.sign not in (0, excess.changes[name].sign)
        }
        share, raw_reliability = replace(share, doubts=doubts), None
        if factor.name == "visit" and factor.is_within:
            share = replace(share, reliability=reliability_of(self._by_visit(factor, angles[1])))
            raw = (self.measures["hits"] / self.measures["informative"]).to_numpy()[None]
            if observed := reliability_of(self._by_visit(factor, raw)):
                raw_reliability = observed.mean
        changes = changes_between(factor, {n: angles[0] @ rows[at] for n, at in values.items()})
        tail = 2 * min(min(np.mean(each > 0), np.mean(each < 0)) for each in changes.values())
        return Comparison(share, excess, float(tail), raw_reliability)

    def _by_level(self, factor: Factor, draws: np.ndarray) -> pd.DataFrame:
        """A row for each person and level, and a column for each draw of the cells."""
        level = self.levels[factor.name].rename("level")
        keys = [self.measures["participant"], level.map(level_name) if factor.levels else level]
        return pd.DataFrame(draws.T).groupby(keys).mean()

    def _by_visit(self, factor: Factor, draws: np.ndarray) -> np.ndarray:
        """(draw, visit, person)"""
        rows = self._by_level(factor, draws)
        whole = rows.reindex(pd.MultiIndex.from_product(rows.index.levels))
        return whole.to_numpy().reshape(*rows.index.levshape, -1).T
