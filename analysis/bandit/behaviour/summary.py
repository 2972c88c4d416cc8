"""Group summaries of people's own values, and the headline results that need no model.

A group value is the mean of people's own means, so everyone counts equally, however many trials
they did. Its standard error comes from resampling people.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from gazebias.analysis.bandit.behaviour.looking import comparable, dwell_times, seen_outcomes
from gazebias.analysis.bandit.behaviour.performance import MEASURES, performance
from gazebias.analysis.resampling import bootstrap_table
from gazebias.sessions.bandit.outcomes import has_graded_outcomes
from gazebias.sessions.seeds import random_stream


@dataclass(frozen=True)
class Bootstrap:
    """How people are resampled: the number of draws, and the seed.

    Every summary starts from the same random stream, so the same values get the same error wherever
    the report shows them.
    """

    draws: int
    seed: int

    def summarise(
        self, people: pd.DataFrame, measures: Iterable[str], by: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Average the columns `measures` of a table with a row for each person and level of `by`.

        The result has the columns measure, those of `by`, mean, se and participants. A measure that
        nobody has is left out.
        """
        tables = [
            bootstrap_table(
                people.assign(measure=measure),
                measure,
                ["measure", *by],
                self.draws,
                random_stream(self.seed, "bandit", "bootstrap"),
            )
            for measure in measures
            if people[measure].notna().any()
        ]
        if not tables:
            return pd.DataFrame(columns=["measure", *by, "mean", "se", "participants"])
        return pd.concat(tables, ignore_index=True)


def headline_results(
    trials: pd.DataFrame, feedback_ms: float, bootstrap: Bootstrap
) -> pd.DataFrame:
    """Summarise the two measures of choice and the four dwell times, where the data have them."""
    tables = [bootstrap.summarise(performance(trials), MEASURES)]
    outcomes = comparable(seen_outcomes(trials, feedback_ms))
    if outcomes["dwell"].any() and not has_graded_outcomes(trials):
        dwell = bootstrap.summarise(dwell_times(outcomes), ["dwell_ms"], ["cell"])
        tables.append(dwell.assign(measure=dwell.pop("cell").astype(str) + "_dwell_ms"))
    return pd.concat(tables, ignore_index=True)


def by_name(summary: pd.DataFrame, key: str) -> dict[str, dict[str, float]]:
    """Return a summary's rows as results.json holds them, under their value in the column `key`."""
    return summary.set_index(key)[["mean", "se", "participants"]].to_dict("index")
