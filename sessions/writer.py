"""The only way to add to a session. One process at a time holds it."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.files import write_bytes, write_text
from gazebias.sessions.journal import Journal
from gazebias.sessions.layout import INFO_FILE, JOURNAL_FILE, LOCK_FILE, symbol_path
from gazebias.sessions.records import Record, SessionInfo
from gazebias.sessions.running import in_use
from gazebias.sessions.samples import Samples, write_samples
from gazebias.sessions.session import Session, read_info


class SessionWriter:
    def __init__(self, folder: Path, journal: Journal) -> None:
        self._journal = journal
        # It shares the journal's list, so it is always up to date.
        self.session = Session(folder, read_info(folder), journal.records)

    def append(self, record: Record) -> None:
        self._journal.append(record)

    def save_samples(self, episode_number: int, samples: Samples) -> None:
        write_samples(self.session.samples_path(episode_number), samples)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a session against other processes. The system lets go if this one is killed."""
    lock = FileLock(folder / LOCK_FILE)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise in_use(folder) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_session(folder: Path) -> Iterator[SessionWriter]:
    with locked(folder), closing(Journal(folder / JOURNAL_FILE)) as journal:
        yield SessionWriter(folder, journal)


def create_session(folder: Path, info: SessionInfo, symbol_pngs: Mapping[str, bytes]) -> None:
    """A session exists from the moment that its session.json does, which is written last."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if (folder / INFO_FILE).exists() or (folder / JOURNAL_FILE).exists():
            raise GazebiasError(
                f"{folder} holds a session already, and a session is never overwritten. "
                "Use another ID, or --resume."
            )
        for name, png in symbol_pngs.items():
            write_bytes(symbol_path(folder, name), png)
        write_text(folder / INFO_FILE, info.model_dump_json(indent=1) + "\n")
