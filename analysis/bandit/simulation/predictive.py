"""Posterior predictive checks: fitted learners play each person's own trials, choosing freely."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Choices, Floats
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.simulation.play import play
from gazebias.analysis.modelling.fitting.draws import evenly_spaced, pooled
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.language.tracing import FEEDBACK

REPLICATES = 200
# Of trials, at most, played at once.
CHUNK = 10_000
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
    choices = fits[0].design.choices
    own = _shares(choices, {name: choices.sides(name)[..., None] for name in FEEDBACK})
    observed = pd.DataFrame(own[..., 0].T, choices.people, LEVELS)
    people = observed.melt(ignore_index=False, value_name="observed").dropna().reset_index()
    tables = []
    for fit in fits:
        means = _replicated(fit, rng)
        low, high = means.T.quantile([0.025, 0.975]).to_numpy()
        columns = {
            "observed": observed.mean(),
            "predicted": means.mean(axis=1),
            "low": low,
            "high": high,
        }
        tables.append(pd.DataFrame({"model": fit.model, **columns}, LEVELS).dropna().reset_index())
    table = pd.concat(tables, ignore_index=True)
    return Checks(
        table.assign(is_covered=table["observed"].between(table["low"], table["high"])), people
    )


def _replicated(fit: Fit, rng: np.random.Generator) -> pd.DataFrame:
    """The mean over people of each of LEVELS, for each replicate."""
    design, shares = fit.design, []
    draws = np.moveaxis(evenly_spaced(pooled(fit.draws.people), REPLICATES), 0, -1)
    size = max(1, CHUNK // len(design.choices.rows))
    for part in (slice(first, first + size) for first in range(0, draws.shape[1], size)):
        choices, parameters = design.choices.of_people(part), design.named(draws[:, part])
        shares.append(
            _shares(choices, play(design.step, parameters, choices, rng, draws.shape[-1]))
        )
    everyone = np.concatenate(shares, axis=1)
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(np.nansum(everyone, axis=1) / np.isfinite(everyone).sum(axis=1), LEVELS)


def _shares(choices: Choices, played: dict[str, NDArray]) -> Floats:
    """Each of LEVELS over the free choices, as (level, person, replicate); NaN without any."""
    chosen, seen, reward = (played[name] for name in ("chosen", "seen", "reward"))
    people = np.arange(len(choices.people))
    visits = choices.table.groupby(["participant", "visit"], sort=False)["trial"]
    parts = (PARTS * visits.cumcount() // visits.transform("size")).to_numpy()[choices.rows]
    # For each symbol: its rewards and seen outcomes so far, and 1 + the kind of its last outcome.
    won, shown, last = np.zeros((3, choices.symbol_count, *chosen.shape[2:]), np.float32)
    hits, counts = np.zeros((2, len(LEVELS), *chosen.shape[2:]), np.float32)
    with np.errstate(invalid="ignore"):
        for trial, is_free in enumerate(choices.facts["predicted"][..., None] > 0):
            here = choices.keys["symbol"][trial], people
            kind = last[here] * is_free
            for level, (c, r) in enumerate(CELLS.values()):
                follows = kind == 1 + 2 * c + r
                hits[level] += (follows * chosen[trial]).sum(axis=0)
                counts[level] += follows.sum(axis=0)
            lead = np.subtract(*(won[here] / shown[here]))
            differs, level = (abs(lead) > 0) & is_free, len(CELLS) + parts[trial]
            hits[level, people] += differs & ((lead > 0) == chosen[trial, 0])
            counts[level, people] += differs
            last[here] = seen[trial] * (1 + 2 * chosen[trial] + reward[trial])
            won[here] += reward[trial]
            shown[here] += seen[trial]
        return hits.astype(float) / counts
