"""Posterior predictive checks: fitted learners play each person's own trials, choosing freely."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.fitting.choices import Person
from gazebias.analysis.bandit.fitting.fit import Fit
from gazebias.analysis.bandit.fitting.guide import evenly_spaced
from gazebias.analysis.bandit.fitting.likelihood import all_terms
from gazebias.analysis.bandit.learner import Learner
from gazebias.analysis.bandit.models import CELLS, MODELS, TERMS

REPLICATES = 200
PARTS = 6
NEXT_CHOICE, BETTER_RECORD = "chosen_at_next_showing", "chose_better_record"
LEVELS = pd.MultiIndex.from_tuples(
    [(NEXT_CHOICE, cell) for cell in CELLS] + [(BETTER_RECORD, str(n + 1)) for n in range(PARTS)],
    names=["check", "level"],
)


class Checks(NamedTuple):
    """`group`: model, check, level, observed, predicted, low, high (95%) and is_covered.

    `people`: participant, check, level and observed.
    """

    group: pd.DataFrame
    people: pd.DataFrame


def predictive_checks(fits: Sequence[Fit], rng: np.random.Generator) -> Checks:
    # A model without gaze has no dwells of its own, and ignores those of another.
    choices = max(fits, key=lambda fit: MODELS[fit.model].needs_gaze).choices
    visits = choices.table.groupby(["participant", "visit"], sort=False)["trial"]
    parts = PARTS * visits.cumcount() // visits.transform("size")
    parts_by_person = parts.groupby(choices.table["participant"], sort=False)
    shares = []
    for index, (person, (_, part)) in enumerate(
        zip(choices.people.values(), parts_by_person, strict=True)
    ):
        terms = np.vstack(
            [
                all_terms(MODELS[fit.model], evenly_spaced(fit.person_draws[:, index], REPLICATES))
                for fit in fits
            ]
        )
        agrees = _play(person, terms, choices.initial_value, rng)
        # The person's own choices ride along as the first column.
        agrees = np.column_stack([np.ones(len(agrees), bool), agrees])
        shares.append(_shares(person, part.to_numpy(), agrees))
    everyone = np.array(shares)
    observed = pd.DataFrame(everyone[:, :, 0], pd.Index(choices.people, name="participant"), LEVELS)
    people = observed.melt(ignore_index=False, value_name="observed").dropna().reset_index()
    return Checks(_group_table(everyone, [fit.model for fit in fits]), people)


def _play(
    person: Person, terms: NDArray[np.float64], initial_value: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Whether each learner took the symbol that the person took, as (trial, learner)."""
    learners = Learner(dict(zip(TERMS, terms.T.copy(), strict=True)), initial_value)
    agrees = np.empty((len(person.symbols), len(terms)), bool)
    for trial, (taken, other) in enumerate(person.symbols.tolist()):
        agrees[trial] = rng.random(len(terms)) < learners.p_left(taken, other)
        learners.learn(taken, other, agrees[trial], person.rewards[trial], person.dwells[trial])
    return agrees


def _shares(person: Person, part: NDArray[np.int64], agrees: NDArray[np.bool_]) -> NDArray:
    """Each of LEVELS for each column of choices."""
    rewarded = person.rewards.ravel()
    chosen = np.stack([agrees, ~agrees], axis=1).reshape(len(rewarded), -1)
    table = pd.DataFrame({"symbol": person.symbols.ravel(), "rewarded": rewarded})
    showings = table.reset_index().groupby("symbol")
    following = showings["index"].shift(-1, fill_value=-1).to_numpy()
    returns = following >= 0
    rows = [
        _mean(chosen[following], (chosen == c) & (returns & (rewarded == r))[:, None])
        for c, r in CELLS.values()
    ]
    # A symbol's record is its share of rewards so far; NaN before its first showing.
    record = (showings["rewarded"].cumsum() - rewarded) / showings.cumcount()
    lead = record.to_numpy().reshape(-1, 2) @ [1, -1]
    took_better = agrees == (lead > 0)[:, None]
    rows += [_mean(took_better, ((part == n) & (abs(lead) > 0))[:, None]) for n in range(PARTS)]
    return np.array(rows)


def _mean(values: NDArray, counted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Over the first axis; NaN where nothing counts."""
    with np.errstate(invalid="ignore"):
        return np.where(counted, values, 0).sum(axis=0) / counted.sum(axis=0)


def _group_table(everyone: NDArray[np.float64], models: list[str]) -> pd.DataFrame:
    means = pd.DataFrame(_mean(everyone, ~np.isnan(everyone)), LEVELS).dropna(subset=0)
    tables = []
    for index, model in enumerate(models):
        replicates = means.iloc[:, 1 + index * REPLICATES : 1 + (index + 1) * REPLICATES]
        low, high = replicates.T.quantile([0.025, 0.975]).to_numpy()
        columns = {
            "model": model,
            "observed": means[0],
            "predicted": replicates.mean(axis=1),
            "low": low,
            "high": high,
        }
        tables.append(pd.DataFrame(columns, means.index).dropna().reset_index())
    table = pd.concat(tables, ignore_index=True)
    return table.assign(is_covered=table["observed"].between(table["low"], table["high"]))
