"""Fetch the tracker files that a crash, a lost link or a failed transfer left on the host."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from gazebias.experiments.visit.housekeeping import tidy_up
from gazebias.hardware.tracker import Tracker, TrackerError, wall_clock_ms
from gazebias.hardware.trackers import STAND_INS, real_tracker
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent, tracked
from gazebias.sessions.session import Session, read_info, read_session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.layout import session_folders
from gazebias.sessions.storage.running import require_idle_eyelink
from gazebias.sessions.storage.writer import open_session


def fetch_missing_files(
    study_folder: Path,
    participant: str | None,
    task: Task | None,
    visit: int | None,
    progress: Progress = silent,
) -> Iterator[Path]:
    """Gives each file as it is stored. What failed is raised once all have been tried."""
    _, rig = load_settings(study_folder)
    require_idle_eyelink(study_folder)
    problems: list[str] = []
    folders = _lacking_files(study_folder, participant, task, visit)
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


def _lacking_files(
    study_folder: Path, participant: str | None, task: Task | None, visit: int | None
) -> list[Path]:
    infos = {folder: read_info(folder) for folder in session_folders(study_folder)}
    infos = {folder: info for folder, info in infos.items() if info.tracker not in STAND_INS}
    wanted = [
        folder
        for folder, info in infos.items()
        if participant in (None, info.participant)
        and task in (None, info.task)
        and visit in (None, info.visit)
    ]
    if not wanted and (participant or task or visit):
        raise GazebiasError(
            "No EyeLink session matches. Check the ID, task and visit with `gazebias status`."
        )
    return [folder for folder in wanted if read_session(folder).unfetched_host_names()]


def _connect(tracker: Tracker, session: Session, problems: list[str]) -> None:
    try:
        tracker.connect(None, session.info.id)
    except TrackerError as fault:
        raise GazebiasError("\n".join([*problems, str(fault)])) from None


def _fetch(tracker: Tracker, session: Session, problems: list[str]) -> Iterator[Path]:
    for host_name in session.unfetched_host_names():
        try:
            tracker.fetch(host_name, session.info.id, session.edf_path(host_name))
        except TrackerError as fault:
            problems.append(f"For {session.label}: {fault}")
        else:
            yield session.edf_path(host_name)
