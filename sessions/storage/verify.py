"""Read a session only if its files are still what was recorded, and say how to mend it if not.

Checksums show a changed file. A journal that lost its end is harder to notice, since a crashed
session looks the same, so it is also compared with the session's other files and with its
"copies": the folders where the same session may lie too, as in a backup.
"""

import dataclasses
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

from gazebias.sessions.commands import suggest
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.session import Session, read_session
from gazebias.sessions.settings.files import enclosing_study
from gazebias.sessions.storage.checksums import (
    Checksum,
    changed_files,
    checksums_if_readable,
    damage_in_words,
    matches,
    raw_only,
    read_checksums,
)
from gazebias.sessions.storage.files import count_rows
from gazebias.sessions.storage.identity import identity_if_readable
from gazebias.sessions.storage.layout import (
    CHECKSUMS_FILE,
    INFO_FILE,
    JOURNAL_FILE,
    PAYMENT_FILE,
    SAMPLES_FOLDER,
    TRIALS_FILE,
)
from gazebias.sessions.storage.record_base import SavedResponse
from gazebias.sessions.storage.records import Episode, Stop
from gazebias.sessions.storage.rescue import Rescue
from gazebias.sessions.storage.running import is_running
from gazebias.sessions.trials.rows import trial_table


def read_verified(folder: Path, copies: Sequence[Path] = (), *, all_files: bool = True) -> Session:
    """Read a session, and raise unless its session.json and its journal are whole.

    Other damaged files are named in `Session.damaged`. Without `all_files`, the large files of
    gaze are not looked at.
    """
    expected = expected_checksums(folder, copies)
    if not all_files:
        expected = {name: expected[name] for name in (INFO_FILE, JOURNAL_FILE) if name in expected}
    damaged = changed_files(folder, expected)
    if INFO_FILE in damaged or JOURNAL_FILE in damaged:
        raise GazebiasError(damage_and_remedy(folder, damaged, copies))
    session = dataclasses.replace(read_session(folder), damaged=frozenset(damaged))
    # The files of a running session change as they are read.
    if not is_running(folder):
        require_whole_journal(session, copies)
    return session


def expected_checksums(folder: Path, copies: Sequence[Path] = ()) -> dict[str, Checksum]:
    """Return the checksums of the recorded files. If their list is lost, a copy's is used."""
    lists = (checksums_if_readable(copy) for copy in copies if is_same_session(folder, copy))
    return raw_only(read_checksums(folder) or next(filter(None, lists), {}))


def is_same_session(one: Path, other: Path) -> bool:
    ours, theirs = identity_if_readable(one), identity_if_readable(other)
    return ours is not None and theirs is not None and ours.id == theirs.id


def journal_bytes(folder: Path) -> bytes:
    """Return a session's journal, without a last line that a crash left unfinished."""
    path = folder / JOURNAL_FILE
    content = path.read_bytes() if path.is_file() else b""
    return content[: content.rfind(b"\n") + 1]


def require_whole_journal(session: Session, copies: Sequence[Path] = ()) -> None:
    """Refuse a journal that lost its end or gained trials after it, which checksums may miss."""
    folder, ours = session.folder, journal_bytes(session.folder)
    path = folder / JOURNAL_FILE
    # A sync tool keeps the version that it displaced under a name like "journal (conflict).jsonl".
    versions = [*folder.glob("journal?*.jsonl"), *(copy / JOURNAL_FILE for copy in copies)]
    for other in filter(Path.is_file, versions):
        theirs = other.read_bytes()
        is_longer = theirs.startswith(ours) and b"\n" in theirs[len(ours) :]
        if is_longer and other.parent == folder:
            raise GazebiasError(
                f"{other} holds more than {JOURNAL_FILE}. Move {JOURNAL_FILE} out of the study, "
                "and give the longer file its name."
            )
        if is_longer and is_same_session(folder, other.parent):
            raise GazebiasError(
                f"{path} ends early: {other.parent} holds more of the same session. Copy the "
                "files of that folder into this one."
            )
    if signs := _signs_of_lost_trials(session):
        words = ["pay", "--participant", session.info.participant, "--source", session.info.source]
        words += ["--session", session.name, "--amount", "AMOUNT"]
        raise GazebiasError(
            f"{path} has been cut short: {'; '.join(signs)}. Put back the whole journal from a "
            "backup or a sync tool's history, and keep the other files. If there is none, "
            f"a copy of its {TRIALS_FILE} can be analysed, and "
            f"{suggest(*words, study=enclosing_study(folder))} records its pay."
        )
    after_end = dropwhile(lambda r: not (isinstance(r, Stop) and r.finished), session.records)
    if any(
        isinstance(record, SavedResponse)
        or (isinstance(record, Episode) and record.kind == session.info.task)
        for record in after_end
    ):
        raise GazebiasError(
            f"{path} has trials after the line that finished the session, so it has been added "
            "to. Move it out of the study, and copy the journal back from the backup."
        )


def damage_and_remedy(folder: Path, names: Sequence[str], copies: Sequence[Path] = ()) -> str:
    """Describe the damage to these files, and recommend a copy only if they are intact there."""
    expected, damage = expected_checksums(folder, copies), damage_in_words(folder, names)
    for copy in copies:
        if not all(matches(copy, name, expected[name]) for name in names):
            continue
        if _was_run_again(folder, copy):
            return (
                f"{folder} carries the checksums of an earlier session of the same name. Keep its "
                f"files, delete its {CHECKSUMS_FILE}, and run it with --resume to take its own."
            )
        remedy = f"Move what has changed out of the study, and copy it back from the backup {copy}."
        if JOURNAL_FILE in names:
            remedy += " If the journal has later lines that the backup lacks, keep those."
        return f"{damage} {remedy}"
    return (
        f"{damage} Keep the folder as it is until you can copy them from the backup or a sync "
        "tool's history. No backup within reach has them intact."
    )


def _was_run_again(folder: Path, copy: Path) -> bool:
    """Up to 0.3.1, a session took over the checksums of a false start that was in the backup."""
    ours, theirs = identity_if_readable(folder), identity_if_readable(copy)
    return bool(ours and theirs and ours.id != theirs.id and ours.created != theirs.created)


def _signs_of_lost_trials(session: Session) -> list[str]:
    """List what shows that the journal was longer: other files are written after its records."""
    # What waits to be rescued is handed back samples first.
    if session.is_finished or any(Rescue.all_of(session.info.id)):
        return []
    folder, signs = session.folder, []
    last = max((episode.number for episode in session.all(Episode)), default=0)
    stems = (path.stem for path in (folder / SAMPLES_FOLDER).glob("*.parquet"))
    if later := sum(stem.isdecimal() and int(stem) > last for stem in stems):
        signs.append(f"it lacks the episodes of {later} sample files")
    # Only rows that name the source are ours: somebody may have added a row of means.
    rows = count_rows(folder / TRIALS_FILE, session.info.source)
    if rows and rows > len(trial_table(session)):
        signs.append(f"{TRIALS_FILE} has more trials")
    with suppress(OSError, ValueError, LookupError, TypeError):
        if json.loads((folder / PAYMENT_FILE).read_bytes())["finished"]:
            signs.append(f"{PAYMENT_FILE} says that the session was finished")
    return signs
