"""A file of what is known about each participant, such as their group or age."""

from collections import Counter
from pathlib import Path

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.grid import Sought
from gazebias.sessions.spreadsheets.names import (
    check_letter_case,
    id_key,
    refuse_repeats,
    spelling,
)
from gazebias.sessions.spreadsheets.places import Places, listed, quoted
from gazebias.sessions.spreadsheets.read import read_text_table
from gazebias.sessions.tables.check import task_of
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.common import LEVELS, is_analysed

PEOPLE = Sought(
    frozenset({"participant"}), "participants", "such as participant, group, age", fewest_names=1
)


def read_participants(path: Path | str, encoding: str = "utf-8") -> pd.DataFrame:
    """A row for each person: `participant` as text, and other columns as numbers if they are."""
    table, places, grid = read_text_table(Path(path), PEOPLE, encoding)
    ours = ("participant", *LEVELS)
    table.columns = [spelling(name) if spelling(name) in ours else name for name in table]
    refuse_repeats(list(table), grid.origin)
    mark = cells.decimal_mark((table[name] for name in table), grid.usual_mark)
    for name in table.columns.difference(ours):
        table[name] = cells.inferred(table[name], mark)
    return _checked(table, places)


def with_participants(
    trials: pd.DataFrame, people: pd.DataFrame, origin: str = "The participants file"
) -> pd.DataFrame:
    """A checked table with each person's columns added to their rows. 2 is taken for 002."""
    if "participant" not in people:
        raise GazebiasError(f"{origin} needs a column called participant. Add or rename it.")
    places = Places(origin, people.index, "index", notes=[])
    people = _checked(people.reset_index(drop=True), places).set_index("participant")
    listed_as = _matched(trials["participant"].unique().tolist(), people.index.tolist())
    if absent := sorted(set(trials.loc[is_analysed(trials), "participant"]) - set(listed_as)):
        raise GazebiasError(
            f"{origin} has no row for participant {listed(absent)}. Add one, or correct the ID; "
            f"it lists {listed(people.index, 10)}."
        )
    added = people.reindex(trials["participant"].map(listed_as)).set_axis(trials.index)
    for name in added:
        if name in schema(task_of(trials)) and name not in LEVELS:
            raise GazebiasError(
                f"{origin} has a column {name}, which has a meaning of its own in a trial table. "
                "Put it there, or rename it."
            )
        if name in trials:
            added[name] = _agreed(trials, added[name], origin)
    return trials.assign(**{str(name): added[name] for name in added})


def _checked(people: pd.DataFrame, places: Places) -> pd.DataFrame:
    levels = {name: cells.labels(people[name]) for name in LEVELS if name in people}
    people = people.assign(participant=cells.names(people["participant"], places), **levels)
    ids = people["participant"]
    places.refuse(
        ids.str.casefold().duplicated(),
        lambda at: f"participant {quoted(ids[at])} is listed twice. Keep one row for each person.",
    )
    for name in levels:
        check_letter_case(people[[name]], places)
    return people


def _matched(ids: list[str], listed_ids: list[str]) -> dict[str, str]:
    """Each ID's spelling in the list. One that is spelt otherwise must be the only candidate."""
    exact = set(ids) & set(listed_ids)
    ours, theirs = (_by_unique_key(set(names) - exact) for names in (ids, listed_ids))
    return {name: name for name in exact} | {ours[key]: theirs[key] for key in ours.keys() & theirs}


def _by_unique_key(ids: set[str]) -> dict[str, str]:
    counts = Counter(map(id_key, ids))
    return {id_key(name): name for name in ids if counts[id_key(name)] == 1}


def _agreed(trials: pd.DataFrame, given: pd.Series, origin: str) -> pd.Series:
    own = trials[given.name]
    differs = own.notna() & given.notna() & (own.map(cells.text) != given.map(cells.text))
    if differs.any():
        at = differs.to_numpy().argmax()
        raise GazebiasError(
            f"{origin} gives {given.name} {quoted(given.iloc[at])} for participant "
            f"{trials['participant'].iloc[at]}, but their trials have {quoted(own.iloc[at])}. "
            "Correct one of them, or rename the column."
        )
    return given.where(given.notna(), own)
