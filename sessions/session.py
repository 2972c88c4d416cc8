"""A stored session as Python objects, for reading. Nothing here changes it.

A session is one participant's visit at one task. Its `info` is session.json, and its `records` are
the lines of its journal (see storage/records.py). An "episode" is one stretch of recorded gaze,
such as a trial, and has a file of samples. No checksum is verified here: commands read sessions
through `Inventory.read` in cohort/inventory.py, which does that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pyarrow import ArrowException

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.storage.journal import read_journal
from gazebias.sessions.storage.layout import (
    INFO_FILE,
    JOURNAL_FILE,
    SAMPLES_FOLDER,
    session_folders,
    session_name,
)
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import Episode, SessionInfo, Stop, TrackerConnected
from gazebias.sessions.storage.samples import (
    Samples,
    is_torn_sample_file,
    lost_samples,
    read_samples,
)
from gazebias.sessions.storage.stored import load

RecordType = TypeVar("RecordType", bound=Record)


@dataclass(frozen=True)
class Session:
    """One person's visit at one task, as its folder holds it."""

    folder: Path
    info: SessionInfo
    records: Sequence[Record]
    # Raw files that fail their checksums, by their paths in the folder. They are never used.
    damaged: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return session_name(self.info.task, self.info.visit)

    @property
    def label(self) -> str:
        return f"participant {self.info.participant}, {self.info.task} visit {self.info.visit}"

    @property
    def is_finished(self) -> bool:
        return any(stop.finished for stop in self.all(Stop))

    def all(self, kind: type[RecordType]) -> list[RecordType]:
        """Return the journal's records of one class, in order."""
        return [record for record in self.records if isinstance(record, kind)]

    def episodes(self, kind: str) -> list[Episode]:
        """Return the episodes of one kind, such as a task's name, in the order of play."""
        return [episode for episode in self.all(Episode) if episode.kind == kind]

    def samples_path(self, episode_number: int) -> Path:
        return self.folder / SAMPLES_FOLDER / f"{episode_number:05}.parquet"

    def is_damaged(self, path: Path) -> bool:
        return path.relative_to(self.folder).as_posix() in self.damaged

    def has_samples(self, episode: Episode) -> bool:
        """Tell whether its samples are there and intact. A crash can leave an episode without."""
        path = self.samples_path(episode.number)
        return path.is_file() and not (self.is_damaged(path) or is_torn_sample_file(path))

    def count_without_samples(self) -> int:
        return sum(not self.has_samples(episode) for episode in self.all(Episode))

    def samples(self, episode: Episode) -> Samples:
        """Read an episode's gaze samples. The array is empty unless `has_samples`."""
        path = self.samples_path(episode.number)
        try:
            return read_samples(path) if self.has_samples(episode) else lost_samples(0)
        except (ArrowException, OSError) as error:
            raise GazebiasError(
                f"{path} cannot be read ({error}). Restore it from the backup."
            ) from None

    def edf_path(self, host_name: str) -> Path:
        """Return where the tracker's own file of this name lies once it has been fetched."""
        return self.folder / "edf" / f"{host_name}.edf"

    def unfetched_host_names(self) -> list[str]:
        """Name the tracker's files that are still only on its own computer, the host."""
        names = [connection.host_name for connection in self.all(TrackerConnected)]
        return [name for name in names if name and not self.edf_path(name).exists()]


def read_info(folder: Path) -> SessionInfo:
    info = load(SessionInfo, folder / INFO_FILE)
    if info is None:
        raise GazebiasError(
            f"{folder} is not a session: it has no {INFO_FILE}. Sessions lie in a study's folder, "
            "as in data/real/sub-001/bandit-1."
        )
    return info


def read_session(folder: Path) -> Session:
    """Read a session's description and journal. Checksums are not verified here."""
    return Session(folder, read_info(folder), read_journal(folder / JOURNAL_FILE))


def read_sessions(folder: Path) -> list[Session]:
    """Read every session in a study or a part of one, but no discarded ones."""
    return [read_session(session_folder) for session_folder in session_folders(folder)]
