"""Gather sessions and trial tables into one data set, keeping apart what must not be pooled.

Every analysis of a study starts here. Data of one *source* (real, pilot, mouse or synthetic) and
one protocol are used, without the participants whom the lab has excluded. Whatever is left out gets
a note. Until they are pooled, tables are held by their *origin*: the folder or file they came from.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gazebias.analysis.study.inputs import Given, find_inputs
from gazebias.analysis.study.measured import with_current_results, with_measures
from gazebias.analysis.study.person_fields import FieldValues
from gazebias.analysis.study.protocols import check_named_protocols, choose_protocols
from gazebias.analysis.study.sources import choose_source
from gazebias.sessions.commands import suggest
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.settings.study import TASK_NAMES, Task
from gazebias.sessions.storage.layout import CHECKSUMS_FILE
from gazebias.sessions.storage.records import SessionInfo, Source
from gazebias.sessions.storage.verify import damage_and_remedy
from gazebias.sessions.tables import Values, check_trials, pool_trials, reading_notes, task_of
from gazebias.sessions.trials.rows import trial_table

SEE_STATUS = f"For the remedy, run {suggest('status', '--verify')} in the study's folder."


@dataclass(frozen=True)
class Selection:
    """The options of `gazebias analyze` that decide what is read."""

    source: Source | None = None
    protocols: Sequence[str] = ()
    # These three say how to read a table from elsewhere: its names for our columns, its text
    # encoding, and its codes for our values.
    columns: Mapping[str, str] | None = None
    encoding: str = "utf-8"
    values: Values | None = None


class UsedSession(NamedTuple):
    """A session without its journal, which is too large to keep for a whole cohort."""

    folder: Path
    info: SessionInfo


@dataclass(frozen=True)
class Dataset:
    source: Source
    sessions: list[UsedSession]
    # One checked table for each task that has any trials.
    trials: dict[Task, pd.DataFrame]
    # The participants who are left out of each task because the lab excluded them.
    excluded: dict[Task, set[str]]
    # What was left out or assumed. These can be shared, as they hold no path, date or reason.
    notes: list[str]
    # Those of the notes that say whose data are not in the analysis.
    left_out: list[str]
    # What was entered about each person. It is private unless study.yaml marks it for sharing.
    field_values: FieldValues


@dataclass
class _Notes:
    """What has been noticed while reading, as notes for the report and remedies for the user."""

    tell: Callable[[str], None]
    left_out: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    remedies: list[str] = field(default_factory=list)

    def add_fault(self, summary: str, remedy: str) -> None:
        """Note, once, data that cannot be used. The remedy has paths, so it is only told."""
        if (note := f"{summary} {SEE_STATUS}") not in self.left_out:
            self.left_out.append(note)
        if remedy not in self.remedies:
            self.remedies.append(remedy)
            self.tell(f"Warning: {remedy}")


def gather(
    paths: Sequence[Path],
    selection: Selection,
    progress: Progress = silent,
    tell: Callable[[str], None] = lambda _: None,
    *,
    journals_alone: bool = False,
) -> Dataset:
    """Read what lies at these paths. `tell` is given each fault with its files and its remedy.

    With `journals_alone` no samples are read, and a measure that an old journal lacks stays empty.
    That is for a caller who will open the samples in any case, and fill such measures in.
    """
    inputs = find_inputs(paths, selection.columns, selection.encoding, selection.values)
    noticed = _Notes(tell)

    present = {given.entry.source for given in inputs.sessions.values() if given.entry.source}
    present |= {source for table in inputs.tables.values() for source in table["source"].unique()}
    source, input_notes = choose_source(present or {"real"}, selection.source)
    input_notes += [note for table in inputs.tables.values() for note in reading_notes(table)]
    for problem_source, problem in inputs.problems:
        if problem_source == source:
            noticed.add_fault(problem.summary, problem.detail)
    # A session whose source cannot be told is kept for now, so that reading it names its fault.
    to_read = [given for given in inputs.sessions.values() if given.entry.source in (source, None)]
    tables = {origin: table[table["source"] == source] for origin, table in inputs.tables.items()}

    people = _people_by_task(to_read, tables)
    is_cohort = inputs.has_whole_source or len(set().union(*people.values())) > 1
    excluded = _excluded_people(to_read, tables, is_cohort, noticed)
    to_read = [given for given in to_read if given.entry.participant not in excluded]
    tables = {origin: rows[~rows["participant"].isin(excluded)] for origin, rows in tables.items()}

    sessions = _read_sessions(to_read, tables, noticed, progress, journals_alone)
    notes = [*noticed.left_out, *input_notes, *noticed.others]

    check_named_protocols(tables, selection.protocols)
    infos = [session.info for session in sessions]
    trials: dict[Task, pd.DataFrame] = {}
    used_origins: set[str] = set()
    for task in TASK_NAMES:
        of_task = {
            origin: rows for origin, rows in tables.items() if len(rows) and task_of(rows) == task
        }
        if of_task:
            chosen = choose_protocols(task, of_task, infos, selection.protocols)
            trials[task] = pool_trials(chosen.tables)
            used_origins |= chosen.tables.keys()
            notes += chosen.notes
    if not trials:
        reasons = noticed.remedies or notes
        raise GazebiasError(" ".join(["There are no trials to analyse.", *reasons]))
    return Dataset(
        source=source,
        sessions=[session for session in sessions if str(session.folder) in used_origins],
        trials=trials,
        excluded={task: people[task] & excluded for task in TASK_NAMES},
        notes=notes,
        left_out=noticed.left_out,
        field_values={
            str(entry.participant): entry.person.fields
            for _, entry in to_read
            if entry.person and str(entry.folder) in used_origins
        },
    )


def _people_by_task(sessions: list[Given], tables: dict[str, pd.DataFrame]) -> dict[str, set[str]]:
    people: dict[str, set[str]] = {task: set() for task in TASK_NAMES}
    for table in tables.values():
        people[task_of(table)].update(table["participant"].unique())
    for given in sessions:
        if identity := given.entry.identity:
            people[identity.task].add(identity.participant)
    return people


def _excluded_people(
    sessions: list[Given], tables: dict[str, pd.DataFrame], is_cohort: bool, noticed: _Notes
) -> set[str]:
    """Return who is left out. Exclusions hold for a cohort, not for a report on one person."""
    entries = [given.entry for given in sessions]
    marked = {str(entry.participant) for entry in entries if entry.is_excluded}
    for table in tables.values():
        marked.update(table.loc[table["excluded"], "participant"].unique())
    codes = ", ".join(sorted(marked))
    if len(marked) > 1:
        noticed.left_out.append(f"Participants {codes} were excluded, and are left out.")
    elif marked:
        consequence = "is left out" if is_cohort else "would be left out of a cohort"
        noticed.left_out.append(f"Participant {codes} was excluded, and {consequence}.")
    if not is_cohort:
        return set()
    if outside := {entry.participant for entry in entries if entry.identity and not entry.home}:
        noticed.left_out.append(
            f"Sessions of {len(outside)} participants lie outside their study, so whether they "
            "were excluded or withdrew is unknown. They are used."
        )
    return marked


def _read_sessions(
    to_read: list[Given],
    tables: dict[str, pd.DataFrame],
    noticed: _Notes,
    progress: Progress,
    journals_alone: bool,
) -> list[UsedSession]:
    """Add the trials of each intact session to `tables`, and return those sessions."""
    complete = with_current_results if journals_alone else with_measures
    sessions = []
    for inventory, entry in tracked(to_read, "Reading sessions", progress):
        try:
            session = inventory.read(entry)
            rows = trial_table(complete(session))
            if len(rows):
                tables[str(entry.folder)] = check_trials(rows, str(entry.folder))
        except GazebiasError as error:
            noticed.add_fault(entry.left_out_in_words(), str(error))
            continue
        name = f"The session of {session.label}"
        if rows.empty:
            noticed.left_out.append(f"{name} has no trials, and is left out.")
            continue
        sessions.append(UsedSession(entry.folder, session.info))
        if not session.is_finished:
            noticed.others.append(f"{name} is partial; its trials so far are used.")
        elif not (entry.folder / CHECKSUMS_FILE).exists():
            noticed.others.append(f"{name} has no checksums, so it is used unverified.")
        if damaged := sorted(session.damaged):
            noticed.add_fault(
                f"{name} has {len(damaged)} changed or missing files of gaze or symbols, which are "
                "left out. Its choices and measures are in its journal, and are used.",
                damage_and_remedy(entry.folder, damaged, inventory.copies_of(entry)),
            )
    return sessions
