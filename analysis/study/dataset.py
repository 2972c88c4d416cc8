"""Gather sessions and trial tables into one data set, keeping apart what must not be pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.study.sources import choose_source
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.design.protocol import protocol_differences, protocol_hash
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.session import read_info, read_session
from gazebias.sessions.storage.layout import INFO_FILE, session_folders
from gazebias.sessions.storage.records import SessionInfo, Source
from gazebias.sessions.tables import (
    Values,
    check_trials,
    pool_trials,
    read_trials,
    reading_notes,
    task_of,
    with_marks,
)
from gazebias.sessions.trials.rows import trial_table


@dataclass(frozen=True)
class Selection:
    """The options of `gazebias analyze` that decide what is read."""

    source: Source | None = None
    protocols: Sequence[str] = ()
    columns: Mapping[str, str] | None = None
    encoding: str = "utf-8"
    values: Values | None = None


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
    excluded: set[tuple[str, str]]  # the task and participant of those left out as excluded
    notes: list[str]  # what was left out, and why


def gather(paths: Sequence[Path], selection: Selection, progress: Progress = silent) -> Dataset:
    folders, tables = _find(paths, selection)
    infos = {folder: read_info(folder) for folder in folders}
    present = {info.source for info in infos.values()}
    present |= {source for table in tables.values() for source in table["source"].unique()}
    source, notes = choose_source(present, selection.source)
    notes += [note for table in tables.values() for note in reading_notes(table)]
    tables = {origin: table[table["source"] == source] for origin, table in tables.items()}
    sessions = [Listed(folder, info) for folder, info in infos.items() if info.source == source]
    people = _people_by_task(sessions, tables)
    left_out = _excluded(sessions, tables, source, {who for _, who in people}, notes)
    sessions = [session for session in sessions if session.info.participant not in left_out]
    tables = {o: table[~table["participant"].isin(left_out)] for o, table in tables.items()}
    excluded = {(task, who) for task, who in people if who in left_out}
    tables |= _session_tables(sessions, notes, progress)

    _check_named_protocols(tables, selection.protocols)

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


def _people_by_task(
    sessions: list[Listed], tables: dict[str, pd.DataFrame]
) -> set[tuple[str, str]]:
    people = {(task_of(t), who) for t in tables.values() for who in t["participant"].unique()}
    return people | {(session.info.task, session.info.participant) for session in sessions}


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
            read = read_trials(path, selection.columns, selection.encoding, selection.values)
            tables[str(path)] = with_marks(read)
        elif found := session_folders(path):
            folders |= dict.fromkeys(folder.resolve() for folder in found)
        else:
            raise GazebiasError(
                f"{path} holds no session. Run or simulate one first, or name a trial table's file."
            )
    return list(folders), tables


def _excluded(
    sessions: list[Listed],
    tables: dict[str, pd.DataFrame],
    source: Source,
    people: set[str],
    notes: list[str],
) -> set[str]:
    """Who is left out. Exclusions hold for a cohort; one person's own report is still made."""
    reasons = {
        who: "as their trial table says"
        for table in tables.values()
        for who in table.loc[table["excluded"], "participant"].unique()
    }
    # A session's own trials.csv does not know of an exclusion that came later.
    homes = [
        (Path(origin).resolve().parent, who)
        for origin, table in tables.items()
        if Path(origin).with_name(INFO_FILE).is_file()
        for who in table["participant"].unique()
    ]
    register_of = cache(read_register)
    for folder, who in [*homes, *((folder, info.participant) for folder, info in sessions)]:
        # A session that was copied out of its study has no register above it.
        if len(folder.parents) > 3:
            person = register_of(folder.parents[3], source).people.get(who)
            if person and person.excluded is not None:
                reasons[who] = person.excluded
    is_cohort = len(people) > 1
    consequence = "and is left out" if is_cohort else "and would be left out of a cohort"
    notes += [
        f"Participant {who} was excluded ({why}) {consequence}." for who, why in reasons.items()
    ]
    return set(reasons) if is_cohort else set()


def _check_named_protocols(tables: dict[str, pd.DataFrame], named: Sequence[str]) -> None:
    """A mistyped one would otherwise give a report on other data than were asked for."""
    present = {each for table in tables.values() for each in table["protocol"].dropna().unique()}
    if absent := [protocol for protocol in named if protocol not in present]:
        raise GazebiasError(
            f"No trials here follow protocol {absent[0]}. Correct --protocol or leave it out; "
            f"these data have: {', '.join(sorted(map(str, present))) or 'none'}."
        )


def _one_protocol(
    task: str,
    tables: dict[str, pd.DataFrame],
    sessions: list[Listed],
    named: Sequence[str],
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    """The tables of a task's only protocol, or of those that the user named."""
    if not tables:
        return tables
    marks = pd.concat(table[["protocol", "participant"]] for table in tables.values())
    counts = marks.groupby("protocol")["participant"].nunique().to_dict()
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
        for origin, table in tables.items()
    }
    return {origin: table for origin, table in chosen.items() if len(table)}
