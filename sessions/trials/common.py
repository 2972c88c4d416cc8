"""What the trial tables of both tasks have in common, and how a task describes its own.

A trial table has one row for each trial. Its *analysed* rows are those that are marked neither as
practice nor as aborted.
"""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.spreadsheets.places import Places
from gazebias.sessions.trials.kinds import Column

# Together, these columns identify a trial. A checked table is sorted by them.
KEY = ["participant", "visit", "trial"]
# A 1 in either of these columns keeps a row out of every analysis.
FLAGS = ("practice", "aborted")
# The columns that name the levels of a design.
LEVELS = ("condition", "group")
# A chance this small is taken as proof that a table is not what it claims to be. It is so low
# because hundreds of parts of a table may be tested, and a sound table must never be refused.
IMPLAUSIBLE = 1e-9


class TaskTable(NamedTuple):
    """What the table reader (sessions/tables/) needs to know of one task.

    Each task's folder has one, in table_rules.py, and sessions/tasks.py lists them.

    Attributes:
        columns: The task's own columns.
        content: The columns that say what a trial showed and what the participant did.
        lacking: Given a header, it names the task's columns without which the table cannot be read.
        design: What the analysis assumes of a trial, in words that follow "which has".
        other_design: A pattern for the names of columns that show trials of a larger design. It is
            matched against names in lower case, without spaces or punctuation.
        check_rows: It refuses analysed rows that no real trial could have given.
        rows_needing_settings: Of analysed rows, it gives those whose analysis uses the settings.
        columns_hint: A sentence on other layouts, for the message about a lacking column.
        column_groups: Names by which one --value can recode several columns.
        copied: Columns that --column may take from another, which then keeps its own meaning.
        kept: Columns that keep their meaning when --column takes a condition or group from them.
        stretches: The columns at whose changes the count of trials may start again.
        to_our_layout: Given typed rows in any layout that the task accepts, it returns ours.
        check_whole: It refuses analysed rows, in order, that are implausible when taken together.
            It is run again when tables are pooled.
        check_assumed_settings: It refuses rows that contradict the settings assumed for them.
        unread: It names those of the task's columns in a table that no analysis reads unasked.
    """

    columns: dict[str, Column]
    content: tuple[str, ...]
    lacking: Callable[[Collection[str]], list[str]]
    design: str
    other_design: str
    check_rows: Callable[[pd.DataFrame, Places], None]
    rows_needing_settings: Callable[[pd.DataFrame], pd.DataFrame] = lambda trials: trials
    columns_hint: str = ""
    column_groups: Mapping[str, tuple[str, ...]] = {}
    copied: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    stretches: tuple[str, ...] = ("block",)
    to_our_layout: Callable[[pd.DataFrame, Places], pd.DataFrame] = lambda table, _: table
    check_whole: Callable[[pd.DataFrame, Places], None] = lambda _trials, _places: None
    check_assumed_settings: Callable[[pd.DataFrame], None] = lambda _: None
    unread: Callable[[pd.DataFrame], list[str]] = lambda _: []


def is_analysed(table: pd.DataFrame) -> NDArray[np.bool_]:
    """Say for each row of a checked table whether it is neither practice nor aborted."""
    analysed = np.ones(len(table), bool)
    for flag in FLAGS:
        if flag in table:
            analysed &= table[flag].to_numpy() != 1
    return analysed
