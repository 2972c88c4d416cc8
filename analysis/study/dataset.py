"""Gather sessions and trial tables into one data set, keeping apart what must not be pooled."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.study.inputs import Given, find_inputs
from gazebias.analysis.study.measured import with_measures
from gazebias.analysis.study.sources import choose_source
from gazebias.sessions.design.protocol import protocol_differences, protocol_hash
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.study import TASK_NAMES
from gazebias.sessions.storage.layout import CHECKSUMS_FILE
from gazebias.sessions.storage.records import SessionInfo, Source
from gazebias.sessions.storage.verify import damage_and_remedy
from gazebias.sessions.tables import (
    Values,
    check_trials,
    pool_trials,
    reading_notes,
    task_of,
)
from gazebias.sessions.trials.rows import trial_table

SEE_STATUS = "For the remedy, run gazebias status --verify."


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
    trials: dict[str, pd.DataFrame]  # checked tables, by task
    excluded: dict[str, set[str]]
    notes: list[str]  # what was left out or assumed. They can be shared: no path, date or reason
    left_out: list[str]  # those of the notes that say whose data are not in the analysis


@dataclass
class _Findings:
    tell: Callable[[str], None]
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    remedies: list[str] = field(default_factory=list)

    def add(self, notes: list[str], summary: str, remedy: str) -> None:
        if (note := f"{summary} {SEE_STATUS}") not in notes:
            notes.append(note)
        if remedy not in self.remedies:
            self.remedies.append(remedy)
            self.tell(f"Warning: {remedy}")


def gather(
    paths: Sequence[Path],
    selection: Selection,
    progress: Progress = silent,
    tell: Callable[[str], None] = lambda _: None,
) -> Dataset:
    """`tell` is given each problem with its files and its remedy, which the notes leave out."""
    inputs = find_inputs(paths, selection.columns, selection.encoding, selection.values)
    findings = _Findings(tell)
    present = {entry.source for _, entry in inputs.sessions.values() if entry.source}
    present |= {source for table in inputs.tables.values() for source in table["source"].unique()}
    source, notes = choose_source(present or {"real"}, selection.source)
    notes += [note for table in inputs.tables.values() for note in reading_notes(table)]
    for of_source, problem in inputs.problems:
        if of_source == source:
            findings.add(findings.left_out, *problem)
    given = [each for each in inputs.sessions.values() if each.entry.source in (source, None)]
    tables = {origin: table[table["source"] == source] for origin, table in inputs.tables.items()}
    people = _people_by_task(given, tables)
    is_cohort = inputs.has_whole_source or len({who for _, who in people}) > 1
    left_out = _excluded(given, tables, is_cohort, findings)
    excluded = {
        task: {who for of, who in people if of == task and who in left_out} for task in TASK_NAMES
    }
    tables = {o: table[~table["participant"].isin(left_out)] for o, table in tables.items()}
    given = [each for each in given if each.entry.participant not in left_out]
    sessions = _read_sessions(given, tables, findings, progress)
    notes = [*findings.left_out, *notes, *findings.notes]

    _check_named_protocols(tables, selection.protocols)

    trials: dict[str, pd.DataFrame] = {}
    origins = set[str]()
    for task in TASK_NAMES:
        of_task = {o: table for o, table in tables.items() if len(table) and task_of(table) == task}
        if of_task := _one_protocol(task, of_task, sessions, selection.protocols, notes):
            trials[task] = pool_trials(of_task)
            origins |= of_task.keys()
    if not trials:
        raise GazebiasError(
            " ".join(["There are no trials to analyse.", *(findings.remedies or notes)])
        )
    in_use = [session for session in sessions if str(session.folder) in origins]
    return Dataset(source, in_use, trials, excluded, notes, findings.left_out)


def _people_by_task(given: list[Given], tables: dict[str, pd.DataFrame]) -> set[tuple[str, str]]:
    people = {(task_of(t), who) for t in tables.values() for who in t["participant"].unique()}
    return people | {(e.identity.task, e.identity.participant) for _, e in given if e.identity}


def _excluded(
    given: list[Given], tables: dict[str, pd.DataFrame], is_cohort: bool, findings: _Findings
) -> set[str]:
    """Who is left out. Exclusions hold for a cohort; one person's own report is still made."""
    marked = {who for t in tables.values() for who in t.loc[t["excluded"], "participant"].unique()}
    marked |= {entry.participant for _, entry in given if entry.is_excluded}
    consequence = "and is left out" if is_cohort else "and would be left out of a cohort"
    if marked:
        who = ", ".join(sorted(marked))
        findings.left_out.append(
            f"Participant {who} was excluded, {consequence}."
            if len(marked) == 1
            else f"Participants {who} were excluded, and are left out."
        )
    if is_cohort and (loose := {e.participant for _, e in given if e.identity and not e.home}):
        findings.left_out.append(
            f"Sessions of {len(loose)} participants lie outside their study, so whether they were "
            "excluded or withdrew is unknown. They are used."
        )
    return marked if is_cohort else set()


def _read_sessions(
    given: list[Given], tables: dict[str, pd.DataFrame], findings: _Findings, progress: Progress
) -> list[Listed]:
    """Those that are intact. Their trials are added to `tables`."""
    sessions = []
    for inventory, entry in tracked(given, "Reading sessions", progress):
        try:
            session = inventory.read(entry)
            rows = trial_table(with_measures(session))
            if len(rows):
                tables[str(entry.folder)] = check_trials(rows, str(entry.folder))
        except GazebiasError as error:
            findings.add(findings.left_out, entry.left_out_in_words(), str(error))
            continue
        name = f"The session of {session.label}"
        if rows.empty:
            findings.left_out.append(f"{name} has no trials, and is left out.")
            continue
        sessions.append(Listed(entry.folder, session.info))
        if not session.is_finished:
            findings.notes.append(f"{name} is partial; its trials so far are used.")
        elif not (entry.folder / CHECKSUMS_FILE).exists():
            findings.notes.append(f"{name} has no checksums, so it is used unverified.")
        if damaged := sorted(session.damaged):
            findings.add(
                findings.left_out,
                f"{name} has {len(damaged)} changed or missing files of gaze or symbols, which are "
                "left out. Its choices and measures are in its journal, and are used.",
                damage_and_remedy(entry.folder, damaged, inventory.copies_of(entry)),
            )
    return sessions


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
