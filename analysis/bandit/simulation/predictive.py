"""Posterior predictive checks: fitted learners play each person's own trials, choosing freely.

Two summaries of the free choices are worked out for the real people and for each such replicate of
the study. A model passes a check if the people's mean lies in the central 95% of its replicates.

- `NEXT_CHOICE`: how often a symbol is chosen at its next showing, after each of the four kinds of
  outcome (chosen or not, rewarded or not). It is left out if outcomes take more than two values.
- `BETTER_RECORD`: how often the symbol whose seen rewards have the higher mean so far is chosen, in
  each of `PARTS` consecutive parts of a visit.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Choices, Floats
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.simulation.play import play
from gazebias.analysis.modelling.fitting.draws import evenly_spaced, pooled
from gazebias.analysis.modelling.fitting.fit import Fit
from gazebias.analysis.modelling.language.recording import FEEDBACK

REPLICATES = 200
# People are played a few at a time, with at most this many trials between them, to limit memory.
TRIALS_AT_ONCE = 10_000
PARTS = 6
# The code of an outcome that was not seen.
UNSEEN = 0
NEXT_CHOICE, BETTER_RECORD = "chosen_at_next_showing", "chose_better_record"
LEVELS = pd.MultiIndex.from_tuples(
    [(NEXT_CHOICE, cell) for cell in CELLS] + [(BETTER_RECORD, str(n + 1)) for n in range(PARTS)],
    names=["check", "level"],
)


class Checks(NamedTuple):
    """The checks' two tables.

    `group` has model, check, level, observed, predicted, low and high (95%) and is_covered.
    `people` has participant, check, level and observed.
    """

    group: pd.DataFrame
    people: pd.DataFrame


def predictive_checks(fits: Sequence[Fit], rng: np.random.Generator) -> Checks:
    """Check each of these fits, which must all be of the same trials."""
    choices = fits[0].design.choices
    as_played = {name: choices.sides(name)[..., None] for name in FEEDBACK}
    shares = _shares(choices, as_played, is_graded=choices.is_graded)
    observed = pd.DataFrame(shares[..., 0].T, choices.people, LEVELS)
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
    group = pd.concat(tables, ignore_index=True)
    group["is_covered"] = group["observed"].between(group["low"], group["high"])
    return Checks(group, people)


class PlayedPeople(NamedTuple):
    """A few of a study's people, their trials, and what `play` returned for them."""

    people: slice
    choices: Choices
    played: dict[str, NDArray[np.float32]]


def replicated_play(fit: Fit, rng: np.random.Generator, replicates: int) -> Iterator[PlayedPeople]:
    """Let fitted learners play each person's own trials. Each replicate is one posterior draw."""
    design = fit.design
    # The axes become (row, person, replicate).
    draws = np.moveaxis(evenly_spaced(pooled(fit.draws.people), replicates), 0, -1)
    _, people, replicates = draws.shape
    people_at_once = max(1, TRIALS_AT_ONCE // len(design.choices.rows))
    for first in range(0, people, people_at_once):
        part = slice(first, first + people_at_once)
        choices = design.choices.of_people(part)
        played = play(design.step, design.named(draws[:, part]), choices, rng, replicates)
        yield PlayedPeople(part, choices, played)


def _replicated(fit: Fit, rng: np.random.Generator) -> pd.DataFrame:
    """Return the mean over people, with a row for each of `LEVELS` and a column a replicate."""
    is_graded = fit.design.choices.is_graded
    shares = [
        _shares(choices, played, is_graded=is_graded)
        for _, choices, played in replicated_play(fit, rng, REPLICATES)
    ]
    everyone = np.concatenate(shares, axis=1)
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(np.nansum(everyone, axis=1) / np.isfinite(everyone).sum(axis=1), LEVELS)


def _shares(choices: Choices, played: dict[str, NDArray], *, is_graded: bool) -> Floats:
    """Return each of `LEVELS` as (level, person, replicate), or NaN where no free choice counts.

    The arrays of `played` are (trial, side, person, replicate).
    """
    chosen, seen, reward = played["chosen"], played["seen"], played["reward"]
    people, learners = np.arange(len(choices.people)), chosen.shape[2:]
    visits = choices.table.groupby(["participant", "visit"], sort=False)["trial"]
    part_of_visit = (PARTS * visits.cumcount() // visits.transform("size")).to_numpy()[choices.rows]
    cells = [] if is_graded else list(CELLS.values())

    # For each symbol: the sum of its seen rewards, their number, and the code of its last outcome.
    won, shown, last_outcome = np.zeros((3, choices.symbol_count, *learners), np.float32)
    hits, counts = np.zeros((2, len(LEVELS), *learners), np.float32)
    with np.errstate(invalid="ignore"):
        for trial, is_free in enumerate(choices.facts["predicted"][..., None] > 0):
            on_offer = choices.keys["symbol"][trial], people
            previous = np.where(is_free, last_outcome[on_offer], UNSEEN)
            for level, (was_chosen, was_rewarded) in enumerate(cells):
                follows = previous == _outcome_code(was_chosen, was_rewarded)
                hits[level] += (follows * chosen[trial]).sum(axis=0)
                counts[level] += follows.sum(axis=0)

            # A symbol with no seen outcome has a record of NaN, and the trial then does not count.
            left_record, right_record = won[on_offer] / shown[on_offer]
            differs = (abs(left_record - right_record) > 0) & is_free
            part_level = len(CELLS) + part_of_visit[trial]
            hits[part_level, people] += differs & ((left_record > right_record) == chosen[trial, 0])
            counts[part_level, people] += differs

            code = _outcome_code(chosen[trial], reward[trial])
            last_outcome[on_offer] = np.where(seen[trial], code, UNSEEN)
            won[on_offer] += reward[trial]
            shown[on_offer] += seen[trial]
        return hits.astype(float) / counts


def _outcome_code(chosen: NDArray | bool, rewarded: NDArray | bool) -> NDArray | int:
    """Number the four kinds of outcome from 1 to 4."""
    return 1 + 2 * chosen + rewarded
