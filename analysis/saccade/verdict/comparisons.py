"""Compare the saccade bias between groups, conditions and visits, and along scores such as age.

Each person's trials are split into *cells*, which have one level of every compared column (a
*factor*). Two measures are taken in each cell: the share of confirmatory saccades, and the
*excess*, which is the belief's coefficient less an exact observer's (excess.py). Each measure
goes into one mixed model with all the factors (mixed_model.py). The share is what is reported. But
habits and the match probability also move it, so a change in the share counts as found only if the
excess changes the same way. At a high match probability, the signature's excess may do so instead.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from gazebias.analysis.contrasts.compared_by import ComparedBy
from gazebias.analysis.contrasts.contrast import (
    Contrast,
    changes_between,
    contrast_of,
    level_values,
    reliability_of,
)
from gazebias.analysis.contrasts.factors import Factor, Level, level_name
from gazebias.analysis.contrasts.interaction import Crossing, Interaction, crossings_among
from gazebias.analysis.contrasts.matrices import Matrix, can_estimate, main_effects
from gazebias.analysis.contrasts.overlap import overlaps_among
from gazebias.analysis.estimate import Estimate
from gazebias.analysis.saccade.behaviour.stratified import LogOdds
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods
from gazebias.analysis.saccade.fitting.posterior import fit_person
from gazebias.analysis.saccade.verdict.excess import EXCESS_NAMES, against_exact, deciding_bases
from gazebias.analysis.saccade.verdict.judgement import JudgedPerson
from gazebias.analysis.saccade.verdict.mixed_model import MixedDraws, MixedModel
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
# A score that takes more values than this within a person is cut into so many equal parts.
SCORE_BINS = 5
# A share of a half, on the arcsine scale.
ANGLE_OF_A_HALF = np.pi / 4


class Cells(NamedTuple):
    """Two tables, each with a row for every person's every cell.

    They are kept apart because a lab's column may have the name of a measure.
    """

    # A column for each factor.
    levels: pd.DataFrame
    # participant; hits and informative, which count saccades; and each deciding excess by its name,
    # with its standard error under the name and _error.
    measures: pd.DataFrame


@dataclass(frozen=True)
class ColumnComparison:
    """How the confirmatory `share` and the `excesses`, by their names, change with one column."""

    share: Contrast
    excesses: dict[str, Contrast]
    # The smallest two-sided posterior tail probability among the share's changes.
    smallest_tail: float
    # For visits only: the correlation of people's raw shares between them.
    raw_reliability: float | None


class PairComparison(NamedTuple):
    """The interaction of two columns, in the confirmatory `share` and in the `excesses`."""

    share: Interaction
    excesses: dict[str, Interaction]


@dataclass(frozen=True)
class Comparisons:
    """All of a study's comparisons. `cells` is None if there are none."""

    by_column: list[ColumnComparison] = field(default_factory=list)
    # Why a column could not be compared, by its name.
    left_out: dict[str, str] = field(default_factory=dict)
    cells: Cells | None = None
    by_pair: list[PairComparison] = field(default_factory=list)

    @property
    def differing(self) -> list[Contrast]:
        """The shares that still differ between levels after Bonferroni's correction."""
        tests = sum(len(comparison.share.changes) for comparison in self.by_column)
        return [
            comparison.share
            for comparison in self.by_column
            if comparison.smallest_tail < FAMILY_ALPHA / tests
        ]

    def varying_people(self, alpha: float) -> dict[str, list[int]]:
        """Find the people whose own share differs between their cells.

        This is Cochran's Q test on the arcsine scale, Q = sum(((angle - weighted mean) / error)^2),
        against chi-squared with one degree of freedom fewer than cells, and with Bonferroni's
        correction for the number of people. Each such person gets a side for each cell: +1 or -1
        if its share is significantly above or below a half, and else 0.
        """
        if self.cells is None:
            return {}
        people = self.cells.measures.groupby("participant")
        sides = {}
        for name, cells in people:
            angles, errors = angles_of(cells["hits"].to_numpy(), cells["informative"].to_numpy())
            residuals = (angles - np.average(angles, weights=errors**-2)) / errors
            if stats.chi2.sf(residuals @ residuals, len(cells) - 1) < alpha / len(people):
                z = (angles - ANGLE_OF_A_HALF) / errors
                is_clear = np.abs(z) > stats.norm.isf(alpha / 2)
                sides[name] = np.where(is_clear, np.sign(z), 0).astype(int).tolist()
        return sides


def compare(people: Sequence[JudgedPerson], by: Sequence[str], tables: Likelihoods) -> Comparisons:
    """Compare people whose belief is known by the columns `by`.

    With only one person, the estimates are that person's own and say nothing of a population. A
    column that is at fault, or that follows from earlier ones, is left out with the reason, so that
    it does not cost the others.
    """
    if not people or not by:
        return Comparisons()
    informative_trials = pd.concat(
        [person.trials.iloc[person.saccades["row"].unique()] for person in people],
        ignore_index=True,
    )
    by = ComparedBy.of(by)
    factors: dict[str, Factor] = {}
    left_out = {}
    for name in by:
        try:
            with_this = factors | {name: by.factor(name, informative_trials)}
        except GazebiasError as error:
            left_out[name] = str(error)
            continue
        if can_estimate(main_effects(with_this), with_this, informative_trials):
            factors = with_this
        else:
            left_out[name] = f"It follows from {' and '.join(factors)}, whose effect holds its own."
    if not factors:
        return Comparisons(left_out=left_out)

    cells = _measure_cells(people, list(factors.values()), tables)
    models = _CellModels.fit(cells, factors, by, has_random_effects=len(people) > 1)
    by_column = [models.comparison(factor) for factor in factors.values()]
    by_pair = [models.pair(crossing) for crossing in crossings_among(models.matrix.terms, factors)]
    return Comparisons(by_column, left_out, cells, by_pair)


def _habit_doubts(
    share: Contrast | Interaction, excesses: Mapping[str, Contrast | Interaction]
) -> dict[str, str]:
    """Doubt each change in the share that the same change in no excess bears out."""
    return {
        name: HABIT_DOUBT
        for name, change in share.changes.items()
        if change.sign not in (0, *(excess.changes[name].sign for excess in excesses.values()))
    }


def _measure_cells(
    people: Sequence[JudgedPerson], factors: Sequence[Factor], tables: Likelihoods
) -> Cells:
    """Take the measures in every cell that has an informative saccade.

    A person's choice weights are the same in all their cells, so that one rule judges them all.
    """
    levels, measures = [], []
    for person in people:
        for cell_levels, is_in_cell in _split_into_cells(person.trials, factors):
            saccades = person.saccades[is_in_cell[person.saccades["row"]]]
            if saccades.empty:
                continue
            excesses = _cell_excesses(person, person.trials[is_in_cell], saccades, tables)
            levels.append(cell_levels)
            measures.append(
                {
                    "participant": person.name,
                    "hits": saccades["confirmatory"].sum(),
                    "informative": len(saccades),
                    **excesses,
                }
            )
    return Cells(pd.DataFrame(levels), pd.DataFrame(measures))


def _split_into_cells(
    trials: pd.DataFrame, factors: Sequence[Factor]
) -> Iterator[tuple[dict[str, Level], np.ndarray]]:
    """Yield each cell's level of every factor, with a mask of the one person's trials in it."""
    columns = []
    for factor in factors:
        values = trials[factor.name]
        if not factor.levels and values.nunique() > SCORE_BINS:
            # Each part stands at its mean. Equal values share a rank, and so stay in one part,
            # which pd.qcut does not promise.
            part = np.ceil(values.rank() * SCORE_BINS / len(values))
            values = values.groupby(part).transform("mean")
        columns.append(values.to_numpy())
    cell_of_trial, cells = pd.MultiIndex.from_arrays(columns).factorize(sort=True)
    names = [factor.name for factor in factors]
    for number, levels in enumerate(cells):
        yield dict(zip(names, levels, strict=True)), cell_of_trial == number


def _cell_excesses(
    person: JudgedPerson, trials: pd.DataFrame, saccades: pd.DataFrame, tables: Likelihoods
) -> dict[str, float]:
    """Subtract the typical coefficients of an exact observer who is fitted to this cell alone.

    The result has the cell's columns of `Cells.measures`, with NaN where its saccades say nothing.
    """
    fit = fit_person(trials, tables)
    measured = against_exact(trials, saccades, person.weights.by_term, fit, tables)
    columns = {}
    for basis in deciding_bases(tables):
        excess = measured[basis].over_typical if basis in measured else LogOdds(np.nan, np.nan)
        columns[EXCESS_NAMES[basis]] = excess.value
        columns[f"{EXCESS_NAMES[basis]}_error"] = excess.standard_error
    return columns


def _random_effects(factors: Sequence[Factor], levels: pd.DataFrame) -> list[np.ndarray]:
    """Let people differ in their mean, and in how they change with each factor that varies in them.

    With two such factors they also differ in the interaction, which would otherwise seem surer
    than it is. Each random effect is a design matrix with the axes (cell, coefficient).
    """
    changes = []
    for factor in factors:
        if not factor.is_within:
            continue
        coded = factor.coded(levels[factor.name])
        changes.append(pd.get_dummies(coded).to_numpy(float) if factor.levels else coded[:, None])
    # Each column of the one factor is multiplied by each column of the other.
    interactions = [
        np.einsum("ci,cj->cij", first, second).reshape(len(levels), -1)
        for first, second in combinations(changes, 2)
    ]
    return [np.ones((len(levels), 1)), *changes, *interactions]


@dataclass(frozen=True)
class _CellModels:
    """The mixed models of the cells, from which each factor's comparison is read."""

    cells: Cells
    matrix: Matrix
    # The posterior of the shares, on the arcsine scale, and that of each excess by its name.
    angles: MixedDraws
    excesses: dict[str, MixedDraws]

    @classmethod
    def fit(
        cls, cells: Cells, factors: dict[str, Factor], by: ComparedBy, has_random_effects: bool
    ) -> "_CellModels":
        levels, measures = cells
        matrix = Matrix.of(by.terms(factors, levels), factors, levels)
        effects = _random_effects(list(factors.values()), levels) if has_random_effects else []

        def posterior(estimates: np.ndarray, errors: np.ndarray, scale: float) -> MixedDraws:
            rows = measures[["participant"]].assign(estimate=estimates, error=errors)
            model = MixedModel.of(rows, matrix.values, effects, scale)
            # The seed is fixed, so that the same data always give the same results.
            return model.posterior(random_stream(0, "saccade comparisons"))

        angles = angles_of(measures["hits"], measures["informative"])
        return cls(
            cells,
            matrix,
            angles=posterior(angles.values, angles.standard_errors, SHARE_SPREAD),
            excesses={
                name: posterior(measures[name], measures[f"{name}_error"], LOG_ODDS_SPREAD)
                for name in EXCESS_NAMES.values()
                if name in measures
            },
        )

    def comparison(self, factor: Factor) -> ColumnComparison:
        """Compare by one factor, averaging over the others."""
        share = self._contrast(factor, self.angles, shares_of)
        excesses = {
            name: self._contrast(factor, draws, np.asarray) for name, draws in self.excesses.items()
        }
        factors = {factor.name: factor for factor in self.matrix.factors}
        share = replace(
            share,
            doubts=_habit_doubts(share, excesses),
            overlap=overlaps_among(factors, self._peoples_levels).get(factor.name),
        )

        raw_reliability = None
        if factor.name == "visit" and factor.is_within:
            reliability = reliability_of(self._by_visit(factor, self.angles.true_values))
            share = replace(share, reliability=reliability)
            raw_shares = self.cells.measures["hits"] / self.cells.measures["informative"]
            # The raw shares pass through the same sums, as if they were a single draw.
            observed = reliability_of(self._by_visit(factor, raw_shares.to_numpy()[None]))
            if observed is not None:
                raw_reliability = observed.mean
        return ColumnComparison(share, excesses, self._smallest_tail(factor), raw_reliability)

    def pair(self, crossing: Crossing) -> PairComparison:
        """Compare the cells of two factors, averaging over the others."""
        share = self._interaction(crossing, self.angles, shares_of)
        excesses = {
            name: self._interaction(crossing, draws, np.asarray)
            for name, draws in self.excesses.items()
        }
        share = replace(share, doubts=_habit_doubts(share, excesses))
        return PairComparison(share, excesses)

    @property
    def _peoples_levels(self) -> pd.DataFrame:
        """Each cell's level of every factor, with its participant."""
        return self.cells.levels.assign(participant=self.cells.measures["participant"])

    def _others(self, *compared: Factor) -> list[str]:
        return [factor.name for factor in self.matrix.factors if factor not in compared]

    def _interaction(
        self, crossing: Crossing, draws: MixedDraws, to_reported: Callable[[np.ndarray], np.ndarray]
    ) -> Interaction:
        """Summarise one model by two factors, on the scale that is reported."""
        by_cell = {
            cell: to_reported(draws.coefficients @ self.matrix.mean_row(situation))
            for cell, situation in crossing.situations.items()
        }
        return Interaction(
            crossing,
            {cell: Estimate.of(values) for cell, values in by_cell.items()},
            crossing.sizes(self._peoples_levels),
            changes={
                name: Estimate.of(values) for name, values in crossing.changes(by_cell).items()
            },
            adjusted_for=self._others(*crossing),
        )

    def _contrast(
        self, factor: Factor, draws: MixedDraws, to_reported: Callable[[np.ndarray], np.ndarray]
    ) -> Contrast:
        """Summarise one model by a factor. `to_reported` undoes the scale that it was fitted on."""
        people = self._by_level(factor, to_reported(draws.true_values)).mean(axis=1)
        contrast = contrast_of(
            factor,
            lambda value: to_reported(self._group_mean(draws, factor, value)),
            people.rename("bias").reset_index(),
        )
        return replace(contrast, adjusted_for=self._others(factor))

    def _group_mean(self, draws: MixedDraws, factor: Factor, value: Level) -> np.ndarray:
        """Return draws of the group's mean, had the factor this value in every cell."""
        return draws.coefficients @ self.matrix.mean_row({factor.name: value})

    def _smallest_tail(self, factor: Factor) -> float:
        """Take twice the share of draws on the rarer side of 0, for the clearest change."""
        by_level = {
            name: self._group_mean(self.angles, factor, value)
            for name, value in level_values(factor).items()
        }
        changes = changes_between(factor, by_level).values()
        return float(2 * min(min(np.mean(draws > 0), np.mean(draws < 0)) for draws in changes))

    def _by_level(self, factor: Factor, draws: np.ndarray) -> pd.DataFrame:
        """Average (draw, cell) into a row for each person and level, and a column per draw."""
        level = self.cells.levels[factor.name].rename("level")
        if factor.levels:
            level = level.map(level_name)
        return pd.DataFrame(draws.T).groupby([self.cells.measures["participant"], level]).mean()

    def _by_visit(self, factor: Factor, draws: np.ndarray) -> np.ndarray:
        """Average (draw, cell) into (draw, visit, person), with NaN for a visit that was missed."""
        rows = self._by_level(factor, draws)
        people, visits = rows.index.levels
        complete = rows.reindex(pd.MultiIndex.from_product([people, visits]))
        return complete.to_numpy().reshape(len(people), len(visits), -1).T
