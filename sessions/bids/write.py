"""Write one source of a study as a BIDS data set."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gazebias.sessions.bids.behaviour import write_events, write_trials
from gazebias.sessions.bids.physio import FindEvents, start_ms, write_eye
from gazebias.sessions.bids.provenance import write_provenance
from gazebias.sessions.bids.root import Credits, Exported, labels_for, write_root
from gazebias.sessions.bids.runs import runs_of
from gazebias.sessions.cohort.register import Register, read_register, register_path
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, tracked
from gazebias.sessions.session import Session, read_session
from gazebias.sessions.storage.checksums import (
    changed_files,
    damage_in_words,
    raw_only,
    read_checksums,
    restoring_in_words,
)
from gazebias.sessions.storage.layout import session_folders, source_folder
from gazebias.sessions.storage.records import Choice, Episode, Source
from gazebias.sessions.trials.landings import with_landings


def write_bids(
    study_folder: Path,
    source: Source,
    out: Path,
    credits: Credits,
    find_events: FindEvents,
    progress: Progress,
) -> list[str]:
    """Returns what the user should know of the export."""
    if out.resolve().is_relative_to(study_folder.resolve() / "data"):
        raise GazebiasError(f"{out} is inside the study's data. Give --out a folder outside it.")
    register = read_register(study_folder, source)
    folders = session_folders(source_folder(study_folder, source))
    labels, exported, notes = labels_for(register.people), [], []
    with _fresh_folder(out):
        for folder in tracked(folders, "Exporting sessions", progress):
            session = _intact_session(study_folder, source, folder, register)
            code = session.info.participant
            if not session.all(Episode) and not session.all(Choice):
                notes.append(f"The session of {session.label} recorded nothing, and is left out.")
                continue
            is_excluded = register.people[code].excluded is not None
            _write_session(out, session, labels[code], is_excluded, find_events)
            exported.append(Exported(session.info, session.is_finished))
        if not exported:
            raise GazebiasError(f"No {source} session has recorded anything yet. Run one first.")
        write_root(out, exported, register, labels, credits)
    codes = dict.fromkeys(each.info.participant for each in exported)
    if excluded := [code for code in codes if register.people[code].excluded is not None]:
        notes.append(f"Excluded participants are in the export, marked: {', '.join(excluded)}.")
    if renamed := [f"{code} is sub-{labels[code]}" for code in codes if labels[code] != code]:
        notes.append(f"BIDS labels have only letters and digits, so {', '.join(renamed)}.")
    return notes


def _intact_session(
    study_folder: Path, source: Source, folder: Path, register: Register
) -> Session:
    if names := changed_files(folder, raw_only(read_checksums(folder))):
        raise GazebiasError(f"{damage_in_words(folder, names)} {restoring_in_words(names)}")
    session = read_session(folder)
    info = session.info
    if folder.parts[-3:] != (info.source, f"sub-{info.participant}", session.name):
        raise GazebiasError(
            f"{folder} holds the {info.source} session of {session.label}. Move it back to where "
            "it belongs, or out of the study."
        )
    if info.participant not in register.people:
        raise GazebiasError(
            f"{register_path(study_folder, source)} does not list {info.participant}, so their "
            "exclusion is unknown. Restore it from the backup."
        )
    return session


def _write_session(
    out: Path, session: Session, label: str, is_excluded: bool, find_events: FindEvents
) -> None:
    session = with_landings(session)
    subject, visit = f"sub-{label}", f"ses-{session.info.visit}"
    name, runs = f"{subject}_{visit}_task-{session.info.task}", runs_of(session)
    folder = out / subject / visit / "beh"
    write_trials(folder / name, session, runs, is_excluded)
    write_provenance(out / "code" / name, session, runs)
    for run in runs:
        stem, zero_ms = f"{name}_run-{run.number}", start_ms(run)
        write_events(folder / stem, run, zero_ms)
        for number, eye in enumerate(run.eyes, start=1):
            write_eye(folder / f"{stem}_recording-eye{number}", run, eye, zero_ms, find_events)


@contextmanager
def _fresh_folder(out: Path) -> Iterator[None]:
    """A new or empty folder, which is left empty if the export fails."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise GazebiasError(
            f"{out} is not an empty folder, and an export is never mixed with other files, even "
            "an earlier export's. Give --out a new folder."
        )
    out.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        for folder in (*out.glob("sub-*"), out / "code"):
            shutil.rmtree(folder, ignore_errors=True)
        for name in ("participants.tsv", "participants.json", "README"):
            (out / name).unlink(missing_ok=True)
        raise
