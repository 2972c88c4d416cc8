"""The one check that every trial table passes before it is analysed, and pooling checked tables.

`checked` lists the steps. A fault stops it with a message that names the row and the remedy.
What it skips or assumes becomes a *note*, which travels with the table in `DataFrame.attrs` and
ends up in the report.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.names import (
    check_letter_case,
    check_stray_na,
    id_key,
    refuse_name,
)
from gazebias.sessions.spreadsheets.places import Places, listed, quoted
from gazebias.sessions.storage.files import FORMAT_VERSION
from gazebias.sessions.tables import layout, marks
from gazebias.sessions.tables.order import first_twin, trial_name, with_unique_numbers
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.common import FLAGS, KEY, LEVELS, is_analysed
from gazebias.sessions.trials.kinds import BINARY, COUNT, Number, Text

# These become integers, unless they have gaps.
COUNTERS = ("visit", "trial", "block", "format_version", "excluded", *FLAGS)


def check_trials(
    frame: pd.DataFrame,
    origin: str = "the table",
    columns: Mapping[str, str] | None = None,
    values: layout.Values | None = None,
) -> pd.DataFrame:
    """Return a checked copy of a DataFrame, or refuse it with the faulty row.

    `origin` is what messages call the table. `columns` and `values` are as for `read_trials`.
    """
    if frame.index.is_unique:
        places = Places(origin, frame.index, "index", reading_notes(frame))
    else:
        places = Places(origin, range(len(frame)), "position", reading_notes(frame))
    table = layout.with_our_names(frame.reset_index(drop=True), columns or {}, origin)
    return checked(layout.with_our_codes(table, values or {}, origin), places, decimal_mark=".")


def checked(table: pd.DataFrame, places: Places, decimal_mark: str) -> pd.DataFrame:
    """Do the work of `check_trials` on a table that has our column names and a plain index."""
    if "format_version" in table:
        _check_version(table["format_version"], places)
    if "participant" not in table:
        raise GazebiasError(
            f"{places.origin}: it needs the column participant, but has {listed(table)}. Add it."
        )
    task = layout.task_with(list(table), places.origin)
    rules = STORED_TASKS[task].table
    layout.refuse_other_design(table, task, places.origin)

    places = places._replace(excused=_is_not_analysed(table, task, places))
    table = _typed(layout.with_numbered_blocks(table, places), task, places, decimal_mark)
    table, places = _without_rows_that_are_no_trial(table, task, places)
    if "trial" not in table:
        table = layout.with_numbered_trials(table, places)
    table = rules.to_our_layout(marks.with_checked_marks(table, places), places)

    _check_keys(analysed_rows(table), task, places.only(is_analysed(table)))
    for name in table.filter(COUNTERS):
        table[name] = cells.whole_if_possible(table[name].to_numpy(float))
    table = with_unique_numbers(table, rules.stretches, places).sort_values(KEY)
    places = places.only(table.index.to_numpy())

    trials, of_trials = analysed_rows(table), places.only(is_analysed(table))
    marks.check_exclusions(trials, of_trials)
    rules.check_rows(trials, of_trials)
    rules.check_whole(trials, of_trials)
    return with_notes(table.reset_index(drop=True), places.notes)


def task_of(frame: pd.DataFrame) -> Task:
    """Return the task whose columns the table has."""
    return layout.task_with(layout.our_names(frame.columns), "the table")


def analysed_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of a checked table that are neither practice nor aborted."""
    return frame[is_analysed(frame)].reset_index(drop=True)


def reading_notes(trials: pd.DataFrame) -> list[str]:
    """List what was skipped, restored or taken for granted when the table was read."""
    return list(trials.attrs.get("notes", ()))


def with_notes(table: pd.DataFrame, notes: Iterable[str]) -> pd.DataFrame:
    """Make these the table's notes, each once, and return the table."""
    distinct = tuple(dict.fromkeys(notes))
    table.attrs = {"notes": distinct} if distinct else {}
    return table


def unused_columns(trials: pd.DataFrame, used: Collection[str] = ()) -> list[str]:
    """List the columns that no analysis reads of its own accord, apart from those in `used`."""
    task = task_of(trials)
    read = {*schema(task), "original_trial"} - {*LEVELS, *STORED_TASKS[task].table.unread(trials)}
    return [name for name in trials if name not in read and name not in used]


def pool_trials(frames_by_origin: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Join checked tables of one task. A column that a table lacks is missing in its rows."""
    task = _only_task(frames_by_origin)
    pooled = pd.concat(frames_by_origin.values(), ignore_index=True)
    if "source" in pooled:
        pooled["source"] = pooled["source"].fillna("real")
    origins = [origin for origin, frame in frames_by_origin.items() for _ in range(len(frame))]
    places = Places("The pooled tables", origins, "in", notes=[])
    places.refuse(
        pooled.duplicated(KEY),
        lambda row: (
            f"{trial_name(pooled, row)} is also in {origins[first_twin(pooled, row, KEY)]}. Leave "
            "one table out if it is a copy; otherwise give them different IDs or visit numbers."
        ),
    )
    pooled = pooled.sort_values(KEY)
    if len(frames_by_origin) > 1:
        trials = analysed_rows(pooled)
        of_trials = places.only(pooled.index.to_numpy()).only(is_analysed(pooled))
        _check_names(trials, task, of_trials)
        STORED_TASKS[task].table.check_whole(trials, of_trials)
    notes = [note for frame in frames_by_origin.values() for note in reading_notes(frame)]
    return with_notes(pooled.reset_index(drop=True), notes)


def _only_task(frames_by_origin: Mapping[str, pd.DataFrame]) -> Task:
    origin_of_task = {task_of(frame): origin for origin, frame in frames_by_origin.items()}
    if not origin_of_task:
        raise GazebiasError("There are no trial tables to analyse. Name at least one.")
    task, *other_tasks = sorted(origin_of_task)
    if other_tasks:
        raise GazebiasError(
            f"{origin_of_task[task]} holds the {task} task and {origin_of_task[other_tasks[0]]} "
            f"the {other_tasks[0]} task. Pool the tables of each task separately."
        )
    return task


def _check_version(column: pd.Series, places: Places) -> None:
    versions = cells.numbers(column, COUNT, places, ".")
    places.refuse(
        versions > FORMAT_VERSION,
        lambda row: (
            f"it is in format {versions[row]:.0f}, and this release reads up to format "
            f"{FORMAT_VERSION}. Update gazebias."
        ),
    )


def _is_no_trial(table: pd.DataFrame, task: Task) -> NDArray[np.bool_]:
    """Say which rows have no trial number, stimuli or choice, as for a page of instructions."""
    is_empty = np.ones(len(table), bool)
    for name in table.filter(["trial", *STORED_TASKS[task].table.content]):
        is_empty[is_empty] = cells.is_missing(table[name][is_empty])
    return is_empty


def _is_not_analysed(table: pd.DataFrame, task: Task, places: Places) -> NDArray[np.bool_]:
    """Say which rows of an untyped table are practice, aborted or no trial."""
    is_left_out = _is_no_trial(table, task)
    for flag in table.filter(FLAGS):
        is_left_out |= cells.numbers(table[flag], BINARY, places, ".") == 1
    return is_left_out


def _typed(table: pd.DataFrame, task: Task, places: Places, decimal_mark: str) -> pd.DataFrame:
    """Convert each column to what it holds. In an excused row, a faulty cell becomes missing."""
    typed = {}
    for name, column in table.items():
        holds = schema(task)[name].holds if name in schema(task) else None
        if isinstance(holds, Number):
            typed[name] = cells.numbers(column, holds, places, decimal_mark)
        elif holds is Text.NAME:
            typed[name] = cells.names(column, places)
        elif holds is Text.NAME_OR_EMPTY:
            typed[name] = cells.optional_names(column)
        elif holds is Text.LABEL:
            typed[name] = cells.labels(column)
        else:
            typed[name] = cells.unboxed(column)
    typed.setdefault("visit", np.ones(len(table)))
    for flag in FLAGS:
        typed[flag] = np.nan_to_num(typed.get(flag, np.zeros(len(table))))
    return pd.DataFrame(typed)


def _without_rows_that_are_no_trial(
    table: pd.DataFrame, task: Task, places: Places
) -> tuple[pd.DataFrame, Places]:
    """Skip, with a note, the rows that hold no trial, and the excused ones that are nobody's."""
    is_nobodys = table[["participant", "visit"]].isna().any(axis=1).to_numpy()
    skipped = places.excused & (_is_no_trial(table, task) | is_nobodys)
    if not skipped.any():
        return table, places
    if skipped.all():
        raise GazebiasError(f"{places.origin}: no row holds a trial. Check the file and --column.")
    rows = listed((places.row(position) for position in np.flatnonzero(skipped)), 5)
    places.note(f"skipped for holding no trial ({skipped.sum():,} in all): {rows}.")
    return table[~skipped].reset_index(drop=True), places.only(~skipped)


def _check_keys(trials: pd.DataFrame, task: Task, places: Places) -> None:
    """Refuse analysed rows of which it is unclear whose they are, or when they were played."""
    places.require(trials[["visit", "trial"]], "Fill it in on every row, or delete the row.")
    _check_names(trials, task, places)
    check_stray_na(trials[["participant"]], places)


def _check_names(trials: pd.DataFrame, task: Task, places: Places) -> None:
    """Refuse two spellings of one person or level.

    7 and 007 are two people only if both did a trial of the same number, and did it differently.
    """
    for column in trials.filter(["participant", *LEVELS]):
        check_letter_case(trials[[column]], places)
    spellings = defaultdict(list)
    for participant in trials["participant"].unique():
        spellings[id_key(participant)].append(participant)
    for alike in spellings.values():
        if len(alike) < 2:
            continue
        if reason := _why_one_person(trials[trials["participant"].isin(alike)], task):
            refuse_name(
                trials[["participant"]],
                min(alike, key=len),
                f"may be {quoted(max(alike, key=len))} without its zeros, since {reason}. Leave "
                "out a copy, spell them alike if they are the same, or rename one.",
                places,
            )


def _why_one_person(trials: pd.DataFrame, task: Task) -> str | None:
    """Give the reason to think that the IDs in these rows are one person's, if there is one."""
    trials = trials.drop_duplicates(KEY)
    shared = trials[trials.duplicated(["visit", "trial"], keep=False)]
    if shared.empty:
        return "they share no trial"
    played = shared.filter(["visit", "trial", "rt_ms", *STORED_TASKS[task].table.content])
    # Numbers are rounded first, because a spreadsheet saves them as it shows them.
    is_copied_visit = played.round().duplicated(keep=False).groupby(shared["visit"]).all()
    return "they have the very same trials" if is_copied_visit.any() else None
