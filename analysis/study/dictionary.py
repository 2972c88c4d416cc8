"""tables/columns.csv: what each column of each table of a report holds."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import pandas as pd

from gazebias.analysis.report.blocks import Table
from gazebias.analysis.study.descriptions import DESCRIPTIONS
from gazebias.sessions.settings.study import TASK_NAMES
from gazebias.sessions.trials.columns import schema

USERS_OWN = "A column of the study's own, or a quantity of its own model"


def dictionary_table(tables: Sequence[Table]) -> Table:
    rows = [
        (table.name, table.title, column, description(table.name, column))
        for table in tables
        for column in table.rows
    ]
    described = pd.DataFrame(rows, columns=["table", "title", "column", "description"])
    return Table("columns", "What each column of each table holds", described, shown=False)


def description(table: str, column: str) -> str:
    for task in TASK_NAMES:
        if table == f"{task}_trials" and (own := schema(task).get(column)):
            return own.description + (f" ({own.units})" if own.units else "")
    for tables, columns in DESCRIPTIONS.items():
        if any(fnmatchcase(table, pattern) for pattern in tables.split()):
            for pattern, words in columns.items():
                if fnmatchcase(column, pattern):
                    return words
    return USERS_OWN
