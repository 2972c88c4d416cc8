"""The saccade analysis as tidy tables."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.behaviour.shares import belief_rows, share_of
from gazebias.analysis.saccade.behaviour.weights import weight_rows
from gazebias.analysis.saccade.fitting.posterior import ACCOUNTS
from gazebias.analysis.saccade.fitting.summary import FitSummary
from gazebias.analysis.saccade.verdict.people import Person, pool_people

EXCESS = "excess"


def people_table(people: list[Person], fits: list[FitSummary]) -> pd.DataFrame:
    baselines = {each.person.name: each.exact_baseline for each in fits}
    return pd.DataFrame(
        {
            "participant": person.name,
            "trials": len(person.trials),
            "accuracy": person.accuracy.share,
            "informative": person.confirmatory.count,
            "confirmatory": person.confirmatory.share,
            "low": person.confirmatory.low,
            "high": person.confirmatory.high,
            "p_value": person.confirmatory.p_value,
            "exact_baseline": baselines.get(person.name, np.nan),
            "verdict": person.verdict,
        }
        for person in people
    )


def accuracy_table(people: list[Person]) -> pd.DataFrame:
    return pd.DataFrame({"participant": each.name, **asdict(each.accuracy)} for each in people)


def weights_table(people: list[Person]) -> pd.DataFrame:
    tables = {person.name: weight_rows(person.weights) for person in people}
    return pd.concat(tables, names=["participant"]).reset_index(level=0).reset_index(drop=True)


def beliefs_table(people: list[Person]) -> pd.DataFrame:
    return pd.concat(belief_rows(each.trials, each.weights.coefficients) for each in people)


def coefficients_table(people: list[Person]) -> pd.DataFrame:
    return pd.DataFrame(
        {"participant": person.name, "predictor": name, **effect.as_dict()}
        for person in people
        for name, effect in (person.coefficients | {EXCESS: person.excess}).items()
        if effect
    )


def breakdown_tables(
    people: list[Person], by: str, levels: list[int] | list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each person's share at each level of a column of their saccades, and the group's."""
    own_rows, group_rows = [], []
    for level in levels:
        shares = [
            share_of(person.saccades.loc[person.saccades[by] == level, "confirmatory"])
            for person in people
        ]
        for person, own in zip(people, shares, strict=True):
            own_rows.append((person.name, by, level, own.count, own.share, own.low, own.high))
        if group := pool_people(shares):
            count = sum(own.count for own in shares)
            group_rows.append((by, level, count, group.estimate, group.low, group.high))
    columns = ["by", "level", "informative", "confirmatory", "low", "high"]
    return (
        pd.DataFrame(own_rows, columns=["participant", *columns]),
        pd.DataFrame(group_rows, columns=columns),
    )


def parameters_table(fits: list[FitSummary]) -> pd.DataFrame:
    return pd.DataFrame(
        {"participant": each.person.name, "parameter": name, **asdict(interval)}
        for each in fits
        for name, interval in each.fit.intervals.items()
    )


def comparison_table(fits: list[FitSummary]) -> pd.DataFrame:
    """Base-10 logarithms of the Bayes factors for the sampling observer against each rival."""
    rows = []
    for each in fits:
        evidence = each.fit.log_evidence
        factors = {
            f"against_{rival}": (evidence[ACCOUNTS[0]] - evidence[rival]) / np.log(10)
            for rival in ACCOUNTS[1:]
        }
        rows.append(
            {
                "participant": each.person.name,
                **factors,
                "account": each.fit.account,
                "not_ruled_out": ", ".join(each.fit.plausible_accounts),
                "predicted_accuracy": each.predicted_accuracy,
                "predicted_confirmatory": each.predicted_confirmatory,
                "misfits": each.misfits,
            }
        )
    return pd.DataFrame(rows)
