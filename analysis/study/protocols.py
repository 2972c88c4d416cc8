"""Keep apart the sessions of one task that were run with different settings.

A session's *protocol* is the settings that make it comparable with others, and is named by a short
hash. Trials of different protocols are pooled only if the user asks, and the report then says so.
Tables are given here by their *origin*, which is the session folder or file that they came from.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.report.wording import counted
from gazebias.sessions.design.protocol import protocol_differences, protocol_hash, protocol_of
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.records import SessionInfo


class ChosenTables(NamedTuple):
    """The tables to analyse, by origin, and what the report must say of the choice."""

    tables: dict[str, pd.DataFrame]
    notes: list[str]


def check_named_protocols(tables: Mapping[str, pd.DataFrame], named: Sequence[str]) -> None:
    """Refuse a protocol that no trial follows. A typing error would otherwise go unnoticed."""
    present = {name for table in tables.values() for name in table["protocol"].dropna().unique()}
    if absent := [protocol for protocol in named if protocol not in present]:
        raise GazebiasError(
            f"No trials here follow protocol {absent[0]}. Correct --protocol or leave it out; "
            f"these data have: {', '.join(sorted(map(str, present))) or 'none'}."
        )


def choose_protocols(
    task: Task,
    tables: dict[str, pd.DataFrame],
    sessions: Sequence[SessionInfo],
    named: Sequence[str],
) -> ChosenTables:
    """Keep the trials of a task's only protocol, or of those that the user has `named`.

    Rows without a protocol, as in another lab's table, are always kept.
    """
    rows = pd.concat(table[["protocol", "participant"]] for table in tables.values())
    people_counts = rows.groupby("protocol")["participant"].nunique().to_dict()
    if len(people_counts) < 2:
        return ChosenTables(tables, [])

    listing = ", ".join(
        f"{protocol} ({counted(count, 'person')})" for protocol, count in people_counts.items()
    )
    summary = f"The {task} sessions follow different protocols: {listing}."
    # Only a session, and not a table, holds the settings behind a protocol's hash.
    examples = {protocol_hash(info): info for info in sessions if info.task == task}
    first, second, *_ = people_counts
    if first in examples and second in examples:
        differences = protocol_differences(examples[first], examples[second])
        summary += f" The first two differ in {'; '.join(differences)}."

    kept = [protocol for protocol in people_counts if protocol in named]
    if kept:
        verb = "pools" if len(kept) > 1 else "uses"
        note = f"{summary} As asked, this report {verb} {', '.join(kept)}."
        return ChosenTables(_rows_of(kept, tables), [note])
    of_task = [info for info in sessions if info.task == task]
    if people_counts.keys() <= examples.keys() and _differ_only_by_rehearsal(of_task):
        note = (
            f"The {task} dry runs are pooled with their rehearsals, which differ from them only in "
            f"having a break. Their protocols are {listing}."
        )
        return ChosenTables(tables, [note])
    raise GazebiasError(
        f"{summary} They are not pooled unless you ask: add --protocol with the one to "
        "analyse, or once for each that you want pooled."
    )


def _rows_of(
    protocols: Sequence[str], tables: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    chosen = {}
    for origin, table in tables.items():
        rows = table[table["protocol"].isin(protocols) | table["protocol"].isna()]
        if len(rows):
            chosen[origin] = rows
    return chosen


def _differ_only_by_rehearsal(sessions: Sequence[SessionInfo]) -> bool:
    """Say whether these are dry runs with the mouse, alike but for what a rehearsal changes.

    A rehearsal lets an operator practise, and arranges its few trials so that a break occurs. The
    user did not choose those settings, and no finding rests on them.
    """
    if any(info.source != "mouse" for info in sessions):
        return False
    set_by_rehearsal = {
        name
        for info in sessions
        for name, value in info.study.mouse.all_changes.items()
        if info.study.mouse.changes.get(name) != value
    }
    first, *others = (
        {name: value for name, value in protocol_of(info).items() if name not in set_by_rehearsal}
        for info in sessions
    )
    return all(other == first for other in others)
