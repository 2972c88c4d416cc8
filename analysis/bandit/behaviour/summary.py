"""Group summaries of people's own values, and the headline results that need no model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from gazebias.analysis.bandit.behaviour.looking import comparable, dwell_times, seen_outcomes
from gazebias.analysis.bandit.behaviour.performance import MEASURES, performance
from gazebias.analysis.resampling import bootstrap_table
from gazebias.sessions.seeds import random_stream


@dataclass(frozen=True)
class Bootstrap:
    """The same people's values always get the same error, wherever the report shows it."""

    draws: int
    seed: int

    def summarise(
        self, people: pd.DataFrame, measures: Iterable[str], by: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Columns: measure, those of `by`, mean, se and participants."""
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
        empty = pd.DataFrame(columns=["measure", *by, "mean", "se", "participants"])
        return pd.concat(tables or [empty], ignore_index=True)


def headline_results(
    trials: pd.DataFrame, feedback_ms: float, bootstrap: Bootstrap
) -> pd.DataFrame:
    """The better-option and reward rates and the four dwell times, where the data have them."""
    tables = [bootstrap.summarise(performance(trials), MEASURES)]
    outcomes = comparable(seen_outcomes(trials, feedback_ms))
    if outcomes["dwell"].any():
        dwell = bootstrap.summarise(dwell_times(outcomes), ["dwell_ms"], ["cell"])
        tables.append(dwell.assign(measure=dwell.pop("cell").astype(str) + "_dwell_ms"))
    return pd.concat(tables, ignore_index=True)


def by_name(summary: pd.DataFrame, key: str) -> dict[str, dict[str, float]]:
    """A summary's rows as results.json holds them."""
    return summary.set_index(key)[["mean", "se", "participants"]].to_dict("index")
