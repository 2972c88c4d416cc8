"""What a reader must know about the data before trusting the models."""

from collections.abc import Iterator, Mapping

import pandas as pd

from gazebias.analysis.bandit.choices import (
    DWELLS,
    answered,
    by_side,
    has_gaze,
)

FEW_PEOPLE = 5
FEW_TRIALS = 40


def lost_gaze_count(trials: pd.DataFrame) -> int:
    """Answered trials in which the dwell on a shown outcome is missing."""
    table = answered(trials)
    is_lost = pd.isna(by_side(table, "_dwell")) & pd.notna(by_side(table, "_reward"))
    return int(is_lost.any(axis=1).sum())


def data_notes(trials: pd.DataFrame, skipped: Mapping[str, str]) -> Iterator[str]:
    table = answered(trials)
    people = table.groupby("participant")
    if missed := len(trials) - len(table):
        yield f"Missed trials, from which the models learn nothing: {missed}."
    if people.ngroups < FEW_PEOPLE:
        yield (
            f"With fewer than {FEW_PEOPLE} participants, group means and scales lean heavily on "
            "the priors, and a bias must be large to be found."
        )
    if names := _names(people.size() < FEW_TRIALS):
        yield (
            f"These participants made fewer than {FEW_TRIALS} choices, so their estimates mostly "
            f"reflect the group and the priors: {names}."
        )
    if names := _names(people["choice"].nunique() == 1):
        yield f"These participants always pressed the same key: {names}."
    for reason in dict.fromkeys(skipped.values()):
        yield f"{reason}: {', '.join(name for name in skipped if skipped[name] == reason)}."
    if has_gaze(table):
        yield from _gaze_notes(table)


def _gaze_notes(table: pd.DataFrame) -> Iterator[str]:
    if lost := lost_gaze_count(table):
        yield (
            f"Gaze was lost in {lost} of {len(table)} trials. For the gaze models, each missing "
            "dwell is that person's mean for the same choice and reward."
        )
    if names := _names(table[DWELLS].isna().all(axis=1).groupby(table["participant"]).all()):
        yield f"These participants have no gaze at all, and were given the group's means: {names}."


def _names(applies: pd.Series) -> str:
    return ", ".join(applies.index[applies])
