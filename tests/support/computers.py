"""Two testing computers with a copy each of one study, and one backup drive between them."""

import re
import shutil
from contextlib import contextmanager

from gazebias.analysis.study.dataset import Selection, gather
from gazebias.experiments.visit.planning import VisitRequest
from gazebias.experiments.visit.run import run_visit
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.identity import identities_within
from support.studies import command, set_backup_folder, tidy
from support.visits import SHORT


class Computer:
    """Its study lies at `path` while it is in use, so that two can have the same path."""

    def __init__(self, folder, path, drive, overrides=SHORT):
        self.folder, self.path, self.drive, self.overrides = folder, path, drive, overrides

    @contextmanager
    def in_use(self):
        self.folder.rename(self.path)
        try:
            yield self.path
        finally:
            self.path.rename(self.folder)

    def command(self, *words):
        with self.in_use() as study:
            return command(study, *words)

    def run(self, participant, task="bandit"):
        """Return the new session's id."""
        with self.in_use() as study:
            request = VisitRequest(
                study, participant, task, headless=True, overrides=self.overrides
            )
            return run_visit(request).info.id

    def analysed(self):
        """Return the ID under which each session is analysed, by the session's id."""
        with self.in_use() as study:
            try:
                sessions = gather([study], Selection()).sessions
            except GazebiasError as error:
                assert re.search("no trials|holds (no|only)|excluded", str(error)), error
                return {}
        return {session.info.id: session.info.participant for session in sessions}


def two_computers(study, same_path, first_session=("007", "bandit-1"), overrides=SHORT):
    """Back the study up, then copy it to a second computer."""
    lab, drive = study.parent, study.parent / "drive"
    drive.mkdir(exist_ok=True)
    set_backup_folder(study, drive)
    if first_session:
        tidy(study, *first_session)
    copy = shutil.copytree(study, lab / "second")
    first = study.rename(lab / "first") if same_path else study
    second = Computer(copy, study if same_path else copy, drive, overrides)
    return Computer(first, study, drive, overrides), second


def live_sessions(folder):
    """Return the ids of the sessions in a folder that are not set aside."""
    found = identities_within(folder).items()
    return {session.id for path, session in found if "discarded" not in path.parts}
