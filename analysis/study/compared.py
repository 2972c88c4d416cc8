"""Which columns each task is compared by, and which columns no analysis reads."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.contrasts.factors import columns_to_compare, factor_of
from gazebias.analysis.contrasts.matrices import crossed
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.tables import (
    analysed_rows,
    read_participants,
    unused_columns,
    with_participants,
)


class Compared(NamedTuple):
    """`trials` and `by` are by task."""

    trials: dict[str, pd.DataFrame]
    by: dict[str, list[str]]
    unused: list[str]

    @property
    def note(self) -> str:
        return (
            f"No analysis read these columns: {', '.join(self.unused)}. If one is part of the "
            "design, its levels were pooled; compare them with --by."
        )


def compared(
    tables: Mapping[str, pd.DataFrame],
    asked_for: Sequence[str],
    participants: Path | pd.DataFrame | None,
    models: Sequence[Model],
    encoding: str,
) -> Compared:
    """Raises before the long work if a comparison cannot be made."""
    trials = dict(tables)
    if participants is not None:
        is_table = isinstance(participants, pd.DataFrame)
        people = participants if is_table else read_participants(participants, encoding)
        trials = {task: with_participants(table, people) for task, table in trials.items()}
    rows = {task: own for task, table in trials.items() if len(own := analysed_rows(table))}
    by: dict[str, list[str]] = {task: [] for task in trials}
    for task, own in rows.items():
        # A column may belong to one task alone, as `forced` does.
        elsewhere = [n for n in asked_for if any(_varies(table, n) for table in rows.values())]
        by[task] = columns_to_compare(
            own, [n for n in asked_for if _varies(own, n) or n not in elsewhere]
        )
        crossed({name: factor_of(own, name) for name in by[task]}, own)
    read = [fact.removeprefix("column ") for model in models for fact in model.step.all_facts]
    unused = [
        name
        for task, table in trials.items()
        for name in unused_columns(table, [*by[task], *read])
        if table[name].notna().any()
        and not (name in ("group", "condition") and table[name].nunique(False) == 1)
    ]
    return Compared(trials, by, list(dict.fromkeys(unused)))


def _varies(table: pd.DataFrame, name: str) -> bool:
    return name in table and table[name].nunique() > 1
