"""Gather sessions and trial tables into one data set, keeping apart what must not be pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.layout import session_folders
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.protocol import protocol_differences, protocol_hash
from gazebias.sessions.records import SessionInfo, Source
from gazebias.sessions.register import read_register
from gazebias.sessions.session import read_info, read_session
from gazebias.sessions.tables import check_trials, pool_trials, read_trials, task_of
from gazebias.sessions.trial_rows import trial_table

SOURCES: tuple[Source, ...] = get_args(Source)


@dataclass(frozen=True)
class Selection:
    """The options of `gazebias analyze` that decide what is read."""

    source: Source | None = None
    protocols: Sequence[str] = ()
    columns: Mapping[str, str] | None = None
    encoding: str = "utf-8"


class Listed(NamedTuple):
    """A session without its journal, which is too large to keep for a whole cohort."""

    folder: Path
    info: SessionInfo


@dataclass(frozen=True)
class Dataset:
    source: Source
    sessions: list[Listed]
    session_rows: list[int]  # how many rows each of them gave
    trials: dict[str, pd.DataFrame]  # checked tables, by task
    excluded: set[tuple[str, str]]  # the task and participant of each session left out as excluded
    notes: list[str]  # what was left out, and why


def gather(paths: Sequence[Path], selection: Selection, progress: Progress = silent) -> Dataset:
    folders, tables = _find(paths, selection)
    infos = {folder: read_info(folder) for folder in folders}
    present = {info.source for info in infos.values()}
    present |= {source for table in tables.values() for source in table["source"].unique()}
    source = _choose_source(present, selection.source)
    notes = [
        f"The {other} data were left out: they are never pooled with {source} data. To analyse "
        f"them instead, add --source {other}."
        for other in SOURCES
        if other in present - {source}
    ]
    tables = {origin: table[table["source"] == source] for origin, table in tables.items()}
    of_source = [Listed(folder, info) for folder, info in infos.items() if info.source == source]
    sessions = _without_excluded(of_source, notes)
    excluded = _people_by_task(of_source) - _people_by_task(sessions)
    tables |= _session_tables(sessions, notes, progress)

    trials, origins = {}, set[str]()
    for task in ("bandit", "saccade"):
        of_task = {o: table for o, table in tables.items() if len(table) and task_of(table) == task}
        if of_task := _one_protocol(task, of_task, sessions, selection.protocols, notes):
            trials[task] = pool_trials(of_task)
            origins |= of_task.keys()
    if not trials:
        raise GazebiasError(" ".join(["There are no trials to analyse yet.", *notes]))
    in_use = [session for session in sessions if str(session.folder) in origins]
    rows = [len(tables[str(session.folder)]) for session in in_use]
    return Dataset(source, in_use, rows, trials, excluded, notes)


def _people_by_task(sessions: list[Listed]) -> set[tuple[str, str]]:
    return {(session.info.task, session.info.participant) for session in sessions}


def _session_tables(
    sessions: list[Listed], notes: list[str], progress: Progress
) -> dict[str, pd.DataFrame]:
    tables = {}
    for done, (folder, _) in enumerate(sessions, start=1):
        session = read_session(folder)
        rows = trial_table(session)
        if rows.empty:
            notes.append(f"The session of {session.label} has no trials, and is left out.")
        else:
            tables[str(folder)] = check_trials(rows, str(folder))
            if not session.is_finished:
                notes.append(
                    f"The session of {session.label} is partial; its trials so far are used."
                )
        progress("Reading sessions", done, len(sessions))
    return tables


def _find(
    paths: Sequence[Path], selection: Selection
) -> tuple[list[Path], dict[str, pd.DataFrame]]:
    folders: dict[Path, None] = {}
    tables = {}
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise GazebiasError(f"{path} does not exist. Name a session, a study or a trial table.")
        if path.is_file():
            tables[str(path)] = _with_source(
                read_trials(path, selection.columns, selection.encoding), path
            )
        elif found := session_folders(path):
            folders |= dict.fromkeys(folder.resolve() for folder in found)
        else:
            raise GazebiasError(
                f"{path} holds no session. Run or simulate one first, or name a trial table's file."
            )
    return list(folders), tables


def _with_source(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Rows that gazebias did not mark are taken for real people's."""
    if "source" not in table or "format_version" not in table:
        return table.assign(source="real")
    marks = table["source"].fillna("real").str.lower()
    if unknown := set(marks) - set(SOURCES):
        raise GazebiasError(
            f"{path}: source is {unknown.pop()!r}. Allowed: {', '.join(SOURCES)}. Correct it, or "
            "rename the column if it means something else."
        )
    return table.assign(source=marks)


def _choose_source(present: set[Source], wanted: Source | None) -> Source:
    found = [source for source in SOURCES if source in present]
    if wanted and wanted not in found:
        raise GazebiasError(
            f"There are no {wanted} data here. Give --source as: {', '.join(found)}."
        )
    return wanted or found[0]


def _without_excluded(sessions: list[Listed], notes: list[str]) -> list[Listed]:
    """Exclusions hold for a cohort. One person's own report is still made on request."""
    reasons, register_of = {}, cache(read_register)
    for session in sessions:
        # A session that was copied out of its study has no register above it.
        parents = session.folder.parents
        if len(parents) > 3:
            person = register_of(parents[3], session.info.source).people.get(
                session.info.participant
            )
            if person and person.excluded is not None:
                reasons[session.info.participant] = person.excluded
    is_cohort = len({session.info.participant for session in sessions}) > 1
    consequence = "and is left out" if is_cohort else "and would be left out of a cohort"
    notes += [
        f"Participant {who} was excluded ({why}) {consequence}." for who, why in reasons.items()
    ]
    return [s for s in sessions if not (is_cohort and s.info.participant in reasons)]


def _one_protocol(
    task: str,
    tables: dict[str, pd.DataFrame],
    sessions: list[Listed],
    named: Sequence[str],
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    """The tables of a task's only protocol, or of those that the user named."""
    marked = [table for table in tables.values() if "protocol" in table]
    if not marked:
        return tables
    people = pd.concat(table[["protocol", "participant"]] for table in marked).groupby("protocol")
    counts = people["participant"].nunique().to_dict()
    if len(counts) < 2:
        return tables
    kept = [protocol for protocol in counts if protocol in named]
    listing = ", ".join(f"{protocol} ({count} people)" for protocol, count in counts.items())
    infos = {protocol_hash(s.info): s.info for s in sessions if s.info.task == task}
    examples = [infos[protocol] for protocol in list(counts)[:2] if protocol in infos]
    differences = protocol_differences(*examples) if len(examples) == 2 else []
    summary = f"The {task} sessions follow different protocols: {listing}."
    summary += f" The first two differ in {'; '.join(differences)}." if differences else ""
    if not kept:
        raise GazebiasError(
            f"{summary} They are not pooled unless you ask: add --protocol with the one to "
            "analyse, or once for each that you want pooled."
        )
    notes.append(
        f"{summary} As asked, this report {'pools' if len(kept) > 1 else 'uses'} {', '.join(kept)}."
    )
    chosen = {
        origin: table[table["protocol"].isin(kept) | table["protocol"].isna()]
        if "protocol" in table
        else table
        for origin, table in tables.items()
    }
    return {origin: table for origin, table in chosen.items() if len(table)}
