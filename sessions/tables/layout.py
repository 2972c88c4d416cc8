"""Turning another lab's layout into ours: its column names, its codes, and what it leaves out.

The user says what their names and codes mean, with --column OURS=THEIRS and
--value COLUMN:OURS=THEIRS. Nothing is guessed from a similar name. This module has the part that
is the same for every task; a task's own part is its `TaskTable.to_our_layout`.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.names import refuse_repeats, spelling
from gazebias.sessions.spreadsheets.places import Places, listed
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.common import LEVELS

# For each of our columns: our value, and the value or values that stand for it in the file.
Values = Mapping[str, Mapping[str, str | Sequence[str]]]

# The name of each column that the reader knows, by its `spelling`.
OURS = {
    spelling(name): name
    for task in STORED_TASKS
    for name, column in schema(task).items()
    if column.holds
}
# A table's task is known only once its columns have our names, so these hold for every task.
# `TaskTable` says what each is.
_TABLES = [stored.table for stored in STORED_TASKS.values()]
COPIED = {name for table in _TABLES for name in table.copied}
KEPT = {name for table in _TABLES for name in table.kept}
COLUMN_GROUPS = {group: names for table in _TABLES for group, names in table.column_groups.items()}
# How alike two names must be for one to count as a slip for the other, on difflib's scale to 1.
SLIP_LIKENESS = 0.85
# What labs call these two columns, as `spelling` gives it.
PARTICIPANT_NAMES = re.compile(
    r"(subj(ect)?|sub|participant|ppt?n?|vp|person|user|worker|prolific)"
    r"(p?id|idx|n[or]|num(ber)?|code|name)?|[ps]?id"
)
TRIAL_NAMES = re.compile(r"trials?(id|idx|index|n[or]?|num(ber)?|count)")


def column_mapping(options: Iterable[str]) -> dict[str, str]:
    """Turn the texts of --column OURS=THEIRS into the form that `read_trials` takes."""
    mapping: dict[str, str] = {}
    for option in options:
        ours, equals, theirs = option.partition("=")
        if not equals:
            raise GazebiasError(f"--column {option}: write OURS=THEIRS, as in participant=subject.")
        if mapping.setdefault(ours, theirs) != theirs:
            raise GazebiasError(f"--column names {ours} twice. Give it one of their columns.")
    return mapping


def value_mapping(options: Iterable[str]) -> Values:
    """Turn the texts of --value COLUMN:OURS=THEIRS into the form that `read_trials` takes."""
    mapping: dict[str, dict[str, list[str]]] = {}
    for option in options:
        column, _, pair = option.partition(":")
        if "=" not in pair:
            raise GazebiasError(f"--value {option}: write COLUMN:OURS=THEIRS, as in choice:left=1.")
        ours, theirs = pair.split("=", 1)
        mapping.setdefault(column, {}).setdefault(ours, []).append(theirs)
    return mapping


def our_names(header: Iterable[object]) -> list[str]:
    """Return a header with our columns in our spelling. Other names are kept."""
    return [OURS.get(spelling(name), str(name).strip()) for name in header]


def with_our_names(table: pd.DataFrame, mapping: Mapping[str, str], where: str) -> pd.DataFrame:
    """Rename the columns by `mapping`, which goes from our names to the table's.

    Our name may be any that a model reads. A column whose name is thereby given to another gets
    the prefix unmapped_. `where` starts each message.
    """
    header, names = list(table.columns), our_names(table.columns)
    refuse_repeats(names, where)
    targets = {_our_name(ours, theirs): theirs for ours, theirs in mapping.items()}
    renamed: dict[int, str] = {}  # By a column's position, its new name.
    copied: dict[str, int] = {}  # By a new column's name, the position of its original.
    # A level may be taken from a column that also serves as something else, so levels come last.
    for ours in sorted(targets, key=lambda name: name in LEVELS):
        position = _position(header, ours, targets, where)
        serves_twice = position in renamed or names[position] in KEPT
        if ours in COPIED or (ours in LEVELS and serves_twice):
            copied[ours] = position
        elif renamed.setdefault(position, ours) != ours:
            raise GazebiasError(
                f"{where}: --column uses {targets[ours]!r} twice. Give it one meaning."
            )
    # A copy is needed only if the column has another use. Otherwise it is simply renamed.
    for ours, position in list(copied.items()):
        has_own_meaning = names[position] in OURS.values() and names[position] != ours
        if position not in renamed and not has_own_meaning:
            renamed[position] = ours
            del copied[ours]
    names = [
        renamed.get(position, f"unmapped_{name}" if name in targets else name)
        for position, name in enumerate(names)
    ]
    refuse_repeats(names, where)
    copies = {ours: table.iloc[:, position] for ours, position in copied.items()}
    return table.set_axis(names, axis="columns").assign(**copies)


def with_our_codes(table: pd.DataFrame, values: Values, origin: str) -> pd.DataFrame:
    """Replace the codes that `values` names, all at once, so that two can change places."""
    replacements: dict[str, dict[str, str]] = {}
    for column, codes in values.items():
        for name in _columns_meant(column, list(table), origin):
            ours_of_code = replacements.setdefault(name, {})
            for ours, theirs in codes.items():
                for code in map(_code, theirs if isinstance(theirs, list | tuple) else [theirs]):
                    if ours_of_code.setdefault(code, cells.text(ours)) != cells.text(ours):
                        raise GazebiasError(
                            f"--value uses {code!r} twice in {name}. Give it one meaning."
                        )
    recoded = {}
    for name, ours_of_code in replacements.items():
        rows, texts = cells.distinct(table[name])
        recoded[name] = cells.spread((ours_of_code.get(_code(text), text) for text in texts), rows)
    return table.assign(**recoded)


def task_with(names: Collection[str], where: str) -> Task:
    """Return the one task that a table with these columns can hold, or say what it lacks."""
    lacking = {task: stored.table.lacking(names) for task, stored in STORED_TASKS.items()}
    complete = [task for task in lacking if not lacking[task]]
    if len(complete) > 1:
        raise GazebiasError(f"{where}: it has the columns of both tasks. Give each its own table.")
    if complete:
        return complete[0]
    task = max(lacking, key=lambda task: len(STORED_TASKS[task].table.columns.keys() & set(names)))
    refuse_other_design(pd.DataFrame(dict.fromkeys(names, (1,))), task, where)
    raise GazebiasError(
        f"{where}: a {task} table needs the column {listed(lacking[task])}, but this one has "
        f"{listed(names)}. Add it, or name the column that holds it with "
        f"--column {lacking[task][0]}=THEIR_NAME. {STORED_TASKS[task].table.columns_hint}".strip()
    )


def refuse_other_design(table: pd.DataFrame, task: Task, where: str) -> None:
    """Refuse a table whose trials held more than the analysis knows of, such as a third arm."""
    rules = STORED_TASKS[task].table
    for name in table:
        is_beyond = name not in schema(task) and re.fullmatch(rules.other_design, spelling(name))
        if is_beyond and not cells.is_missing(table[name]).all():
            raise GazebiasError(
                f"{where}: the column {name} shows another design than the one that gazebias can "
                f"analyse, which has {rules.design}. If the column means something else, rename it."
            )


def with_participant(table: pd.DataFrame, name: str, places: Places) -> pd.DataFrame:
    """Take a table without the column `participant` to be the trials of one person, `name`."""
    for column in table:
        if PARTICIPANT_NAMES.fullmatch(spelling(column)) and 1 < table[column].nunique() < len(
            table
        ):
            raise GazebiasError(
                f"{places.origin}: it has no column participant, but {column} may tell people "
                f"apart. If so, add --column participant={column}. If not, rename it."
            )
    places.note("it has no column participant, so it is taken as one person, named after the file.")
    return table.assign(participant=name)


def with_numbered_blocks(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Number blocks that have names, such as learning and transfer, and keep those in block_name.

    A column with any number in it is left alone, so that a slip there is still refused.
    """
    if "block" not in table or table["block"].dtype.kind in "iuf":
        return table
    block_names = cells.labels(table["block"])
    codes, in_order = pd.factorize(block_names)
    if in_order.empty or in_order.str.fullmatch(cells.PLAIN.pattern).any():
        return table
    places.note(
        f"the blocks have names ({listed(in_order, 5)}), and are numbered from 1 in that order. "
        "The names are in block_name."
    )
    return table.assign(block=np.where(codes < 0, np.nan, codes + 1), block_name=block_names)


def with_numbered_trials(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """Number the typed rows of a table without the column `trial` in their order."""
    by_visit = table.groupby(["participant", "visit"], dropna=False)
    for column in table:
        if TRIAL_NAMES.fullmatch(spelling(column)):
            is_numeric = table[column].dtype.kind in "iuf"
            if is_numeric and (by_visit[column].diff() <= 0).any():
                raise GazebiasError(
                    f"{places.origin}: it has no column trial, and its rows are not in the order "
                    f"of {column}. If that numbers the trials, add --column trial={column}. If "
                    "not, rename it."
                )
    places.note("it has no column trial, so the rows are taken to be in the order of play.")
    return table.assign(trial=by_visit.cumcount() + 1.0)


def _our_name(name: str, theirs: str) -> str:
    """Return our spelling of the first name in a --column. A new name is for a model to read."""
    if spelling(name) in OURS:
        return OURS[spelling(name)]
    # Sharing "left_" or "right_" does not make two names alike.
    side = re.match(r"(left_|right_)?", name)
    prefix = side[0] if side else ""
    endings = [ours.removeprefix(prefix) for ours in OURS.values() if ours.startswith(prefix)]
    close = get_close_matches(name.removeprefix(prefix), endings, 1, SLIP_LIKENESS)
    if close or not name.isidentifier():
        example = prefix + close[0] if close else "participant"
        raise GazebiasError(
            f"--column {name}={theirs}: gazebias has no column {name!r}. Our name comes first, "
            f"such as {example}, or the name under which a model reads the column."
        )
    return name


def _position(header: Sequence[object], ours: str, targets: Mapping[str, str], where: str) -> int:
    """Find the column that `targets` gives for `ours`, by its own name or one that it was given."""
    theirs = targets[ours]
    names = [theirs, targets.get(theirs)] if ours in COPIED else [theirs]
    for name in filter(None, names):
        if name in header:
            return header.index(name)
        alike = [position for position, own in enumerate(header) if spelling(own) == spelling(name)]
        if len(alike) == 1:
            return alike[0]
    raise GazebiasError(
        f"{where}: --column {ours}={theirs} does not name one of its columns. "
        f"Choose from {listed(header)}."
    )


def _columns_meant(column: str, names: list[str], origin: str) -> list[str]:
    """List the columns to which a --value applies: the one that it names, or a group of them."""
    meant = [name for name in names if spelling(name) == spelling(column)]
    if spelling(column) in COLUMN_GROUPS:
        meant = [name for name in names if name in COLUMN_GROUPS[spelling(column)]]
    if not meant:
        raise GazebiasError(
            f"{origin}: --value {column}:... does not name one of its columns. Use our name for a "
            f"column that --column maps, and choose from {listed(names)}."
        )
    return meant


def _code(cell: object) -> str:
    """Return a code in a form that ignores letter case, and makes 1 and 1.0 the same."""
    return cells.name(cells.text(cell)).casefold()
