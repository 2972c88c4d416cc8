"""Where a running session's records and samples wait while its own disk is full or gone.

They go to a folder in the user's home, and `SessionWriter` hands them back to the session as soon
as its disk works again, which may be at a later --resume.
"""

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gazebias.sessions.storage.files import write_bytes
from gazebias.sessions.storage.folders import remove_folder
from gazebias.sessions.storage.journal import Journal, read_journal
from gazebias.sessions.storage.layout import JOURNAL_FILE
from gazebias.sessions.storage.record_base import Record

RESCUE_FOLDER = "gazebias-rescue"


@dataclass(frozen=True)
class Rescue:
    """The continuation of a session's journal, which held `start` records when its disk failed."""

    session_id: str
    start: int

    @classmethod
    def all_of(cls, session_id: str) -> Iterator[Self]:
        """Find what waits for a session on this computer."""
        for folder in (Path.home() / RESCUE_FOLDER).glob(f"{session_id}-*"):
            if (start := folder.name.removeprefix(f"{session_id}-")).isdecimal():
                yield cls(session_id, int(start))

    @property
    def folder(self) -> Path:
        return Path.home() / RESCUE_FOLDER / f"{self.session_id}-{self.start}"

    def append(self, record: Record) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with closing(Journal(self.folder / JOURNAL_FILE)) as journal:
            journal.append(record)

    def hand_back(self, session_folder: Path, journal: Journal) -> None:
        """Move everything into the session. This can be repeated after a crash at any point."""
        rescued = read_journal(self.folder / JOURNAL_FILE)
        if not self._continues(journal.read(), rescued):
            return
        for path in self.folder.glob("*/*.parquet"):
            write_bytes(session_folder / path.relative_to(self.folder), path.read_bytes())
        for record in rescued[journal.count - self.start :]:
            journal.append(record)
        with contextlib.suppress(OSError):
            remove_folder(self.folder)
            self.folder.parent.rmdir()

    def _continues(self, stored: Sequence[Record], rescued: Sequence[Record]) -> bool:
        """Tell whether these come next. The session may have gone on without them elsewhere."""
        since = stored[self.start :]
        return len(stored) >= self.start and since == rescued[: len(since)]
