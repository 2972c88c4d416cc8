"""Settle which columns each task's results are compared by, before `analyze` does any long work.

This joins the participants file to the trial tables, refuses a comparison that cannot be made, and
lists the columns that no analysis reads. The report names those, because a column that is part of
the design and goes unread has had its levels pooled.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.contrasts.compared_by import ComparedBy, require_references
from gazebias.analysis.contrasts.factors import DEFAULT_COLUMNS, Factor, columns_to_compare
from gazebias.analysis.contrasts.overlap import overlap_warnings, overlaps_among
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.tables import analysed_rows, unused_columns, with_participants
from gazebias.sessions.tables.participants import Participants


class Compared(NamedTuple):
    """What an analysis compares, and what it leaves unread."""

    # Each task's trial table, with the participants file's columns added.
    trials: dict[str, pd.DataFrame]
    # The columns that each task's results are compared by.
    by: dict[str, ComparedBy]
    # The columns that hold something, and that neither a comparison nor a model reads.
    unused: list[str]
    # Warnings about compared columns that nearly follow from each other.
    overlaps: list[str]

    @property
    def note(self) -> str:
        """The warning about unused columns, for the terminal and the report."""
        return (
            f"No analysis read these columns: {', '.join(self.unused)}. If one is part of the "
            "design, its levels were pooled; compare them with --by."
        )


def compared(
    tables: Mapping[str, pd.DataFrame],
    asked_for: Sequence[str],
    participants: Participants | None,
    models: Sequence[Model],
    encoding: str,
    references: Mapping[str, object] | None = None,
) -> Compared:
    """Plan the comparisons of each task's checked table, or raise if one cannot be made.

    `asked_for` are the columns and formulas of `--by`, which add to the columns that are compared
    by default. `encoding` is that of the participants file, and `references` are by column.
    """
    trials = dict(tables)
    if participants is not None:
        for task, table in tables.items():
            trials[task] = with_participants(table, participants, encoding)

    analysed = {task: analysed_rows(table) for task, table in trials.items()}
    known_columns = [name for table in trials.values() for name in table]
    asked = ComparedBy.parse(asked_for, known_columns, references)
    _require_parameters(asked, models)
    varying_somewhere = {
        name for name in asked for rows in analysed.values() if _varies(rows, name)
    }
    by = {task: ComparedBy() for task in trials}
    all_factors: list[Factor] = []
    overlaps: list[str] = []
    for task, rows in analysed.items():
        if rows.empty:
            continue
        # A column may belong to one task alone. One that varies in no task stays in the list, so
        # that the user hears what is wrong with it.
        wanted = [name for name in asked if _varies(rows, name) or name not in varying_somewhere]
        by[task] = asked.with_columns(columns_to_compare(rows, wanted))
        factors = by[task].predictors(rows).factors
        all_factors += factors.values()
        overlaps += overlap_warnings(overlaps_among(factors, rows))
    require_references(asked.references, all_factors)

    read_by_models = [
        fact.removeprefix("column ") for model in models for fact in model.step.all_facts
    ]
    unused = [
        name
        for task, table in trials.items()
        for name in unused_columns(table, [*by[task], *read_by_models])
        if _says_something(table[name])
    ]
    return Compared(trials, by, list(dict.fromkeys(unused)), list(dict.fromkeys(overlaps)))


def _require_parameters(asked: ComparedBy, models: Sequence[Model]) -> None:
    """Refuse a formula for a parameter that no model has, as it would be ignored."""
    known = dict.fromkeys(name for model in models for name in model.parameters)
    for name in asked.by_parameter:
        if name not in known:
            raise GazebiasError(
                f"--by names the parameter {name!r}, which none of the models has. Choose from "
                f"{', '.join(known)}, or give only the columns."
            )


def _varies(table: pd.DataFrame, name: str) -> bool:
    return name in table and table[name].nunique() > 1


def _says_something(column: pd.Series) -> bool:
    """An empty column hides no design, and nor does a group or condition that everyone shares."""
    if column.name in DEFAULT_COLUMNS:
        return column.nunique(dropna=False) > 1
    return bool(column.notna().any())
