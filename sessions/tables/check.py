"""The one check that every trial table passes before it is analysed."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.places import Places, listed
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.tables import marks, outcomes, rules
from gazebias.sessions.tables.columns import BY_CHOICE, REQUIRED, has_outcomes, our_names, task_with
from gazebias.sessions.tables.order import first_twin, in_order, trial_name
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.common import FLAGS, KEY, LEVELS, is_analysed
from gazebias.sessions.trials.kinds import BINARY, COUNT, Number, Text

# Where one of these is absent or empty, it is 0.
SWITCHES = (*FLAGS, "forced")
COUNTERS = ("visit", "trial", "block", "format_version", "excluded", *SWITCHES)


def check_trials(frame: pd.DataFrame, origin: str = "the table") -> pd.DataFrame:
    """A sorted copy with canonical names and types, or an error naming the faulty row."""
    if frame.index.is_unique:
        places = Places(origin, frame.index, "index", notes=list(reading_notes(frame)))
    else:
        places = Places(origin, range(len(frame)), "position", notes=list(reading_notes(frame)))
    table = frame.set_axis(our_names(list(frame.columns), {}, origin), axis="columns")
    return checked(table.reset_index(drop=True), places, decimal_mark=".")


def task_of(frame: pd.DataFrame) -> Task:
    """The task whose columns the table has."""
    return task_with(our_names(list(frame.columns), {}, "the table"), "the table")


def analysed_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of a checked table that are neither practice nor aborted."""
    return frame[is_analysed(frame)].reset_index(drop=True)


def reading_notes(trials: pd.DataFrame) -> list[str]:
    """What was skipped, restored or taken for granted when the table was read."""
    return list(trials.attrs.get("notes", ()))


def unused_columns(trials: pd.DataFrame, used: Collection[str] = ()) -> list[str]:
    """The columns that no analysis reads of its own accord, apart from those in `used`."""
    known = {*schema(task_of(trials)), "original_trial"} - set(LEVELS)
    if "confidence" in trials and trials["confidence"].dtype.kind not in "iuf":
        known.discard("confidence")
    return [name for name in trials if name not in known and name not in used]


def pool_trials(frames_by_origin: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Join checked tables of one task. A column that a table lacks is missing in its rows."""
    origin_of_task = {task_of(frame): origin for origin, frame in frames_by_origin.items()}
    if not origin_of_task:
        raise GazebiasError("There are no trial tables to analyse. Name at least one.")
    if len(origin_of_task) > 1:
        (task, origin), (other_task, other_origin), *_ = sorted(origin_of_task.items())
        raise GazebiasError(
            f"{origin} holds the {task} task and {other_origin} the {other_task} task. Pool the "
            "tables of each task separately."
        )
    pooled = pd.concat(frames_by_origin.values(), ignore_index=True)
    if "source" in pooled:
        pooled["source"] = pooled["source"].fillna("real")
    origins = [origin for origin, frame in frames_by_origin.items() for _ in range(len(frame))]
    places = Places("The pooled tables", origins, "in", notes=[])
    if len(frames_by_origin) > 1:
        main, of_main = analysed_rows(pooled), places.only(is_analysed(pooled))
        rules.check_names(main, of_main)
        if any(map(has_outcomes, origin_of_task)):
            outcomes.check_two_values(main, of_main)
    places.refuse(
        pooled.duplicated(KEY),
        lambda at: (
            f"{trial_name(pooled, at)} is also in {origins[first_twin(pooled, at, KEY)]}. Leave "
            "one table out if it is a copy; otherwise give them different IDs or visit numbers."
        ),
    )
    notes = [note for frame in frames_by_origin.values() for note in reading_notes(frame)]
    return _with_notes(pooled.sort_values(KEY, ignore_index=True), notes)


def checked(table: pd.DataFrame, places: Places, decimal_mark: str) -> pd.DataFrame:
    """`check_trials` for a table that already has our column names and a plain index."""
    if "format_version" in table:
        _check_version(table["format_version"], places)
    task = task_with(list(table.columns), places.origin)
    rules.check_design(table, task, places)
    table, places = _trial_rows(table, task, places, decimal_mark)
    table = marks.checked_marks(marks.restored_ids(table, places), places)
    if has_outcomes(task):
        table = outcomes.by_side(table, places)
    main, of_main = analysed_rows(table), places.only(is_analysed(table))
    rules.check_trials(main, task, of_main)
    marks.check_exclusions(main, of_main)
    for name in set(COUNTERS) & set(table) & set(schema(task)):
        table[name] = cells.whole_if_possible(table[name].to_numpy(float))
    return _with_notes(in_order(table, places), places.notes)


def _with_notes(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    table.attrs = {"notes": tuple(dict.fromkeys(notes))} if notes else {}
    return table


def _check_version(column: pd.Series, places: Places) -> None:
    versions = cells.numbers(column, COUNT, places, ".")
    places.refuse(
        versions > FORMAT_VERSION,
        lambda at: (
            f"it is in format {versions[at]:.0f}, and this release reads up to format "
            f"{FORMAT_VERSION}. Update gazebias."
        ),
    )


def _trial_rows(
    table: pd.DataFrame, task: Task, places: Places, decimal_mark: str
) -> tuple[pd.DataFrame, Places]:
    """The typed rows that are trials. In one that is not analysed, a faulty cell is missing."""
    content = [name for name in (*REQUIRED[task][1:], *BY_CHOICE) if name in table]
    no_trial = cells.is_missing(table["trial"])
    if no_trial.any():
        no_trial &= np.all([cells.is_missing(table[name]) for name in content], axis=0)
    flags = [cells.numbers(table[name], BINARY, places, ".") for name in FLAGS if name in table]
    places = places._replace(excused=np.any([no_trial, *(flag == 1 for flag in flags)], axis=0))
    typed = _typed(table, task, places, decimal_mark)
    skipped = no_trial | (places.excused & typed[KEY[:2]].isna().any(axis=1).to_numpy())
    if len(table) and skipped.all():
        raise GazebiasError(f"{places.origin}: no row holds a trial. Check the file and --column.")
    if skipped.any():
        rows = listed((places.row(at) for at in np.flatnonzero(skipped)), 5)
        places.note(f"skipped for holding no trial ({skipped.sum():,} in all): {rows}.")
        typed, places = typed[~skipped].reset_index(drop=True), places.only(~skipped)
    return typed, places


def _typed(table: pd.DataFrame, task: Task, places: Places, decimal_mark: str) -> pd.DataFrame:
    typed = {}
    for name, column in table.items():
        holds = schema(task)[name].holds if name in schema(task) else None
        if isinstance(holds, Number):
            typed[name] = cells.numbers(column, holds, places, decimal_mark)
        elif holds is Text.NAME:
            typed[name] = cells.names(column, places)
        elif holds is Text.SIDE:
            typed[name] = cells.sides(column, places)
        else:
            typed[name] = cells.labels(column) if holds is Text.LABEL else cells.unboxed(column)
    typed.setdefault("visit", np.ones(len(table)))
    for name in (name for name in SWITCHES if name in schema(task)):
        typed[name] = np.nan_to_num(typed.get(name, np.zeros(len(table))))
    return pd.DataFrame(typed)
