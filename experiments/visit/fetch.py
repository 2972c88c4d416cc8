"""Fetch an EyeLink's own recordings (EDF files) from its computer, the "host", into a session.

A run does this as it ends. `gazebias fetch-edf` does it later, for the files that a crash, a lost
link or a failed transfer left behind.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from gazebias.experiments.visit.housekeeping import tidy_up
from gazebias.hardware.tracker import Tracker, TrackerError, wall_clock_ms
from gazebias.hardware.trackers import STAND_INS, real_tracker
from gazebias.sessions.cohort.inventory import Inventory, take_inventory
from gazebias.sessions.commands import suggest
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.session import Session, read_session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.records import Episode
from gazebias.sessions.storage.running import require_idle_eyelink
from gazebias.sessions.storage.writer import open_session


def fetch_missing_files(
    study_folder: Path,
    participant: str | None,
    task: Task | None,
    visit: int | None,
    progress: Progress = silent,
) -> Iterator[Path]:
    """Give each file's path as it is stored. What failed is raised once all have been tried."""
    _, rig = load_settings(study_folder)
    require_idle_eyelink(study_folder)
    problems: list[str] = []
    folders = _lacking_files(take_inventory(study_folder), participant, task, visit, problems)
    for folder in tracked(folders, "Fetching", progress):
        with open_session(folder) as writer:
            session = writer.session
            tracker = real_tracker(session.info.tracker, rig, wall_clock_ms, None)
            with contextlib.closing(tracker):
                # With no tracker to be had, the other sessions need not be tried.
                _connect(tracker, session, problems)
                yield from _fetch(tracker, session, problems)
            try:
                tidy_up(session, study_folder, rig, progress)
            except GazebiasError as error:
                problems.append(str(error))
    if problems:
        raise GazebiasError("\n".join(problems))


def fetch_host_file(tracker: Tracker, session: Session, host_name: str) -> None:
    """Store one of the session's files, checked for the trials that the journal says it holds."""
    trial_ids = [
        episode.number for episode in session.all(Episode) if episode.host_name == host_name
    ]
    tracker.fetch(host_name, session.info.id, session.edf_path(host_name), trial_ids)


def _lacking_files(
    study: Inventory,
    participant: str | None,
    task: Task | None,
    visit: int | None,
    problems: list[str],
) -> list[Path]:
    """List the matching sessions that lack a file. Damaged ones go to `problems`."""
    wanted = [
        entry
        for entry in study.sessions
        if (identity := entry.identity) and identity.tracker not in STAND_INS
        if participant in (None, identity.participant) and not entry.is_spare
        if task in (None, identity.task) and visit in (None, identity.visit)
    ]
    if not wanted and (participant or task or visit):
        raise GazebiasError(
            "No EyeLink session matches. Check the ID, task and visit with "
            f"{suggest('status', study=study.root)}."
        )
    folders = []
    for entry in wanted:
        try:
            if read_session(entry.folder).unfetched_host_names():
                folders.append(study.read(entry).folder)
        except GazebiasError as error:
            problems.append(str(error))
    return folders


def _connect(tracker: Tracker, session: Session, problems: list[str]) -> None:
    try:
        tracker.connect(None, session.info.id)
    except TrackerError as fault:
        raise GazebiasError("\n".join([*problems, str(fault)])) from None


def _fetch(tracker: Tracker, session: Session, problems: list[str]) -> Iterator[Path]:
    for host_name in session.unfetched_host_names():
        try:
            fetch_host_file(tracker, session, host_name)
        except TrackerError as fault:
            problems.append(f"For {session.label}: {fault}")
        else:
            yield session.edf_path(host_name)
