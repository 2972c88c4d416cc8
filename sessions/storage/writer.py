"""Create a session's folder, and add records and samples to it. Nothing else writes raw data.

One process at a time holds a session. A participant's trial cannot be repeated, so a full or
missing disk must not lose the one in hand: see `SessionWriter`. An *episode* is one recorded trial
or gaze check, which has a record in the journal and a file of samples.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session, read_info, read_session
from gazebias.sessions.storage.files import write_bytes, write_text
from gazebias.sessions.storage.journal import Journal
from gazebias.sessions.storage.layout import (
    INFO_FILE,
    JOURNAL_FILE,
    LOCK_FILE,
    is_session,
    symbol_path,
)
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import Episode, SessionInfo
from gazebias.sessions.storage.rescue import Rescue
from gazebias.sessions.storage.running import in_use, require_idle
from gazebias.sessions.storage.samples import Samples, write_samples
from gazebias.sessions.storage.verify import read_verified

# Several times what an hour of binocular 2000 Hz samples and their EDF take.
NEEDED_DISK_BYTES = 1_000_000_000
RESERVE_FILE = ".reserve"
# Room for the samples of a trial that took several minutes.
RESERVE_BYTES = 8_000_000


class SessionWriter:
    """Saves a running session's records and samples.

    If a write fails, a reserve file is deleted to make room, and it is tried again. If that fails
    too, it goes to a `Rescue` in the user's home. Either way `fault` holds the error until `secure`
    succeeds, so that the session can pause. Only if the rescue fails too is OSError raised.
    """

    def __init__(self, folder: Path, journal: Journal) -> None:
        self._folder, self._journal = folder, journal
        self.fault: OSError | None = None
        self.rescue: Rescue | None = None
        info = read_info(folder)
        for rescue in Rescue.all_of(info.id):
            rescue.hand_back(folder, journal)
        self._kept = journal.read()
        # The session without the episodes that this writer adds, so that memory stays flat. It
        # shares the list `_kept`, and so sees every other record that is appended.
        self.outline = Session(folder, info, self._kept)

    @property
    def session(self) -> Session:
        """The whole session, read from its folder."""
        return read_session(self._folder)

    def append(self, record: Record) -> None:
        self._write(lambda: self._journal.append(record), lambda rescue: rescue.append(record))
        if not isinstance(record, Episode):
            self._kept.append(record)

    def save_samples(self, episode_number: int, samples: Samples) -> None:
        path = self.outline.samples_path(episode_number)
        self._write(
            lambda: write_samples(path, samples),
            lambda rescue: write_samples(rescue.folder / path.relative_to(self._folder), samples),
        )

    def secure(self) -> None:
        """Bring back what was rescued, and set the reserve aside. A failure goes to `fault`."""
        self.fault = None
        self.settle()
        if self.rescue:
            return
        try:
            # Random, because a disk that compresses would set nothing aside for zeros. Only an
            # eighth is drawn afresh, to save time.
            write_bytes(self._folder / RESERVE_FILE, os.urandom(RESERVE_BYTES // 8) * 8)
        except OSError as error:
            self.fault = error

    def settle(self) -> None:
        """Give up the reserve, and bring back what was rescued if the disk takes it."""
        self._release_reserve()
        try:
            if self.rescue:
                self.rescue.hand_back(self._folder, self._journal)
                self.rescue = None
        except OSError as error:
            self.fault = error

    def _write(self, in_place: Callable[[], None], elsewhere: Callable[[Rescue], None]) -> None:
        # Once a record is rescued, all that follow it must be, or their order would be lost.
        attempts_in_place = 0 if self.rescue else 2
        for _ in range(attempts_in_place):
            try:
                return in_place()
            except OSError as error:
                self.fault = error
                self._release_reserve()
        # The count says after which line of the journal the rescued records belong.
        self.rescue = self.rescue or Rescue(self.outline.info.id, self._journal.count)
        return elsewhere(self.rescue)

    def _release_reserve(self) -> None:
        with suppress(OSError):
            (self._folder / RESERVE_FILE).unlink()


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
        # Its disk may be gone.
        with suppress(OSError):
            lock.release()


@contextmanager
def open_session(folder: Path) -> Iterator[SessionWriter]:
    """Lock a session and give its writer.

    One whose journal is not whole is refused, since going on would overwrite samples.
    """
    # A running session would fail the verification, so that cause is named first. The samples'
    # files are not verified, as none of them is written again.
    require_idle(folder)
    read_verified(folder, all_files=False)
    with locked(folder), closing(Journal(folder / JOURNAL_FILE)) as journal:
        writer = SessionWriter(folder, journal)
        try:
            yield writer
        finally:
            writer.settle()


def create_session(folder: Path, info: SessionInfo, symbol_pngs: Mapping[str, bytes]) -> None:
    """Make a new session's folder. It counts as one once session.json, written last, is there."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if is_session(folder):
            raise GazebiasError(
                f"{folder} holds a session already, and a session is never overwritten. "
                "Use another ID, or --resume."
            )
        for name, png in symbol_pngs.items():
            write_bytes(symbol_path(folder, name), png)
        write_text(folder / INFO_FILE, info.model_dump_json(indent=1) + "\n")
