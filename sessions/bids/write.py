"""Write a study's sessions of one source, such as the real ones, as a BIDS data set.

This layer cannot analyse gaze, so `analysis/study/export.py` lends it a `GazeAnalysis`.
"""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gazebias.sessions.bids import derivatives
from gazebias.sessions.bids.behaviour import write_events, write_trials
from gazebias.sessions.bids.derivatives import DerivedTable
from gazebias.sessions.bids.events import Regressors
from gazebias.sessions.bids.physio import FindEvents, start_ms, write_eye
from gazebias.sessions.bids.provenance import write_provenance
from gazebias.sessions.bids.root import Credits, ExportedSession, labels_for, write_root
from gazebias.sessions.bids.runs import runs_of
from gazebias.sessions.cohort.inventory import Inventory, Problem, SessionEntry
from gazebias.sessions.cohort.register import read_register
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, tracked
from gazebias.sessions.session import Session
from gazebias.sessions.settings.fields import Fields, shared_fields
from gazebias.sessions.storage.folders import long_path
from gazebias.sessions.storage.records import Episode, Source
from gazebias.sessions.storage.verify import damage_and_remedy
from gazebias.sessions.trials.rows import trial_table


class GazeAnalysis(NamedTuple):
    """What gives an export the same measures, gaze events and model values as a report."""

    # Returns the session with every measure in each of its trials.
    with_measures: Callable[[Session], Session]
    find_events: FindEvents
    derived_tables: Callable[[Session], list[DerivedTable]]
    # A model's values for the events, by task, if any were asked for.
    regressors: Mapping[str, Regressors]


def write_bids(
    study: Inventory,
    source: Source,
    out: Path,
    credits: Credits,
    fields: Fields,
    gaze: GazeAnalysis,
    progress: Progress,
) -> list[str]:
    """Write the export and return notes for the user. A damaged session is left out and named.

    Of the study's own `fields`, only those that are marked for sharing are written.
    """
    if out.resolve().is_relative_to((study.root / "data").resolve()):
        raise GazebiasError(f"{out} is inside the study's data. Give --out a folder outside it.")
    register = read_register(study.root, source)
    entries = [entry for entry in study.sessions if entry.source in (source, None)]
    problems = [problem for its_source, problem in study.cohort_problems if its_source == source]
    labels, exported = labels_for(register.people), []
    with _fresh_folder(out) as root:
        for entry in tracked(entries, "Exporting sessions", progress):
            if session := _read_for_export(study, entry, problems):
                label = labels[session.info.participant]
                _write_session(root, session, label, entry.is_excluded, gaze)
                exported.append(ExportedSession(session.info, session.is_finished))
        notes = [problem.detail for problem in problems]
        if not exported:
            raise GazebiasError(" ".join([f"No {source} session can be exported.", *notes]))
        gaps = [problem.summary for problem in problems]
        derivatives.describe_derivatives(root)
        write_root(root, exported, register, labels, credits, shared_fields(fields), gaps)
    codes = dict.fromkeys(session.info.participant for session in exported)
    if excluded := [code for code in codes if register.people[code].excluded is not None]:
        notes.append(f"Excluded participants are in the export, marked: {', '.join(excluded)}.")
    if private := [name for name, field in fields.items() if not field.share]:
        notes.append(f"These fields are not marked for sharing, so left out: {', '.join(private)}.")
    if renamed := [f"{code} is sub-{labels[code]}" for code in codes if labels[code] != code]:
        notes.append(f"BIDS labels have only letters and digits, so {', '.join(renamed)}.")
    return notes


def _read_for_export(
    study: Inventory, entry: SessionEntry, problems: list[Problem]
) -> Session | None:
    """Read a session, or return None if it is of no use. What it lacks is added to `problems`."""
    try:
        session = study.read(entry)
    except GazebiasError as error:
        summary = entry.left_out_in_words()
        problems.append(Problem(summary, f"{summary} {error}"))
        return None
    if not session.all(Episode) and trial_table(session).empty:
        summary = f"The session of {session.label} recorded nothing, and is left out."
        problems.append(Problem(summary, summary))
        return None
    if damaged := sorted(session.damaged):
        summary = f"The session of {session.label} lacks {len(damaged)} damaged files."
        remedy = damage_and_remedy(entry.folder, damaged, study.copies_of(entry))
        problems.append(Problem(summary, f"{summary} {remedy}"))
    elif count := session.count_without_samples():
        summary = f"The session of {session.label} has no samples for {count} of its episodes."
        problems.append(Problem(summary, summary))
    return session


def _write_session(
    out: Path, session: Session, label: str, is_excluded: bool, gaze: GazeAnalysis
) -> None:
    session = gaze.with_measures(session)
    subject, visit = f"sub-{label}", f"ses-{session.info.visit}"
    name, runs = f"{subject}_{visit}_task-{session.info.task}", runs_of(session)
    folder = out / subject / visit / "beh"
    write_trials(folder / name, session, runs, is_excluded)
    write_provenance(out / "code" / name, session, runs)
    derived_stem = out / derivatives.FOLDER / subject / visit / "beh" / name
    for table in gaze.derived_tables(session):
        derivatives.write_derived(derived_stem, table, runs)
    regressors = gaze.regressors.get(session.info.task, Regressors())
    for run in runs:
        stem, zero_ms = f"{name}_run-{run.number}", start_ms(run)
        write_events(folder / stem, run, zero_ms, regressors)
        for number, eye in enumerate(run.eyes, start=1):
            eye_stem = folder / f"{stem}_recording-eye{number}"
            write_eye(eye_stem, run, eye, zero_ms, gaze.find_events)


@contextmanager
def _fresh_folder(out: Path) -> Iterator[Path]:
    """Provide a new or empty folder, and empty it again if the export fails."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise GazebiasError(
            f"{out} is not an empty folder, and an export is never mixed with other files, even "
            "an earlier export's. Give --out a new folder."
        )
    # BIDS names take up to 145 of the 260 characters that Windows allows a path.
    out = long_path(out)
    out.mkdir(parents=True, exist_ok=True)
    try:
        yield out
    except BaseException:
        for folder in (*out.glob("sub-*"), out / "code", out / "derivatives"):
            shutil.rmtree(folder, ignore_errors=True)
        for name in ("participants.tsv", "participants.json", "README"):
            (out / name).unlink(missing_ok=True)
        raise
