"""The one check that every trial table passes before it is analysed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.tables import cells, rules
from gazebias.sessions.tables.columns import (
    COUNT,
    FLAGS,
    KEY,
    LABELS,
    NAMES,
    NUMBERS,
    REQUIRED,
    Task,
    our_names,
    task_with,
)
from gazebias.sessions.tables.order import first_twin, in_order, trial_name
from gazebias.sessions.tables.places import Places


def check_trials(frame: pd.DataFrame, origin: str = "the table") -> pd.DataFrame:
    """A sorted copy with canonical names and types, or an error naming the faulty row."""
    if frame.index.is_unique:
        places = Places(origin, frame.index, "index")
    else:
        places = Places(origin, range(len(frame)), "position")
    table = frame.set_axis(our_names(list(frame.columns), {}, origin), axis="columns")
    return checked(table.reset_index(drop=True), places, decimal_mark=".")


def task_of(frame: pd.DataFrame) -> Task:
    return task_with(our_names(list(frame.columns), {}, "the table"), "the table")


def analysed_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of a checked table that are neither practice nor aborted."""
    return frame[~frame.filter(FLAGS).eq(1).any(axis=1)].reset_index(drop=True)


def pool_trials(frames_by_origin: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Join checked tables of one task. A column that a table lacks is missing in its rows."""
    origin_of_task = {task_of(frame): origin for origin, frame in frames_by_origin.items()}
    if not origin_of_task:
        raise GazebiasError("There are no trial tables to analyse. Name at least one.")
    if len(origin_of_task) > 1:
        raise GazebiasError(
            f"{origin_of_task['bandit']} holds the bandit task and {origin_of_task['saccade']} "
            "the saccade task. Pool the tables of each task separately."
        )
    pooled = pd.concat(frames_by_origin.values(), ignore_index=True)
    origins = [origin for origin, frame in frames_by_origin.items() for _ in range(len(frame))]
    places = Places("The pooled tables", origins, "in")
    rules.check_participants(pooled, places)
    places.refuse(
        pooled.duplicated(KEY),
        lambda at: (
            f"{trial_name(pooled, at)} is also in {origins[first_twin(pooled, at, KEY)]}. Leave "
            "one table out if it is a copy; otherwise give them different IDs or visit numbers."
        ),
    )
    return pooled.sort_values(KEY, ignore_index=True)


def checked(table: pd.DataFrame, places: Places, decimal_mark: str) -> pd.DataFrame:
    """`check_trials` for a table that already has our column names and a plain index."""
    if "format_version" in table:
        _check_version(table["format_version"], places)
    task = task_with(list(table.columns), places.origin)
    table = _typed(table, task, places, decimal_mark)
    rules.check_participants(table, places)
    rules.check_stray_na(table[["participant"]], places)
    (rules.check_bandit if task == "bandit" else rules.check_saccade)(table, places)
    return in_order(table, places)


def _check_version(column: pd.Series, places: Places) -> None:
    versions = cells.numbers(column, COUNT, places, ".")
    places.refuse(
        versions > FORMAT_VERSION,
        lambda at: (
            f"it is in format {versions[at]:.0f}, and this release reads up to format "
            f"{FORMAT_VERSION}. Update gazebias."
        ),
    )


def _typed(table: pd.DataFrame, task: Task, places: Places, decimal_mark: str) -> pd.DataFrame:
    typed = {}
    for name, column in table.items():
        if name in NUMBERS[task]:
            typed[name] = cells.numbers(column, NUMBERS[task][name], places, decimal_mark)
        elif name in NAMES and name in REQUIRED[task]:
            typed[name] = cells.names(column, places)
        elif name == "choice":
            typed[name] = cells.sides(column, places)
        else:
            typed[name] = cells.labels(column) if name in LABELS else column
    typed.setdefault("visit", np.ones(len(table)))
    flags = (*FLAGS, "forced") if task == "bandit" else FLAGS
    for flag in flags:
        typed[flag] = np.nan_to_num(typed.get(flag, np.zeros(len(table))))
    counters = pd.DataFrame({name: typed[name] for name in ("visit", "trial")})
    rules.require(counters, places, "Fill it in on every row, or delete the row.")
    for name in typed.keys() & {"visit", "trial", "block", "format_version", *flags}:
        typed[name] = cells.whole_if_possible(typed[name])
    return pd.DataFrame(typed)
