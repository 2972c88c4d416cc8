"""Another lab's codes, such as 1 and 2 for the sides, turned into ours."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import Places, listed
from gazebias.sessions.tables.columns import BY_CHOICE, REWARDS

# For each of our columns: our value, and the value or values that stand for it in the file.
Values = Mapping[str, Mapping[str, str | Sequence[str]]]
EVERY_OUTCOME = "reward"


def value_mapping(options: Iterable[str]) -> Values:
    """What `--value COLUMN:OURS=THEIRS` options ask for, in the form that `read_trials` takes."""
    mapping: dict[str, dict[str, list[str]]] = {}
    for option in options:
        column, _, pair = option.partition(":")
        if "=" not in pair:
            raise GazebiasError(f"--value {option}: write COLUMN:OURS=THEIRS, as in choice:left=1.")
        ours, theirs = pair.split("=", 1)
        mapping.setdefault(column, {}).setdefault(ours, []).append(theirs)
    return mapping


def recoded(table: pd.DataFrame, values: Values, places: Places) -> pd.DataFrame:
    """A table of text with its cells replaced all at once, so that two codes can change places."""
    replacements: dict[str, dict[str, str]] = {}
    for column, codes in values.items():
        for name in _columns_meant(column, list(table), places.origin):
            ours_of = replacements.setdefault(name, {})
            for ours, theirs in codes.items():
                for code in map(_code, theirs if isinstance(theirs, list | tuple) else [theirs]):
                    if ours_of.setdefault(code, cells.text(ours)) != cells.text(ours):
                        raise GazebiasError(
                            f"--value uses {code!r} twice in {name}. Give it one meaning."
                        )
    for name, ours_of in replacements.items():
        rows, texts = cells.distinct(table[name])
        table[name] = cells.spread((ours_of.get(_code(text), text) for text in texts), rows)
    return table


def _columns_meant(column: str, names: list[str], origin: str) -> list[str]:
    meant = [name for name in names if spelling(name) == spelling(column)]
    if spelling(column) == EVERY_OUTCOME:
        meant = [name for name in names if name in (*REWARDS, *BY_CHOICE)]
    if not meant:
        raise GazebiasError(
            f"{origin}: --value {column}:... does not name one of its columns. Use our name for a "
            f"column that --column maps, and choose from {listed(names)}."
        )
    return meant


def _code(cell: object) -> str:
    return cells.name(cells.text(cell)).casefold()
