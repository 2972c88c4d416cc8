"""Add what is known about each person, such as their group or age, to a trial table.

A *participants file* has a column `participant`, a row for each person, and any other columns. It
is what `--participants` names, and from Python a DataFrame may take its place. Both come through
`with_participants`, and are tidied and checked alike. Whether a column is fit to compare results
by is decided later, and only if someone does compare by it (analysis/contrasts/factors.py).
"""

from collections import Counter
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.grid import Sought
from gazebias.sessions.spreadsheets.names import check_letter_case, id_key, refuse_repeats, spelling
from gazebias.sessions.spreadsheets.places import Places, listed, quoted
from gazebias.sessions.spreadsheets.read import read_text_table
from gazebias.sessions.tables.check import task_of
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.common import LEVELS, is_analysed
from gazebias.sessions.trials.kinds import Number

# A participants file's path, or the same table as a DataFrame.
Participants: TypeAlias = pd.DataFrame | str | PathLike[str]

# How the reader of tables recognises this file's header row.
HEADER = Sought(
    frozenset({"participant"}), "participants", "such as participant, group, age", fewest_names=1
)
# These columns are found however their names are capitalised, and always hold text.
KNOWN_COLUMNS = ("participant", *LEVELS)


def with_participants(
    trials: pd.DataFrame, participants: Participants, encoding: str = "utf-8"
) -> pd.DataFrame:
    """Return a checked trial table with each person's columns added to their rows.

    Everyone with an analysed trial must be listed. An ID may be spelt as a spreadsheet would leave
    it, such as 2 for 002, if nobody else could be meant.
    """
    if isinstance(participants, pd.DataFrame):
        origin = "The participants table"
        people = _from_data_frame(participants, origin)
    elif isinstance(participants, str | PathLike):
        origin = str(participants)
        people = read_participants(participants, encoding)
    else:
        raise GazebiasError(
            "`participants` must be a file's path or a DataFrame with a row for each person, not "
            f"a {type(participants).__name__}."
        )
    people = people.set_index("participant")

    listed_id = _listed_ids(trials["participant"].unique().tolist(), people.index.tolist())
    unlisted = sorted(set(trials.loc[is_analysed(trials), "participant"]) - set(listed_id))
    if unlisted:
        raise GazebiasError(
            f"{origin} has no row for participant {listed(unlisted)}. Add one, or correct the ID; "
            f"it lists {listed(people.index, 10)}."
        )
    added = people.reindex(trials["participant"].map(listed_id)).set_axis(trials.index)
    # Other labs' tables may have a text such as feedback, which can also describe a whole person.
    trial_columns = [
        name
        for name, column in schema(task_of(trials)).items()
        if column.written or isinstance(column.holds, Number)
    ]
    for name in added:
        if name in trial_columns and name not in LEVELS:
            raise GazebiasError(
                f"{origin} has a column {name}, which has a meaning of its own in a trial table. "
                "Put it there, or rename it."
            )
        if name in trials:
            added[name] = _merged_with_trials_column(trials, added[name], origin)
    return trials.assign(**{name: added[name] for name in added})


def read_participants(path: str | PathLike[str], encoding: str = "utf-8") -> pd.DataFrame:
    """Read a participants file. A column of the lab's own holds numbers if all its cells do."""
    table, places, grid = read_text_table(Path(path), HEADER, encoding)
    table = _with_known_names(table, places)
    decimal_mark = cells.decimal_mark((table[name] for name in table), grid.usual_mark)
    for name in table.columns.difference(KNOWN_COLUMNS):
        table[name] = cells.inferred(table[name], decimal_mark)
    return _checked(table, places)


def _from_data_frame(people: pd.DataFrame, origin: str) -> pd.DataFrame:
    """Check a DataFrame as a file would be. Its IDs may be in its index."""
    places = Places(origin, people.index, "index", notes=[])
    has_ids_in_index = people.index.name == "participant" and "participant" not in people
    table = _with_known_names(people.reset_index(drop=not has_ids_in_index), places)
    if "participant" not in table:
        raise GazebiasError(f"{origin} needs a column called participant. Add or rename it.")
    for name in table.columns.difference(KNOWN_COLUMNS):
        table[name] = cells.unboxed(table[name])
    return _checked(table, places)


def _with_known_names(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Respell headers such as "Group" as ours, and refuse two columns of one name."""
    names = [
        spelling(name) if spelling(name) in KNOWN_COLUMNS else str(name).strip() for name in table
    ]
    refuse_repeats(names, places.origin)
    return table.set_axis(names, axis="columns")


def _checked(people: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Trim all text, make cells such as NA empty, and refuse a person who is listed twice."""
    ids = cells.names(people["participant"], places)
    places.refuse(
        ids.str.casefold().duplicated(),
        lambda at: f"participant {quoted(ids[at])} is listed twice. Keep one row for each person.",
    )
    people = people.assign(participant=ids)
    for name in people.columns.drop("participant"):
        if name in LEVELS or pd.api.types.is_string_dtype(people[name].dtype):
            people[name] = cells.labels(people[name])
        if name in LEVELS:
            check_letter_case(people[[name]], places)
    return people


def _listed_ids(trial_ids: list[str], listed_ids: list[str]) -> dict[str, str]:
    """Map each ID of the trials to its spelling in the list, leaving out those that have none.

    Two spellings match if they differ only in case or leading zeros, and neither has a rival.
    """
    exact = set(trial_ids) & set(listed_ids)
    matches = {name: name for name in exact}
    listed_by_key = _by_unique_key(set(listed_ids) - exact)
    for key, name in _by_unique_key(set(trial_ids) - exact).items():
        if key in listed_by_key:
            matches[name] = listed_by_key[key]
    return matches


def _by_unique_key(ids: set[str]) -> dict[str, str]:
    """Index IDs by their form without case or leading zeros, leaving out any that share one."""
    counts = Counter(map(id_key, ids))
    return {id_key(name): name for name in ids if counts[id_key(name)] == 1}


def _merged_with_trials_column(trials: pd.DataFrame, given: pd.Series, origin: str) -> pd.Series:
    """Let a column that both tables have fill its gaps from either, and refuse a contradiction."""
    recorded = trials[given.name]
    differs = recorded.notna() & given.notna() & (recorded.map(cells.text) != given.map(cells.text))
    if differs.any():
        row = differs.to_numpy().argmax()
        raise GazebiasError(
            f"{origin} gives {given.name} {quoted(given.iloc[row])} for participant "
            f"{trials['participant'].iloc[row]}, but their trials have "
            f"{quoted(recorded.iloc[row])}. Correct one of them, or rename the column."
        )
    return given.where(given.notna(), recorded)
