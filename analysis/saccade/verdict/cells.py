"""Each person's bias in each cell of the design: one level of every column that is compared."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from gazebias.analysis.contrasts.factors import Factor
from gazebias.analysis.saccade.fitting.likelihood import Likelihoods
from gazebias.analysis.saccade.fitting.posterior import fit_person
from gazebias.analysis.saccade.verdict.coefficients import belief_coefficient
from gazebias.analysis.saccade.verdict.judgement import exact_coefficient
from gazebias.analysis.saccade.verdict.people import Person
from gazebias.analysis.saccade.verdict.pooling import angles_of

# A score that takes more values than this within a person is cut into so many equal parts.
SCORE_BINS = 5


def cells_of(
    people: Sequence[Person], factors: Sequence[Factor], tables: Likelihoods
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each cell's levels, and its measures. A lab's column may have the name of a measure.

    A person's choice weights are the same in all their cells, so that one rule judges them all.
    `excess` is the belief's coefficient less that of an exact observer fitted to the cell.
    """
    levels, measures = [], []
    for person in people:
        for level, in_cell in _split(person.trials, factors):
            trials = person.trials[in_cell]
            saccades = person.saccades[in_cell[person.saccades["row"]]]
            if saccades.empty:
                continue
            excess = error = np.nan
            if belief := belief_coefficient(saccades):
                fit = fit_person(trials, tables)
                exact, _ = exact_coefficient(trials, fit, tables, person.weights.coefficients)
                # That is for a belief of the cell's typical strength, and not the person's.
                exact /= np.sqrt(np.mean(saccades["belief"] ** 2))
                excess, error = belief.estimate - exact, belief.error
            hits = saccades["confirmatory"].sum()
            levels.append(level)
            measures.append((person.name, hits, len(saccades), excess, error))
    columns = ["participant", "hits", "informative", "excess", "excess_error"]
    return pd.DataFrame(levels), pd.DataFrame(measures, columns=columns)


def varying_people(measures: pd.DataFrame, alpha: float) -> dict[str, list[int]]:
    """Those whose share differs between their cells, with the side of a half that each is on.

    It is Cochran's Q test, with Bonferroni's correction for the number of people.
    """
    people, found = measures.groupby("participant"), {}
    for name, own in people:
        angles, errors = angles_of(own["hits"].to_numpy(), own["informative"].to_numpy())
        gaps = (angles - np.average(angles, weights=errors**-2)) / errors
        if stats.chi2.sf(gaps @ gaps, len(own) - 1) < alpha / len(people):
            z = (angles - np.pi / 4) / errors
            found[name] = (np.sign(z) * (np.abs(z) > stats.norm.isf(alpha / 2))).tolist()
    return found


def _split(trials: pd.DataFrame, factors: Sequence[Factor]) -> Iterator[tuple[dict, np.ndarray]]:
    keys = []
    for factor in factors:
        values = trials[factor.name]
        if not factor.levels and values.nunique() > SCORE_BINS:
            values = values.groupby(values.rank(pct=True) * SCORE_BINS // 1.001).transform("mean")
        keys.append(values.to_numpy())
    cell, levels = pd.MultiIndex.from_arrays(keys).factorize(sort=True)
    for number, level in enumerate(levels):
        yield {each.name: value for each, value in zip(factors, level, strict=True)}, cell == number
