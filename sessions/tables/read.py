"""Reading a trial table from a file."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.grid import Sought
from gazebias.sessions.spreadsheets.names import spelling
from gazebias.sessions.spreadsheets.places import listed
from gazebias.sessions.spreadsheets.read import read_text_table
from gazebias.sessions.tables.check import checked
from gazebias.sessions.tables.columns import OURS, REQUIRED, our_names, task_with
from gazebias.sessions.tables.values import Values, recoded
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.kinds import Number, Text

TRIALS = Sought(
    frozenset(OURS),
    "trials",
    f"such as {listed(REQUIRED['bandit'])}, or map other names with --column "
    "participant=THEIR_NAME and so on",
    fewest_names=6,
)
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# The two ways in which people stop Excel from dropping an ID's zeros: '007 and ="007".
PROTECTED = re.compile(r"""'(\d+)|="([^"]*)\"""")


def read_trials(
    path: Path | str,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    values: Values | None = None,
) -> pd.DataFrame:
    """The checked table in a file.

    `columns` maps our column names to the file's, as in `{"participant": "Subject"}`, and `values`
    our values to the file's, as in `{"choice": {"left": "1", "right": "2"}}`.
    """
    mapping = columns or {}
    sought = TRIALS._replace(names=TRIALS.names.union(map(spelling, mapping.values())))
    table, places, grid = read_text_table(Path(path), sought, encoding)
    where = f"{grid.origin}, row {grid.header_row}"
    table.columns = names = our_names(list(table.columns), mapping, where)
    known = schema(task_with(names, where))
    table = recoded(table, values or {}, places)
    holds = {name: known[name].holds if name in known else None for name in names}
    numeric = (table[name] for name in names if isinstance(holds[name], Number))
    mark = cells.decimal_mark(numeric, grid.usual_mark)
    for name in (name for name in names if holds[name] in (None, Text.ANY)):
        table[name] = cells.inferred(table[name], mark)
    return checked(table, places, mark)
